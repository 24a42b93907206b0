//! What the loader would not find: libraries, versions and symbols.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use object::elf;

use super::cure::{Change, Cure};
use super::finding::{Detail, Finding, Kind};
use super::gravity::Confidence;
use super::replay::Replay;
use super::{nearest, optional, python, relink, static_tls};
use crate::edit::Stub;
use crate::elf::{Image, Key, Symbol, SymbolId, Use};
use crate::loader::{Binding, Dependency, LoadFault, ObjectId, Rejection, When};
use crate::origin::OriginId;
use crate::paths;
use crate::text::path_of;

/// The nodes that an object needs and does not get, by provider.
type MissingVersions = IndexMap<ObjectId, Vec<Vec<u8>>>;

/// The search for a near name reads every export in reach, so only so many findings get one.
const MOST_EXPLAINED: usize = 16;

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let process = &replay.process;
    let mut failures = Vec::new();
    for (id, object) in process.objects.iter_enumerated() {
        let unmet = object
            .dependencies
            .iter()
            .filter(|needed| needed.object.is_none());
        failures.extend(unmet.map(|needed| (id, unmet_need(replay, id, needed))));
        if let Some(stub) =
            Stub::of(&object.image).filter(|stub| stub.ships_target && stub.if_missing.is_none())
        {
            let is_there = |path: &PathBuf| replay.checker.open(path, replay.file(id)).is_some();
            let folders = [
                &*object.origin,
                paths::folder(&paths::resolve(&object.path)),
            ]
            .map(|folder| stub.paths(folder));
            if !folders.concat().iter().any(is_there) {
                failures.push((id, missing_library(replay, id, stub.target.text())));
            }
        }
    }
    if let Some(id) = process.program.filter(|_| process.interpreter.is_none())
        && let Some(path) = replay.image(id).interpreter()
    {
        failures.push((id, missing_library(replay, id, path)));
    }
    let mut lacking: HashMap<ObjectId, Vec<Vec<u8>>> = HashMap::default();
    for id in replay.ids() {
        let mut faults = process.faults_of(id);
        for (provider, nodes) in missing_versions(&faults) {
            failures.push((id, missing_version(replay, id, provider, &nodes)));
            lacking.entry(id).or_default().extend(nodes);
        }
        faults.retain(|fault| !matches!(fault, LoadFault::MissingVersion { .. }));
        for fault in faults {
            failures.push((id, refused(replay, id, fault)));
        }
    }
    for ((id, origin), symbols) in unresolved_imports(replay, lacking) {
        failures.push((id, unresolved(replay, id, origin, &symbols)));
    }
    failures.extend(static_tls::find(replay));
    // What an aarch64 module lacks on x86-64 is beside the point.
    let foreign = LoadFault::Rejected(Rejection::OtherMachine);
    let is_foreign =
        |it: &Finding| matches!(&it.detail, Detail::Refused(fault) if *fault == foreign);
    let refusals = failures.iter().filter(|(_, it)| is_foreign(it));
    let refused: HashSet<ObjectId> = refusals.map(|(id, _)| *id).collect();
    failures.retain(|(id, it)| is_foreign(it) || !refused.contains(id));
    optional::weigh(replay, &mut failures);

    failures.sort_by_key(|(_, finding)| finding.confidence);
    let unresolved = failures
        .iter_mut()
        .filter(|(_, it)| it.kind() == Kind::Unresolved);
    for (id, finding) in unresolved.take(MOST_EXPLAINED) {
        explain(replay, *id, finding);
    }
    for (id, finding) in &mut failures {
        add_cures(replay, *id, finding);
    }
    failures.into_iter().map(|(_, finding)| finding).collect()
}

/// A plugin that nobody has missed is left as it is.
fn add_cures(replay: &Replay, id: ObjectId, finding: &mut Finding) {
    let has_failed = replay.checker.symptoms.is_some();
    let is_suspect = finding.confidence <= Confidence::Likely;
    match finding.detail.clone() {
        Detail::MissingLibrary(name) if has_failed || is_suspect && finding.cures.is_empty() => {
            relink::find_elsewhere(replay.checker, finding, &name);
        }
        Detail::MissingVersion { nodes, .. } if is_suspect => {
            let has_nodes = |image: &Image| {
                let mut nodes = nodes.iter();
                nodes.all(|name| image.linkage.index_of_node(name).is_some())
            };
            if let Some(other) = &finding.other
                && let Some(older) = replay.process.object_of(&other.image)
            {
                finding.cures = relink::load_newer(replay, older, &has_nodes);
            }
        }
        Detail::Unresolved(_) if has_failed && is_suspect => {
            finding.cures = relink::define(replay, id, finding);
        }
        _ => {}
    }
}

fn unmet_need(replay: &Replay, id: ObjectId, needed: &Dependency) -> Finding {
    let Some(rejected) = &needed.rejected else {
        return missing_library(replay, id, &needed.name);
    };
    let detail = Detail::BadLibrary {
        name: needed.name.clone(),
        path: replay.checker.files.label(&rejected.path),
        why: rejected.why,
    };
    replay.finding(detail, Confidence::Certain, id)
}

fn missing_library(replay: &Replay, id: ObjectId, name: &[u8]) -> Finding {
    let checker = replay.checker;
    // A program's RPATH, or the place where the packages are installed, may yet lead to it.
    let confidence = if replay.process.program.is_none() && checker.files.shipped(name).is_some() {
        Confidence::Possible
    } else {
        Confidence::Certain
    };
    let mut finding = replay.finding(Detail::MissingLibrary(name.to_vec()), confidence, id);
    let object = &replay.process.objects[id];
    let beside = object.origin.join(path_of(name));
    if !name.contains(&b'/') && checker.loader.open(&beside, object.image.machine).is_some() {
        finding
            .cures
            .push(Cure::look_beside(replay.file(id), replay.process.musl));
    }
    finding
}

fn refused(replay: &Replay, id: ObjectId, fault: LoadFault) -> Finding {
    let is_about_stack = fault == LoadFault::ExecutableStack;
    let mut finding = replay.finding(Detail::Refused(fault), Confidence::Certain, id);
    if is_about_stack {
        finding
            .cures
            .push(Cure::relink(replay.file(id), Change::ClearStack));
    }
    finding
}

pub(super) fn missing_versions(faults: &[LoadFault]) -> MissingVersions {
    let mut missing = MissingVersions::new();
    for fault in faults {
        if let LoadFault::MissingVersion { provider, node } = fault {
            missing.entry(*provider).or_default().push(node.clone());
        }
    }
    missing
}

fn missing_version(
    replay: &Replay,
    id: ObjectId,
    provider: ObjectId,
    nodes: &[Vec<u8>],
) -> Finding {
    let image = replay.image(id);
    let offered = replay.image(provider).linkage.nodes();
    let closest = offered.max_by_key(|node| nearest::common_prefix(&node.name, &nodes[0]));
    let detail = Detail::MissingVersion {
        nodes: nodes.to_vec(),
        nearest: closest.map(|node| node.name.clone()),
    };
    let users = image
        .imports()
        .filter(|symbol| is_under(image, symbol, nodes));
    Finding {
        other: Some(Arc::clone(replay.file(provider))),
        symbols: users.map(|symbol| symbol.name.to_vec()).collect(),
        ..replay.finding(detail, Confidence::Certain, id)
    }
}

fn is_under(image: &Image, symbol: &Symbol, nodes: &[Vec<u8>]) -> bool {
    let node = image.version(symbol.versym).node();
    node.is_some_and(|node| nodes.iter().any(|other| other == node))
}

/// The symbols that nothing defines, by importer and origin.
fn unresolved_imports(
    replay: &Replay,
    lacking: HashMap<ObjectId, Vec<Vec<u8>>>,
) -> IndexMap<(ObjectId, Option<OriginId>), IndexSet<SymbolId>> {
    let excuses = Excuses {
        replay,
        lacking,
        has_python: python::interpreter(replay).is_some(),
        incomplete: replay.process.missing().map(|(id, _)| id).collect(),
    };
    let mut groups: IndexMap<_, IndexSet<SymbolId>> = IndexMap::new();
    for binding in replay
        .bindings
        .iter()
        .filter(|binding| binding.provider.is_none())
    {
        let id = binding.requester;
        let symbol = replay.image(id).symbol(binding.reference.symbol);
        if !excuses.is_no_fault(binding, &symbol) && !excuses.is_echo(id, &symbol) {
            let class = replay.checker.catalogue.marks().classify(&symbol);
            let origin = class.map(|class| class.origin);
            groups.entry((id, origin)).or_default().insert(symbol.index);
        }
    }
    groups
}

struct Excuses<'a> {
    replay: &'a Replay<'a>,
    has_python: bool,
    /// The version nodes that each object lacks.
    lacking: HashMap<ObjectId, Vec<Vec<u8>>>,
    /// The objects that lack a library.
    incomplete: HashSet<ObjectId>,
}

impl Excuses<'_> {
    fn is_no_fault(&self, binding: &Binding, symbol: &Symbol) -> bool {
        symbol.bind() == elf::STB_WEAK
            || symbol.is_defined() && binding.reference.usage != Use::Copy
            || !self.has_python && python::provides(self.replay, binding.requester, symbol.name)
            || self.is_hosts(symbol)
            || self.binds_later(binding, symbol)
    }

    /// A plugin takes symbols from the program that it ships with.
    fn is_hosts(&self, symbol: &Symbol) -> bool {
        let key = Key::new(symbol.name);
        let mut hosts = self.replay.checker.files.shipped_programs.iter();
        self.replay.process.program.is_none() && hosts.any(|host| host.defines(&key))
    }

    /// A lazy call may find a library that is opened later with RTLD_GLOBAL.
    fn binds_later(&self, binding: &Binding, symbol: &Symbol) -> bool {
        let process = &self.replay.process;
        let id = binding.requester;
        let key = Key::new(symbol.name);
        binding.reference.is_lazy
            && !process.musl
            && process
                .lookup_in_scope(id, symbol, &key, Use::Call, When::Late)
                .is_some()
    }

    /// Whether it follows from a missing library or version, which is reported by itself.
    fn is_echo(&self, id: ObjectId, symbol: &Symbol) -> bool {
        let replay = self.replay;
        let mut needed = replay.process.closure(id).iter();
        needed.any(|library| self.incomplete.contains(library))
            || self
                .lacking
                .get(&id)
                .is_some_and(|nodes| is_under(replay.image(id), symbol, nodes))
    }
}

fn unresolved(
    replay: &Replay,
    id: ObjectId,
    origin: Option<OriginId>,
    symbols: &IndexSet<SymbolId>,
) -> Finding {
    let names = symbols
        .iter()
        .map(|&index| replay.image(id).symbol(index).name);
    Finding {
        origin: origin.map(|id| replay.checker.attribution(id)),
        symbols: names.map(<[u8]>::to_vec).collect(),
        ..replay.finding(Detail::Unresolved(None), Confidence::Certain, id)
    }
}

/// Adds what one of the first few symbols most likely meant.
fn explain(replay: &Replay, id: ObjectId, finding: &mut Finding) {
    for name in finding.symbols.iter().take(3) {
        let Some(import) = replay
            .image(id)
            .imports()
            .find(|import| import.name == &name[..])
        else {
            continue;
        };
        if let Some((other, near)) = nearest::definition(replay, id, &import) {
            finding.other = Some(Arc::clone(replay.file(other)));
            finding.detail = Detail::Unresolved(Some(near));
            return;
        }
    }
}
