//! The places in a fused file, which each table is made from, and the contents that each adds to.

use object::elf;
use oxc_index::IndexVec;

use super::data::Data;
use super::obstacle::IndexLeftOut;
use super::outline::Outline;
use super::space::Space;
use super::symbols::Symbols;
use super::{data, guard, plt, reorder};
use crate::edit::{Edits, Fusion, PartId};
use crate::elf::{Extent, Table};
use crate::write::{Places, Routine, Transfer};

/// What the fused file holds besides the parts' segments and the large tables. Apply the fields in
/// their order.
#[derive(Default)]
pub struct Contents {
    pub len: u64,
    pub transfers: Vec<Transfer>,
    pub writes: Vec<(u64, Vec<u8>)>,
    pub left_out: Vec<IndexLeftOut>,
}

/// Where everything but the last segment lies.
pub struct Layout<'a> {
    pub(super) fusion: &'a Fusion,
    pub(super) edits: &'a Edits,
    pub(super) outlines: IndexVec<PartId, Outline>,
    pub(super) symbols: Symbols,
    pub(super) head: Head,
    pub(super) code: Code,
    pub(super) data: Data,
    pub(super) space: Space,
    pub places: Places,
    /// The parts' code and data.
    pub transfers: Vec<Transfer>,
}

/// The first segment.
pub(super) struct Head {
    pub property: Option<Extent>,
    pub build_id: Extent,
    pub roster: Extent,
    pub tables: Vec<(Table, Extent)>,
}

/// The executable segment.
pub(super) struct Code {
    /// With the routine that reorders the finalisers, if the file has one.
    pub guard: Extent,
    pub plt: Extent,
    pub lazy_calls: u64,
}

impl Code {
    pub fn place(fusion: &Fusion, space: &mut Space, places: &mut Places) -> Self {
        space.begin(elf::PF_R | elf::PF_X, 16);
        let mut guard = space.take(0, 16);
        if data::has_two_endings(fusion) {
            let code = space.take(reorder::SIZE, 16).address;
            let table = code + reorder::TABLE;
            places.reorder = Some(Routine { code, table });
        }
        let own = space.take(guard::size(fusion, places), 16);
        places.guard = Routine {
            code: own.address,
            table: own.address + guard::code(fusion).len() as u64,
        };
        guard.size = own.addresses().end - guard.address;
        let lazy_calls = plt::count(fusion);
        let plt = match lazy_calls {
            0 => Extent::default(),
            _ => space.take(plt::stub(lazy_calls), 16),
        };
        Self {
            guard,
            plt,
            lazy_calls,
        }
    }
}

impl Layout<'_> {
    /// A table of the first segment. It is empty if the file has none.
    pub(super) fn place_of(&self, table: Table) -> Extent {
        let found = self.head.tables.iter().find(|row| row.0 == table);
        found.map(|row| row.1).unwrap_or_default()
    }
}
