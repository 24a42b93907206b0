//! The ELF files in what was typed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_index::IndexVec;
use rayon::prelude::*;

use super::{Kind, Package, archive, folder, tarball, wheel};
use crate::edit::FileId;
use crate::elf::{Image, Inode, Mapped, Unreadable};
use crate::error::{Context, Result};
use crate::loader::Loader;
use crate::name::Glob;
use crate::output::Scratch;
use crate::paths;
use crate::progress::Progress;
use crate::text::{bytes_of, file_name, show};

/// `--include` and `--exclude`: each is tried on the path within the package, and on the file's name.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
}

#[derive(Default)]
pub struct Inputs {
    pub files: IndexVec<FileId, InputFile>,
    /// ELF files that the filter leaves out.
    pub excluded: Vec<InputFile>,
    /// Each file that was named itself, as it was typed, with its index in `files`.
    pub loose: Vec<(PathBuf, FileId)>,
    pub packages: Vec<Package>,
    /// ELF files that pass through untouched, each with what it is.
    pub passed: Vec<(PathBuf, String)>,
    pub warnings: Vec<String>,
    scratch: Option<Scratch>,
}

pub struct InputFile {
    pub image: Arc<Image>,
    pub path: PathBuf,
    pub label: PathBuf,
    pub package: Option<usize>,
    /// Files beside it with the same bytes, as a wheel has in place of links. One plan serves them all.
    pub copies: Vec<Inode>,
}

impl Inputs {
    /// `skip` is an output folder, which must not be taken for part of an input.
    pub fn open(
        paths: &[PathBuf],
        filter: &Filter,
        skip: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut inputs = Self::default();
        for path in paths {
            let package = if path.is_dir() {
                let root = paths::resolve(path);
                for output in skip
                    .iter()
                    .filter(|output| output.starts_with(&root) && output.exists())
                {
                    let output = show(&paths::for_display(output));
                    inputs.warnings.push(format!(
                        "{output}: it is the output, so it is not read as part of {}",
                        show(path)
                    ));
                }
                folder::open(path, skip)?
            } else {
                let file = Mapped::open(path).at(path, "open it")?;
                let Some(format) = archive::Format::of(path, file.bytes())? else {
                    inputs.add_loose(path, file)?;
                    continue;
                };
                let scratch = inputs.scratch.take().map_or_else(Scratch::new, Ok)?;
                let root = inputs.scratch.insert(scratch).spare_path();
                match format {
                    archive::Format::Wheel => wheel::open(path, root, progress)?,
                    archive::Format::Tarball(compression) => {
                        tarball::open(path, compression, root, progress, &mut inputs.warnings)?
                    }
                }
            };
            inputs.add_package(package, filter)?;
        }
        Ok(inputs)
    }

    fn add_loose(&mut self, path: &Path, file: Arc<Mapped>) -> Result<()> {
        let known = self
            .files
            .position(|known| known.package.is_none() && known.image.file.inode() == file.inode());
        self.loose
            .push((path.to_owned(), known.unwrap_or(self.files.next_idx())));
        if known.is_none() {
            let image = read(file).map_err(|why| why.about(path))?;
            self.files.push(InputFile {
                image,
                path: path.to_owned(),
                label: path.to_owned(),
                package: None,
                copies: Vec::new(),
            });
        }
        Ok(())
    }

    fn add_package(&mut self, mut package: Package, filter: &Filter) -> Result<()> {
        let candidates = package
            .entries
            .par_iter()
            .enumerate()
            .filter(|(_, entry)| entry.kind == Kind::Elf);
        let images: Vec<_> = candidates
            .map(|(index, entry)| (index, Mapped::open(&entry.path).map(read)))
            .collect();
        let first = self.files.next_idx();
        for (index, image) in images {
            let (path, label) = (
                package.entries[index].path.clone(),
                package.label(&package.entries[index].path),
            );
            let is_wanted = filter.admits(path.strip_prefix(&package.root).unwrap_or(&path));
            let image = match image.at(&label, "open it")? {
                Ok(image) if image.relocates_itself() => {
                    Err("a dynamic loader or a static PIE".to_owned())
                }
                Ok(image) => Ok(image),
                Err(Unreadable::NotDynamic(what)) => Err(what.to_owned()),
                Err(_) if !is_wanted => continue,
                Err(Unreadable::Machine(name)) => {
                    self.warnings.push(format!(
                        "{}: it is for {name}, which is not supported, and stays as it is",
                        show(&label)
                    ));
                    Err(format!("for {name}"))
                }
                Err(why) => {
                    return Err(why
                        .about(&label)
                        .with_next("mend it, or pass it through with --exclude"));
                }
            };
            let file = match image {
                Ok(image) => InputFile {
                    image,
                    path,
                    label,
                    package: Some(self.packages.len()),
                    copies: Vec::new(),
                },
                Err(what) => {
                    self.passed.push((label, what));
                    continue;
                }
            };
            if !is_wanted {
                self.excluded.push(file);
            } else if let Some(twin) = self.files[first..]
                .iter()
                .position(|other| other.is_same_library(&file))
            {
                self.files[first + twin]
                    .copies
                    .push(file.image.file.inode());
                package.entries[index].file = Some(first + twin);
            } else {
                package.entries[index].file = Some(self.files.next_idx());
                self.files.push(file);
            }
        }
        for index in 0..package.entries.len() {
            if let Kind::HardLink(target) = package.entries[index].kind {
                package.entries[index].file = package.entries[target].file;
            }
        }
        self.packages.push(package);
        Ok(())
    }

    /// Tells the loader which files are mapped already, and which are copies of those.
    pub fn introduce_to(&self, loader: &Loader) {
        for file in self.files.iter().chain(&self.excluded) {
            file.copies
                .iter()
                .chain([&file.image.file.inode()])
                .for_each(|&id| loader.adopt(id, &file.image));
        }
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

impl InputFile {
    fn is_same_library(&self, other: &Self) -> bool {
        self.image.linkage.soname.is_some()
            && self.image.linkage.soname == other.image.linkage.soname
            && self.path.parent() == other.path.parent()
            && self.image.file.same_bytes(&other.image.file)
    }
}

impl Filter {
    fn admits(&self, path: &Path) -> bool {
        // A glob that names a folder takes all that is in it.
        let matches = |glob: &Glob| {
            glob.matches(file_name(path))
                || path.ancestors().any(|part| glob.matches(bytes_of(part)))
        };
        (self.include.is_empty() || self.include.iter().any(matches))
            && !self.exclude.iter().any(matches)
    }
}
