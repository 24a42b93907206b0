//! Staging folders, and their removal: on success, on failure, on a signal, and by the next run after a kill.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rustix::fs::{FlockOperation, flock};

use super::journal;
use crate::error::{Context, Result};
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
        // Other threads may still be adding files.
        live.folders.iter().for_each(|folder| {
            _ = (0..100).any(|_| fs::remove_dir_all(folder).is_ok() || !folder.exists())
        });
        exit();
    }
}

/// A stage, or what `undo` restores from. Neither is part of the tree that holds it.
pub fn is_own_folder(name: &OsStr) -> bool {
    is_stage_name(name) || name == ".elfisolate-undo"
}

fn is_stage_name(name: &OsStr) -> bool {
    let random = name.as_bytes().strip_prefix(PREFIX.as_bytes());
    random.is_some_and(|random| {
        random.len() == RANDOM_BYTES && random.iter().all(u8::is_ascii_alphanumeric)
    })
}

/// Holds a folder's lock until dropped. On a file system without locks, runs are simply not kept apart.
pub(super) fn lock(folder: &Path) -> Option<File> {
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
        let (shown, mut live) = (paths::for_display(anchor), live());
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
        self.folder.join(journal::NEW).join(
            destination
                .strip_prefix(&self.anchor)
                .unwrap_or(Path::new("")),
        )
    }

    pub fn spare_path(&self) -> PathBuf {
        self.folder.join(format!(
            "spare-{}",
            self.spares.fetch_add(1, Ordering::Relaxed)
        ))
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
        Stage::create(&folder)
            .map(Self)
            .map_err(|error| error.with_next("point TMPDIR at a folder with room"))
    }

    pub fn spare_path(&self) -> PathBuf {
        self.0.spare_path()
    }
}

/// Rolls back and removes the stages of this user's dead runs.
pub(super) fn recover(anchors: &[&Path]) -> Result<Vec<PathBuf>> {
    let entries = anchors
        .iter()
        .filter_map(|anchor| fs::read_dir(anchor).ok())
        .flatten()
        .flatten();
    let stale = entries
        .filter(|entry| is_stage_name(&entry.file_name()))
        .filter_map(|entry| {
            let metadata = entry
                .metadata()
                .ok()
                .filter(|m| m.is_dir() && m.uid() == rustix::process::geteuid().as_raw())?;
            let is_born = entry.path().join(journal::NEW).exists()
                || metadata.modified().ok()?.elapsed().ok()?.as_secs() > 2;
            let file = File::open(entry.path()).ok().filter(|file| {
                is_born && flock(file, FlockOperation::NonBlockingLockExclusive).is_ok()
            })?;
            Some((entry.path(), journal::is_unfinished(&entry.path()), file))
        });
    let mut restored = Vec::new();
    // Every verdict comes before any removal, since one stage holds the mark for all of its run.
    for (folder, is_unfinished, _lock) in stale.collect::<Vec<_>>() {
        if is_unfinished {
            restored.extend(journal::roll_back(&folder)?);
        }
        _ = fs::remove_dir_all(&folder);
    }
    Ok(restored)
}
