//! What the fused file tells the loader: the user's name and versions, and all the parts' needs.

use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;
use object::elf;

use super::parts::{Parts, Positions, home};
use crate::edit::{Fate, PartId};
use crate::elf::{
    Image, Key, Linkage, NeededVersion, Symbol, VERSYM_GLOBAL, VERSYM_HIDDEN, VersionNeed,
};
use crate::loader::Dependency;
use crate::plan::model::FilePlan;
use crate::world::{Set, Setting, World};
use crate::{loader, paths};

/// `kept` are the parts' names that stay, and are not the runtime's.
pub(super) fn merge(
    parts: &Parts,
    world: &World,
    kept: &HashSet<&[u8]>,
    scope: &[&Image],
) -> Linkage {
    let set = world.set;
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
    for part in parts {
        add_moved_needs(&mut linkage, part, &positions, scope);
    }
    for part in &parts.raw[1..] {
        add_nodes(&mut linkage, part, user, kept);
    }
    number_needs(&mut linkage);

    let entries = search_entries(parts, set);
    let list = (!entries.is_empty()).then(|| entries.join(&b':'));
    linkage.rpath = None;
    linkage.runpath = None;
    if takes_rpath(parts, &positions, world) {
        linkage.rpath = list;
    } else {
        linkage.runpath = list;
    }
    linkage
}

/// `f@V2` was libdep's when its user was linked, and has since moved to libdep's own dependency. The
/// version is now asked of that one, since a plain `f` would get `f@V1`.
fn add_moved_needs(
    linkage: &mut Linkage,
    part: &FilePlan,
    positions: &Positions,
    scope: &[&Image],
) {
    let image = &*part.member.image;
    for import in image
        .imports()
        .filter(|it| part.edits.symbol(it.index).fate == Fate::Keep)
    {
        let index = part.edits.versym(&import) & !VERSYM_HIDDEN;
        let of_parts = part
            .edits
            .linkage
            .needs
            .iter()
            .filter(|need| positions.get(&need.file).is_some());
        let Some(version) = of_parts
            .flat_map(|need| &need.versions)
            .find(|it| it.index & !VERSYM_HIDDEN == index)
        else {
            continue;
        };
        let has_it = |library: &&&Image| {
            let is_meant = |it: &Symbol| {
                it.is_defined() && library.version(it.versym).node() == Some(&version.name)
            };
            library.find(&Key::new(import.name), is_meant).is_some()
        };
        let file = scope
            .iter()
            .find(has_it)
            .map(|library| library.name().to_vec());
        if let Some(file) = file.filter(|name| linkage.needed.contains(name)) {
            let need = VersionNeed {
                file: file.clone(),
                versions: vec![version.clone()],
            };
            add_need(&mut linkage.needs, file, &need);
        }
    }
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

/// A file has one kind of search path. An RPATH does all that a RUNPATH does, but LD_LIBRARY_PATH cannot
/// override it. So the user's own RUNPATH gives way only where a library would be lost.
fn takes_rpath(parts: &Parts, positions: &Positions, world: &World) -> bool {
    let has_runpath = parts[PartId::USER].member.image.linkage.runpath.is_some();
    let mut without_runpath = parts
        .iter()
        .filter(|part| part.edits.linkage.runpath.is_none());
    without_runpath.any(|part| {
        let image = &part.member.image;
        let is_part = |needed: &Dependency| {
            let mut names = image.linkage.needed.iter().zip(&part.edits.linkage.needed);
            names.any(|(old, new)| *old == needed.name && positions.get(new).is_some())
        };
        !has_runpath && part.edits.linkage.rpath.is_some()
            || world.passes_its_path_on(image)
            || world.relies_on_its_loader(image, is_part)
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

/// A part's own path, as seen from the user's folder. That is known if both are in the trees that are edited, or
/// if the user's own relative path led to the part. Any other part is taken to be installed beside its user, and
/// the comparison adds an entry for whatever that loses.
fn rebased(path: &[u8], part: &FilePlan, user: &FilePlan, set: &Set) -> Vec<u8> {
    let own = &part.member.image.linkage;
    let is_own = own.search_entries().any(|entry| entry == path)
        || own.needed.iter().any(|name| name == path);
    if !is_own || !loader::mentions_origin(path) || std::ptr::eq(part, user) {
        return path.to_vec();
    }
    let [parts_folder, users_folder] =
        [part, user].map(|file| paths::resolve(paths::folder(&file.member.path)));
    let leads_to_part = |entry: &[u8]| {
        loader::mentions_origin(entry)
            && paths::resolve(&loader::expand(entry, &users_folder)) == parts_folder
    };
    let is_relative = user.member.setting == Setting::Loose
        && user
            .member
            .image
            .linkage
            .search_entries()
            .any(leads_to_part);
    let (from, folder) = match set.moved(&parts_folder) {
        Some(folder) if set.can_lead(home(user), &folder) => (home(user), folder),
        None if is_relative => (&*users_folder, parts_folder),
        _ => return path.to_vec(),
    };
    if from == folder {
        return path.to_vec();
    }
    paths::from_origin(&paths::relative(
        from,
        &paths::normalize(&loader::expand(path, &folder)),
    ))
}
