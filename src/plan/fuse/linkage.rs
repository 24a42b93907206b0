//! What the fused file tells the loader: the user's name and versions, and all the parts' needs.

use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;
use object::elf;

use super::parts::{Parts, Positions, home};
use crate::edit::PartId;
use crate::elf::{Key, Linkage, NeededVersion, Symbol, VERSYM_GLOBAL, VERSYM_HIDDEN, VersionNeed};
use crate::plan::model::FilePlan;
use crate::world::Set;
use crate::{loader, paths};

/// `kept` are the names that stay for the sake of a lookup or of another file.
pub(super) fn merge(parts: &Parts, set: &Set, kept: &HashSet<&[u8]>) -> Linkage {
    let user = parts[PartId::USER];
    let mut linkage = Linkage {
        needed: Vec::new(),
        needs: Vec::new(),
        ..user.edits.linkage.clone()
    };
    let positions = Positions::of(parts);
    for part in parts {
        for name in &part.edits.linkage.needed {
            let name = rebased(name, part, user, set);
            if positions.get(&name).is_none() && !linkage.needed.contains(&name) {
                linkage.needed.push(name);
            }
        }
        for need in &part.edits.linkage.needs {
            if positions.get(&need.file).is_none() {
                add_need(
                    &mut linkage.needs,
                    rebased(&need.file, part, user, set),
                    need,
                );
            }
        }
    }
    for part in &parts.raw[1..] {
        add_nodes(&mut linkage, part, user, kept);
    }
    number_needs(&mut linkage);

    let entries = search_entries(parts, set);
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

/// A part's nodes go with its name, unless a kept name has one: only as `f@V1` does it bind as it did.
/// Then all of them stay, since a reference with no version takes the first.
fn add_nodes(linkage: &mut Linkage, part: &FilePlan, user: &FilePlan, kept: &HashSet<&[u8]>) {
    let image = &*part.member.image;
    let is_versioned =
        |symbol: &Symbol| image.is_export(symbol) && image.version(symbol.versym).node().is_some();
    if !kept
        .iter()
        .any(|name| image.find(&Key::new(name), is_versioned).is_some())
    {
        return;
    }
    for node in part.edits.linkage.nodes() {
        if linkage.index_of_node(&node.name).is_none() {
            let index = last_node(linkage).saturating_add(1);
            linkage.add_node(index, &node.name, user.member.image.name());
        }
    }
}

fn last_node(linkage: &Linkage) -> u16 {
    let indices = linkage.nodes().map(|node| node.index & !VERSYM_HIDDEN);
    indices.fold(VERSYM_GLOBAL, u16::max)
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

/// Each part counted its needs from 2. They now follow the nodes.
fn number_needs(linkage: &mut Linkage) {
    let mut last = last_node(linkage);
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
fn search_entries(parts: &Parts, set: &Set) -> Vec<Vec<u8>> {
    let user = parts[PartId::USER];
    let mut entries: IndexMap<PathBuf, Vec<u8>> = IndexMap::new();
    for part in parts {
        for entry in part.edits.linkage.search_entries() {
            let entry = rebased(entry, part, user, set);
            let folder = paths::normalize(&loader::expand(&entry, home(user)));
            entries.entry(folder).or_insert(entry);
        }
    }
    entries.into_values().collect()
}

/// A part's own path, as seen from the user's folder. That is known if both are in the trees that
/// are edited. A part from elsewhere is taken to be installed beside its user, and the comparison
/// adds an entry for whatever that loses.
fn rebased(path: &[u8], part: &FilePlan, user: &FilePlan, set: &Set) -> Vec<u8> {
    let own = &part.member.image.linkage;
    let is_own = own.search_entries().any(|entry| entry == path)
        || own.needed.iter().any(|name| name == path);
    let folder = set.moved(&paths::resolve(paths::folder(&part.member.path)));
    let is_in_reach = |folder: &PathBuf| folder != home(user) && set.can_lead(home(user), folder);
    match folder.filter(is_in_reach) {
        Some(folder) if is_own && loader::mentions_origin(path) && !std::ptr::eq(part, user) => {
            let target = paths::normalize(&loader::expand(path, &folder));
            paths::from_origin(&paths::relative(home(user), &target))
        }
        _ => path.to_vec(),
    }
}
