//! The program and section headers, and .symtab, made to agree with the new places.

use std::ops::Range;

use object::elf;
use object::write::elf::{FileHeaderLayout, ProgramHeader, SectionHeader};

use super::Patch;
use super::movable::Part;
use super::pinned::{is_unloaded, names_section, trailer_knows_its_place};
use super::room::{NewSegment, Room, shift_of};
use crate::edit::{Attributes, Edits};
use crate::elf::{Damage, Extent, Feature, Headers, Image, Table, Unreadable};

/// e_ident's padding and e_version are not ours to reset: AppImages keep a magic number there.
const UNTOUCHED: usize = 24;

/// No index changes: symbols and code rely on them.
struct Sections {
    headers: Vec<SectionHeader>,
    /// What to append to .shstrtab.
    new_names: Vec<u8>,
}

pub(super) fn rewrite(
    image: &Image,
    edits: &Edits,
    first_global: Option<usize>,
    room: &Room,
    patch: &mut Patch,
) -> Result<(), Unreadable> {
    let encoder = image.encoder;
    let mut segments = segments(image, &edits.attributes, room);
    let mut sections = Sections::new(image, edits, first_global, room)?;
    let mut layout = FileHeaderLayout {
        segment_num: segments.len() as u32,
        section_num: sections.headers.len() as u32,
        ..image.header_layout.clone()
    };
    if let Some(added) = &room.segment {
        let mut end =
            sections.write_unloaded(image, Image::segment_range(&added.header).end, patch);
        for segment in segments.iter_mut().filter(|it| is_unloaded(image, it)) {
            let mut pairs = image.sections.iter().zip(&sections.headers);
            let own =
                pairs.find(|(old, _)| Image::section_range(old) == Image::segment_range(segment));
            segment.p_offset = own.map_or(segment.p_offset, |(_, new)| new.sh_offset);
        }
        if !sections.headers.is_empty() {
            layout.e_shoff = end.next_multiple_of(encoder.address_size());
            end = layout.e_shoff + sections.headers.len() as u64 * encoder.section_header_size();
        }
        patch.trailer = image.trailer();
        if end != patch.trailer.start && trailer_knows_its_place(image) {
            return Err(Feature::PinnedTrailer.into());
        }
        patch.len = end + (patch.trailer.end - patch.trailer.start);
        shift_symtab(image, room, &sections.headers, patch);
        sections.clear_of(
            layout.e_phoff..layout.e_phoff + segments.len() as u64 * encoder.program_header_size(),
        );
    }

    if let Some(abi) = edits.attributes.os_abi {
        patch.write(image, Headers::OS_ABI_AT, vec![abi]);
    }
    let mut bytes = Vec::new();
    encoder
        .file_header(&mut bytes, &image.header, &layout)
        .map_err(Feature::Unwritable)?;
    patch.write(image, UNTOUCHED as u64, bytes.split_off(UNTOUCHED));

    let mut bytes = Vec::new();
    for segment in &segments {
        encoder.program_header(&mut bytes, segment);
    }
    patch.write(image, layout.e_phoff, bytes);

    if let [_null, headers @ ..] = &sections.headers[..] {
        let mut bytes = Vec::new();
        encoder.null_section_header(&mut bytes, &layout);
        for section in headers {
            encoder.section_header(&mut bytes, section);
        }
        patch.write(image, layout.e_shoff, bytes);
    }
    Ok(())
}

fn segments(image: &Image, attributes: &Attributes, room: &Room) -> Vec<ProgramHeader> {
    let mut segments = image.segments.clone();
    if attributes.adds_stack_header(image) {
        segments.push(ProgramHeader {
            p_type: elf::PT_GNU_STACK,
            p_flags: elf::PF_R | elf::PF_W,
            p_offset: 0,
            p_vaddr: 0,
            p_paddr: 0,
            p_filesz: 0,
            p_memsz: 0,
            p_align: 16,
        });
    }
    for segment in &mut segments {
        match segment.p_type {
            elf::PT_GNU_STACK => segment.p_flags = attributes.stack_flags(segment.p_flags),
            elf::PT_DYNAMIC | elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP => {
                follow_block(segment, room)
            }
            _ => {}
        }
    }
    if let Some(added) = &room.segment {
        insert_segment(image, &mut segments, added);
    }
    segments
}

fn insert_segment(image: &Image, segments: &mut Vec<ProgramHeader>, added: &NewSegment) {
    for &index in &added.replaces {
        segments.remove(index);
    }
    let size = (segments.len() as u64 + 1) * image.encoder.program_header_size();
    let headers = image.header_layout.e_phoff..image.header_layout.e_phoff + size;
    for segment in segments.iter_mut() {
        match segment.p_type {
            elf::PT_PHDR if segment.p_filesz > 0 => {
                segment.p_filesz = size;
                segment.p_memsz = size;
            }
            elf::PT_LOAD if Image::segment_range(segment).contains(&headers.start) => {
                segment.p_filesz = segment.p_filesz.max(headers.end - segment.p_offset);
                segment.p_memsz = segment.p_memsz.max(segment.p_filesz);
            }
            _ => {}
        }
    }
    let last_load = segments
        .iter()
        .rposition(|segment| segment.p_type == elf::PT_LOAD);
    let position = match last_load {
        Some(last) => last + 1,
        None => added.replaces.first().copied().unwrap_or(0),
    };
    segments.insert(position, added.header.clone());
}

fn follow_block(segment: &mut ProgramHeader, room: &Room) {
    let range = Image::segment_range(segment);
    // A stale PT_NOTE may lie within .dynstr, and is no part of it.
    let is_table = segment.p_type == elf::PT_DYNAMIC;
    // So may one whose address and offset disagree lie among other notes.
    let is_at = |old: Extent| {
        old.address.wrapping_sub(old.offset) == segment.p_vaddr.wrapping_sub(segment.p_offset)
    };
    let mut blocks = room
        .blocks
        .iter()
        .filter(|block| block.covers(&range) && block.old.is_some_and(is_at));
    let Some(block) = blocks.find(|block| matches!(block.part, Part::Table(_)) == is_table) else {
        return;
    };
    let (Some(old), Some(new)) = (block.old, block.new) else {
        return;
    };
    if old == new {
        return;
    }
    let within = segment.p_offset - old.offset;
    segment.p_offset = new.offset + within;
    segment.p_vaddr = new.address + within;
    segment.p_paddr = segment.p_vaddr;
    if let Some(added) = room
        .segment
        .as_ref()
        .filter(|_| segment.p_type == elf::PT_DYNAMIC)
    {
        segment.p_flags = added.header.p_flags;
    }
    if old.size != new.size {
        segment.p_filesz = new.size;
        segment.p_memsz = new.size;
    }
}

impl Sections {
    fn new(
        image: &Image,
        edits: &Edits,
        first_global: Option<usize>,
        room: &Room,
    ) -> Result<Self, Unreadable> {
        let mut sections = Self {
            headers: image.sections.clone(),
            new_names: Vec::new(),
        };
        for moved in room.moved_sections(image) {
            let section = &mut sections.headers[moved.index];
            section.sh_addr = section.sh_addr.wrapping_add(moved.by_address);
            section.sh_offset = section.sh_offset.wrapping_add(moved.by_offset);
        }
        if let Some(path) = &edits.attributes.interpreter
            && let Some(index) = image.interpreter_section()
        {
            sections.headers[index].sh_size = path.len() as u64 + 1;
        }
        let Some(symbols) = image.section_of(Table::Symbols) else {
            return Ok(sections);
        };
        for block in &room.blocks {
            let Part::Table(table) = block.part else {
                continue;
            };
            let index = match (image.section_of(table), block.old) {
                (Some(index), _) => index,
                (None, Some(_)) => continue,
                (None, None) => sections.add_versions(image, table, symbols)?,
            };
            let section = &mut sections.headers[index];
            let Some(new) = block.new else {
                *section = SectionHeader::default();
                continue;
            };
            section.sh_offset = new.offset;
            section.sh_addr = new.address;
            section.sh_size = new.size;
            match table {
                Table::Symbols => {
                    section.sh_info = first_global.map_or(section.sh_info, |index| index as u32)
                }
                Table::Verdef => section.sh_info = edits.linkage.definitions.len() as u32,
                Table::Verneed => section.sh_info = edits.linkage.needs.len() as u32,
                Table::Dynamic if block.old != block.new => section.sh_flags |= elf::SHF_WRITE,
                _ => {}
            }
        }
        Ok(sections)
    }

    /// Adds the header of a version table that the input lacks, and returns its index.
    fn add_versions(
        &mut self,
        image: &Image,
        table: Table,
        symbols: usize,
    ) -> Result<usize, Unreadable> {
        let names = names_section(image).ok_or(Feature::NoSectionNames)?;
        let sh_name = (self.headers[names].sh_size as usize + self.new_names.len()) as u32;
        self.new_names.extend(table.name().bytes().chain([0]));
        let strings = image.section_of(Table::Strings);
        let strings = strings.ok_or(Damage::SectionDisagrees(Table::Strings.name()))? as u32;
        let header = match table {
            Table::Verdef => image.encoder.gnu_verdef_section_header(strings, 0),
            Table::Verneed => image.encoder.gnu_verneed_section_header(strings, 0),
            _ => image.encoder.gnu_versym_section_header(symbols as u32),
        };
        self.headers.push(SectionHeader { sh_name, ..header });
        Ok(self.headers.len() - 1)
    }

    /// Writes .shstrtab from `end` on, after the other sections that a longer segment displaces.
    /// Returns the new end.
    fn write_unloaded(&mut self, image: &Image, mut end: u64, patch: &mut Patch) -> u64 {
        let names = names_section(image);
        let is_displaced = |index: &usize| {
            let section = &image.sections[*index];
            Some(*index) != names
                && !section.sh_flags.contains(elf::SHF_ALLOC)
                && Image::section_range(section).end > patch.keep
        };
        let displaced: Vec<usize> = (0..image.sections.len()).filter(is_displaced).collect();
        for index in displaced.into_iter().chain(names) {
            let mut content = image
                .slice(Image::section_range(&image.sections[index]))
                .to_vec();
            if Some(index) == names {
                content.extend(&self.new_names);
            }
            let section = &mut self.headers[index];
            section.sh_offset = end.next_multiple_of(section.sh_addralign.clamp(1, 4096));
            section.sh_size = content.len() as u64;
            end = section.sh_offset + section.sh_size;
            patch.write(image, section.sh_offset, content);
        }
        end
    }

    /// patchelf may leave the header of a bss section describing the bytes after the program
    /// headers, where no such section is. `strip` would push aside all that follows if the two
    /// overlapped.
    fn clear_of(&mut self, program_headers: Range<u64>) {
        for section in &mut self.headers {
            if section.sh_type == elf::SHT_NOBITS && program_headers.contains(&section.sh_offset) {
                let shift = program_headers.end - section.sh_offset;
                section.sh_offset = program_headers.end;
                section.sh_addr = section.sh_addr.wrapping_add(shift);
                section.sh_size = section.sh_size.saturating_sub(shift);
            }
        }
    }
}

/// Moves `_DYNAMIC`, the section symbols and the like along with their sections, for debuggers and
/// strippers.
fn shift_symtab(image: &Image, room: &Room, sections: &[SectionHeader], patch: &mut Patch) {
    let Some(index) = image
        .sections
        .iter()
        .position(|section| section.sh_type == elf::SHT_SYMTAB)
    else {
        return;
    };
    let moved = room.moved_sections(image);
    let old = image.table(Table::Dynamic).unwrap_or_default();
    let new = room.place_of(Table::Dynamic);
    let each = image.encoder.sym_size() as usize;
    let table = image.slice(Image::section_range(&image.sections[index]));
    for position in 0..table.len() / each {
        let mut sym = image.decode_symbol(table, position);
        if old != new && sym.st_value == old.address && sym.st_info.st_type() == elf::STT_OBJECT {
            sym.st_value = new.address;
            if sym.st_size == old.size {
                sym.st_size = new.size;
            }
        } else if let Some(shift) = shift_of(&moved, sym.st_shndx) {
            sym.st_value = sym.st_value.wrapping_add(shift);
        } else {
            continue;
        }
        let mut bytes = Vec::new();
        image.encoder.symbol(&mut bytes, &sym);
        patch.write(
            image,
            sections[index].sh_offset + (position * each) as u64,
            bytes,
        );
    }
}
