//! Which objects of a process may have a name, for binding all its references at once.
//!
//! The loader asks each object's Bloom filter in turn, and with TensorFlow that is a hundred filters for each of
//! 450,000 references. But most names are in one file alone, and the hashes that the files hold tell in which.

use oxc_index::IndexVec;

use super::id::ObjectId;
use super::view::View;
use crate::elf::{Bloom, Key, NameHash};

const NOBODY: u16 = u16::MAX;
const SEVERAL: u16 = u16::MAX - 1;
/// So many filters are asked faster than the table is made.
const FEW: usize = 32;

pub(super) struct Definers<'a> {
    /// By a name's hash, the only object that has such a name.
    slots: Vec<u16>,
    /// `None` for an object that may have any name.
    blooms: IndexVec<ObjectId, Option<Bloom<'a>>>,
}

impl<'a> Definers<'a> {
    pub fn of(views: &IndexVec<ObjectId, View<'a>>) -> Self {
        // A renamed symbol is not in its file's table.
        let bloom = |view: &View<'a>| view.image.bloom().filter(|_| view.edits.is_none());
        let blooms: IndexVec<_, _> = views.iter().map(bloom).collect();
        if blooms.len() <= FEW || blooms.iter().any(Option::is_none) {
            let slots = vec![SEVERAL];
            return Self { slots, blooms };
        }
        let names: usize = views.iter().map(|view| view.image.symbol_count()).sum();
        let mut slots = vec![NOBODY; (3 * names).next_power_of_two()];
        for (id, view) in views.iter_enumerated() {
            let own = id.index().min(SEVERAL.into()) as u16;
            for hash in view.image.stored_hashes() {
                let place = place_among(&slots, hash);
                let is_alone = slots[place] == NOBODY || slots[place] == own;
                slots[place] = if is_alone { own } else { SEVERAL };
            }
        }
        Self { slots, blooms }
    }

    /// An object such that no other has a name of this hash.
    #[inline]
    pub fn only(&self, hash: NameHash) -> Option<ObjectId> {
        let slot = self.slots[place_among(&self.slots, hash)];
        (slot < SEVERAL).then(|| ObjectId::new(slot.into()))
    }

    #[inline]
    pub fn may_have(&self, id: ObjectId, key: &Key) -> bool {
        self.blooms[id].is_none_or(|bloom| bloom.may_have(key))
    }
}

#[inline]
fn place_among(slots: &[u16], hash: NameHash) -> usize {
    (hash.spread() >> 32) as usize & (slots.len() - 1)
}
