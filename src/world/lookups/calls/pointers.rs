//! The tables of names in a library's data, as its relative relocations show them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::code::bytes_at;
use crate::elf::strings::is_in_file_name;
use crate::elf::{Action, Image, SymbolId, string_at};

/// A row of a table may have a few other fields beside its name.
const WIDEST_ROW: u64 = 32;
const LONGEST_NAME: usize = 1024;

pub(in super::super) struct Pointers<'i> {
    /// Each word that points at a name, by its address.
    names: BTreeMap<u64, &'i [u8]>,
    /// The code reaches an exported table through a word of the GOT.
    exports: HashMap<u64, u64>,
}

impl<'i> Pointers<'i> {
    pub fn of(image: &'i Image) -> Self {
        let tables = image.relocations.iter().filter(|table| table.is_rela);
        let pointers = tables.flat_map(|table| image.decode_relocations(table.extent, true));
        let packed = image
            .machine
            .actions()
            .and_then(|it| image.packed_relocations(it.r_type(Action::Relative)).ok());
        let pointers = pointers.chain(packed.into_iter().flatten());
        let names = pointers.filter(|it| it.r_sym == 0).filter_map(|pointer| {
            let bytes = bytes_at(image, pointer.r_addend.cast_unsigned());
            let len = bytes
                .iter()
                .take(LONGEST_NAME)
                .position(|&byte| !is_in_file_name(byte))?;
            let name = string_at(&bytes[..=len], 0).filter(|name| !name.is_empty())?;
            Some((pointer.r_offset, name))
        });

        let exports = image.symbolic_relocations().filter_map(|it| {
            let symbol = image.unnamed_symbol(SymbolId::of(&it));
            (symbol.is_data() && symbol.is_defined())
                .then_some((it.r_offset, symbol.entry.st_value))
        });
        Self {
            names: names.collect(),
            exports: exports.collect(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'i [u8]> {
        self.names.values().copied()
    }

    /// Those of the table that starts at this address, if one does. Each is given once, however many calls share a table.
    pub fn take_table(&mut self, address: u64) -> Vec<&'i [u8]> {
        let mut address = self.exports.get(&address).copied().unwrap_or(address);
        let mut names = Vec::new();
        while let Some((&next, _)) = self
            .names
            .range(address..=address.saturating_add(WIDEST_ROW))
            .next()
        {
            names.extend(self.names.remove(&next));
            address = next;
        }
        names
    }
}
