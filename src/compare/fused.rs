//! What depends on a part's being a file of its own.
//!
//! `dlsym(RTLD_NEXT, "f")` goes on from the caller's file, so in a fused file it passes over the other
//! parts. A handle that a part takes to itself leads to the whole file, whose first `f` may be
//! another's. And a part now stands where its user does, ahead of libraries that came between.

use std::cell::{LazyCell, OnceCell};
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::cast::Cast;
use super::comparison::{Comparison, shown};
use super::differences::{Change, Difference, Weight};
use crate::edit::FileId;
use crate::elf::{Image, Key, NameHash};
use crate::loader::{Definition, Found, ObjectId, Process, Via};
use crate::text::show;
use crate::world::{Lookups, Place, Sieve};

/// The first argument of `dlsym`.
#[derive(Clone, Copy)]
enum Handle {
    Default,
    Next,
    Own,
}

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let mut differences = Vec::new();
    // A part may be asking for a name of any file: its own handle now leads to its user's other libraries.
    let exported = LazyLock::new(|| {
        let mut hashes = Vec::new();
        for (_, image) in cast.images() {
            let exports = image
                .unnamed_symbols()
                .filter(|symbol| image.is_export(symbol));
            hashes.extend(exports.map(|symbol| image.name_hash(&symbol)));
        }
        Sieve::of(hashes.into_iter())
    });
    let may_be_exported = |word: &[u8]| exported.may_have(NameHash::of(word));
    let mut sought: HashMap<FileId, Sought> = HashMap::default();
    for load in cast.loads.iter().filter(|load| load.has_a_fused_file()) {
        for (before, &after) in load.counterparts.iter_enumerated() {
            let (Some(after), Some(file)) = (after, cast.file_at(load, before)) else {
                continue;
            };
            differences.extend(opens_another(cast, load, [before, after]));
            let sought = sought
                .entry(file)
                .or_insert_with(|| Sought::by(cast, cast.image(file), may_be_exported));
            let changed = sought.names(|name| finds_another(cast, load, [before, after], name));
            for name in changed {
                let mut difference =
                    load.difference(after, Weight::Refusal, Change::LooksElsewhere);
                difference.names.insert(name.to_vec());
                differences.push(difference);
            }
        }
    }
    differences
}

/// A part now searches the other parts' paths too. The loads follow only the names that lead to libraries of
/// its own, so they do not show a "libz.so.1" that was the system's.
fn opens_another(
    cast: &Cast,
    load: &Comparison,
    [before, after]: [ObjectId; 2],
) -> Option<Difference> {
    let (today, lookups) = (load.before(), cast.claim.world.lookups);
    let image = today.image(before);
    if load.after.objects[after].fused_into.is_none()
        || !image.opens_libraries()
        || lookups.is_described(image)
    {
        return None;
    }
    let by_search = |found: &Found| found.via != Via::Input;
    for name in lookups.library_names(image).iter() {
        if today
            .named(before, name)
            .is_some_and(|loaded| !load.is_guessed(loaded))
        {
            continue;
        }
        let old = today
            .search(before, name)
            .filter(by_search)
            .map(|found| found.image.file.inode());
        if let Some(new) = load
            .after
            .search(load.after.whole(after), name)
            .filter(by_search)
            && old != Some(new.image.file.inode())
        {
            let change = Change::OtherLibrary {
                library: show(name),
                now: shown(&new.path),
            };
            return Some(load.difference(after, Weight::Refusal, change));
        }
    }
    None
}

/// The names that a file may look up. Its code is read only once an answer depends on it.
pub(super) struct Sought<'c> {
    lookups: &'c Lookups<'c>,
    image: &'c Image,
    words: Vec<&'c [u8]>,
    passed: OnceCell<IndexSet<&'c [u8]>>,
}

impl<'c> Sought<'c> {
    pub fn by(cast: &'c Cast, image: &'c Image, is_wanted: impl Fn(&[u8]) -> bool + Sync) -> Self {
        let lookups = cast.claim.world.lookups;
        Self {
            lookups,
            image,
            words: lookups.words_for_dlsym(image, is_wanted),
            passed: OnceCell::new(),
        }
    }

    /// Any large file says "value" or "encrypt", and libdw says "See elf_errno" of a function that it imports. Such
    /// a word counts only where it may be wrapped, or is handed over.
    pub fn names(&self, matters: impl Fn(&[u8]) -> bool) -> impl Iterator<Item = &'c [u8]> {
        let passed = || {
            self.passed
                .get_or_init(|| self.lookups.passed_to_dlsym(self.image))
        };
        let imports = LazyCell::new(|| HashSet::from_iter(self.image.imports().map(|it| it.name)));
        self.words.iter().copied().filter(move |word| {
            matters(word)
                && (!word.iter().all(u8::is_ascii_lowercase) && !imports.contains(word)
                    || self.image.defines(&Key::new(word))
                    || passed().contains(word))
        })
    }
}

fn finds_another(
    cast: &Cast,
    load: &Comparison,
    [before, after]: [ObjectId; 2],
    name: &[u8],
) -> bool {
    let image = load.before().image(before);
    let differs = |handle| {
        let old = dlsym(load.before(), before, handle, name);
        let new = dlsym(&load.after, after, handle, name);
        let is_taken_away = old.is_some_and(|old| {
            let file = cast.file_at(load, old.object);
            file.is_some_and(|file| {
                !cast
                    .edit(Place {
                        file,
                        symbol: old.symbol,
                    })
                    .fate
                    .keeps_name()
            })
        });
        // "cannot write log" is no lookup of the `log` in its user's libm.
        let catalogue = cast.claim.world.catalogue();
        if old.is_none()
            && new.is_some_and(|new| catalogue.is_runtime_library(load.after.image(new.object)))
        {
            return false;
        }
        let old = old.map(|old| load.before().image(old.object).file.inode());
        !is_taken_away && old != new.map(|new| load.after.image(new.object).file.inode())
    };
    differs(Handle::Default)
        || differs(Handle::Own) && image.opens_libraries() && image.can_learn_its_path()
        || differs(Handle::Next) && cast.claim.world.lookups.may_pass_rtld_next(image)
}

fn dlsym(process: &Process, caller: ObjectId, handle: Handle, name: &[u8]) -> Option<Definition> {
    let caller = process.whole(caller);
    match handle {
        Handle::Default => process.default_definition(caller, name),
        Handle::Own => process.definition_among(name, process.closure(caller).iter().copied()),
        Handle::Next => process.next_definition(caller, process.list_of(caller), name),
    }
}
