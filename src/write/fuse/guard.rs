//! The guard. Loaders honour one PT_GNU_RELRO, so the parts' vtables and GOTs would
//! stay writable. The guard runs before any part's initialiser, and protects them as the loader would have:
//! it rounds both ends down to a page, and calls `mprotect` directly.
//!
//! A table follows the code. Each entry is a start and an end, as distances from the entry, and a
//! zero ends it. The code begins with a landing pad, so CET and BTI marks stay true.

use object::elf;

use crate::edit::Fusion;
use crate::elf::Extent;
use crate::write::Places;

const ENTRY: u64 = 16;

#[rustfmt::skip]
const X86_64: [u8; 72] = [
    0xf3, 0x0f, 0x1e, 0xfa,                     //       endbr64
    0x4c, 0x8d, 0x05, 0x3d, 0x00, 0x00, 0x00,   //       lea   r8, [rip + table]
    0x49, 0x8b, 0x38,                           // next: mov   rdi, [r8]
    0x48, 0x85, 0xff,                           //       test  rdi, rdi
    0x74, 0x2d,                                 //       jz    done
    0x49, 0x8b, 0x70, 0x08,                     //       mov   rsi, [r8 + 8]
    0x4c, 0x01, 0xc7,                           //       add   rdi, r8
    0x4c, 0x01, 0xc6,                           //       add   rsi, r8
    0x48, 0x81, 0xe7, 0x00, 0xf0, 0xff, 0xff,   //       and   rdi, -4096
    0x48, 0x81, 0xe6, 0x00, 0xf0, 0xff, 0xff,   //       and   rsi, -4096
    0x48, 0x29, 0xfe,                           //       sub   rsi, rdi
    0xba, 0x01, 0x00, 0x00, 0x00,               //       mov   edx, PROT_READ
    0xb8, 0x0a, 0x00, 0x00, 0x00,               //       mov   eax, SYS_mprotect
    0x0f, 0x05,                                 //       syscall
    0x49, 0x83, 0xc0, 0x10,                     //       add   r8, 16
    0xeb, 0xcb,                                 //       jmp   next
    0xc3,                                       // done: ret
    0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc, 0xcc,
];

/// Pages have 4, 16 or 64 KB here. `mprotect` of no bytes changes nothing, and says EINVAL unless
/// its address is a multiple of the page, which tells the size.
#[rustfmt::skip]
const AARCH64: [u32; 24] = [
    0xd503_245f, //       bti   c
    0xd280_1c48, //       mov   x8, SYS_mprotect
    0xd281_000a, //       mov   x10, 2048
    0xd37f_f94a, // size: lsl   x10, x10, 1
    0xaa0a_03e0, //       mov   x0, x10
    0xd280_0001, //       mov   x1, 0
    0xd280_0022, //       mov   x2, PROT_READ
    0xd400_0001, //       svc   0
    0xb100_581f, //       cmn   x0, EINVAL
    0xfa40_0944, //       ccmp  x10, 0, 4, eq
    0x54ff_ff21, //       b.ne  size
    0xcb0a_03ea, //       neg   x10, x10
    0x1000_0189, //       adr   x9, table
    0xa940_0520, // next: ldp   x0, x1, [x9]
    0xb400_0120, //       cbz   x0, done
    0x8b09_0000, //       add   x0, x0, x9
    0x8b09_0021, //       add   x1, x1, x9
    0x8a0a_0000, //       and   x0, x0, x10
    0x8a0a_0021, //       and   x1, x1, x10
    0xcb00_0021, //       sub   x1, x1, x0
    0xd400_0001, //       svc   0
    0x9100_4129, //       add   x9, x9, 16
    0x17ff_fff7, //       b     next
    0xd65f_03c0, // done: ret
];

pub(super) fn code(fusion: &Fusion) -> Vec<u8> {
    if fusion.user().image.machine.e_machine == elf::EM_X86_64 {
        return X86_64.to_vec();
    }
    AARCH64.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(super) fn size(fusion: &Fusion, places: &Places) -> u64 {
    let entries = fusion.parts.len() + usize::from(places.reorder.is_some()) + 1;
    code(fusion).len() as u64 + ENTRY * entries as u64
}

/// `late` is what of our own is still written after the loader has protected the rest.
pub(super) fn encode(fusion: &Fusion, places: &Places, late: Option<Extent>) -> Vec<u8> {
    let mut ranges = Vec::new();
    for (part, shift) in fusion.parts.iter().zip(&places.shifts) {
        ranges.extend(
            part.image
                .relro()
                .map(|own| own.start + shift..own.end + shift),
        );
    }
    ranges.extend(late.map(Extent::addresses));
    let mut bytes = code(fusion);
    for range in ranges {
        let entry = places.guard.code + bytes.len() as u64;
        for address in [range.start, range.end] {
            bytes.extend(address.wrapping_sub(entry).to_le_bytes());
        }
    }
    bytes.resize(size(fusion, places) as usize, 0);
    bytes
}
