//! The names that an edit would take away, and the strings of a file that end with one.
//!
//! libLLVM has 45,000, and reading each would take longer than reading the strings. So they are known by the
//! hashes that their files hold, and only the few C names are read.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use indexmap::IndexSet;
use memchr::memmem;
use oxc_index::IndexVec;

use super::literals::Literals;
use super::pieces::Pieces;
use super::templates::as_glob;
use crate::edit::{DistributionId, FileId};
use crate::elf::strings::{self, is_word};
use crate::elf::{Image, NameHash, SymbolId};
use crate::name::Glob;
use crate::world::namesakes::Place;
use crate::world::sieve::Sieve;

/// A name of this length does not end a sentence by chance.
const DISTINCTIVE: usize = 6;
/// Each tail that passes the sieve is hashed again, which would take quadratic time in a long run of letters.
const LONGEST: usize = 1 << 16;
/// A shorter name, such as the `d` of "%d", counts only as a whole string.
const SHORTEST_TAIL: usize = 3;

/// "get_%s" would stand for half of any library. A second blank, as in "sane_%s_%s", counts for two letters.
const FEWEST_IN_TEMPLATE: usize = 6;
const LONGEST_TEMPLATE: usize = 128;

/// By byte. A table takes no branch.
const IS_IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < u8::MAX {
        table[byte as usize] = is_word(byte) || byte == b'.';
        byte += 1;
    }
    table
};

/// The definitions that one file stands to lose.
pub struct Stake<'a> {
    pub image: &'a Image,
    pub label: &'a Path,
    pub distribution: Option<DistributionId>,
    /// It is a private copy from outside, so only the set uses it.
    pub is_copy: bool,
    pub symbols: Vec<SymbolId>,
}

/// All the names at stake, so that one pass over a file finds any of them.
pub(super) struct Names<'s, 'a> {
    stakes: &'s IndexVec<FileId, Stake<'a>>,
    sieve: Sieve,
    /// The last few bytes of each C name. Most strings end otherwise, and need not be read any further.
    endings: Sieve,
    ending_len: usize,
    /// The C names of each file, and of all.
    pub unmangled: IndexVec<FileId, Vec<&'a [u8]>>,
    plain: Vec<&'a [u8]>,
    literals: OnceLock<Literals<'a>>,
    mangled: OnceLock<Literals<'a>>,
    /// `plain` by their starts, and by their ends.
    sorted: OnceLock<[Vec<&'a [u8]>; 2]>,
}

/// Where some of the names are defined.
pub(super) struct Places<'s, 'a> {
    stakes: &'s IndexVec<FileId, Stake<'a>>,
    by_hash: Vec<(NameHash, Place)>,
}

fn hashes(stakes: &IndexVec<FileId, Stake>) -> impl Iterator<Item = (NameHash, Place)> {
    stakes
        .iter_enumerated()
        .flat_map(|(file, Stake { image, symbols, .. })| {
            symbols.iter().map(move |&symbol| {
                (
                    image.name_hash(&image.unnamed_symbol(symbol)),
                    Place { file, symbol },
                )
            })
        })
}

impl<'s, 'a> Names<'s, 'a> {
    pub fn of(stakes: &'s IndexVec<FileId, Stake<'a>>) -> Self {
        let unmangled = |Stake { image, symbols, .. }: &Stake<'a>| {
            let indices = image.unmangled(symbols);
            Vec::from_iter(image.symbols_at(&indices).map(|symbol| symbol.name))
        };
        let (sieve, unmangled) = rayon::join(
            || Sieve::of(Vec::from_iter(hashes(stakes).map(|(hash, _)| hash)).into_iter()),
            || IndexVec::<FileId, _>::from_iter(stakes.iter().map(unmangled)),
        );
        let plain = unmangled.raw.concat();
        let ending_len = plain
            .iter()
            .fold(size_of::<u32>(), |len, name| len.min(name.len()));
        Self {
            stakes,
            sieve,
            endings: Sieve::of(plain.iter().map(|name| ending(name, ending_len))),
            ending_len,
            unmangled,
            plain,
            literals: OnceLock::new(),
            mangled: OnceLock::new(),
            sorted: OnceLock::new(),
        }
    }

    /// Those that its code may put together. The mangled ones are read only for a file that starts one.
    pub fn built_by(&self, image: &Image) -> IndexSet<&'a [u8]> {
        let pieces = Pieces::of(image);
        let plain = || Literals::of_words(self.plain.iter().copied());
        let mut built = self.literals.get_or_init(plain).held_in(&pieces);
        if pieces.starts().any(|it| it.letters.starts_with(b"_Z")) {
            let mangled = || {
                let symbols = self
                    .stakes
                    .iter()
                    .flat_map(|it| it.image.symbols_at(&it.symbols));
                Literals::new(symbols.map(|it| it.name).filter(|it| it.starts_with(b"_Z")))
            };
            built.extend(self.mangled.get_or_init(mangled).held_in(&pieces));
        }
        built
    }

    /// The C names that a template such as "acme_%s_open" stands for. The rarer of its ends narrows the search.
    pub fn completions(&self, template: &[u8]) -> Vec<&'a [u8]> {
        let [forwards, backwards] = self.sorted.get_or_init(|| {
            let mut lists = [self.plain.clone(), self.plain.clone()];
            lists[0].sort_unstable();
            lists[1].sort_unstable_by(|one, other| one.iter().rev().cmp(other.iter().rev()));
            lists
        });
        let glob = as_glob(template);
        let mut pieces = glob.split(|&byte| byte == b'*');
        let (start, end) = (
            pieces.next().unwrap_or_default(),
            pieces.next_back().unwrap_or_default(),
        );
        let from = &forwards[forwards.partition_point(|name| *name < start)..];
        let starting = &from[..from.partition_point(|name| name.starts_with(start))];
        let from =
            &backwards[backwards.partition_point(|name| name.iter().rev().lt(end.iter().rev()))..];
        let ending = &from[..from.partition_point(|name| name.ends_with(end))];
        let glob = Glob::new(&glob);
        let fewer = std::cmp::min_by_key(starting, ending, |names| names.len());
        fewer
            .iter()
            .copied()
            .filter(|name| glob.matches(name))
            .collect()
    }

    /// The names with which its strings end, a few other texts that pass the sieve, and the templates for names.
    pub fn held_by<'i>(&self, image: &'i Image) -> IndexSet<&'i [u8]> {
        let held = strings::find_in_constants(image, |bytes, stretch| {
            let mut held = Vec::new();
            strings::each_end_in(bytes, stretch.clone(), self.ending_len, |end| {
                if self
                    .endings
                    .may_have(ending(&bytes[..end], self.ending_len))
                {
                    self.add_tails(&bytes[..end], &mut held);
                }
            });
            let mut end = 0;
            for found in memmem::find_iter(
                &bytes[stretch.start..bytes.len().min(stretch.end + 1)],
                b"_Z",
            ) {
                let start = stretch.start + found;
                if start >= end {
                    end = start
                        + bytes[start..]
                            .iter()
                            .take_while(|&&byte| IS_IN_NAME[usize::from(byte)])
                            .count();
                    if bytes.get(end) == Some(&0) {
                        self.add_tails(&bytes[..end], &mut held);
                    }
                }
            }
            add_templates(bytes, stretch, &mut held);
            held
        });
        IndexSet::from_iter(held)
    }

    fn add_tails<'i>(&self, text: &'i [u8], held: &mut Vec<&'i [u8]>) {
        for (start, hash) in (0..text.len()).rev().zip(NameHash::of_tails(text)) {
            if !IS_IN_NAME[usize::from(text[start])] || text.len() - start > LONGEST {
                break;
            } else if !self.sieve.may_have(hash) {
                continue;
            }
            let (before, name) = text.split_at(start);
            let may_start_here = match before.last() {
                None | Some(0) => true,
                _ if name.len() < SHORTEST_TAIL => false,
                Some(&byte) if !byte.is_ascii_alphanumeric() => true,
                // GNU ld stores "load" as the tail of "unload". "cannot upload" ends so by chance.
                Some(_) => {
                    name.len() >= DISTINCTIVE
                        || !before[..before.len() - strings::tail(before, LONGEST, is_word).len()]
                            .ends_with(b" ")
                }
            };
            held.extend(may_start_here.then_some(name));
        }
    }
}

impl<'s, 'a> Places<'s, 'a> {
    pub fn of<'n>(
        stakes: &'s IndexVec<FileId, Stake<'a>>,
        names: impl Iterator<Item = &'n [u8]>,
    ) -> Self {
        let wanted = Sieve::of(Vec::from_iter(names.map(NameHash::of)).into_iter());
        let mut by_hash = Vec::from_iter(hashes(stakes).filter(|&(hash, _)| wanted.may_have(hash)));
        by_hash.sort_unstable_by_key(|&(hash, _)| hash);
        Self { stakes, by_hash }
    }

    pub fn get(&self, name: &[u8]) -> impl Iterator<Item = Place> {
        let hash = NameHash::of(name);
        let rest = &self.by_hash[self.by_hash.partition_point(|it| it.0 < hash)..];
        let places = rest
            .iter()
            .map_while(move |it| (it.0 == hash).then_some(it.1));
        places.filter(move |place| self.stakes[place.file].image.symbol(place.symbol).name == name)
    }
}

/// The strings that are one word with "%s" in it.
fn add_templates<'i>(bytes: &'i [u8], stretch: Range<usize>, held: &mut Vec<&'i [u8]>) {
    let is_part = |byte: u8| is_word(byte) || byte == b'%';
    for found in memmem::find_iter(
        &bytes[stretch.start..bytes.len().min(stretch.end + 1)],
        b"%s",
    ) {
        let at = stretch.start + found;
        let start = at - strings::tail(&bytes[..at], LONGEST_TEMPLATE, is_part).len();
        let end = at
            + bytes[at..]
                .iter()
                .take(LONGEST_TEMPLATE)
                .take_while(|&&byte| is_part(byte))
                .count();
        let template = &bytes[start..end];
        let is_whole = bytes.get(end) == Some(&0)
            && bytes[..start]
                .last()
                .is_none_or(|byte| !byte.is_ascii_graphic() && *byte != b' ');
        let letters = || {
            let glob = as_glob(template);
            let has_two_blanks = glob.iter().filter(|&&byte| byte == b'*').count() > 1;
            glob.iter()
                .filter(|byte| byte.is_ascii_alphanumeric())
                .count()
                + 2 * usize::from(has_two_blanks)
        };
        held.extend((is_whole && letters() >= FEWEST_IN_TEMPLATE).then_some(template));
    }
}

/// The last `len` bytes, of at most four.
#[inline]
fn ending(text: &[u8], len: usize) -> NameHash {
    let last = text.iter().rev().take(len);
    NameHash(last.fold(0, |bits, &byte| bits << 8 | u32::from(byte)))
}
