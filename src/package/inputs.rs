//! The ELF files in what was typed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::format::{self, Container, Unpacking};
use super::installation::{Installation, Scheme};
use super::problem::{PackageProblem, PackageWarning};
use super::{Distribution, Distributions, EntryId, Form, Kind, Package, manifest};
use crate::edit::FileId;
use crate::elf::{Image, Inode, Mapped, OtherElf, Unreadable};
use crate::error::{Context, Error, Result};
use crate::loader::Loader;
use crate::name::Filter;
use crate::output::{Scratch, Stamp};
use crate::paths;
use crate::plan::Plan;
use crate::progress::Progress;
use crate::remark::Remark;
use crate::text::show;

#[derive(Default)]
pub struct Inputs {
    pub files: IndexVec<FileId, InputFile>,
    /// ELF files that the filter leaves out.
    pub excluded: Vec<InputFile>,
    /// The labels of excluded hard links to files that are inputs under another name.
    excluded_links: Vec<(PathBuf, FileId)>,
    /// Each file that was named itself, as it was typed.
    pub loose: Vec<(PathBuf, FileId)>,
    /// The files that `bring_in_users` added, and the other names of those that were named.
    pub brought_in: Vec<(PathBuf, FileId)>,
    pub packages: Vec<Package>,
    /// ELF files that pass through untouched.
    pub passed: Vec<(PathBuf, Passed)>,
    pub warnings: Vec<Remark>,
    pub distributions: Distributions,
    /// Each named file and archive, as it was before it was read.
    pub stamps: Vec<(PathBuf, Stamp)>,
    scratch: Option<Scratch>,
    unpacking: Unpacking,
}

pub struct InputFile {
    pub image: Arc<Image>,
    pub path: PathBuf,
    pub label: PathBuf,
    /// In `Inputs::packages`.
    pub package: Option<usize>,
    /// Files beside it with the same bytes, as a wheel has in place of links. One plan serves them all.
    pub copies: Vec<Inode>,
    /// It was not named, but uses a file of its distribution that was.
    pub is_brought_in: bool,
}

/// Why an ELF file is no member.
#[derive(Debug, Clone)]
pub enum Passed {
    RelocatesItself,
    /// What it is instead.
    NotDynamic(OtherElf),
    Machine(String),
}

impl Inputs {
    /// `skip` is an output folder, which must not be taken for part of an input.
    pub fn open(
        paths: &[PathBuf],
        filter: &Filter,
        skip: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::default().with(paths, filter, skip, progress)
    }

    /// One input, with every member of an archive on disk.
    pub fn open_whole(path: &Path, filter: &Filter, progress: &dyn Progress) -> Result<Self> {
        let inputs = Self {
            unpacking: Unpacking::All,
            ..Self::default()
        };
        inputs.with(&[path.to_owned()], filter, &[], progress)
    }

    fn with(
        mut self,
        paths: &[PathBuf],
        filter: &Filter,
        skip: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut named = HashMap::default();
        for path in paths {
            if path.is_dir() {
                let package = format::open_folder(path, skip, &self.distributions)?;
                self.warn_of_skipped(&package, skip);
                self.add_package(package, filter)?;
                continue;
            }
            self.stamps.push((path.clone(), Stamp::at(path)));
            let file = Mapped::open(path).at(path, "open it")?;
            match Container::of(path, file.bytes())? {
                Some(container) => self.add_archive(path, container, filter, progress)?,
                None => self.add_loose(path, file, &mut named)?,
            }
        }
        self.install()?;
        Ok(self)
    }

    /// Shows the loader the packages as their installers leave them. If one needs that, the others go with it.
    fn install(&mut self) -> Result<()> {
        let schemes: Vec<Option<Scheme>> = self.packages.iter().map(Scheme::of).collect();
        let mut all = self.packages.iter().zip(&schemes);
        if !all.any(|(package, scheme)| scheme.is_some_and(|it| it.moves_files(package))) {
            return Ok(());
        }
        let python = self.packages.iter().find_map(manifest::python_of);
        let python = python.as_deref().unwrap_or("python3");
        for (index, scheme) in schemes.into_iter().enumerate() {
            let Some(scheme) = scheme else { continue };
            let prefix = self.scratch_folder()?;
            let package = &mut self.packages[index];
            let installation = Installation::create(package, scheme, prefix, python);
            package.installation = Some(installation.at(&package.path, "lay it out as installed")?);
            self.distributions.add_installation(package);
            for entry in &package.entries {
                if let Some(file) = entry.file.filter(|_| !package.is_archive()) {
                    self.files[file]
                        .copies
                        .extend(Inode::at(&package.seen(&entry.path)));
                }
            }
            for file in self.files.iter_mut().chain(&mut self.excluded) {
                if file.package == Some(index) {
                    file.path = package.seen(&file.path);
                    let inode = Inode::at(&file.path).filter(|_| !package.is_archive());
                    file.copies.extend(inode);
                }
            }
        }
        Ok(())
    }

    /// A path under TMPDIR that is free.
    fn scratch_folder(&mut self) -> Result<PathBuf> {
        let scratch = self.scratch.take().map_or_else(Scratch::new, Ok)?;
        Ok(self.scratch.insert(scratch).spare_path())
    }

    /// What to call a path in one of the packages.
    pub fn label(&self, path: &Path) -> PathBuf {
        let holds = |package: &&Package| package.roots().iter().any(|root| path.starts_with(root));
        let holder = self.packages.iter().filter(holds).max_by_key(|it| &it.root);
        super::label(holder, path)
    }

    fn warn_of_skipped(&mut self, package: &Package, skip: &[PathBuf]) {
        for output in skip {
            if output.starts_with(&package.root) && output.exists() {
                let input = show(&package.path);
                let warning = PackageWarning::OutputInsideInput { input };
                let output = paths::for_display(output);
                self.warnings.push(Remark::about(&output, warning));
            }
        }
    }

    fn add_loose(
        &mut self,
        path: &Path,
        file: Arc<Mapped>,
        named: &mut HashMap<Inode, FileId>,
    ) -> Result<()> {
        let id = *named.entry(file.inode()).or_insert(self.files.next_idx());
        if id == self.files.next_idx() {
            let image = read(file).map_err(|why| why.about(path))?;
            self.files.push(InputFile::new(image, path, path, None));
        }
        self.loose.push((path.to_owned(), id));
        Ok(())
    }

    fn add_archive(
        &mut self,
        path: &Path,
        container: Container,
        filter: &Filter,
        progress: &dyn Progress,
    ) -> Result<()> {
        let root = self.scratch_folder()?;
        let package = container.open(path, root, self.unpacking, progress)?;
        if package.form.is_one_distribution() {
            self.distributions.add_archive(&package);
        }
        self.add_package(package, filter)
    }

    fn add_package(&mut self, mut package: Package, filter: &Filter) -> Result<()> {
        let mut candidates: Vec<EntryId> = package.entries.indices().collect();
        candidates.retain(|&id| package.entries[id].kind == Kind::Elf);
        // A private copy lands beside its first user, and no path can lead into site-packages.
        if let Some(scheme) = Scheme::of(&package) {
            candidates
                .sort_by_key(|&id| scheme.is_in_site(package.inner(&package.entries[id].path)));
        }
        // Nor does an installer put conda's info/ anywhere.
        let is_conda = package.shipped_as() == Some(Form::Conda);
        let is_installed = |id: &EntryId| {
            !is_conda
                || !package
                    .inner(&package.entries[*id].path)
                    .starts_with("info")
        };
        candidates.sort_by_cached_key(|id| !is_installed(id));
        let images: Vec<_> = (candidates.par_iter())
            .map(|&id| Mapped::open(&package.entries[id].path).map(read_and_release))
            .collect();
        // A file is wanted if any of its names is.
        let mut wanted = HashSet::default();
        for (id, entry) in package.entries.iter_enumerated() {
            let file = match entry.kind {
                Kind::Elf => id,
                Kind::HardLink(first) => first,
                _ => continue,
            };
            wanted.extend(filter.admits(package.inner(&entry.path)).then_some(file));
        }
        let mut copies = Copies::default();
        for (id, image) in candidates.into_iter().zip(images) {
            let path = &package.entries[id].path;
            let label = package.label(path);
            let is_wanted = wanted.contains(&id);
            let image = image.at(&label, "open it")?;
            let Some(image) = self.editable(image, &label, is_wanted)? else {
                continue;
            };
            let file = InputFile::new(image, path, &label, Some(self.packages.len()));
            if is_wanted {
                package.entries[id].file = Some(copies.add(&mut self.files, file));
            } else {
                self.excluded.push(file);
            }
        }
        for id in package.entries.indices() {
            if let Kind::HardLink(first) = package.entries[id].kind {
                package.entries[id].file = package.entries[first].file;
            }
            let entry = &package.entries[id];
            if let Some(file) = entry
                .file
                .filter(|_| filter.excludes(package.inner(&entry.path)))
            {
                self.excluded_links.push((package.label(&entry.path), file));
            }
        }
        self.packages.push(package);
        Ok(())
    }

    /// One file cannot change under one of its names and stay under another.
    pub fn refuse_to_change_excluded(&self, plan: &Plan) -> Result<()> {
        let mut links = self.excluded_links.iter();
        let Some((label, file)) = links
            .find(|(_, file)| !plan.files[*file].is_unchanged() && !plan.files[*file].is_linked_in)
        else {
            return Ok(());
        };
        let packages = self.packages.iter();
        let names = packages.flat_map(|package| {
            let entries = package.entries.iter().filter(|it| it.file == Some(*file));
            entries.map(|entry| package.label(&entry.path))
        });
        let mut wanted = names.filter(|name| self.excluded_links.iter().all(|it| it.0 != *name));
        let edited = show(&wanted.next().unwrap_or_default());
        Err(Error::refused(label, PackageProblem::ExcludedLink(edited)))
    }

    /// `None` for a package's ELF file that passes through. A damaged one may only if it is excluded.
    fn editable(
        &mut self,
        image: Result<Arc<Image>, Unreadable>,
        label: &Path,
        is_wanted: bool,
    ) -> Result<Option<Arc<Image>>> {
        let passed = match image {
            Ok(image) if image.relocates_itself() => Passed::RelocatesItself,
            Ok(image) => return Ok(Some(image)),
            Err(Unreadable::NotDynamic(what)) => Passed::NotDynamic(what),
            Err(_) if !is_wanted => return Ok(None),
            Err(Unreadable::Machine(name)) => {
                let warning = PackageWarning::UnsupportedMachine(name.clone());
                self.warnings.push(Remark::about(label, warning));
                Passed::Machine(name)
            }
            Err(why) => return Err(Error::about(label, PackageProblem::BadMember(why))),
        };
        self.passed.push((label.to_owned(), passed));
        Ok(None)
    }

    /// Tells the loader which files are mapped already, and which are copies of those.
    pub fn introduce_to(&self, loader: &Loader) {
        for file in self.files.iter().chain(&self.excluded) {
            for &inode in file.copies.iter().chain([&file.image.file.inode()]) {
                loader.adopt(inode, &file.image);
            }
        }
    }

    pub fn distribution_of(&self, file: &InputFile) -> Option<Arc<Distribution>> {
        self.distributions.owner(&file.path)
    }

    pub fn spare_path(&self) -> Option<PathBuf> {
        self.scratch.as_ref().map(Scratch::spare_path)
    }
}

fn read(file: Arc<Mapped>) -> Result<Arc<Image>, Unreadable> {
    let image = Image::parse(file)?;
    image.validate_symbols()?;
    Ok(Arc::new(image))
}

/// Of a package's many files, most are never looked at again.
pub(super) fn read_and_release(file: Arc<Mapped>) -> Result<Arc<Image>, Unreadable> {
    let image = read(Arc::clone(&file));
    file.release();
    image
}

impl InputFile {
    pub(super) fn new(
        image: Arc<Image>,
        path: &Path,
        label: &Path,
        package: Option<usize>,
    ) -> Self {
        Self {
            image,
            path: path.to_owned(),
            label: label.to_owned(),
            package,
            copies: Vec::new(),
            is_brought_in: false,
        }
    }
}

/// Finds the libraries of a folder that are byte for byte the same. One build is not enough here, since the edited
/// file takes the place of each: a stripped copy must stay stripped.
#[derive(Default)]
pub(super) struct Copies(HashMap<(PathBuf, Vec<u8>, usize), Candidates>);

/// Libraries with one folder, SONAME and size.
struct Candidates {
    first: FileId,
    /// Those that differ from the first, by their checksums.
    others: HashMap<u32, Vec<FileId>>,
}

impl Copies {
    /// Adds a file, unless it is a copy of one that is there. Returns the one that stands for it.
    pub fn add(&mut self, files: &mut IndexVec<FileId, InputFile>, file: InputFile) -> FileId {
        let Some(original) = self.find_or_note(files, &file, files.next_idx()) else {
            return files.push(file);
        };
        files[original].copies.push(file.image.file.inode());
        original
    }

    /// The file of which this one is a copy. If there is none, it is remembered as `id`.
    pub fn find_or_note(
        &mut self,
        files: &IndexVec<FileId, InputFile>,
        file: &InputFile,
        id: FileId,
    ) -> Option<FileId> {
        let bytes = &file.image.file;
        let soname = file.image.linkage.soname.clone()?;
        let folder = paths::resolve(paths::folder(&file.path));
        let key = (folder, soname, bytes.bytes().len());
        let candidates = self.0.entry(key).or_insert_with(|| Candidates {
            first: id,
            others: HashMap::default(),
        });
        if candidates.first == id {
            return None;
        }
        if files[candidates.first].image.file.same_bytes(bytes) {
            return Some(candidates.first);
        }
        let alike = candidates.others.entry(bytes.checksum()).or_default();
        let mut same = alike.iter().copied();
        let original = same.find(|&other| files[other].image.file.same_bytes(bytes));
        if original.is_none() {
            alike.push(id);
        }
        original
    }
}
