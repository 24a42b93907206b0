//! What must stay where it is, because something other than a header points at it.

use std::ops::Range;

use object::elf;
use object::write::elf::Sym;

use super::movable::{Block, Part};
use crate::elf::{Image, SymbolId, Table, overlap, string_at, without};

/// Of a file with more than this, the code and relocations are not searched for a note's address.
/// That would take as long as the rest of the edit.
const LARGEST_SEARCHED: usize = 32 << 20;

/// The index of .shstrtab, unless it is loaded, and so cannot move.
pub(super) fn names_section(image: &Image) -> Option<usize> {
    let index = image.header_layout.shstrtab_index as usize;
    let names = image.sections.get(index)?;
    (index != 0 && !names.sh_flags.contains(elf::SHF_ALLOC)).then_some(index)
}

/// Whether a range of offsets holds nothing but blocks and padding.
pub(super) fn is_free(image: &Image, blocks: &[Block], range: &Range<u64>) -> bool {
    for (index, section) in image.sections.iter().enumerate() {
        if overlap(&Image::section_range(section), range)
            && Some(index) != names_section(image)
            && !blocks.iter().any(|block| block.owns_section(image, index))
        {
            return false;
        }
    }
    let mut described: Vec<_> = image
        .relocations
        .iter()
        .map(|table| table.extent.range())
        .collect();
    for segment in &image.segments {
        if !matches!(segment.p_type, elf::PT_LOAD | elf::PT_PHDR | elf::PT_NULL) {
            described.push(Image::segment_range(segment));
        }
    }
    described.retain(|other| overlap(other, range));
    if touches_relro(image, range)
        || !described
            .iter()
            .all(|other| blocks.iter().any(|block| block.covers(other)))
    {
        return false;
    }
    image.section_of(Table::Symbols).is_some() && !image.has_forgotten_section()
        || is_blocks_and_padding(image, blocks, range)
}

/// With no section headers, zeros may be an array. They are taken for padding only before a block,
/// or at the very end.
fn is_blocks_and_padding(image: &Image, blocks: &[Block], range: &Range<u64>) -> bool {
    let movable: Vec<_> = blocks.iter().map(Block::old_range).collect();
    for gap in without(vec![range.clone()], &movable) {
        let next = movable
            .iter()
            .map(|block| block.start)
            .filter(|&start| start >= gap.end)
            .min();
        let end = next.or((gap.end == image.trailer().start).then_some(gap.end));
        if !end.is_some_and(|end| is_padding(image, gap.start..end)) {
            return false;
        }
    }
    true
}

pub(super) fn is_padding(image: &Image, range: Range<u64>) -> bool {
    image.slice(range).iter().all(|&byte| byte == 0)
}

/// Whether any of these offsets is loaded into PT_GNU_RELRO.
fn touches_relro(image: &Image, range: &Range<u64>) -> bool {
    let Some(relro) = image.relro() else {
        return false;
    };
    image.loads().any(|load| {
        let start = range.start.saturating_sub(load.p_offset);
        let end = range.end.saturating_sub(load.p_offset).min(load.p_filesz);
        start < end && overlap(&(load.p_vaddr + start..load.p_vaddr + end), &relro)
    })
}

/// Whether code may hold a block's address. A library that logs its own build ID gets it from a
/// linker script's `id = ADDR(.note.gnu.build-id)`, which shows as a symbol, a relocation, or only
/// in an instruction. A false alarm costs no more than the second choice of layout.
pub(super) fn is_read_by_code(image: &Image, block: &Block) -> bool {
    let addresses = block.old.unwrap_or_default().addresses();
    let mut exports = image
        .unnamed_symbols()
        .filter(|symbol| image.is_export(symbol));
    if exports.any(|symbol| names_data_in(&symbol.entry, &addresses)) {
        return true;
    }
    if block.part != Part::Notes {
        return false;
    }
    let is_searched =
        image.loads().map(|load| load.p_filesz).sum::<u64>() <= LARGEST_SEARCHED as u64;
    has_own_symbol(image, &addresses)
        || is_searched
            && (is_pointed_at(image, &addresses) || is_in_an_instruction(image, &addresses))
}

fn names_data_in(symbol: &Sym, addresses: &Range<u64>) -> bool {
    addresses.contains(&symbol.st_value)
        && !matches!(symbol.st_shndx, elf::SHN_UNDEF | elf::SHN_ABS)
        && matches!(symbol.st_info.st_type(), elf::STT_OBJECT | elf::STT_NOTYPE)
}

/// glibc's start file names its note `__abi_tag`, and Arm's assemblers mark data with `$d`.
fn has_own_symbol(image: &Image, addresses: &Range<u64>) -> bool {
    let Some(section) = image.symtab() else {
        return false;
    };
    let table = image.slice(Image::section_range(section));
    let strings = image
        .sections
        .get(section.sh_link as usize)
        .map(Image::section_range);
    let strings = image.slice(strings.unwrap_or_default());
    for index in 0..table.len() / image.encoder.sym_size() as usize {
        let symbol = image.decode_symbol(table, index);
        if names_data_in(&symbol, addresses) {
            let name = string_at(strings, symbol.st_name.into()).unwrap_or_default();
            if !matches!(name, b"" | b"__abi_tag" | [b'$', ..]) {
                return true;
            }
        }
    }
    false
}

/// Whether a relocation gives a word one of these addresses.
fn is_pointed_at(image: &Image, addresses: &Range<u64>) -> bool {
    let actions = image.machine.actions();
    let tables = image.relocations.iter();
    let mut relocations =
        tables.flat_map(|table| image.decode_relocations(table.extent, table.is_rela));
    relocations.any(|relocation| {
        let is_offset = actions
            .and_then(|actions| actions.of(relocation.r_type))
            .is_some_and(|action| action.is_thread_local());
        let base = image.unnamed_symbol(SymbolId::of(&relocation));
        let target = base.entry.st_value.wrapping_add_signed(relocation.r_addend);
        !is_offset
            && addresses.contains(&target)
            && (relocation.r_sym == 0 || base.has_plain_address())
    })
}

fn is_in_an_instruction(image: &Image, addresses: &Range<u64>) -> bool {
    for load in image
        .loads()
        .filter(|load| load.p_flags.contains(elf::PF_X))
    {
        let code = image.slice(Image::segment_range(load));
        let is_found = match image.machine.e_machine {
            elf::EM_X86_64 => x86_64_refers_to(code, load.p_vaddr, addresses),
            elf::EM_AARCH64 => aarch64_refers_to(code, load.p_vaddr, addresses),
            _ => false,
        };
        if is_found {
            return true;
        }
    }
    false
}

/// An operand `[rip + distance]`: a ModRM byte of the form 00xxx101, and four bytes of distance. So
/// near the start of the file, the distance's top byte is 0xff or 0xfe.
fn x86_64_refers_to(code: &[u8], start: u64, addresses: &Range<u64>) -> bool {
    memchr::memchr2_iter(0xff, 0xfe, code).any(|last| {
        let Some(&[mod_rm, a, b, c, d]) = code[..=last].last_chunk() else {
            return false;
        };
        let next = start + last as u64 + 1;
        mod_rm & 0xc7 == 0x05
            && addresses
                .contains(&next.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()))
    })
}

/// `adr`, or `adrp` of the page with an `add` of the rest soon after it.
fn aarch64_refers_to(code: &[u8], start: u64, addresses: &Range<u64>) -> bool {
    let words = code.as_chunks::<4>().0;
    for (index, word) in words
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .enumerate()
    {
        if word & 0x1f00_0000 != 0x1000_0000 {
            continue;
        }
        let here = start + 4 * index as u64;
        let distance = i64::from((word << 8) as i32 >> 13 << 2) | i64::from(word >> 29 & 3);
        if word >> 31 == 0 {
            if addresses.contains(&here.wrapping_add_signed(distance)) {
                return true;
            }
            continue;
        }
        let page = (here & !0xfff).wrapping_add_signed(distance << 12);
        for add in words[index + 1..]
            .iter()
            .take(8)
            .map(|word| u32::from_le_bytes(*word))
        {
            let is_add_to_it = add & 0xffc0_0000 == 0x9100_0000 && add >> 5 & 31 == word & 31;
            if is_add_to_it && addresses.contains(&(page | u64::from(add >> 10 & 0xfff))) {
                return true;
            }
        }
    }
    false
}
