//! What a program looks up as it runs: symbols, libraries and files, each by a name.
//!
//! No table lists these, so there is only evidence: a string among a file's constants, a word in a
//! package's Python code or in another text, the catalogue, and a recorded run. All but the last are
//! guesses. A wrong guess keeps a name that could have gone, and a missed one breaks a program, so
//! they err towards too many. Every byte is read, however large a file is.

mod calls;
mod compiled;
mod evidence;
mod literals;
mod pieces;
mod places;
mod plugins;
mod scripts;
mod stakes;
mod symbols;
mod templates;

pub use compiled::texts_of_compiled_python;
pub use evidence::NoTexts;
pub use evidence::{Call, Evidence, Lookup, Script, Seen, Texts};
pub use stakes::Stake;
pub use symbols::Seeker;
pub use templates::library_names;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::files::Member;
use super::namesakes::Place;
use crate::edit::{FileId, Stub};
use crate::elf::{Image, Inode, strings};
use crate::loader::{Loader, ObjectId, Process, Via};
use crate::name::Glob;
use crate::origin::Catalogue;
use crate::paths;
use crate::text::{file_name, path_of};
use literals::Literals;
use pieces::Pieces;

type LibraryNames = Arc<IndexSet<Vec<u8>>>;

/// A library that another may open by its path.
#[derive(Clone)]
pub struct Plugin {
    pub path: PathBuf,
    pub image: Arc<Image>,
    pub evidence: Evidence,
}

/// How a file may come to know its own path.
pub(super) enum Learning {
    /// With `dladdr`.
    ByItself,
    /// Also from the list of loaded files, or from a dependency that calls `dladdr`.
    InAnyWay { has_helper: bool },
}

/// Each kind of evidence is gathered once, when a question first needs it.
pub struct Lookups<'a> {
    pub catalogue: &'a Catalogue,
    texts: &'a dyn Texts,
    seen: &'a Seen,
    in_constants: Mutex<HashMap<Inode, Arc<OnceLock<LibraryNames>>>>,
    ask_for_next: Mutex<HashMap<Inode, bool>>,
    in_texts: OnceLock<Vec<Lookup>>,
    scripts: OnceLock<scripts::Code>,
}

impl<'a> Lookups<'a> {
    pub fn new(catalogue: &'a Catalogue, texts: &'a dyn Texts, seen: &'a Seen) -> Self {
        Self {
            catalogue,
            texts,
            seen,
            in_constants: Mutex::default(),
            ask_for_next: Mutex::default(),
            in_texts: OnceLock::new(),
            scripts: OnceLock::new(),
        }
    }

    /// Those of the definitions at stake that something may find by name.
    pub fn of_symbols(
        &self,
        stakes: &IndexVec<FileId, Stake>,
        seekers: &[Seeker],
    ) -> Vec<(Place, Lookup)> {
        if stakes.iter().all(|stake| stake.symbols.is_empty()) {
            return Vec::new();
        }
        symbols::find(self.catalogue, stakes, seekers, self.scripts(), self.seen)
    }

    /// Those that something may find by name and by their version node, as in `dlvsym(handle, "f", "V1")`.
    pub fn of_versions(
        &self,
        stakes: &IndexVec<FileId, Stake>,
        mut seekers: Vec<Seeker>,
    ) -> Vec<(Place, Lookup)> {
        seekers.retain(|seeker| seeker.calls_dlvsym());
        if seekers.is_empty() {
            return Vec::new();
        }
        let mut is_named = HashMap::default();
        let mut found = self.of_symbols(stakes, &seekers);
        found.retain(|(place, lookup)| {
            let image = stakes[place.file].image;
            let node = image.version(image.symbol(place.symbol).versym).node();
            matches!(lookup.evidence, Evidence::Constant | Evidence::Run)
                && node.is_some_and(|node| {
                    let is_held = || seekers.iter().any(|seeker| seeker.holds(node));
                    *is_named.entry(node).or_insert_with(is_held)
                })
        });
        found
    }

    fn scripts(&self) -> &scripts::Code {
        self.scripts.get_or_init(|| scripts::Code::read(self.texts))
    }

    /// The words with which a file's strings end, if it can give them to `dlsym`.
    pub fn words_for_dlsym<'i>(
        &self,
        image: &'i Image,
        is_wanted: impl Fn(&[u8]) -> bool + Sync,
    ) -> Vec<&'i [u8]> {
        if !image.looks_up_symbols() || !self.has_own_strings(image) {
            return Vec::new();
        }
        strings::find_in_constants(image, |bytes, stretch| {
            let mut words = Vec::new();
            strings::each_end_in(bytes, stretch, 1, |end| {
                let word = strings::tail(&bytes[..end], end, strings::is_word);
                words.extend(is_wanted(word).then_some(word));
            });
            words
        })
    }

    /// Those that its code plainly gives to `dlsym`.
    pub fn passed_to_dlsym<'i>(&self, image: &'i Image) -> IndexSet<&'i [u8]> {
        calls::names_for_dlsym(image)
    }

    pub fn may_pass_rtld_next(&self, image: &Image) -> bool {
        let mut known = self.ask_for_next.lock();
        *known.entry(image.file.inode()).or_insert_with(|| {
            image.looks_up_symbols()
                && self.has_own_strings(image)
                && calls::may_pass_rtld_next(image)
        })
    }

    /// Which of these file names may be opened by the holders, by the texts around them, or by a recorded run.
    pub fn of_libraries(&self, holders: &[&Member], wanted: &BTreeSet<&[u8]>) -> Vec<Lookup> {
        let literals = Literals::new(wanted.iter().copied());
        let holders = holders
            .par_iter()
            .filter(|holder| self.has_own_strings(&holder.image));
        let held = holders.flat_map_iter(|holder| {
            let whole = self.library_names(&holder.image);
            let globs = whole
                .iter()
                .filter(|name| name.contains(&b'*'))
                .map(|name| Glob::new(name));
            let completed = globs.flat_map(|glob| {
                wanted
                    .iter()
                    .copied()
                    .filter(move |name| glob.matches(name))
            });
            let names = whole
                .iter()
                .map(Vec::as_slice)
                .chain(completed)
                .chain(literals.held_in(&Pieces::of(&holder.image)));
            Vec::from_iter(names.map(|name| Lookup::new(name, &holder.label, Evidence::Constant)))
        });
        let mut lookups: Vec<Lookup> = held.collect();
        for open in &self.seen.opens {
            let name = file_name(path_of(&open.name));
            lookups.push(Lookup::new(name, &open.caller, Evidence::Run));
        }
        let in_texts = self.in_texts.get_or_init(|| self.texts.library_names());
        lookups.extend(in_texts.iter().cloned());
        lookups.retain(|lookup| wanted.contains(&lookup.name[..]));
        for &name in wanted {
            let script = self.scripts().script_with_stem(name);
            lookups.extend(script.map(|script| Lookup::new(name, script, Evidence::Script)));
        }
        lookups
    }

    /// The names that an object may give to `dlopen`, as far as they lead to libraries that come
    /// with it. libhiprtc needs no LLVM, yet it opens "libamd_comgr.so.3", and comgr brings one.
    /// What the system's libraries may open, such as every graphics driver, is no business of their
    /// users', unless it links back to the opener.
    pub fn opened_by(&self, process: &Process, id: ObjectId) -> Vec<Vec<u8>> {
        let object = &process.objects[id];
        if let Some(stub) = Stub::of(&object.image) {
            return stub.opened_from(&object.origin);
        }
        let mut held = IndexSet::new();
        if object.image.opens_libraries() && self.has_own_strings(&object.image) {
            held.clone_from(&self.library_names(&object.image));
            held.retain(|name| !name.contains(&b'*'));
        }
        let opens = self.seen.opens.iter();
        let by_name =
            opens.filter(|open| !open.name.contains(&b'/') && open.is_from(&object.image));
        held.extend(by_name.map(|open| open.name.clone()));
        let mut names = Vec::new();
        for name in &held {
            let is_its_own = match (process.named(id, name), process.search(id, name)) {
                (Some(loaded), _) => !self.catalogue.is_runtime_library(process.image(loaded)),
                (None, Some(found)) => {
                    let lies_beside = paths::folder(&found.path) == object.origin;
                    let comes_with_it = found.via != Via::System
                        || lies_beside && !process.is_needed(id)
                        || found.image.needs(&object.image);
                    comes_with_it
                        && !found.image.is_program()
                        && !self.catalogue.is_runtime_library(&found.image)
                }
                (None, None) => false,
            };
            names.extend(is_its_own.then(|| name.clone()));
        }
        names
    }

    /// rocBLAS finds Tensile's kernels by such a path.
    pub(super) fn paths_from(
        &self,
        image: &Image,
        learning: Learning,
        folder: &Path,
        loader: &Loader,
    ) -> Vec<PathBuf> {
        if self.is_described(image) {
            return Vec::new();
        }
        let may_learn = match learning {
            Learning::ByItself => false,
            Learning::InAnyWay { has_helper } => has_helper || places::lists_loaded_files(image),
        };
        places::beside(&Pieces::of(image), may_learn, folder, loader)
    }

    /// The plugins that a library may open by a path, as HDF5 does its filters and OpenSSL its providers.
    pub fn plugins_of(&self, library: &Member, loader: &Loader) -> Vec<Plugin> {
        let image = &library.image;
        let mut paths = IndexMap::new();
        // It need not call `dlopen` itself: GIO leaves that to libgmodule.
        if !self.is_described(image) {
            let named = plugins::named_by(image, &library.path, loader);
            paths.extend(named.into_iter().map(|path| (path, Evidence::Constant)));
        }
        for open in self.seen.opens.iter().filter(|open| open.is_from(image)) {
            paths.entry(open.file.clone()).or_insert(Evidence::Run);
        }
        let mut plugins = Vec::new();
        for (path, evidence) in paths {
            let plugin = loader.open(&path, image.machine);
            if let Some(image) = plugin.filter(|it| !it.is_program()) {
                plugins.push(Plugin {
                    path,
                    image,
                    evidence,
                });
            }
        }
        plugins
    }

    /// Whether it is the library of an origin for which the catalogue lists what is looked up.
    /// libLLVM's strings are a compiler's: they name every folder and function that there is.
    pub fn is_described(&self, image: &Image) -> bool {
        let origin = self.catalogue.origin_of_library(image);
        origin.is_some_and(|origin| !self.catalogue.get(origin).looked_up.is_empty())
    }

    /// The file names of libraries among its strings. One with blanks is a glob.
    pub fn library_names(&self, image: &Image) -> LibraryNames {
        let known = self
            .in_constants
            .lock()
            .entry(image.file.inode())
            .or_default()
            .clone();
        Arc::clone(known.get_or_init(|| Arc::new(library_names(image))))
    }

    /// The wanted names that it may look for among the loaded files, each with whether its code compares that with
    /// a string, as Graphviz does "/libgvc.". In a file that calls `dlopen`, any other name is for that.
    pub fn sought_among_loaded(
        &self,
        image: &Image,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Vec<(Vec<u8>, bool)> {
        if !self.has_own_strings(image) || !places::lists_loaded_files(image) {
            return Vec::new();
        }
        let compared = calls::compared_strings(image)
            .into_iter()
            .map(|it| file_name(path_of(it)));
        let compared = compared.filter(|it| it.contains(&b'.') && is_wanted(it));
        let mut sought = Vec::from_iter(compared.map(|it| (it.to_vec(), true)));
        if !image.opens_libraries() {
            // An unwinder reads that list too, and its file's "requires libx.so" is a message.
            let is_message = |name: &[u8]| strings::holds(image, &[b" ", name, b"\0"].concat());
            let held = self.library_names(image);
            let held = held.iter().filter(|it| is_wanted(it) && !is_message(it));
            sought.extend(held.map(|it| (it.clone(), false)));
        }
        sought
    }

    /// Whether what it looks up is for its own sake, and for its strings to tell.
    pub(super) fn has_own_strings(&self, image: &Image) -> bool {
        !self.is_described(image) && !self.catalogue.is_runtime_library(image)
    }
}
