//! Keeping dependencies within reach of a file that moves, or whose dependencies move or change their names.
//!
//! Each dependency that the edit could lose becomes a `Need`: a folder that some member's search path must lead to.
//! Only where it does not is an `$ORIGIN`-relative entry added.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::draft::Draft;
use super::search_path::{kind_of, write};
use super::{Edit, FilePlan, PathKind, Setting, needed};
use crate::elf::Inode;
use crate::error::Result;
use crate::loader::{self, Dependency, Found, ObjectId, Via};
use crate::paths;
use crate::text::{bytes_of, file_name, path_of, show};

/// A dependency that some file's search path must lead to.
struct Need {
    /// The file whose path it is.
    owner: usize,
    name: Vec<u8>,
    /// Where the dependency will be.
    folder: PathBuf,
    provider: Provider,
    /// It serves a dependency's dependency, as only an RPATH can.
    is_inherited: bool,
    /// Whether we may add an entry for it, and not only warn.
    may_add: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    /// It must be found before any unedited file of its name.
    Member(usize),
    Outside(Inode),
}

/// Adds an entry for each dependency that would be lost, or warns where the user has set the path.
pub(super) fn keep_dependencies(draft: &mut Draft) -> Result<()> {
    let is_explicit = draft
        .request
        .edits
        .iter()
        .any(|edit| matches!(edit, Edit::SearchPath { .. }));
    // An edit that changes nothing gives the same bytes.
    let is_idle = draft.files.iter().all(FilePlan::is_unchanged);
    (0..draft.files.len()).for_each(|file| rebase_needed_paths(draft, file, is_idle));
    let mut needs = Vec::new();
    for (file, view) in draft.views.iter().enumerate() {
        for &id in view
            .scope
            .iter()
            .filter(|&&id| id == view.id || draft.file_at(file, id).is_none())
        {
            let dependencies = view.process.objects[id].dependencies.iter();
            needs.extend(
                dependencies.filter_map(|dependency| need_for(draft, file, id, dependency)),
            );
        }
    }
    // A member's entry may lead to a namesake of another dependency, whose own entry must then come first.
    needs.sort_by_key(|need| matches!(need.provider, Provider::Outside(_)));
    let places = needs.iter().flat_map(|need| {
        draft.files[need.owner]
            .member
            .folders
            .iter()
            .map(move |from| (need, from.clone()))
    });
    let places: Vec<_> = places.collect();
    for (need, from) in &places {
        if !reaches(draft, need, from) && !is_explicit && !is_idle && need.may_add {
            lead_to(draft, need, from);
        }
    }
    for (need, from) in &places {
        if !reaches(draft, need, from) {
            give_up(draft, need, from)?;
        }
    }
    Ok(())
}

/// The entry that leads from the owner's folder to a need, if any can.
fn entry_for(draft: &Draft, need: &Need, from: &Path) -> Option<Vec<u8>> {
    let island = |folder: &Path| {
        draft
            .set
            .islands
            .iter()
            .filter(|island| folder.starts_with(island))
            .max()
    };
    let way = paths::relative(from, &need.folder);
    let is_writable = !bytes_of(&way).iter().any(|byte| b":$".contains(byte));
    (is_writable && island(from) == island(&need.folder)).then(|| from_origin(&way))
}

fn lead_to(draft: &mut Draft, need: &Need, from: &Path) {
    let Some(entry) = entry_for(draft, need, from) else {
        return;
    };
    let name = show(&need.name);
    add_entry(draft, need, from, &entry);
    draft.files[need.owner]
        .reasons
        .push(format!("its search path gains an entry to find {name}"));
    let tree_of = |file: usize| {
        let path = &draft.files[draft.files[file].beside.map_or(file, |user| user.index())]
            .member
            .path;
        draft
            .set
            .trees
            .iter()
            .position(|(root, _)| path.starts_with(root))
    };
    let is_outside = !draft
        .set
        .trees
        .iter()
        .any(|(_, to)| need.folder.starts_with(to));
    match (draft.files[need.owner].member.setting, need.provider) {
        (Setting::Folder, _) if is_outside => {
            draft.warn(
                need.owner,
                format!("it finds {name} outside the tree, and will lose it if the tree moves"),
            );
        }
        (Setting::Archive, Provider::Member(file)) if tree_of(file) != tree_of(need.owner) => {
            draft.warn(
                need.owner,
                format!("it finds {name} in another archive, which must be installed with it"),
            );
        }
        _ => {}
    }
    warn_of_namesakes(draft, need);
}

/// A new entry comes before the system's folders, for every dependency.
fn warn_of_namesakes(draft: &mut Draft, need: &Need) {
    let view = &draft.views[need.owner];
    let displaced = view.process.objects[view.id]
        .dependencies
        .iter()
        .find(|dependency| {
            let found = dependency
                .found
                .as_ref()
                .filter(|found| matches!(found.via, Via::System | Via::LibraryPath));
            let other = || file_in(draft, need.owner, &need.folder, &dependency.name);
            found.is_some_and(|found| {
                draft.file_of(&found.image).is_none()
                    && other().is_some_and(|id| id != found.image.file.inode())
            })
        });
    if let Some((other, name)) =
        displaced.map(|dependency| (show(&dependency.name), show(&need.name)))
    {
        draft.warn(
            need.owner,
            format!("the entry that leads to {name} also leads to another {other} than it had"),
        );
    }
}

fn give_up(draft: &mut Draft, need: &Need, from: &Path) -> Result<()> {
    let (name, entry) = (show(&need.name), entry_for(draft, need, from));
    if entry.is_none()
        && matches!(need.provider, Provider::Member(file) if draft.files[file].beside.is_some())
    {
        let cause = format!("no relative path can lead from it to its private copy {name}");
        return draft.refuse(
            draft.label(need.owner),
            cause,
            "isolate it in a run of its own, which gives it a copy".into(),
        );
    }
    let hint = entry.map_or(String::new(), |entry| {
        format!("; the entry '{}' would", show(&entry))
    });
    draft.warn(
        need.owner,
        format!("as written, it no longer finds {name} through its search path{hint}"),
    );
    Ok(())
}

fn from_origin(way: &Path) -> Vec<u8> {
    if way.as_os_str().is_empty() {
        b"$ORIGIN".to_vec()
    } else {
        [b"$ORIGIN/", bytes_of(way)].concat()
    }
}

/// Where a folder will be, if it moves with a tree.
fn within_tree(draft: &Draft, folder: &Path) -> Option<PathBuf> {
    draft
        .set
        .trees
        .iter()
        .find_map(|(from, to)| Some(paths::normalize(&to.join(folder.strip_prefix(from).ok()?))))
}

/// `$ORIGIN` may stand in DT_NEEDED itself, as in python-build-standalone's libpython3.so.
fn rebase_needed_paths(draft: &mut Draft, file: usize, only_warn: bool) {
    let (view, plan) = (&draft.views[file], &draft.files[file]);
    let from = &plan.member.folders[0];
    let rebased = |old: &Vec<u8>| {
        let id = view
            .process
            .named(view.id, old)
            .filter(|_| loader::mentions_origin(old))?;
        let path = &view.process.objects[id].path;
        let found_in = paths::resolve(paths::folder(path));
        let loose = draft
            .file_at(file, id)
            .map(|other| &draft.files[other].member)
            .filter(|other| other.setting == Setting::Loose);
        let new = match loose {
            Some(other) if !other.folders.contains(&found_in) => {
                other.folders[0].join(other.path.file_name()?)
            }
            _ => within_tree(draft, &found_in)
                .unwrap_or(found_in)
                .join(path.file_name()?),
        };
        let is_lost = paths::normalize(&loader::expand(old, from)) != new
            && plan.member.setting != Setting::Archive;
        is_lost.then(|| (old.clone(), from_origin(&paths::relative(from, &new))))
    };
    let renames: Vec<_> = plan
        .edits
        .linkage
        .needed
        .iter()
        .filter_map(rebased)
        .collect();
    match renames.first() {
        Some((old, _)) if only_warn => draft.warn(
            file,
            format!("as written, it no longer finds {}", show(old)),
        ),
        _ => needed::replace(&mut draft.files[file].edits.linkage, &renames),
    }
}

/// The need that a dependency of `requester`, an object of `file`'s view, gives rise to.
fn need_for(
    draft: &Draft,
    file: usize,
    requester: ObjectId,
    dependency: &Dependency,
) -> Option<Need> {
    let (view, target) = (&draft.views[file], dependency.object?);
    let (object, via) = (
        &view.process.objects[target],
        dependency.found.as_ref().map(|found| &found.via),
    );
    let member = draft
        .file_at(file, target)
        .map(|member| &draft.files[member]);
    let is_own = requester == view.id;
    let is_still_named = || {
        draft.files[file]
            .edits
            .linkage
            .libraries()
            .any(|name| *name == dependency.name)
    };
    let isolates = draft
        .request
        .edits
        .iter()
        .any(|edit| matches!(edit, Edit::Hide(_) | Edit::Rename(_)));
    let through = match via {
        Some(Via::SearchPath { owner, .. }) => draft.file_at(file, *owner),
        _ => None,
    };
    let need = |owner, folder, may_add| {
        let name = member
            .and_then(|member| member.new_soname())
            .unwrap_or(file_name(path_of(&dependency.name)))
            .to_vec();
        let outside = Provider::Outside(
            dependency
                .found
                .as_ref()
                .map_or(&object.image, |found| &found.image)
                .file
                .inode(),
        );
        let provider = draft
            .file_at(file, target)
            .map_or(outside, Provider::Member);
        Some(Need {
            owner,
            name,
            folder,
            provider,
            is_inherited: owner != file || !is_own,
            may_add,
        })
    };
    // Where the file lies that the search found, be it a link to one elsewhere.
    let found_in = paths::resolve(paths::folder(
        dependency
            .found
            .as_ref()
            .map_or(&object.path, |found| &found.path),
    ));
    let in_tree = within_tree(draft, &found_in);
    let Some(member) = member else {
        // A system folder that holds the same file makes the entry needless.
        let system = draft
            .loader
            .system(&dependency.name, object.image.machine, view.process.musl);
        let is_system = system
            .zip(dependency.found.as_ref())
            .is_some_and(|(a, b)| a.image.file.inode() == b.image.file.inode());
        let owner = through.filter(|_| !is_system)?;
        let is_dropped = is_own && !is_still_named();
        return need(owner, in_tree.unwrap_or(found_in), true).filter(|_| !is_dropped);
    };
    let is_renamed = member.new_soname().is_some();
    // `soname::carry` has put a name in the place of a path that leads to the original.
    let was_path = is_own
        && via == Some(&Via::Path)
        && !loader::mentions_origin(&dependency.name)
        && !is_still_named();
    let home = member.member.folders[0].clone();
    let stays_reachable = in_tree.filter(|_| !is_renamed && member.beside.is_none());
    // Either way, the search that worked before does not lead to the edited file.
    let moves =
        member.member.setting == Setting::Loose && home != found_in || via == Some(&Via::Input);
    if is_own
        && (member.private
            || was_path
            || isolates && !member.is_unchanged() && (moves || is_renamed))
    {
        need(file, home, true)
    } else if let Some(owner) = through {
        need(owner, stays_reachable.unwrap_or(home), true)
    } else {
        need(file, home, false).filter(|_| is_own && is_renamed && moves)
    }
}

/// The library of that name which `owner` would take from a destination folder, going by what is there today.
fn file_in(draft: &Draft, owner: usize, folder: &Path, name: &[u8]) -> Option<Inode> {
    let today = draft
        .set
        .trees
        .iter()
        .find_map(|(from, to)| Some(from.join(folder.strip_prefix(to).ok()?)));
    let path = today.as_deref().unwrap_or(folder).join(path_of(name));
    draft
        .loader
        .open(&path, draft.image(owner).machine)
        .map(|image| image.file.inode())
}

/// The position of the first entry of the owner's path that gives a file for a need, and whether that is the right one.
fn first_hit(draft: &Draft, need: &Need, from: &Path) -> Option<(usize, bool)> {
    let plan = &draft.files[need.owner];
    let folder =
        |entry| match loader::mentions_origin(entry) && plan.member.setting == Setting::Archive {
            true => paths::normalize(&loader::expand(entry, from)),
            false => paths::resolve(&draft.loader.folder_of(entry, from)),
        };
    let verdict = |folder: PathBuf| match need.provider {
        _ if folder == need.folder => Some(true),
        Provider::Member(_) => folder.join(path_of(&need.name)).exists().then_some(false),
        Provider::Outside(wanted) => {
            file_in(draft, need.owner, &folder, &need.name).map(|found| found == wanted)
        }
    };
    loader::live_entries(&plan.edits.linkage, draft.views[need.owner].process.musl)
        .enumerate()
        .find_map(|(position, entry)| Some((position, verdict(folder(entry))?)))
}

fn reaches(draft: &Draft, need: &Need, from: &Path) -> bool {
    let is_cut_off = need.is_inherited
        && !draft.views[need.owner].process.musl
        && draft.files[need.owner].edits.linkage.runpath.is_some();
    !is_cut_off && first_hit(draft, need, from).is_some_and(|(_, is_right)| is_right)
}

/// The entry goes as late as it can, so as to change what nothing else finds. But where the file will run, any entry
/// may lead to a namesake of a member that has no tag.
fn add_entry(draft: &mut Draft, need: &Need, from: &Path, entry: &[u8]) {
    let position = match need.provider {
        Provider::Member(file) if !draft.files[file].private => Some(0),
        _ => first_hit(draft, need, from).map(|(position, _)| position),
    };
    let default = if relies_on_its_loader(draft, need.owner) {
        PathKind::Rpath
    } else {
        PathKind::Runpath
    };
    let linkage = &mut draft.files[need.owner].edits.linkage;
    let entries: Vec<&[u8]> =
        loader::live_entries(linkage, draft.views[need.owner].process.musl).collect();
    let (before, after) = entries.split_at(position.unwrap_or(entries.len()));
    let list: IndexSet<&[u8]> = [before, &[entry], after].concat().into_iter().collect();
    write(
        linkage,
        Some(list.into_iter().collect::<Vec<_>>().join(&b':')),
        kind_of(linkage).unwrap_or(default),
    );
}

/// Whether a file may find a dependency only through the RPATH of whoever loads it, which a RUNPATH would cut off.
fn relies_on_its_loader(draft: &Draft, file: usize) -> bool {
    let view = &draft.views[file];
    view.process.objects[view.id]
        .dependencies
        .iter()
        .any(|dependency| match &dependency.found {
            Some(Found {
                via: Via::SearchPath { owner, .. },
                ..
            }) => *owner != view.id,
            Some(Found {
                via: Via::LibraryPath,
                image,
                ..
            }) => {
                draft.file_of(image).is_none()
                    && draft
                        .loader
                        .system(&dependency.name, image.machine, view.process.musl)
                        .is_none()
            }
            Some(_) => false,
            None => {
                dependency.object.is_none()
                    && !draft.catalogue.names_runtime_library(&dependency.name)
            }
        })
}
