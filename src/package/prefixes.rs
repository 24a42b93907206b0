//! Install prefixes that are written into a private copy.
//!
//! conda's libxml2 holds the string `PREFIX/etc/xml/catalog`. In its package, PREFIX is a *placeholder*: the build's
//! prefix, padded to 255 bytes. `paths.json` lists it, and the installer replaces it with the real prefix. So a copy
//! of the packaged file brings its placeholder along, and a copy of the installed one would ship a path of this machine.

use std::path::PathBuf;

use super::naming::{Source, Tree, sources};
use super::problem::{PackageProblem, PackageWarning};
use super::{Arrangement, Form, manifest};
use crate::edit::FileId;
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::remark::Remark;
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
            let stray = match prefix_in(tree, image) {
                Some(Prefix::Placeholder(prefix)) if is_conda => {
                    register(arrangement, file, prefix)
                }
                Some(Prefix::Installed(prefix))
                    if is_conda && bytes_of(&prefix).len() >= PADDED_PREFIX =>
                {
                    register(arrangement, file, prefix)
                }
                Some(Prefix::Installed(prefix)) => Some(prefix),
                // No other installer replaces it, and it leads nowhere.
                Some(Prefix::Placeholder(_)) | None => None,
            };
            let Some(prefix) = stray else { continue };
            if !tree.force {
                return Err(Error::refused(
                    label,
                    PackageProblem::HoldsBuildPath(show(&prefix)),
                ));
            }
            let warning = PackageWarning::HoldsBuildPath(show(&prefix));
            arrangement.warnings.push(Remark::about(label, warning));
        }
    }
    Ok(())
}

/// Gives the prefix back if the file has another, since `paths.json` has room for one.
fn register(arrangement: &mut Arrangement, file: FileId, prefix: PathBuf) -> Option<PathBuf> {
    let first = arrangement
        .placeholders
        .entry(file)
        .or_insert(prefix.clone());
    (*first != prefix).then_some(prefix)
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
