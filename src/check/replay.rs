//! A scenario, played through the model of the loader, and how its objects are related.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::checker::Checker;
use super::files::File;
use super::finding::{Detail, Finding, When};
use super::gravity::{Confidence, Makers, Meeting, Shared, gravity};
use super::string_abi::{StringAbi, string_abi};
use crate::compare::{Crossing, Together};
use crate::elf::{Image, Key};
use crate::error::Result;
use crate::loader::{self, Binary, Binding, Load, Loader, Members, Mode, ObjectId, Process};
use crate::name;
use crate::origin::holds_static_runtime;
use crate::text::{Text, show};
use crate::world::{Basis, LastCall, Scenario};

pub(super) struct Replay<'a> {
    pub checker: &'a Checker<'a>,
    pub order: &'a Scenario,
    pub process: Process<'a>,
    pub bindings: Vec<Binding>,
    /// The libraries that have a C++ runtime linked in.
    pub runtime_holders: HashSet<ObjectId>,
    objects: IndexVec<ObjectId, Relations>,
    runtimes: Vec<ObjectId>,
}

#[derive(Clone, Default)]
struct Relations {
    is_runtime: bool,
    /// The objects that name it in DT_NEEDED.
    users: Vec<ObjectId>,
    /// The loads that it is part of, in order.
    loads: Vec<usize>,
    /// `Process::closure`, as a set.
    closure: OnceCell<HashSet<ObjectId>>,
    /// It, and all that need it, directly or not.
    dependents: OnceCell<HashSet<ObjectId>>,
    file: OnceCell<Arc<File>>,
    string_abi: OnceCell<Option<StringAbi>>,
    exported_scopes: OnceCell<HashSet<Vec<u8>>>,
}

/// A loader for a trace with files that the model's search does not come to, as when a wrapper
/// script set LD_LIBRARY_PATH. They then answer to their names.
pub(super) fn pinned_loader(loader: &Loader, order: &Scenario) -> Result<Option<Loader>> {
    if !order.is_traced() {
        return Ok(None);
    }
    let process = order.play(loader)?;
    let images = process.objects.iter().map(|object| &object.image);
    let loaded: HashSet<_> = images.map(|image| image.file.inode()).collect();
    let mut members = Members::default();
    for root in &order.traced {
        if !loaded.contains(&root.image.file.inode()) {
            members.add(root.path.clone(), Binary::as_it_is(&root.image), None);
        }
    }
    Ok(Some(loader.with_members(members)))
}

/// Opens each library of a package that a plugin needs and cannot find. Something else must.
fn open_unfound(checker: &Checker, process: &mut Process) -> Result<()> {
    let mut unfound = Vec::new();
    for (id, name) in process.missing().filter(|_| process.program.is_none()) {
        let shipped = checker.files.shipped(name);
        unfound.extend(shipped.filter(|(_, image)| image.machine == process.image(id).machine));
    }
    unfound.retain(|(_, image)| process.object_of(image).is_none());
    for (path, image) in &unfound {
        process.open(path, image, Mode::Local)?;
    }
    match unfound.is_empty() {
        true => Ok(()),
        false => open_unfound(checker, process),
    }
}

impl<'a> Replay<'a> {
    pub fn of(checker: &'a Checker<'a>, order: &'a Scenario, loader: &'a Loader) -> Result<Self> {
        let mut process = order.play(loader)?;
        if !order.is_traced() {
            open_unfound(checker, &mut process)?;
            // Reading the files' strings takes one core, and their references are needed next.
            let images = Vec::from_iter(process.objects.iter().map(|it| Arc::clone(&it.image)));
            let (opened, ()) = rayon::join(
                || process.open_by_names(|process, id| checker.lookups.opened_by(process, id)),
                || images.par_iter().for_each(|image| _ = image.references()),
            );
            opened?;
        }
        Ok(Self::new(checker, order, process))
    }

    /// Exactly what is played, with no library that its files may open later.
    pub fn new(checker: &'a Checker<'a>, order: &'a Scenario, process: Process<'a>) -> Self {
        let mut objects = index_vec![Relations::default(); process.objects.len()];
        for id in process.objects.indices() {
            objects[id].is_runtime = checker.catalogue.is_runtime_library(process.image(id));
            for needed in process.needs(id) {
                objects[needed].users.push(id);
            }
        }
        for (index, load) in process.loads.iter().enumerate() {
            for &id in &load.list {
                objects[id].loads.push(index);
            }
        }
        // What was loaded before a dlopen that failed is judged in a load order of its own.
        let bindings = match order.last_call {
            LastCall::Succeeded => process.bindings(),
            LastCall::Tolerated | LastCall::Failed => bindings_of_last_load(&process),
        };

        let libraries = objects.indices().filter(|&id| !objects[id].is_runtime);
        let holders = libraries.filter(|&id| holds_static_runtime(process.image(id)));
        Self {
            runtime_holders: holders.collect(),
            checker,
            order,
            runtimes: objects
                .indices()
                .filter(|&id| objects[id].is_runtime)
                .collect(),
            process,
            bindings,
            objects,
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId::new)
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        self.process.image(id)
    }

    pub fn file(&self, id: ObjectId) -> &Arc<File> {
        let object = &self.process.objects[id];
        let file = &self.objects[id].file;
        file.get_or_init(|| self.checker.files.get(&object.path, &object.image))
    }

    /// As the loader's own trace would spell it.
    pub fn path_in_trace(&self, id: ObjectId) -> Text {
        match self.file(id).bundle {
            Some(_) => show(&self.file(id).label),
            None => show(&self.process.objects[id].path),
        }
    }

    pub fn is_runtime(&self, id: ObjectId) -> bool {
        self.objects[id].is_runtime
    }

    pub fn is_program(&self, id: ObjectId) -> bool {
        self.process.program == Some(id)
    }

    pub fn users(&self, id: ObjectId) -> &[ObjectId] {
        &self.objects[id].users
    }

    /// The number of the load that brought it in.
    pub fn load_number(&self, id: ObjectId) -> usize {
        self.process.objects[id].load
    }

    pub fn load(&self, id: ObjectId) -> &Load {
        &self.process.loads[self.load_number(id)]
    }

    pub fn is_in_load(&self, id: ObjectId, load: usize) -> bool {
        self.objects[id].loads.binary_search(&load).is_ok()
    }

    /// The number of the load that put it in the global scope.
    pub fn global_load(&self, id: ObjectId) -> Option<usize> {
        self.process.objects[id].global_load
    }

    pub fn basis(&self, load: usize) -> Basis {
        match self.order.open_of(load) {
            Some(open) => open.basis,
            None if load == 0 => Basis::Given,
            None => Basis::Named,
        }
    }

    /// The references that bind elsewhere than they would with their library alone.
    pub fn crossings(&self) -> Vec<Crossing<'_>> {
        let together = Together {
            scenario: self.order,
            process: &self.process,
            bindings: &self.bindings,
            catalogue: self.checker.catalogue,
        };
        together.crossings()
    }

    fn closure_of(&self, id: ObjectId) -> &HashSet<ObjectId> {
        let set = || self.process.closure(id).iter().copied().collect();
        self.objects[id].closure.get_or_init(set)
    }

    /// Whether `user` needs `library`, directly or not, or is it. The answer is kept with the
    /// library, so many users cost no more than one.
    pub fn needs(&self, user: ObjectId, library: ObjectId) -> bool {
        let dependents = self.objects[library].dependents.get_or_init(|| {
            let mut all = HashSet::from_iter([library]);
            let mut pending = vec![library];
            while let Some(id) = pending.pop() {
                pending.extend(self.users(id).iter().filter(|&&user| all.insert(user)));
            }
            all
        });
        dependents.contains(&user)
    }

    /// Whether either needs the other. Many objects may be asked about with one `hub`.
    pub fn are_linked(&self, id: ObjectId, hub: ObjectId) -> bool {
        self.closure_of(hub).contains(&id) || self.needs(id, hub)
    }

    /// The libraries that both need.
    pub fn common_needs(&self, id: ObjectId, hub: ObjectId) -> impl Iterator<Item = ObjectId> {
        let of_hub = self.closure_of(hub);
        self.process
            .closure(id)
            .iter()
            .copied()
            .filter(|library| of_hub.contains(library))
    }

    /// The loads that hold both.
    pub fn common_loads(&self, a: ObjectId, b: ObjectId) -> impl Iterator<Item = &Load> {
        let mut pair = [a, b];
        // libc is in every load, so go through the shorter list.
        pair.sort_by_key(|&id| self.objects[id].loads.len());
        let loads = self.objects[pair[0]].loads.iter();
        loads
            .filter(move |&&load| self.is_in_load(pair[1], load))
            .map(|&load| &self.process.loads[load])
    }

    pub fn load_together(&self, a: ObjectId, b: ObjectId) -> bool {
        self.common_loads(a, b).next().is_some()
    }

    /// Whether they were built to live together: they load together, or ship together.
    pub fn are_kin(&self, a: ObjectId, b: ObjectId) -> bool {
        self.load_together(a, b)
            || self.file(a).is_in_bundle_of(self.file(b))
            || self.file(a).is_in_distribution_of(self.file(b))
    }

    pub fn string_abi(&self, id: ObjectId) -> Option<StringAbi> {
        let abi = &self.objects[id].string_abi;
        *abi.get_or_init(|| string_abi(self.image(id)))
    }

    /// The namespaces and classes in which it exports anything.
    pub fn exported_scopes(&self, id: ObjectId) -> &HashSet<Vec<u8>> {
        self.objects[id].exported_scopes.get_or_init(|| {
            let image = self.image(id);
            let exports = image.symbols_by_name().filter(|it| image.is_export(it));
            let scopes = exports.filter_map(|symbol| name::outermost_scope(symbol.name));
            let scopes: HashSet<&[u8]> = scopes.collect();
            scopes.into_iter().map(<[u8]>::to_vec).collect()
        })
    }

    /// Whether a runtime library that `user` needs defines this name.
    pub fn runtime_defines(&self, user: ObjectId, name: &[u8]) -> bool {
        let key = Key::new(name);
        let mut runtimes = self.runtimes.iter();
        runtimes.any(|&id| self.image(id).defines(&key) && self.needs(user, id))
    }

    /// A finding about one object.
    pub fn finding(&self, detail: Detail, confidence: Confidence, id: ObjectId) -> Finding {
        Finding {
            latest_load: self.load_number(id),
            is_reversed: self.order.is_reversed(),
            ..Finding::new(detail, confidence, self.file(id))
        }
    }

    /// A finding about what `winner` does to `loser`.
    pub fn clash(
        &self,
        detail: Detail,
        shared: Shared,
        loser: ObjectId,
        winner: ObjectId,
    ) -> Finding {
        let loads = [loser, winner].map(|id| self.load_number(id));
        let mut roots = [loser, winner].map(|id| self.file(self.load(id).root).path.clone());
        roots.sort_unstable();
        let meeting = self.meeting(loser, winner);
        let confidence = gravity(shared, meeting, self.makers(loser, winner));
        Finding {
            other: Some(Arc::clone(self.file(winner))),
            when: self.when(loser, winner).into_iter().collect(),
            latest_load: loads[0].max(loads[1]),
            roots: (loads[0] != loads[1]).then_some(roots),
            ..self.finding(detail, confidence, loser)
        }
    }

    fn meeting(&self, loser: ObjectId, winner: ObjectId) -> Meeting {
        let is_named = |id| self.basis(self.load_number(id)) == Basis::Named;
        let is_supposed = self.global_load(winner).is_some_and(|load| {
            self.basis(load) == Basis::Supposed
                && self.file(self.process.loads[load].root).is_installed()
        });
        if is_named(loser) && is_named(winner) || self.order.last_call == LastCall::Tolerated {
            Meeting::Named
        } else if self.load_together(loser, winner) {
            Meeting::Linked
        } else if is_supposed {
            Meeting::Supposed
        } else {
            Meeting::Opened
        }
    }

    fn makers(&self, a: ObjectId, b: ObjectId) -> Makers {
        let [ours, theirs] = [a, b].map(|id| self.file(id));
        if !ours.is_in_distribution_of(theirs) {
            return match ours.is_installed() || theirs.is_installed() {
                true => Makers::Two,
                false => Makers::Unknown,
            };
        }
        // Whoever builds a wheel runs its imports.
        let is_imported = self.common_loads(a, b).any(|load| {
            let root = self.file(load.root);
            root.image.is_python_module() && ours.is_in_distribution_of(root)
        });
        if ours.is_installed() || is_imported {
            Makers::One
        } else {
            Makers::OneUntried
        }
    }

    /// The supposition that a clash rests on.
    fn when(&self, loser: ObjectId, winner: ObjectId) -> Option<When> {
        if self.order.is_reversed() {
            return Some(When::Reversed);
        }
        let later = self.load_number(loser).max(self.load_number(winner));
        if self.basis(later) == Basis::Named {
            let root = self.process.loads[later].root;
            return Some(When::OpenedByName(Arc::clone(self.file(root))));
        }
        let decisive = self.global_load(winner);
        let decisive = decisive.unwrap_or(self.load_number(winner));
        let load = &self.process.loads[decisive];
        if self.basis(decisive) == Basis::Given || self.is_in_load(loser, decisive) {
            return None;
        }
        let root = Arc::clone(self.file(load.root));
        Some(if decisive < self.load_number(loser) {
            When::OpenedFirst(root, load.mode)
        } else {
            When::OpenedLater(root, load.mode)
        })
    }
}

fn bindings_of_last_load(process: &Process) -> Vec<Binding> {
    let mut bindings = Vec::new();
    for (requester, object) in process.objects.iter_enumerated() {
        if object.load + 1 != process.loads.len() {
            continue;
        }
        let scope = process.scope(requester, loader::When::AtLoad);
        for &reference in object.image.references() {
            let (wanted, key) = object.image.referent(reference);
            bindings.push(Binding {
                requester,
                reference,
                provider: process.lookup(requester, &wanted, &key, reference.usage, &scope),
                by_unique: false,
            });
        }
    }
    bindings
}
