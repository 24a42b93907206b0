//! What a library reaches by a path, and not through the loader's search: the data beside it, and
//! the plugins in a folder that it knows.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::claim::Claim;
use super::comparison::Comparison;
use super::differences::{Change, Difference, Party, Weight};
use super::need::Need;
use crate::loader::ObjectId;
use crate::paths;
use crate::plan::FilePlan;
use crate::text::show;
use crate::world::{Evidence, Member, Setting};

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
    let (weight, ways) = if may_return(claim, file, &from) {
        (
            Weight::Warning,
            claim.world.likely_paths_from(&member.image, &from),
        )
    } else {
        (
            Weight::Refusal,
            claim.world.paths_from(&member.image, &from),
        )
    };
    let mut ways = ways.into_iter().chain(ways_of_users(claim, file, &from));
    let way = ways.find(is_lost)?;
    let change = Change::LosesFile {
        way: show(&way),
        folder: show(&paths::for_display(&from)),
        is_linked_in: file.is_linked_in,
    };

    Some(Difference::new(
        show(&member.label),
        Party::Member,
        weight,
        change,
    ))
}

/// A user may ask `dladdr` where a function of the library lies, and go on from there.
fn ways_of_users(claim: Claim, library: &FilePlan, from: &Path) -> Vec<PathBuf> {
    let mut ways = Vec::new();
    let files = claim.plan.files.iter().filter(|_| library.private);
    for Member { image, path, .. } in files.map(|file| &file.member) {
        if image.needs(&library.member.image) {
            let own = claim.world.loader.real_folder(paths::folder(path));
            let found = claim.world.likely_paths_from(image, from).into_iter();
            ways.extend(found.filter(|way| !own.join(way).exists()));
        }
    }
    ways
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
    let (mut left, mut taken, mut elsewhere) = (Vec::new(), Vec::new(), Vec::new());
    for plugin in world.lookups.plugins_of(&file.member, world.loader) {
        let Some(edited) = claim.plan.file_of(&plugin.image, file.member.distribution) else {
            let mut unfused = world.set.excluded().filter(|_| claim.request.fuses());
            if let Some(other) = unfused.find(|other| Arc::ptr_eq(&other.image, &plugin.image)) {
                let change = Change::TwoCopies {
                    library: show(file.member.image.name()),
                };
                return Some(Difference::new(
                    show(&other.label),
                    Party::NotFused,
                    Weight::Refusal,
                    change,
                ));
            }
            left.push(plugin.path);
            continue;
        };
        let edited = &claim.plan.files[edited];
        let is_built_in = plugin.evidence == Evidence::Constant;
        if is_built_in && file.beside.is_some() && stays_at(edited, &plugin.path) {
            // The original stays, and would open a plugin that has gone over to the copy.
            taken.push(plugin.path);
        } else if !is_still_opened(claim, file, edited, &plugin.path) {
            elsewhere.push(plugin.path);
        }
    }
    let (plugins, weight, is_edited) = if !left.is_empty() {
        (left, Weight::Refusal, false)
    } else if !taken.is_empty() {
        (taken, Weight::Refusal, true)
    } else {
        (elsewhere, Weight::Warning, true)
    };
    let mut folders: IndexSet<&Path> = plugins.iter().map(|path| paths::folder(path)).collect();
    let home = paths::resolve(paths::folder(&file.member.path));
    if weight == Weight::Refusal && must_be_edited_too(claim, file) {
        folders.retain(|folder| !folder.starts_with(&home));
        folders.insert(&home);
    }
    let change = Change::LeavesUser {
        plugin: show(&paths::for_display(plugins.first()?)),
        folders: folders
            .iter()
            .map(|folder| show(&paths::for_display(folder)))
            .collect(),
        is_edited,
    };
    Some(Difference::new(
        show(&file.member.label),
        Party::Member,
        weight,
        change,
    ))
}

/// Plugins can change in place only along with the library that opens them. The machine's own is
/// never proposed for that.
fn must_be_edited_too(claim: Claim, library: &FilePlan) -> bool {
    let loader = claim.world.loader;
    let image = &library.member.image;
    let system = loader.system(image.name(), image.machine, false);
    let is_the_machines = loader.rooted(Path::new("/")) == Path::new("/")
        && system.is_some_and(|found| found.image.file.inode() == image.file.inode());
    let user = library.beside.map(|user| &claim.plan.files[user]);
    !is_the_machines && user.is_some_and(|user| stays_at(user, &user.member.path))
}

/// Whether an input is edited in place, and is found by this path.
fn stays_at(file: &FilePlan, path: &Path) -> bool {
    let folder = paths::resolve(paths::folder(path));
    file.beside.is_none() && file.member.folders.contains(&folder)
}

/// Whether the edited plugin is the one that the library will open. A tree that holds both is
/// taken to be installed where it was.
fn is_still_opened(claim: Claim, library: &FilePlan, plugin: &FilePlan, path: &Path) -> bool {
    let set = claim.world.set;
    let tree = |file: &FilePlan| set.tree_of(&file.member.folders[0]).map(|tree| &tree.to);
    plugin.beside.is_some()
        || stays_at(plugin, path)
        || library.beside.is_none() && tree(library).is_some() && tree(library) == tree(plugin)
}

/// A user of the original that lies in the Python package of the edited module. It is seldom alone:
/// PyQt5 has 200, so the next step is the package, and not one file after another.
pub(super) fn left_in_package(load: &Comparison, need: Need) -> Option<Difference> {
    let Need {
        requester, target, ..
    } = need;
    if load.party(requester.after) != Party::Dependency || load.is_guessed(requester.before) {
        return None;
    }
    let objects = &load.before().objects;
    let module = paths::resolve(&objects[ObjectId::FIRST].path);
    let folders = module.ancestors().skip(1);
    let package = folders
        .take_while(|folder| folder.join("__init__.py").is_file())
        .last()?;
    let is_inside = paths::resolve(&objects[requester.before].path).starts_with(package);
    let plan = load.claim.plan;
    let library = plan.file_of(load.before().image(target), load.distribution)?;
    is_inside.then(|| {
        let change = Change::LeavesUser {
            plugin: load.label(requester.after),
            folders: vec![show(&paths::for_display(package))],
            is_edited: false,
        };
        let library = show(&paths::for_display(&plan.files[library].member.label));
        Difference::new(library, Party::Member, Weight::Refusal, change)
    })
}
