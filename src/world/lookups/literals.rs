//! Which of some known texts does a file hold, though not as a C string?
//!
//! An optimiser cuts a literal into [`Pieces`]. Rust and Go keep theirs whole, but end to end. Nothing shows where
//! such a text ends, so it can be found only if we know what to look for.

use indexmap::IndexSet;
use memchr::memmem;

use super::pieces::{HALF_WORD, Pieces, WORD};
use crate::elf::{Image, NameHash, strings};
use crate::world::sieve::Sieve;

/// A shorter text turns up by chance, in code and within other words.
const SHORTEST: usize = 6;
const LONGEST: usize = 255;

/// The texts to look for.
pub(super) struct Literals<'a> {
    /// Each is sorted. The first has those that do not fill a word.
    lists: [Vec<&'a [u8]>; 2],
    starts: Sieve,
}

impl<'a> Literals<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::of_at_least(SHORTEST, texts)
    }

    /// For texts that a wrong guess costs little with, or that count only together with others.
    pub fn of_words(texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::of_at_least(HALF_WORD, texts)
    }

    fn of_at_least(shortest: usize, texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut texts = Vec::from_iter(texts);
        texts.retain(|text| (shortest..=LONGEST).contains(&text.len()));
        texts.sort_unstable();
        texts.dedup();
        let starts = Sieve::of(texts.iter().map(|text| start_of(text)));
        let (short, long) = texts.into_iter().partition(|text| text.len() < WORD);
        Self {
            lists: [short, long],
            starts,
        }
    }

    pub fn held_in(&self, pieces: &Pieces) -> IndexSet<&'a [u8]> {
        let mut held = IndexSet::new();
        if self.lists.iter().all(Vec::is_empty) {
            return held;
        }
        for first in pieces.starts().filter(|it| self.may_start(&it.letters)) {
            for (list, width) in self.lists.iter().zip([HALF_WORD, WORD]) {
                let texts = first
                    .letters
                    .get(..width)
                    .into_iter()
                    .flat_map(|start| starting_with(list, start));
                held.extend(texts.filter(|text| pieces.spell(first, text)));
            }
        }
        if has_counted_strings(pieces.image) {
            strings::in_constants(pieces.image, |bytes, stretch| {
                let texts = stretch.map(|at| &bytes[at..]);
                for text in texts.filter(|text| self.may_start(text)) {
                    held.extend(self.at_start_of(text));
                }
            });
        }
        held
    }

    #[inline]
    fn may_start(&self, bytes: &[u8]) -> bool {
        self.starts.may_have(start_of(bytes))
    }

    fn at_start_of(&self, bytes: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let list = |len: usize| &self.lists[usize::from(len >= WORD)];
        let starts = (SHORTEST..=bytes.len())
            .map(move |len| (len, starting_with(list(len), &bytes[..len]).next()));
        starts
            .take_while(|&(len, first)| first.is_some() || len < WORD)
            .filter_map(|(len, first)| first.filter(|text| text.len() == len))
    }
}

#[inline]
fn start_of(bytes: &[u8]) -> NameHash {
    NameHash(
        bytes
            .first_chunk()
            .map_or(0, |&four| u32::from_le_bytes(four)),
    )
}

fn starting_with<'a>(sorted: &[&'a [u8]], start: &[u8]) -> impl Iterator<Item = &'a [u8]> {
    let rest = &sorted[sorted.partition_point(|text| *text < start)..];
    rest.iter()
        .copied()
        .take_while(move |text| text.starts_with(start))
}

/// In a C library, a name amid other text is part of a message.
pub(super) fn has_counted_strings(image: &Image) -> bool {
    let is_rusts = match image.section_named(".comment").map(Image::section_range) {
        Some(range) => memmem::find(image.slice(range), b"rustc").is_some(),
        // Debian strips that section. Rust's library has paths such as "/rustc/HASH/library/std/src/rt.rs".
        None => {
            image
                .imports()
                .any(|it| it.name == b"_Unwind_GetIPInfo" || it.name == b"_Unwind_Backtrace")
                && strings::holds(image, b"library/std/src/")
        }
    };
    is_rusts || image.section_named(".go.buildinfo").is_some()
}
