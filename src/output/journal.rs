//! The record that lets a commit of several renames be undone, by this run or, after a kill, by the next.
//!
//! A stage holds `new/`, a link to each replaced file as `old-N`, and `journal`. A run may have several stages; the
//! commit counts as done once the first of them holds `done`. Undoing looks at inodes, so it never touches a file
//! that someone else has put in place since.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::paths;
use crate::text::{bytes_of, path_of, quote_path};

pub(super) const NEW: &str = "new";
const JOURNAL: &str = "journal";
const DONE: &str = "done";

pub(super) struct Step {
    /// From the anchor.
    pub path: PathBuf,
    /// The inode that goes there; `None` removes what is there.
    pub inode: Option<u64>,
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
        bytes.extend(
            step.inode
                .map_or(String::new(), |inode| inode.to_string())
                .bytes()
                .chain([0]),
        );
        bytes.extend(bytes_of(&step.path).iter().chain([&0]));
    }
    let draft = stage.join("journal-draft");
    let mut file = File::create_new(&draft)?;
    file.write_all(&bytes)?;
    if sync {
        file.sync_all()?;
    }
    fs::rename(draft, stage.join(JOURNAL))
}

fn read(stage: &Path) -> Option<(PathBuf, Vec<Step>)> {
    let bytes = fs::read(stage.join(JOURNAL)).ok()?;
    let fields: Vec<&[u8]> = bytes.split(|&byte| byte == 0).collect();
    let (first_stage, rest) = fields.split_first()?;
    let step = |[inode, path]: &[&[u8]; 2]| {
        let is_below = path_of(path)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)));
        is_below.then(|| Step {
            path: path_of(path).to_owned(),
            inode: str::from_utf8(inode)
                .ok()
                .and_then(|text| text.parse().ok()),
        })
    };
    Some((
        path_of(first_stage).to_owned(),
        rest.as_chunks().0.iter().map(step).collect::<Option<_>>()?,
    ))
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
        && read(stage).is_some_and(|(first_stage, _)| !first_stage.join(DONE).exists())
}

/// Undoes the steps that were taken, and returns the paths that it put back.
pub(super) fn roll_back(stage: &Path) -> Result<Vec<PathBuf>> {
    let mut restored = Vec::new();
    for (index, step) in read(stage)
        .map(|journal| journal.1)
        .unwrap_or_default()
        .iter()
        .enumerate()
        .rev()
    {
        let (path, old) = (paths::folder(stage).join(&step.path), backup(stage, index));
        let (present, has_old) = (path.symlink_metadata().ok(), old.symlink_metadata().is_ok());
        let is_ours = present
            .as_ref()
            .is_some_and(|present| Some(present.ino()) == step.inode);
        let undo = || {
            if is_ours && (!has_old || path.is_dir() && !path.is_symlink()) {
                fs::rename(&path, stage.join(format!("undone-{index}")))?;
            }
            if has_old && (is_ours || present.is_none()) {
                fs::rename(&old, &path).map(|()| true)
            } else {
                Ok(false)
            }
        };
        let by_hand = || match has_old {
            true => format!(
                "run the command again, or restore it with: mv {} {}",
                quote_path(&old),
                quote_path(&path)
            ),
            false => format!("run the command again, or remove {}", quote_path(&path)),
        };
        if undo()
            .at(&path, "undo an unfinished edit of it")
            .map_err(|error| error.with_next(by_hand()))?
        {
            restored.push(path);
        }
    }
    close(stage);
    Ok(restored)
}
