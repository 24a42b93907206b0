//! Calls and addresses in x86-64 code. Nothing shows where an instruction starts, so any byte may.

use super::code::{Callees, Cpu, Piece, Taken, bytes_at, find_in_code};
use crate::elf::Image;

pub(super) const CPU: Cpu = Cpu {
    calls_to,
    pieces,
    called_at,
    address_at,
    // mov $-1, %rdi; or $-1, %rdi; push $-1 and pop %rdi
    rtld_next: &[
        b"\x48\xc7\xc7\xff\xff\xff\xff",
        b"\x48\x83\xcf\xff",
        b"\x6a\xff\x5f",
    ],
};

/// An entry of the PLT may start with `endbr64`, and mold's with a `mov` as well.
const BEFORE_JUMP: u64 = 10;

/// To look at each call's target would bring all the code into memory, so the entries of the PLT are found first.
fn calls_to(image: &Image, callees: &Callees) -> Vec<u64> {
    let is_jump = |&[opcode, mode]: &[u8; 2]| (opcode == 0xff) & (mode == 0x25);
    let entries = find_in_code(image, is_jump, |place, code, entries| {
        if target_in(code, place, 2).is_some_and(|slot| callees.contains(&slot)) {
            entries.extend(place.saturating_sub(BEFORE_JUMP)..=place);
        }
    });
    let targets = Callees::from_iter(callees.iter().copied().chain(entries));
    let is_call = |&[opcode, mode]: &[u8; 2]| {
        (opcode & 0xfe == 0xe8) | (opcode == 0xff) & ((mode == 0x15) | (mode == 0x25))
    };
    find_in_code(image, is_call, |place, code, calls| {
        let operand = if code[0] == 0xff { 2 } else { 1 };
        if target_in(code, place, operand).is_some_and(|it| targets.contains(&it))
            && called_at(image, place).is_some_and(|it| callees.contains(&it))
        {
            calls.push(place);
        }
    })
}

/// Those of each immediate word or half word, and of each constant that is loaded.
fn pieces(image: &Image) -> Vec<Piece> {
    const STORE: u8 = 0xc7;
    let is_move = |&[first, opcode, mode]: &[u8; 3]| {
        let is_vector = ((first == 0x0f) | (first & 0xfb == 0xf8))
            & ((opcode == 0x10) | (opcode == 0x28))
            | (opcode == 0x6f);
        let is_word = (first & 0xfb == 0x48) & (opcode == 0x8b) | (opcode == 0x7e);
        (first & 0xfe == 0x48) & (opcode & 0xf8 == 0xb8)
            | (first == STORE) & (opcode & 0x38 == 0)
            | (is_vector | is_word) & (mode & 0xc7 == 0x05)
    };
    find_in_code(image, is_move, |place, code, pieces| {
        let loaded = || target_in(code, place, 3).map_or(&[][..], |it| bytes_at(image, it));
        let operand = match *code {
            // A store has a byte for its mode, perhaps one for an index, and an offset of 0, 1 or 4.
            [STORE, mode, ..] if mode & 0x38 == 0 => {
                let skipped = 2 + usize::from(mode & 7 == 4) + [0, 1, 4, 0][usize::from(mode >> 6)];
                code.get(skipped..skipped + 4)
            }
            [_, 0xb8..=0xbf, ..] => code.get(2..10),
            [_, 0x8b | 0x7e, ..] => loaded().get(..8),
            // The prefixes of AVX and AVX-512 end with the vector's length.
            [0xfc..=0xfe | 0x28, ..] => loaded().get(..32),
            [0x48, ..] => loaded().get(..64),
            _ => loaded().get(..16),
        };
        pieces.extend(Piece::all_in(place, operand.unwrap_or_default()));
    })
}

/// `lea` or `mov`, with a distance.
fn address_at(image: &Image, place: u64) -> Option<Taken> {
    let &[prefix @ (0x48 | 0x4c), 0x8d | 0x8b, mode, ..] = bytes_at(image, place) else {
        return None;
    };
    let register = (prefix & 4) << 1 | mode >> 3;
    Some(Taken {
        address: target(image, place + 3).filter(|_| mode & 0xc7 == 0x05)?,
        next: place + 7,
        is_saved: matches!(register, 3 | 5 | 12..),
    })
}

/// Where the 32-bit distance leads with which an instruction ends.
fn target(image: &Image, operand: u64) -> Option<u64> {
    target_in(bytes_at(image, operand), operand, 0)
}

/// The same, for a distance that starts `skip` bytes into the code at `place`.
#[inline]
fn target_in(code: &[u8], place: u64, skip: usize) -> Option<u64> {
    let distance = i32::from_le_bytes(*code.get(skip..)?.first_chunk()?);
    (place + skip as u64 + 4).checked_add_signed(distance.into())
}

fn called_at(image: &Image, address: u64) -> Option<u64> {
    match bytes_at(image, address) {
        [0xff, 0x15 | 0x25, ..] => target(image, address + 2),
        [0xe8 | 0xe9, ..] => {
            let entry = target(image, address + 1)?;
            let code = bytes_at(image, entry).get(..BEFORE_JUMP as usize + 2)?;
            match code.windows(2).position(|pair| pair == b"\xff\x25") {
                Some(jump) => target(image, entry + jump as u64 + 2),
                None => Some(entry),
            }
        }
        _ => None,
    }
}
