//! Everything but the symbols: what must not have changed, and the names and versions that the plan gave.

use std::ops::Range;

use object::elf::{self, DynamicTag};
use object::write::elf::{ProgramHeader, SectionHeader};

use super::{Fault, ensure};
use crate::edit::Edits;
use crate::elf::{Image, LINKAGE_TAGS, Linkage, OTHER_STRING_TAGS, Table, VERSYM_HIDDEN, overlap};
use crate::text::show;

pub(super) fn check(input: &Image, edits: &Edits, output: &Image) -> Result<(), Fault> {
    ensure(input.slice(0..24) == output.slice(0..24), Fault::Header)?;
    let fields = |image: &Image| (image.header.e_entry, image.header.e_flags);
    ensure(fields(input) == fields(output), Fault::Header)?;
    segments(input, output)?;
    sections(input, output)?;
    dynamic(input, edits, output)?;
    ensure(
        without_indices(&edits.linkage) == without_indices(&output.linkage),
        Fault::Linkage,
    )?;
    let (before, after) = (input.trailer(), output.trailer());
    ensure(
        before.end - before.start == after.end - after.start,
        Fault::Trailer,
    )
}

pub(super) fn without_indices(linkage: &Linkage) -> Linkage {
    let mut linkage = linkage.clone();
    linkage
        .definitions
        .iter_mut()
        .for_each(|node| node.index = 0);
    linkage
        .needs
        .iter_mut()
        .flat_map(|need| &mut need.versions)
        .for_each(|node| node.index &= VERSYM_HIDDEN);
    linkage
}

fn is_mapped(image: &Image, address: u64, range: Range<u64>) -> bool {
    image
        .extent(address, range.end - range.start, "")
        .is_ok_and(|extent| extent.range() == range)
}

fn segments(input: &Image, output: &Image) -> Result<(), Fault> {
    let place = |s: &ProgramHeader| {
        (
            s.p_type, s.p_flags, s.p_offset, s.p_vaddr, s.p_filesz, s.p_memsz, s.p_align,
        )
    };
    let (old, new): (Vec<_>, Vec<_>) = (input.loads().collect(), output.loads().collect());
    let has_grown_with_headers = |a: &ProgramHeader, b: &ProgramHeader| {
        let grown = ProgramHeader {
            p_filesz: b.p_filesz,
            p_memsz: b.p_filesz,
            ..a.clone()
        };
        place(&grown) == place(b)
            && a.p_memsz <= b.p_memsz
            && Image::segment_range(b).end == output.program_headers_range().end
    };
    let same = old
        .iter()
        .zip(&new)
        .take_while(|(a, b)| place(a) == place(b) || has_grown_with_headers(a, b))
        .count();
    // Only last segments that hold no code or bss may have been replaced.
    let replaceable =
        |load: &&ProgramHeader| !load.p_flags.contains(elf::PF_X) && load.p_filesz == load.p_memsz;
    let is_sound = (new.len() == same + 1 || new.len() == same && same == old.len())
        && old[same..].iter().all(replaceable);
    ensure(is_sound, Fault::Load(same))?;
    if let Some(added) = new.get(same) {
        let page = new
            .iter()
            .map(|load| load.p_align)
            .max()
            .unwrap_or(1)
            .max(1);
        let shares_page = new[..same]
            .iter()
            .any(|load| (load.p_vaddr + load.p_memsz).div_ceil(page) > added.p_vaddr / page);
        let shares_bytes = new[..same]
            .iter()
            .any(|load| overlap(&Image::segment_range(load), &Image::segment_range(added)));
        let holds_dynamic = output
            .table(Table::Dynamic)
            .is_some_and(|table| Image::segment_range(added).contains(&table.offset));
        let flags = if holds_dynamic {
            elf::PF_R | elf::PF_W
        } else {
            elf::PF_R
        };
        let is_sound =
            added.p_align == page && added.p_flags == flags && added.p_filesz == added.p_memsz;
        ensure(
            is_sound && !shares_page && !shares_bytes,
            Fault::AddedSegment,
        )?;
    }

    let is_other =
        |segment: &&ProgramHeader| !matches!(segment.p_type, elf::PT_LOAD | elf::PT_NULL);
    let (old, new): (Vec<_>, Vec<_>) = (
        input.segments.iter().filter(is_other).collect(),
        output.segments.iter().filter(is_other).collect(),
    );
    ensure(old.len() == new.len(), Fault::SegmentCount)?;
    for (a, b) in old.into_iter().zip(new) {
        let (before, after) = (Image::segment_range(a), Image::segment_range(b));
        let is_sound = match b.p_type {
            _ if a.p_type != b.p_type || a.p_align != b.p_align => false,
            elf::PT_DYNAMIC => b.p_filesz == b.p_memsz || place(a) == place(b),
            elf::PT_PHDR => {
                place(a) == place(b) && input.segments.len() == output.segments.len()
                    || after == output.program_headers_range() && a.p_vaddr == b.p_vaddr
            }
            elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP => {
                let is_placed = || {
                    is_mapped(output, b.p_vaddr, after.clone())
                        && (a.p_vaddr ^ b.p_vaddr) & (b.p_align.clamp(1, 8) - 1) == 0
                };
                input.slice(before) == output.slice(after.clone())
                    && (place(a) == place(b) || is_placed())
            }
            _ => place(a) == place(b),
        };
        ensure(is_sound, Fault::Segment(b.p_type))?;
    }
    Ok(())
}

fn sections(input: &Image, output: &Image) -> Result<(), Fault> {
    ensure(
        output.sections.len() >= input.sections.len(),
        Fault::SectionCount,
    )?;
    let kind = |s: &SectionHeader| (s.sh_type, s.sh_link, s.sh_entsize, s.sh_addralign);
    let place = |s: &SectionHeader| (s.sh_flags, s.sh_addr, s.sh_offset, s.sh_size, s.sh_info);
    let tables = Table::ALL.map(|table| input.section_of(table));
    for (index, (a, b)) in input
        .sections
        .iter()
        .zip(&output.sections)
        .enumerate()
        .skip(1)
    {
        let (before, after) = (
            input.slice(Image::section_range(a)),
            output.slice(Image::section_range(b)),
        );
        let is_sound = if tables.contains(&Some(index)) {
            kind(a) == kind(b) || b.sh_type == elf::SHT_NULL
        } else if index == input.header_layout.shstrtab_index as usize {
            kind(a) == kind(b) && after.starts_with(before)
        } else {
            let has_moved_whole =
                || before == after && is_mapped(output, b.sh_addr, Image::section_range(b));
            let was_in_the_way = a.sh_type == elf::SHT_NOBITS
                && output.program_headers_range().contains(&a.sh_offset);
            kind(a) == kind(b)
                && (place(a) == place(b)
                    || was_in_the_way
                    || !a.sh_flags.contains(elf::SHF_EXECINSTR) && has_moved_whole())
        };
        let is_named = b.sh_type == elf::SHT_NULL || a.sh_name == b.sh_name;
        ensure(
            is_sound && is_named,
            Fault::Section(show(input.section_name(a))),
        )?;
    }
    let (Some(symbols), strings) = (
        output.section_of(Table::Symbols),
        output.section_of(Table::Strings),
    ) else {
        return ensure(
            input.section_of(Table::Symbols).is_none(),
            Fault::TableSection(Table::Symbols),
        );
    };
    for table in Table::ALL
        .into_iter()
        .filter(|&table| input.table(table).is_none() || input.section_of(table).is_some())
    {
        let section = output
            .section_of(table)
            .map(|index| &output.sections[index]);
        let fits = |section: &SectionHeader| match table {
            Table::Verdef => {
                (Some(section.sh_link as usize), section.sh_info as usize)
                    == (strings, output.linkage.definitions.len())
            }
            Table::Verneed => {
                (Some(section.sh_link as usize), section.sh_info as usize)
                    == (strings, output.linkage.needs.len())
            }
            Table::Versym => section.sh_link as usize == symbols,
            _ => true,
        };
        // A hash table may be longer than its last chain.
        let is_sized = |section: &SectionHeader, size| {
            section.sh_size == size || table == Table::GnuHash && section.sh_size > size
        };
        let is_sound = output
            .table(table)
            .is_none_or(|extent| section.is_some_and(|s| is_sized(s, extent.size) && fits(s)));
        ensure(is_sound, Fault::TableSection(table))?;
    }
    Ok(())
}

fn dynamic(input: &Image, edits: &Edits, output: &Image) -> Result<(), Fault> {
    let counts = [
        (elf::DT_VERDEFNUM, output.linkage.definitions.len()),
        (elf::DT_VERNEEDNUM, output.linkage.needs.len()),
    ];
    let is_ours = |tag: DynamicTag| {
        LINKAGE_TAGS.contains(&tag)
            || tag == elf::DT_STRSZ
            || tag == elf::DT_FLAGS_1
            || counts.iter().any(|row| row.0 == tag)
            || Table::ALL.iter().any(|table| table.tag() == Some(tag))
    };
    let others = |image: &Image| {
        let entry = |&(tag, value): &(DynamicTag, u64)| match OTHER_STRING_TAGS.contains(&tag) {
            true => (tag, 0, image.string(value).map(<[u8]>::to_vec)),
            false => (tag, value, None),
        };
        image
            .dynamic
            .iter()
            .filter(|entry| !is_ours(entry.0))
            .map(entry)
            .collect::<Vec<_>>()
    };
    ensure(others(input) == others(output), Fault::DynamicEntry)?;
    let mut flags = input.tag(elf::DT_FLAGS_1);
    if edits.stays_loaded {
        flags = Some(flags.unwrap_or(0) | elf::DF_1_NODELETE.0);
    }
    ensure(output.tag(elf::DT_FLAGS_1) == flags, Fault::Flags)?;
    ensure(
        input.hash_kinds().eq(output.hash_kinds()),
        Fault::HashTables,
    )?;
    let is_versioned = counts.iter().any(|row| row.1 > 0);
    let is_counted = counts
        .iter()
        .all(|&(tag, count)| output.tag(tag).unwrap_or(0) == count as u64);
    ensure(
        is_counted && is_versioned == output.table(Table::Versym).is_some(),
        Fault::VersionTables,
    )
}
