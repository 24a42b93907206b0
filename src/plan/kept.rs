//! Selected names that stay as they are, since the program would change without them.
//!
//! There are two reasons. Something may look the name up as it runs, which the world can tell at
//! once. Or a file that is not edited shares it, which only the comparison of a finished plan shows:
//! that names it in `Holds`, and the plan is made again.

use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;

use super::draft::Draft;
use super::model::{Keeper, Kept};
use crate::edit::FileId;
use crate::elf::SymbolId;
use crate::text::show;
use crate::world::{Place, Stake};

pub(super) fn stakes<'d>(
    draft: &'d Draft,
    at_stake: IndexVec<FileId, Vec<SymbolId>>,
) -> IndexVec<FileId, Stake<'d>> {
    let mut stakes = IndexVec::new();
    for (file, symbols) in at_stake.into_iter_enumerated() {
        let plan = draft.file(file);
        stakes.push(Stake {
            image: draft.image(file),
            label: &plan.member.label,
            distribution: plan.member.distribution,
            is_copy: plan.beside.is_some(),
            symbols,
        });
    }
    stakes
}

/// Those of the definitions that something may find by name.
pub(super) fn looked_up(
    draft: &mut Draft,
    at_stake: IndexVec<FileId, Vec<SymbolId>>,
) -> Vec<Place> {
    let (world, stakes) = (draft.world, stakes(draft, at_stake));
    let found = world.lookups.of_symbols(&stakes, &world.seekers());
    let kept = found.into_iter().map(|(place, lookup)| {
        let keeper = Keeper::Lookup {
            from: show(&lookup.from),
            evidence: lookup.evidence,
        };
        (place, keeper)
    });
    list(draft, kept.collect())
}

/// Those of the definitions that a file which is not edited shares.
pub(super) fn shared(draft: &mut Draft, places: impl Iterator<Item = Place>) -> Vec<Place> {
    if draft.holds.is_empty() {
        return Vec::new();
    }
    let kept = places.filter_map(|place| {
        let other = draft.holds.get(draft.symbol(place).name)?;
        Some((place, Keeper::Sharer(other.clone())))
    });
    list(draft, kept.collect())
}

/// Enters them in the plan's report.
pub(super) fn list(draft: &mut Draft, kept: Vec<(Place, Keeper)>) -> Vec<Place> {
    let mut groups: IndexMap<(FileId, &Keeper), IndexSet<Vec<u8>>> = IndexMap::new();
    for (place, keeper) in &kept {
        let names = groups.entry((place.file, keeper)).or_default();
        names.insert(draft.symbol(*place).name.to_vec());
    }
    for ((file, keeper), mut names) in groups {
        names.sort_unstable();
        let file = draft.label(file);
        draft.plan.kept.push(Kept {
            file,
            keeper: keeper.clone(),
            names: names.into_iter().collect(),
        });
    }
    kept.into_iter().map(|(place, _)| place).collect()
}
