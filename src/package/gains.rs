//! What a package takes on with a private copy from outside: its dependencies, and any path that is baked into it.

use std::path::PathBuf;

use foldhash::HashSet;

use super::naming::Tree;
use super::problem::{Gain, PackageWarning};
use super::{Arrangement, Form, Package, manifest};
use crate::plan::FilePlan;
use crate::remark::Remark;
use crate::text::{bytes_of, file_name, path_of, show};

/// conda can put only a shorter prefix in a binary's placeholder. Builders pad theirs to 255 bytes for that.
const PADDED_PREFIX: usize = 200;

pub(super) fn note(tree: &Tree, arrangement: &mut Arrangement) {
    let Some(package) = tree.package.filter(|package| package.is_shipped()) else {
        return;
    };
    arrangement.gains = new_dependencies(tree, arrangement);
    if !arrangement.gains.is_empty() {
        let warning = PackageWarning::Gains(arrangement.gains.clone());
        (arrangement.warnings).push(Remark::about(&package.path, warning));
    }
    for added in &mut arrangement.added {
        let copy = &tree.plan.files[added.file];
        let Some(prefix) = baked_prefix(tree, copy) else {
            continue;
        };
        if takes_placeholder(package, &prefix) {
            added.placeholder = Some(prefix);
        } else {
            let warning = PackageWarning::HoldsBuildPath(show(&prefix));
            (arrangement.warnings).push(Remark::about(&copy.member.label, warning));
        }
    }
}

/// What the copies need, and the package neither holds nor needed before.
fn new_dependencies(tree: &Tree, arrangement: &Arrangement) -> Vec<Gain> {
    let mut gains = Vec::new();
    if arrangement.added.is_empty() {
        return gains;
    }
    let mut known: HashSet<&[u8]> = HashSet::default();
    known.extend(tree.entries.iter().map(|entry| file_name(&entry.path)));
    for file in &tree.plan.files {
        known.extend(file.edits.linkage.soname.as_deref());
    }
    for file in tree.entries.iter().filter_map(|entry| entry.file) {
        let needed = tree.plan.files[file].member.image.linkage.libraries();
        known.extend(needed.map(Vec::as_slice));
    }
    for added in &arrangement.added {
        let copy = &tree.plan.files[added.file];
        for name in copy.edits.linkage.libraries() {
            if is_part_of_libc(name) || !known.insert(name) {
                continue;
            }
            let beside_original = copy.member.path.with_file_name(path_of(name));
            let owner = tree.distributions.owner(&beside_original);
            gains.push(Gain {
                library: show(name),
                distribution: owner.map(|owner| owner.name.clone()),
            });
        }
    }
    gains
}

fn is_part_of_libc(name: &[u8]) -> bool {
    let starts = [
        "ld-",
        "ld64.",
        "libc.",
        "libdl.",
        "libm.",
        "libpthread.",
        "librt.",
        "libutil.",
    ];
    starts
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}

/// The conda prefix that a library is installed in, if the installer wrote that into it.
fn baked_prefix(tree: &Tree, copy: &FilePlan) -> Option<PathBuf> {
    let owner = tree.distributions.owner(&copy.member.path)?;
    if owner.form != Form::Conda {
        return None;
    }
    let file = &copy.member.image.file;
    let found = memchr::memmem::find(file.bytes(), bytes_of(&owner.root));
    file.release();
    found.map(|_| owner.root.clone())
}

fn takes_placeholder(package: &Package, prefix: &std::path::Path) -> bool {
    manifest::is_conda_package(&package.root) && bytes_of(prefix).len() >= PADDED_PREFIX
}
