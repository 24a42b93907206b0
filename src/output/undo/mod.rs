//! Keeping what an edit replaces, and putting it back.
//!
//! Each edit adds a *layer* to `.elfisolate-undo`, in the outermost folder that it writes in: a
//! numbered folder with a link to every replaced file, and a record of each path before and after.
//! The layer is staged and committed with the edit, and removed by the commit that undoes it. So
//! after a kill, and the recovery that follows, the files and the layers always agree.

mod layer;
mod packages;
mod problem;
mod record;
mod restore;
mod trial;

pub(super) use layer::UNDO_FOLDER;
pub use layer::home_of;
pub use problem::UndoProblem;
pub use restore::{layers_below, undo, undo_by_package};
pub use trial::{Trials, end_trial, roll_back};

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::{Output, copy_metadata};
use crate::error::{Context, Result};
use crate::paths;
use layer::next_layer;
use record::{Change, Record, State, StoredPath};

impl Output {
    /// Once all else is staged: adds the layers that would undo it, and returns their folders.
    pub fn keep_originals(&self, is_on_trial: bool) -> Result<Vec<PathBuf>> {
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
                let layer = self.add_layer(&stage.anchor, &own)?;
                if is_on_trial {
                    trial::begin(&layer, &self.staged(&layer)?).at(&layer, "mark it")?;
                }
                layers.push(layer);
            }
        }
        Ok(layers)
    }

    fn add_layer(&self, home: &Path, changed: &BTreeSet<PathBuf>) -> Result<PathBuf> {
        let layer = next_layer(home);
        let shown = paths::for_display(&layer);
        let staged = self.claim(&layer)?;
        fs::create_dir(&staged).at(&shown, "create it")?;
        // After `sudo elfisolate fix`, the environment's owner can still undo it. Only root succeeds in this.
        if let Ok(owner) = home.metadata() {
            for folder in staged.ancestors().take(2) {
                _ = std::os::unix::fs::chown(folder, Some(owner.uid()), Some(owner.gid()));
            }
        }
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
