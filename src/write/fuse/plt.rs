//! Lazy calls. The loader serves one lazy table in a file, and each part's PLT numbers its calls
//! from zero.
//!
//! A call keeps its slot in its part's GOT, so a bound call costs what it did. Until then the slot
//! leads to a stub here, which gives the loader the call's number in the joined table.

use object::elf;

use crate::edit::Fusion;

/// The words at DT_PLTGOT. The loader puts its handle into the second, and its resolver into the third.
pub(super) const GOT_SIZE: u64 = 24;
const HEADER: u64 = 32;
const STUB: u64 = 16;

pub(super) fn count(fusion: &Fusion) -> u64 {
    let mut count = 0;
    for (id, part) in fusion.parts.iter_enumerated() {
        if !part.lazy_slots.is_empty() {
            let relocations = part.image.symbolic_relocations();
            count += relocations.filter_map(|r| fusion.lazy_call(id, &r)).count();
        }
    }
    count as u64
}

/// Where a call's stub lies, from the start of the code.
pub(super) fn stub(number: u64) -> u64 {
    HEADER + STUB * number
}

pub(super) fn encode(fusion: &Fusion, count: u64, code: u64, got: u64) -> Vec<u8> {
    if fusion.user().image.machine.e_machine == elf::EM_X86_64 {
        return x86_64(count, code, got);
    }
    let words = aarch64(count, code, got);
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn x86_64(count: u64, code: u64, got: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let relative = |bytes: &mut Vec<u8>, opcode: &[u8], target: u64| {
        bytes.extend(opcode);
        let next = code + bytes.len() as u64 + 4;
        bytes.extend((target.wrapping_sub(next) as u32).to_le_bytes());
    };
    relative(&mut bytes, &[0xff, 0x35], got + 8); // push [got + 8]
    relative(&mut bytes, &[0xff, 0x25], got + 16); // jmp [got + 16]
    for number in 0..count {
        bytes.resize(stub(number) as usize, 0xcc);
        bytes.extend([0xf3, 0x0f, 0x1e, 0xfa, 0x68]); // endbr64; push number
        bytes.extend((number as u32).to_le_bytes());
        relative(&mut bytes, &[0xe9], code); // jmp header
    }
    bytes
}

/// The resolver works the number out from the address that the slot would have in one GOT.
fn aarch64(count: u64, code: u64, got: u64) -> Vec<u32> {
    let pages = (got >> 12).wrapping_sub(code >> 12) as u32;
    let mut words = vec![
        0x9000_0011 | (pages & 3) << 29 | (pages >> 2 & 0x7_ffff) << 5, // adrp x17, got
        0x9100_0231 | (got as u32 & 0xfff) << 10,                       // add x17, x17, :lo12:got
        0x8b10_0e30,                                                    // add x16, x17, x16, lsl 3
        0x9100_6210,                                                    // add x16, x16, 24
        0xa9bf_7bf0,                                                    // stp x16, x30, [sp, -16]!
        0x9100_4230,                                                    // add x16, x17, 16
        0xf940_0211,                                                    // ldr x17, [x16]
        0xd61f_0220,                                                    // br x17
    ];
    for number in 0..count as u32 {
        let back = (words.len() as u32 + 3).wrapping_neg();
        words.extend([
            0xd503_245f,                          // bti c
            0xd280_0010 | (number & 0xffff) << 5, // movz x16, number
            0xf2a0_0010 | (number >> 16) << 5,    // movk x16, number, lsl 16
            0x1400_0000 | back & 0x3ff_ffff,      // b header
        ]);
    }
    words
}
