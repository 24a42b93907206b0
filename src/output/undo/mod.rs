//! Keeping what an edit replaces, and putting it back.
//!
//! Each edit adds a *layer* to `.elfisolate-undo`, in the outermost folder that it writes in: a
//! numbered folder with a link to every replaced file, and a record of each path before and after.
//! The layer is staged and committed with the edit, and removed by the commit that undoes it. So
//! after a kill, and the recovery that follows, the files and the layers always agree.

mod packages;
mod problem;
mod record;
mod restore;

pub use problem::UndoProblem;
pub use restore::{layers_below, undo, undo_by_package};

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::{Output, copy_metadata};
use crate::error::{Context, Result};
use crate::paths;
use crate::text::file_name;
use record::{Change, Record, State, StoredPath};

pub(super) const UNDO_FOLDER: &str = ".elfisolate-undo";

/// The folder whose files a layer restores.
pub fn home_of(layer: &Path) -> &Path {
    paths::folder(paths::folder(layer))
}

impl Output {
    /// Once all else is staged: adds the layers that would undo it, and returns their folders.
    pub fn keep_originals(&self) -> Result<Vec<PathBuf>> {
        let mut paths = BTreeSet::new();
        {
            let pending = self.pending();
            paths.extend(pending.taken.iter().chain(&pending.removals).cloned());
        }
        let mut layers = Vec::new();
        // The anchors are sorted, so an outer one takes all that is below it.
        for stage in &self.stages {
            let own: BTreeSet<PathBuf>;
            (own, paths) = paths
                .into_iter()
                .partition(|path| path.starts_with(&stage.anchor));
            if !own.is_empty() {
                layers.push(self.add_layer(&stage.anchor, &own)?);
            }
        }
        Ok(layers)
    }

    fn add_layer(&self, home: &Path, changed: &BTreeSet<PathBuf>) -> Result<PathBuf> {
        let layer = next_layer(home);
        let shown = paths::for_display(&layer);
        let staged = self.claim(&layer)?;
        fs::create_dir(&staged).at(&shown, "create it")?;
        let mut changes = Vec::new();
        let mut new_folders = BTreeSet::new();
        for path in changed {
            let before = State::at(path)?;
            let after = State::at(&self.staged(path)?)?;
            new_folders.extend(
                path.ancestors()
                    .skip(1)
                    .take_while(|folder| !folder.exists()),
            );
            if before == State::Other || after == State::Other {
                continue;
            }
            if before != State::Absent {
                let original = record::original(&staged, changes.len());
                duplicate(path, &original).at(&paths::for_display(path), "keep its original")?;
            }
            let path = StoredPath::of(&paths::relative(home, path));
            changes.push(Change {
                path,
                before,
                after,
            });
        }
        let new_folders = new_folders
            .iter()
            .rev()
            .map(|folder| paths::relative(home, folder));
        let record = Record {
            format: record::FORMAT,
            time: SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_nanos() as u64,
            changes,
            new_folders: new_folders.map(|folder| StoredPath::of(&folder)).collect(),
        };
        record.write(&staged).at(&shown, "write it")?;
        Ok(layer)
    }
}

/// Drops the originals in these layers, so that their edits stay for good.
pub fn forget(layers: &[PathBuf]) {
    for layer in layers {
        _ = fs::remove_dir_all(layer);
        _ = fs::remove_dir(paths::folder(layer));
    }
}

fn number_of(layer: &Path) -> Option<u32> {
    str::from_utf8(file_name(layer)).ok()?.parse().ok()
}

fn next_layer(home: &Path) -> PathBuf {
    let folder = home.join(UNDO_FOLDER);
    let last = paths::children(&folder)
        .iter()
        .filter_map(|layer| number_of(layer))
        .max();
    folder.join((u64::from(last.unwrap_or(0)) + 1).to_string())
}

/// A second name for a file or a link, or a copy where the file system has no such names.
fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    if fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    if from.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    }
    fs::copy(from, to)?;
    let copy = fs::File::open(to)?;
    copy_metadata(&copy, from, &from.metadata()?, true)?;
    copy.sync_all()
}

#[cfg(fuzzing)]
pub fn parse_record(bytes: &[u8]) -> bool {
    Record::parse(bytes).is_ok()
}
