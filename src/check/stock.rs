//! The libraries that an environment holds, whether or not a search path leads to them.
//!
//! pip puts CUDA's in site-packages/nvidia/*/lib and MKL's in the environment's lib/, and the loader
//! looks in neither.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::files::File;
use crate::package::is_systems_place;
use crate::paths;
use crate::text::file_name;

/// By folder and depth, the files there with a library's name.
#[derive(Default)]
pub(super) struct Stock(Mutex<HashMap<Place, Vec<PathBuf>>>);

type Place = (PathBuf, usize);

const WHOLE: usize = usize::MAX;

impl Stock {
    /// Those around `user` and the `others` of its process, the nearest to `user` first. With no
    /// others nothing has run, and what else this machine has says nothing of the user's.
    pub fn around(&self, user: &File, others: &[Arc<File>]) -> Vec<PathBuf> {
        let mut places = places_of(user);
        for other in others {
            if other.distribution.is_some() || other.image.is_program() {
                places.extend(places_of(other));
            }
        }
        if !others.is_empty() {
            let mut prefixes = vec![PathBuf::from("/usr/local")];
            prefixes.extend(paths::children(Path::new("/usr/local")));
            prefixes.extend(paths::children(Path::new("/opt")));
            places.extend(prefixes.iter().flat_map(|prefix| library_folders(prefix)));
        }
        let mut all = IndexSet::new();
        for place in places {
            let mut known = self.0.lock();
            let found = known.entry(place).or_insert_with_key(list);
            all.extend(found.iter().cloned());
        }
        all.sort_by_cached_key(|path| {
            std::cmp::Reverse(paths::shared_components(path, &user.path))
        });
        all.into_iter().collect()
    }
}

fn places_of(file: &File) -> IndexSet<Place> {
    let mut places = IndexSet::new();
    let folder = paths::folder(&file.path);
    places.extend(file.bundle.iter().map(|own| (own.root.clone(), WHOLE)));
    if let Some(own) = &file.distribution {
        places.insert((own.root.clone(), WHOLE));
        // site-packages lies in lib/python3.11.
        let above = own.root.ancestors().nth(2).filter(|_| file.is_installed());
        places.extend(
            above
                .filter(|lib| lib.ends_with("lib"))
                .map(|lib| (lib.to_owned(), 1)),
        );
    } else if file.bundle.is_none() && !is_systems_place(&file.path) {
        places.insert((folder.to_owned(), 1));
        places.extend(library_folders(folder));
        places.extend(library_folders(paths::folder(folder)));
    }
    places
}

fn library_folders(prefix: &Path) -> [Place; 2] {
    ["lib", "lib64"].map(|name| (prefix.join(name), 1))
}

/// CUDA's stubs are only for linking, and a hidden folder holds originals or a cache.
fn list((folder, depth): &Place) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).max_depth(*depth).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(|entry| {
        let name = file_name(entry.path());
        entry.depth() == 0
            || name != b"stubs" && (!name.starts_with(b".") || name.starts_with(b".libs"))
    });
    let paths = entries.flatten().map(walkdir::DirEntry::into_path);
    paths
        .filter(|path| memchr::memmem::find(file_name(path), b".so").is_some())
        .collect()
}
