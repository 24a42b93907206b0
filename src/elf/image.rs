//! The headers of a file, and the way from them to its tables.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use object::elf::{self, DynamicTag};

use object::Endianness;
use object::write::elf::{self as model, Encoder, FileHeaderLayout, ProgramHeader, SectionHeader};

use super::linkage::{Position, VERSYM_HIDDEN, Version};
use super::values::{HashTables, Reference, RelocationTable};
use super::{Damage, Extent, Linkage, Machine, Mapped, Parsed, SymbolId, Table, Unwind, string_at};
use crate::text::{file_name, path_of};

pub struct Image {
    pub file: Arc<Mapped>,
    pub machine: &'static Machine,
    pub encoder: Encoder<Endianness>,
    pub header: model::FileHeader,
    pub header_layout: FileHeaderLayout,
    pub segments: Vec<ProgramHeader>,
    pub sections: Vec<SectionHeader>,
    /// The dynamic entries, up to DT_NULL.
    pub dynamic: Vec<(DynamicTag, u64)>,
    pub linkage: Linkage,
    /// The offsets in .dynstr of the strings of `linkage`.
    pub linkage_strings: Vec<u32>,
    pub relocations: Vec<RelocationTable>,
    pub(super) tables: [Option<Extent>; Table::ALL.len()],
    pub(super) hashes: HashTables,
    pub(super) imports: OnceLock<Vec<SymbolId>>,
    pub(super) loader_imports: OnceLock<Vec<SymbolId>>,
    pub(super) name_order: OnceLock<Vec<SymbolId>>,
    pub(super) narrowed: OnceLock<Vec<u8>>,
    pub(super) unwind: OnceLock<Parsed<Option<Arc<Unwind>>>>,
    pub(super) references: OnceLock<Vec<Reference>>,
    pub(super) versions: OnceLock<Vec<Position>>,
}

impl Image {
    pub fn bytes(&self) -> &[u8] {
        self.file.bytes()
    }

    /// What other files call it: its SONAME, or else its file name.
    pub fn name(&self) -> &[u8] {
        self.linkage
            .soname
            .as_deref()
            .unwrap_or_else(|| crate::text::file_name(&self.file.path))
    }

    #[inline]
    pub fn read(&self, extent: Extent) -> &[u8] {
        self.slice(extent.range())
    }

    /// Its name, less `.so` and the version.
    pub fn stem(&self) -> &[u8] {
        let name = self.name();
        &name[..memchr::memmem::find(name, b".so").unwrap_or(name.len())]
    }

    /// The bytes at a range of offsets; none if it leaves the file.
    #[inline]
    pub fn slice(&self, range: Range<u64>) -> &[u8] {
        self.bytes()
            .get(range.start as usize..range.end as usize)
            .unwrap_or_default()
    }

    /// Whether it names this library to the loader.
    pub fn needs(&self, library: &Self) -> bool {
        let mut names = self.linkage.libraries();
        names.any(|name| file_name(path_of(name)) == file_name(path_of(library.name())))
    }

    #[inline]
    pub fn version(&self, versym: u16) -> Version<'_> {
        let positions = self.versions.get_or_init(|| self.linkage.positions());
        let position = positions.get(usize::from(versym & !VERSYM_HIDDEN));
        position.map_or(Version::None, |&position| self.linkage.version_at(position))
    }

    /// The value of a dynamic entry. As in the loader, the last one counts.
    pub fn tag(&self, tag: DynamicTag) -> Option<u64> {
        self.dynamic
            .iter()
            .rev()
            .find(|entry| entry.0 == tag)
            .map(|entry| entry.1)
    }

    #[inline]
    pub fn table(&self, table: Table) -> Option<Extent> {
        self.tables[table as usize]
    }

    #[inline]
    pub fn table_bytes(&self, table: Table) -> &[u8] {
        self.table(table).map_or(&[], |extent| self.read(extent))
    }

    /// The index of the section header that describes a table.
    pub fn section_of(&self, table: Table) -> Option<usize> {
        self.section_at(table, self.table(table)?.address)
    }

    pub(super) fn section_at(&self, table: Table, address: u64) -> Option<usize> {
        self.sections.iter().position(|section| {
            (section.sh_type, section.sh_addr) == (table.section_type(), address)
                && section.sh_flags.contains(elf::SHF_ALLOC)
        })
    }

    pub fn section_name(&self, section: &SectionHeader) -> &[u8] {
        let names = self
            .sections
            .get(self.header_layout.shstrtab_index as usize);
        let names = names.map_or(&[][..], |names| self.slice(Self::section_range(names)));
        string_at(names, section.sh_name.into()).unwrap_or_default()
    }

    /// The offsets that a section's content takes.
    pub fn section_range(section: &SectionHeader) -> Range<u64> {
        if occupies_file(section) {
            section.sh_offset..section.sh_offset + section.sh_size
        } else {
            0..0
        }
    }

    /// The offsets that a segment's content takes. PT_GNU_RELRO has none: loaders read only its
    /// addresses, and mold 1.10 gives it the offset 0 when .tbss comes first.
    pub fn segment_range(segment: &ProgramHeader) -> Range<u64> {
        if segment.p_filesz > 0 && segment.p_type != elf::PT_GNU_RELRO {
            segment.p_offset..segment.p_offset + segment.p_filesz
        } else {
            0..0
        }
    }

    pub fn program_headers_range(&self) -> Range<u64> {
        let start = if self.segments.is_empty() {
            0
        } else {
            self.header_layout.e_phoff
        };
        start..start + self.segments.len() as u64 * self.encoder.program_header_size()
    }

    pub fn section_headers_range(&self) -> Range<u64> {
        let start = if self.sections.is_empty() {
            0
        } else {
            self.header_layout.e_shoff
        };
        start..start + self.sections.len() as u64 * self.encoder.section_header_size()
    }

    /// The headers and the tables that an edit may rewrite.
    pub fn table_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        let headers = [
            0..self.encoder.file_header_size(),
            self.program_headers_range(),
            self.section_headers_range(),
        ];
        let tables = self.tables.iter().flatten().map(|table| table.range());
        let relocations = self
            .relocations
            .iter()
            .map(|table| self.symbolic_part(table).range());
        headers.into_iter().chain(tables).chain(relocations)
    }

    /// Every part of the file that reading it as an image can touch: all but code, data and debug information.
    pub fn described_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        let is_read = |segment: &&ProgramHeader| {
            matches!(
                segment.p_type,
                elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP
            )
        };
        let names = self
            .sections
            .get(self.header_layout.shstrtab_index as usize)
            .map(Self::section_range);
        self.table_ranges()
            .chain(
                self.segments
                    .iter()
                    .filter(is_read)
                    .map(Self::segment_range),
            )
            .chain(names)
    }

    /// What follows everything that the headers describe: a signature, or a payload.
    pub fn trailer(&self) -> Range<u64> {
        let content = self
            .segments
            .iter()
            .map(Self::segment_range)
            .chain(self.sections.iter().map(Self::section_range));
        let all = content.chain([self.program_headers_range(), self.section_headers_range()]);
        all.map(|range| range.end).max().unwrap_or(0)..self.bytes().len() as u64
    }

    pub fn loads(&self) -> impl DoubleEndedIterator<Item = &ProgramHeader> {
        self.segments
            .iter()
            .filter(|segment| segment.p_type == elf::PT_LOAD)
    }

    /// The executable ones of `loads`.
    pub fn code_loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.loads().filter(|load| load.p_flags.contains(elf::PF_X))
    }

    /// The PT_LOAD that has an address, in the file or in bss.
    pub fn load_at(&self, address: u64) -> Option<&ProgramHeader> {
        self.loads()
            .find(|load| (load.p_vaddr..load.p_vaddr + load.p_memsz).contains(&address))
    }

    /// The program header of a type. As in the loader, the last one counts.
    pub fn segment(&self, p_type: elf::ProgramType) -> Option<&ProgramHeader> {
        self.segments
            .iter()
            .rfind(|segment| segment.p_type == p_type)
    }

    /// Its block of thread-local variables.
    pub fn tls(&self) -> Option<&ProgramHeader> {
        self.segment(elf::PT_TLS).filter(|block| block.p_memsz > 0)
    }

    pub fn symtab(&self) -> Option<&SectionHeader> {
        self.sections
            .iter()
            .find(|section| section.sh_type == elf::SHT_SYMTAB)
    }

    /// The addresses that become read-only once the file is relocated.
    pub fn relro(&self) -> Option<Range<u64>> {
        let relro = self.segment(elf::PT_GNU_RELRO)?;
        Some(relro.p_vaddr..relro.p_vaddr + relro.p_memsz)
    }

    /// From an address to the end of its segment's part of the file.
    pub fn rest_of_segment(&self, address: u64) -> Option<Extent> {
        let load = self
            .loads()
            .rfind(|load| (load.p_vaddr..load.p_vaddr + load.p_filesz).contains(&address))?;
        let skipped = address - load.p_vaddr;
        let mut rest = Extent {
            offset: load.p_offset + skipped,
            address,
            size: load.p_filesz - skipped,
        };
        // Old patchelf lets a table run on into the next segment, where that follows without a seam.
        for next in self.loads().filter(|_| load.p_filesz == load.p_memsz) {
            if (next.p_vaddr, next.p_offset) == (address + rest.size, rest.range().end) {
                rest.size += next.p_filesz;
            }
        }
        Some(rest)
    }

    /// The bytes that are loaded at these addresses, if the file has them all.
    pub fn mapped(&self, address: u64, size: u64) -> Option<Extent> {
        let rest = self.rest_of_segment(address)?;
        (size <= rest.size).then_some(Extent { size, ..rest })
    }

    pub fn is_loaded_at(&self, address: u64, offsets: Range<u64>) -> bool {
        let extent = self.mapped(address, offsets.end - offsets.start);
        extent.is_some_and(|extent| extent.range() == offsets)
    }

    /// The bytes of a table, which must be there.
    pub fn extent(&self, address: u64, size: u64, table: &'static str) -> Parsed<Extent> {
        self.mapped(address, size)
            .ok_or(Damage::NotLoaded(table).into())
    }

    /// Records where a table lies, if the file has it.
    pub(super) fn locate(&mut self, table: Table, size: u64) -> Parsed<()> {
        if let Some(address) = table.tag().and_then(|tag| self.tag(tag)) {
            self.tables[table as usize] = Some(self.extent(address, size, table.name())?);
        }
        Ok(())
    }

    /// The offsets of PT_INTERP's content.
    pub fn interpreter_range(&self) -> Option<Range<u64>> {
        let mut segments = self.segments.iter();
        segments
            .find(|segment| segment.p_type == elf::PT_INTERP)
            .map(Self::segment_range)
    }

    /// The index of .interp.
    pub fn interpreter_section(&self) -> Option<usize> {
        let range = self.interpreter_range()?;
        self.sections
            .iter()
            .position(|section| Self::section_range(section) == range)
    }

    pub fn interpreter(&self) -> Option<&[u8]> {
        string_at(self.slice(self.interpreter_range()?), 0)
    }

    fn has_flag_1(&self, flag: elf::DynamicFlags1) -> bool {
        self.tag(elf::DT_FLAGS_1)
            .is_some_and(|flags| flags & flag.0 != 0)
    }

    fn has_flag(&self, flag: elf::DynamicFlags) -> bool {
        self.tag(elf::DT_FLAGS)
            .is_some_and(|flags| flags & flag.0 != 0)
    }

    /// Some libraries have an interpreter too, but only a program has DT_DEBUG beside it.
    pub fn is_program(&self) -> bool {
        self.header.e_type == elf::ET_EXEC
            || self.has_flag_1(elf::DF_1_PIE)
            || self.interpreter().is_some() && self.tag(elf::DT_DEBUG).is_some()
    }

    pub fn is_symbolic(&self) -> bool {
        self.tag(elf::DT_SYMBOLIC).is_some() || self.has_flag(elf::DF_SYMBOLIC)
    }

    pub fn binds_now(&self) -> bool {
        self.tag(elf::DT_BIND_NOW).is_some()
            || self.has_flag(elf::DF_BIND_NOW)
            || self.has_flag_1(elf::DF_1_NOW)
    }

    /// Whether DF_1_NODELETE keeps `dlclose` from unmapping it.
    pub fn stays_loaded(&self) -> bool {
        self.has_flag_1(elf::DF_1_NODELETE)
    }

    /// `None` if it has no PT_GNU_STACK.
    pub fn has_executable_stack(&self) -> Option<bool> {
        let stack = self
            .segments
            .iter()
            .rfind(|segment| segment.p_type == elf::PT_GNU_STACK)?;
        Some(stack.p_flags.contains(elf::PF_X))
    }

    pub fn skips_default_folders(&self) -> bool {
        self.has_flag_1(elf::DF_1_NODEFLIB)
    }

    /// The notes at a range of offsets, as (owner, type, content). It ends at the first that does not parse.
    pub fn notes(&self, range: Range<u64>, align: u64) -> Vec<(&[u8], elf::NoteType, &[u8])> {
        // A note's header is the same in both classes.
        type Notes<'a> = object::read::elf::NoteIterator<'a, elf::FileHeader64<Endianness>>;
        let endian = self.encoder.endian();
        let notes = Notes::new(endian, align, self.slice(range))
            .into_iter()
            .flatten()
            .map_while(Result::ok);
        notes
            .map(|note| (note.name(), note.n_type(endian), note.desc()))
            .collect()
    }

    pub fn build_id(&self) -> Option<&[u8]> {
        let groups = self
            .segments
            .iter()
            .filter(|segment| segment.p_type == elf::PT_NOTE);
        let mut notes =
            groups.flat_map(|group| self.notes(Self::segment_range(group), group.p_align));
        notes
            .find(|note| (note.0, note.1) == (b"GNU", elf::NT_GNU_BUILD_ID))
            .map(|note| note.2)
    }
}

pub(super) fn occupies_file(section: &SectionHeader) -> bool {
    !matches!(section.sh_type, elf::SHT_NULL | elf::SHT_NOBITS) && section.sh_size > 0
}
