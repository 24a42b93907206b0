//! Where the dynamic tables lie.

use std::ops::Range;

use object::elf::{self, DynamicTag, SectionType};

use crate::limits;

/// The tables that an edit may rewrite or move, in the order in which they are laid out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    Symbols,
    GnuHash,
    SysvHash,
    Verdef,
    Verneed,
    Versym,
    Strings,
    Dynamic,
}

impl Table {
    pub const ALL: [Self; 8] = {
        use Table::*;
        [
            Symbols, GnuHash, SysvHash, Verdef, Verneed, Versym, Strings, Dynamic,
        ]
    };

    /// The dynamic entry that holds its address, and the type and usual name of its section.
    fn row(self) -> (Option<DynamicTag>, SectionType, &'static str) {
        match self {
            Self::Dynamic => (None, elf::SHT_DYNAMIC, ".dynamic"),
            Self::Symbols => (Some(elf::DT_SYMTAB), elf::SHT_DYNSYM, ".dynsym"),
            Self::GnuHash => (Some(elf::DT_GNU_HASH), elf::SHT_GNU_HASH, ".gnu.hash"),
            Self::SysvHash => (Some(elf::DT_HASH), elf::SHT_HASH, ".hash"),
            Self::Verdef => (Some(elf::DT_VERDEF), elf::SHT_GNU_VERDEF, ".gnu.version_d"),
            Self::Verneed => (
                Some(elf::DT_VERNEED),
                elf::SHT_GNU_VERNEED,
                ".gnu.version_r",
            ),
            Self::Versym => (Some(elf::DT_VERSYM), elf::SHT_GNU_VERSYM, ".gnu.version"),
            Self::Strings => (Some(elf::DT_STRTAB), elf::SHT_STRTAB, ".dynstr"),
        }
    }

    pub fn tag(self) -> Option<DynamicTag> {
        self.row().0
    }

    pub fn section_type(self) -> SectionType {
        self.row().1
    }

    pub fn name(self) -> &'static str {
        self.row().2
    }
}

/// Mapped bytes of the file. Those of an `Image` are known to lie within it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    pub offset: u64,
    pub address: u64,
    pub size: u64,
}

impl Extent {
    pub fn range(self) -> Range<u64> {
        self.offset..self.offset + self.size
    }

    pub fn addresses(self) -> Range<u64> {
        self.address..self.address + self.size
    }
}

/// The part that two ranges share, which may be empty.
pub fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// What is left of `ranges` once `holes` are cut out.
pub fn without(mut ranges: Vec<Range<u64>>, holes: &[Range<u64>]) -> Vec<Range<u64>> {
    for hole in holes.iter().filter(|hole| !hole.is_empty()) {
        if !ranges
            .iter()
            .any(|range| overlap(range, hole) || range.is_empty())
        {
            continue;
        }
        let mut left = Vec::new();
        for range in ranges {
            left.push(range.start..range.end.min(hole.start));
            left.push(range.start.max(hole.end)..range.end);
        }
        left.retain(|range| !range.is_empty());
        ranges = left;
    }
    ranges
}

#[inline]
pub fn string_at(table: &[u8], offset: u64) -> Option<&[u8]> {
    let rest = table.get(usize::try_from(offset).ok()?..)?;
    memchr::memchr(0, &rest[..rest.len().min(limits::NAME_BYTES + 1)]).map(|end| &rest[..end])
}
