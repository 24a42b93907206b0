//! Calls and addresses in aarch64 code. An address is a page from `adrp` and a rest from `add` or `ldr`.

use super::code::{Callees, Cpu, Piece, Taken, bytes_at, find_in_code};
use crate::elf::Image;

pub(super) const CPU: Cpu = Cpu {
    calls_to,
    pieces,
    called_at,
    address_at,
    // mov x0, #-1
    rtld_next: &[b"\x00\x00\x80\x92"],
};

/// How many instructions may lie between the two halves of an address.
const AFTER_PAGE: u64 = 32;
const BTI: u32 = 0xd503_245f;

fn calls_to(image: &Image, callees: &Callees) -> Vec<u64> {
    let is_branch = |&[_, _, _, last]: &[u8; 4]| last & 0x7c == 0x14;
    find_in_code(image, is_branch, |place, _, calls| {
        if called_at(image, place).is_some_and(|it| callees.contains(&it)) {
            calls.push(place);
        }
    })
}

/// A `movz` and up to three `movk` fill a register, two letters at a time.
fn pieces(image: &Image) -> Vec<Piece> {
    const MOVZ: u32 = 0x5280_0000;
    const MOVK: u32 = 0x7280_0000;
    let mut words: Vec<(u64, [u8; 8], usize)> = Vec::new();
    let mut registers = [None; 32];
    let is_move = |&[_, _, third, last]: &[u8; 4]| (last & 0x5f == 0x52) & (third >= 0x80);
    let moves = find_in_code(image, is_move, |place, _, moves| {
        moves.extend(instruction(image, place).map(|word| (place, word)));
    });
    for (place, word) in moves {
        let letters = ((word >> 5) as u16).to_le_bytes();
        let (register, start) = (word as usize & 31, 2 * (word as usize >> 21 & 3));
        if word & MOVK == MOVZ {
            registers[register] = letters[0].is_ascii_graphic().then_some(words.len());
            words.extend(registers[register].map(|_| (place, [0; 8], 0)));
        }
        if let Some(index) = registers[register] {
            let (_, value, len) = &mut words[index];
            value[start..start + 2].copy_from_slice(&letters);
            *len = (*len).max(start + 2);
        }
    }
    let pieces = words
        .iter()
        .flat_map(|(place, value, len)| Piece::all_in(*place, &value[..*len]));
    pieces.collect()
}

fn address_at(image: &Image, place: u64) -> Option<Taken> {
    Some(Taken {
        address: made_at(image, place)?,
        next: place + 4,
        is_saved: matches!(instruction(image, place)? & 31, 19..=28),
    })
}

fn instruction(image: &Image, address: u64) -> Option<u32> {
    let bytes = bytes_at(image, address).first_chunk();
    bytes
        .filter(|_| address.is_multiple_of(4))
        .map(|&it| u32::from_le_bytes(it))
}

/// The address that an `adr`, an `add` or an `ldr` works out.
fn made_at(image: &Image, address: u64) -> Option<u64> {
    let word = instruction(image, address)?;
    let scale = match word >> 22 {
        0x244 => 1,
        0x3e5 => 8,
        _ if word & 0x9f00_0000 == 0x1000_0000 => {
            return address.checked_add_signed(distance(word));
        }
        _ => return None,
    };
    let adrp = 0x9000_0000 | word >> 5 & 31;
    let page = (1..=AFTER_PAGE).find_map(|steps| {
        let at = address.checked_sub(4 * steps)?;
        let word = instruction(image, at).filter(|word| word & 0x9f00_001f == adrp)?;
        (at & !0xfff).checked_add_signed(distance(word) << 12)
    });
    page?.checked_add(u64::from(word >> 10 & 0xfff) * scale)
}

/// The signed 21 bits of `adr` and `adrp`.
fn distance(word: u32) -> i64 {
    i64::from((word << 8).cast_signed() >> 11 & !3) | i64::from(word >> 29 & 3)
}

fn called_at(image: &Image, address: u64) -> Option<u64> {
    let word = instruction(image, address).filter(|word| word & 0x7c00_0000 == 0x1400_0000)?;
    let entry = address.checked_add_signed(((word << 6).cast_signed() >> 4).into())?;
    // An entry of the PLT has an `adrp`, and then loads x17 from the GOT.
    let load = entry
        + if instruction(image, entry)? == BTI {
            8
        } else {
            4
        };
    match instruction(image, load)? & 0xffc0_03ff {
        0xf940_0211 => made_at(image, load),
        _ => Some(entry),
    }
}
