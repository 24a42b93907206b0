//! Classification by address, for the few names of a big static library that carry no mark.
//!
//! A linker keeps an archive's code together, and its data too. So the origin's strong symbols, the *anchors*,
//! cut each section into *gaps*, and a nameless stray in a gap is very likely the origin's. But it could be the
//! library's own API, and hiding that is the worst mistake that we can make. Every rule below errs towards leaving
//! a symbol unclassified:
//!
//! - The origin must have a large body in the file, and the file must have a function outside of it. Otherwise
//!   its API is somewhere inside, and we cannot tell where.
//! - A gap is *foreign* if it lies beyond the first or last anchor, or holds an unmangled function, a strong
//!   symbol of another origin, or a member of a scope that is also in a foreign gap or is spread wide.
//! - Code near a foreign gap, or near the start, where linkers gather cold functions, is foreign too.
//! - If foreign code lies within the body, its data may as well, so data counts only with code of its scope.
//!   If a tenth of the gaps that hold code are foreign, the file is too mixed to place anything.
//!
//! `std::` code over a type of no known origin is nobody's API, and follows what these rules find.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;

use super::{Catalogue, Class, Evidence, Origin, OriginId};
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name;

/// Strong symbols that make a large body.
const BODY: usize = 1000;
/// Anchors that must part placed code from foreign code.
const MARGIN: usize = 64;

/// A section, and the number of anchors below.
type Gap = (u16, usize);

struct Stray<'a> {
    symbol: Symbol<'a>,
    gap: Gap,
    scope: Option<&'a [u8]>,
}

/// False if placement can find nothing of the origin in this file.
pub fn may_have_body(origin: &Origin, image: &Image) -> bool {
    let has_landmark = || {
        origin
            .landmarks
            .iter()
            .any(|name| image.defines(&Key::new(name.as_bytes())))
    };
    image.symbol_count() >= BODY && (origin.landmarks.is_empty() || has_landmark())
}

pub(super) fn place(
    catalogue: &Catalogue,
    image: &Image,
    classes: &mut IndexVec<SymbolId, Option<Class>>,
) {
    let mut bodies: BTreeMap<OriginId, Body> = BTreeMap::new();
    for (index, class) in classes.iter_enumerated() {
        let symbol = image.unnamed_symbol(index);
        if let Some(Class {
            origin,
            evidence: Evidence::Owner,
        }) = *class
            && symbol.is_defined()
            && !symbol.is_vague()
            && !catalogue.is_runtime_origin(origin)
        {
            let (section, address) = position(&symbol);
            bodies
                .entry(origin)
                .or_default()
                .0
                .entry(section)
                .or_default()
                .push(address);
        }
    }
    bodies
        .values_mut()
        .flat_map(|body| body.0.values_mut())
        .for_each(|addresses| addresses.sort_unstable());
    for (&origin, body) in &bodies {
        let entry = catalogue.get(origin);
        if body.anchors().nth(BODY - 1).is_none() || !may_have_body(entry, image) {
            continue;
        }
        let others = bodies
            .iter()
            .filter(|row| *row.0 != origin)
            .flat_map(|row| row.1.anchors());
        let foreign = others.map(|position| body.gap(position)).collect();
        let unclassified = classes
            .indices()
            .filter(|&index| classes[index].is_none())
            .map(|index| image.symbol(index));
        let strays = unclassified
            .filter(|symbol| image.is_export(symbol) && symbol.entry.st_shndx.index().is_some());
        let (entries, strays): (Vec<_>, Vec<_>) =
            strays.partition(|symbol| catalogue.is_left_alone(symbol.name));
        let is_guest = |symbol: &Symbol| {
            entry
                .guests
                .iter()
                .any(|prefix| symbol.name.starts_with(prefix.as_bytes()))
        };
        let (guests, strays): (Vec<_>, Vec<_>) = strays.into_iter().partition(is_guest);
        let strays: Vec<_> = strays
            .into_iter()
            .map(|symbol| body.stray(symbol))
            .collect();
        let has_entry = entries.iter().any(|symbol| {
            symbol.is_function()
                && catalogue.is_entry_point(symbol.name)
                && !body.is_inner(body.gap(position(symbol)))
        });
        let needs_api = !has_entry && catalogue.origin_of_library(image) != Some(origin);
        let guests = guests
            .iter()
            .filter(|symbol| body.is_inner(body.gap(position(symbol))))
            .map(|symbol| symbol.index);
        let placed = body.placed_with_followers(
            strays,
            &std_instances(catalogue, image, classes),
            foreign,
            needs_api,
        );
        for index in placed.into_iter().chain(guests) {
            classes[index] = Some(Class {
                origin,
                evidence: Evidence::Placement,
            });
        }
    }
}

/// Exports such as `std::vector<FlowStringRef>::clear()`, each with the scope of its type.
fn std_instances<'a>(
    catalogue: &Catalogue,
    image: &'a Image,
    classes: &IndexVec<SymbolId, Option<Class>>,
) -> Vec<(Symbol<'a>, &'a [u8])> {
    let is_std = |&index: &SymbolId| {
        classes[index].is_some_and(|class| catalogue.is_runtime_origin(class.origin))
    };
    let exports = classes
        .indices()
        .filter(is_std)
        .map(|index| image.symbol(index))
        .filter(|symbol| image.is_export(symbol));
    exports
        .filter_map(|symbol| name::first_own_type(symbol.name).map(|scope| (symbol, scope)))
        .collect()
}

fn position(symbol: &Symbol) -> (u16, u64) {
    (symbol.entry.st_shndx.0, symbol.entry.st_value)
}

/// The addresses of an origin's anchors, sorted, by section.
#[derive(Default)]
struct Body(BTreeMap<u16, Vec<u64>>);

impl Body {
    fn anchors(&self) -> impl Iterator<Item = (u16, u64)> {
        self.0.iter().flat_map(|(&section, addresses)| {
            addresses.iter().map(move |&address| (section, address))
        })
    }

    fn gap(&self, (section, address): (u16, u64)) -> Gap {
        (
            section,
            self.0.get(&section).map_or(0, |anchors| {
                anchors.partition_point(|&anchor| anchor < address)
            }),
        )
    }

    fn anchors_in(&self, section: u16) -> usize {
        self.0.get(&section).map_or(0, Vec::len)
    }

    fn is_inner(&self, (section, below): Gap) -> bool {
        below > 0 && below < self.anchors_in(section)
    }

    fn stray<'a>(&self, symbol: Symbol<'a>) -> Stray<'a> {
        Stray {
            gap: self.gap(position(&symbol)),
            scope: name::owner(symbol.name).scope(),
            symbol,
        }
    }

    /// The indices of the strays that are the origin's. A class's vtable and inline functions follow its strong code:
    /// GCC makes every vtable weak, so their sections have few anchors, and their own place says little.
    fn placed_with_followers(
        &self,
        strays: Vec<Stray>,
        instances: &[(Symbol, &[u8])],
        mut foreign: HashSet<Gap>,
        needs_api: bool,
    ) -> Vec<SymbolId> {
        let is_strong_code =
            |stray: &&Stray| stray.symbol.is_function() && !stray.symbol.is_vague();
        let led: HashSet<_> = strays
            .iter()
            .filter(is_strong_code)
            .filter_map(|stray| stray.scope)
            .collect();
        let follows = |stray: &Stray| {
            stray.symbol.is_vague() && stray.scope.is_some_and(|scope| led.contains(scope))
        };
        let (followers, leaders): (Vec<_>, Vec<_>) = strays.into_iter().partition(follows);
        let placed = self.placed(&leaders, &mut foreign, needs_api);
        let scopes: HashSet<_> = placed.iter().map(|stray| stray.scope).collect();
        let followers = followers
            .iter()
            .filter(|stray| scopes.contains(&stray.scope));
        // A type with no symbol of its own is the origin's if all the code over it lies within the body.
        let is_outside = |symbol: &Symbol| {
            let gap = self.gap(position(symbol));
            symbol.is_function() && (foreign.contains(&gap) || !self.is_inner(gap))
        };
        let outside = instances
            .iter()
            .filter(|row| is_outside(&row.0))
            .map(|row| row.1);
        let doubtful: HashSet<_> = leaders
            .iter()
            .filter_map(|stray| stray.scope)
            .chain(outside)
            .collect();
        let is_ours = |scope| {
            scopes.contains(&Some(scope)) || !placed.is_empty() && !doubtful.contains(scope)
        };
        let instances = instances
            .iter()
            .filter(|row| is_ours(row.1))
            .map(|row| row.0.index);
        placed
            .iter()
            .copied()
            .chain(followers)
            .map(|stray| stray.symbol.index)
            .chain(instances)
            .collect()
    }

    fn placed<'s, 'a>(
        &self,
        strays: &'s [Stray<'a>],
        foreign: &mut HashSet<Gap>,
        needs_api: bool,
    ) -> Vec<&'s Stray<'a>> {
        let code = || strays.iter().filter(|stray| stray.symbol.is_function());
        let strong_code = || code().filter(|stray| !stray.symbol.is_vague());
        foreign.extend(
            strays
                .iter()
                .map(|stray| stray.gap)
                .filter(|&gap| !self.is_inner(gap)),
        );
        foreign.extend(
            code()
                .filter(|stray| !stray.symbol.name.starts_with(b"_Z"))
                .map(|stray| stray.gap),
        );
        let mut spans: HashMap<(&[u8], u16), (usize, usize)> = HashMap::default();
        for (scope, (section, at)) in
            strong_code().filter_map(|stray| Some((stray.scope?, stray.gap)))
        {
            let span = spans.entry((scope, section)).or_insert((at, at));
            *span = (span.0.min(at), span.1.max(at));
        }
        let wide = spans.iter().filter(|&(&(_, section), span)| {
            span.1 - span.0 > MARGIN.max(self.anchors_in(section) / 50)
        });
        foreign.extend(wide.map(|(&(_, section), span)| (section, span.0)));
        spread(strays, foreign);

        // Inline functions are emitted wherever they were first used, so only strong code shows whose a place is.
        let mut fences: Vec<Gap> = strong_code()
            .map(|stray| stray.gap)
            .filter(|gap| foreign.contains(gap))
            .collect();
        fences.sort_unstable();
        fences.dedup();
        let cold = |section| {
            if fences.contains(&(section, 0)) {
                MARGIN
            } else {
                MARGIN.max(self.anchors_in(section) / 100)
            }
        };
        let near_start = |(section, at): Gap| at <= cold(section);
        if needs_api && fences.is_empty() && !strong_code().any(|stray| near_start(stray.gap)) {
            return Vec::new();
        }
        let inner: Vec<Gap> = fences
            .iter()
            .copied()
            .filter(|&gap| self.is_inner(gap))
            .collect();
        let near_fence = |(section, at): Gap| {
            let next = inner
                .get(inner.partition_point(|&fence| fence < (section, at.saturating_sub(MARGIN))));
            next.is_some_and(|&fence| fence <= (section, at + MARGIN))
        };
        foreign.extend(
            code()
                .map(|stray| stray.gap)
                .filter(|&gap| near_start(gap) || near_fence(gap)),
        );
        spread(strays, foreign);

        let interleaved = inner.len() > 1 || inner.iter().any(|&gap| !near_start(gap));
        let occupied: HashSet<Gap> = strong_code().map(|stray| stray.gap).collect();
        if interleaved && 10 * inner.len() >= occupied.len() {
            return Vec::new();
        }
        let with_code: HashSet<_> = code().filter_map(|stray| stray.scope).collect();
        let is_sure = |stray: &Stray| {
            !interleaved
                || stray.symbol.is_function()
                || stray.scope.is_some_and(|scope| with_code.contains(scope))
        };
        strays
            .iter()
            .filter(|stray| !foreign.contains(&stray.gap) && is_sure(stray))
            .collect()
    }
}

/// A scope with a member in a foreign gap is foreign, and so is every gap that holds a member of it.
fn spread(strays: &[Stray], foreign: &mut HashSet<Gap>) {
    let mut scopes_in: HashMap<Gap, Vec<&[u8]>> = HashMap::default();
    let mut gaps_of: HashMap<&[u8], Vec<Gap>> = HashMap::default();
    for (scope, gap) in strays
        .iter()
        .filter_map(|stray| Some((stray.scope?, stray.gap)))
    {
        scopes_in.entry(gap).or_default().push(scope);
        gaps_of.entry(scope).or_default().push(gap);
    }
    let mut pending: Vec<Gap> = foreign.iter().copied().collect();
    while let Some(gap) = pending.pop() {
        let gaps = scopes_in
            .remove(&gap)
            .into_iter()
            .flatten()
            .filter_map(|scope| gaps_of.remove(scope))
            .flatten();
        pending.extend(gaps.filter(|&gap| foreign.insert(gap)));
    }
}
