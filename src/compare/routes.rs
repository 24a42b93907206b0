//! The way back to a library that a planned file would lose.

use std::path::{Path, PathBuf};

use super::claim::Claim;
use super::comparison::Comparison;
use super::differences::Loss;
use super::need::Need;
use crate::edit::FileId;
use crate::edit::PathKind;
use crate::loader::{ObjectId, Process, Via, mentions_origin};
use crate::paths;
use crate::plan::{Departure, Position, Route, Way};
use crate::text::{bytes_of, file_name, path_of};
use crate::world::Setting;

pub(super) fn had_a_path(need: Need) -> bool {
    let via = need.before.found.as_ref().map(|found| &found.via);
    matches!(via, Some(Via::SearchPath { .. } | Via::Path))
}

/// Whether the copy of a tree would still take an unedited file from the original tree, as through
/// an absolute RUNPATH.
pub(super) fn is_left_behind(load: &Comparison, need: Need) -> bool {
    let Some(found) = need
        .after
        .found
        .as_ref()
        .filter(|found| found.edited.is_none())
    else {
        return false;
    };
    if !matches!(found.via, Via::SearchPath { .. }) || load.claim.world.set.trees.is_empty() {
        return false;
    }
    let planned = load.claim.planned;
    let folder = planned.real_folder(paths::folder(&found.path));
    load.claim.world.set.tree_of(&folder).is_none() && planned.moved(folder.clone()) != folder
}

/// Whether a name that is opened stays beside its private copy, and only `--library-path` leads past
/// that to the original. Those folders are where the copy came from, and not where it will run.
pub(super) fn has_link_to_copy(load: &Comparison, need: Need) -> bool {
    let via = need.after.found.as_ref().map(|found| &found.via);
    let copy = need.successor.map(|file| &load.claim.plan.files[file]);
    need.is_opened
        && via == Some(&Via::LibraryPath)
        && copy.is_some_and(|copy| {
            let link = copy.member.folders[0].join(path_of(&need.after.name));
            copy.is_added()
                && load
                    .claim
                    .planned
                    .open(&link, copy.member.image.machine)
                    .is_some()
        })
}

pub(super) fn find(load: &Comparison, need: Need) -> Result<Route, Loss> {
    let unreachable = Loss::NoRelativePath {
        is_private_copy: need
            .successor
            .is_some_and(|file| load.claim.plan.files[file].beside.is_some()),
    };
    // No entry should lead from a package to this machine's /usr/lib.
    let via = need.before.found.as_ref().map(|found| &found.via);
    if need.successor.is_none() && via == Some(&Via::System) {
        return Err(Loss::NotCorrected(None));
    }
    if need.is_opened
        && need
            .successor
            .is_some_and(|file| load.claim.plan.files[file].is_linked_in)
    {
        return Err(Loss::LinkedIn);
    }
    let object = owner(load, need);
    // A plugin's own search path is settled in its own load, unless that never finds the library.
    let is_private = need
        .successor
        .is_some_and(|file| load.claim.plan.files[file].private);
    if load.is_hosted() && load.after.objects[object].load > 0 && !is_private {
        return Err(Loss::NotCorrected(None));
    }
    let owner = load.file(object).ok_or(Loss::NotCorrected(None))?;
    let library = need.after.name.clone();
    // A library with no SONAME leaves its path in its users, and that leads to the original.
    if library.contains(&b'/') && !mentions_origin(&library) {
        let name = need
            .successor
            .map(|file| file_name(&load.claim.plan.files[file].member.path));
        let way = Way::Name(name.ok_or(unreachable)?.to_vec());
        return Ok(Route {
            owner,
            library,
            way,
        });
    }
    if load.after.is_secure && load.after.image(object).is_program() {
        return Err(Loss::SetId);
    }
    let from = load
        .claim
        .planned
        .real_folder(&load.after.objects[object].origin);
    let folder = folder_of_target(load, need);
    let entry = entry_between(load, &from, &folder).ok_or(unreachable)?;
    // `$ORIGIN` may stand in DT_NEEDED itself, as in python-build-standalone's libpython3.so.
    let way = if library.contains(&b'/') {
        Way::Name([&entry[..], b"/", file_name(path_of(&library))].concat())
    } else {
        Way::Entry {
            entry,
            position: position(load, need, object),
            kind: if relies_on_its_loader(load, owner, &need.before.name) {
                PathKind::Rpath
            } else {
                PathKind::Runpath
            },
            musl: load.after.musl,
            departure: departure(load, owner, &from, &folder),
        }
    };
    Ok(Route {
        owner,
        library,
        way,
    })
}

/// The object whose path is to change: the one whose entry served until now, or else the requester.
/// A private copy is its user's own affair, whoever loads that.
fn owner(load: &Comparison, need: Need) -> ObjectId {
    let is_private = need
        .successor
        .is_some_and(|file| load.claim.plan.files[file].private);
    if !is_private
        && let Some(Via::SearchPath { owner, .. }) =
            need.before.found.as_ref().map(|found| &found.via)
        && let Some(owner) = inherited_from(load, need, *owner)
        && load.file(owner).is_some()
    {
        return owner;
    }
    need.requester.after
}

/// The planned object that is as far up the chain of loaders as `owner` is today.
fn inherited_from(load: &Comparison, need: Need, owner: ObjectId) -> Option<ObjectId> {
    let steps = load
        .before()
        .chain(need.requester.before)
        .position(|object| object == owner)?;
    load.after.chain(need.requester.after).nth(steps)
}

/// Where the library was found, if it will still be there or moves with that folder. Otherwise where
/// the plan puts it.
fn folder_of_target(load: &Comparison, need: Need) -> PathBuf {
    let claim = load.claim;
    let path = need
        .before
        .found
        .as_ref()
        .map_or(&load.before().objects[need.target].path, |found| {
            &found.path
        });
    let folder = claim
        .planned
        .moved(claim.world.loader.real_folder(paths::folder(path)));
    let Some(file) = need.successor else {
        return folder;
    };
    let there = claim
        .planned
        .binary_at(&folder.join(path_of(file_name(path_of(&need.after.name)))));
    if there
        .and_then(|binary| binary.edited)
        .is_some_and(|edited| edited.file == file)
    {
        return folder;
    }
    claim.plan.files[file].member.folders[0].clone()
}

fn entry_between(load: &Comparison, from: &Path, to: &Path) -> Option<Vec<u8>> {
    let set = load.claim.world.set;
    let mut to = to.to_owned();
    // Archives are taken to be installed into one folder.
    if let Some(ours) = set.tree_of(from).filter(|tree| tree.is_archive)
        && let Some(theirs) = set.tree_of(&to).filter(|tree| tree.is_archive)
    {
        to = ours
            .to
            .iter()
            .chain(to.strip_prefix(&theirs.to).ok()?)
            .collect();
    }
    let way = paths::relative(from, &to);
    let can_be_spelled = !bytes_of(&way).iter().any(|byte| b":$".contains(byte));
    (can_be_spelled && set.can_lead(from, &to)).then(|| paths::from_origin(&way))
}

/// An entry goes as late as it can. But where the file will run, any entry may lead to a namesake of
/// a member that has no tag.
fn position(load: &Comparison, need: Need, owner: ObjectId) -> Position {
    if need
        .successor
        .is_some_and(|file| !load.claim.plan.files[file].private)
    {
        return Position::First;
    }
    let shadowing = load.after.first_entry_with(owner, &need.after.name);
    shadowing.map_or(Position::Last, |entry| Position::Before(entry.to_vec()))
}

fn departure(load: &Comparison, owner: FileId, from: &Path, to: &Path) -> Option<Departure> {
    let set = load.claim.world.set;
    match (
        load.claim.plan.files[owner].member.setting,
        set.tree_of(from),
        set.tree_of(to),
    ) {
        (Setting::Folder, Some(_), None) => Some(Departure::OutOfTree),
        (Setting::Archive, Some(ours), Some(theirs)) if ours.to != theirs.to => {
            Some(Departure::ToOtherArchive)
        }
        _ => None,
    }
}

/// A RUNPATH would cut a file off from its loader's RPATH. `routed` is about to get an entry, and so is any
/// file of the plan that only `--library-path` leads to.
fn relies_on_its_loader(load: &Comparison, file: FileId, routed: &[u8]) -> bool {
    let Claim { plan, world, .. } = load.claim;
    let member = &plan.files[file].member;
    world.relies_on_its_loader(&member.image, |dependency| match &dependency.found {
        Some(found) if found.via == Via::LibraryPath => {
            plan.file_of(&found.image, member.distribution).is_some()
        }
        _ => dependency.name == routed,
    })
}

/// A fused file's dependencies come earlier in the scope than its parts' did. If one of them now
/// answers ahead of a library that the file loads anyway, it can name that one first.
pub(super) fn ahead(load: &Comparison, old: ObjectId, new: ObjectId) -> Option<Route> {
    let (today, after) = (load.before(), &load.after);
    let user = after.objects[new]
        .loaded_by
        .filter(|&user| !after.objects[user].parts.is_empty())?;
    let name_of = |process: &Process, user: ObjectId, library: ObjectId| {
        let mut dependencies = process.objects[user].dependencies.iter();
        let dependency = dependencies.find(|dependency| dependency.object == Some(library));
        dependency.map(|dependency| dependency.name.clone())
    };
    let closure = today.closure(today.object_of(after.image(user))?);
    Some(Route {
        owner: load.file(user)?,
        library: closure
            .iter()
            .find_map(|&other| name_of(today, other, old))?,
        way: Way::Ahead(name_of(after, user, new)?),
    })
    .filter(|_| load.counterparts[old].is_some_and(|old| after.objects[old].fused_into.is_none()))
}
