//! Staging folders, and their removal: on success, on failure, on a signal, and by the next run after a kill.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rustix::fs::{FlockOperation, flock};

use super::{OutputProblem, journal};
use crate::error::{Context, Error, Result};
use crate::paths;

const PREFIX: &str = ".elfisolate-";
const RANDOM_BYTES: usize = 8;

/// What a signal must clean up. A commit holds the lock, so a signal waits for it.
pub(super) struct Live {
    folders: Vec<PathBuf>,
    pub committed: bool,
}

static LIVE: Mutex<Live> = Mutex::new(Live {
    folders: Vec::new(),
    committed: false,
});

pub(super) fn live() -> MutexGuard<'static, Live> {
    LIVE.lock()
}

/// Removes all that is staged, and calls `exit` before any commit can start. Does nothing after a commit.
pub fn abandon(exit: impl FnOnce()) {
    let live = live();
    if !live.committed {
        for folder in &live.folders {
            remove_busy(folder);
        }
        exit();
    }
}

/// Other threads may still be adding files.
fn remove_busy(folder: &Path) {
    const ATTEMPTS: usize = 100;
    for _ in 0..ATTEMPTS {
        if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
    }
}

/// A stage, or what `undo` restores from. Neither is part of the tree that holds it.
pub fn is_own_folder(name: &OsStr) -> bool {
    is_stage_name(name) || name == super::undo::UNDO_FOLDER
}

fn is_stage_name(name: &OsStr) -> bool {
    let random = name.as_bytes().strip_prefix(PREFIX.as_bytes());
    random.is_some_and(|random| {
        random.len() == RANDOM_BYTES && random.iter().all(u8::is_ascii_alphanumeric)
    })
}

/// Holds a folder's lock until dropped. On a file system without locks, runs are simply not kept apart.
fn lock(folder: &Path) -> Option<File> {
    File::open(folder)
        .ok()
        .filter(|file| flock(file, FlockOperation::LockExclusive).is_ok())
}

pub(super) struct Stage {
    pub anchor: PathBuf,
    pub folder: PathBuf,
    /// Locked while its run lives, which is how a later run knows that a stage is stale.
    _alive: Option<File>,
    spares: AtomicUsize,
}

impl Stage {
    pub fn create(anchor: &Path) -> Result<Self> {
        let shown = paths::for_display(anchor);
        let mut live = live();
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .rand_bytes(RANDOM_BYTES)
            .permissions(fs::Permissions::from_mode(0o700));
        let folder = builder
            .tempdir_in(anchor)
            .map_err(|error| std::io::Error::from(error.kind()))
            .at(&shown, "write in it")?
            .keep();
        live.folders.push(folder.clone());
        live.committed = false;
        drop(live);
        let stage = Self {
            anchor: anchor.to_owned(),
            _alive: lock(&folder),
            folder,
            spares: AtomicUsize::new(0),
        };
        // Made only once the lock is held: a stage without it is just being born.
        fs::create_dir(stage.folder.join(journal::NEW)).at(&shown, "write in it")?;
        Ok(stage)
    }

    pub fn staged(&self, destination: &Path) -> PathBuf {
        let inner = destination.strip_prefix(&self.anchor);
        let inner = inner.unwrap_or(Path::new(""));
        self.folder.join(journal::NEW).join(inner)
    }

    pub fn spare_path(&self) -> PathBuf {
        let number = self.spares.fetch_add(1, Ordering::Relaxed);
        self.folder.join(format!("spare-{number}"))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // A journal that is still in force guards originals which could not be put back.
        if !journal::is_unfinished(&self.folder) {
            _ = fs::remove_dir_all(&self.folder);
        }
        live().folders.retain(|folder| *folder != self.folder);
    }
}

/// Space for unpacking, under TMPDIR.
pub struct Scratch(Stage);

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = paths::resolve(&std::env::temp_dir());
        recover(&[&folder])?;
        match Stage::create(&folder) {
            Ok(stage) => Ok(Self(stage)),
            Err(error) => Err(Error::about(&folder, OutputProblem::NoScratch(error))),
        }
    }

    pub fn spare_path(&self) -> PathBuf {
        self.0.spare_path()
    }
}

/// Rolls back and removes the stages of this user's dead runs.
pub(super) fn recover(anchors: &[&Path]) -> Result<Vec<PathBuf>> {
    // Every verdict comes before any removal, since one stage holds the mark for all of its run.
    let mut stale = Vec::new();
    for anchor in anchors {
        for entry in fs::read_dir(anchor).into_iter().flatten().flatten() {
            if is_stage_name(&entry.file_name()) {
                stale.extend(Stale::claim(entry.path()));
            }
        }
    }
    let mut restored = Vec::new();
    for stage in stale {
        if stage.is_unfinished {
            restored.extend(journal::roll_back(&stage.folder, journal::Run::Dead)?);
        }
        _ = fs::remove_dir_all(&stage.folder);
    }
    Ok(restored)
}

/// The stage of a dead run.
struct Stale {
    folder: PathBuf,
    is_unfinished: bool,
    _lock: File,
}

impl Stale {
    /// `None` if the folder is another user's, or its run lives.
    fn claim(folder: PathBuf) -> Option<Self> {
        let metadata = folder.symlink_metadata().ok()?;
        if !metadata.is_dir() || metadata.uid() != rustix::process::geteuid().as_raw() {
            return None;
        }
        // A run that has just made its stage may not hold the lock yet.
        let is_born = folder.join(journal::NEW).exists()
            || metadata.modified().ok()?.elapsed().ok()?.as_secs() > 2;
        if !is_born || journal::is_of_later_version(&folder) {
            return None;
        }
        let lock = File::open(&folder).ok()?;
        flock(&lock, FlockOperation::NonBlockingLockExclusive).ok()?;
        Some(Self {
            is_unfinished: journal::is_unfinished(&folder),
            folder,
            _lock: lock,
        })
    }
}
