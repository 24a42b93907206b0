//! Whose each file is: the folder or archive that it was given in, and its distribution.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::elf::{Image, Inode};
use crate::loader::Loader;
use crate::package::{self, Distribution, Distributions, Inputs};
use crate::paths;
use crate::text::file_name;

/// A folder or an archive among the inputs.
#[derive(Debug)]
pub struct Bundle {
    /// Where its files lie.
    pub root: PathBuf,
    /// As it was typed.
    pub path: PathBuf,
    pub is_archive: bool,
}

pub struct File {
    pub image: Arc<Image>,
    /// Absolute, with no link but perhaps in the last component.
    pub path: PathBuf,
    /// What to call it in a report.
    pub label: PathBuf,
    pub bundle: Option<Arc<Bundle>>,
    pub distribution: Option<Arc<Distribution>>,
    /// Whether it is installed as a link into a cache.
    is_linked: bool,
}

impl File {
    pub fn is_in_bundle_of(&self, other: &Self) -> bool {
        match (&self.bundle, &other.bundle) {
            (Some(ours), Some(theirs)) => ours.root == theirs.root,
            _ => false,
        }
    }

    pub fn is_in_distribution_of(&self, other: &Self) -> bool {
        match (&self.distribution, &other.distribution) {
            (Some(ours), Some(theirs)) => ours.root == theirs.root && ours.name == theirs.name,
            _ => false,
        }
    }

    /// Whether an installer put it where it is, so that its user has no say in how it is opened.
    pub fn is_installed(&self) -> bool {
        let is_packed = self.bundle.as_ref().is_some_and(|bundle| bundle.is_archive);
        self.distribution.is_some() && !is_packed
    }

    /// A name for what is installed and removed as one: its distribution, or else the file.
    pub fn unit(&self) -> PathBuf {
        match &self.distribution {
            Some(own) => own.root.join(own.name.to_string()),
            None => self.path.clone(),
        }
    }

    /// What stands against `rival` in a clash: the whole distribution, unless both are in it.
    pub fn party(&self, rival: &Self) -> PathBuf {
        if self.is_in_distribution_of(rival) {
            self.path.clone()
        } else {
            self.unit()
        }
    }

    /// Whether this text is anywhere in it.
    pub(super) fn holds(&self, text: &[u8]) -> bool {
        memchr::memmem::find(self.image.bytes(), text).is_some()
    }

    /// Whether it is Python's own program or library, and not a host that embeds Python.
    pub fn is_python(&self) -> bool {
        let name = file_name(&self.path);
        let is_entry = |name: &[u8]| matches!(name, b"Py_Main" | b"Py_BytesMain" | b"_Py_UnixMain");
        name.strip_prefix(b"lib")
            .unwrap_or(name)
            .starts_with(b"python")
            && self.image.symbols().any(|symbol| is_entry(symbol.name))
    }

    /// Whether it belongs to the operating system, whose package manager alone should change it.
    pub fn is_systems(&self, loader: &Loader) -> bool {
        // An edit replaces an installed link, wherever the installer keeps its cache.
        let real = match self.is_linked {
            true => self.path.clone(),
            false => paths::resolve(&self.path),
        };
        // pyenv's or uv's Python serves every virtual environment that is made from it.
        let is_pythons = || self.is_python() || paths::folder(&real).ends_with("lib-dynload");
        if package::is_systems_place(&real) || self.distribution.is_none() && is_pythons() {
            return true;
        }
        // ld.so.conf makes /opt/rocm/lib the system's too.
        let found = loader.system(self.image.name(), self.image.machine, false);
        self.distribution.is_none()
            && found.is_some_and(|found| paths::resolve(&found.path) == real)
    }
}

#[derive(Default)]
pub struct Files<'a> {
    /// By root, each with the inputs that it is part of.
    bundles: HashMap<PathBuf, (Arc<Bundle>, &'a Inputs)>,
    /// The libraries in the bundles, by the name that others need them by.
    shipped_libraries: HashMap<&'a [u8], (&'a Path, &'a Arc<Image>)>,
    pub(super) shipped_programs: Vec<&'a Image>,
    loose: HashMap<Inode, &'a Inputs>,
    pub(super) installed: Distributions,
    known: Mutex<HashMap<PathBuf, Arc<File>>>,
}

impl<'a> Files<'a> {
    pub fn of(all: impl IntoIterator<Item = &'a Inputs>) -> Self {
        let mut files = Self::default();
        for inputs in all {
            for &(_, id) in &inputs.loose {
                files
                    .loose
                    .insert(inputs.files[id].image.file.inode(), inputs);
            }
            for package in &inputs.packages {
                let bundle = Arc::new(Bundle {
                    root: package.root.clone(),
                    path: package.path.clone(),
                    is_archive: package.is_archive(),
                });
                for root in package.roots() {
                    files
                        .bundles
                        .insert(root.to_owned(), (Arc::clone(&bundle), inputs));
                }
            }
            for file in inputs.files.iter().filter(|file| file.package.is_some()) {
                if file.image.is_program() {
                    files.shipped_programs.push(&file.image);
                } else {
                    let libraries = &mut files.shipped_libraries;
                    libraries.insert(file.image.name(), (&file.path, &file.image));
                }
            }
        }
        files
    }

    pub(super) fn shipped(&self, name: &[u8]) -> Option<(&'a Path, &'a Arc<Image>)> {
        self.shipped_libraries.get(name).copied()
    }

    /// `path` is as the loader would spell it.
    pub fn get(&self, path: &Path, image: &Arc<Image>) -> Arc<File> {
        if let Some(known) = self.known.lock().get(path) {
            return Arc::clone(known);
        }
        let file = Arc::new(self.describe(path, image));
        self.known.lock().insert(path.to_owned(), Arc::clone(&file));
        file
    }

    fn holder(&self, path: &Path) -> Option<&(Arc<Bundle>, &'a Inputs)> {
        path.ancestors().find_map(|top| self.bundles.get(top))
    }

    /// What to call a file in a report.
    pub(super) fn label(&self, spelled: &Path) -> PathBuf {
        self.label_of(spelled, &paths::resolve_folder(spelled))
    }

    /// `path` is `spelled` with its folder resolved, which costs a system call for each component.
    fn label_of(&self, spelled: &Path, path: &Path) -> PathBuf {
        match self.holder(path) {
            Some((_, inputs)) => inputs.label(path),
            None if spelled.is_relative() => spelled.components().collect(),
            None => paths::for_display(path),
        }
    }

    fn describe(&self, spelled: &Path, image: &Arc<Image>) -> File {
        let path = paths::resolve_folder(spelled);
        let holder = self.holder(&path);
        let distributions = holder.map_or(&self.installed, |(_, inputs)| &inputs.distributions);
        File {
            image: Arc::clone(image),
            distribution: distributions.owner(&path),
            is_linked: path.is_symlink() && distributions.home(&path).is_symlink(),
            bundle: holder.map(|(bundle, _)| Arc::clone(bundle)),
            label: self.label_of(spelled, &path),
            path,
        }
    }

    /// The libraries and programs of a file's distribution.
    pub fn distributed_with(&self, file: &File, loader: &Loader) -> Vec<Arc<File>> {
        let mut all = Vec::new();
        let listed = file.distribution.iter().flat_map(|own| &own.files);
        let is_file = |path: &Path| !path.is_symlink() || self.installed.is_linked_file(path);
        for path in listed.filter(|path| may_be_elf(path) && is_file(path)) {
            if let Some(image) = loader.open(path, file.image.machine) {
                all.push(self.get(path, &image));
            }
        }
        all
    }

    /// The inputs that hold a file, with the folder in which its Python code lies.
    pub(super) fn inputs_with<'f>(&'f self, file: &'f File) -> Option<(&'f Path, &'a Inputs)> {
        if let Some((bundle, inputs)) = self.holder(&file.path) {
            return Some((&bundle.root, inputs));
        }
        let inputs = self.loose.get(&file.image.file.inode())?;
        Some((paths::folder(&file.path), inputs))
    }
}

/// Spares the opening of TensorFlow's ten thousand headers.
fn may_be_elf(path: &Path) -> bool {
    let name = file_name(path);
    !name.contains(&b'.') || memchr::memmem::find(name, b".so").is_some()
}
