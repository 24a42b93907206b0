//! Keeping dependencies within reach of a file that moves, or whose dependencies move or change their names.
//!
//! Each dependency that the edit could lose becomes a `Need`: a folder that some member's search path must lead to.
//! Only where it does not is an `$ORIGIN`-relative entry added.

use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::search_path::{kind_of, write};
use super::{Edit, FilePlan, PathKind, Setting, needed};
use crate::loader::{self, Dependency, ObjectId, Via};
use crate::paths;
use crate::text::{bytes_of, file_name, path_of, show};

/// A dependency that some file's search path must lead to.
struct Need {
    /// The file whose path it is.
    owner: usize,
    name: Vec<u8>,
    /// Where the dependency will be.
    folder: PathBuf,
    /// It is a member, which must be found before any unedited file of its name.
    is_member: bool,
    /// It serves a dependency's dependency, as only an RPATH can.
    is_inherited: bool,
    /// Whether we may add an entry for it, and not only warn.
    may_add: bool,
}

/// Adds an entry for each dependency that would be lost, or warns where the user has set the path.
pub(super) fn keep_dependencies(draft: &mut Draft) {
    let is_explicit = draft.request.edits.iter().any(|edit| matches!(edit, Edit::SearchPath { .. }));
    // An edit that changes nothing gives the same bytes.
    let is_idle = draft.files.iter().all(FilePlan::is_unchanged);
    (0..draft.files.len()).for_each(|file| rebase_needed_paths(draft, file, is_idle));
    let mut needs = Vec::new();
    for (file, view) in draft.views.iter().enumerate() {
        for &id in view.scope.iter().filter(|&&id| id == view.id || draft.file_at(file, id).is_none()) {
            let dependencies = view.process.objects[id].dependencies.iter();
            needs.extend(dependencies.filter_map(|dependency| need_for(draft, file, id, dependency)));
        }
    }
    for need in needs {
        for from in draft.files[need.owner].member.folders.clone() {
            if !reaches(draft, &need, &from) {
                lead_to(draft, &need, &from, is_explicit || is_idle);
            }
        }
    }
}

/// Makes the owner's copy in the folder `from` find a need, or warns that it will not.
fn lead_to(draft: &mut Draft, need: &Need, from: &Path, only_warn: bool) {
    let setting = draft.files[need.owner].member.setting;
    let leaves_tree = setting != Setting::Loose && !draft.set.trees.iter().any(|(_, to)| need.folder.starts_with(to));
    let (name, way) = (show(&need.name), paths::relative(from, &need.folder));
    let entry = from_origin(&way);
    let is_writable = !bytes_of(&way).iter().any(|byte| b":$".contains(byte));
    let is_sealed = setting == Setting::Archive && leaves_tree;
    if only_warn || !need.may_add || !is_writable || is_sealed {
        let hint = if is_sealed { String::new() } else { format!("; the entry '{}' would", show(&entry)) };
        return draft.warn(need.owner, format!("as written, it no longer finds {name} through its search path{hint}"));
    }
    add_entry(draft, need, &entry);
    draft.files[need.owner].reasons.push(format!("its search path gains an entry to find {name}"));
    if leaves_tree {
        draft.warn(need.owner, format!("it finds {name} outside the tree, and will lose it if the tree moves"));
    }
}

fn from_origin(way: &Path) -> Vec<u8> {
    if way.as_os_str().is_empty() { b"$ORIGIN".to_vec() } else { [b"$ORIGIN/", bytes_of(way)].concat() }
}

/// Where a folder will be, if it moves with a tree.
fn within_tree(draft: &Draft, folder: &Path) -> Option<PathBuf> {
    draft.set.trees.iter().find_map(|(from, to)| Some(paths::normalize(&to.join(folder.strip_prefix(from).ok()?))))
}

/// `$ORIGIN` may stand in DT_NEEDED itself, as in python-build-standalone's libpython3.so.
fn rebase_needed_paths(draft: &mut Draft, file: usize, only_warn: bool) {
    let (view, plan) = (&draft.views[file], &draft.files[file]);
    let from = &plan.member.folders[0];
    let rebased = |old: &Vec<u8>| {
        let id = view.process.named(view.id, old).filter(|_| loader::mentions_origin(old))?;
        let path = &view.process.objects[id].path;
        let found_in = paths::resolve(paths::folder(path));
        let loose = draft
            .file_at(file, id)
            .map(|other| &draft.files[other].member)
            .filter(|other| other.setting == Setting::Loose);
        let new = match loose {
            Some(other) if !other.folders.contains(&found_in) => other.folders[0].join(other.path.file_name()?),
            _ => within_tree(draft, &found_in).unwrap_or(found_in).join(path.file_name()?),
        };
        let is_lost = paths::normalize(&loader::expand(old, from)) != new && plan.member.setting != Setting::Archive;
        is_lost.then(|| (old.clone(), from_origin(&paths::relative(from, &new))))
    };
    let renames: Vec<_> = plan.edits.linkage.needed.iter().filter_map(rebased).collect();
    match renames.first() {
        Some((old, _)) if only_warn => draft.warn(file, format!("as written, it no longer finds {}", show(old))),
        _ => needed::replace(&mut draft.files[file].edits.linkage, &renames),
    }
}

/// The need that a dependency of `requester`, an object of `file`'s view, gives rise to.
fn need_for(draft: &Draft, file: usize, requester: ObjectId, dependency: &Dependency) -> Option<Need> {
    let (view, target) = (&draft.views[file], dependency.object?);
    let (object, via) = (&view.process.objects[target], dependency.found.as_ref().map(|found| &found.via));
    let member = draft.file_at(file, target).map(|member| &draft.files[member]);
    let is_own = requester == view.id;
    let isolates = draft.request.edits.iter().any(|edit| matches!(edit, Edit::Hide(_) | Edit::Rename(_)));
    let through = match via {
        Some(Via::SearchPath { owner, .. }) => draft.file_at(file, *owner),
        _ => None,
    };
    let need = |owner, folder, may_add| {
        let name =
            member.and_then(|member| member.new_soname()).unwrap_or(file_name(path_of(&dependency.name))).to_vec();
        Some(Need { owner, name, folder, is_member: member.is_some(), is_inherited: owner != file || !is_own, may_add })
    };
    // Where the file lies that the search found, be it a link to one elsewhere.
    let found_in = paths::resolve(paths::folder(dependency.found.as_ref().map_or(&object.path, |found| &found.path)));
    let in_tree = within_tree(draft, &found_in);
    let Some(member) = member else {
        // A system folder that holds the same file makes the entry needless.
        let system = draft.loader.system(&dependency.name, object.image.machine, view.process.musl);
        let is_system =
            system.zip(dependency.found.as_ref()).is_some_and(|(a, b)| a.image.file.id() == b.image.file.id());
        let owner = through.filter(|_| !is_system)?;
        let is_dropped = is_own && !draft.files[file].edits.linkage.needed.contains(&dependency.name);
        return need(owner, in_tree.unwrap_or(found_in), true).filter(|_| !is_dropped);
    };
    let is_renamed = member.new_soname().is_some();
    // `soname::carry` has put a name in the place of a path that leads to the original.
    let was_path = is_own
        && via == Some(&Via::Path)
        && !loader::mentions_origin(&dependency.name)
        && !draft.files[file].edits.linkage.needed.contains(&dependency.name);
    let home = member.member.folders[0].clone();
    let stays_reachable = in_tree.filter(|_| !is_renamed && member.beside.is_none());
    // Either way, the search that worked before does not lead to the edited file.
    let moves = member.member.setting == Setting::Loose && home != found_in || via == Some(&Via::Input);
    if is_own && (member.private || was_path || isolates && !member.is_unchanged() && (moves || is_renamed)) {
        need(file, home, true)
    } else if let Some(owner) = through {
        need(owner, stays_reachable.unwrap_or(home), true)
    } else {
        need(file, home, false).filter(|_| is_own && is_renamed && moves)
    }
}

fn reaches(draft: &Draft, need: &Need, from: &Path) -> bool {
    let (plan, musl) = (&draft.files[need.owner], draft.views[need.owner].process.musl);
    let folder = |entry| match loader::mentions_origin(entry) && plan.member.setting == Setting::Archive {
        true => paths::normalize(&loader::expand(entry, from)),
        false => paths::resolve(&draft.loader.folder_of(entry, from, plan.member.image.machine)),
    };
    if need.is_inherited && !musl && plan.edits.linkage.runpath.is_some() {
        return false;
    }
    // An earlier entry that leads to the unedited original would win.
    let shadows = |folder: &Path| need.is_member && folder.join(path_of(&need.name)).exists();
    let first =
        plan.edits.linkage.search_entries().map(folder).find(|folder| *folder == need.folder || shadows(folder));
    first.is_some_and(|folder| folder == need.folder)
}

fn add_entry(draft: &mut Draft, need: &Need, entry: &[u8]) {
    let view = &draft.views[need.owner];
    // A RUNPATH would cut the file off from the RPATH of whoever loads it.
    let inherits = view.process.objects[view.id]
        .dependencies
        .iter()
        .filter_map(|dependency| dependency.found.as_ref())
        .any(|found| matches!(found.via, Via::SearchPath { owner, .. } if owner != view.id));
    let linkage = &mut draft.files[need.owner].edits.linkage;
    let mut entries: Vec<&[u8]> = linkage.search_entries().filter(|old| *old != entry).collect();
    entries.insert(if need.is_member { 0 } else { entries.len() }, entry);
    let kind = kind_of(linkage).unwrap_or(if inherits { PathKind::Rpath } else { PathKind::Runpath });
    write(linkage, Some(entries.join(&b':')), kind);
}
