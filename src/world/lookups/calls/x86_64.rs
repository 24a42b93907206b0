//! Calls and addresses in x86-64 code. Nothing shows where an instruction starts, so any byte may.

use super::code::{Cpu, bytes_at, each_in_code};
use crate::elf::Image;

pub(super) const CPU: Cpu = Cpu {
    each_call,
    each_argument,
    // mov $-1, %rdi; or $-1, %rdi; push $-1 and pop %rdi
    rtld_next: &[
        b"\x48\xc7\xc7\xff\xff\xff\xff",
        b"\x48\x83\xcf\xff",
        b"\x6a\xff\x5f",
    ],
};

/// The other arguments, and a tail call's epilogue, may lie between.
const MOST_BETWEEN: u64 = 24;

fn each_call(image: &Image, visit: &mut dyn FnMut(u64, u64)) {
    let is_call = |&[opcode]: &[u8; 1]| (opcode & 0xfe == 0xe8) | (opcode == 0xff);
    each_in_code(image, is_call, |address| {
        if let Some(callee) = called_at(image, address) {
            visit(address, callee);
        }
    });
}

fn each_argument(image: &Image, visit: &mut dyn FnMut(u64, u64)) {
    // `lea` with a distance, to rax, rdx, rsi or rdi. Without optimisation, an argument passes through rax.
    let is_lea = |&[prefix, opcode, mode]: &[u8; 3]| {
        (prefix == 0x48) & (opcode == 0x8d) & ((mode & 0xef == 0x05) | (mode & 0xf7 == 0x35))
    };
    each_in_code(image, is_lea, |address| {
        let mut next = address + 7..address + 7 + MOST_BETWEEN;
        if let Some(callee) = next.find_map(|address| called_at(image, address))
            && let Some(argument) = target(image, address + 3)
        {
            visit(argument, callee);
        }
    });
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
