//! What must stay where it is, because something other than a header points at it.

use std::ops::Range;

use memchr::memmem;
use object::elf::{self, DynamicTag};
use object::write::elf::{ProgramHeader, Sym};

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

/// PT_RISCV_ATTRIBUTES only points at a section that is not loaded, and can follow that.
pub(super) fn is_unloaded(image: &Image, segment: &ProgramHeader) -> bool {
    image.machine.e_machine == elf::EM_RISCV
        && segment.p_type == elf::PT_RISCV_ATTRIBUTES
        && image
            .sections
            .iter()
            .any(|it| Image::section_range(it) == Image::segment_range(segment))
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

/// Whether the appended data ends by saying where in the file it starts, as the core in an SBCL program does. It
/// may start on the next page.
pub(super) fn trailer_knows_its_place(image: &Image) -> bool {
    const FOOTER: u64 = 64;
    let trailer = image.trailer();
    let footer = image.slice(trailer.start.max(trailer.end.saturating_sub(FOOTER))..trailer.end);
    let page = trailer.start.next_multiple_of(4096);
    let pages = (page..trailer.end).step_by(4096).take(16);
    let pages = pages.take_while(|&page| is_padding(image, trailer.start..page));
    std::iter::once(trailer.start).chain(pages).any(|start| {
        let words = [(start as u32).to_le_bytes(), (start as u32).to_be_bytes()];
        words
            .iter()
            .any(|word| memmem::find(footer, word).is_some())
    }) || ends_with_adjusted_zip(image)
}

/// After `zip -A`, the last record gives the place of the directory from the start of the file, not of the archive.
fn ends_with_adjusted_zip(image: &Image) -> bool {
    const LONGEST_RECORD: u64 = 22 + u16::MAX as u64;
    const DIRECTORY_AT: usize = 16;
    let trailer = image.trailer();
    let tail = image.slice(
        trailer
            .start
            .max(trailer.end.saturating_sub(LONGEST_RECORD))..trailer.end,
    );
    let record = memmem::rfind(tail, b"PK\x05\x06").and_then(|at| tail.get(at + DIRECTORY_AT..));
    record.and_then(<[u8]>::first_chunk).is_some_and(|&word| {
        let directory = u64::from(u32::from_le_bytes(word));
        image.slice(directory..directory + 4) == b"PK\x01\x02"
    })
}

/// Whether it reads `_DYNAMIC`, as a crash reporter does for DT_DEBUG. Start files do not count: musl's passes it on
/// unused, and before 2.34 glibc's takes the end of the initialisers, which may be the same address.
pub(super) fn reads_its_dynamic(image: &Image) -> bool {
    let start = image.table(Table::Dynamic).unwrap_or_default().address;
    let arrays = [
        [elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ],
        [elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ],
    ];
    let ends_here = |[array, size]: [DynamicTag; 2]| {
        image
            .tag(array)?
            .checked_add(image.tag(size)?)
            .filter(|&it| it == start)
    };
    let mut versions = image.linkage.needs.iter().flat_map(|need| &need.versions);
    let is_unclear = image.interpreter().is_some_and(|path| {
        memmem::find(path, b"ld-musl").is_some()
            || arrays.into_iter().find_map(ends_here).is_some()
                && !versions.any(|it| it.name == b"GLIBC_2.34")
    });
    let addresses = start..start + 1;
    !is_unclear && (is_pointed_at(image, &addresses) || is_in_an_instruction(image, &addresses))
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
    for load in image.code_loads() {
        // gold puts the headers and the notes in front of the code, in one segment.
        let skipped = addresses.end.next_multiple_of(4).checked_sub(load.p_vaddr);
        let skipped = skipped.filter(|&it| it <= load.p_filesz).unwrap_or(0);
        let code = image.slice(load.p_offset + skipped..Image::segment_range(load).end);
        let start = load.p_vaddr + skipped;
        let is_found = match image.machine.e_machine {
            elf::EM_X86_64 => x86_64_refers_to(code, start, addresses),
            elf::EM_AARCH64 => aarch64_refers_to(code, start, addresses),
            _ => false,
        };
        if is_found {
            return true;
        }
    }
    false
}

/// An operand `[rip + distance]`: a ModRM byte of the form 00xxx101, and four bytes of distance. Throughout a
/// stretch of code, the distance's upper half has one of a few values.
fn x86_64_refers_to(code: &[u8], start: u64, addresses: &Range<u64>) -> bool {
    const STRETCH: usize = 1 << 16;
    const OPERAND: usize = 5;
    (0..code.len()).step_by(STRETCH).any(|from| {
        let stretch = &code[from..code.len().min(from + STRETCH + OPERAND)];
        let first = start + from as u64;
        let upper = |target: u64, next: u64| target.wrapping_sub(next).cast_signed() >> 16;
        (upper(addresses.start, first + stretch.len() as u64)..=upper(addresses.end, first)).any(
            |half| {
                let [low, high] = (half as u16).to_le_bytes();
                // Two zeros, or two of 0xff, may overlap the next two.
                let mut pairs = memmem::find_iter(stretch, &[low, high])
                    .into_owned()
                    .flat_map(|at| [at, at + 1]);
                pairs.any(|at| {
                    let Some(&[mod_rm, a, b, c, d]) =
                        stretch.get(..at + 2).and_then(<[u8]>::last_chunk)
                    else {
                        return false;
                    };
                    let next = first + at as u64 + 2;
                    mod_rm & 0xc7 == 0x05
                        && addresses.contains(
                            &next.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into()),
                        )
                })
            },
        )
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
