//! What a library reaches by a path, and not through the loader's search: the data beside it, and
//! the plugins in a folder that it knows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::claim::Claim;
use super::differences::{Change, Difference, Party, Weight};
use crate::paths;
use crate::plan::FilePlan;
use crate::text::show;
use crate::world::Setting;

pub(super) fn compare(claim: Claim) -> Vec<Difference> {
    let files = claim.plan.files.raw.par_iter();
    let differences =
        files.flat_map_iter(|file| [lost_files(claim, file), left_plugins(claim, file)]);
    differences.flatten().collect()
}

fn lost_files(claim: Claim, file: &FilePlan) -> Option<Difference> {
    let member = &file.member;
    let today = claim.world.loader;
    let from = today.real_folder(paths::folder(&member.path));
    let to = &member.folders[0];
    if member.folders.contains(&claim.planned.moved(from.clone()))
        || member.image.is_program()
        || file.edits.stub.is_some()
    {
        return None;
    }
    let is_lost = |way: &PathBuf| {
        let was_in = today.real_folder(paths::folder(&from.join(way)));
        let is_in = claim.planned.real_folder(paths::folder(&to.join(way)));
        claim.planned.moved(was_in) != is_in && claim.planned.binary_at(&to.join(way)).is_none()
    };
    let ways = claim.world.lookups.paths_from(&member.image, &from, today);
    let way = ways.into_iter().find(is_lost)?;
    let change = Change::LosesFile {
        way: show(&way),
        folder: show(&paths::for_display(&from)),
    };
    let weight = if may_return(claim, file, &from) {
        Weight::Warning
    } else {
        Weight::Refusal
    };
    Some(Difference::new(
        show(&member.label),
        Party::Member,
        weight,
        change,
    ))
}

/// The copy of a named file may yet be installed where that was, and so may a part of one from the
/// same folder. A private copy never is.
fn may_return(claim: Claim, file: &FilePlan, from: &Path) -> bool {
    let holds_it = |whole: &&FilePlan| {
        let mut parts = whole.edits.fusion.iter().flat_map(|fusion| &fusion.parts);
        parts.any(|part| Arc::ptr_eq(&part.image, &file.member.image))
    };
    let whole = claim.plan.files.iter().find(holds_it).unwrap_or(file);
    let home = claim
        .world
        .loader
        .real_folder(paths::folder(&whole.member.path));
    whole.member.setting == Setting::Loose
        && !whole.private
        && whole.beside.is_none()
        && home == from
}

/// HDF5's filters link back to libhdf5. A private libhdf5 would open them, and they the original.
fn left_plugins(claim: Claim, file: &FilePlan) -> Option<Difference> {
    if !file.private {
        return None;
    }
    let world = claim.world;
    let mut left = Vec::new();
    let mut edited = Vec::new();
    for (path, plugin) in world.lookups.plugins_of(&file.member, world.loader) {
        match claim.plan.file_of(&plugin, file.member.distribution) {
            None => left.push(path),
            Some(plugin) if is_still_opened(claim, file, &claim.plan.files[plugin], &path) => {}
            Some(_) => edited.push(path),
        }
    }
    let (plugins, weight) = if left.is_empty() {
        (edited, Weight::Warning)
    } else {
        (left, Weight::Refusal)
    };
    let folders: IndexSet<&Path> = plugins.iter().map(|path| paths::folder(path)).collect();
    let change = Change::LeavesPlugin {
        plugin: show(&paths::for_display(plugins.first()?)),
        folders: folders
            .iter()
            .map(|folder| show(&paths::for_display(folder)))
            .collect(),
        is_edited: weight == Weight::Warning,
    };
    Some(Difference::new(
        show(&file.member.label),
        Party::Member,
        weight,
        change,
    ))
}

/// Whether the edited plugin is the one that the library will open. A tree that holds both is
/// taken to be installed where it was.
fn is_still_opened(claim: Claim, library: &FilePlan, plugin: &FilePlan, path: &Path) -> bool {
    let set = claim.world.set;
    let tree = |file: &FilePlan| set.tree_of(&file.member.folders[0]).map(|tree| &tree.to);
    plugin.beside.is_some()
        || plugin
            .member
            .folders
            .contains(&paths::resolve(paths::folder(path)))
        || library.beside.is_none() && tree(library).is_some() && tree(library) == tree(plugin)
}
