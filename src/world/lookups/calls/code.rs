//! What the readers of each processor's code have in common.

use foldhash::HashSet;

use crate::elf::{Image, strings};

pub(super) type Callees = HashSet<u64>;

/// How to read one processor's code. A *callee* is the GOT's word through which a call or jump goes, itself
/// or by way of the PLT; or else its function.
pub(super) struct Cpu {
    /// Visits each place where a call of one of these callees may start.
    pub each_call: fn(&Image, &Callees, &mut dyn FnMut(u64)),
    pub called_at: fn(&Image, u64) -> Option<u64>,
    pub address_at: fn(&Image, u64) -> Option<Taken>,
    /// The instructions that set a call's first argument to RTLD_NEXT, which is -1.
    pub rtld_next: &'static [&'static [u8]],
}

/// An address that an instruction puts into a register, or loads a word from.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub address: u64,
    /// The place of the next instruction.
    pub next: u64,
    /// Calls leave that register as it is, so a loop's constants wait in it.
    pub is_saved: bool,
}

/// `visit` gets each address that passes the test, and the code from there on.
pub(super) fn each_in_code<const N: usize>(
    image: &Image,
    test: impl Fn(&[u8; N]) -> bool + Copy,
    mut visit: impl FnMut(u64, &[u8]),
) {
    for load in image.code_loads() {
        let ranges = vec![Image::segment_range(load)];
        strings::each_window(image, ranges, test, |code, at| {
            visit(load.p_vaddr + at as u64, &code[at..])
        });
    }
}

pub(in super::super) fn bytes_at(image: &Image, address: u64) -> &[u8] {
    image
        .rest_of_segment(address)
        .map_or(&[], |rest| image.read(rest))
}
