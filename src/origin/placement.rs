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

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::body::{Body, Gap};
use super::{Catalogue, Class, Evidence, Origin, OriginId};
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name;

type Classes = IndexVec<SymbolId, Option<Class>>;

/// Strong symbols that make a large body.
const BODY: usize = 1000;
/// Anchors that must lie between placed code and foreign code.
const MARGIN: usize = 64;

/// An export with no mark.
struct Stray<'a> {
    symbol: Symbol<'a>,
    gap: Gap,
    scope: Option<&'a [u8]>,
}

impl Stray<'_> {
    /// Inline functions are emitted wherever they were first used, so only this shows whose a place is.
    fn is_strong_code(&self) -> bool {
        self.symbol.is_function() && !self.symbol.is_vague()
    }
}

/// False if placement can find nothing of the origin in this file.
pub fn may_have_body(origin: &Origin, image: &Image) -> bool {
    let mut landmarks = origin
        .landmarks
        .iter()
        .map(|name| Key::new(name.as_bytes()));
    image.symbol_count() >= BODY
        && (origin.landmarks.is_empty() || landmarks.any(|key| image.defines(&key)))
}

pub(super) fn place(catalogue: &Catalogue, image: &Image, classes: &mut Classes) {
    let bodies = bodies(catalogue, image, classes);
    for (&origin, body) in &bodies {
        if body.size() < BODY || !may_have_body(catalogue.get(origin), image) {
            continue;
        }
        let mut placer = Placer {
            body,
            foreign: HashSet::default(),
        };
        for (_, other) in bodies.iter().filter(|&(&other, _)| other != origin) {
            placer.foreign.extend(body.gaps_holding(other));
        }
        let (unmarked, instances) = rayon::join(
            || Unmarked::of(catalogue, image, classes, origin, body),
            || std_instances(catalogue, image, classes),
        );
        let evidence = Evidence::Placement;
        for index in placer.place(unmarked, &instances) {
            classes[index] = Some(Class { origin, evidence });
        }
    }
}

fn bodies(catalogue: &Catalogue, image: &Image, classes: &Classes) -> BTreeMap<OriginId, Body> {
    let mut bodies: BTreeMap<OriginId, Body> = BTreeMap::new();
    for (index, class) in classes.iter_enumerated() {
        if let Some(class) = class
            && class.evidence == Evidence::Owner
            && !catalogue.is_runtime_origin(class.origin)
            && let symbol = image.unnamed_symbol(index)
            && symbol.is_defined()
            && !symbol.is_vague()
        {
            bodies.entry(class.origin).or_default().add(&symbol);
        }
    }
    bodies.values_mut().for_each(Body::sort);
    bodies
}

/// A file's unclassified exports, as seen from one origin's body.
struct Unmarked<'a> {
    strays: Vec<Stray<'a>>,
    /// Others' code that the origin is known to bundle, and that lies within it.
    guests: Vec<SymbolId>,
    /// Whether the file must have an API among the strays, having no other reason to exist.
    needs_api: bool,
}

impl<'a> Unmarked<'a> {
    fn of(
        catalogue: &Catalogue,
        image: &'a Image,
        classes: &Classes,
        origin: OriginId,
        body: &Body,
    ) -> Self {
        let mut unmarked = Self {
            strays: Vec::new(),
            guests: Vec::new(),
            needs_api: catalogue.origin_of_library(image) != Some(origin),
        };
        let unclassified =
            Vec::from_iter(classes.indices().filter(|&index| classes[index].is_none()));
        for symbol in image.symbols_at(&unclassified) {
            if !image.is_export(&symbol) || symbol.entry.st_shndx.index().is_none() {
                continue;
            }
            let gap = body.gap(&symbol);
            let mut guests = catalogue.get(origin).guests.iter();
            if catalogue.is_left_alone(symbol.name) {
                let is_entry = symbol.is_function() && catalogue.is_entry_point(symbol.name);
                unmarked.needs_api &= !is_entry || body.is_inner(gap);
            } else if guests.any(|prefix| symbol.name.starts_with(prefix.as_bytes())) {
                unmarked
                    .guests
                    .extend(body.is_inner(gap).then_some(symbol.index));
            } else {
                let scope = name::owner(symbol.name).scope();
                unmarked.strays.push(Stray { symbol, gap, scope });
            }
        }
        unmarked
    }
}

/// An export such as `std::vector<FlowStringRef>::clear()`.
struct Instance<'a> {
    symbol: Symbol<'a>,
    /// That of its type.
    scope: &'a [u8],
}

fn std_instances<'a>(
    catalogue: &Catalogue,
    image: &'a Image,
    classes: &Classes,
) -> Vec<Instance<'a>> {
    let is_std = |class: Class| catalogue.is_runtime_origin(class.origin);
    let std = Vec::from_iter(
        classes
            .indices()
            .filter(|&index| classes[index].is_some_and(is_std)),
    );
    let exports = image
        .par_symbols_at(&std)
        .filter(|symbol| image.is_export(symbol));
    let instances = exports.filter_map(|symbol| {
        let scope = name::first_own_type(symbol.name)?;
        Some(Instance { symbol, scope })
    });
    instances.collect()
}

struct Placer<'a> {
    body: &'a Body,
    foreign: HashSet<Gap>,
}

impl Placer<'_> {
    /// The symbols that are the origin's. A class's vtable and inline functions follow its strong
    /// code: GCC makes every vtable weak, so their sections have few anchors, and their own place
    /// says little.
    fn place(&mut self, unmarked: Unmarked, instances: &[Instance]) -> Vec<SymbolId> {
        let strong = unmarked
            .strays
            .iter()
            .filter(|stray| stray.is_strong_code());
        let led: HashSet<&[u8]> = strong.filter_map(|stray| stray.scope).collect();
        let mut followers = Vec::new();
        let mut leaders = Vec::new();
        for stray in unmarked.strays {
            if stray.symbol.is_vague() && stray.scope.is_some_and(|scope| led.contains(scope)) {
                followers.push(stray);
            } else {
                leaders.push(stray);
            }
        }
        let mut placed = self.place_leaders(&leaders, unmarked.needs_api);
        let scopes: HashSet<&[u8]> = placed.iter().filter_map(|stray| stray.scope).collect();
        followers.retain(|stray| stray.scope.is_some_and(|scope| scopes.contains(scope)));
        placed.extend(&followers);

        // A type with no symbol of its own is the origin's if all the code over it lies within the body.
        let mut doubtful: HashSet<&[u8]> = leaders.iter().filter_map(|stray| stray.scope).collect();
        let outside = instances
            .iter()
            .filter(|instance| self.is_outside(&instance.symbol));
        doubtful.extend(outside.map(|instance| instance.scope));
        let mut indices = unmarked.guests;
        indices.extend(placed.iter().map(|stray| stray.symbol.index));
        for Instance { symbol, scope } in instances {
            if scopes.contains(scope) || !placed.is_empty() && !doubtful.contains(scope) {
                indices.push(symbol.index);
            }
        }
        indices
    }

    fn is_outside(&self, symbol: &Symbol) -> bool {
        let gap = self.body.gap(symbol);
        symbol.is_function() && (self.foreign.contains(&gap) || !self.body.is_inner(gap))
    }

    fn place_leaders<'s, 'a>(
        &mut self,
        strays: &'s [Stray<'a>],
        needs_api: bool,
    ) -> Vec<&'s Stray<'a>> {
        self.mark_plainly_foreign(strays);
        self.spread(strays);

        let strong = strays.iter().filter(|stray| stray.is_strong_code());
        let occupied: HashSet<Gap> = strong.map(|stray| stray.gap).collect();
        let fences: BTreeSet<Gap> = occupied.intersection(&self.foreign).copied().collect();
        let has_cold_code = occupied.iter().any(|&gap| self.is_near_start(gap, &fences));
        if needs_api && fences.is_empty() && !has_cold_code {
            return Vec::new();
        }
        let mut inner = fences.clone();
        inner.retain(|&gap| self.body.is_inner(gap));
        let code = strays.iter().filter(|stray| stray.symbol.is_function());
        for stray in code.clone() {
            let is_near_fence = inner.range(stray.gap.within(MARGIN)).next().is_some();
            if is_near_fence || self.is_near_start(stray.gap, &fences) {
                self.foreign.insert(stray.gap);
            }
        }
        self.spread(strays);

        let is_interleaved =
            inner.len() > 1 || inner.iter().any(|&gap| !self.is_near_start(gap, &fences));
        if is_interleaved && 10 * inner.len() >= occupied.len() {
            return Vec::new();
        }
        let with_code: HashSet<&[u8]> = code.filter_map(|stray| stray.scope).collect();
        let mut placed = Vec::new();
        for stray in strays
            .iter()
            .filter(|stray| !self.foreign.contains(&stray.gap))
        {
            let has_code = stray.scope.is_some_and(|scope| with_code.contains(scope));
            if !is_interleaved || stray.symbol.is_function() || has_code {
                placed.push(stray);
            }
        }
        placed
    }

    /// The gaps beyond the body, those with a C function, and one of each scope that is spread wide.
    fn mark_plainly_foreign(&mut self, strays: &[Stray]) {
        let mut spans: HashMap<(&[u8], u16), [Gap; 2]> = HashMap::default();
        for stray in strays {
            let is_c_function = stray.symbol.is_function() && !stray.symbol.name.starts_with(b"_Z");
            if is_c_function || !self.body.is_inner(stray.gap) {
                self.foreign.insert(stray.gap);
            }
            if let Some(scope) = stray.scope.filter(|_| stray.is_strong_code()) {
                let span = spans
                    .entry((scope, stray.gap.section))
                    .or_insert([stray.gap; 2]);
                *span = [span[0].min(stray.gap), span[1].max(stray.gap)];
            }
        }
        for [first, last] in spans.into_values() {
            if last.below - first.below > MARGIN.max(self.body.anchors_in(first.section) / 50) {
                self.foreign.insert(first);
            }
        }
    }

    /// Linkers gather cold functions at the start. If foreign code shows there, it ends soon after.
    fn is_near_start(&self, gap: Gap, fences: &BTreeSet<Gap>) -> bool {
        if fences.contains(&Gap { below: 0, ..gap }) {
            gap.below <= MARGIN
        } else {
            gap.below <= MARGIN.max(self.body.anchors_in(gap.section) / 100)
        }
    }

    /// A scope with a member in a foreign gap is foreign, and so is every gap that holds a member of it.
    fn spread(&mut self, strays: &[Stray]) {
        let mut scopes_in: HashMap<Gap, Vec<&[u8]>> = HashMap::default();
        let mut gaps_of: HashMap<&[u8], Vec<Gap>> = HashMap::default();
        for stray in strays {
            if let Some(scope) = stray.scope {
                scopes_in.entry(stray.gap).or_default().push(scope);
                gaps_of.entry(scope).or_default().push(stray.gap);
            }
        }
        let mut pending: Vec<Gap> = self.foreign.iter().copied().collect();
        while let Some(gap) = pending.pop() {
            for scope in scopes_in.remove(&gap).unwrap_or_default() {
                let gaps = gaps_of.remove(scope).unwrap_or_default();
                pending.extend(gaps.into_iter().filter(|&gap| self.foreign.insert(gap)));
            }
        }
    }
}
