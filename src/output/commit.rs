//! Moving the staged files into place. At every moment, each final name holds a whole file, old or new.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::journal::{self, Step};
use super::stage::{self, Stage};
use crate::error::{Context, Error, Result};
use crate::paths;

pub(super) fn commit(
    stages: &[Stage],
    removals: &[PathBuf],
    sync: bool,
    is_current: impl Fn() -> Result<()>,
) -> Result<()> {
    // Two runs on one output take turns. The anchors are sorted, so they cannot wait for each other.
    let _turns: Vec<_> = stages
        .iter()
        .map(|stage| stage::lock(&stage.anchor))
        .collect();
    is_current()?;
    let mut work = Vec::new();
    for stage in stages {
        let mut steps = Vec::new();
        plan_steps(stage, &stage.anchor, sync, &mut steps)?;
        let is_mine = |path: &&PathBuf| {
            stages
                .iter()
                .rfind(|s| path.starts_with(&s.anchor))
                .is_some_and(|s| std::ptr::eq(s, stage))
        };
        let removed = removals
            .iter()
            .filter(is_mine)
            .filter_map(|path| path.strip_prefix(&stage.anchor).ok());
        steps.extend(removed.map(|path| Step {
            path: path.to_owned(),
            inode: None,
        }));
        work.push((stage, steps));
    }
    let mut live = stage::live();
    if let Err(error) = carry_out(&work, sync) {
        stages
            .iter()
            .rev()
            .try_for_each(|stage| journal::roll_back(&stage.folder).map(drop))?;
        return Err(error);
    }
    stages
        .iter()
        .rev()
        .for_each(|stage| journal::close(&stage.folder));
    live.committed = true;
    Ok(())
}

/// A step for each staged entry below `folder`. A folder that exists already is merged, not replaced.
fn plan_steps(stage: &Stage, folder: &Path, sync: bool, steps: &mut Vec<Step>) -> Result<()> {
    let entries =
        fs::read_dir(stage.staged(folder)).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.at(folder, "list what is staged for it")?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = folder.join(entry.file_name());
        let (shown, staged) = (
            paths::for_display(&path),
            entry.metadata().at(&path, "stage it")?,
        );
        let is_special = |other: fs::Metadata| !other.is_file() && !other.is_dir();
        if path
            .symlink_metadata()
            .is_ok_and(|present| present.is_dir())
        {
            if !staged.is_dir() {
                return Err(Error::input(
                    &shown,
                    "is a folder, and an output has that name",
                    "remove it, or write elsewhere with -o",
                ));
            }
            plan_steps(stage, &path, sync, steps)?;
            continue;
        } else if staged.is_file() && path.metadata().is_ok_and(is_special) {
            return Err(Error::input(
                &shown,
                "is not a regular file, and would be replaced",
                "name a file or a folder after -o",
            ));
        } else if staged.is_dir() && path.is_file() && !path.is_symlink() {
            return Err(Error::input(
                &shown,
                "is a file, and the output needs a folder there",
                "write elsewhere with -o",
            ));
        } else if sync && staged.is_file() {
            File::open(entry.path())
                .and_then(|file| file.sync_all())
                .at(&shown, "write it")?;
        }
        steps.push(Step {
            path: path.strip_prefix(&stage.anchor).unwrap_or(&path).to_owned(),
            inode: Some(staged.ino()),
        });
    }
    Ok(())
}

fn carry_out(work: &[(&Stage, Vec<Step>)], sync: bool) -> Result<()> {
    let Some((first, _)) = work.first() else {
        return Ok(());
    };
    for (stage, steps) in work {
        journal::write(&stage.folder, &first.folder, steps, sync)
            .at(&paths::for_display(&stage.anchor), "write in it")?;
    }
    let mut folders = Vec::new();
    for (stage, steps) in work {
        for (index, step) in steps.iter().enumerate() {
            let path = stage.anchor.join(&step.path);
            let staged = step.inode.map(|_| stage.staged(&path));
            take(
                &path,
                staged.as_deref(),
                &journal::backup(&stage.folder, index),
            )
            .at(&paths::for_display(&path), "put it in place")?;
            folders.push(paths::folder(&path).to_owned());
        }
    }
    folders.dedup();
    for folder in folders.iter().filter(|_| sync) {
        // Some file systems cannot sync a folder, and the renames stand regardless.
        _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    journal::mark_done(&first.folder).at(&paths::for_display(&first.anchor), "write in it")
}

fn take(path: &Path, staged: Option<&Path>, backup: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        // A link keeps the name filled until the rename. Where there can be none, it is empty for a moment.
        let can_replace = staged.is_some_and(|staged| !staged.is_dir() || staged.is_symlink());
        if !can_replace || fs::hard_link(path, backup).is_err() {
            fs::rename(path, backup)?;
        }
    }
    staged.map_or(Ok(()), |staged| fs::rename(staged, path))
}
