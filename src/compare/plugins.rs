//! The plugins and modules of a private library or of a program, which no load has: do they go with the edit?

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::claim::Claim;
use super::comparison::Comparison;
use super::differences::{Change, Difference, Gone, Party, Weight};
use super::need::Need;
use crate::elf::{Key, Symbol, Use};
use crate::loader::{ObjectId, Process};
use crate::paths;
use crate::plan::FilePlan;
use crate::text::show;
use crate::world::{Evidence, Plugin, Setting};

pub(super) fn compare(claim: Claim) -> Vec<Difference> {
    let plugins_of = |file: &FilePlan| {
        claim
            .world
            .lookups
            .plugins_of(&file.member, claim.world.loader)
    };
    let files = &claim.plan.files.raw;
    let hosts = files.par_iter().filter(|file| {
        let image = &file.member.image;
        // A folder or a package has its program's plugins with it.
        file.member.setting == Setting::Loose
            && image.is_program()
            && image.opens_libraries()
            && file.edits.touches_symbols()
    });
    let hosts: Vec<(&FilePlan, Vec<Plugin>)> = hosts.map(|file| (file, plugins_of(file))).collect();
    let libraries = files.par_iter().filter(|file| file.private);
    let mut differences: Vec<Difference> = libraries
        .flat_map_iter(|file| {
            let mut plugins = plugins_of(file);
            plugins.extend(hosts.iter().flat_map(|(_, plugins)| plugins).cloned());
            lost_modules(claim, file)
                .into_iter()
                .chain(of_plugins(claim, file, plugins))
        })
        .collect();
    for (host, plugins) in &hosts {
        differences.extend(
            plugins
                .iter()
                .filter_map(|plugin| lost_imports(claim, host, plugin)),
        );
    }
    differences
}

/// Python's modules may lie anywhere, and none of them names libpython.
fn lost_modules(claim: Claim, file: &FilePlan) -> Option<Difference> {
    let image = &file.member.image;
    let is_taken = |symbol: Symbol| !file.edits.symbol(symbol.index).fate.keeps_name();
    let is_lost = claim.world.catalogue().is_interpreter(image) && image.exports().any(is_taken);
    is_lost.then(|| {
        Difference::new(
            show(&file.member.label),
            Party::Member,
            Weight::Refusal,
            Change::LosesModules,
        )
    })
}

fn of_plugins(claim: Claim, file: &FilePlan, plugins: Vec<Plugin>) -> Vec<Difference> {
    let (linked, others): (Vec<Plugin>, Vec<Plugin>) = plugins
        .into_iter()
        .partition(|plugin| plugin.image.needs(&file.member.image));
    let lost = others
        .iter()
        .filter_map(|plugin| lost_imports(claim, file, plugin));
    lost.chain(left_plugins(claim, file, linked)).collect()
}

/// A plugin that does not name the library takes its names from the process, so it works with the copy if they stay.
fn lost_imports(claim: Claim, file: &FilePlan, plugin: &Plugin) -> Option<Difference> {
    let library = &file.member.image;
    let is_taken = |name: &[u8]| {
        let export = library.find(&Key::new(name), |symbol| library.is_export(symbol));
        export.is_some_and(|symbol| !file.edits.symbol(symbol.index).fate.keeps_name())
    };
    let mut imports = Vec::from_iter(
        plugin
            .image
            .imports()
            .filter(|import| is_taken(import.name)),
    );
    if imports.is_empty()
        || claim
            .plan
            .file_of(&plugin.image, file.member.distribution)
            .is_some()
    {
        return None;
    }
    let alone = Process::of(claim.world.loader, &plugin.path, &plugin.image).ok()?;
    imports.retain(|import| {
        alone
            .bind(ObjectId::FIRST, import.index, Use::Call)
            .is_none()
    });
    let change = Change::LosesImports {
        provider: show(&file.member.label),
        gone: Gone::Local,
        are_weak: false,
    };
    let mut difference = Difference::new(
        show(&paths::for_display(&plugin.path)),
        Party::Dependency,
        Weight::Refusal,
        change,
    );
    difference
        .names
        .extend(imports.iter().map(|import| import.name.to_vec()));
    (!imports.is_empty()).then_some(difference)
}

/// HDF5's filters link back to libhdf5. A private libhdf5 would open them, and they the original.
fn left_plugins(claim: Claim, file: &FilePlan, plugins: Vec<Plugin>) -> Option<Difference> {
    let world = claim.world;
    let (mut left, mut taken, mut elsewhere) = (Vec::new(), Vec::new(), Vec::new());
    for plugin in plugins {
        let Some(edited) = claim.plan.file_of(&plugin.image, file.member.distribution) else {
            let mut unfused = world.set.excluded().filter(|_| claim.request.fuses());
            if let Some(other) = unfused.find(|other| Arc::ptr_eq(&other.image, &plugin.image)) {
                let holder = claim.plan.holder_of(&file.member.image);
                let change = Change::TwoCopies {
                    library: show(file.member.image.name()),
                    linked_into: holder.map(|it| show(&it.member.label)),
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
        is_linked_in: file.is_linked_in,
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
    let package = paths::python_package(module.parent()?)?;
    let is_inside = paths::resolve(&objects[requester.before].path).starts_with(package);
    let plan = load.claim.plan;
    let library = plan.file_of(load.before().image(target), load.distribution)?;
    is_inside.then(|| {
        let change = Change::LeavesUser {
            plugin: load.label(requester.after),
            folders: vec![show(&paths::for_display(package))],
            is_edited: false,
            is_linked_in: load.claim.request.fuses(),
        };
        let library = show(&paths::for_display(&plan.files[library].member.label));
        Difference::new(library, Party::Member, Weight::Refusal, change)
    })
}
