//! The record that lets a commit of several renames be undone, by this run or, after a kill, by the next.
//!
//! A stage holds `new/`, a link to each replaced file as `old-N`, and `journal`. A run may have several stages; the
//! commit counts as done once the first of them holds `done`. Undoing looks at inodes, so it never touches a file
//! that someone else has put in place since.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::OutputProblem;
use super::commit::is_real_folder;
use crate::error::{Error, Result};
use crate::paths;
use crate::text::{bytes_of, path_of};

pub(super) const NEW: &str = "new";
const JOURNAL: &str = "journal";
const DONE: &str = "done";

pub(super) struct Step {
    /// From the anchor.
    pub path: PathBuf,
    /// The inode that goes there; `None` removes what is there.
    pub inode: Option<u64>,
}

/// On disk these are strings that each end in NUL: the first stage, and then an inode and a path for each step.
struct Journal {
    first_stage: PathBuf,
    steps: Vec<Step>,
}

pub(super) fn backup(stage: &Path, step: usize) -> PathBuf {
    stage.join(format!("old-{step}"))
}

pub(super) fn write(
    stage: &Path,
    first_stage: &Path,
    steps: &[Step],
    sync: bool,
) -> io::Result<()> {
    let mut bytes = [bytes_of(first_stage), b"\0"].concat();
    for step in steps {
        let inode = step
            .inode
            .map(|inode| inode.to_string())
            .unwrap_or_default();
        bytes.extend([inode.as_bytes(), b"\0", bytes_of(&step.path), b"\0"].concat());
    }
    let draft = stage.join("journal-draft");
    let mut file = File::create_new(&draft)?;
    file.write_all(&bytes)?;
    if sync {
        file.sync_all()?;
    }
    fs::rename(draft, stage.join(JOURNAL))
}

fn read(stage: &Path) -> Option<Journal> {
    let bytes = fs::read(stage.join(JOURNAL)).ok()?;
    let fields: Vec<&[u8]> = bytes.split(|&byte| byte == 0).collect();
    let (first_stage, rest) = fields.split_first()?;
    let mut steps = Vec::new();
    for [inode, path] in rest.as_chunks().0 {
        let path = path_of(path).to_owned();
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        let inode = String::from_utf8_lossy(inode).parse().ok();
        steps.push(Step { path, inode });
    }
    let first_stage = path_of(first_stage).to_owned();
    Some(Journal { first_stage, steps })
}

pub(super) fn mark_done(first_stage: &Path) -> io::Result<()> {
    File::create(first_stage.join(DONE)).map(drop)
}

/// Puts a journal out of force.
pub(super) fn close(stage: &Path) {
    _ = fs::remove_file(stage.join(JOURNAL));
}

pub(super) fn is_unfinished(stage: &Path) -> bool {
    !stage.join(DONE).exists()
        && read(stage).is_some_and(|journal| !journal.first_stage.join(DONE).exists())
}

/// Undoes the steps that were taken, and returns the paths that it put back.
pub(super) fn roll_back(stage: &Path) -> Result<Vec<PathBuf>> {
    let steps = read(stage).map_or(Vec::new(), |journal| journal.steps);
    let mut restored = Vec::new();
    for (index, step) in steps.iter().enumerate().rev() {
        let path = paths::folder(stage).join(&step.path);
        let backup = Some(backup(stage, index)).filter(|old| old.symlink_metadata().is_ok());
        let discarded = stage.join(format!("undone-{index}"));
        match undo(step, &path, backup.as_deref(), &discarded) {
            Ok(true) => restored.push(path),
            Ok(false) => {}
            Err(error) => {
                let problem = OutputProblem::CannotRollBack {
                    error: Error::io(&path, "undo an unfinished edit of it", &error),
                    path: path.clone(),
                    backup,
                };
                return Err(Error::about(&path, problem));
            }
        }
    }
    close(stage);
    Ok(restored)
}

/// Returns whether it put an original back.
fn undo(step: &Step, path: &Path, backup: Option<&Path>, discarded: &Path) -> io::Result<bool> {
    if let Ok(present) = path.symlink_metadata() {
        if Some(present.ino()) != step.inode {
            return Ok(false);
        }
        // A rename cannot replace a folder.
        if backup.is_none() || is_real_folder(path) {
            fs::rename(path, discarded)?;
        }
    }
    if let Some(backup) = backup {
        fs::rename(backup, path)?;
    }
    Ok(backup.is_some())
}
