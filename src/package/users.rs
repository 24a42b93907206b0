//! The files of an installed distribution that use an input.
//!
//! Someone names `tensorflow/libtensorflow_framework.so.2`, because that is where the clash is. Dozens of modules in
//! other folders import from it, and must follow its edits or they would no longer load.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::distribution::environment_of;
use super::inputs::{self, Copies};
use super::problem::PackageWarning;
use super::{Distribution, Distributions, Filter, InputFile, Inputs};
use crate::edit::{DistributionId, FileId};
use crate::elf::{self, Image, Key, Mapped};
use crate::paths;
use crate::plan::{FilePlan, Plan};
use crate::remark::Remark;
use crate::text::{Text, file_name, path_of, show};

/// A distribution on disk, and the inputs that are its files.
struct Touched {
    distribution: Arc<Distribution>,
    named: Vec<FileId>,
}

pub struct LeftOnOriginal<'p> {
    pub copy: &'p FilePlan,
    pub users: Vec<Text>,
    /// The smallest that holds them, and the input for which the copy is made.
    pub folder: PathBuf,
}

impl Inputs {
    /// Makes members of the inputs' users within their distributions, and of the inputs' own copies there.
    /// The same goes for the libraries that are to become `private`, wherever those lie.
    pub fn bring_in_users(&mut self, filter: &Filter, private: &[Arc<Image>]) {
        for Touched {
            distribution,
            named,
        } in self.touched()
        {
            let mut copies = Copies::default();
            let mut by_inode = HashMap::default();
            for &id in &named {
                copies.find_or_note(&self.files, &self.files[id], id);
                by_inode.insert(self.files[id].image.file.inode(), id);
            }
            let images = named.iter().map(|&id| &self.files[id].image);
            let images: Vec<&Image> = images.chain(private).map(Arc::as_ref).collect();
            let names = images.iter().flat_map(|image| names_of(image));
            for file in users(self.others(&distribution), &images, names.collect()) {
                let path = file.path.clone();
                if !filter.admits(path.strip_prefix(&distribution.root).unwrap_or(&path)) {
                    self.excluded.push(file);
                    continue;
                }
                let id = by_inode
                    .entry(file.image.file.inode())
                    .or_insert_with(|| copies.add(&mut self.files, file));
                self.brought_in.push((path, *id));
            }
        }
    }

    /// The private copies whose originals the rest of a distribution would go on using. PyQt5's modules pass
    /// Qt's objects to each other, so one of them cannot have a Qt of its own.
    pub fn left_on_original<'p>(&self, plan: &'p Plan) -> Vec<LeftOnOriginal<'p>> {
        let mut left = Vec::new();
        if plan.files.iter().all(|file| file.beside.is_none()) {
            return left;
        }
        for Touched { distribution, .. } in self.touched() {
            let others = self.others(&distribution);
            for copy in plan
                .files
                .iter()
                .filter(|file| file.private && file.beside.is_some())
            {
                let original = &copy.member.image;
                let is_copied =
                    |other: &InputFile| plan.file_of(&other.image, Some(distribution.id)).is_some();
                let users = others
                    .iter()
                    .filter(|other| other.image.needs(original) && !is_copied(other));
                let users: Vec<&InputFile> = users.collect();
                if copy.member.distribution == Some(distribution.id) && !users.is_empty() {
                    let host = copy
                        .beside
                        .map(|host| self.distributions.home(&plan.files[host].member.path));
                    let paths = users.iter().map(|user| user.path.as_path());
                    left.push(LeftOnOriginal {
                        copy,
                        users: users.iter().map(|user| show(&user.label)).collect(),
                        folder: paths::common_folder(paths.chain(host.as_deref())),
                    });
                }
            }
        }
        left
    }

    /// For a run that writes copies: the files that would no longer load if a copy replaced its original.
    pub fn warn_of_users(&self, plan: &Plan) -> Vec<Remark> {
        let mut warnings = Vec::new();
        for mut touched in self.touched() {
            touched
                .named
                .retain(|&id| changes_interface(&plan.files[id]));
            if touched.named.is_empty() {
                continue;
            }
            let others = self.others(&touched.distribution);
            for id in touched.named {
                let broken = others.iter().filter(|user| breaks(&plan.files[id], user));
                let users: Vec<_> = broken.map(|user| show(&user.label)).collect();
                if !users.is_empty() {
                    let warning = PackageWarning::UsersLeftOut {
                        distribution: touched.distribution.name.clone(),
                        users,
                    };
                    warnings.push(Remark::about(&self.files[id].label, warning));
                }
            }
        }
        warnings
    }

    /// The folders in which an edit in place may write manifests, development files and users.
    pub fn installation_folders(&self) -> Vec<PathBuf> {
        let mut written: Vec<PathBuf> = self.homes_of_loose().collect();
        for package in self.packages.iter().filter(|package| !package.is_archive()) {
            let members = package.entries.iter().filter(|entry| entry.file.is_some());
            written.extend(members.map(|entry| entry.path.clone()));
        }
        let mut roots = HashSet::default();
        for path in &written {
            let listing = self.distributions.listing(path);
            roots.extend(listing.iter().map(|listed| listed.root.clone()));
        }
        let mut folders: Vec<PathBuf> = roots.iter().cloned().collect();
        for (path, _) in &self.brought_in {
            if !path.ancestors().any(|folder| roots.contains(folder)) {
                folders.push(paths::folder(path).to_owned());
            }
        }
        folders
    }

    /// The environments that hold both a RECORD and a file that it lists outside of site-packages, such as a program.
    pub fn shared_environments(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for file in self.files.iter().filter(|file| self.is_on_disk(file)) {
            let path = self.distributions.home(&file.path);
            let listing = self.distributions.listing(&path);
            let outside = listing
                .iter()
                .filter(|listed| !path.starts_with(&listed.root));
            folders.extend(outside.map(|listed| environment_of(&listed.root).to_owned()));
        }
        folders.retain(|folder| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok());
        folders
    }

    fn homes_of_loose(&self) -> impl Iterator<Item = PathBuf> {
        (self.loose.iter()).map(|(typed, _)| self.distributions.home(typed))
    }

    fn is_on_disk(&self, file: &InputFile) -> bool {
        (file.package).is_none_or(|package| !self.packages[package].is_archive())
    }

    fn touched(&self) -> Vec<Touched> {
        let mut touched: BTreeMap<DistributionId, Touched> = BTreeMap::new();
        for (id, file) in self.files.iter_enumerated() {
            if let Some(distribution) = self.distribution_of(file).filter(|_| self.is_on_disk(file))
            {
                let entry = touched.entry(distribution.id).or_insert(Touched {
                    distribution,
                    named: Vec::new(),
                });
                entry.named.push(id);
            }
        }
        touched.into_values().collect()
    }

    /// The dynamically linked files of a distribution that are no input, and in none.
    fn others(&self, distribution: &Distribution) -> Vec<InputFile> {
        let mut taken: HashSet<PathBuf> = self.homes_of_loose().collect();
        taken.extend(self.packages.iter().map(|package| package.root.clone()));
        taken.extend(self.brought_in.iter().map(|(path, _)| path.clone()));
        taken.extend(self.excluded.iter().map(|file| file.path.clone()));
        let mut candidates: Vec<&PathBuf> = distribution.files.iter().collect();
        candidates.retain(|path| !path.ancestors().any(|part| taken.contains(part)));
        candidates.sort_unstable();
        candidates.dedup();
        (candidates
            .par_iter()
            .filter_map(|path| open(path, &self.distributions)))
        .collect()
    }
}

fn open(path: &Path, distributions: &Distributions) -> Option<InputFile> {
    let is_file = path.symlink_metadata().ok()?.is_file() || distributions.is_linked_file(path);
    if !is_file || !elf::is_elf(path).ok()? {
        return None;
    }
    let image = inputs::read_and_release(Mapped::open(path).ok()?).ok()?;
    if image.relocates_itself() {
        return None;
    }
    Some(InputFile {
        is_brought_in: true,
        ..InputFile::new(image, path, &paths::for_display(path), None)
    })
}

/// What a user may call a library.
fn names_of(image: &Image) -> [Vec<u8>; 2] {
    [image.name().to_vec(), file_name(&image.file.path).to_vec()]
}

fn needed_names(image: &Image) -> impl Iterator<Item = &[u8]> {
    let needed = image.linkage.libraries();
    needed.map(|name| file_name(path_of(name)))
}

/// Those of `others` that are one of `libraries` under another name, or load one, or import from one.
fn users(others: Vec<InputFile>, libraries: &[&Image], names: Vec<Vec<u8>>) -> Vec<InputFile> {
    let mut needers: HashMap<&[u8], Vec<usize>> = HashMap::default();
    for (index, other) in others.iter().enumerate() {
        for name in needed_names(&other.image) {
            needers.entry(name).or_default().push(index);
        }
    }
    let mut is_user: Vec<bool> = (others.par_iter())
        .map(|other| is_tied_to(&other.image, libraries))
        .collect();
    let mut pending = names;
    for (other, _) in others.iter().zip(&is_user).filter(|(_, is_user)| **is_user) {
        pending.extend(names_of(&other.image));
    }
    while let Some(name) = pending.pop() {
        for index in needers.remove(&name[..]).unwrap_or_default() {
            is_user[index] = true;
            pending.extend(names_of(&others[index].image));
        }
    }
    let marked = others.into_iter().zip(is_user);
    (marked.filter_map(|(other, is_user)| is_user.then_some(other))).collect()
}

/// A plugin imports from its host without needing it. An import with a version names its provider, and needs it.
fn is_tied_to(other: &Image, libraries: &[&Image]) -> bool {
    let mut files = libraries.iter().map(|library| &library.file);
    if other.linkage.soname.is_some() && files.any(|file| file.same_bytes(&other.file)) {
        return true;
    }
    let imports_from_one = other.imports().any(|import| {
        let key = Key::new(import.name);
        other.version(import.versym).node().is_none()
            && libraries.iter().any(|library| library.defines(&key))
    });
    other.file.release();
    imports_from_one
}

fn changes_interface(file: &FilePlan) -> bool {
    file.edits.touches_symbols() || file.new_name().is_some()
}

fn breaks(file: &FilePlan, user: &InputFile) -> bool {
    let library = &file.member.image;
    if !user.image.needs(library) {
        return false;
    }
    file.new_name().is_some()
        || user.image.imports().any(|import| {
            let export = library.find(&Key::new(import.name), |symbol| library.is_export(symbol));
            export.is_some_and(|export| !file.edits.symbol(export.index).fate.keeps_name())
        })
}
