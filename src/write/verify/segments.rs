//! The loaded segments are as they were, but for the last. The others lead to the same bytes.

use object::elf;
use object::write::elf::ProgramHeader;

use super::{Fault, ensure};
use crate::edit::Attributes;
use crate::elf::{Image, Table, overlap};

pub(super) fn check(input: &Image, attributes: &Attributes, output: &Image) -> Result<(), Fault> {
    check_loads(input, output)?;
    let old = others(input);
    let mut new = others(output);
    if attributes.adds_stack_header(input) {
        let flags = attributes.stack_flags(elf::PF_R | elf::PF_W);
        let is_right = new.pop().is_some_and(|last| {
            last.p_type == elf::PT_GNU_STACK && last.p_flags == flags && last.p_memsz == 0
        });
        ensure(is_right, Fault::Segment(elf::PT_GNU_STACK))?;
    }
    ensure(old.len() == new.len(), Fault::SegmentCount)?;
    for (before, after) in old.into_iter().zip(new) {
        ensure(
            has_followed(input, attributes, before, output, after),
            Fault::Segment(after.p_type),
        )?;
    }
    Ok(())
}

fn others(image: &Image) -> Vec<&ProgramHeader> {
    let segments = image.segments.iter();
    segments
        .filter(|segment| !matches!(segment.p_type, elf::PT_LOAD | elf::PT_NULL))
        .collect()
}

fn is_same(a: &ProgramHeader, b: &ProgramHeader) -> bool {
    starts_alike(a, b) && a.p_filesz == b.p_filesz && a.p_memsz == b.p_memsz
}

fn starts_alike(a: &ProgramHeader, b: &ProgramHeader) -> bool {
    a.p_type == b.p_type
        && a.p_flags == b.p_flags
        && a.p_offset == b.p_offset
        && a.p_vaddr == b.p_vaddr
        && a.p_align == b.p_align
}

/// The input's last segment, if the output has it in the same place with another end. `bytes`
/// then checks that it holds all that it held.
pub(super) fn lengthened<'a>(input: &'a Image, output: &Image) -> Option<&'a ProgramHeader> {
    let old = input.loads().next_back()?;
    let new = output.loads().next_back()?;
    // One that starts with a table is an earlier edit's, built anew in the same place.
    let mut tables = Table::ALL
        .into_iter()
        .filter(|&table| table != Table::Dynamic);
    let is_rebuilt = tables.any(|table| {
        output
            .table(table)
            .is_some_and(|table| table.offset == new.p_offset)
    });
    (!is_rebuilt && starts_alike(old, new) && !is_same(old, new) && new.p_filesz == new.p_memsz)
        .then_some(old)
}

fn check_loads(input: &Image, output: &Image) -> Result<(), Fault> {
    let old: Vec<_> = input.loads().collect();
    let new: Vec<_> = output.loads().collect();
    let pairs = old.iter().zip(&new);
    let same = pairs
        .take_while(|(a, b)| is_same(a, b) || has_grown_with_headers(a, b, output))
        .count();
    if same == old.len() && same == new.len() {
        return Ok(());
    }
    ensure(new.len() == same + 1, Fault::Load(same))?;
    if old.len() == new.len() && lengthened(input, output).is_some() {
        return Ok(());
    }
    // Only last segments that hold no code or bss may have been replaced.
    for load in &old[same..] {
        ensure(
            !load.p_flags.contains(elf::PF_X) && load.p_filesz == load.p_memsz,
            Fault::Load(same),
        )?;
    }
    ensure(
        is_well_placed(new[same], &new[..same], output),
        Fault::AddedSegment,
    )
}

fn has_grown_with_headers(old: &ProgramHeader, new: &ProgramHeader, output: &Image) -> bool {
    starts_alike(old, new)
        && new.p_filesz == new.p_memsz
        && old.p_memsz <= new.p_memsz
        && Image::segment_range(new).end == output.program_headers_range().end
}

/// It has pages and bytes of its own, and is writable only for .dynamic.
fn is_well_placed(added: &ProgramHeader, others: &[&ProgramHeader], output: &Image) -> bool {
    let page = output
        .loads()
        .map(|load| load.p_align)
        .max()
        .unwrap_or(1)
        .max(1);
    let range = Image::segment_range(added);
    for load in others {
        let shares_page = (load.p_vaddr + load.p_memsz).div_ceil(page) > added.p_vaddr / page;
        if shares_page || overlap(&Image::segment_range(load), &range) {
            return false;
        }
    }
    let mut flags = elf::PF_R;
    if output
        .table(Table::Dynamic)
        .is_some_and(|table| range.contains(&table.offset))
    {
        flags |= elf::PF_W;
    }
    added.p_align == page && added.p_flags == flags && added.p_filesz == added.p_memsz
}

/// A rewriter that moves the notes and forgets their PT_NOTE or PT_GNU_PROPERTY leaves it over
/// whatever takes their place, such as the longer program headers. There is no note there to keep.
fn is_stale(input: &Image, note: &ProgramHeader) -> bool {
    let range = Image::segment_range(note);
    !input.is_loaded_at(note.p_vaddr, range.clone())
        || input.table_ranges().any(|table| overlap(&table, &range))
}

fn has_followed(
    input: &Image,
    attributes: &Attributes,
    old: &ProgramHeader,
    output: &Image,
    new: &ProgramHeader,
) -> bool {
    if old.p_type != new.p_type || old.p_align != new.p_align {
        return false;
    }
    let range = Image::segment_range(new);
    match new.p_type {
        elf::PT_DYNAMIC => new.p_filesz == new.p_memsz || is_same(old, new),
        elf::PT_PHDR if old.p_filesz == 0 => is_same(old, new),
        elf::PT_PHDR if input.segments.len() == output.segments.len() && is_same(old, new) => true,
        elf::PT_PHDR => range == output.program_headers_range() && old.p_vaddr == new.p_vaddr,
        elf::PT_GNU_STACK => {
            let p_flags = attributes.stack_flags(old.p_flags);
            is_same(
                &ProgramHeader {
                    p_flags,
                    ..old.clone()
                },
                new,
            )
        }
        elf::PT_INTERP if attributes.interpreter.is_some() => {
            output.slice(range.clone()).strip_suffix(b"\0") == attributes.interpreter.as_deref()
                && new.p_filesz == new.p_memsz
                && output.is_loaded_at(new.p_vaddr, range)
        }
        elf::PT_NOTE | elf::PT_GNU_PROPERTY if is_stale(input, old) && is_same(old, new) => true,
        elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP => {
            let is_aligned = (old.p_vaddr ^ new.p_vaddr) & (new.p_align.clamp(1, 8) - 1) == 0;
            let is_placed = is_aligned && output.is_loaded_at(new.p_vaddr, range.clone());
            input.slice(Image::segment_range(old)) == output.slice(range)
                && (is_same(old, new) || is_placed)
        }
        elf::PT_RISCV_ATTRIBUTES if output.machine.e_machine == elf::EM_RISCV => {
            input.slice(Image::segment_range(old)) == output.slice(range)
        }
        _ => is_same(old, new),
    }
}
