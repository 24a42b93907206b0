//! Which of the names that an edit would take away may be given to `dlsym`?
//!
//! A file often holds the names that it links to as well, for `__func__`, for messages and in a
//! tracer's or a JIT's table. Were all those kept, no library could be isolated. So such a name
//! counts only if the file calls `dlsym` itself, holds few of them, and the catalogue does not know
//! whose it is: of a known origin, the catalogue says what it looks up in itself.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::evidence::{Evidence, Lookup, Seen};
use super::python::Code;
use super::strings::{self, is_word};
use crate::edit::{DistributionId, FileId};
use crate::elf::{Image, Inode, Key, SymbolId};
use crate::origin::{Catalogue, Origin};
use crate::world::namesakes::Place;

/// So many of its own names are a library's table of them.
const TABLE: usize = 16;
/// A name of this length does not end another word by chance.
const DISTINCTIVE: usize = 6;
/// A shorter name, such as the `d` of "%d", counts only as a whole string.
const SHORTEST_TAIL: usize = 3;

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
    pub imports_dlsym: bool,
}

impl<'a> Seeker<'a> {
    pub fn new(catalogue: &Catalogue, label: &'a Path, image: &'a Image) -> Self {
        Self {
            label,
            image,
            imports_dlsym: image.looks_up_symbols() && !catalogue.is_runtime_library(image),
        }
    }
}

/// All the names at stake, so that one pass over a file finds any of them.
struct Names<'a> {
    places: HashMap<&'a [u8], SmallVec<[Place; 1]>>,
    /// Whether any ends in these two bytes, which rules out most strings at once.
    endings: Vec<bool>,
    longest: usize,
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
        for &place in names.places.get(&call.name[..]).into_iter().flatten() {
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
            for &place in &names.places[name] {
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
    seeker: &Seeker,
    is_edited: bool,
    stakes: &IndexVec<FileId, Stake>,
    names: &Names<'a>,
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
    held.retain(|name| {
        !names.places[name]
            .iter()
            .all(|&place| is_of_its_origin(place))
    });
    let imports: HashSet<&[u8]> = image.imports().map(|symbol| symbol.name).collect();
    let (mut linked, mut sought): (Vec<&[u8]>, Vec<&[u8]>) = held
        .into_iter()
        .partition(|name| imports.contains(name) || image.defines(&Key::new(name)));
    // A file that stays as it is, and has the name itself, will still find that.
    linked.retain(|name| is_edited || !image.defines(&Key::new(name)));
    linked.retain(|name| !catalogue.claims(name));
    if seeker.imports_dlsym && (linked.len() < TABLE || image.is_program()) {
        sought.extend(linked);
    }
    sought
}

impl<'a> Names<'a> {
    fn of(stakes: &IndexVec<FileId, Stake<'a>>) -> Self {
        let mut names = Self {
            places: HashMap::default(),
            endings: vec![false; 1 << u16::BITS],
            longest: 0,
        };
        names
            .places
            .reserve(stakes.iter().map(|stake| stake.symbols.len()).sum());
        for (file, stake) in stakes.iter_enumerated() {
            for symbol in stake.image.symbols_at(&stake.symbols) {
                let places = names.places.entry(symbol.name).or_default();
                places.push(Place::of(file, &symbol));
                names.endings[ending(symbol.name)] = true;
                names.longest = names.longest.max(symbol.name.len());
            }
        }
        names
    }

    fn held_by(&self, image: &Image) -> IndexSet<&'a [u8]> {
        let mut held = IndexSet::new();
        strings::each_end(image, |text| {
            if !self.endings[ending(text)] {
                return;
            }
            let word = strings::tail(text, self.longest + 1, |byte| is_word(byte) || byte == b'.');
            for start in 0..word.len() {
                let before = text[..text.len() - word.len() + start].last();
                let name = &word[start..];
                let may_start_here = match before {
                    None | Some(0) => true,
                    Some(&byte) if !byte.is_ascii_alphanumeric() => name.len() >= SHORTEST_TAIL,
                    Some(_) => name.len() >= DISTINCTIVE,
                };
                if may_start_here {
                    held.extend(self.places.get_key_value(name).map(|(&name, _)| name));
                }
            }
        });
        held
    }
}

/// The last two bytes. A name of one byte has the NUL that ends the string before it.
fn ending(text: &[u8]) -> usize {
    let pair = match *text {
        [.., before, last] => [before, last],
        [last] => [0, last],
        [] => [0, 0],
    };
    usize::from(u16::from_le_bytes(pair))
}
