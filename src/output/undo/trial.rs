//! Edits that wait for the verdict of the user's command.
//!
//! Such a layer has an empty file as its mark, which its run keeps locked until the verdict. Another run that meets
//! the mark waits, since it could neither trust the files nor leave them fit for a rollback. A mark that nobody
//! holds is that of a killed run, and its layer is rolled back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rustix::fs::{FlockOperation, flock};

use super::layer::layers_in;
use super::restore::undo;
use crate::error::Result;
use crate::paths;

const MARK: &str = "on-trial";

/// This process's, by their layers.
static LOCKS: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

pub(super) fn begin(layer: &Path, staged: &Path) -> io::Result<()> {
    let mark = File::create_new(staged.join(MARK))?;
    _ = flock(&mark, FlockOperation::LockExclusive);
    LOCKS.lock().insert(layer.to_owned(), mark);
    Ok(())
}

/// The edits of these layers stay, as far as they are still there.
pub fn end_trial(layers: &[PathBuf]) {
    for layer in layers {
        _ = fs::remove_file(layer.join(MARK));
        LOCKS.lock().remove(layer);
    }
}

pub fn roll_back(layers: &[PathBuf]) -> Result<()> {
    let undone = undo(layers);
    // The next layer may have the same name, and be another run's already.
    let mut locks = LOCKS.lock();
    locks.retain(|layer, _| !layers.contains(layer));
    undone
}

/// The layers that other runs of this user have on trial.
pub struct Trials(Vec<PathBuf>);

impl Trials {
    /// Those in any folder that holds one of these paths. A run with a trial of its own waits for nobody,
    /// so no two wait for each other.
    pub fn around<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        if !LOCKS.lock().is_empty() {
            return Self(Vec::new());
        }
        let folders: BTreeSet<&Path> = paths.flat_map(Path::ancestors).collect();
        let is_marked = |layer: &PathBuf| {
            let mark = layer.join(MARK).symlink_metadata();
            mark.is_ok_and(|mark| mark.uid() == rustix::process::geteuid().as_raw())
        };
        let layers = folders.into_iter().flat_map(layers_in).filter(is_marked);
        let layers: BTreeSet<PathBuf> = layers.map(|layer| paths::resolve(&layer)).collect();
        Self(layers.into_iter().collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn wait_or_roll_back(self) -> Result<()> {
        let (mut dead, mut locks) = (Vec::new(), Vec::new());
        for layer in self.0 {
            let Ok(mark) = File::open(layer.join(MARK)) else {
                continue;
            };
            _ = rustix::io::retry_on_intr(|| flock(&mark, FlockOperation::LockExclusive));
            if mark.metadata().is_ok_and(|mark| mark.nlink() > 0) {
                dead.push(layer);
                locks.push(mark);
            }
        }
        if dead.is_empty() {
            return Ok(());
        }
        // One that cannot be rolled back is reported once.
        undo(&dead).inspect_err(|_| end_trial(&dead))
    }
}
