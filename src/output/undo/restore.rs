//! Undoing layers: all of them in one commit, or none.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::record::{self, Record, State};
use super::{UNDO_FOLDER, UndoProblem, duplicate, home_of, number_of};
use crate::error::{Context, Error, Result};
use crate::output::{self, Output};
use crate::paths;

#[derive(Debug, Default)]
pub struct Undone {
    pub restored: Vec<PathBuf>,
    /// What the edits had added.
    pub removed: Vec<PathBuf>,
}

struct Layer<'a> {
    folder: &'a Path,
    record: Record,
}

/// What a path is to become.
struct Goal {
    state: State,
    original: PathBuf,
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

fn layers_in(home: &Path) -> Vec<PathBuf> {
    let mut layers = paths::children(&home.join(UNDO_FOLDER));
    layers.retain(|layer| number_of(layer).is_some());
    layers
}

pub fn undo(folders: &[PathBuf], dry_run: bool) -> Result<Undone> {
    let mut layers = Vec::new();
    for folder in folders {
        let record = Record::read(folder, home_of(folder))?;
        layers.push(Layer { folder, record });
    }
    sort_newest_first(&mut layers);
    let goals = goals(&layers)?;
    let mut undone = Undone::default();
    for (path, goal) in &goals {
        match goal.state {
            State::Absent => undone.removed.push(path.clone()),
            _ => undone.restored.push(path.clone()),
        }
    }
    if !dry_run {
        commit(&layers, &goals)?;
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

/// Goes back through the layers. Each must find what it left.
fn goals(layers: &[Layer]) -> Result<BTreeMap<PathBuf, Goal>> {
    let mut goals: BTreeMap<PathBuf, Goal> = BTreeMap::new();
    for layer in layers {
        for (number, change) in layer.record.changes.iter().enumerate() {
            let path = home_of(layer.folder).join(change.path.get());
            let present = match goals.get(&path) {
                Some(later) => later.state.clone(),
                None => State::at(&path)?,
            };
            // Someone may have reinstalled the very same file.
            if present == change.before {
                continue;
            }
            if present != change.after {
                let problem = UndoProblem::ChangedSince(paths::for_display(layer.folder));
                return Err(Error::refused(&paths::for_display(&path), problem));
            }
            let original = record::original(layer.folder, number);
            if State::at(&original)? != change.before {
                return Err(Error::about(
                    &paths::for_display(&original),
                    UndoProblem::Damaged,
                ));
            }
            let state = change.before.clone();
            goals.insert(path, Goal { state, original });
        }
    }
    Ok(goals)
}

fn commit(layers: &[Layer], goals: &BTreeMap<PathBuf, Goal>) -> Result<()> {
    let homes = layers.iter().map(|layer| home_of(layer.folder).to_owned());
    let output = Output::new(&Vec::from_iter(homes), true)?;
    for (path, goal) in goals {
        if goal.state == State::Absent {
            output.remove(path);
        } else {
            duplicate(&goal.original, &output.claim(path)?)
                .at(&paths::for_display(path), "restore it")?;
        }
    }
    for layer in layers {
        output.remove(layer.folder);
    }
    output.commit(&[])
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
