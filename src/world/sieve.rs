//! A Bloom filter over names. It fits the processor's cache, as a hash map of libLLVM's names does not.

use crate::elf::NameHash;

const NAMES_IN_A_WORD: usize = 4;

pub struct Sieve(Vec<u64>);

impl Sieve {
    pub fn of(hashes: impl ExactSizeIterator<Item = NameHash>) -> Self {
        let mut sieve = Self(vec![
            0;
            (hashes.len() / NAMES_IN_A_WORD).next_power_of_two()
        ]);
        for hash in hashes {
            let (word, bits) = sieve.place(hash);
            sieve.0[word] |= bits;
        }
        sieve
    }

    /// Of the other names, fewer than one in a hundred pass too.
    #[inline]
    pub fn may_have(&self, hash: NameHash) -> bool {
        let (word, bits) = self.place(hash);
        self.0[word] & bits == bits
    }

    #[inline]
    fn place(&self, hash: NameHash) -> (usize, u64) {
        let spread = hash.spread();
        let word = (spread >> 24) as usize & (self.0.len() - 1);
        (
            word,
            1 << (spread >> 58) | 1 << (spread >> 52 & 63) | 1 << (spread >> 46 & 63),
        )
    }
}
