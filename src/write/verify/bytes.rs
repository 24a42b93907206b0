//! No byte changed that should not have: code, data, relative relocations, debug information.
//!
//! The other checks read the headers and tables for their meaning. This one covers the rest of the
//! file. Reading all of a 150 MB library would take half as long again as copying it, so the caller
//! says which ranges it wrote to, and only those are compared. What may differ is worked out here,
//! from the two files alone.

use std::ops::Range;

use object::elf;
use object::write::elf::{ProgramHeader, Sym};

use super::{Fault, ensure, segments};
use crate::elf::{Image, Table, common, overlap, without};

/// How much of each file is in memory at once.
const STEP: u64 = 4 << 20;

pub(super) fn check(input: &Image, output: &Image, touched: &[Range<u64>]) -> Result<(), Fault> {
    let checked = checked_for_meaning(input, output);
    let mut vacated = old_tables(input);
    if input.interpreter() != output.interpreter() {
        vacated.extend(input.interpreter_range());
    }
    let symtab = symtab_range(input);
    for range in without(touched.to_vec(), &checked) {
        for rest in without(vec![range.clone()], &vacated) {
            if overlap(&rest, &symtab) {
                check_symtab(input, output, &rest)?;
            }
            for fixed in without(vec![rest], std::slice::from_ref(&symtab)) {
                compare(input, fixed.start, output, fixed)?;
            }
        }
        for table in &vacated {
            check_vacated(input, output, common(table, &range))?;
        }
    }
    if let Some(old) = segments::lengthened(input, output) {
        check_lengthened(input, old, output)?;
    }
    if symtab != symtab_range(output) {
        check_symtab(input, output, &symtab)?;
    }
    if is_tail_rebuilt(input, output) {
        compare(input, input.trailer().start, output, output.trailer())?;
    }
    Ok(())
}

/// Its bss is zeros in the file now, and only tables are gone from its end.
fn check_lengthened(input: &Image, old: &ProgramHeader, output: &Image) -> Result<(), Fault> {
    let end = output
        .loads()
        .next_back()
        .map_or(0, |new| Image::segment_range(new).end);
    let content = Image::segment_range(old);
    let zeros = content.end..old.p_offset + old.p_memsz;
    let mut tables = Table::ALL
        .into_iter()
        .filter_map(|table| output.table(table));
    let is_clear = end >= zeros.end
        && is_zero(output.slice(zeros.clone()))
        && !tables.any(|table| overlap(&table.range(), &zeros));
    ensure(zeros.is_empty() || is_clear, Fault::Stray(zeros.start))?;
    let cut_off = end..content.end.max(end);
    for lost in without(vec![cut_off], &movable_ranges(input)) {
        ensure(is_zero(input.slice(lost.clone())), Fault::Stray(lost.start))?;
    }
    Ok(())
}

/// This form has no early exit, and so is vectorised.
pub(super) fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |bits, byte| bits | byte) == 0
}

/// The tables, the notes and the interpreter's path.
fn movable_ranges(image: &Image) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    for table in Table::ALL {
        ranges.extend(image.table(table).map(|extent| extent.range()));
    }
    for segment in &image.segments {
        if matches!(
            segment.p_type,
            elf::PT_NOTE | elf::PT_GNU_PROPERTY | elf::PT_INTERP
        ) {
            ranges.push(Image::segment_range(segment));
        }
    }
    ranges
}

/// Holds a range of the output against the bytes of the input that start at `source`.
pub(super) fn compare(
    input: &Image,
    source: u64,
    output: &Image,
    range: Range<u64>,
) -> Result<(), Fault> {
    for start in range.clone().step_by(STEP as usize) {
        let len = STEP.min(range.end - start);
        let from = source + (start - range.start);
        let before = input.slice(from..from + len);
        let after = output.slice(start..start + len);
        if before != after {
            let same = before.iter().zip(after).take_while(|(a, b)| a == b).count();
            return Err(Fault::Stray(start + same as u64));
        }
        if len == STEP {
            input.file.release();
            output.file.release();
        }
    }
    Ok(())
}

/// The ranges of the output that the other checks read.
fn checked_for_meaning(input: &Image, output: &Image) -> Vec<Range<u64>> {
    let mut ranges = vec![
        0..output.encoder.file_header_size(),
        output.program_headers_range(),
        output.section_headers_range(),
    ];
    ranges.extend(movable_ranges(output));
    for (old, new) in input.sections.iter().zip(&output.sections) {
        if new.sh_type == elf::SHT_NOTE && old.sh_offset != new.sh_offset {
            ranges.push(Image::section_range(new));
        }
    }
    for table in &input.relocations {
        ranges.push(input.symbolic_part(table).range());
    }
    if is_tail_rebuilt(input, output) {
        ranges.push(end_of_what_stayed(input, output)..u64::MAX);
    }
    ranges
}

/// Whether a segment was added or replaced, which also moves the section headers and the trailer.
fn is_tail_rebuilt(input: &Image, output: &Image) -> bool {
    let places = |image: &Image| -> Vec<_> { image.loads().map(Image::segment_range).collect() };
    places(input) != places(output) || input.trailer() != output.trailer()
}

/// The end of the last segment or section that both files have in the same place.
fn end_of_what_stayed(input: &Image, output: &Image) -> u64 {
    let added = output.loads().next_back().map(Image::segment_range);
    let added = added.unwrap_or_default();
    let lengthened = segments::lengthened(input, output).map(Image::segment_range);
    let mut end = lengthened.map_or(0, |old| old.end.min(added.end));
    for load in output.loads().rev().skip(1) {
        end = end.max(Image::segment_range(load).end);
    }
    let names = input.header_layout.shstrtab_index as usize;
    for (index, (before, after)) in input.sections.iter().zip(&output.sections).enumerate() {
        let range = Image::section_range(before);
        if index != names && range == Image::section_range(after) && !overlap(&range, &added) {
            end = end.max(range.end);
        }
    }
    end
}

/// Code may hold the address of the old .dynamic, so that one is not among them.
fn old_tables(input: &Image) -> Vec<Range<u64>> {
    let plain = Table::ALL.into_iter().filter(|&t| t != Table::Dynamic);
    plain
        .filter_map(|table| Some(input.table(table)?.range()))
        .collect()
}

/// Where a table was, each byte is zero or as it was.
fn check_vacated(input: &Image, output: &Image, range: Range<u64>) -> Result<(), Fault> {
    let after = output.slice(range.clone());
    if is_zero(after) {
        return Ok(());
    }
    let mut pairs = input.slice(range.clone()).iter().zip(after);
    match pairs.position(|(old, new)| old != new && *new != 0) {
        Some(position) => Err(Fault::Stray(range.start + position as u64)),
        None => Ok(()),
    }
}

fn symtab_range(image: &Image) -> Range<u64> {
    image.symtab().map(Image::section_range).unwrap_or_default()
}

/// The entries of .symtab within a range of the input changed only to follow what they name.
fn check_symtab(input: &Image, output: &Image, range: &Range<u64>) -> Result<(), Fault> {
    let symtab = &symtab_range(input);
    let moved_by = symtab_range(output).start.wrapping_sub(symtab.start);
    let each = input.encoder.sym_size();
    let range = common(symtab, range);
    for index in (range.start - symtab.start) / each..(range.end - symtab.start).div_ceil(each) {
        let start = symtab.start + index * each;
        let entry = start..symtab.end.min(start + each);
        let before = input.slice(entry.clone());
        let after =
            output.slice(entry.start.wrapping_add(moved_by)..entry.end.wrapping_add(moved_by));
        if before != after {
            let before = input.decode_symbol(before, 0);
            let after = output.decode_symbol(after, 0);
            ensure(
                has_followed(input, &before, output, &after),
                Fault::Stray(start),
            )?;
        }
    }
    Ok(())
}

fn has_followed(input: &Image, before: &Sym, output: &Image, after: &Sym) -> bool {
    let identity = |sym: &Sym| (sym.st_name, sym.st_info, sym.st_other, sym.st_shndx);
    if identity(before) != identity(after) {
        return false;
    }
    let old = input.table(Table::Dynamic).unwrap_or_default();
    let new = output.table(Table::Dynamic).unwrap_or_default();
    if (before.st_value, after.st_value) == (old.address, new.address) {
        return after.st_size == before.st_size || after.st_size == new.size;
    }
    let index = usize::from(before.st_shndx.0);
    let (Some(old), Some(new)) = (input.sections.get(index), output.sections.get(index)) else {
        return false;
    };
    old.sh_addr != new.sh_addr
        && before.st_size == after.st_size
        && before.st_value.wrapping_sub(old.sh_addr) == after.st_value.wrapping_sub(new.sh_addr)
}
