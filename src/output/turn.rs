//! Runs that write to the same files take turns.
//!
//! An edit in place reads a RECORD or an archive and writes it back, so it needs them to itself from before it reads.
//! It locks those very files and folders, which leaves nothing behind and ends with the process. No two runs wait for
//! each other: files come before folders, each kind in the order of its inodes, and a run that holds a folder asks
//! for nothing more. On a file system without locks runs are not kept apart, and the commit's check refuses the later.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use rustix::fs::{FlockOperation, flock};

/// It lasts until it is dropped.
#[derive(Default)]
pub struct Turn {
    _files: Vec<File>,
    folders: Vec<File>,
}

impl Turn {
    /// Each lock is an open file. A run with more inputs than this locks their folders alone.
    pub const MOST_FILES: usize = 64;

    pub fn wait(files: &[PathBuf], folders: &[PathBuf]) -> Self {
        Self {
            _files: lock_all(files, Metadata::is_file),
            folders: lock_all(folders, Metadata::is_dir),
        }
    }

    pub(super) fn has_folders(&self) -> bool {
        !self.folders.is_empty()
    }
}

fn lock_all(paths: &[PathBuf], is_of_kind: fn(&Metadata) -> bool) -> Vec<File> {
    let by_inode = || {
        let mut found = BTreeMap::new();
        for path in paths {
            if let Some(metadata) = path.metadata().ok().filter(is_of_kind) {
                found.insert((metadata.dev(), metadata.ino()), path);
            }
        }
        found
    };
    loop {
        let wanted = by_inode();
        let mut locks = Vec::new();
        for path in wanted.values() {
            let Ok(file) = File::open(path) else { continue };
            if rustix::io::retry_on_intr(|| flock(&file, FlockOperation::LockExclusive)).is_ok() {
                locks.push(file);
            }
        }
        // The run that we waited for has most likely put a new file under the name.
        if by_inode() == wanted {
            return locks;
        }
    }
}
