//! One search for one name, step by step.

use std::path::{Path, PathBuf};

use super::Loader;
use crate::elf::Machine;
use crate::loader::admit::Rejection;
use crate::loader::disk::Content;
use crate::loader::found::{Found, Rejected, Via};
use crate::loader::id::ObjectId;
use crate::loader::object::Object;
use crate::loader::system::{self, System};
use crate::loader::tokens::{self, expand, live_entries, mentions_origin};
use crate::paths;
use crate::text::{bytes_of, path_of};

/// `None` lets the search go on.
type Step = Option<Result<Found, Rejected>>;

pub(in crate::loader) struct Search<'a> {
    pub loader: &'a Loader,
    pub system: &'a System,
    /// The program is set-ID, or has file capabilities.
    pub is_secure: bool,
    pub name: &'a [u8],
}

impl Search<'_> {
    /// Searches on behalf of the first of `chain`, which was loaded by the second, and so on.
    pub fn run<'o>(&self, chain: impl Iterator<Item = (ObjectId, &'o Object)> + Clone) -> Step {
        let (id, requester) = chain.clone().next()?;
        if self.name.contains(&b'/') {
            return self.by_path(requester);
        }
        let in_library_path = || self.in_library_path(chain.clone());
        let early = if self.system.musl {
            first_of(in_library_path(), || self.along_all(chain.clone()))
        } else if has_runpath(requester) {
            first_of(in_library_path(), || self.along(id, requester))
        } else {
            let with_rpath = chain.clone().filter(|(_, object)| !has_runpath(object));
            let of_python = || self.along_pythons(chain.clone().last()?.1);
            self.along_all(with_rpath)
                .or_else(of_python)
                .or_else(in_library_path)
        };
        early.or_else(|| self.in_system(requester.image.skips_default_folders()))
    }

    /// musl expands no token in a name, and glibc none for a set-ID program.
    fn by_path(&self, requester: &Object) -> Step {
        let path = if self.system.musl || self.is_secure {
            self.loader.rooted(path_of(self.name))
        } else {
            self.expanded(self.name, &requester.origin)
        };
        self.try_file(path, &Via::Path)
    }

    fn along_all<'o>(&self, mut chain: impl Iterator<Item = (ObjectId, &'o Object)>) -> Step {
        chain.find_map(|(id, object)| self.along(id, object))
    }

    fn along(&self, owner: ObjectId, object: &Object) -> Step {
        let mut entries = live_entries(object.view().linkage(), self.system.musl);
        entries.find_map(|entry| self.in_entry(owner, object, entry))
    }

    /// conda's cryptography has an RPATH that leads nowhere, and gets its OpenSSL through that of `bin/python3.12`.
    fn along_pythons(&self, first_loaded: &Object) -> Step {
        let (origin, python) = self.loader.python_of(&first_loaded.image)?;
        let origin = self.loader.moved(origin);
        let mut entries =
            live_entries(&python.linkage, false).filter(|_| python.linkage.runpath.is_none());
        entries.find_map(|entry| {
            self.unless_superseded(self.in_folder(&self.expanded(entry, &origin), &Via::Python))
        })
    }

    pub fn in_entry(&self, owner: ObjectId, object: &Object, entry: &[u8]) -> Step {
        let folder = self.expanded(entry, &object.origin);
        if self.is_secure && !self.is_safe(object, entry, &folder) {
            return None;
        }
        self.in_folder(
            &folder,
            &Via::SearchPath {
                owner,
                entry: entry.to_vec(),
            },
        )
    }

    /// Whoever runs a set-ID program could link it into a folder of their own, and so choose its
    /// `$ORIGIN`. glibc takes that only if it leads into a default folder, and musl drops the list.
    fn is_safe(&self, object: &Object, entry: &[u8], folder: &Path) -> bool {
        let is_program = object.image.is_program();
        if self.system.musl {
            return !is_program
                || !object
                    .view()
                    .linkage()
                    .search_entries()
                    .any(mentions_origin);
        }
        if !mentions_origin(entry) {
            return true;
        }
        let on_target = self.loader.unrooted(&paths::normalize(folder));
        tokens::starts_at_origin(entry) && (!is_program || self.system.is_trusted(&on_target))
    }

    /// `$ORIGIN` there is the program's, which ends the chain.
    fn in_library_path<'o>(&self, chain: impl Iterator<Item = (ObjectId, &'o Object)>) -> Step {
        if self.is_secure || self.loader.library_path.is_empty() {
            return None;
        }
        let (_, first_loaded) = chain.last()?;
        for entry in self.loader.library_path.iter().map(|entry| bytes_of(entry)) {
            let folder = match entry {
                [] if self.system.musl => continue,
                _ if self.system.musl => path_of(entry).to_owned(),
                _ => expand(&self.with_system_tokens(entry), &first_loaded.origin),
            };
            if let step @ Some(_) =
                self.unless_superseded(self.in_folder(&folder, &Via::LibraryPath))
            {
                return step;
            }
        }
        None
    }

    /// `-z nodefaultlib` rules out the default folders, and what the cache lists in them.
    pub fn in_system(&self, skips_default_folders: bool) -> Step {
        let system = self.system;
        if !system.musl {
            let cache = self.loader.cache(system.machine);
            for path in cache.paths(self.name, || system.hwcaps_levels(self.loader.processor())) {
                if skips_default_folders && system.is_trusted(path_of(path)) {
                    continue;
                }
                let step = self.try_file(self.loader.rooted(path_of(path)), &Via::System);
                if let step @ Some(_) = self.unless_superseded(step) {
                    return step;
                }
            }
            if skips_default_folders {
                return None;
            }
        }
        let mut folders = system
            .default_folders
            .iter()
            .map(|folder| self.loader.rooted(folder));
        folders.find_map(|folder| self.unless_superseded(self.in_folder(&folder, &Via::System)))
    }

    /// An edited copy will be installed in place of its original. Only a path that is written into
    /// a file would go on leading to that.
    fn unless_superseded(&self, step: Step) -> Step {
        step.filter(|hit| {
            !hit.as_ref()
                .is_ok_and(|found| self.loader.members.is_superseded(&found.binary()))
        })
    }

    fn in_folder(&self, folder: &Path, via: &Via) -> Step {
        let name = path_of(self.name);
        if self.has_subfolders(folder) {
            let subfolders = self.system.subfolders(self.loader.processor());
            let mut files = subfolders
                .iter()
                .map(|subfolder| folder.join(subfolder).join(name));
            if let step @ Some(_) = files.find_map(|path| self.try_file(path, via)) {
                return step;
            }
        }
        self.try_file(folder.join(name), via)
    }

    /// Hardly any folder has one, and this spares the others a dozen tries for each name.
    fn has_subfolders(&self, folder: &Path) -> bool {
        let firsts = [
            "glibc-hwcaps",
            "tls",
            "haswell",
            "avx512_1",
            self.system.machine.name,
        ];
        !self.system.musl && self.loader.has_any_folder(folder, &firsts)
    }

    fn try_file(&self, path: PathBuf, via: &Via) -> Step {
        match self.loader.library(&path, self.system)? {
            Ok(binary) => Some(Ok(Found::new(path, binary, via.clone()))),
            Err(Rejection::OtherMachine) if !self.system.musl => None,
            Err(why) => Some(Err(Rejected { path, why })),
        }
    }

    /// An entry of a search path, or a name with a slash, as a path on this machine.
    fn expanded(&self, entry: &[u8], origin: &Path) -> PathBuf {
        let entry = if self.system.musl {
            tokens::as_musl_reads(entry)
        } else {
            self.with_system_tokens(entry)
        };
        if entry.starts_with(b"/") {
            self.loader.rooted(&expand(&entry, origin))
        } else {
            expand(&entry, origin)
        }
    }

    fn with_system_tokens(&self, entry: &[u8]) -> Vec<u8> {
        let mut entry = tokens::substitute(entry, "LIB", &self.system.lib);
        if memchr::memmem::find(&entry, b"PLATFORM").is_some() {
            let platform = self.system.platform(self.loader.processor());
            entry = tokens::substitute(&entry, "PLATFORM", platform.as_bytes());
        }
        entry
    }
}

fn has_runpath(object: &Object) -> bool {
    object.view().linkage().runpath.is_some()
}

impl Loader {
    fn has_any_folder(&self, parent: &Path, names: &[&str]) -> bool {
        if let Some(&known) = self.has_subfolders.lock().get(parent) {
            return known;
        }
        let has_any = names
            .iter()
            .any(|name| matches!(self.look_at(&parent.join(name)), Content::Folder));
        self.has_subfolders
            .lock()
            .insert(parent.to_owned(), has_any);
        has_any
    }
}

/// The library path comes first. Where the file's own path leads to the same library, that is what
/// counts: it still does once the variable is unset.
fn first_of(by_library_path: Step, by_own_path: impl FnOnce() -> Step) -> Step {
    match (by_library_path, by_own_path()) {
        (Some(Ok(first)), Some(Ok(own)))
            if first.binary().identity() == own.binary().identity() =>
        {
            Some(Ok(Found {
                via: own.via,
                ..first
            }))
        }
        (first, own) => first.or(own),
    }
}

impl Loader {
    /// What the loader finds with no search path at all.
    pub fn system(&self, name: &[u8], machine: &'static Machine, musl: bool) -> Option<Found> {
        let system = self.system_at(machine, &system::usual_interpreter(machine, musl), musl);
        let search = Search {
            loader: self,
            system: &system,
            is_secure: false,
            name,
        };
        search.in_system(false)?.ok()
    }
}
