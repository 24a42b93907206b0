//! The tables of names in a library's data, as its relative relocations show them.

use foldhash::HashMap;

use super::code::bytes_at;
use crate::elf::strings::is_word;
use crate::elf::{Action, Image, SymbolId, string_at};

/// A row of a table may have a few other fields beside its name.
const WIDEST_ROW: u64 = 32;
const LONGEST_NAME: usize = 1024;

pub(in super::super) struct Pointers<'i> {
    /// Each word that points at a name, by its address.
    names: Vec<(u64, &'i [u8])>,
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
                .position(|&byte| !is_word(byte))?;
            let name = string_at(&bytes[..=len], 0).filter(|name| !name.is_empty())?;
            Some((pointer.r_offset, name))
        });
        let mut names = Vec::from_iter(names);
        names.sort_unstable_by_key(|&(address, _)| address);
        let exports = image.symbolic_relocations().filter_map(|it| {
            let symbol = image.unnamed_symbol(SymbolId::of(&it));
            (symbol.is_data() && symbol.is_defined())
                .then_some((it.r_offset, symbol.entry.st_value))
        });
        Self {
            names,
            exports: exports.collect(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'i [u8]> {
        self.names.iter().map(|&(_, name)| name)
    }

    /// Those of the table that starts at this address, if one does.
    pub fn names_from(&self, address: u64) -> impl Iterator<Item = &'i [u8]> {
        let mut address = self.exports.get(&address).copied().unwrap_or(address);
        let rest = &self.names[self.names.partition_point(|it| it.0 < address)..];
        rest.iter().map_while(move |&(next, name)| {
            (next - std::mem::replace(&mut address, next) <= WIDEST_ROW).then_some(name)
        })
    }
}
