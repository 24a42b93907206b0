//! Undoing layers, package by package, in one commit.
//!
//! Going from the newest layer to the oldest, each package's share of a layer meets one of three fates. It is
//! *restored* if its files are as the edit left them. It is *forgotten* if an installer has since replaced or removed
//! the package. Otherwise it is *held*: restoring would lose someone's work, so it stays in its layer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layer::{home_of, layers_in, number_of};
use super::packages::{self, Share};
use super::record::{self, Change, Record, State};
use super::{UndoProblem, duplicate};
use crate::error::{Context, Error, Result};
use crate::output::{self, Output, Stamp, Turn};
use crate::paths;

#[derive(Debug, Default)]
pub struct Undone {
    pub restored: Vec<PathBuf>,
    /// What the edits had added.
    pub removed: Vec<PathBuf>,
    /// The packages that were upgraded or removed.
    pub forgotten: Vec<PathBuf>,
    /// For each package that stays edited, why.
    pub held: Vec<Error>,
}

struct Layer<'a> {
    folder: &'a Path,
    record: Record,
    /// The numbers of the changes that stay.
    held: Vec<usize>,
}

/// What a path is to become.
struct Goal {
    state: State,
    original: PathBuf,
    replaces: Stamp,
}

/// The layers in and below a folder. Given `recovered`, a commit that a kill cut short is rolled
/// back first, and the files that this puts back are added to it.
pub fn layers_below(folder: &Path, recovered: Option<&mut Vec<PathBuf>>) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder).at(folder, "open it as a folder")?;
    let root = paths::resolve(folder);
    let mut homes = Vec::new();
    let mut walk = WalkDir::new(&root).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        if let Ok(entry) = entry
            && entry.file_type().is_dir()
            && output::is_own_folder(entry.file_name())
        {
            homes.push(paths::folder(entry.path()).to_owned());
            walk.skip_current_dir();
        }
    }
    homes.sort_unstable();
    homes.dedup();
    let mut has_recovered = false;
    if let Some(recovered) = recovered {
        let restored = output::recover(&homes)?;
        has_recovered = !restored.is_empty();
        recovered.extend(restored);
    }
    let mut layers: Vec<PathBuf> = homes.iter().flat_map(|home| layers_in(home)).collect();
    layers.sort_unstable();
    if layers.is_empty() && !has_recovered {
        let above = root.ancestors().find(|home| !layers_in(home).is_empty());
        let problem = UndoProblem::NothingToUndo(above.map(paths::for_display));
        return Err(Error::refused(folder, problem));
    }
    Ok(layers)
}

/// Fails if any package stays edited.
pub fn undo(folders: &[PathBuf]) -> Result<()> {
    let mut undone = undo_by_package(folders, false)?;
    undone.held.pop().map_or(Ok(()), Err)
}

/// Fails if every package stays edited.
pub fn undo_by_package(folders: &[PathBuf], dry_run: bool) -> Result<Undone> {
    let homes: Vec<PathBuf> = folders
        .iter()
        .map(|layer| home_of(layer).to_owned())
        .collect();
    let turn = Turn::wait(&[], &homes);
    let mut layers = Vec::new();
    // The run that we waited for may have been an `undo` too.
    for folder in folders.iter().filter(|folder| folder.exists()) {
        let record = Record::read(folder, home_of(folder))?;
        layers.push(Layer {
            folder,
            record,
            held: Vec::new(),
        });
    }
    sort_newest_first(&mut layers);
    let mut past = Past::default();
    for layer in &mut layers {
        for share in packages::shares(layer.folder, &layer.record) {
            past.go_back(layer, &share)?;
        }
        layer.held.sort_unstable();
    }
    let Past {
        goals, mut undone, ..
    } = past;
    layers.retain(|layer| layer.held.is_empty() || layer.held.len() < layer.record.changes.len());
    if layers.is_empty() && !undone.held.is_empty() {
        return Err(undone.held.remove(0));
    }
    for (path, goal) in &goals {
        match goal.state {
            State::Absent => undone.removed.push(path.clone()),
            _ => undone.restored.push(path.clone()),
        }
    }
    if !dry_run {
        commit(Output::new(&homes, true)?.during(&turn), &layers, &goals)?;
        remove_empty_folders(&layers);
    }
    Ok(undone)
}

/// Within a folder the numbers decide, since a clock may have been set back.
fn sort_newest_first(layers: &mut [Layer]) {
    layers.sort_by_key(|layer| (home_of(layer.folder), number_of(layer.folder)));
    for next in 1..layers.len() {
        if home_of(layers[next].folder) == home_of(layers[next - 1].folder) {
            let earliest = layers[next - 1].record.time;
            layers[next].record.time = layers[next].record.time.max(earliest);
        }
    }
    layers.sort_by_key(|layer| layer.record.time);
    layers.reverse();
}

/// The files as they will be once the layers that have been seen are undone.
#[derive(Default)]
struct Past {
    goals: BTreeMap<PathBuf, Goal>,
    /// The paths of the shares that are held, which hold back the older edits of them too.
    held: BTreeSet<PathBuf>,
    undone: Undone,
}

/// A change, and what is at its path now.
struct Found<'a> {
    number: usize,
    change: &'a Change,
    path: PathBuf,
    stamp: Stamp,
    present: State,
}

impl Past {
    fn go_back(&mut self, layer: &mut Layer, share: &Share) -> Result<()> {
        let mut all = Vec::new();
        for &number in &share.changes {
            let change = &layer.record.changes[number];
            let path = home_of(layer.folder).join(change.path.get());
            let (stamp, present) = match self.goals.get(&path) {
                Some(later) => (later.replaces, later.state.clone()),
                None => (Stamp::at(&path), State::at(&path)?),
            };
            all.push(Found {
                number,
                change,
                path,
                stamp,
                present,
            });
        }
        let is_behind_held = all.iter().any(|found| self.held.contains(&found.path));
        // Someone may have reinstalled the very same file.
        let changed = all
            .iter()
            .find(|found| ![&found.change.before, &found.change.after].contains(&&found.present));
        if let Some(changed) = changed {
            if is_superseded(share, &all, layer.record.time, is_behind_held) {
                let name = share
                    .manifest
                    .as_deref()
                    .map_or(&*changed.path, packages::name);
                self.undone.forgotten.push(name.to_owned());
                return Ok(());
            }
            if !is_behind_held {
                let problem = UndoProblem::ChangedSince(paths::for_display(layer.folder));
                self.undone
                    .held
                    .push(Error::refused(&paths::for_display(&changed.path), problem));
            }
        }
        if changed.is_some() || is_behind_held {
            self.held.extend(all.into_iter().map(|found| found.path));
            layer.held.extend(&share.changes);
            return Ok(());
        }
        for found in all
            .into_iter()
            .filter(|found| found.present != found.change.before)
        {
            let original = record::original(layer.folder, found.number);
            let state = found.change.before.clone();
            if State::at(&original)? != state {
                return Err(Error::about(
                    &paths::for_display(&original),
                    UndoProblem::Damaged,
                ));
            }
            self.goals.insert(
                found.path,
                Goal {
                    state,
                    original,
                    replaces: found.stamp,
                },
            );
        }
        Ok(())
    }
}

/// Whether what was edited has been upgraded, installed again or removed. `time` is that of the edit.
fn is_superseded(share: &Share, all: &[Found], time: u64, is_behind_held: bool) -> bool {
    let Some(manifest) = all
        .iter()
        .find(|found| Some(&found.path) == share.manifest.as_ref())
    else {
        return all.iter().all(|found| found.present == State::Absent);
    };
    let is_left =
        |found: &Found| found.present == found.change.after && found.present != State::Absent;
    // A manifest's name has the version in it, so only a new build of the same version leaves one there.
    manifest.present == State::Absent
        || !is_behind_held
            && !all.iter().any(is_left)
            && packages::may_be_installed_since(&manifest.path, time)
}

fn commit(output: Output, layers: &[Layer], goals: &BTreeMap<PathBuf, Goal>) -> Result<()> {
    for (path, goal) in goals {
        output.expect(path, goal.replaces);
        if goal.state == State::Absent {
            output.remove(path);
        } else {
            duplicate(&goal.original, &output.claim(path)?)
                .at(&paths::for_display(path), "restore it")?;
        }
    }
    for layer in layers {
        if layer.held.is_empty() {
            output.remove(layer.folder);
        } else {
            stage_rest(&output, layer)?;
        }
    }
    output.commit(&[])
}

/// Leaves a layer with only the changes that are held.
fn stage_rest(output: &Output, layer: &Layer) -> Result<()> {
    let shown = paths::for_display(layer.folder);
    for old in paths::children(layer.folder) {
        output.remove(&old);
    }
    let mut changes = Vec::new();
    for &number in &layer.held {
        let change = &layer.record.changes[number];
        if change.before != State::Absent {
            let staged = output.claim(&record::original(layer.folder, changes.len()))?;
            duplicate(&record::original(layer.folder, number), &staged).at(&shown, "write it")?;
        }
        changes.push(change.clone());
    }
    let new_folders = layer.record.new_folders.clone();
    let rest = Record {
        changes,
        new_folders,
        ..layer.record
    };
    let staged = output.claim(&layer.folder.join(record::RECORD))?;
    rest.write(paths::folder(&staged)).at(&shown, "write it")
}

/// One that is not empty stays.
fn remove_empty_folders(layers: &[Layer]) {
    for layer in layers {
        for folder in &layer.record.new_folders {
            _ = fs::remove_dir(home_of(layer.folder).join(folder.get()));
        }
        _ = fs::remove_dir(paths::folder(layer.folder));
    }
}
