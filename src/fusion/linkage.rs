//! What the fused file asks of the loader: the user's name and versions, and all the parts' needs.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use object::elf;

use super::parts::{Parts, answers_to, position};
use crate::edit::PartId;
use crate::elf::{Linkage, NeededVersion, VERSYM_HIDDEN, VersionNeed};
use crate::plan::{FilePlan, Plan, Set, Tree};
use crate::text::path_of;
use crate::{loader, paths};

pub(super) fn merge(parts: &Parts, plan: &Plan, set: &Set) -> Linkage {
    let user = parts[PartId::USER];
    let mut linkage = Linkage {
        needed: Vec::new(),
        needs: Vec::new(),
        ..user.edits.linkage.clone()
    };
    for part in parts {
        for name in &part.edits.linkage.needed {
            let name = rebased(name, part, user);
            if !names_a_part(parts, &name) && !linkage.needed.contains(&name) {
                linkage.needed.push(name);
            }
        }
        for need in &part.edits.linkage.needs {
            if !names_a_part(parts, &need.file) {
                add_need(&mut linkage.needs, rebased(&need.file, part, user), need);
            }
        }
    }
    number_needs(&mut linkage);

    let entries = search_entries(parts, &linkage.needed, plan, set);
    let list = (!entries.is_empty()).then(|| entries.join(&b':'));
    linkage.rpath = None;
    linkage.runpath = None;
    if takes_rpath(parts) {
        linkage.rpath = list;
    } else {
        linkage.runpath = list;
    }
    linkage
}

fn names_a_part(parts: &Parts, name: &[u8]) -> bool {
    position(parts, name).is_some()
}

fn add_need(needs: &mut Vec<VersionNeed>, file: Vec<u8>, need: &VersionNeed) {
    let Some(known) = needs.iter_mut().find(|known| known.file == file) else {
        let versions = need.versions.clone();
        needs.push(VersionNeed { file, versions });
        return;
    };
    for version in &need.versions {
        match known.versions.iter_mut().find(|v| v.name == version.name) {
            None => known.versions.push(version.clone()),
            Some(same) if !is_weak(version) => same.flags = version.flags,
            Some(_) => {}
        }
    }
}

fn is_weak(version: &NeededVersion) -> bool {
    version.flags.contains(elf::VER_FLG_WEAK)
}

/// Each part counted its needs from 2. They now follow the user's own nodes.
fn number_needs(linkage: &mut Linkage) {
    let own = linkage
        .definitions
        .iter()
        .map(|node| node.index & !VERSYM_HIDDEN);
    let mut last = own.max().unwrap_or(0).max(1);
    for version in linkage.needs.iter_mut().flat_map(|need| &mut need.versions) {
        last = last.saturating_add(1);
        version.index = last;
    }
}

/// A file has one kind of search path. An RPATH also serves the dependencies' dependencies, so it
/// wins, unless the user has a RUNPATH of its own.
fn takes_rpath(parts: &Parts) -> bool {
    parts[PartId::USER].member.image.linkage.runpath.is_none()
        && parts.iter().any(|part| {
            let linkage = &part.edits.linkage;
            linkage.runpath.is_none() && linkage.rpath.is_some()
        })
}

/// The user's entries, then the parts', with each folder once.
fn search_entries(parts: &Parts, needed: &[Vec<u8>], plan: &Plan, set: &Set) -> Vec<Vec<u8>> {
    let user = parts[PartId::USER];
    let mut entries: IndexMap<PathBuf, Vec<u8>> = IndexMap::new();
    for part in parts {
        for entry in part.edits.linkage.search_entries() {
            let folder = paths::normalize(&loader::expand(entry, home(part)));
            // `hide` adds `$ORIGIN` for the private copy, which is no file any more.
            let mut own = part.member.image.linkage.search_entries();
            let is_for_a_part =
                !own.any(|own| own == entry) && parts.iter().any(|other| home(other) == folder);
            if !is_for_a_part || needed.iter().any(|name| holds(&folder, name, plan, set)) {
                entries
                    .entry(folder)
                    .or_insert_with(|| rebased(entry, part, user));
            }
        }
    }
    entries.into_values().collect()
}

/// Whether an output folder will have a library of that name.
fn holds(folder: &Path, name: &[u8], plan: &Plan, set: &Set) -> bool {
    let mut today = folder.to_owned();
    for Tree { from, to, .. } in &set.trees {
        if let Ok(inner) = folder.strip_prefix(to) {
            today = from.join(inner);
        }
    }
    let mut files = plan.files.iter();
    today.join(path_of(name)).exists()
        || files.any(|file| home(file) == folder && answers_to(file, name))
}

/// The folder that the plan puts a file in.
pub(super) fn home(file: &FilePlan) -> &Path {
    &file.member.folders[0]
}

/// A part's path, as seen from the user's folder.
fn rebased(path: &[u8], part: &FilePlan, user: &FilePlan) -> Vec<u8> {
    if !loader::mentions_origin(path) || home(part) == home(user) {
        return path.to_vec();
    }
    from_origin(user, &paths::normalize(&loader::expand(path, home(part))))
}

pub(super) fn from_origin(file: &FilePlan, target: &Path) -> Vec<u8> {
    paths::from_origin(&paths::relative(home(file), target))
}
