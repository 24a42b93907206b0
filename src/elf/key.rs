//! A name that is being looked up, with its hashes.

use std::cell::OnceCell;

const SEED: u32 = 5381;

/// A name with its hashes, so that a search through many files computes each once.
pub struct Key<'a> {
    pub name: &'a [u8],
    pub(super) gnu: u32,
    pub(super) sysv: OnceCell<u32>,
    /// It is known to be all of a string in some file's table, as `f` of `f.rocm` is not.
    pub(super) is_whole: bool,
}

impl<'a> Key<'a> {
    pub fn new(name: &'a [u8]) -> Self {
        Self {
            is_whole: false,
            ..Self::of_symbol(name, Self::gnu_hash(name))
        }
    }

    pub(super) fn of_symbol(name: &'a [u8], gnu: u32) -> Self {
        Self {
            name,
            gnu,
            sysv: OnceCell::new(),
            is_whole: true,
        }
    }

    /// `h * 33 + byte`, four bytes at a step: C++ names are long, and one step must wait for the last.
    pub fn gnu_hash(name: &[u8]) -> u32 {
        let (fours, rest) = name.as_chunks::<4>();
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add(u32::from(*byte));
        let hash = fours.iter().fold(SEED, |hash, four| {
            hash.wrapping_mul(33 * 33 * 33 * 33)
                .wrapping_add(four.iter().fold(0, step))
        });
        rest.iter().fold(hash, step)
    }
}

/// A name's GNU hash less its lowest bit, as .gnu.hash holds it for every export. Names that differ in
/// this differ, which spares a visit to the string table for all but a few.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameHash(pub u32);

impl NameHash {
    pub fn of(name: &[u8]) -> Self {
        Self(Key::gnu_hash(name) >> 1)
    }

    /// Short names differ only in the low bits of their hashes. Here the high bits depend on all.
    #[inline]
    pub fn spread(self) -> u64 {
        u64::from(self.0).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    /// Of the last byte, of the last two, and so on. Each follows from the one before.
    pub fn of_tails(text: &[u8]) -> impl Iterator<Item = Self> {
        let (mut sum, mut power) = (0u32, 1u32);
        text.iter().rev().map(move |&byte| {
            sum = sum.wrapping_add(power.wrapping_mul(byte.into()));
            power = power.wrapping_mul(33);
            Self(power.wrapping_mul(SEED).wrapping_add(sum) >> 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tail_has_the_hash_that_a_linker_gives_it() {
        let name = b"_ZN4llvm2cl6Option11addArgumentEv\xff";
        let tails = (0..name.len()).rev().map(|start| &name[start..]);
        let expected = tails.map(|tail| NameHash(object::elf::gnu_hash(tail) >> 1));
        assert!(NameHash::of_tails(name).eq(expected));
    }
}
