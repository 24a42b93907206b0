//! The program and section headers, and .symtab, made to agree with the new places.

use object::elf;
use object::write::elf::{FileHeaderLayout, ProgramHeader, SectionHeader};

use super::Patch;
use super::movable::Part;
use super::room::{Room, names_section};
use crate::edit::Edits;
use crate::elf::{Extent, Feature, Image, Table, Unreadable};

pub(super) fn rewrite(
    image: &Image,
    edits: &Edits,
    first_global: Option<usize>,
    room: &Room,
    patch: &mut Patch,
) -> Result<(), Unreadable> {
    let encoder = image.encoder;
    let segments = segments(image, room);
    let (mut sections, new_names) = sections(image, edits, first_global, room)?;
    let mut layout = FileHeaderLayout {
        segment_num: segments.len() as u32,
        section_num: sections.len() as u32,
        ..image.header_layout.clone()
    };

    if let Some(segment) = &room.segment {
        let mut end = Image::segment_range(&segment.header).end;
        if let Some(index) = names_section(image) {
            let names = [
                image.slice(Image::section_range(&image.sections[index])),
                &new_names,
            ]
            .concat();
            (sections[index].sh_offset, sections[index].sh_size) = (end, names.len() as u64);
            patch.write(image, end, names);
            end += sections[index].sh_size;
        }
        if !sections.is_empty() {
            layout.e_shoff = end.next_multiple_of(encoder.address_size());
            end = layout.e_shoff + sections.len() as u64 * encoder.section_header_size();
        }
        patch.trailer = image.trailer();
        patch.len = end + (patch.trailer.end - patch.trailer.start);
        shift_symtab(image, room, patch);
        clear_of_headers(
            &mut sections,
            layout.e_phoff..layout.e_phoff + segments.len() as u64 * encoder.program_header_size(),
        );
    }

    let mut bytes = Vec::new();
    encoder
        .file_header(&mut bytes, &image.header, &layout)
        .map_err(Feature::Unwritable)?;
    // e_ident's padding and e_version are not ours to reset: AppImages keep a magic number there.
    const UNTOUCHED: usize = 24;
    patch.write(image, UNTOUCHED as u64, bytes.split_off(UNTOUCHED));

    let mut bytes = Vec::new();
    segments
        .iter()
        .for_each(|segment| encoder.program_header(&mut bytes, segment));
    patch.write(image, layout.e_phoff, bytes);
    if !sections.is_empty() {
        let mut bytes = Vec::new();
        encoder.null_section_header(&mut bytes, &layout);
        sections[1..]
            .iter()
            .for_each(|section| encoder.section_header(&mut bytes, section));
        patch.write(image, layout.e_shoff, bytes);
    }
    Ok(())
}

fn segments(image: &Image, room: &Room) -> Vec<ProgramHeader> {
    let mut segments = image.segments.clone();
    let Some(added) = &room.segment else {
        return segments;
    };
    // They are listed last to first.
    added
        .replaces
        .iter()
        .for_each(|&index| _ = segments.remove(index));
    let headers = (segments.len() as u64 + 1) * image.encoder.program_header_size();
    for segment in segments
        .iter_mut()
        .filter(|segment| segment.p_type != elf::PT_LOAD && segment.p_filesz > 0)
    {
        let block = room
            .blocks
            .iter()
            .find(|block| block.holds(segment.p_offset));
        if segment.p_type == elf::PT_PHDR {
            (segment.p_filesz, segment.p_memsz) = (headers, headers);
        } else if let Some((old, new)) = block
            .and_then(|block| block.old.zip(block.new))
            .filter(|(old, new)| old != new)
            && matches!(
                segment.p_type,
                elf::PT_DYNAMIC | elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP
            )
        {
            let within = segment.p_offset - old.offset;
            (segment.p_offset, segment.p_vaddr, segment.p_paddr) = (
                new.offset + within,
                new.address + within,
                new.address + within,
            );
            if segment.p_type == elf::PT_DYNAMIC {
                (segment.p_filesz, segment.p_memsz, segment.p_flags) =
                    (new.size, new.size, added.header.p_flags);
            }
        }
    }
    let start = image.header_layout.e_phoff;
    if let Some(holder) = segments
        .iter_mut()
        .find(|s| s.p_type == elf::PT_LOAD && Image::segment_range(s).contains(&start))
    {
        holder.p_filesz = holder.p_filesz.max(start + headers - holder.p_offset);
        holder.p_memsz = holder.p_memsz.max(holder.p_filesz);
    }
    let after_loads = segments
        .iter()
        .rposition(|segment| segment.p_type == elf::PT_LOAD)
        .map_or(0, |last| last + 1);
    segments.insert(after_loads, added.header.clone());
    segments
}

/// The section headers, and the names to append for new ones. No index changes: symbols and code rely on them.
fn sections(
    image: &Image,
    edits: &Edits,
    first_global: Option<usize>,
    room: &Room,
) -> Result<(Vec<SectionHeader>, Vec<u8>), Unreadable> {
    let (mut sections, mut new_names) = (image.sections.clone(), Vec::new());
    for (index, shift) in room.section_shifts(image) {
        let block = room
            .blocks
            .iter()
            .find(|block| block.owns_section(image, index));
        let (old, new) = block
            .and_then(|block| block.old.zip(block.new))
            .unwrap_or_default();
        sections[index].sh_addr = sections[index].sh_addr.wrapping_add(shift);
        sections[index].sh_offset = new.offset + (sections[index].sh_offset - old.offset);
    }
    let Some(symbols) = image.section_of(Table::Symbols) else {
        return Ok((sections, new_names));
    };
    let (encoder, strings) = (image.encoder, sections[symbols].sh_link);
    for block in &room.blocks {
        let Part::Table(table) = block.part else {
            continue;
        };
        let index = match (image.section_of(table), block.old) {
            (Some(index), _) => index,
            (None, Some(_)) => continue,
            (None, None) => {
                let names = names_section(image).ok_or(Feature::NoSectionNames)?;
                let sh_name = (sections[names].sh_size as usize + new_names.len()) as u32;
                new_names.extend(table.name().bytes().chain([0]));
                let header = match table {
                    Table::Verdef => encoder.gnu_verdef_section_header(strings, 0),
                    Table::Verneed => encoder.gnu_verneed_section_header(strings, 0),
                    _ => encoder.gnu_versym_section_header(symbols as u32),
                };
                sections.push(SectionHeader { sh_name, ..header });
                sections.len() - 1
            }
        };
        let Some(Extent {
            offset,
            address,
            size,
        }) = block.new
        else {
            sections[index] = SectionHeader::default();
            continue;
        };
        let section = &mut sections[index];
        (section.sh_offset, section.sh_addr, section.sh_size) = (offset, address, size);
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
    Ok((sections, new_names))
}

/// patchelf may leave the header of a bss section describing the bytes after the program headers, where no such section
/// is. `strip` would push aside all that follows if the two overlapped.
fn clear_of_headers(sections: &mut [SectionHeader], headers: std::ops::Range<u64>) {
    for section in sections
        .iter_mut()
        .filter(|s| s.sh_type == elf::SHT_NOBITS && headers.contains(&s.sh_offset))
    {
        let shift = headers.end - section.sh_offset;
        (section.sh_offset, section.sh_addr) = (headers.end, section.sh_addr.wrapping_add(shift));
        section.sh_size = section.sh_size.saturating_sub(shift);
    }
}

/// Moves `_DYNAMIC`, the section symbols and the like along with their sections, for debuggers and strippers.
fn shift_symtab(image: &Image, room: &Room, patch: &mut Patch) {
    let (shifts, each) = (
        room.section_shifts(image),
        image.encoder.sym_size() as usize,
    );
    let (old, new) = (
        image.table(Table::Dynamic).unwrap_or_default(),
        room.place_of(Table::Dynamic),
    );
    let Some(section) = image
        .sections
        .iter()
        .find(|section| section.sh_type == elf::SHT_SYMTAB)
    else {
        return;
    };
    let table = image.slice(Image::section_range(section));
    for index in 0..table.len() / each {
        let mut sym = image.decode_symbol(table, index);
        let shift = shifts
            .iter()
            .find(|(section, _)| *section == usize::from(sym.st_shndx.0))
            .map(|row| row.1);
        let is_dynamic =
            sym.st_value == old.address && sym.st_info.st_type() == elf::STT_OBJECT && old != new;
        let Some(shift) = shift.or(is_dynamic.then(|| new.address.wrapping_sub(old.address)))
        else {
            continue;
        };
        sym.st_value = sym.st_value.wrapping_add(shift);
        if is_dynamic && sym.st_size == old.size {
            sym.st_size = new.size;
        }
        let mut bytes = Vec::new();
        image.encoder.symbol(&mut bytes, &sym);
        patch.write(image, section.sh_offset + (index * each) as u64, bytes);
    }
}
