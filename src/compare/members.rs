//! Among members: a reference that could get a definition before must be able to after.
//!
//! Which definition a reference gets depends on load order and scope, which nobody knows of a set of
//! plugins. But the loader takes the first that *fits*, so if the same pairs fit before and after,
//! every order and scope gives the same bindings. 2,000 plugins with one inline variable make four
//! million pairs; but places that look alike and are edited alike fit alike, so two of each kind
//! stand for them all.

use indexmap::IndexMap;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::cast::Cast;
use super::differences::{Change, Difference, Party, Weight};
use crate::edit::{Bind, Fate, FileId, SymbolEdit};
use crate::elf::{Key, Use};
use crate::loader::{View, Wanted};
use crate::text::{Text, show};
use crate::world::Place;

/// All that decides what a place fits, and what fits it.
#[derive(PartialEq, Eq, Hash)]
struct Kind<'a> {
    is_defined: bool,
    is_program: bool,
    is_compat: bool,
    uses: SmallVec<[Use; 3]>,
    is_unique: [bool; 2],
    nodes: [Option<&'a [u8]>; 2],
    tag: Option<&'a str>,
    is_hidden: bool,
    has_alias: bool,
    bind: Bind,
    is_symbolic: bool,
    has_provider: bool,
}

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let names = cast.changed_names.par_iter().with_min_len(256);
    names
        .flat_map_iter(|places| compare_name(cast, places))
        .collect()
}

fn compare_name(cast: &Cast, places: &[Place]) -> Vec<Difference> {
    let mut sides: IndexMap<usize, Vec<Place>> = IndexMap::new();
    for &place in places.iter().filter(|place| cast.is_member(place.file)) {
        sides.entry(cast.side(place)).or_default().push(place);
    }
    let mut differences = crossings(cast, &sides);
    for side in sides.values().filter(|side| side.len() > 1) {
        let examples = examples(cast, side);
        for &reference in &examples {
            for usage in cast.uses(reference.file).list(reference.symbol) {
                let others = examples
                    .iter()
                    .filter(|other| may_share_a_process(cast, reference.file, other.file));
                differences.extend(
                    others.filter_map(|&other| {
                        compare_pair(cast, reference, usage, other, &examples)
                    }),
                );
            }
        }
    }
    differences
}

/// Rule 1: no two sides have a new name in common.
fn crossings(cast: &Cast, sides: &IndexMap<usize, Vec<Place>>) -> Vec<Difference> {
    let mut differences = Vec::new();
    let mut first_with_tag: IndexMap<&str, (usize, Place)> = IndexMap::new();
    for (&side, places) in sides.iter().filter(|_| sides.len() > 1) {
        for &place in places {
            let Some(tag) = cast.claim.plan.files[place.file].edits.tag_of(place.symbol) else {
                continue;
            };
            let (first_side, first) = *first_with_tag.entry(tag).or_insert((side, place));
            if first_side != side {
                let other = label(cast, first.file);
                differences.push(difference(
                    cast,
                    place,
                    Weight::Refusal,
                    Change::StillCrosses { other },
                ));
            }
        }
    }
    differences
}

/// Of each kind of place, two that can be in one process.
fn examples(cast: &Cast, places: &[Place]) -> Vec<Place> {
    if places.len() <= 2 {
        return places.to_vec();
    }
    let mut kinds: IndexMap<Kind, SmallVec<[Place; 2]>> = IndexMap::new();
    for &place in places {
        let examples = kinds.entry(kind(cast, place)).or_default();
        match examples[..] {
            [] => examples.push(place),
            [first] if may_share_a_process(cast, first.file, place.file) => examples.push(place),
            _ => {}
        }
    }
    kinds.into_values().flatten().collect()
}

fn kind<'c>(cast: &Cast<'c, '_>, place: Place) -> Kind<'c> {
    let image = cast.image(place.file);
    let views = [cast.before(place.file), cast.after(place.file)];
    let symbol = image.unnamed_symbol(place.symbol);
    let edit = cast.edit(place);
    Kind {
        is_defined: symbol.is_defined(),
        is_program: image.is_program(),
        is_compat: symbol.is_compat(),
        uses: cast.uses(place.file).list(place.symbol),
        is_unique: views.map(|view| view.symbol(place.symbol).is_unique()),
        nodes: views.map(|view| view.node(view.symbol(place.symbol).versym)),
        tag: views[1].edits.and_then(|edits| edits.tag_of(place.symbol)),
        is_hidden: edit.fate == Fate::Hide,
        has_alias: edit.fate.has_alias(),
        bind: edit.bind,
        is_symbolic: image.is_symbolic(),
        has_provider: !symbol.is_defined() && has_provider_in_any_load(cast, place),
    }
}

/// No process has two programs, or two twins.
fn may_share_a_process(cast: &Cast, one: FileId, other: FileId) -> bool {
    let plan = cast.claim.plan;
    plan.library(one) != plan.library(other)
        && !(cast.image(one).is_program() && cast.image(other).is_program())
}

fn fits(reference: View, place: Place, usage: Use, definitions: View) -> bool {
    if reference
        .edits
        .is_some_and(|edits| edits.symbol(place.symbol).binds_locally(usage))
    {
        return false;
    }
    let name = reference.name(place.symbol);
    let wanted = Wanted {
        key: &Key::new(&name),
        node: reference.node(reference.symbol(place.symbol).versym),
        usage,
        musl: false,
    };
    wanted.find_in(definitions).is_some()
}

fn compare_pair(
    cast: &Cast,
    reference: Place,
    usage: Use,
    other: Place,
    examples: &[Place],
) -> Option<Difference> {
    let ours = cast.symbol(reference);
    let is_united = |view: fn(&Cast, Place) -> bool| view(cast, reference) && view(cast, other);
    let was_unique = is_united(|cast, place| cast.symbol(place).is_unique());
    let is_unique =
        is_united(|cast, place| cast.after(place.file).symbol(place.symbol).is_unique());
    // With `-Bsymbolic` or as PROTECTED, it never looked beyond its own definition.
    let is_own = ours.is_defined()
        && usage != Use::Copy
        && (cast.image(reference.file).is_symbolic() || ours.is_protected());
    let did_fit = was_unique
        || !is_own
            && cast.symbol(other).is_findable()
            && fits(
                cast.before(reference.file),
                reference,
                usage,
                cast.before(other.file),
            );
    if !did_fit {
        return None;
    }
    let after = cast.after(reference.file);
    let will_fit = if was_unique {
        // The table of UNIQUE symbols ignores versions, scopes and `-Bsymbolic`.
        let is_bound = |place: Place| cast.edit(place).binds_locally(usage);
        is_unique
            && !is_bound(reference)
            && !is_bound(other)
            && after.name(reference.symbol) == cast.after(other.file).name(other.symbol)
    } else {
        fits(after, reference, usage, cast.after(other.file))
    };
    if will_fit {
        return None;
    }
    if !ours.is_defined() {
        if !has_provider_in_any_load(cast, reference) {
            return plugin_import(cast, reference, usage, other, examples);
        }
        // `outsiders` sees to an import in its own load. One that has its library is not meant for
        // a member that no load puts beside it.
        let may_meet = cast
            .claim
            .world
            .may_meet(cast.image(reference.file), cast.image(other.file));
        if !may_meet || is_own_provider(cast, reference, other.file) {
            return None;
        }
    }
    let sharing = cast.sharing(reference, usage, other)?;
    let new = own_definition(cast, reference).unwrap_or(reference);
    let weight = cast.weight_of_split(sharing, reference, [other, new]);
    // It is said of the one that changes.
    let (ours, theirs) = match cast.edit(reference) == SymbolEdit::default() {
        true => (other, reference),
        false => (reference, other),
    };
    let change = Change::Splits {
        other: label(cast, theirs.file),
        party: Party::Member,
        sharing,
    };
    Some(difference(cast, ours, weight, change))
}

/// A plugin's import has no provider until something loads it, and needs only one host that fits.
fn plugin_import(
    cast: &Cast,
    import: Place,
    usage: Use,
    host: Place,
    examples: &[Place],
) -> Option<Difference> {
    let mut hosts = examples.iter().filter(|other| other.file != import.file);
    let has_a_host = hosts.any(|other| {
        fits(
            cast.after(import.file),
            import,
            usage,
            cast.after(other.file),
        )
    });
    let provider = label(cast, host.file);
    if has_a_host || cast.symbol(import).is_vague() {
        let sharing = cast.sharing(import, usage, host)?;
        let change = Change::Splits {
            other: provider,
            party: Party::Member,
            sharing,
        };
        let weight = cast.weight_of_split(sharing, import, [host, import]);
        return Some(difference(cast, import, weight, change));
    }
    Some(difference(
        cast,
        import,
        Weight::Refusal,
        Change::LosesImports {
            provider,
            gone: cast.gone(host),
            are_weak: false,
        },
    ))
}

/// What answers an import in its own load.
fn own_definition(cast: &Cast, import: Place) -> Option<Place> {
    if cast.symbol(import).is_defined() && !cast.image(import.file).is_program() {
        return None;
    }
    let home = cast.claim.plan.files[import.file].home?;
    let load = &cast.loads[home.load.index()];
    let found = load.before().bind(home.object, import.symbol, Use::Call)?;
    Some(Place {
        file: cast.file_at(load, found.object)?,
        symbol: found.symbol,
    })
}

pub(super) fn lacks_provider(cast: &Cast, import: Place) -> bool {
    !cast.symbol(import).is_defined() && !has_provider(cast, import)
}

fn has_provider(cast: &Cast, import: Place) -> bool {
    own_definition(cast, import).is_some()
}

fn has_provider_in_any_load(cast: &Cast, import: Place) -> bool {
    let world = cast.claim.world;
    let mut sightings = world.sightings(cast.image(import.file)).iter();
    sightings.any(|&seen| {
        world
            .process(seen)
            .bind(seen.object, import.symbol, Use::Call)
            .is_some()
    })
}

fn is_own_provider(cast: &Cast, import: Place, file: FileId) -> bool {
    own_definition(cast, import)
        .is_some_and(|own| std::ptr::eq(cast.image(own.file), cast.image(file)))
}

fn label(cast: &Cast, file: FileId) -> Text {
    show(&cast.claim.plan.files[file].member.label)
}

fn difference(cast: &Cast, place: Place, weight: Weight, change: Change) -> Difference {
    let mut difference = Difference::new(label(cast, place.file), Party::Member, weight, change);
    difference.names.insert(cast.symbol(place).name.to_vec());
    difference
}
