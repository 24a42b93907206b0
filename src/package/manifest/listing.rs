//! A manifest and what it lists, in terms that all kinds share, and finding and reading one.

use std::io;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::package::Form;
use crate::text::Text;
use crate::{limits, paths};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::package) struct Manifest {
    pub path: PathBuf,
    /// The folder from which it names files.
    pub root: PathBuf,
    pub syntax: Syntax,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::package) enum Syntax {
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
pub(in crate::package) struct Listing {
    pub name: Text,
    pub root: PathBuf,
    pub form: Form,
    pub files: Vec<PathBuf>,
    pub manifests: Vec<Manifest>,
}

/// File names with their syntax, in the order in which they are updated.
pub(super) type Names = &'static [(&'static str, Syntax)];

pub(super) fn is_among(name: &[u8], names: Names) -> bool {
    names.iter().any(|(known, _)| known.as_bytes() == name)
}

/// Those of `names` that `folder` holds.
pub(super) fn present(root: &Path, folder: &Path, names: Names) -> Vec<Manifest> {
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

/// The files below a folder, each with its path from there. A link may lead to any file of this machine.
pub(super) fn named_below(folder: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut files = paths::files_below(folder);
    files.retain(|path| path != folder && path.is_file() && !path.is_symlink());
    let named = |path: PathBuf| (paths::relative(folder, &path), path);
    files.into_iter().map(named).collect()
}

pub(in crate::package) fn read(path: &Path) -> io::Result<Vec<u8>> {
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
