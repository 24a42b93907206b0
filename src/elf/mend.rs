//! Headers that are wrong, and that no loader reads.
//!
//! Each tool that rewrites a file may leave one behind: a note's section within the program headers,
//! or the old place of .dynstr. The file loads, so that is no reason to refuse it. PT_LOAD and
//! PT_DYNAMIC are the truth, and the image gets headers that agree with them. One that cannot be put
//! right is *forgotten*: it keeps its index and its name, and describes nothing. An edit then writes
//! these headers, as it writes all others.

use std::ops::Range;

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};

use super::image::occupies_file;
use super::{Extent, Image, Table, overlap};

impl Image {
    /// Whether there may be code or data that no section header tells of.
    pub fn has_forgotten_section(&self) -> bool {
        let mut sections = self.sections.iter().skip(1);
        sections.any(|section| section.sh_type == elf::SHT_NULL && section.sh_name != 0)
    }

    /// patchelf has left the .dynamic of casadi's `cbc` past the end of its segment. It loads, since whole pages are mapped.
    pub(super) fn mend_load_of(&mut self, dynamic: &ProgramHeader) {
        const SMALLEST_PAGE: u64 = 4096;
        let end = dynamic.p_vaddr.saturating_add(dynamic.p_filesz);
        if self.mapped(dynamic.p_vaddr, dynamic.p_filesz).is_some() {
            return;
        }
        let length = self.bytes().len() as u64;
        for load in self
            .segments
            .iter_mut()
            .filter(|it| it.p_type == elf::PT_LOAD)
        {
            let loaded = load.p_vaddr + load.p_filesz;
            if load.p_filesz == load.p_memsz
                && loaded < end
                && (end - 1) / SMALLEST_PAGE == loaded.saturating_sub(1) / SMALLEST_PAGE
                && load.p_offset + (end - load.p_vaddr) <= length
            {
                load.p_filesz = end - load.p_vaddr;
                load.p_memsz = load.p_filesz;
            }
        }
    }

    /// Afterwards, all that the headers describe lies within the file.
    pub(super) fn mend_bounds(&mut self) {
        let length = self.bytes().len() as u64;
        let leaves = |offset: u64, size: u64| size > 0 && offset.saturating_add(size) > length;
        for index in 0..self.segments.len() {
            let segment = &self.segments[index];
            if segment.p_type != elf::PT_GNU_RELRO && leaves(segment.p_offset, segment.p_filesz) {
                let extent = self
                    .mapped(segment.p_vaddr, segment.p_memsz)
                    .unwrap_or_default();
                let segment = &mut self.segments[index];
                (segment.p_offset, segment.p_filesz) = (extent.offset, extent.size);
            }
        }
        if self.header_layout.shstrtab_index as usize >= self.sections.len() {
            self.header_layout.shstrtab_index = 0;
        }
        for index in 0..self.sections.len() {
            let section = &self.sections[index];
            if occupies_file(section) && leaves(section.sh_offset, section.sh_size) {
                match self.loaded_place(section) {
                    Some(extent) => self.sections[index].sh_offset = extent.offset,
                    None => self.forget(index),
                }
            }
        }
        // The size of .dynsym is taken for the number of symbols.
        let others = [elf::DT_STRTAB, elf::DT_VERSYM].map(|tag| self.tag(tag));
        if let Some(index) = self.section_at(Table::Symbols, self.tag(elf::DT_SYMTAB).unwrap_or(0))
        {
            let SectionHeader {
                sh_addr, sh_size, ..
            } = self.sections[index];
            let runs_into = |other: &u64| sh_addr < *other && *other - sh_addr < sh_size;
            if sh_size == 0 || others.iter().flatten().any(runs_into) {
                self.forget(index);
            }
        }
    }

    /// Once the tables are located.
    pub(super) fn mend_sections(&mut self) {
        for table in Table::ALL {
            self.mend_header_of(table);
        }
        let own = Table::ALL.map(|table| self.section_of(table));
        for (table, index) in Table::ALL.into_iter().zip(own) {
            let link = match table {
                Table::Versym => self.section_of(Table::Symbols),
                Table::Verdef | Table::Verneed => self.section_of(Table::Strings),
                _ => None,
            };
            if let (Some(index), Some(link)) = (index, link) {
                self.sections[index].sh_link = link as u32;
            }
        }
        // These are found by their type alone, so a stale header would pass for the table.
        let unique = [Table::Symbols, Table::Verdef, Table::Verneed].map(Table::section_type);
        let fixed: Vec<Range<u64>> = self
            .fixed_parts()
            .into_iter()
            .map(|(range, _)| range)
            .collect();
        for index in (1..self.sections.len()).filter(|&index| !own.contains(&Some(index))) {
            if unique.contains(&self.sections[index].sh_type) {
                self.forget(index);
            } else {
                self.mend_other(index, &fixed);
            }
        }
    }

    fn mend_header_of(&mut self, table: Table) {
        let Some(extent) = self.table(table) else {
            return;
        };
        let is_named =
            |section: &SectionHeader| self.section_name(section) == table.name().as_bytes();
        let right = self.section_of(table);
        let Some(index) = right.or_else(|| self.sections.iter().position(is_named)) else {
            return;
        };
        let section = &mut self.sections[index];
        if right.is_none() {
            section.sh_type = table.section_type();
            section.sh_flags |= elf::SHF_ALLOC;
            (section.sh_addr, section.sh_size) = (extent.address, extent.size);
        }
        section.sh_offset = extent.offset;
        if extent.offset.saturating_add(section.sh_size) > self.file.bytes().len() as u64 {
            section.sh_size = extent.size;
        }
    }

    fn mend_other(&mut self, index: usize, fixed: &[Range<u64>]) {
        let section = &self.sections[index];
        let mut relocations = self.relocations.iter();
        let listed = relocations
            .find(|table| table.extent.address == section.sh_addr && table.extent.size > 0);
        let is_relocations = matches!(section.sh_type, elf::SHT_REL | elf::SHT_RELA);
        let is_so_named = self.section_name(section).starts_with(b".rel");
        if let Some(table) = listed.filter(|_| is_so_named || is_relocations) {
            // One section may hold both tables, and one table two sections.
            let ends = self
                .relocations
                .iter()
                .map(|table| table.extent.range().end);
            let room = ends.max().unwrap_or(0) - table.extent.offset;
            let (extent, is_rela) = (table.extent, table.is_rela);
            let section = &mut self.sections[index];
            section.sh_type = if is_rela { elf::SHT_RELA } else { elf::SHT_REL };
            section.sh_offset = extent.offset;
            if section.sh_size > room {
                section.sh_size = extent.size;
            }
            return;
        }
        let mut taken = fixed.to_vec();
        if !is_relocations {
            taken.extend(self.relocations.iter().map(|table| table.extent.range()));
        }
        let first_in_the_way = |section: &SectionHeader| {
            let range = Self::section_range(section);
            taken
                .iter()
                .filter(|part| overlap(part, &range))
                .map(|part| part.start)
                .min()
        };
        if first_in_the_way(section).is_none() || self.holds_a_table(section) {
            return;
        }
        if let Some(extent) = self.loaded_place(section) {
            self.sections[index].sh_offset = extent.offset;
        }
        let section = &mut self.sections[index];
        match first_in_the_way(section) {
            Some(start) if start > section.sh_offset => section.sh_size = start - section.sh_offset,
            Some(_) => self.forget(index),
            None => {}
        }
    }

    /// A linker script may put a table within .rodata. That header is right, and the table cannot move.
    fn holds_a_table(&self, section: &SectionHeader) -> bool {
        let range = Self::section_range(section);
        let unsung = Table::ALL
            .into_iter()
            .filter(|&table| self.section_of(table).is_none());
        let mut extents = unsung.filter_map(|table| self.table(table));
        section.sh_type == elf::SHT_PROGBITS && extents.any(|table| overlap(&table.range(), &range))
    }

    fn loaded_place(&self, section: &SectionHeader) -> Option<Extent> {
        let is_loaded = section.sh_flags.contains(elf::SHF_ALLOC);
        self.mapped(section.sh_addr, section.sh_size)
            .filter(|_| is_loaded)
    }

    fn forget(&mut self, index: usize) {
        let section = &mut self.sections[index];
        if index == self.header_layout.shstrtab_index as usize {
            (section.sh_offset, section.sh_size) = (0, 0);
        } else {
            section.sh_type = elf::SHT_NULL;
        }
    }
}
