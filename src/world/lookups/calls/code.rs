//! What the readers of each processor's code have in common.

use foldhash::HashSet;
use smallvec::SmallVec;

use super::super::templates::VECTOR;
use crate::elf::{Image, strings};

pub(super) type Callees = HashSet<u64>;

/// How to read one processor's code. A *callee* is the GOT's word through which a call or jump goes, itself
/// or by way of the PLT; or else its function.
pub(super) struct Cpu {
    /// The places where a call of one of these callees starts.
    pub calls_to: fn(&Image, &Callees) -> Vec<u64>,
    pub pieces: fn(&Image) -> Vec<Piece>,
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

/// Letters that an instruction holds or loads.
pub(in super::super) struct Piece {
    /// The address of its instruction.
    pub at: u64,
    pub letters: SmallVec<[u8; VECTOR]>,
    /// A NUL follows them.
    pub is_last: bool,
}

impl Piece {
    /// In an array of names, one may start in the middle of a vector.
    pub(super) fn all_in(at: u64, operand: &[u8]) -> impl Iterator<Item = Self> {
        let is_text = |byte: &u8| *byte == 0 || *byte == b' ' || byte.is_ascii_graphic();
        let texts = operand.split_inclusive(|&byte| byte == 0);
        texts
            .filter(move |it| it[0] != 0 && it.iter().all(is_text))
            .map(move |text| {
                let letters = text.strip_suffix(b"\0");
                Self {
                    at,
                    letters: letters.unwrap_or(text).into(),
                    is_last: letters.is_some(),
                }
            })
    }
}

/// `find` gets each address that passes the test, and the code from there on. What it adds comes in the code's order.
pub(super) fn find_in_code<T: Send, const N: usize>(
    image: &Image,
    test: impl Fn(&[u8; N]) -> bool + Copy + Sync,
    find: impl Fn(u64, &[u8], &mut Vec<T>) + Sync,
) -> Vec<T> {
    let found = image.code_loads().flat_map(|load| {
        strings::find_at_windows(
            image,
            Image::segment_range(load),
            test,
            |code, at, found| find(load.p_vaddr + at as u64, &code[at..], found),
        )
    });
    found.collect()
}

pub(in super::super) fn bytes_at(image: &Image, address: u64) -> &[u8] {
    image
        .rest_of_segment(address)
        .map_or(&[], |rest| image.read(rest))
}
