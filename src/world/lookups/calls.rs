//! The strings that x86-64 code hands to `dlsym`, or to a small function of its own that calls that.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into a register a few instructions before the call.

use foldhash::HashSet;
use indexmap::IndexSet;
use object::elf;

use super::strings;
use crate::elf::{Image, SymbolId, string_at};

/// The other arguments, and a tail call's epilogue, may lie between.
const MOST_BETWEEN: u64 = 24;
/// A larger function does more with its arguments than look one up.
const LARGEST_WRAPPER: u64 = 512;

pub(super) fn names_for_dlsym(image: &Image) -> IndexSet<&[u8]> {
    let mut names = IndexSet::new();
    if image.machine.e_machine != elf::EM_X86_64 {
        return names;
    }
    let mut callees = slots(image, |symbol| {
        matches!(image.symbol(symbol).name, b"dlsym" | b"dlvsym")
    });
    if callees.is_empty() {
        return names;
    }
    let wrappers = wrappers(image, &callees);
    callees.extend(slots(image, |symbol| {
        wrappers.contains(&image.unnamed_symbol(symbol).entry.st_value)
    }));
    callees.extend(wrappers);

    // `lea` with a distance, to rax, rdx, rsi or rdi. Without optimisation, an argument passes through rax.
    let is_lea = |&[prefix, opcode, mode]: &[u8; 3]| {
        (prefix == 0x48) & (opcode == 0x8d) & ((mode & 0xef == 0x05) | (mode & 0xf7 == 0x35))
    };
    each_in_code(image, is_lea, |address| {
        let mut next = address + 7..address + 7 + MOST_BETWEEN;
        let callee = next.find_map(|address| called_at(image, address));
        if callee.is_some_and(|callee| callees.contains(&callee)) {
            names.extend(
                target(image, address + 3).and_then(|text| string_at(bytes_at(image, text), 0)),
            );
        }
    });
    image.file.release();
    names
}

/// The GOT's words for some symbols.
fn slots(image: &Image, is_wanted: impl Fn(SymbolId) -> bool) -> HashSet<u64> {
    let relocations = image
        .symbolic_relocations()
        .filter(|it| is_wanted(SymbolId::of(it)));
    relocations.map(|it| it.r_offset).collect()
}

/// The small functions that call through one of these slots. The unwind tables tell where functions start.
fn wrappers(image: &Image, slots: &HashSet<u64>) -> HashSet<u64> {
    let mut wrappers = HashSet::default();
    let Ok(Some(unwind)) = image.unwind() else {
        return wrappers;
    };
    let is_call = |&[opcode]: &[u8; 1]| (opcode & 0xfe == 0xe8) | (opcode == 0xff);
    each_in_code(image, is_call, |address| {
        if called_at(image, address).is_some_and(|callee| slots.contains(&callee)) {
            let (before, after) = unwind
                .index
                .split_at(unwind.index.partition_point(|it| it.function <= address));
            let end = after.first().map_or(address, |next| next.function);
            let start = before.last().map(|own| own.function);
            wrappers.extend(start.filter(|&start| end.saturating_sub(start) <= LARGEST_WRAPPER));
        }
    });
    wrappers
}

fn each_in_code<const N: usize>(
    image: &Image,
    test: impl Fn(&[u8; N]) -> bool + Copy,
    mut visit: impl FnMut(u64),
) {
    for load in image
        .loads()
        .filter(|load| load.p_flags.contains(elf::PF_X))
    {
        let ranges = vec![Image::segment_range(load)];
        strings::each_window(image, ranges, test, |_, at| visit(load.p_vaddr + at as u64));
    }
}

fn bytes_at(image: &Image, address: u64) -> &[u8] {
    image
        .rest_of_segment(address)
        .map_or(&[], |rest| image.read(rest))
}

/// Where the 32-bit distance leads with which an instruction ends.
fn target(image: &Image, operand: u64) -> Option<u64> {
    let distance = i32::from_le_bytes(*bytes_at(image, operand).first_chunk()?);
    (operand + 4).checked_add_signed(distance.into())
}

/// The GOT's word through which a call or jump goes, itself or by way of the PLT; or else its function.
fn called_at(image: &Image, address: u64) -> Option<u64> {
    match bytes_at(image, address) {
        [0xff, 0x15 | 0x25, ..] => target(image, address + 2),
        [0xe8 | 0xe9, ..] => {
            let entry = target(image, address + 1)?;
            // An entry of the PLT may start with `endbr64`, and mold's with a `mov` as well.
            let code = bytes_at(image, entry).get(..12)?;
            match code.windows(2).position(|pair| pair == b"\xff\x25") {
                Some(jump) => target(image, entry + jump as u64 + 2),
                None => Some(entry),
            }
        }
        _ => None,
    }
}
