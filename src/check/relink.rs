//! The cures of a load that fails: for each thing that is lacking, the library that has it.
//!
//! An edit comes first, and a setting last, for when the file to edit is the system's. A library
//! that merely has the right symbols may yet be the wrong one, so all but a search path are offered
//! only for a command, which can be run to see.

use std::sync::Arc;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::checker::Checker;
use super::cure::{Change, Cure, Relink};
use super::files::File;
use super::finding::{Detail, Difference, Finding, Nearest};
use super::replay::Replay;
use crate::elf::{Image, Key};
use crate::loader::ObjectId;
use crate::origin::ungrafted;
use crate::package::Form;
use crate::paths;
use crate::text::{bytes_of, file_name, path_of};

/// What builds forget to link to, since most programs have loaded them anyway.
const USUAL: [&str; 12] = [
    "libm.so.6",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
    "libutil.so.1",
    "libstdc++.so.6",
    "libgcc_s.so.1",
    "libatomic.so.1",
    "libgomp.so.1",
    "libgfortran.so.5",
    "libz.so.1",
    "libcrypt.so.1",
];

/// For a library that is not found, by its name or its path.
pub(super) fn find_elsewhere(checker: &Checker, finding: &mut Finding, name: &[u8]) {
    let user = Arc::clone(&finding.library);
    let wanted = file_name(path_of(name));
    let stock = checker.stock(&user);
    let namesakes = stock.iter().filter(|path| file_name(path) == wanted);
    let found: Vec<Arc<File>> = namesakes
        .filter_map(|path| checker.open(path, &user))
        .collect();
    if found.is_empty() || wanted != name {
        let system = checker.system(&[&stem(wanted)[..], b".so"].concat(), &user);
        let alike = stock
            .iter()
            .filter(|path| stem(file_name(path)) == stem(wanted));
        let alike = alike.chain(system.iter().map(|file| &file.path));
        finding.alike = alike
            .clone()
            .map(|path| checker.files.label(path))
            .collect();
        // Its package is the one to change. A wheel's grafted copy is no release of the library.
        let mut others = alike.filter(|path| {
            checker.symptoms.is_some() && ungrafted(file_name(path)) == file_name(path)
        });
        finding.other = others.find_map(|path| {
            checker
                .open(path, &user)
                .filter(|file| file.distribution.is_some() && !file.is_in_distribution_of(&user))
        });
        if checker.symptoms.is_some() && user.image.linkage.needed.iter().any(|own| own == name) {
            // freud's wheel has libtbb-1c0ee7ff.so.2, and one of its files still needs libtbb.so.2.
            let grafts = stock
                .iter()
                .filter(|path| ungrafted(file_name(path)) == name);
            for library in grafts.filter_map(|path| checker.open(path, &user)) {
                let change = Change::Share {
                    old: name.to_vec(),
                    library,
                };
                finding
                    .cures
                    .push(with_path(checker, vec![Arc::clone(&user)], change));
            }
        }
        return;
    }
    // A conda Python's _ctypes also serves the other virtual environments that are made from it.
    let is_pythons = paths::folder(&user.path).ends_with("lib-dynload");
    let prefix = user.distribution.as_ref().filter(|_| is_pythons);
    let is_within = |it: &&Arc<File>| prefix.is_none_or(|own| it.path.starts_with(&own.root));
    for library in found.iter().filter(is_within) {
        finding.cures.push(with_path(
            checker,
            vec![Arc::clone(&user)],
            Change::Find(Arc::clone(library)),
        ));
    }
    for library in found.iter().filter(|_| checker.symptoms.is_some()) {
        let folder = paths::folder(&library.path);
        finding
            .cures
            .push(Cure::set("LD_LIBRARY_PATH", bytes_of(folder)));
    }
}

/// `libffi` for libffi.so.8, and for the libffi-1a2b3c4d.so.7 of a wheel.
pub(super) fn stem(name: &[u8]) -> Vec<u8> {
    let mut name = ungrafted(name);
    name.truncate(memchr::memmem::find(&name, b".so").unwrap_or(name.len()));
    name
}

/// For a loaded library that lacks something which another build of it has. A conda prefix's
/// libstdc++ comes first in its Python's RPATH, and the system's Mesa needs a newer one.
pub(super) fn load_newer(
    replay: &Replay,
    older: ObjectId,
    has_it: &dyn Fn(&Image) -> bool,
) -> Vec<Arc<Cure>> {
    let checker = replay.checker;
    let old = replay.file(older);
    if checker.symptoms.is_none() || checker.catalogue.is_c_library(&old.image) {
        return Vec::new();
    }
    let name = file_name(&old.path);
    let mut builds = Vec::from_iter(checker.system(name, old));
    let namesakes = checker
        .stock(old)
        .into_iter()
        .filter(|path| file_name(path) == name);
    builds.extend(namesakes.filter_map(|path| checker.open(&path, old)));
    builds.retain(|build| has_it(&build.image));
    builds.sort_by_key(|build| std::cmp::Reverse(build.image.linkage.nodes().count()));

    let hosts = replay
        .process
        .program
        .into_iter()
        .chain([replay.load(older).root]);
    let hosts: IndexSet<ObjectId> = hosts.filter(|&host| host != older).collect();
    let mut cures = Vec::new();
    for build in builds
        .iter()
        .filter(|build| can_stand_in(checker, &build.image, &old.image))
    {
        for host in hosts.iter().map(|&host| replay.file(host)) {
            if outlasts(build, host) {
                cures.push(Cure::relink(host, Change::LoadFirst(Arc::clone(build))));
            }
        }
    }
    cures.extend(builds.iter().map(|build| Cure::preload(build)));
    cures
}

/// Loaded at the start, a runtime takes the place of every exported copy. ngtpy's cannot be hidden,
/// since it hands its strings to libngt, which would then free them as libstdc++'s.
pub(super) fn serve_all(replay: &Replay, runtime: ObjectId) -> Vec<Arc<Cure>> {
    if replay.load_number(runtime) == 0 {
        return Vec::new();
    }
    let runtime = replay.file(runtime);
    let program = replay.process.program.map(|id| replay.file(id));
    let host = program.filter(|host| outlasts(runtime, host));
    let edit = host.map(|host| Cure::relink(host, Change::LoadFirst(Arc::clone(runtime))));
    edit.into_iter().chain([Cure::preload(runtime)]).collect()
}

/// Whether it serves all who use the old one, and not just this command.
fn can_stand_in(checker: &Checker, new: &Image, old: &Image) -> bool {
    let mut nodes = old.linkage.nodes();
    nodes.all(|node| new.linkage.index_of_node(&node.name).is_some())
        && (checker.catalogue.is_stable_library(old)
            || old
                .exports()
                .all(|symbol| new.defines(&Key::new(symbol.name))))
}

/// Python must still start once some wheel is uninstalled.
fn outlasts(library: &File, host: &File) -> bool {
    let is_wheels = library
        .distribution
        .as_ref()
        .is_some_and(|own| own.form == Form::Wheel);
    !is_wheels || library.is_in_distribution_of(host)
}

/// For imports that nothing in the importer's scope defines.
pub(super) fn define(replay: &Replay, importer: ObjectId, finding: &mut Finding) -> Vec<Arc<Cure>> {
    let checker = replay.checker;
    let user = replay.file(importer);
    let Some(first) = finding.symbols.first() else {
        return Vec::new();
    };
    let has_it = |image: &Image| image.defines(&Key::new(first));
    let mut cures = Vec::new();
    for &library in replay
        .process
        .closure(importer)
        .iter()
        .filter(|&&id| id != importer)
    {
        let own = replay.image(library).file.inode();
        cures.extend(load_newer(replay, library, &|image| {
            image.file.inode() != own && has_it(image)
        }));
        if !cures.is_empty() && finding.other.is_none() {
            finding.other = Some(Arc::clone(replay.file(library)));
            finding.detail = Detail::Unresolved(Some(Nearest {
                name: first.clone(),
                difference: Difference::Build,
            }));
        }
    }
    // A version names the library that should have it.
    let mut imports = user
        .image
        .imports()
        .filter(|import| import.name == &first[..]);
    if !cures.is_empty() || imports.any(|import| user.image.version(import.versym).node().is_some())
    {
        return cures;
    }
    let mut known: Vec<Arc<File>> = replay.ids().map(|id| Arc::clone(replay.file(id))).collect();
    known.extend(
        USUAL
            .iter()
            .filter_map(|name| checker.system(name.as_bytes(), user)),
    );
    let is_definer = |file: &Arc<File>| {
        has_it(&file.image) && !file.image.is_program() && !file.image.is_python_module()
            // A second build of a library that is loaded would be passed over.
            && replay.process.named(importer, file.image.name()).is_none_or(|id| has_it(replay.image(id)))
    };
    let definer = known.into_iter().find(is_definer).or_else(|| {
        let stock = checker.stock(user).into_par_iter();
        stock
            .filter_map(|path| checker.open(&path, user))
            .find_first(|file| has_it(&file.image) && file.image.linkage.soname.is_some())
            .filter(is_definer)
    });
    if let Some(library) = definer {
        cures.push(with_path(
            checker,
            vec![Arc::clone(user)],
            Change::Need(Arc::clone(&library)),
        ));
        cures.push(Cure::preload(&library));
    }
    cures
}

/// For two OpenMP runtimes: the users of either take the other, if that has all that they import.
pub(super) fn share_one(replay: &Replay, second: ObjectId, first: ObjectId) -> Vec<Arc<Cure>> {
    let checker = replay.checker;
    let mut cures = Vec::new();
    let mut settings = Vec::new();
    for (id, kept) in [(second, replay.file(first)), (first, replay.file(second))] {
        let old = replay.file(id);
        let mut users: Vec<Arc<File>> = replay
            .users(id)
            .iter()
            .map(|&user| Arc::clone(replay.file(user)))
            .collect();
        for fellow in checker.files.distributed_with(old, checker.loader) {
            if fellow.image.needs(&old.image) && users.iter().all(|user| user.path != fellow.path) {
                users.push(fellow);
            }
        }
        let lacks_something = users
            .iter()
            .flat_map(|user| user.image.imports())
            .any(|import| {
                let key = Key::new(import.name);
                !import.is_vague() && old.image.defines(&key) && !kept.image.defines(&key)
            });
        if !lacks_something && !users.is_empty() {
            let (old, library) = (old.image.name().to_vec(), Arc::clone(kept));
            cures.push(with_path(checker, users, Change::Share { old, library }));
            settings.push(Cure::preload(kept));
        }
    }
    cures.extend(settings);
    cures
}

/// Within one installation the path is relative, so that it can still be moved as a whole.
fn with_path(checker: &Checker, files: Vec<Arc<File>>, change: Change) -> Arc<Cure> {
    let mut entries = IndexSet::new();
    for (file, library) in files.iter().zip(change.library().into_iter().cycle()) {
        let found = checker.system(file_name(&library.path), file);
        if found.is_some_and(|found| found.image.file.inode() == library.image.file.inode()) {
            continue;
        }
        let (from, to) = (paths::folder(&file.path), paths::folder(&library.path));
        let is_near = paths::shared_components(from, to) > 2 || file.is_in_bundle_of(library);
        entries.insert(match is_near {
            true => paths::from_origin(&paths::relative(from, to)),
            false => bytes_of(to).to_vec(),
        });
    }
    Arc::new(Cure::Relink(Relink {
        files,
        change,
        entries,
    }))
}
