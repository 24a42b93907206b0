//! The files in which a package lists its own members: what they list, and how they follow an edit.
//!
//! They are the same files whether the package is packed, unpacked or installed. Of an archive they are unpacked
//! with its ELF files, so one piece of code serves all three.

mod conda;
mod deb;
mod dpkg;
mod record;
mod symbols;
mod wheel;

pub(super) use conda::{conda_supplier, is_noarch_python, placeholder};
pub(super) use deb::deb_supplier;
pub(super) use dpkg::{dpkg_dependency, dpkg_supplier};
pub(super) use record::is_record;
pub(super) use wheel::{SBOM, python_of, wheel_supplier, wheel_tags};

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::Form;
use super::revision::{Change, Revision};
use super::supplier::Supplier;
use crate::limits;
use crate::paths;
use crate::text::{Text, bytes_of, file_name, path_of};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Manifest {
    pub path: PathBuf,
    /// The folder from which it names files.
    pub root: PathBuf,
    pub syntax: Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Syntax {
    /// `NAME.dist-info/RECORD`
    Record,
    /// `RECORD.jws` or `RECORD.p7s` beside it
    Signature,
    /// `conda-meta/NAME.json`
    CondaMeta,
    /// `info/paths.json`
    CondaPaths,
    /// `info/files`, and the other lists of paths
    CondaList,
    /// `info/has_prefix`
    CondaPrefixes,
    DebControl,
    DebSums,
    DebShlibs,
    DebSymbols,
}

/// What the manifests of one distribution say of it.
#[derive(Default)]
pub(super) struct Listing {
    pub name: Text,
    pub root: PathBuf,
    pub form: Form,
    pub files: Vec<PathBuf>,
    pub manifests: Vec<Manifest>,
}

/// The distributions that are installed or unpacked in a folder. One whose manifest is unreadable owns no file.
pub(super) fn listings(folder: &Path) -> Vec<Listing> {
    let mut listings = conda::installed(folder);
    listings.extend(conda::unpacked(folder));
    listings.extend(deb::unpacked(folder));
    listings.extend(record::listings(folder));
    listings
}

/// Whether `listings` may find any.
pub(super) fn is_site(folder: &Path) -> bool {
    folder.join("conda-meta").is_dir()
        || is_unpacked_package(folder)
        || !record::info_folders(folder).is_empty()
}

/// Whether a folder is a package that has yet to be installed, somewhere else.
pub(super) fn is_unpacked_package(folder: &Path) -> bool {
    is_conda_package(folder) || folder.join(deb::CONTROL).is_file()
}

pub(super) fn is_conda_package(folder: &Path) -> bool {
    folder.join(conda::INDEX).is_file()
}

/// What a folder is, if it is one package that has yet to be installed.
pub(super) fn unpacked_form(folder: &Path) -> Option<Form> {
    if is_conda_package(folder) {
        Some(Form::Conda)
    } else if folder.join(deb::CONTROL).is_file() {
        Some(Form::Deb)
    } else {
        wheel::is_unpacked(folder).then_some(Form::Wheel)
    }
}

/// The file in which such a package describes itself, and what that says.
pub(super) fn own_metadata(root: &Path, form: Form) -> (PathBuf, Option<Supplier>) {
    match form {
        Form::Conda => (root.join(conda::INDEX), conda_supplier(root, &[])),
        Form::Deb => (root.join(deb::CONTROL), deb_supplier(root)),
        _ => (wheel::info_folder(root).join("METADATA"), None),
    }
}

/// The text of that file, with more dependencies.
pub(super) fn add_dependencies(path: &Path, form: Form, new: &[String]) -> io::Result<Vec<u8>> {
    match form {
        Form::Conda => conda::add_dependencies(&read(path)?, new),
        _ => Ok(deb::add_dependencies(&read(path)?, new)),
    }
}

/// The files below a folder, each with its path from there. A link may lead to any file of this machine.
fn named_below(folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut files = paths::files_below(folder);
    files.retain(|path| path != folder && path.is_file() && !path.is_symlink());
    let named = |path: PathBuf| (paths::relative(folder, &path), path);
    files.into_iter().map(named).collect()
}

/// Whether a path is that of a manifest, or of other metadata that is read or written.
pub(super) fn is_manifest(path: &Path) -> bool {
    let folder = file_name(paths::folder(path));
    let name = file_name(path);
    match folder {
        b"conda-meta" => name.ends_with(b".json"),
        b"info" => matches!(name, b"index.json" | b"link.json") || is_among(name, conda::MANIFESTS),
        b"DEBIAN" => is_among(name, deb::MANIFESTS),
        b"sboms" => path.ends_with(SBOM),
        _ if folder.ends_with(b".dist-info") => {
            is_among(name, record::MANIFESTS) || matches!(name, b"WHEEL" | b"METADATA")
        }
        _ => name == b"copyright" && paths::folder(paths::folder(path)).ends_with("usr/share/doc"),
    }
}

/// File names with their syntax, in the order in which they are updated.
type Names = &'static [(&'static str, Syntax)];

fn is_among(name: &[u8], names: Names) -> bool {
    names.iter().any(|(known, _)| known.as_bytes() == name)
}

/// Those of `names` that `folder` holds.
fn present(root: &Path, folder: &Path, names: Names) -> Vec<Manifest> {
    let mut manifests = Vec::new();
    for &(name, syntax) in names {
        let path = folder.join(name);
        if path.is_file() {
            let root = root.to_owned();
            manifests.push(Manifest { path, root, syntax });
        }
    }
    manifests
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !path.is_file() {
        return Err(io::ErrorKind::NotFound.into());
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path)?;
    file.take(limits::TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::TEXT_BYTES {
        return Err(io::Error::other("it is past the limit of 256 MiB"));
    }
    Ok(bytes)
}

impl Manifest {
    /// Its text once `revision` is carried out.
    pub fn update(&self, text: &[u8], revision: &Revision) -> io::Result<Vec<u8>> {
        let mut rows = Rows {
            places: Places::new(&self.root),
            revision,
        };
        match self.syntax {
            Syntax::Record => record::update(text, &mut rows),
            Syntax::Signature => Ok(text.to_vec()),
            Syntax::CondaMeta => conda::update_meta(text, &mut rows),
            Syntax::CondaPaths => conda::update_paths(text, &mut rows),
            Syntax::CondaList if self.path.ends_with("files") => {
                Ok(conda::update_list(text, &mut rows, conda::Lists::AllFiles))
            }
            Syntax::CondaList => Ok(conda::update_list(text, &mut rows, conda::Lists::Some)),
            Syntax::CondaPrefixes => Ok(conda::update_prefixes(text, &mut rows)),
            Syntax::DebControl => deb::update_size(text, &self.root, revision),
            Syntax::DebSums => deb::update_sums(text, &mut rows),
            Syntax::DebShlibs => Ok(deb::update_shlibs(text, revision)),
            Syntax::DebSymbols => Ok(symbols::update(text, &self.root, revision)),
        }
    }
}

/// Turns a manifest's names into paths on disk. They may lead through links, as `lib64/` does in a venv.
struct Places<'a> {
    root: &'a Path,
    folders: HashMap<PathBuf, PathBuf>,
}

impl<'a> Places<'a> {
    fn new(root: &'a Path) -> Self {
        Self {
            root,
            folders: HashMap::default(),
        }
    }

    fn of(&mut self, name: &[u8]) -> PathBuf {
        let path = self.root.join(path_of(name));
        let folder = self
            .folders
            .entry(paths::folder(&path).to_owned())
            .or_insert_with_key(|folder| paths::resolve(folder));
        folder.join(path_of(file_name(&path)))
    }
}

/// What becomes of the files that a manifest names.
struct Rows<'a> {
    places: Places<'a>,
    revision: &'a Revision,
}

impl<'a> Rows<'a> {
    fn change(&mut self, name: &[u8]) -> Option<&'a Change> {
        self.revision.of(&self.places.of(name))
    }
}

/// Each line without its ending, and the ending.
fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
        line.split_at(line.len() - ending.count())
    })
}

/// Adds a line. The one before it may have been the last, and have no ending.
fn push_line(text: &mut Vec<u8>, parts: &[&[u8]], ending: &[u8]) {
    if text.last().is_some_and(|byte| !b"\r\n".contains(byte)) {
        text.push(b'\n');
    }
    text.extend(parts.concat());
    text.extend(ending);
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)
}

fn lossy(path: &Path) -> String {
    String::from_utf8_lossy(bytes_of(path)).into_owned()
}
