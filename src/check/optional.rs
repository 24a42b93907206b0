//! Whether it matters that a file would not load.
//!
//! PyQt5 ships a plugin for every database and numba a module for TBB, and each works without the
//! libraries that those need. A package is broken only if what cannot load is the package itself.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use super::files::File;
use super::finding::{Finding, Kind};
use super::gravity::Confidence;
use super::replay::Replay;
use crate::loader::{Load, ObjectId};
use crate::paths;
use crate::record::Ending;
use crate::world::{Basis, LastCall};

/// The status with which ld.so ends a process when a library or a symbol is missing.
const LOADER_STATUS: i32 = 127;

/// Makes warnings of the failures that nothing essential depends on. Each comes with its object.
pub(super) fn weigh(replay: &Replay, failures: &mut [(ObjectId, Finding)]) {
    if failures.is_empty() {
        return;
    }
    if replay.order.is_traced() {
        return weigh_in_run(replay, failures);
    }
    let essential = essential_to_package(replay, failures);
    for (_, finding) in failures
        .iter_mut()
        .filter(|(id, _)| !essential.contains(id))
    {
        finding.confidence = finding.confidence.at_most(Confidence::Possible);
    }
}

/// In a run, a failure counts if the command failed over it.
fn weigh_in_run(replay: &Replay, failures: &mut [(ObjectId, Finding)]) {
    let last_load = replay.process.loads.len() - 1;
    for (id, finding) in failures {
        let Some(symptoms) = &replay.checker.symptoms else {
            finding.confidence = Confidence::Possible;
            continue;
        };
        let is_last = match replay.order.last_call {
            LastCall::Failed => replay.is_in_load(*id, last_load),
            LastCall::Succeeded => symptoms.ending == Ending::Exited(LOADER_STATUS),
            LastCall::Tolerated => false,
        };
        finding.confidence = symptoms.weigh(&finding.words_of_complaint(), is_last);
    }
}

/// How many of a package's roots load.
#[derive(Default, Clone, Copy)]
struct Health {
    sound_roots: usize,
    sound_modules: usize,
    broken_modules: usize,
}

fn essential_to_package(replay: &Replay, failures: &[(ObjectId, Finding)]) -> HashSet<ObjectId> {
    let broken: HashSet<ObjectId> = failures.iter().map(|(id, _)| *id).collect();
    // A missing symbol or version is a wrong build, where a missing library is a feature unused.
    let wrong = failures
        .iter()
        .filter(|(_, finding)| finding.kind() != Kind::MissingLibrary);
    let misbuilt: HashSet<ObjectId> = wrong.map(|(id, _)| *id).collect();
    let loads = &replay.process.loads;
    let mut packages: HashMap<PathBuf, Health> = HashMap::default();
    for load in loads {
        let root = replay.file(load.root);
        let health = packages.entry(package_of(root)).or_default();
        let is_module = usize::from(root.image.is_python_module());
        if holds_any(load, &broken) {
            health.broken_modules += is_module;
        } else {
            health.sound_roots += 1;
            health.sound_modules += is_module;
        }
    }
    let mut essential = HashSet::default();
    for (number, load) in loads.iter().enumerate() {
        let root = replay.file(load.root);
        let health = packages[&package_of(root)];
        let is_optional = if replay.basis(number) == Basis::Named {
            true
        } else if root.bundle.is_none() || root.image.is_program() {
            false
        } else if root.image.is_python_module() {
            health.sound_modules > health.broken_modules && !holds_any(load, &misbuilt)
        } else {
            health.sound_roots > 0 && !is_there_to_link_to(root)
        };
        if !is_optional {
            essential.extend(&load.list);
        }
    }
    essential
}

fn holds_any(load: &Load, objects: &HashSet<ObjectId>) -> bool {
    load.list.iter().any(|id| objects.contains(id))
}

fn package_of(file: &File) -> PathBuf {
    match &file.bundle {
        Some(bundle) if file.distribution.is_none() => bundle.root.clone(),
        _ => file.unit(),
    }
}

/// For a library that nothing in its package needs. One that is meant for linkers has a SONAME, and
/// either a version in it or a place where they look.
fn is_there_to_link_to(file: &File) -> bool {
    let folder = paths::folder(&file.path);
    let is_at_top = file.bundle.as_ref().is_some_and(|own| own.root == folder);
    let is_versioned = !file.image.name().ends_with(b".so");
    file.distribution.is_none()
        && file.image.linkage.soname.is_some()
        && (is_versioned || is_at_top || paths::is_library_folder(folder))
}
