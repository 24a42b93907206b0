//! The dependencies that a package takes on with a private copy, whether that is a file or linked into its user.

use std::path::Path;

use foldhash::HashSet;

use super::Arrangement;
use super::naming::{Tree, sources};
use super::problem::{Gain, PackageWarning};
use crate::plan::FilePlan;
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};

/// How the names of the C library's own files start. Every package depends on those already.
const LIBC: [&str; 8] = [
    "ld-",
    "ld64.",
    "libc.",
    "libdl.",
    "libm.",
    "libpthread.",
    "librt.",
    "libutil.",
];

pub(super) fn note(tree: &Tree, arrangement: &mut Arrangement) {
    let Some(package) = tree.package.filter(|package| package.is_shipped()) else {
        return;
    };
    let mut known = None;
    for id in arrangement.files_with_copies(tree) {
        let known = known.get_or_insert_with(|| known_names(tree));
        let file = &tree.plan.files[id];
        for name in file.edits.linkage.libraries() {
            let is_libc = LIBC.iter().any(|start| name.starts_with(start.as_bytes()));
            if !is_libc && known.insert(name) {
                arrangement.gains.push(gain(tree, file, path_of(name)));
            }
        }
    }
    if !arrangement.gains.is_empty() {
        let warning = PackageWarning::Gains(arrangement.gains.clone());
        (arrangement.warnings).push(Remark::about(&package.path, warning));
    }
}

/// The libraries that the package holds, or needed before.
fn known_names<'a>(tree: &Tree<'a>) -> HashSet<&'a [u8]> {
    let mut known = HashSet::default();
    for entry in tree.entries {
        known.insert(file_name(&entry.path));
        if let Some(file) = entry.file {
            let needed = tree.plan.files[file].member.image.linkage.libraries();
            known.extend(needed.map(Vec::as_slice));
        }
    }
    for file in &tree.plan.files {
        known.extend(file.new_soname());
    }
    known
}

/// In a conda prefix, the library lies beside the original of the copy that needs it.
fn gain(tree: &Tree, file: &FilePlan, library: &Path) -> Gain {
    let sources = sources(file).into_iter();
    let mut places = sources.map(|source| source.image.file.path.with_file_name(library));
    let place = places.find(|path| path.exists());
    let owner = place.and_then(|path| tree.distributions.owner(&path));
    Gain {
        library: show(library),
        distribution: owner.map(|owner| owner.name.clone()),
    }
}
