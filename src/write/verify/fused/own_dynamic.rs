//! The table at each part's `_DYNAMIC` says nothing that the fused file's does not, and still has
//! every kind of entry that both had.

use std::ops::Range;

use object::elf::{self, DynamicTag};

use super::{Fault, Fused, ensure};
use crate::elf::{Image, Table};

/// Those of a part, with those that it has from an earlier fusion.
pub(super) fn tables(image: &Image) -> Vec<Range<u64>> {
    let mut tables = Vec::from_iter(image.table(Table::Dynamic));
    for section in &image.sections {
        if image.section_name(section) == b".old.dynamic" {
            tables.extend(image.mapped(section.sh_addr, section.sh_size));
        }
    }
    tables.iter().map(|table| table.addresses()).collect()
}

fn entries(image: &Image, table: Range<u64>) -> Result<Vec<(DynamicTag, u64)>, Fault> {
    let mut entries = Vec::new();
    let extent = image.extent(table.start, table.end - table.start, ".dynamic")?;
    for &[tag, value] in image.read(extent).as_chunks().0.as_chunks().0 {
        match i64::from_le_bytes(tag) {
            0 => break,
            tag => entries.push((DynamicTag(tag), u64::from_le_bytes(value))),
        }
    }
    Ok(entries)
}

impl Fused<'_> {
    /// Returns the words to which glibc would have added the load address, and their values.
    pub(super) fn check_own_dynamic(&self) -> Result<Vec<(u64, u64)>, Fault> {
        let output = self.output;
        let mut pointers = Vec::new();
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let shift = self.places.shifts[id];
            for table in tables(&part.image) {
                let start = table.start + shift;
                let new = entries(output, start..table.end + shift)?;
                let is_ended = (new.len() as u64 + 1) * 16 <= table.end - table.start;
                let is_true = new.iter().all(|entry| output.dynamic.contains(entry));
                let is_whole = entries(&part.image, table)?.iter().all(|&(tag, _)| {
                    matches!(tag, elf::DT_NEEDED | elf::DT_FILTER | elf::DT_AUXILIARY)
                        || output.tag(tag).is_none()
                        || new.iter().any(|entry| entry.0 == tag)
                });
                ensure(is_ended && is_true && is_whole, Fault::DynamicEntry)?;
                let load = output.load_at(start);
                if self.fusion.musl || !load.is_some_and(|load| load.p_flags.contains(elf::PF_W)) {
                    continue;
                }
                for (&(tag, value), word) in new.iter().zip((start + 8..).step_by(16)) {
                    if is_relocated(tag) {
                        pointers.push((word, value));
                    }
                }
            }
        }
        Ok(pointers)
    }
}

fn is_relocated(tag: DynamicTag) -> bool {
    let is_for_lookups = matches!(
        tag,
        elf::DT_SYMTAB | elf::DT_STRTAB | elf::DT_HASH | elf::DT_GNU_HASH | elf::DT_VERSYM
    );
    is_for_lookups || matches!(tag, elf::DT_RELA | elf::DT_JMPREL | elf::DT_PLTGOT)
}
