//! Code for a file whose parts end in another order after `dlopen` than in a linked program.
//!
//! Such a file has a second array of finalisers. This initialiser runs before the guard, and copies
//! it over the first if the file was opened. glibc does not say so, but it passes `argv`, which
//! lies at the top of the first stack. At start-up only two small frames lie below it, of under 250
//! bytes together. `dlopen` adds several with a `jmp_buf` each, over 1,000 bytes.
//!
//! Three words follow the code: the two arrays, as distances from the first word, and their length.

use object::elf;

use crate::edit::Fusion;
use crate::elf::Extent;

pub(super) const TABLE: u64 = 64;
pub(super) const SIZE: u64 = TABLE + 24;

#[rustfmt::skip]
const X86_64: [u8; 44] = [
    0xf3, 0x0f, 0x1e, 0xfa,                     //       endbr64
    0x48, 0x29, 0xe6,                           //       sub   rsi, rsp
    0x48, 0x81, 0xfe, 0x80, 0x02, 0x00, 0x00,   //       cmp   rsi, 640
    0x72, 0x1b,                                 //       jb    done
    0x4c, 0x8d, 0x05, 0x29, 0x00, 0x00, 0x00,   //       lea   r8, [rip + table]
    0x49, 0x8b, 0x30,                           //       mov   rsi, [r8]
    0x49, 0x8b, 0x78, 0x08,                     //       mov   rdi, [r8 + 8]
    0x49, 0x8b, 0x48, 0x10,                     //       mov   rcx, [r8 + 16]
    0x4c, 0x01, 0xc6,                           //       add   rsi, r8
    0x4c, 0x01, 0xc7,                           //       add   rdi, r8
    0xf3, 0x48, 0xa5,                           //       rep movsq
    0xc3,                                       // done: ret
];

#[rustfmt::skip]
const AARCH64: [u32; 15] = [
    0xd503_245f, //       bti   c
    0x9100_03e9, //       mov   x9, sp
    0xcb09_0021, //       sub   x1, x1, x9
    0xf10a_003f, //       cmp   x1, 640
    0x5400_0143, //       b.lo  done
    0x1000_0169, //       adr   x9, table
    0xa940_0121, //       ldp   x1, x0, [x9]
    0xf940_0922, //       ldr   x2, [x9, 16]
    0x8b09_0021, //       add   x1, x1, x9
    0x8b09_0000, //       add   x0, x0, x9
    0xf840_8423, // next: ldr   x3, [x1], 8
    0xf800_8403, //       str   x3, [x0], 8
    0xf100_0442, //       subs  x2, x2, 1
    0x54ff_ffa1, //       b.ne  next
    0xd65f_03c0, // done: ret
];

pub(super) fn encode(fusion: &Fusion, code: u64, from: Extent, to: Extent) -> Vec<u8> {
    let mut bytes = if fusion.user().image.machine.e_machine == elf::EM_X86_64 {
        X86_64.to_vec()
    } else {
        AARCH64.iter().flat_map(|word| word.to_le_bytes()).collect()
    };
    bytes.resize(TABLE as usize, 0);
    let table = code + TABLE;
    for word in [from.address - table, to.address - table, to.size / 8] {
        bytes.extend(word.to_le_bytes());
    }
    bytes
}
