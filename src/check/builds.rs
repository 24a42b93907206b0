//! Faults in which files get loaded, though no symbol is captured.

use std::sync::Arc;

use super::cure::Cure;
use super::finding::{Detail, Finding, Misdirection};
use super::gravity::Shared;
use super::replay::Replay;
use super::{sides, unresolved};
use crate::compare::SymbolNames;
use crate::elf::{Image, Key, Use};
use crate::loader::{Dependency, Found, ObjectId, Process, Via, expand};
use crate::paths;
use crate::text::path_of;

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (requester, object) in replay.process.objects.iter_enumerated() {
        for dependency in &object.dependencies {
            let finding = same_soname(replay, requester, dependency);
            let finding = finding.or_else(|| overridden(replay, requester, dependency));
            findings.extend(finding.or_else(|| mixed(replay, requester, dependency)));
        }
    }
    findings
}

/// The requester would find one file, and gets another that was loaded under that name.
fn same_soname(replay: &Replay, requester: ObjectId, dependency: &Dependency) -> Option<Finding> {
    let catalogue = replay.checker.catalogue;
    let winner = dependency.object?;
    let own = own_file(replay, requester, dependency)?;
    if own.image.file.inode() == replay.image(winner).file.inode() {
        return None;
    }
    if catalogue.is_c_library(&own.image) || replay.process.preloads.contains(&winner) {
        return None;
    }
    let mut split = None;
    let mut shared = Shared::Library;
    if own.image.is_same_build(replay.image(winner)) {
        let library = replay.image(split_dependency(replay, requester, &own, winner)?);
        split = Some(library.name().to_vec());
        // Two zlibs seldom meet on one stream. But av's libxcb-shm hangs on a connection of the
        // system's libxcb.
        if catalogue.is_build_of_stable_library(library) {
            shared = Shared::StableDependency;
        }
    }
    // A library with no path of its own is meant to take what its user has loaded.
    if own.via == Via::System && replay.are_kin(requester, winner) {
        return None;
    }
    let lacking = lacking(replay, requester, &own.image);
    let lacks_something = !lacking.is_empty() || lacks_version(replay, requester, winner);
    if catalogue.is_stable_library(&own.image) && !lacks_something && split.is_none() {
        return None;
    }
    let own = replay.checker.files.get(&own.path, &own.image);
    let detail = Detail::SameSoname {
        user: Arc::clone(replay.file(requester)),
        name: dependency.name.clone(),
        split,
    };
    let origin = catalogue.origin_of_library(&own.image);
    let origin = origin.filter(|&id| !catalogue.is_runtime_origin(id));
    Some(Finding {
        origin: origin.map(|id| replay.checker.attribution(id)),
        symbols: lacking,
        sides: sides::of_same_soname(replay, requester, &own, winner),
        library: own,
        ..replay.clash(detail, shared, requester, winner)
    })
}

/// A library that the requester uses, and that its own copy of a build would share with it, while
/// `winner` is linked to another. auditwheel hashes a library before it patches it, so h5py and
/// netCDF4 both ship libhdf5_hl-123198ff.so, each linked to its own HDF5.
fn split_dependency(
    replay: &Replay,
    requester: ObjectId,
    own: &Found,
    winner: ObjectId,
) -> Option<ObjectId> {
    let checker = replay.checker;
    let alone = Process::of(checker.loader, &own.path, &own.image).ok()?;
    let names = alone.objects.iter().flat_map(|object| &object.dependencies);
    let used = names.filter_map(|needed| replay.process.named(requester, &needed.name));
    let split = used.filter(|&id| {
        replay.needs(requester, id) && !replay.needs(winner, id) && !replay.is_runtime(id)
    });
    split.min_by_key(|&id| {
        checker
            .catalogue
            .is_build_of_stable_library(replay.image(id))
    })
}

/// What the requester's own search finds, if that could be another file than it gets.
fn own_file(replay: &Replay, requester: ObjectId, dependency: &Dependency) -> Option<Found> {
    let found = dependency.found.as_ref()?;
    if found.via != Via::Input {
        return Some(found.clone());
    }
    // A traced file answers to its name for all, and the first to ask really did find it.
    if replay.process.objects[dependency.object?].loaded_by == Some(requester) {
        return None;
    }
    let object = &replay.process.objects[requester];
    let alone = Process::of(replay.checker.loader, &object.path, &object.image).ok()?;
    let own = alone.search(ObjectId::FIRST, &dependency.name)?;
    (own.via != Via::System).then_some(own)
}

/// The requester's imports that its own file would provide, and that nothing does now.
fn lacking(replay: &Replay, requester: ObjectId, own: &Image) -> SymbolNames {
    let scope = replay.process.closure(requester);
    let mut names = SymbolNames::default();
    for import in replay.image(requester).imports() {
        let key = Key::new(import.name);
        if !import.is_vague()
            && own.defines(&key)
            && (replay
                .process
                .lookup(requester, &import, &key, Use::Call, scope))
            .is_none()
        {
            names.insert(import.name.to_vec());
        }
    }
    names
}

/// The requester gets its dependency from one folder, while another file of that name lies beside it.
fn mixed(replay: &Replay, requester: ObjectId, dependency: &Dependency) -> Option<Finding> {
    let checker = replay.checker;
    let taken = dependency.object?;
    let object = &replay.process.objects[requester];
    if dependency.name.contains(&b'/') {
        return None;
    }
    let path = object.origin.join(path_of(&dependency.name));
    let beside = checker.loader.open(&path, object.image.machine)?;
    let taken_path = &replay.process.objects[taken].path;
    if beside.is_same_build(replay.image(taken))
        || checker.catalogue.is_stable_library(&beside)
        || taken_path.iter().any(|part| part == "glibc-hwcaps")
        || replay.process.preloads.contains(&taken)
    {
        return None;
    }
    let why = if replay.process.objects[taken].loaded_by != Some(requester) {
        Misdirection::AlreadyLoaded
    } else if is_from_library_path(dependency) {
        Misdirection::LibraryPath
    } else {
        Misdirection::SearchPath
    };
    let detail = Detail::MixedBuild {
        name: dependency.name.clone(),
        why,
    };
    let mut finding = replay.clash(detail, Shared::Job, requester, taken);
    if why == Misdirection::AlreadyLoaded {
        let own = checker.files.get(&path, &beside);
        let mut side = sides::of_user(replay, requester, &own, taken);
        side.library_path = Some(paths::for_display(&object.origin));
        finding.sides.push(side);
    } else {
        finding.cures.push(Cure::look_beside(
            replay.file(requester),
            replay.process.musl,
        ));
    }
    Some(finding)
}

/// In a trace, a file that answers to its name was found by a path that only the command knows.
fn is_from_library_path(dependency: &Dependency) -> bool {
    let via = dependency.found.as_ref().map(|found| &found.via);
    matches!(via, Some(Via::LibraryPath | Via::Input))
}

/// LD_LIBRARY_PATH comes before the requester's RUNPATH, and leads to a file that lacks something.
/// So a CUDA toolkit's older libnvJitLink takes the place of the one that came with PyTorch.
fn overridden(replay: &Replay, requester: ObjectId, dependency: &Dependency) -> Option<Finding> {
    let process = &replay.process;
    let taken = dependency
        .object
        .filter(|_| is_from_library_path(dependency))?;
    let object = &process.objects[requester];
    if process.musl || process.objects[taken].loaded_by != Some(requester) {
        return None;
    }
    let entry = process.first_entry_with(requester, &dependency.name)?;
    let path = expand(entry, &object.origin).join(path_of(&dependency.name));
    let own = replay.checker.loader.open(&path, object.image.machine)?;
    let lacking = lacking(replay, requester, &own);
    if own.is_same_build(replay.image(taken))
        || lacking.is_empty() && !lacks_version(replay, requester, taken)
    {
        return None;
    }
    let detail = Detail::MixedBuild {
        name: dependency.name.clone(),
        why: Misdirection::Overridden,
    };
    Some(Finding {
        symbols: lacking,
        cures: vec![Cure::look_along_own_path(replay.file(requester))],
        ..replay.clash(detail, Shared::Library, requester, taken)
    })
}

fn lacks_version(replay: &Replay, requester: ObjectId, provider: ObjectId) -> bool {
    unresolved::missing_versions(&replay.process.faults_of(requester)).contains_key(&provider)
}
