//! .dynamic.

use object::elf::{self, DynamicTag};

use super::Layout;
use crate::elf::{Extent, Linkage, Table};

/// More than the entries that name no library, so that a later edit finds some to spare.
const OTHER_ENTRIES: u64 = 40;
pub(super) const ENTRY: u64 = 16;

pub(super) type Entry = (DynamicTag, u64);

/// The two tables of relocations.
#[derive(Clone, Copy, Default)]
pub(super) struct Placed {
    pub eager: Extent,
    /// How many at its start are RELATIVE.
    pub relative: u64,
    pub lazy: Extent,
}

/// The flags that hold of the file if they hold of any part. The others are the user's.
const INHERITED_FLAGS: u64 = elf::DF_ORIGIN.0 | elf::DF_STATIC_TLS.0;
const INHERITED_FLAGS_1: u64 = elf::DF_1_ORIGIN.0 | elf::DF_1_NODELETE.0 | elf::DF_1_NOOPEN.0;

pub(super) fn size(linkage: &Linkage) -> u64 {
    (linkage.libraries().count() as u64 + OTHER_ENTRIES) * ENTRY
}

pub(super) fn entries(layout: &Layout, relocations: Placed) -> Vec<Entry> {
    let linkage = &layout.edits.linkage;
    let encoder = layout.fusion.user().image.encoder;
    let mut entries: Vec<Entry> = Vec::new();
    for (tag, texts) in linkage.entries() {
        for text in texts {
            entries.push((tag, layout.symbols.strings.offset(text).into()));
        }
    }
    for (table, extent) in &layout.head.tables {
        entries.extend(table.tag().map(|tag| (tag, extent.address)));
    }
    for (tag, count) in [
        (elf::DT_VERDEFNUM, linkage.definitions.len()),
        (elf::DT_VERNEEDNUM, linkage.needs.len()),
    ] {
        if count > 0 {
            entries.push((tag, count as u64));
        }
    }
    let initialisers = layout.data.initialisers.extent;
    let finalisers = layout.data.finalisers.extent;
    if finalisers.size > 0 {
        entries.push((elf::DT_FINI_ARRAY, finalisers.address));
        entries.push((elf::DT_FINI_ARRAYSZ, finalisers.size));
    }
    entries.extend([
        (elf::DT_INIT_ARRAY, initialisers.address),
        (elf::DT_INIT_ARRAYSZ, initialisers.size),
        (elf::DT_STRSZ, layout.place_of(Table::Strings).size),
        (elf::DT_SYMENT, encoder.sym_size()),
        (elf::DT_RELA, relocations.eager.address),
        (elf::DT_RELASZ, relocations.eager.size),
        (elf::DT_RELAENT, encoder.rel_size(true)),
        (elf::DT_RELACOUNT, relocations.relative),
    ]);
    let mut flags =
        inherit(layout, elf::DT_FLAGS, INHERITED_FLAGS) & !elf::DF_SYMBOLIC.0 | elf::DF_BIND_NOW.0;
    let mut flags_1 = inherit(layout, elf::DT_FLAGS_1, INHERITED_FLAGS_1) | elf::DF_1_NOW.0;
    if layout.edits.stays_loaded {
        flags_1 |= elf::DF_1_NODELETE.0;
    }
    if layout.code.lazy_calls > 0 {
        flags &= !elf::DF_BIND_NOW.0;
        flags_1 &= !elf::DF_1_NOW.0;
        entries.extend([
            (elf::DT_PLTGOT, layout.data.got.address),
            (elf::DT_JMPREL, relocations.lazy.address),
            (elf::DT_PLTRELSZ, relocations.lazy.size),
            (elf::DT_PLTREL, elf::DT_RELA.0 as u64),
        ]);
    }
    entries.extend([(elf::DT_FLAGS, flags), (elf::DT_FLAGS_1, flags_1)]);
    entries
}

pub(super) fn encode(entries: &[Entry]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (tag, value) in entries {
        bytes.extend(tag.0.to_le_bytes());
        bytes.extend(value.to_le_bytes());
    }
    bytes
}

fn inherit(layout: &Layout, tag: DynamicTag, inherited: u64) -> u64 {
    let mut flags = layout.fusion.user().image.tag(tag).unwrap_or(0);
    for part in layout.fusion.linked_in() {
        flags |= part.image.tag(tag).unwrap_or(0) & inherited;
    }
    flags
}
