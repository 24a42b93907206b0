//! Stages every output, then commits them all or none.
//!
//! A *stage* is a hidden folder in the nearest existing folder of a destination, its *anchor*. It mirrors the
//! anchor, so a commit is a few renames within one file system, and a new output folder appears in a single one.

mod assembly;
mod commit;
mod copy;
mod journal;
mod metadata;
mod problem;
mod stage;
mod stamp;
mod turn;
pub mod undo;

pub use assembly::Assembly;
pub use copy::Replica;
pub use metadata::{copy_link_metadata, copy_metadata};
pub use problem::{OutputProblem, has_changed, is_an_input, is_taken};
pub use stage::{Scratch, abandon, is_own_folder};
pub use stamp::Stamp;
pub use turn::Turn;

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};

use crate::error::{Context, Error, Result};
use crate::paths;
use stage::Stage;

pub struct Output {
    stages: Vec<Stage>,
    /// Whether inputs are replaced, so that the outputs must be on the disk before they take a name.
    in_place: bool,
    /// Whether the run has had its folders to itself from its start.
    has_turn: bool,
    pending: Mutex<Pending>,
}

#[derive(Default)]
struct Pending {
    taken: HashSet<PathBuf>,
    removals: Vec<PathBuf>,
    /// What the outputs were made from, other than mapped files.
    expected: Vec<(PathBuf, Stamp)>,
    /// Folders get their modes and times last: a read-only one could not be filled, and filling changes its time.
    folders: Vec<CopiedFolder>,
}

struct CopiedFolder {
    destination: PathBuf,
    source: PathBuf,
    metadata: Metadata,
}

/// The note on a file that `recover` put back.
#[derive(Debug)]
pub struct Restored;

/// Undoes what a killed run left half done in the anchors of these folders. Returns what it restored.
pub fn recover(folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
    stage::recover(&anchors(folders))
}

fn anchors(folders: &[PathBuf]) -> Vec<&Path> {
    let mut anchors: Vec<&Path> = folders
        .iter()
        .filter_map(|folder| folder.ancestors().find(|path| path.is_dir()))
        .collect();
    anchors.sort_unstable();
    anchors.dedup();
    anchors
}

impl Output {
    /// `folders` are absolute, and every destination lies below one of them.
    pub fn new(folders: &[PathBuf], in_place: bool) -> Result<Self> {
        let stages = anchors(folders)
            .into_iter()
            .map(Stage::create)
            .collect::<Result<_>>()?;
        Ok(Self {
            stages,
            in_place,
            has_turn: false,
            pending: Mutex::default(),
        })
    }

    /// For a run that holds `turn` until it has committed.
    pub fn during(mut self, turn: &Turn) -> Self {
        self.has_turn = turn.has_folders();
        self
    }

    /// The commit is refused unless `path` is still as it was when it was read.
    pub fn expect(&self, path: &Path, stamp: Stamp) {
        self.pending().expected.push((path.to_owned(), stamp));
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock()
    }

    fn stage_of(&self, destination: &Path) -> Result<&Stage> {
        // Names come from inside files too, so this is the last line against one that leads elsewhere.
        let is_plain = paths::normalize(destination) == destination;
        let stage = self
            .stages
            .iter()
            .rfind(|stage| is_plain && destination.starts_with(&stage.anchor));
        stage.ok_or_else(|| Error::about(destination, OutputProblem::OutsideOfOutput))
    }

    /// A free path for a file that will land in `folder`, under a name that is not known yet.
    pub fn spare_path(&self, folder: &Path) -> Result<PathBuf> {
        Ok(self.stage_of(folder)?.spare_path())
    }

    /// Where to create what will be at `destination`.
    pub fn claim(&self, destination: &Path) -> Result<PathBuf> {
        if !self.pending().taken.insert(destination.to_owned()) {
            return Err(is_taken(destination));
        }
        let staged = self.staged(destination)?;
        fs::create_dir_all(paths::folder(&staged)).at(destination, "create its folder")?;
        Ok(staged)
    }

    /// Where a claimed destination is staged.
    pub fn staged(&self, destination: &Path) -> Result<PathBuf> {
        Ok(self.stage_of(destination)?.staged(destination))
    }

    pub fn remove(&self, path: &Path) {
        self.pending().removals.push(path.to_owned());
    }

    /// Gives the folder `destination` the mode, owner and times of `source`, once it is complete.
    pub fn finish_folder(&self, destination: &Path, source: &Path, metadata: Metadata) {
        self.pending().folders.push(CopiedFolder {
            destination: destination.to_owned(),
            source: source.to_owned(),
            metadata,
        });
    }
}
