//! The checks that go beyond parsing. A dependency needs none, an input the first, an edited file both.

use std::ops::Range;

use object::elf::{self, DynamicTag};

use super::Key;
use super::problem::{Damage, Limit, past_limit};
use super::{
    Feature, Image, Parsed, RelocationTable, SymbolId, Table, VERSYM_HIDDEN, Version, malformed,
    overlap,
};
use crate::limits;
use crate::text::show;

/// Entries that point at tables which name symbols or strings, and which we would leave stale.
const UNSUPPORTED_TAGS: [DynamicTag; 8] = [
    elf::DT_ANDROID_REL,
    elf::DT_ANDROID_RELA,
    DT_CREL,
    elf::DT_SYMTAB_SHNDX,
    elf::DT_SYMINFO,
    elf::DT_MOVETAB,
    elf::DT_GNU_LIBLIST,
    elf::DT_GNU_CONFLICT,
];
const DT_CREL: DynamicTag = DynamicTag(0x4000_0026);

impl Image {
    /// Checks that every symbol can be read, and looked up, in linear time.
    pub fn validate_symbols(&self) -> Parsed<()> {
        let (names, indices) = rayon::join(|| self.validate_names(), || self.validate_indices());
        names.and(indices)
    }

    fn validate_names(&self) -> Parsed<()> {
        let strings = self.table_bytes(Table::Strings);
        let terminated = memchr::memrchr(0, strings).map_or(0, |end| end + 1);
        let longest = length_bound(&strings[..terminated]);
        if longest > limits::NAME_BYTES {
            return Err(past_limit(Limit::NameBytes, limits::NAME_BYTES));
        }
        for symbol in self.unnamed_symbols() {
            if symbol.entry.st_name as usize >= terminated {
                return malformed(Damage::SymbolNameOutsideStrings(symbol.index.raw()));
            } else if symbol.versym & !VERSYM_HIDDEN > 1
                && self.version(symbol.versym) == Version::None
            {
                return malformed(Damage::UnlistedVersion(symbol.index.raw()));
            }
        }
        let budget = strings.len().saturating_mul(limits::NAME_OVERLAP) + limits::NAME_BYTES;
        let spend = |left: usize, symbol: super::Symbol| left.checked_sub(symbol.name.len());
        if self.symbol_count().saturating_mul(longest) > budget
            && self.symbols_by_name().try_fold(budget, spend).is_none()
        {
            return Err(past_limit(Limit::NameOverlap, limits::NAME_OVERLAP));
        }
        Ok(())
    }

    fn validate_indices(&self) -> Parsed<()> {
        if self
            .symbolic_relocations()
            .any(|relocation| SymbolId::of(&relocation) >= self.symbol_count())
        {
            return malformed(Damage::RelocationSymbol);
        }
        self.validate_hashes()
    }

    /// ld.so and static PIEs find their tables without PT_DYNAMIC.
    pub fn relocates_itself(&self) -> bool {
        let is_loader = || {
            let names: [&[u8]; 3] = [b"_rtld_global", b"_dlstart", b"__dls2b"];
            names.iter().any(|name| self.defines(&Key::new(name)))
        };
        self.interpreter().is_none()
            && self.linkage.needed.is_empty()
            && (self.is_program() || is_loader())
    }

    /// Checks that rewriting the tables can harm nothing else.
    pub fn validate_for_editing(&self) -> Parsed<()> {
        if self.relocates_itself() {
            return Err(Feature::RelocatesItself.into());
        }
        if let Some(tag) = UNSUPPORTED_TAGS
            .into_iter()
            .find(|&tag| self.tag(tag).is_some())
        {
            return Err(Feature::Table(tag).into());
        }
        if self.hash_kinds().next().is_none() {
            return malformed(Damage::NoHashTable);
        }
        let null = self.unnamed_symbol(SymbolId::new(0));
        if null.bind() != elf::STB_LOCAL || null.is_defined() {
            return malformed(Damage::NoNullSymbol);
        }
        self.validate_segments()?;
        self.validate_sections()?;
        self.validate_overlaps()
    }

    /// The headers and the tables, with their names.
    pub(super) fn fixed_parts(&self) -> Vec<(Range<u64>, &'static str)> {
        let mut parts: Vec<(Range<u64>, &str)> = vec![
            (0..self.encoder.file_header_size(), "the ELF header"),
            (self.program_headers_range(), "the program headers"),
            (self.section_headers_range(), "the section headers"),
        ];
        parts.extend(
            Table::ALL
                .iter()
                .filter_map(|&table| Some((self.table(table)?.range(), table.name()))),
        );
        parts
    }

    fn validate_overlaps(&self) -> Parsed<()> {
        let mut parts = self.fixed_parts();
        let fixed = parts.len();
        parts.extend(
            self.relocations
                .iter()
                .map(|table| (table.extent.range(), "a relocation table")),
        );
        for (position, (range, name)) in parts.iter().enumerate() {
            // A linker script may leave the PLT's relocations within the others. Both views then get the same bytes.
            if let Some((_, other)) = parts[..position.min(fixed)]
                .iter()
                .find(|other| overlap(range, &other.0))
            {
                return malformed(Damage::Overlap {
                    one: show(*name),
                    other,
                });
            }
        }
        if let [plt, main] = &self.relocations[..]
            && overlap(&plt.extent.range(), &main.extent.range())
            && !self.are_in_step(plt, main)
        {
            return malformed(Damage::PartialRelocation);
        }
        let tables = Table::ALL.map(|table| self.section_of(table));
        for (index, section) in self.sections.iter().enumerate() {
            if tables.contains(&Some(index)) {
                continue;
            }
            let range = Self::section_range(section);
            let is_relocations = matches!(section.sh_type, elf::SHT_REL | elf::SHT_RELA);
            let parts = if is_relocations {
                &parts[..fixed]
            } else {
                &parts[..]
            };
            if let Some((_, name)) = parts.iter().find(|part| overlap(&range, &part.0)) {
                let one = show(self.section_name(section));
                return malformed(Damage::Overlap { one, other: name });
            }
        }
        Ok(())
    }

    /// Whether two tables would read the same bytes as the same entries.
    fn are_in_step(&self, one: &RelocationTable, other: &RelocationTable) -> bool {
        let distance = one.extent.offset.abs_diff(other.extent.offset);
        one.is_rela == other.is_rela && distance.is_multiple_of(self.encoder.rel_size(one.is_rela))
    }

    fn validate_segments(&self) -> Parsed<()> {
        let mut end = 0;
        for load in self.loads() {
            let align = load.p_align.max(1);
            if !align.is_power_of_two()
                || align > 1 << 32
                || load.p_offset % align != load.p_vaddr % align
            {
                return malformed(Damage::MisalignedSegment);
            } else if load.p_vaddr < end || load.p_filesz > load.p_memsz {
                return malformed(Damage::SegmentsOutOfOrder);
            }
            end = load.p_vaddr + load.p_memsz;
        }
        let mut dynamics = self
            .segments
            .iter()
            .filter(|segment| segment.p_type == elf::PT_DYNAMIC);
        let first = dynamics.next();
        let table = self.table(Table::Dynamic).unwrap_or_default();
        if dynamics.next().is_some() || first.is_none_or(|segment| segment.p_offset != table.offset)
        {
            return malformed(Damage::MisplacedDynamic);
        } else if self.dynamic.len() as u64 >= table.size / self.encoder.dyn_size() {
            return malformed(Damage::UnterminatedDynamic);
        }
        Ok(())
    }

    /// Linkers and strippers go by the section headers, so those must tell the same story as PT_DYNAMIC.
    fn validate_sections(&self) -> Parsed<()> {
        for table in Table::ALL {
            let (Some(extent), Some(index)) = (self.table(table), self.section_of(table)) else {
                continue;
            };
            if self.sections[index].sh_offset != extent.offset {
                return malformed(Damage::SectionDisagrees(table.name()));
            }
        }
        // These are found by their type alone, so a stale header would pass for the table.
        for table in [Table::Symbols, Table::Verdef, Table::Verneed] {
            let mut types = self.sections.iter().map(|section| section.sh_type);
            let is_stale = match table {
                Table::Symbols => self.section_of(table).is_none(),
                _ => self.table(table).is_none(),
            };
            if is_stale && types.any(|kind| kind == table.section_type()) {
                return malformed(Damage::SectionDisagrees(table.name()));
            }
        }
        let Some(symbols) = self.section_of(Table::Symbols) else {
            return Ok(());
        };
        if self.header_layout.shstrtab_index as usize >= self.sections.len() {
            return malformed(Damage::NoSectionNames);
        }
        let tables = Table::ALL.map(|table| self.section_of(table));
        for (index, section) in self.sections.iter().enumerate().skip(1) {
            let range = Self::section_range(section);
            let covered: u64 = self
                .relocations
                .iter()
                .map(|table| table.extent.range())
                .map(|table| {
                    table
                        .end
                        .min(range.end)
                        .saturating_sub(table.start.max(range.start))
                })
                .sum();
            let names_symbols = matches!(
                section.sh_type,
                elf::SHT_REL | elf::SHT_RELA | elf::SHT_SYMTAB_SHNDX
            );
            let unknown = !tables.contains(&Some(index)) && covered < range.end - range.start;
            if section.sh_link as usize == symbols && names_symbols && unknown {
                let name = show(self.section_name(section));
                return Err(Feature::UnlistedSection(name).into());
            }
        }
        Ok(())
    }
}

/// No string of a terminated table is longer than this, and one is as long unless all are short. It skips ahead to the
/// last end within each stride, and so reads little of the table.
fn length_bound(mut strings: &[u8]) -> usize {
    const STRIDE: usize = 1024;
    let mut bound = STRIDE;
    while let Some(stride) = strings.get(..STRIDE) {
        let Some(end) = memchr::memrchr(0, stride).or_else(|| memchr::memchr(0, strings)) else {
            break;
        };
        (bound, strings) = (bound.max(end), &strings[end + 1..]);
    }
    bound
}
