//! A name that is being looked up, with its hashes.

use std::cell::OnceCell;

/// A name with its hashes, so that a search through many files computes each once.
pub struct Key<'a> {
    pub name: &'a [u8],
    pub(super) gnu: u32,
    pub(super) sysv: OnceCell<u32>,
}

impl<'a> Key<'a> {
    pub fn new(name: &'a [u8]) -> Self {
        Self::with_hash(name, Self::gnu_hash(name))
    }

    pub(super) fn with_hash(name: &'a [u8], gnu: u32) -> Self {
        Self {
            name,
            gnu,
            sysv: OnceCell::new(),
        }
    }

    /// `h * 33 + byte`, four bytes at a step: C++ names are long, and one step must wait for the last.
    pub fn gnu_hash(name: &[u8]) -> u32 {
        let (fours, rest) = name.as_chunks::<4>();
        let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add(u32::from(*byte));
        let hash = fours.iter().fold(5381u32, |hash, four| {
            hash.wrapping_mul(33 * 33 * 33 * 33)
                .wrapping_add(four.iter().fold(0, step))
        });
        rest.iter().fold(hash, step)
    }
}
