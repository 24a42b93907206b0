//! The order of the new .dynsym, which the strings, hash tables, versions and relocations follow. `symbols` decides it.

use std::borrow::Cow;

use object::elf;

use crate::edit::{Edits, Fate};
use crate::elf::{Image, Symbol, SymbolId};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The index in the input.
    pub source: SymbolId,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The symbol itself, perhaps under a new name.
    Successor,
    /// It was hidden, or is the local entry of an export.
    MadeLocal,
    /// The old name of a renamed symbol.
    Alias,
}

impl Entry {
    pub fn name<'a>(self, image: &'a Image, edits: &Edits) -> Cow<'a, [u8]> {
        self.name_of(&image.symbol(self.source), edits)
    }

    pub fn name_of<'a>(self, source: &Symbol<'a>, edits: &Edits) -> Cow<'a, [u8]> {
        match self.role {
            Role::Alias => source.name.into(),
            _ => edits.name(source),
        }
    }
}

/// The new table: locals, then the symbols that no lookup finds, then the hashed ones.
pub(super) struct Order {
    pub entries: Vec<Entry>,
    /// `sh_info`, if the order is new.
    pub first_global: Option<usize>,
    /// The GNU hashes of the last entries, which are sorted by bucket.
    pub hashes: Vec<u32>,
}

impl Order {
    pub fn size(&self, image: &Image) -> u64 {
        self.entries.len() as u64 * image.encoder.sym_size()
    }

    /// Each entry's version, as an index of the edits' linkage.
    pub fn versyms(&self, image: &Image, edits: &Edits) -> impl Iterator<Item = u16> {
        self.with_symbols(image).map(|(entry, symbol)| {
            let is_local = entry.role == Role::MadeLocal || symbol.bind() == elf::STB_LOCAL;
            if is_local { 0 } else { edits.versym(&symbol) }
        })
    }

    /// Each entry, with its symbol in the input.
    pub fn with_symbols<'a>(&self, image: &'a Image) -> impl Iterator<Item = (Entry, Symbol<'a>)> {
        image.with_unnamed_symbols(&self.entries, |entry| entry.source)
    }

    /// The offset of each entry's name in the old table, if that is still its name.
    pub fn old_names(&self, image: &Image, edits: &Edits) -> Vec<Option<u32>> {
        let names = self.with_symbols(image).map(|(entry, symbol)| {
            let fate = edits.symbol(entry.source).fate;
            let stays = match entry.role {
                Role::Successor => {
                    fate == Fate::Keep && !edits.new_names.contains_key(&entry.source)
                }
                Role::MadeLocal => edits.keep_names && fate == Fate::Hide,
                Role::Alias => true,
            };
            stays.then_some(symbol.entry.st_name)
        });
        names.collect()
    }
}
