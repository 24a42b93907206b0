//! Finding a name in a long scope.
//!
//! The loader asks each object in turn, and so do we in a scope of the usual length. But each of
//! 5,000 plugins would ask all those before it, so the far end of a long scope is indexed.

use std::sync::OnceLock;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::id::ObjectId;
use super::view::View;
use crate::elf::{Key, Symbol};

const UNINDEXED: usize = 128;

/// By the hash of a name, the positions in one scope of the objects that may have it.
#[derive(Default)]
pub(super) struct ScopeIndex(OnceLock<HashMap<u32, SmallVec<[usize; 1]>>>);

impl ScopeIndex {
    /// Those of the first `len` objects of `scope` that may have a name, in their order.
    pub fn candidates<'s, 'v>(
        &'s self,
        view_of: &dyn Fn(ObjectId) -> View<'v>,
        scope: &'s [ObjectId],
        len: usize,
        key: &Key,
    ) -> impl Iterator<Item = ObjectId> + Clone + use<'s> {
        let mut positions: &[usize] = &[];
        if len > UNINDEXED {
            let index = self.0.get_or_init(|| positions_by_hash(view_of, scope));
            positions = index
                .get(&Key::gnu_hash(key.name))
                .map_or(&[], SmallVec::as_slice);
        }
        let visible = &scope[..len];
        let far = positions
            .iter()
            .map_while(|&position| visible.get(position));
        visible.iter().take(UNINDEXED).chain(far).copied()
    }
}

fn positions_by_hash<'v>(
    view_of: &dyn Fn(ObjectId) -> View<'v>,
    scope: &[ObjectId],
) -> HashMap<u32, SmallVec<[usize; 1]>> {
    let mut index: HashMap<u32, SmallVec<[usize; 1]>> = HashMap::default();
    for (position, &id) in scope.iter().enumerate().skip(UNINDEXED) {
        let view = view_of(id);
        for symbol in view.image.unnamed_symbols().filter(Symbol::is_findable) {
            let (old, new) = (
                view.image.symbol(symbol.index).name,
                view.name(symbol.index),
            );
            // A renamed symbol may keep its old name too.
            for name in std::iter::once(&*new).chain((old != &*new).then_some(old)) {
                index.entry(Key::gnu_hash(name)).or_default().push(position);
            }
        }
    }
    index
}
