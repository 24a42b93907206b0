//! The selected names that must stay exported. One that is given exactly need not: that is how a user overrules a guess.
//!
//! pyzmq's Python code may look `zmq_bind` up, and its module links to that too. Were the name simply left,
//! a stranger's libzmq would capture that one call, and get a socket that the private copy has made. So
//! members link to `zmq_bind.TAG` like the rest, and `zmq_bind` stays as an alias for the lookup alone.

use std::collections::BTreeSet;

use foldhash::HashSet;
use oxc_index::IndexVec;

use super::Choices;
use super::fates::binds_between_files;
use crate::plan::draft::Draft;
use crate::plan::kept;
use crate::select::{Choice, Naming, Selector};
use crate::world::{Namesakes, Place};

pub(super) struct Needed {
    pub looked_up: HashSet<Place>,
    /// A file outside the set shares these.
    shared: Vec<Place>,
}

impl Needed {
    pub fn of(draft: &mut Draft, selector: &Selector, choices: &Choices) -> Self {
        let mut at_stake = IndexVec::new();
        let mut unnamed = Vec::new();
        for file in draft.ids() {
            let mut symbols = Vec::new();
            for place in choices.with(file, Choice::Yes) {
                let naming = selector.naming(draft.image(file), place.symbol);
                if naming != Naming::Broad {
                    draft.plan.spell_out(draft.symbol(place).name);
                }
                if !draft.is_import(place) {
                    symbols.extend((naming != Naming::Exact).then_some(place.symbol));
                    unnamed.extend((naming == Naming::Broad).then_some(place));
                }
            }
            at_stake.push(symbols);
        }
        Self {
            looked_up: HashSet::from_iter(kept::looked_up(draft, at_stake)),
            shared: kept::shared(draft, unnamed.into_iter()),
        }
    }

    /// Spares or holds them. Returns those that stay selected, and are to get an alias.
    pub fn keep(
        &self,
        draft: &Draft,
        selector: &Selector,
        namesakes: &Namesakes,
        choices: &mut Choices,
    ) -> HashSet<Place> {
        let looked_up = &self.looked_up;
        let mut aliased = HashSet::default();
        for places in namesakes.lists.iter().filter(|_| !looked_up.is_empty()) {
            let is_sought = |&place: &Place| draft.is_import(place) || looked_up.contains(&place);
            if places.iter().all(is_sought)
                && places.iter().all(|&place| allows_alias(draft, place))
                && binds_between_files(draft, places)
            {
                aliased.extend(places.iter().filter(|place| looked_up.contains(place)));
            }
        }

        let spared = looked_up
            .difference(&aliased)
            .map(|&place| (place, Choice::Spared));
        let held = self.shared.iter().map(|&place| (place, Choice::Held));
        let mut changed = BTreeSet::new();
        for (place, choice) in spared.chain(held) {
            choices.set(place, choice);
            changed.insert(place.file);
        }
        for file in changed {
            selector.unite_companions(draft.image(file), &mut choices.0[file]);
        }
        aliased
    }
}

/// Whether this place of a name stands in no way of an alias.
pub(super) fn allows_alias(draft: &Draft, place: Place) -> bool {
    let symbol = draft.symbol(place);
    if draft.is_import(place) {
        // `dlsym` would no longer find a program's PLT entry or copy, which is the address for everyone.
        return !symbol.is_findable();
    }
    // The loader would unite UNIQUE symbols under each name anew, and an unknown program may have a copy of a variable.
    !symbol.is_unique()
        && (draft.file(place.file).private || !draft.image(place.file).may_change(&symbol))
}
