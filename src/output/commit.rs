//! Moving the staged files into place. At every moment, each final name holds a whole file, old or new.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::journal::{self, Mark, Run, Step, is_real_folder};
use super::stage::{self, Stage};
use super::{Output, OutputProblem, Pending, Stamp, Turn, copy_metadata, has_changed, is_an_input};
use crate::elf::{Inode, Mapped};
use crate::error::{Context, Error, Result};
use crate::paths;

/// The renames below one anchor.
struct Work<'a> {
    stage: &'a Stage,
    steps: Vec<Step>,
}

impl Output {
    /// Moves everything into place, provided that no source has changed and none would be lost.
    pub fn commit(self, sources: &[Arc<Mapped>]) -> Result<()> {
        let mut pending = std::mem::take(&mut *self.pending());
        if !self.in_place {
            refuse_to_replace(sources, &pending.taken)?;
        }
        pending
            .removals
            .retain(|path| !pending.taken.contains(path));
        self.put_in_place(sources, &pending)?;
        for folder in pending.folders.iter().rev() {
            // The files are in place, which is what counts.
            if let Ok(file) = File::open(&folder.destination) {
                _ = copy_metadata(&file, &folder.source, &folder.metadata, true);
            }
        }
        Ok(())
    }

    fn put_in_place(&self, sources: &[Arc<Mapped>], pending: &Pending) -> Result<()> {
        // Two runs on one output take turns.
        let anchors: Vec<PathBuf> = self
            .stages
            .iter()
            .map(|stage| stage.anchor.clone())
            .collect();
        let _turn = (!self.has_turn).then(|| Turn::wait(&[], &anchors));
        let mut work = self.plan(&pending.removals)?;
        mark(&mut work, self.in_place)?;
        // Syncing and marking take time, so the check comes after them.
        refuse_changed(sources, &pending.expected)?;
        let mut live = stage::live();
        if let Err(error) = self.carry_out(&work) {
            for stage in self.stages.iter().rev() {
                journal::roll_back(&stage.folder, Run::This)?;
            }
            return Err(error);
        }
        for stage in self.stages.iter().rev() {
            journal::close(&stage.folder);
        }
        live.committed = true;
        Ok(())
    }

    fn plan(&self, removals: &[PathBuf]) -> Result<Vec<Work<'_>>> {
        let mut all = Vec::new();
        for stage in &self.stages {
            let mut work = Work {
                stage,
                steps: Vec::new(),
            };
            self.add_steps(&mut work, &stage.anchor)?;
            all.push(work);
        }
        for path in removals {
            // Of nested anchors, the innermost comes last.
            let mut candidates = all.iter_mut();
            if let Some(work) = candidates.rfind(|work| path.starts_with(&work.stage.anchor)) {
                work.add(path, Mark::Removal);
            }
        }
        Ok(all)
    }

    /// A step for each staged entry below `folder`. A folder that exists already is merged, not replaced.
    fn add_steps(&self, work: &mut Work, folder: &Path) -> Result<()> {
        let entries = sorted_entries(&work.stage.staged(folder));
        for entry in entries.at(folder, "list what is staged for it")? {
            let path = folder.join(entry.file_name());
            let shown = paths::for_display(&path);
            let staged = entry.metadata().at(&path, "stage it")?;
            if let Some(problem) = obstacle(&path, &staged) {
                return Err(Error::about(&shown, problem));
            }
            if is_real_folder(&path) {
                self.add_steps(work, &path)?;
                continue;
            }
            if self.in_place && staged.is_file() {
                sync(&entry.path()).at(&shown, "write it")?;
            }
            work.add(&path, Mark::Unread);
        }
        Ok(())
    }

    fn carry_out(&self, all: &[Work]) -> Result<()> {
        let Some(first) = self.stages.first() else {
            return Ok(());
        };
        for Work { stage, steps } in all {
            journal::write(&stage.folder, &first.folder, steps, self.in_place)
                .at(&paths::for_display(&stage.anchor), "write in it")?;
        }
        let mut folders = Vec::new();
        for Work { stage, steps } in all {
            for (index, step) in steps.iter().enumerate() {
                let path = stage.anchor.join(&step.path);
                let staged = (step.mark != Mark::Removal).then(|| stage.staged(&path));
                let backup = journal::backup(&stage.folder, index);
                replace(&path, staged.as_deref(), &backup)
                    .at(&paths::for_display(&path), "put it in place")?;
                folders.push(paths::folder(&path).to_owned());
            }
        }
        if self.in_place {
            folders.dedup();
            for folder in folders {
                // Some file systems cannot sync a folder, and the renames stand regardless.
                _ = sync(&folder);
            }
        }
        journal::mark_done(&first.folder).at(&paths::for_display(&first.anchor), "write in it")
    }
}

impl Work<'_> {
    fn add(&mut self, path: &Path, mark: Mark) {
        let path = path.strip_prefix(&self.stage.anchor).unwrap_or(path);
        let path = path.to_owned();
        self.steps.push(Step { path, mark });
    }
}

/// A link to a source may be replaced, since the source stays.
fn refuse_to_replace(sources: &[Arc<Mapped>], destinations: &HashSet<PathBuf>) -> Result<()> {
    let protected: HashSet<Inode> = sources.iter().map(|source| source.inode()).collect();
    for path in destinations {
        if !path.is_symlink() && Inode::at(path).is_some_and(|inode| protected.contains(&inode)) {
            return Err(is_an_input(path));
        }
    }
    Ok(())
}

fn refuse_changed(sources: &[Arc<Mapped>], expected: &[(PathBuf, Stamp)]) -> Result<()> {
    if let Some(source) = sources.iter().find(|source| !source.is_unchanged()) {
        return Err(has_changed(&source.path));
    }
    match expected.iter().find(|(path, stamp)| !stamp.holds(path)) {
        Some((path, _)) => Err(has_changed(&paths::for_display(path))),
        None => Ok(()),
    }
}

/// Notes what each step puts in place. A commit of one step cannot be half done, and is spared the reading.
fn mark(all: &mut [Work], is_in_place: bool) -> Result<()> {
    if all.iter().map(|work| work.steps.len()).sum::<usize>() == 1 {
        return Ok(());
    }
    for Work { stage, steps } in all {
        let additions = steps
            .par_iter_mut()
            .filter(|step| step.mark != Mark::Removal);
        additions.try_for_each(|step| {
            let path = stage.anchor.join(&step.path);
            let staged = stage.staged(&path);
            // Reading a new output again would take a fifth as long as writing it did.
            let mark = if is_in_place || staged.is_symlink() || path.symlink_metadata().is_ok() {
                Mark::of_content(&staged)
            } else {
                Mark::of_listing(&staged)
            };
            step.mark = mark.at(&paths::for_display(&path), "stage it")?;
            Result::<()>::Ok(())
        })?;
    }
    Ok(())
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}

/// What keeps a staged entry from replacing what is at `path`. `-o /dev/null` must not remove the device.
fn obstacle(path: &Path, staged: &Metadata) -> Option<OutputProblem> {
    let present = path.metadata().ok()?;
    if is_real_folder(path) && !staged.is_dir() {
        Some(OutputProblem::FolderInTheWay)
    } else if staged.is_file() && !present.is_file() && !present.is_dir() {
        Some(OutputProblem::SpecialInTheWay)
    } else if staged.is_dir() && present.is_file() && !path.is_symlink() {
        Some(OutputProblem::FileInTheWay)
    } else {
        None
    }
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// Moves what is at `path` to `backup`, and `staged` to `path`.
fn replace(path: &Path, staged: Option<&Path>, backup: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        // A link keeps the name filled until the rename. Where there can be none, it is empty for a moment.
        let can_overwrite = staged.is_some_and(|staged| !is_real_folder(staged));
        if !can_overwrite || fs::hard_link(path, backup).is_err() {
            fs::rename(path, backup)?;
        }
    }
    match staged {
        Some(staged) => fs::rename(staged, path),
        None => Ok(()),
    }
}
