//! What `_DYNAMIC` leads to in each part.
//!
//! Code reaches that table by distance, so it stays where it is, and is filled with entries of the
//! fused file. It cannot grow. Where all do not fit, it gets the kinds that it had, and then as many
//! libraries as fit, its own first. glibc adds the load address to some entries of a file's table,
//! so here those get a relocation.

use std::ops::Range;

use object::elf::{self, DynamicTag};

use super::Layout;
use super::dynamic::{self, ENTRY, Entry};
use crate::edit::PartId;
use crate::elf::{Image, Table};

const RELOCATED_BY_GLIBC: [DynamicTag; 8] = [
    elf::DT_HASH,
    elf::DT_GNU_HASH,
    elf::DT_STRTAB,
    elf::DT_SYMTAB,
    elf::DT_VERSYM,
    elf::DT_RELA,
    elf::DT_JMPREL,
    elf::DT_PLTGOT,
];

#[derive(Default)]
pub(super) struct Tables {
    /// With their offsets in the file.
    pub writes: Vec<(u64, Vec<u8>)>,
    /// The address of each word that needs a relocation, and the address that it holds.
    pub pointers: Vec<(u64, u64)>,
}

/// A part that is itself fused has one more for each of its own parts.
pub(super) fn addresses(image: &Image) -> Vec<Range<u64>> {
    let sections = image.sections.iter();
    let inner = sections.filter(|section| image.section_name(section) == b".old.dynamic");
    let inner = inner.filter_map(|section| image.mapped(section.sh_addr, section.sh_size));
    let tables = inner.chain(image.table(Table::Dynamic));
    tables.map(|table| table.addresses()).collect()
}

pub(super) fn fill(layout: &Layout, all: &[Entry]) -> Tables {
    let mut tables = Tables::default();
    for (id, part) in layout.fusion.parts.iter_enumerated() {
        for old in addresses(&part.image) {
            let address = old.start + layout.places.shifts[id];
            let Some(offset) = layout.space.offset_of(address) else {
                continue;
            };
            let entries = choose(layout, id, &old, all);
            let load = part.image.load_at(old.start);
            if !layout.fusion.musl && load.is_some_and(|load| load.p_flags.contains(elf::PF_W)) {
                for (index, &(tag, value)) in entries.iter().enumerate() {
                    if RELOCATED_BY_GLIBC.contains(&tag) {
                        let word = address + index as u64 * ENTRY + 8;
                        tables.pointers.push((word, value));
                    }
                }
            }
            let mut bytes = dynamic::encode(&entries);
            bytes.resize((old.end - old.start) as usize, 0);
            tables.writes.push((offset, bytes));
        }
    }
    tables
}

fn choose(layout: &Layout, id: PartId, old: &Range<u64>, all: &[Entry]) -> Vec<Entry> {
    let room = ((old.end - old.start) / ENTRY).saturating_sub(1) as usize;
    if all.len() <= room {
        return all.to_vec();
    }
    let part = &layout.fusion.parts[id];
    let places = old.clone().step_by(ENTRY as usize);
    let tags = places.map_while(|at| part.image.word_at(at).ok().filter(|&tag| tag != 0));
    let had: Vec<u64> = tags.collect();
    let libraries = part.edits.linkage.libraries();
    let own: Vec<u64> = libraries
        .map(|name| layout.symbols.strings.offset(name).into())
        .collect();
    let rank = |(tag, value): Entry| match tag {
        elf::DT_NEEDED | elf::DT_FILTER | elf::DT_AUXILIARY => {
            Some(if own.contains(&value) { 1 } else { 2 })
        }
        _ if had.contains(&(tag.0 as u64)) => Some(0),
        elf::DT_SONAME | elf::DT_RPATH | elf::DT_RUNPATH => Some(3),
        _ => None,
    };
    let mut chosen: Vec<usize> = (0..all.len()).filter(|&i| rank(all[i]).is_some()).collect();
    chosen.sort_by_key(|&index| rank(all[index]));
    chosen.truncate(room);
    chosen.sort_unstable();
    chosen.into_iter().map(|index| all[index]).collect()
}
