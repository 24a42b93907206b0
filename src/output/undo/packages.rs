//! Which changes of a layer belong to one package.
//!
//! An edit of an installed package also changes its manifest, so the layer holds that too, and the manifest names the
//! package's files. The record itself need not say whose each file is.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use memchr::memmem;

use super::home_of;
use super::record::{self, Record};
use crate::paths;
use crate::text::bytes_of;

/// The changes of one layer that stand or fall together.
pub(super) struct Share {
    /// `None` for the files of no package.
    pub manifest: Option<PathBuf>,
    /// Their numbers in the record.
    pub changes: Vec<usize>,
}

struct Manifest<'a> {
    path: &'a Path,
    /// As it was before the edit and as it is now, since only the latter names what the edit added.
    text: Vec<u8>,
}

impl Manifest<'_> {
    /// A name starts a row of RECORD, or is a string of JSON.
    fn lists(&self, file: &Path) -> bool {
        let name = paths::relative(paths::folder(paths::folder(self.path)), file);
        let spellings = [
            [b"\n", bytes_of(&name), b","],
            [b"\"", bytes_of(&name), b"\""],
        ];
        file == self.path
            || spellings
                .iter()
                .any(|parts| memmem::find(&self.text, &parts.concat()).is_some())
    }
}

fn is_condas(path: &Path) -> bool {
    paths::folder(path).ends_with("conda-meta")
}

fn is_record(path: &Path) -> bool {
    bytes_of(path).ends_with(b".dist-info/RECORD")
}

pub(super) fn shares(layer: &Path, record: &Record) -> Vec<Share> {
    let changes = record.changes.iter();
    let files: Vec<PathBuf> = changes
        .map(|change| home_of(layer).join(change.path.get()))
        .collect();
    let mut manifests = Vec::new();
    for (number, path) in files.iter().enumerate() {
        if is_condas(path) || is_record(path) {
            let mut text = Vec::new();
            for version in [&record::original(layer, number), path] {
                text.push(b'\n');
                if version.is_file() {
                    text.extend(std::fs::read(version).unwrap_or_default());
                }
            }
            manifests.push(Manifest { path, text });
        }
    }
    // The outermost installed the file: a conda package holds a RECORD of its Python part.
    manifests.sort_by_key(|manifest| {
        (
            manifest.path.components().count(),
            !is_condas(manifest.path),
        )
    });
    let mut by_manifest: BTreeMap<Option<&Path>, Vec<usize>> = BTreeMap::new();
    for (number, file) in files.iter().enumerate() {
        let owner = manifests.iter().find(|manifest| manifest.lists(file));
        by_manifest
            .entry(owner.map(|owner| owner.path))
            .or_default()
            .push(number);
    }
    let shares = by_manifest.into_iter().map(|(manifest, changes)| Share {
        manifest: manifest.map(Path::to_owned),
        changes,
    });
    shares.collect()
}

/// What to call the package of a manifest.
pub(super) fn name(manifest: &Path) -> &Path {
    if is_record(manifest) {
        paths::folder(manifest)
    } else {
        manifest
    }
}

/// An installer writes a second file beside the manifest, which a later edit of ours does not.
pub(super) fn may_be_installed_since(manifest: &Path, nanoseconds: u64) -> bool {
    let witness = if is_record(manifest) {
        "INSTALLER"
    } else {
        "history"
    };
    let written = manifest
        .with_file_name(witness)
        .metadata()
        .and_then(|found| found.modified());
    written
        .ok()
        .is_none_or(|written| written > UNIX_EPOCH + Duration::from_nanos(nanoseconds))
}
