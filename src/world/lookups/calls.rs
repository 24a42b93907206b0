//! The strings that x86-64 code hands straight to `dlsym`.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into the second argument's register, a few instructions before the call.

use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use crate::elf::{Image, SymbolId, string_at};

/// `lea rsi, [rip + distance]`
const SECOND_ARGUMENT: &[u8] = b"\x48\x8d\x35";
/// The other arguments, and a tail call's epilogue, may lie between.
const MOST_BETWEEN: u64 = 24;

pub(super) fn names_for_dlsym(image: &Image) -> IndexSet<&[u8]> {
    let mut names = IndexSet::new();
    if image.machine.e_machine != elf::EM_X86_64 {
        return names;
    }
    let Some(dlsym) = image.imports().find(|symbol| symbol.name == b"dlsym") else {
        return names;
    };
    let relocations = image
        .symbolic_relocations()
        .filter(|it| SymbolId::of(it) == dlsym.index);
    let slots: Vec<u64> = relocations.map(|it| it.r_offset).collect();
    for load in image
        .loads()
        .filter(|load| load.p_flags.contains(elf::PF_X))
    {
        for found in memmem::find_iter(image.slice(Image::segment_range(load)), SECOND_ARGUMENT) {
            let operand = load.p_vaddr + (found + SECOND_ARGUMENT.len()) as u64;
            let mut next = operand + 4..operand + 4 + MOST_BETWEEN;
            let callee = next.find_map(|address| slot_called_at(image, address));
            if callee.is_some_and(|slot| slots.contains(&slot)) {
                names.extend(
                    target(image, operand).and_then(|text| string_at(bytes_at(image, text), 0)),
                );
            }
        }
    }
    image.file.release();
    names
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

/// The GOT's word through which a call or jump goes, itself or by way of the PLT.
fn slot_called_at(image: &Image, address: u64) -> Option<u64> {
    match bytes_at(image, address) {
        [0xff, 0x15 | 0x25, ..] => target(image, address + 2),
        [0xe8 | 0xe9, ..] => {
            // An entry may start with `endbr64`, and mold's with a `mov` as well.
            let entry = target(image, address + 1)?;
            let jump = memmem::find(bytes_at(image, entry).get(..12)?, b"\xff\x25")?;
            target(image, entry + jump as u64 + 2)
        }
        _ => None,
    }
}
