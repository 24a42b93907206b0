//! Which of the names that an edit would take away may be given to `dlsym`?
//!
//! A file often holds the names that it links to as well, for `__func__`, for messages and in a
//! tracer's or a JIT's table. Were all those kept, no library could be isolated. So such a name
//! counts only if the code hands it over, or the file is near `dlsym` and holds few of them. Of a
//! known origin, the catalogue says what it looks up in itself.

use std::cell::LazyCell;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::calls;
use super::evidence::{Evidence, Lookup, Seen};
use super::scripts::Code;
use super::stakes::{Names, Places, Stake};
use crate::edit::FileId;
use crate::elf::strings;
use crate::elf::{Image, Inode, Key, SymbolId};
use crate::origin::{Catalogue, Origin, OriginId, is_module_entry};
use crate::world::namesakes::Place;

/// So many of its own names are a library's table of them.
const TABLE: usize = 16;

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

    pub(super) fn calls_dlvsym(&self) -> bool {
        self.is_near_dlsym && self.image.imports().any(|it| it.name == b"dlvsym")
    }

    pub(super) fn holds(&self, string: &[u8]) -> bool {
        strings::holds(self.image, &[string, b"\0"].concat())
    }

    pub fn is(&self, image: &Image) -> bool {
        self.image.file.inode() == image.file.inode()
    }
}

pub(super) fn find(
    catalogue: &Catalogue,
    stakes: &IndexVec<FileId, Stake>,
    seekers: &[Seeker],
    scripts: &Code,
    seen: &Seen,
) -> Vec<(Place, Lookup)> {
    let mut found: IndexMap<Place, Lookup> = IndexMap::new();
    let mut add = |place: Place, lookup: Lookup| _ = found.entry(place).or_insert(lookup);

    let names = Names::of(stakes);
    let held = seekers
        .par_iter()
        .map(|seeker| held_by(catalogue, seeker, stakes, &names));
    let (held, completed): (Vec<_>, Vec<_>) = held.unzip();
    let mut entries = names.unmangled.clone();
    for (Stake { image, .. }, names) in stakes.iter().zip(&mut entries) {
        names.retain(|name| is_module_entry(image, name));
    }
    let called = seen.symbols.iter().map(|call| &call.name[..]);
    let places = Places::of(
        stakes,
        held.iter()
            .flatten()
            .chain(completed.iter().chain(&entries).flatten())
            .copied()
            .chain(called),
    );

    for call in &seen.symbols {
        for place in places.get(&call.name) {
            add(place, Lookup::new(&call.name, &call.caller, Evidence::Run));
        }
    }
    for (_, origin) in catalogue.iter() {
        for (place, lookup) in by_catalogue(catalogue, origin, stakes) {
            add(place, lookup);
        }
    }
    for (file, stake) in stakes.iter_enumerated() {
        for name in &entries[file] {
            for place in places.get(name).filter(|it| it.file == file) {
                add(place, Lookup::new(name, stake.label, Evidence::Catalogue));
            }
        }
        let users = scripts.users_of(stake.image, stake.distribution);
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
    // Each name keeps its first evidence, and a constant says the least about who opens the library.
    let edited: HashSet<Inode> = stakes
        .iter()
        .map(|stake| stake.image.file.inode())
        .collect();
    let held_in: HashMap<Inode, &IndexSet<&[u8]>> = seekers
        .iter()
        .map(|it| it.image.file.inode())
        .zip(&held)
        .collect();
    // Another build of the same library would hold the name too.
    let is_a_drivers = |name: &[u8]| {
        places.get(name).any(|place| {
            let image = stakes[place.file].image;
            held_in
                .get(&image.file.inode())
                .is_none_or(|held| !held.contains(name))
        })
    };
    let sought = seekers.par_iter().zip(&held).map(|(seeker, held)| {
        let origin = catalogue.origin_of_library(seeker.image);
        let held = held.iter().copied().filter(|name| {
            !places
                .get(name)
                .all(|place| is_of(origin, catalogue, &stakes[place.file], place.symbol))
        });
        let is_edited = edited.contains(&seeker.image.file.inode());
        sought_by(catalogue, seeker, is_edited, held, is_a_drivers)
    });
    for ((seeker, sought), completed) in seekers
        .iter()
        .zip(sought.collect::<Vec<_>>())
        .zip(completed)
    {
        for name in sought.into_iter().chain(completed) {
            for place in places.get(name) {
                add(place, Lookup::new(name, seeker.label, Evidence::Constant));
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

/// An origin's library knows the origin's names, so libLLVM is read only for a plugin's sake.
fn is_of(origin: Option<OriginId>, catalogue: &Catalogue, stake: &Stake, symbol: SymbolId) -> bool {
    let class = || catalogue.marks().classify(&stake.image.symbol(symbol));
    origin.is_some()
        && (catalogue.origin_of_library(stake.image) == origin
            || class().is_some_and(|class| Some(class.origin) == origin))
}

/// The names that it holds, and those that its templates stand for.
fn held_by<'a>(
    catalogue: &Catalogue,
    seeker: &Seeker<'a>,
    stakes: &IndexVec<FileId, Stake>,
    names: &Names<'_, 'a>,
) -> (IndexSet<&'a [u8]>, Vec<&'a [u8]>) {
    let image = seeker.image;
    let origin = catalogue.origin_of_library(image);
    let has_news = stakes.iter().any(|stake| {
        (origin.is_none() || catalogue.origin_of_library(stake.image) != origin)
            && stake
                .symbols
                .iter()
                .any(|&symbol| !is_of(origin, catalogue, stake, symbol))
    });
    if !has_news {
        return Default::default();
    }
    let (templates, mut held): (IndexSet<&[u8]>, IndexSet<&[u8]>) = names
        .held_by(image)
        .into_iter()
        .partition(|text| text.contains(&b'%'));
    let mut completed = Vec::new();
    if seeker.is_near_dlsym && seeker.is_given {
        held.extend(names.built_by(image));
        for template in templates {
            let mut matches = names.completions(template);
            // SANE's "_sane_%s_%s" serves systems that put a mark before each name too.
            matches.extend(
                template
                    .strip_prefix(b"_")
                    .into_iter()
                    .flat_map(|it| names.completions(it)),
            );
            matches.retain(|name| !catalogue.claims(name));
            // "widget_%s" is rather a widget's name than a way to all of the library's own functions.
            let own = matches.iter().filter(|name| image.defines(&Key::new(name)));
            if !template.ends_with(b"%s") || own.count() < TABLE {
                completed.extend(matches);
            }
        }
    }
    (held, completed)
}

/// Those of the names that it holds which count. unixODBC has a table of its own functions' names, and finds
/// each in a driver.
fn sought_by<'a>(
    catalogue: &Catalogue,
    seeker: &Seeker<'a>,
    is_edited: bool,
    held: impl Iterator<Item = &'a [u8]>,
    is_a_drivers: impl Fn(&[u8]) -> bool,
) -> Vec<&'a [u8]> {
    let image = seeker.image;
    let imports: HashSet<&[u8]> = image.imports().map(|symbol| symbol.name).collect();
    let is_own = |name: &[u8]| image.defines(&Key::new(name));
    let (mut linked, mut sought): (Vec<&[u8]>, Vec<&[u8]>) =
        held.partition(|name| imports.contains(name) || is_own(name));
    linked.retain(|name| !catalogue.claims(name));
    let in_tables = LazyCell::new(|| HashSet::from_iter(calls::Pointers::of(image).names()));
    let is_listed = |name: &[u8]| seeker.is_near_dlsym && in_tables.contains(name);
    let dispatched = linked
        .iter()
        .filter(|name| is_own(name) && is_a_drivers(name) && is_listed(name));
    sought.extend(dispatched);
    // A file that stays as it is, and has the name itself, will still find that.
    linked.retain(|name| is_edited || !is_own(name));
    let is_few = linked.len() < TABLE || image.is_program();
    if !(linked.is_empty() || seeker.is_near_dlsym && is_few) {
        let passed = calls::names_for_dlsym(image);
        let are_few_listed = linked.iter().filter(|name| is_listed(name)).count() < TABLE;
        linked.retain(|name| passed.contains(name) || are_few_listed && is_listed(name));
    }
    sought.extend(linked);
    sought
}
