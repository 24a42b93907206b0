//! Plugins within the programs that may open them.
//!
//! plugin.so may find its library through its program's RPATH, or take a name from a library that
//! only the program needs, and neither shows while it is loaded alone. Nothing says which program
//! opens which plugin, and 300 programs with 3,000 modules make too many pairs. But a pair shows no
//! more than the *services* that the one offers and the other relies on. So each program is tried
//! with one plugin for each service that it offers, and each plugin within one program for each
//! service that it relies on. A plugin that relies on nothing needs no pair.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::files::Set;
use super::scenario::{Root, Scenario};
use crate::edit::FileId;
use crate::elf::{Image, Inode, Use};
use crate::loader::{Object, ObjectId, Process, Via, expand, live_entries};
use crate::origin::Catalogue;
use crate::paths;
use crate::text::file_name;

/// A program or a plugin, loaded by itself.
#[derive(Clone, Copy)]
pub(super) struct Alone<'a> {
    /// `None` for a file that is excluded from the edit.
    pub file: Option<FileId>,
    pub root: &'a Root,
    pub process: &'a Process<'a>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Service<'a> {
    /// An entry of a program's search path that plugins inherit.
    Folder(PathBuf),
    /// A library that a program has loaded.
    Library(Inode),
    /// A name that the program itself defines, as in a hook that a plugin's library calls.
    Export(&'a [u8]),
}

/// Positions in the lists of programs and of plugins.
#[derive(Default)]
struct Parties {
    programs: IndexSet<usize>,
    plugins: IndexSet<usize>,
    /// One plugin for each place to which the edit takes the libraries that it wants.
    examples: IndexMap<Option<PathBuf>, usize>,
}

/// The name of a library or of a symbol that a plugin may take from its program, and the file that
/// it gets from the system without one.
type Want<'a> = (&'a [u8], Option<Inode>);

/// By name, the positions of the plugins that want it.
type Wants<'a> = HashMap<&'a [u8], Vec<(usize, Option<Inode>)>>;

/// Each scenario comes with the member that it is about.
pub(super) fn scenarios<'a>(
    set: &Set,
    catalogue: &Catalogue,
    programs: &[Alone<'a>],
    plugins: &[Alone<'a>],
) -> Vec<(FileId, Scenario)> {
    let mut services: IndexMap<Service, Parties> = IndexMap::new();
    let mut libraries: HashMap<Inode, &Image> = HashMap::default();
    for (position, program) in programs.iter().enumerate() {
        let loaded = program.process.objects.iter().skip(1);
        let mut offers: Vec<Service> = inherited_folders(program).map(Service::Folder).collect();
        for object in loaded.filter(|object| object.load == 0) {
            libraries.insert(object.image.file.inode(), &object.image);
            offers.push(Service::Library(object.image.file.inode()));
        }
        offers.extend(own_exports(catalogue, &program.root.image).map(Service::Export));
        for service in offers {
            let parties = services.entry(service).or_default();
            parties.programs.insert(position);
        }
    }

    let mut destinations = HashMap::default();
    for member in &set.members {
        destinations.insert(member.image.file.inode(), &member.folders[0]);
    }
    let wanted_libraries = wants(plugins, libraries_from_program);
    let wanted_symbols = wants(plugins, symbols_from_program);
    let is_offered = |name| services.contains_key(&Service::Export(name));
    let wanted_exports = exports_for_outsiders(catalogue, plugins, &destinations, is_offered);
    for (service, parties) in &mut services {
        let mut add = |plugins: Vec<usize>, library: Option<Inode>| {
            let destination = library.and_then(|inode| destinations.get(&inode));
            for plugin in plugins {
                parties.plugins.insert(plugin);
                let example = parties.examples.entry(destination.map(|&to| to.clone()));
                example.or_insert(plugin);
            }
        };
        match service {
            Service::Folder(folder) => {
                for path in paths::children(folder) {
                    if let Some(wanters) = wanted_libraries.get(file_name(&path)) {
                        let library = Inode::at(&path);
                        add(lacking(wanters, library), library);
                    }
                }
            }
            Service::Export(name) => {
                add(wanted_exports.get(name).cloned().unwrap_or_default(), None)
            }
            Service::Library(inode) => {
                if let Some(wanters) = wanted_libraries.get(libraries[inode].name()) {
                    add(lacking(wanters, Some(*inode)), None);
                }
                for symbol in libraries[inode].exports() {
                    if let Some(wanters) = wanted_symbols.get(symbol.name) {
                        add(lacking(wanters, None), None);
                    }
                }
            }
        }
    }

    let mut pairs = IndexSet::new();
    for parties in services.values() {
        let first = parties.programs[0];
        pairs.extend(parties.plugins.iter().map(|&plugin| (first, plugin)));
        for &example in parties.examples.values() {
            pairs.extend(parties.programs.iter().map(|&program| (program, example)));
        }
    }
    let mut scenarios = Vec::new();
    for (program, plugin) in pairs {
        let (program, plugin) = (programs[program], plugins[plugin]);
        if let Some(file) = plugin.file.or(program.file)
            && program.root.image.machine == plugin.root.image.machine
        {
            scenarios.push((file, Scenario::hosting(program.root.clone(), plugin.root)));
        }
    }
    scenarios
}

fn own_exports<'a>(catalogue: &Catalogue, program: &'a Image) -> impl Iterator<Item = &'a [u8]> {
    let copies = program.copied_addresses();
    let own = program
        .exports()
        .filter(move |it| copies.binary_search(&it.entry.st_value).is_err());
    own.map(|it| it.name)
        .filter(|name| !catalogue.is_left_alone(name))
}

/// By a program's export, the plugins that bring a file from outside the set which refers to that. What
/// members share is proven without a load.
fn exports_for_outsiders<'a>(
    catalogue: &Catalogue,
    plugins: &[Alone<'a>],
    members: &HashMap<Inode, &PathBuf>,
    is_offered: impl Fn(&'a [u8]) -> bool,
) -> HashMap<&'a [u8], Vec<usize>> {
    let mut of_files: HashMap<Inode, Vec<&[u8]>> = HashMap::default();
    let mut wants: HashMap<&[u8], Vec<usize>> = HashMap::default();
    for (position, plugin) in plugins.iter().enumerate() {
        for Object { image, .. } in &plugin.process.objects {
            let inode = image.file.inode();
            if members.contains_key(&inode) {
                continue;
            }
            let names = of_files.entry(inode).or_insert_with(|| {
                if catalogue.is_runtime_library(image) {
                    return Vec::new();
                }
                let names = image
                    .references()
                    .iter()
                    .map(|&it| image.referent(it).0.name);
                names.filter(|name| is_offered(name)).collect()
            });
            for name in names {
                wants.entry(name).or_default().push(position);
            }
        }
    }
    wants
}

/// glibc passes on an RPATH alone, and musl either kind of path.
fn inherited_folders<'a>(program: &Alone<'a>) -> impl Iterator<Item = PathBuf> + use<'a> {
    let process = program.process;
    let object = &process.objects[ObjectId::FIRST];
    let linkage = &object.image.linkage;
    let origin: &Path = &object.origin;
    live_entries(linkage, process.musl)
        .filter(|_| process.musl || linkage.runpath.is_none())
        .map(move |entry| paths::resolve(&expand(entry, origin)))
}

fn wants<'a>(plugins: &[Alone<'a>], of_one: fn(&'a Process<'a>) -> HashSet<Want<'a>>) -> Wants<'a> {
    let mut wants = Wants::default();
    for (position, plugin) in plugins.iter().enumerate() {
        for (name, fallback) in of_one(plugin.process) {
            wants.entry(name).or_default().push((position, fallback));
        }
    }
    wants
}

/// A plugin does not rely on its program for the libc that the system would give it anyway.
fn lacking(wanters: &[(usize, Option<Inode>)], offered: Option<Inode>) -> Vec<usize> {
    let wanters = wanters.iter();
    let lacking = wanters.filter(|(_, fallback)| fallback.is_none() || *fallback != offered);
    lacking.map(|&(plugin, _)| plugin).collect()
}

/// The libraries to which no path of the plugin's own leads.
fn libraries_from_program<'a>(alone: &'a Process<'a>) -> HashSet<Want<'a>> {
    let mut wants = HashSet::default();
    for dependency in alone.objects.iter().flat_map(|object| &object.dependencies) {
        let fallback = match &dependency.found {
            None => None,
            Some(found) => match found.via {
                Via::SearchPath { .. } | Via::Path => continue,
                Via::System | Via::LibraryPath => Some(found.image.file.inode()),
                Via::Input | Via::Python => None,
            },
        };
        wants.insert((&dependency.name[..], fallback));
    }
    wants
}

/// The imports that none of the plugin's own dependencies answers.
fn symbols_from_program<'a>(alone: &'a Process<'a>) -> HashSet<Want<'a>> {
    let mut wants = HashSet::default();
    for import in alone.image(ObjectId::FIRST).imports() {
        let provider = alone.bind(ObjectId::FIRST, import.index, Use::Call);
        if provider.is_none() {
            wants.insert((import.name, None));
        }
    }
    wants
}
