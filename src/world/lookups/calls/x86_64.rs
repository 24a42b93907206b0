//! Calls and addresses in x86-64 code. Nothing shows where an instruction starts, so any byte may.

use super::code::{Cpu, Taken, bytes_at, each_in_code};
use crate::elf::Image;

pub(super) const CPU: Cpu = Cpu {
    each_call,
    called_at,
    address_at,
    // mov $-1, %rdi; or $-1, %rdi; push $-1 and pop %rdi
    rtld_next: &[
        b"\x48\xc7\xc7\xff\xff\xff\xff",
        b"\x48\x83\xcf\xff",
        b"\x6a\xff\x5f",
    ],
};

fn each_call(image: &Image, visit: &mut dyn FnMut(u64)) {
    let is_call = |&[opcode, mode]: &[u8; 2]| {
        (opcode & 0xfe == 0xe8) | (opcode == 0xff) & ((mode == 0x15) | (mode == 0x25))
    };
    each_in_code(image, is_call, visit);
}

/// Calls `visit` with the bytes from which each `movdqa` loads, whichever prefix it has.
pub(in super::super) fn each_loaded_vector(image: &Image, mut visit: impl FnMut(&[u8])) {
    let is_load = |&[opcode, mode]: &[u8; 2]| (opcode == 0x6f) & (mode & 0xc7 == 0x05);
    each_in_code(image, is_load, |place| {
        visit(target(image, place + 2).map_or(&[], |address| bytes_at(image, address)))
    });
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
    let distance = i32::from_le_bytes(*bytes_at(image, operand).first_chunk()?);
    (operand + 4).checked_add_signed(distance.into())
}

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
