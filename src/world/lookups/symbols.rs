//! Which of the names that an edit would take away may be given to `dlsym`?
//!
//! A file often holds the names that it links to as well, for `__func__`, for messages and in a
//! tracer's or a JIT's table. Were all those kept, no library could be isolated. So such a name
//! counts only if the code hands it over, or the file is near `dlsym` and holds few of them. Of a
//! known origin, the catalogue says what it looks up in itself.

use std::path::Path;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::evidence::{Evidence, Lookup, Seen};
use super::scripts::Code;
use super::stakes::{Names, Places, Stake};
use super::{calls, compiled};
use crate::edit::FileId;
use crate::elf::strings;
use crate::elf::{Image, Inode, Key, Symbol, SymbolId};
use crate::origin::{Catalogue, Origin, OriginId};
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
    /// It calls ctypes or cffi in place of `dlsym`.
    pub is_compiled_python: bool,
}

impl<'a> Seeker<'a> {
    pub fn new(catalogue: &Catalogue, label: &'a Path, image: &'a Image) -> Self {
        Self {
            label,
            image,
            is_near_dlsym: image.looks_up_symbols() && !catalogue.is_runtime_library(image),
            is_given: false,
            is_compiled_python: false,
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
    let called = seen.symbols.iter().map(|call| &call.name[..]);
    let places = Places::of(
        stakes,
        held.iter()
            .flatten()
            .chain(completed.iter().flatten())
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
        for symbol in module_entries(stake) {
            let lookup = Lookup::new(symbol.name, stake.label, Evidence::Catalogue);
            add(Place::of(file, &symbol), lookup);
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
    let sought = seekers.par_iter().zip(held).map(|(seeker, mut held)| {
        let origin = catalogue.origin_of_library(seeker.image);
        held.retain(|name| {
            !places
                .get(name)
                .all(|place| is_of(origin, catalogue, &stakes[place.file], place.symbol))
        });
        sought_by(
            catalogue,
            seeker,
            edited.contains(&seeker.image.file.inode()),
            held,
        )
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

/// Ruby, Perl, Lua and R call a function that is named after the module's file: `Init_acme` in acme.so.
fn module_entries<'s>(stake: &'s Stake) -> impl Iterator<Item = Symbol<'s>> {
    const STARTS: [&str; 5] = ["Init_", "boot_", "luaopen_", "R_init_", "R_unload_"];
    let stem = stake.image.stem();
    let symbols = if stem.starts_with(b"lib") || stake.image.is_program() {
        &[][..]
    } else {
        &stake.symbols
    };
    stake
        .image
        .symbols_at(symbols)
        .filter(move |symbol| {
            symbol.name.ends_with(stem)
                && STARTS
                    .iter()
                    .any(|start| symbol.name.starts_with(start.as_bytes()))
        })
        .chain(
            stake
                .image
                .tcl_entry()
                .filter(|it| stake.symbols.contains(&it.index)),
        )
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
    if seeker.is_compiled_python {
        held.extend(compiled::holds(image, names.literals()));
    }
    let mut completed = Vec::new();
    if seeker.is_near_dlsym && seeker.is_given {
        held.extend(names.built_by(image));
        for template in templates {
            let mut matches = names.completions(template);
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

/// Those of the names that it holds which count.
fn sought_by<'a>(
    catalogue: &Catalogue,
    seeker: &Seeker<'a>,
    is_edited: bool,
    held: IndexSet<&'a [u8]>,
) -> Vec<&'a [u8]> {
    let image = seeker.image;
    let imports: HashSet<&[u8]> = image.imports().map(|symbol| symbol.name).collect();
    let (mut linked, mut sought): (Vec<&[u8]>, Vec<&[u8]>) = held
        .into_iter()
        .partition(|name| imports.contains(name) || image.defines(&Key::new(name)));
    // A file that stays as it is, and has the name itself, will still find that.
    linked.retain(|name| is_edited || !image.defines(&Key::new(name)));
    linked.retain(|name| !catalogue.claims(name));
    let is_few = linked.len() < TABLE || image.is_program();
    if !(linked.is_empty() || seeker.is_near_dlsym && is_few) {
        let mut passed = calls::names_for_dlsym(image);
        if seeker.is_near_dlsym {
            let mut listed = IndexSet::<&[u8]>::from_iter(calls::Pointers::of(image).names());
            listed = linked
                .iter()
                .copied()
                .filter(|name| listed.contains(name))
                .collect();
            if listed.len() < TABLE {
                passed.extend(listed);
            }
        }
        linked.retain(|name| passed.contains(name));
    }
    sought.extend(linked);
    sought
}
