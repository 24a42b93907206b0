//! Install prefixes that are written into a private copy.
//!
//! conda's libxml2 holds the string `PREFIX/etc/xml/catalog`. In its package, PREFIX is a *placeholder*: the build's
//! prefix, padded to 255 bytes. `paths.json` lists it, and the installer replaces it with the real prefix. So a copy
//! of the packaged file brings its placeholder along, and a copy of the installed one would ship a path of this machine.

use std::path::PathBuf;

use super::naming::{Source, Tree, sources};
use super::problem::PackageProblem;
use super::{Arrangement, Form, manifest};
use crate::elf::Image;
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
                    placeholders.add(prefix);
                }
                // No other installer replaces a placeholder, and it leads nowhere.
                _ => {}
            }
        }
    }
    Ok(())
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
