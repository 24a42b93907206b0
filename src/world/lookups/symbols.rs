//! Which of the names that an edit would take away may be given to `dlsym`?
//!
//! A file often holds the names that it links to as well, for `__func__`, for messages and in a
//! tracer's or a JIT's table. Were all those kept, no library could be isolated. So such a name
//! counts only if the file is near `dlsym`, holds few of them, and the catalogue does not know
//! whose it is: of a known origin, the catalogue says what it looks up in itself.

use std::path::Path;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::calls;
use super::evidence::{Evidence, Lookup, Seen};
use super::pieces::Literals;
use super::python::Code;
use super::strings::{self, is_word};
use crate::edit::{DistributionId, FileId};
use crate::elf::{Image, Inode, Key, NameHash, SymbolId};
use crate::origin::{Catalogue, Origin};
use crate::world::namesakes::Place;
use crate::world::sieve::Sieve;

/// So many of its own names are a library's table of them.
const TABLE: usize = 16;
/// A name of this length does not end another word by chance.
const DISTINCTIVE: usize = 6;
/// A shorter name, such as the `d` of "%d", counts only as a whole string.
const SHORTEST_TAIL: usize = 3;

/// By byte. A table takes no branch, and comgr's constants have a million such bytes.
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

/// A file whose strings may reach `dlsym`.
pub struct Seeker<'a> {
    label: &'a Path,
    image: &'a Image,
    /// It calls `dlsym`, or a library that it names does.
    pub is_near_dlsym: bool,
    /// It is an input or lies beside one. Only then is its code read too.
    pub is_given: bool,
}

impl<'a> Seeker<'a> {
    pub fn new(catalogue: &Catalogue, label: &'a Path, image: &'a Image) -> Self {
        Self {
            label,
            image,
            is_near_dlsym: image.looks_up_symbols() && !catalogue.is_runtime_library(image),
            is_given: false,
        }
    }

    pub fn is(&self, image: &Image) -> bool {
        self.image.file.inode() == image.file.inode()
    }
}

/// All the names at stake, so that one pass over a file finds any of them.
struct Names<'s, 'a> {
    stakes: &'s IndexVec<FileId, Stake<'a>>,
    sieve: Sieve,
    /// The last few bytes of each C name. A string that ends otherwise can hold only a mangled one.
    endings: Sieve,
    ending_len: usize,
    /// The C names. Nobody spells a mangled one in a `std::string`.
    plain: Literals<'a>,
    /// By their hashes.
    places: Vec<(NameHash, Place)>,
}

pub(super) fn find(
    catalogue: &Catalogue,
    stakes: &IndexVec<FileId, Stake>,
    seekers: &[Seeker],
    python: &Code,
    seen: &Seen,
) -> Vec<(Place, Lookup)> {
    let mut found: IndexMap<Place, Lookup> = IndexMap::new();
    let mut add = |place: Place, lookup: Lookup| _ = found.entry(place).or_insert(lookup);

    let names = Names::of(stakes);
    for call in &seen.symbols {
        for place in names.places(&call.name) {
            add(place, Lookup::new(&call.name, &call.caller, Evidence::Run));
        }
    }
    for (_, origin) in catalogue.iter() {
        for (place, lookup) in by_catalogue(catalogue, origin, stakes) {
            add(place, lookup);
        }
    }
    let edited: HashSet<Inode> = stakes
        .iter()
        .map(|stake| stake.image.file.inode())
        .collect();
    let held: Vec<Vec<&[u8]>> = seekers
        .par_iter()
        .map(|seeker| {
            let is_edited = edited.contains(&seeker.image.file.inode());
            sought_by(catalogue, seeker, is_edited, stakes, &names)
        })
        .collect();
    for (seeker, held) in seekers.iter().zip(held) {
        for name in held {
            for place in names.places(name) {
                add(place, Lookup::new(name, seeker.label, Evidence::Constant));
            }
        }
    }
    for (file, stake) in stakes.iter_enumerated() {
        let users = python.users_of(stake.image, stake.distribution);
        for &symbol in stake.symbols.iter().filter(|_| !users.is_empty()) {
            let name = stake.image.symbol(symbol).name;
            if let Some(script) = users.script_with(name) {
                add(
                    Place { file, symbol },
                    Lookup::new(name, script, Evidence::Script),
                );
            }
        }
    }
    found.sort_unstable_keys();
    found.into_iter().collect()
}

/// llvm-jitlink has libLLVM find its own `llvm_orc_*`. comgr never runs that code, so its private
/// LLVM need not export them. libclang-cpp would run it for `clang::Interpreter`, but once that is
/// taken away too, only the set can ask for it.
fn by_catalogue(
    catalogue: &Catalogue,
    origin: &Origin,
    stakes: &IndexVec<FileId, Stake>,
) -> Vec<(Place, Lookup)> {
    let mut found = Vec::new();
    let is_own_library = |stake: &Stake| {
        let own = catalogue.origin_of_library(stake.image);
        own.is_some_and(|own| std::ptr::eq(catalogue.get(own), origin))
    };
    let leads_there = |name: &[u8]| origin.looked_up_for.iter().any(|glob| glob.matches(name));
    let is_closed = |stake: &Stake| {
        let mut lost = stake.image.symbols_at(&stake.symbols);
        is_own_library(stake) && lost.any(|symbol| !symbol.is_vague() && leads_there(symbol.name))
    };
    let has_a_user = std::cell::LazyCell::new(|| {
        stakes.iter().any(|stake| {
            !stake.is_copy
                && stake.image.imports().any(|symbol| leads_there(symbol.name))
                && !is_closed(stake)
        })
    });
    for (file, stake) in stakes
        .iter_enumerated()
        .filter(|_| !origin.looked_up.is_empty())
    {
        if !stake.image.is_program() && !(is_own_library(stake) && (!stake.is_copy || *has_a_user))
        {
            continue;
        }
        for &symbol in &stake.symbols {
            let name = stake.image.symbol(symbol).name;
            if origin.looked_up.iter().any(|glob| glob.matches(name)) {
                let lookup = Lookup::new(name, stake.label, Evidence::Catalogue);
                found.push((Place { file, symbol }, lookup));
            }
        }
    }
    found
}

fn sought_by<'a>(
    catalogue: &Catalogue,
    seeker: &Seeker<'a>,
    is_edited: bool,
    stakes: &IndexVec<FileId, Stake>,
    names: &Names<'_, 'a>,
) -> Vec<&'a [u8]> {
    let image = seeker.image;
    // An origin's library knows the origin's names, so libLLVM is read only for a plugin's sake.
    let origin = catalogue.origin_of_library(image);
    let is_of_its_origin = |place: Place| {
        let stake = &stakes[place.file];
        let class = || {
            catalogue
                .marks()
                .classify(&stake.image.symbol(place.symbol))
        };
        origin.is_some()
            && (catalogue.origin_of_library(stake.image) == origin
                || class().is_some_and(|class| Some(class.origin) == origin))
    };
    let has_news = stakes.iter_enumerated().any(|(file, stake)| {
        let mut symbols = stake.symbols.iter();
        (origin.is_none() || catalogue.origin_of_library(stake.image) != origin)
            && symbols.any(|&symbol| !is_of_its_origin(Place { file, symbol }))
    });
    if !has_news {
        return Vec::new();
    }

    let mut held = names.held_by(image);
    if seeker.is_near_dlsym && seeker.is_given {
        held.extend(names.plain.held_by(image));
    }
    held.retain(|name| !names.places(name).all(is_of_its_origin));
    let imports: HashSet<&[u8]> = image.imports().map(|symbol| symbol.name).collect();
    let (mut linked, mut sought): (Vec<&[u8]>, Vec<&[u8]>) = held
        .into_iter()
        .partition(|name| imports.contains(name) || image.defines(&Key::new(name)));
    // A file that stays as it is, and has the name itself, will still find that.
    linked.retain(|name| is_edited || !image.defines(&Key::new(name)));
    linked.retain(|name| !catalogue.claims(name));
    if !seeker.is_near_dlsym {
        return sought;
    }
    if linked.len() >= TABLE && !image.is_program() {
        let passed = calls::names_for_dlsym(image);
        linked.retain(|name| passed.contains(name));
    }
    sought.extend(linked);
    sought
}

impl<'s, 'a> Names<'s, 'a> {
    fn of(stakes: &'s IndexVec<FileId, Stake<'a>>) -> Self {
        let mut places = Vec::new();

        let mut plain = Vec::new();

        for (file, stake) in stakes
            .iter_enumerated()
            .filter(|(_, it)| !it.symbols.is_empty())
        {
            let image = stake.image;
            for &index in &stake.symbols {
                let symbol = image.unnamed_symbol(index);
                places.push((image.name_hash(&symbol), Place::of(file, &symbol)));
                if !is_mangled(image.start_of_name(&symbol)) {
                    plain.push(image.symbol(index).name);
                }
            }
        }
        let ending_len = plain
            .iter()
            .fold(size_of::<u32>(), |len, name| len.min(name.len()));
        places.sort_unstable_by_key(|&(hash, _)| hash);
        Self {
            stakes,
            sieve: Sieve::of(places.iter().map(|&(hash, _)| hash)),
            endings: Sieve::of(plain.iter().map(|name| ending(name, ending_len))),
            ending_len,
            plain: Literals::new(plain),
            places,
        }
    }

    fn places(&self, name: &[u8]) -> impl Iterator<Item = Place> {
        self.places_with(NameHash::of(name), name)
    }

    fn places_with(&self, hash: NameHash, name: &[u8]) -> impl Iterator<Item = Place> {
        let rest = &self.places[self.places.partition_point(|it| it.0 < hash)..];
        let places = rest
            .iter()
            .map_while(move |it| (it.0 == hash).then_some(it.1));
        places.filter(move |place| self.stakes[place.file].image.symbol(place.symbol).name == name)
    }

    fn held_by<'i>(&self, image: &'i Image) -> IndexSet<&'i [u8]> {
        let mut held = IndexSet::new();
        strings::each_end(image, self.ending_len, |text| {
            let may_be_plain = self.endings.may_have(ending(text, self.ending_len));
            for (start, hash) in (0..text.len()).rev().zip(NameHash::of_tails(text)) {
                if !IS_IN_NAME[usize::from(text[start])] {
                    break;
                }
                let (before, name) = text.split_at(start);
                if !(may_be_plain || is_mangled(name)) || !self.sieve.may_have(hash) {
                    continue;
                }
                let may_start_here = match before.last() {
                    None | Some(0) => true,
                    Some(&byte) if !byte.is_ascii_alphanumeric() => name.len() >= SHORTEST_TAIL,
                    Some(_) => name.len() >= DISTINCTIVE,
                };
                if may_start_here && self.places_with(hash, name).next().is_some() {
                    held.insert(name);
                }
            }
        });
        held
    }
}

/// The shortest is `_Z1f`. The bytes may go on past the name's end.
#[inline]
fn is_mangled(name: &[u8]) -> bool {
    matches!(name, [b'_', b'Z', 1..=u8::MAX, 1..=u8::MAX, ..])
}

/// The last `len` bytes, of at most four.
#[inline]
fn ending(text: &[u8], len: usize) -> NameHash {
    let last = text.iter().rev().take(len);
    NameHash(last.fold(0, |bits, &byte| bits << 8 | u32::from(byte)))
}
