//! Literals that are no C string in the finished file.
//!
//! At -O2, GCC builds `std::string("acme_init")`, `char name[] = "acme_init"` and `strcat(path, "/backends")`
//! from pieces: 16 bytes that lie among the constants with no NUL, or 8 or 4 within instructions.
//! Rust and Go keep their literals whole, but end to end. Nothing shows where such a text ends, so it can be
//! found only if we know what to look for.

use std::ops::Range;

use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use crate::elf::strings;
use crate::elf::{Image, NameHash};
use crate::world::sieve::Sieve;

pub(super) const VECTOR: usize = 16;
pub(super) const WORD: usize = 8;
pub(super) const HALF_WORD: usize = 4;
/// A shorter text turns up by chance, in code and within other words.
const SHORTEST: usize = 6;
const LONGEST: usize = 255;
/// How many bytes of other instructions may lie between those that store one text.
const NEAR: usize = 128;
/// A `movabs` and a store take up to 18 bytes for a word.
const CODE_PER_BYTE: usize = 3;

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

    pub fn held_by(&self, image: &Image) -> IndexSet<&'a [u8]> {
        let mut held = IndexSet::new();
        if self.lists.iter().all(Vec::is_empty) {
            return held;
        }
        each_operand(image, |code, at| {
            if self.may_start(&code[at..]) {
                held.extend(self.stored_at(code, at));
            }
        });
        strings::in_constants(image, |bytes, stretch| {
            for at in stretch
                .step_by(WORD)
                .filter(|&at| self.may_start(&bytes[at..]))
            {
                held.extend(self.loaded_from(bytes, at));
            }
        });
        if has_counted_strings(image) {
            strings::in_constants(image, |bytes, stretch| {
                held.extend(self.starting_in(bytes, stretch));
            });
        }
        held
    }

    /// Those that start at any of these places, whatever follows them.
    pub fn starting_in(
        &self,
        bytes: &[u8],
        places: Range<usize>,
    ) -> impl Iterator<Item = &'a [u8]> {
        let texts = places.map(|at| &bytes[at..]);
        texts
            .filter(|text| self.may_start(text))
            .flat_map(|text| self.at_start_of(text))
    }

    #[inline]
    fn may_start(&self, bytes: &[u8]) -> bool {
        self.starts.may_have(start_of(bytes))
    }

    /// The texts whose first piece is here, and whose others are near. LLVM's "ProfileSummary" is no sign of
    /// `ProfileSummaryHotCount`.
    fn stored_at(&self, code: &[u8], at: usize) -> Vec<&'a [u8]> {
        let mut stored = Vec::new();
        for (list, width) in self.lists.iter().zip([HALF_WORD, WORD]) {
            let Some(first) = code.get(at..at + width) else {
                continue;
            };
            stored.extend(starting_with(list, first).filter(|text| {
                let reach = NEAR + CODE_PER_BYTE * text.len();
                let near = &code[at.saturating_sub(reach)..code.len().min(at + reach)];
                // An odd rest is stored as 4, 2 and 1, or as a word that overlaps the one before.
                let mut pieces = text.chunks(width).map(|it| &it[..1 << it.len().ilog2()]);
                pieces.all(|piece| memmem::find(near, piece).is_some())
            }));
        }
        stored
    }

    /// The texts that a constant starts with: one that fills a word, or one that goes on up to the end of a vector.
    /// What goes on to any other place is an ordinary string.
    fn loaded_from(&self, bytes: &[u8], at: usize) -> impl Iterator<Item = &'a [u8]> {
        let rest = &bytes[at..];
        let can_start = rest.len() >= WORD && (at.is_multiple_of(VECTOR) || bytes[at - 1] == 0);
        let list = if can_start { &self.lists[1][..] } else { &[] };
        starting_with(list, &rest[..WORD.min(rest.len())]).filter(move |text| {
            let same = text
                .iter()
                .zip(rest)
                .take_while(|(one, other)| one == other)
                .count();
            text.len() == WORD || same >= VECTOR && (at + same).is_multiple_of(VECTOR)
        })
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

/// Calls `visit` with the code, and each place in it where a `mov` may have its immediate operand.
pub(super) fn each_operand(image: &Image, mut visit: impl FnMut(&[u8], usize)) {
    match image.machine.e_machine {
        elf::EM_X86_64 => each_x86_operand(image, visit),
        elf::EM_AARCH64 => {
            let words = aarch64_operands(image);
            (0..words.len()).for_each(|index| visit(words.as_flattened(), index * WORD));
        }
        _ => {}
    }
}

/// A `movz` and up to three `movk` fill a register, two letters at a time. These are the values, in the order of the code.
fn aarch64_operands(image: &Image) -> Vec<[u8; WORD]> {
    const MOVZ: u32 = 0x5280_0000;
    const MOVK: u32 = 0x7280_0000;
    let mut words = Vec::new();
    let mut registers = [None; 32];
    let is_move = |&[_, _, third, last]: &[u8; 4]| (last & 0x5f == 0x52) & (third >= 0x80);
    strings::each_window(image, code(image), is_move, |code, at| {
        let Some(&bytes) = code[at..].first_chunk().filter(|_| at.is_multiple_of(4)) else {
            return;
        };
        let instruction = u32::from_le_bytes(bytes);
        let letters = ((instruction >> 5) as u16).to_le_bytes();
        let (register, place) = (
            instruction as usize & 31,
            2 * (instruction as usize >> 21 & 3),
        );
        if instruction & MOVK == MOVZ {
            registers[register] = letters[0].is_ascii_graphic().then_some(words.len());
            words.extend(registers[register].map(|_| [0; WORD]));
        }
        if let Some(index) = registers[register] {
            words[index][place..place + 2].copy_from_slice(&letters);
        }
    });
    words
}

fn code(image: &Image) -> Vec<Range<u64>> {
    image.code_loads().map(Image::segment_range).collect()
}

fn each_x86_operand(image: &Image, mut visit: impl FnMut(&[u8], usize)) {
    const STORE: u8 = 0xc7;
    let is_move = |&[first, next]: &[u8; 2]| {
        (first & 0xfe == 0x48) & (next & 0xf8 == 0xb8) | (first == STORE) & (next & 0x38 == 0)
    };
    strings::each_window(image, code(image), is_move, |code, at| {
        // A store has a byte for its mode, perhaps one for an index, and an offset of 0, 1 or 4.
        let distance = match code[at..] {
            [STORE, mode, ..] => {
                2 + usize::from(mode & 7 == 4) + [0, 1, 4, 0][usize::from(mode >> 6)]
            }
            _ => 2,
        };
        if at + distance < code.len() {
            visit(code, at + distance);
        }
    });
}

/// Calls `visit` with each aligned 16 bytes of the constants, and with all that follows them.
pub(super) fn each_vector<'a>(image: &'a Image, mut visit: impl FnMut(&'a [u8], &'a [u8])) {
    strings::in_constants(image, |bytes, stretch| {
        let starts = stretch.step_by(VECTOR);
        for (vector, after) in starts.filter_map(|at| bytes[at..].split_at_checked(VECTOR)) {
            visit(vector, after);
        }
    });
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
