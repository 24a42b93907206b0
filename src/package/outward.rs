//! Links that lead out of what was named.
//!
//! What lies behind such a link is someone else's: an installer's cache, or another package in a store. So the link
//! *stands for* its file. It is read through, and if the file changes, a file takes the place of the link.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::distribution::{environment_of, sites_above};
use super::links::hops;
use super::problem::PackageProblem;
use super::{Distributions, manifest};
use crate::elf::{Image, Mapped};
use crate::error::{Error, Result};
use crate::paths;
use crate::text::show;

/// conda's root prefix holds the cache from which later environments are made.
pub fn conda_cache_in(prefix: &Path) -> Option<PathBuf> {
    let cache = paths::resolve(prefix).join("pkgs");
    let signs = ["urls.txt", "urls", "cache"];
    signs
        .iter()
        .any(|sign| cache.join(sign).exists())
        .then_some(cache)
}

/// How far an edit in place follows the links that were typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// No further than the named folders, and the folders of the named files.
    Named,
    /// Also to the target of a link that is the only input in its folder. `lib/*.so*` stands for the folder.
    LoneTargets,
}

/// Where each typed link is replaced.
#[derive(Default)]
pub struct Places {
    of_links: HashMap<PathBuf, PathBuf>,
    /// The typed links whose places are beyond `Reach::Named`.
    outside: HashSet<PathBuf>,
}

impl Places {
    pub fn new(typed: &[PathBuf], reach: Reach) -> Self {
        let mut places = Self::default();

        let mut trees = Vec::new();
        let mut names: HashMap<PathBuf, usize> = HashMap::default();
        for path in typed {
            if path.is_dir() {
                trees.push(paths::resolve(path));
            } else {
                *names
                    .entry(paths::resolve(paths::folder(path)))
                    .or_default() += 1;
            }
        }
        let is_in_tree = |path: &Path| trees.iter().any(|tree| path.starts_with(tree));
        let distributions = Distributions::default();
        for link in typed
            .iter()
            .filter(|path| path.is_symlink() && path.is_file())
        {
            let home = distributions.home(link);
            let hops = hops(link);
            let mut place = &hops[0];
            for hop in &hops {
                if is_in_tree(hop) || names.contains_key(paths::folder(hop)) {
                    place = hop;
                }
                if *hop == home {
                    break;
                }
            }
            let is_lone = !is_in_tree(&hops[0]) && names.get(paths::folder(&hops[0])) == Some(&1);
            if !distributions.listing(place).is_empty() {
                place = &home;
            } else if reach == Reach::LoneTargets && is_lone && *place != home {
                places.outside.insert(link.clone());
                place = &home;
            }
            places.of_links.insert(link.clone(), place.clone());
        }
        places
    }

    /// The path that an edit of this input replaces.
    pub fn of(&self, typed: &Path) -> PathBuf {
        let place = self.of_links.get(typed).cloned();
        place.unwrap_or_else(|| paths::resolve(typed))
    }

    pub fn introduce_to(&self, distributions: &Distributions) {
        for place in self.of_links.values() {
            distributions.stop_at(place);
        }
    }

    pub fn is_outside(&self, typed: &Path) -> bool {
        self.outside.contains(typed)
    }
}

/// Whether a path is where only the operating system's package manager should write.
pub fn is_systems_place(path: &Path) -> bool {
    const SYSTEM: [&str; 9] = [
        "/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/snap", "/nix", "/gnu",
    ];
    // pip installs in /usr/local in most containers, and projects live in /usr/src.
    const USERS: [&str; 2] = ["/usr/local", "/usr/src"];
    SYSTEM.iter().any(|top| path.starts_with(top)) && !USERS.iter().any(|top| path.starts_with(top))
}

/// Whether a link in the named folder `root` is one of its files, and not just a way to another.
pub(super) fn stands_for_file(link: &Path, root: &Path, distributions: &Distributions) -> bool {
    if !link.is_file() {
        return false;
    }
    // A conda prefix may hold its own cache.
    let hops = hops(link);
    let leaves = hops[1..].iter().all(|hop| !hop.starts_with(root));
    if distributions.is_linked_file(link) {
        return !hops.last().is_some_and(|file| file.starts_with(root));
    }
    // In a staged install, /usr/lib/libfoo.so.1 means the one that is staged.
    let target = link.read_link().unwrap_or_default();
    let is_staged = target
        .strip_prefix("/")
        .is_ok_and(|inner| root.join(inner).symlink_metadata().is_ok());
    if !leaves || is_staged || manifest::is_unpacked_package(root) {
        return false;
    }
    // A program finds its files from where it really is, as a venv's bin/python does, so a copy would lose them.
    let image = Mapped::open(link)
        .ok()
        .and_then(|file| Image::parse(file).ok());
    image.is_some_and(|image| !image.is_program())
        && !hops.last().is_some_and(|file| is_systems_place(file))
}

/// Refuses a file of an installed package whose folder is a link out of the installation, as pdm's cache and
/// Nix make them. No file could take that link's place, and the files behind it serve others too.
pub fn refuse_borrowed(path: &Path) -> Result<()> {
    let path = std::path::absolute(path).unwrap_or_default();
    for link in path
        .ancestors()
        .skip(1)
        .filter(|folder| folder.is_symlink())
    {
        let real = paths::resolve_folder(&path);
        let lists_it = |site: &PathBuf| {
            let mut listings = manifest::listings(site).into_iter();
            !real.starts_with(environment_of(site))
                && listings.any(|listing| listing.files.contains(&real))
        };
        if sites_above(paths::folder(link)).iter().any(lists_it) {
            let link = show(&paths::for_display(link));
            return Err(Error::refused(
                &paths::for_display(&path),
                PackageProblem::Borrowed(link),
            ));
        }
    }
    Ok(())
}
