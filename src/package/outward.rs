//! Links that lead out of what was named.
//!
//! What lies behind such a link is someone else's: an installer's cache, or another package in a store. So the link
//! *stands for* its file. It is read through, and if the file changes, a file takes the place of the link.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::inputs::{self, Copies};
use super::links::hops;
use super::{Distributions, Filter, InputFile, Inputs, manifest};
use crate::elf::{self, Image, Mapped};
use crate::paths;

/// How far an edit in place follows the links that were typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// No further than the named folders, and the folders of the named files.
    Named,
    /// Also to the target of a link that is the only input in its folder. `lib/*.so*` stands for the folder.
    LoneTargets,
    /// As patchelf does.
    Anywhere,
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
        if reach == Reach::Anywhere {
            return places;
        }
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

impl Inputs {
    /// Makes members of the ELF files that the inputs' distributions hold as links, so that users among them follow.
    pub fn bring_in_linked_files(&mut self, places: &Places, filter: &Filter) {
        let taken: HashSet<PathBuf> = self
            .loose
            .iter()
            .map(|(typed, _)| places.of(typed))
            .collect();
        let mut seen = HashSet::default();
        let mut links = Vec::new();
        let mut copies = Copies::default();
        let mut by_inode = HashMap::default();
        for (id, file) in self.files.iter_enumerated() {
            let Some(own) = self.distribution_of(file) else {
                continue;
            };
            copies.find_or_note(&self.files, file, id);
            by_inode.insert(file.image.file.inode(), id);
            if seen.insert(own.id) {
                let files = own
                    .files
                    .iter()
                    .filter(|path| self.distributions.is_linked_file(path));
                links.extend(files.map(|path| (path.clone(), Arc::clone(&own))));
            }
        }
        for (path, own) in links {
            let is_named = taken.contains(&path)
                || self
                    .packages
                    .iter()
                    .any(|package| path.starts_with(&package.root));
            let Some(file) = (!is_named).then(|| open(&path)).flatten() else {
                continue;
            };
            if !filter.admits(&paths::relative(&own.root, &path)) {
                self.excluded.push(file);
                continue;
            }
            let id = by_inode
                .entry(file.image.file.inode())
                .or_insert_with(|| copies.add(&mut self.files, file));
            self.brought_in.push((path, *id));
        }
    }

    /// The folders in which an edit in place may write manifests, development files and users.
    pub fn installation_folders(&self, places: &Places) -> Vec<PathBuf> {
        let mut written: Vec<PathBuf> = self
            .loose
            .iter()
            .map(|(typed, _)| places.of(typed))
            .collect();
        written.extend(self.brought_in.iter().map(|(path, _)| path.clone()));
        for package in self.packages.iter().filter(|package| !package.is_archive()) {
            let members = package.entries.iter().filter(|entry| entry.file.is_some());
            written.extend(members.map(|entry| entry.path.clone()));
        }
        // Behind an installed link lies the cache's copy of the distribution, which is not ours to write in.
        let mut folders = self.distribution_folders();
        folders.retain(|folder| written.iter().any(|path| path.starts_with(folder)));
        for link in written.iter().filter(|path| path.is_symlink()) {
            let listing = self.distributions.listing(link);
            folders.extend(listing.iter().map(|listed| listed.root.clone()));
        }
        folders
    }
}

fn open(path: &Path) -> Option<InputFile> {
    if !elf::is_elf(path).ok()? {
        return None;
    }
    let image = inputs::read_and_release(Mapped::open(path).ok()?).ok()?;
    (!image.relocates_itself()).then(|| InputFile {
        is_brought_in: true,
        ..InputFile::new(image, path, &paths::for_display(path), None)
    })
}
