//! Install prefixes that are written into a private copy.
//!
//! conda's libxml2 holds the string `PREFIX/etc/xml/catalog`. In its package, PREFIX is a *placeholder*: the build's
//! prefix, padded to 255 bytes. `paths.json` lists it, and the installer replaces it with the real prefix. So a copy
//! of the packaged file brings its placeholder along, and a copy of the installed one would ship a path of this machine.
//! `paths.json` has room for one placeholder a file, so in a fused file the shortest takes the place of the others.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::naming::{Source, Tree, sources};
use super::problem::PackageProblem;
use super::{Arrangement, Form, manifest};
use crate::elf::{Image, Mapped};
use crate::error::Result;
use crate::text::{bytes_of, show};

/// The installer can put only a shorter prefix in a binary. One this long is a build's, and padded for that.
const PADDED_PREFIX: usize = 200;

enum Prefix {
    Placeholder(PathBuf),
    Installed(PathBuf),
}

pub(super) fn carry(tree: &Tree, arrangement: &mut Arrangement) -> Result<()> {
    let Some(package) = tree.package.filter(|package| package.is_shipped()) else {
        return Ok(());
    };
    let is_conda = manifest::is_conda_package(&package.root);
    for file in arrangement.files_with_copies(tree) {
        for Source { image, label } in sources(&tree.plan.files[file]) {
            match prefix_in(tree, image) {
                Some(Prefix::Installed(prefix))
                    if !is_conda || bytes_of(&prefix).len() < PADDED_PREFIX =>
                {
                    let problem = PackageProblem::HoldsBuildPath(show(&prefix));
                    arrangement.refuse(tree, label, problem)?;
                }
                Some(Prefix::Placeholder(prefix) | Prefix::Installed(prefix)) if is_conda => {
                    let placeholders = arrangement.placeholders.entry(file).or_default();
                    placeholders.0.insert((bytes_of(&prefix).len(), prefix));
                }
                // No other installer replaces a placeholder, and it leads nowhere.
                _ => {}
            }
        }
    }
    Ok(())
}

/// Those of one file's parts, by their lengths.
#[derive(Default)]
pub struct Placeholders(BTreeSet<(usize, PathBuf)>);

impl Placeholders {
    pub(super) fn chosen(&self) -> Option<PathBuf> {
        self.0.first().map(|(_, prefix)| prefix.clone())
    }

    /// Replaces the others as the installer would: the rest of each string moves up, and NULs follow it.
    pub fn unify(&self, path: &Path) -> io::Result<()> {
        let Some(chosen) = self.chosen().filter(|_| self.0.len() > 1) else {
            return Ok(());
        };
        let permissions = path.metadata()?.permissions();
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        let file = fs::File::options().write(true).open(path)?;
        // The longest first, since one may start with another.
        for (_, other) in self.0.iter().skip(1).rev() {
            for (offset, string) in replaced(Mapped::open(path)?.bytes(), other, &chosen) {
                file.write_all_at(&string, offset)?;
            }
        }
        fs::set_permissions(path, permissions)
    }
}

fn replaced(bytes: &[u8], old: &Path, new: &Path) -> Vec<(u64, Vec<u8>)> {
    let (old, new) = (bytes_of(old), bytes_of(new));
    let mut writes = Vec::new();
    let mut end = 0;
    while let Some(found) = memmem::find(&bytes[end..], old) {
        let start = end + found;
        let tail = &bytes[start + old.len()..];
        end = start + old.len() + memchr::memchr(0, tail).unwrap_or(tail.len());
        let mut rest = &bytes[start..end];
        let mut string = Vec::new();
        while let Some(at) = memmem::find(rest, old) {
            string.extend([&rest[..at], new].concat());
            rest = &rest[at + old.len()..];
        }
        string.extend(rest);
        string.resize(end - start, 0);
        writes.push((start as u64, string));
    }
    writes
}

fn prefix_in(tree: &Tree, image: &Image) -> Option<Prefix> {
    let file = &image.file;
    let owner = tree.distributions.owner(&file.path)?;
    if owner.form != Form::Conda {
        return None;
    }
    if manifest::is_conda_package(&owner.root) {
        return manifest::placeholder(&owner.root, &file.path).map(Prefix::Placeholder);
    }
    let found = memchr::memmem::find(file.bytes(), bytes_of(&owner.root));
    file.release();
    found.map(|_| Prefix::Installed(owner.root.clone()))
}
