//! The three version tables.
//!
//! .gnu.version gives each symbol an index, .gnu.version_d defines some indices, and .gnu.version_r
//! borrows the others from dependencies. Definitions and needs share that one range, and tools
//! expect the definitions to come first with no hole. So one new node renumbers every need, and the
//! three are always written together. glibc crashes on a .gnu.version without either of the others,
//! so they also go together.

use object::Endianness;
use object::elf::{self, VersionIndex, VersymIndex};
use object::write::elf::{Encoder, Verdef, Vernaux, Verneed};

use crate::elf::{Linkage, Table, VERSYM_GLOBAL, VERSYM_HIDDEN};

/// The tables that the file has, with their contents. `versyms` are indices of `linkage`, one for
/// each symbol, and `add_string` gives a name's offset in .dynstr.
pub(super) fn tables(
    encoder: Encoder<Endianness>,
    linkage: &Linkage,
    versyms: impl Iterator<Item = u16>,
    mut add_string: impl FnMut(&[u8]) -> u32,
) -> Vec<(Table, Vec<u8>)> {
    let mut numbers = Numbers::new(linkage);
    let mut tables = Vec::new();
    if !linkage.definitions.is_empty() {
        tables.push((
            Table::Verdef,
            definitions(encoder, linkage, &mut numbers, &mut add_string),
        ));
    }
    if !linkage.needs.is_empty() {
        tables.push((
            Table::Verneed,
            needs(encoder, linkage, &mut numbers, &mut add_string),
        ));
    }
    if !tables.is_empty() {
        let mut bytes = Vec::new();
        for versym in versyms {
            encoder.gnu_versym(&mut bytes, numbers.of(versym));
        }
        tables.push((Table::Versym, bytes));
    }
    tables
}

/// The new index of each old one.
struct Numbers {
    new: Vec<u16>,
    last: u16,
}

impl Numbers {
    fn new(linkage: &Linkage) -> Self {
        let mut new = vec![VERSYM_GLOBAL; linkage.versions().len()];
        new[0] = 0;
        Self {
            new,
            last: VERSYM_GLOBAL,
        }
    }

    fn assign(&mut self, old: u16) -> VersionIndex {
        self.last += 1;
        self.new[usize::from(old & !VERSYM_HIDDEN)] = self.last;
        VersionIndex(self.last | old & VERSYM_HIDDEN)
    }

    fn of(&self, old: u16) -> VersymIndex {
        match self.new.get(usize::from(old & !VERSYM_HIDDEN)) {
            Some(new) => VersymIndex(new | old & VERSYM_HIDDEN),
            None => VersymIndex(VERSYM_GLOBAL),
        }
    }
}

fn definitions(
    encoder: Encoder<Endianness>,
    linkage: &Linkage,
    numbers: &mut Numbers,
    add_string: &mut impl FnMut(&[u8]) -> u32,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (position, node) in linkage.definitions.iter().enumerate() {
        let index = if node.is_base() {
            VersionIndex(VERSYM_GLOBAL)
        } else {
            numbers.assign(node.index)
        };
        let record = Verdef {
            version: elf::VER_DEF_CURRENT,
            flags: node.flags,
            index,
            aux_count: 1 + node.parents.len() as u16,
            name: add_string(&node.name),
            hash: elf::hash(&node.name),
        };
        let next = linkage.definitions.get(position + 1);
        // Under --default-symver, ld lets the base share a record with its namesake.
        let has_namesake = node.is_base() && next.is_some_and(|next| next.name == node.name);
        if has_namesake && node.parents.is_empty() {
            encoder.gnu_verdef_shared(&mut bytes, &record);
            continue;
        }
        encoder.gnu_verdef(&mut bytes, next.is_some(), &record);
        for (position, parent) in node.parents.iter().enumerate() {
            let has_next = position + 1 < node.parents.len();
            encoder.gnu_verdaux(&mut bytes, has_next, add_string(parent));
        }
    }
    bytes
}

fn needs(
    encoder: Encoder<Endianness>,
    linkage: &Linkage,
    numbers: &mut Numbers,
    add_string: &mut impl FnMut(&[u8]) -> u32,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (position, need) in linkage.needs.iter().enumerate() {
        let record = Verneed {
            version: elf::VER_NEED_CURRENT,
            aux_count: need.versions.len() as u16,
            file: add_string(&need.file),
        };
        encoder.gnu_verneed(&mut bytes, position + 1 < linkage.needs.len(), &record);
        for (position, node) in need.versions.iter().enumerate() {
            let record = Vernaux {
                flags: node.flags,
                index: numbers.assign(node.index),
                name: add_string(&node.name),
                hash: elf::hash(&node.name),
            };
            encoder.gnu_vernaux(&mut bytes, position + 1 < need.versions.len(), &record);
        }
    }
    bytes
}
