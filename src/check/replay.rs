//! A load order, played through the model of the loader, and how its objects are related.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;
use oxc_index::{IndexVec, index_vec};

use super::order::LastCall;
use super::runtime::{self, StringAbi};
use super::{Basis, Checker, Confidence, Detail, File, Finding, LoadOrder, When, named};
use crate::elf::{Image, Key, Symbol, Use};
use crate::error::Result;
use crate::loader::{
    self, Binary, Binding, Definition, Load, Loader, Members, Mode, ObjectId, Process,
};
use crate::name;
use crate::text::{Text, show};

pub(super) struct Replay<'a> {
    pub checker: &'a Checker<'a>,
    pub order: &'a LoadOrder,
    pub process: Process<'a>,
    pub bindings: Vec<Binding>,
    objects: IndexVec<ObjectId, Relations>,
    runtimes: Vec<ObjectId>,
    has_filters: bool,
}

#[derive(Clone, Default)]
struct Relations {
    is_runtime: bool,
    /// The objects that name it in DT_NEEDED.
    users: Vec<ObjectId>,
    /// The loads that it is part of, in order.
    loads: Vec<usize>,
    /// The first of those that put it in the global scope.
    global_load: Option<usize>,
    /// It, and those that it names there.
    nearest: Vec<ObjectId>,
    closure: OnceCell<Closure>,
    /// It, and all that need it, directly or not.
    dependents: OnceCell<HashSet<ObjectId>>,
    file: OnceCell<Arc<File>>,
    string_abi: OnceCell<Option<StringAbi>>,
    exported_scopes: OnceCell<HashSet<Vec<u8>>>,
}

#[derive(Clone)]
struct Closure {
    list: Vec<ObjectId>,
    set: HashSet<ObjectId>,
}

/// A loader for a trace with files that the model's search does not come to, as when a wrapper
/// script set LD_LIBRARY_PATH. They then answer to their names.
pub(super) fn pinned_loader(loader: &Loader, order: &LoadOrder) -> Result<Option<Loader>> {
    if !order.is_traced() {
        return Ok(None);
    }
    let process = play(loader, order)?;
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

fn play<'a>(loader: &'a Loader, order: &LoadOrder) -> Result<Process<'a>> {
    let mut process = Process::new(loader);
    if let Some(program) = &order.program {
        process.start(&program.path, &program.image, &order.preloads)?;
    }
    for open in &order.opens {
        process.open(&open.root.path, &open.root.image, open.mode)?;
    }
    Ok(process)
}

impl<'a> Replay<'a> {
    pub fn of(checker: &'a Checker<'a>, order: &'a LoadOrder, loader: &'a Loader) -> Result<Self> {
        let mut process = play(loader, order)?;
        if !order.is_traced() {
            named::open_all(checker, &mut process)?;
        }
        Ok(Self::new(checker, order, process))
    }

    /// Exactly the load order, with no library that its files may open later.
    pub fn without_named(checker: &'a Checker<'a>, order: &'a LoadOrder) -> Result<Self> {
        Ok(Self::new(checker, order, play(checker.loader, order)?))
    }

    fn new(checker: &'a Checker<'a>, order: &'a LoadOrder, process: Process<'a>) -> Self {
        let mut objects = index_vec![Relations::default(); process.objects.len()];
        for id in process.objects.indices() {
            objects[id].is_runtime = checker.catalogue.is_runtime_library(process.image(id));
            objects[id].nearest.push(id);
            for needed in process.needs(id) {
                objects[needed].users.push(id);
                objects[id].nearest.push(needed);
            }
        }
        for (index, load) in process.loads.iter().enumerate() {
            for &id in &load.list {
                objects[id].loads.push(index);
                if load.mode == Mode::Global {
                    objects[id].global_load.get_or_insert(index);
                }
            }
        }
        // What was loaded before a dlopen that failed is judged in a load order of its own.
        let bindings = match order.last_call {
            LastCall::Succeeded => process.bindings(),
            LastCall::Tolerated | LastCall::Failed => bindings_of_last_load(&process),
        };
        let mut linkages = process.objects.iter().map(|object| &object.image.linkage);
        Self {
            checker,
            order,
            runtimes: objects
                .indices()
                .filter(|&id| objects[id].is_runtime)
                .collect(),
            has_filters: linkages.any(|linkage| linkage.libraries().count() > linkage.needed.len()),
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
        self.objects[id].global_load
    }

    pub fn basis(&self, load: usize) -> Basis {
        let Some(open) = load.checked_sub(self.order.program.iter().len()) else {
            return Basis::Given;
        };
        let open = self.order.opens.get(open);
        open.map_or(Basis::Named, |open| open.basis)
    }

    /// Whether it was loaded with RTLD_NOW, so that none of its calls is bound later.
    pub fn is_bound_at_once(&self, id: ObjectId) -> bool {
        let open = self
            .load_number(id)
            .checked_sub(self.order.program.iter().len());
        open.and_then(|open| self.order.opens.get(open))
            .is_some_and(|open| open.binds_now)
    }

    fn closure_of(&self, id: ObjectId) -> &Closure {
        self.objects[id].closure.get_or_init(|| {
            let list = self.process.closure(id);
            let set = list.iter().copied().collect();
            Closure { list, set }
        })
    }

    /// It and all that it needs: its scope if it were alone.
    pub fn closure(&self, id: ObjectId) -> &[ObjectId] {
        &self.closure_of(id).list
    }

    /// What a reference would get with its library alone. Most get it from a direct dependency,
    /// which spares each of a chain of 5,000 libraries a list of all the others.
    pub fn lookup_alone(
        &self,
        id: ObjectId,
        symbol: &Symbol,
        key: &Key,
        usage: Use,
    ) -> Option<Definition> {
        let nearest = if self.has_filters {
            &[][..]
        } else {
            &self.objects[id].nearest
        };
        let found = self.process.lookup(id, symbol, key, usage, nearest);
        found.or_else(|| {
            self.process
                .lookup(id, symbol, key, usage, self.closure(id))
        })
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
        self.closure_of(hub).set.contains(&id) || self.needs(id, hub)
    }

    /// The libraries that both need.
    pub fn common_needs(&self, id: ObjectId, hub: ObjectId) -> impl Iterator<Item = ObjectId> {
        let of_hub = &self.closure_of(hub).set;
        self.closure(id)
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
        *abi.get_or_init(|| runtime::string_abi(self.image(id)))
    }

    /// The namespaces and classes in which it exports anything.
    pub fn exported_scopes(&self, id: ObjectId) -> &HashSet<Vec<u8>> {
        self.objects[id].exported_scopes.get_or_init(|| {
            let exports = self.image(id).exports();
            let scopes = exports.filter_map(|symbol| name::owner(symbol.name).scope());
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
        confidence: Confidence,
        loser: ObjectId,
        winner: ObjectId,
    ) -> Finding {
        let loads = [loser, winner].map(|id| self.load_number(id));
        let mut roots = [loser, winner].map(|id| self.file(self.load(id).root).path.clone());
        roots.sort_unstable();
        // Two libraries that are merely named may be alternatives, such as a loader's backends.
        let may_not_meet = loads.iter().all(|&load| self.basis(load) == Basis::Named);
        let limit = if may_not_meet || self.order.last_call == LastCall::Tolerated {
            Confidence::Possible
        } else {
            Confidence::Certain
        };
        Finding {
            other: Some(Arc::clone(self.file(winner))),
            when: self.when(loser, winner).into_iter().collect(),
            latest_load: loads[0].max(loads[1]),
            roots: (loads[0] != loads[1]).then_some(roots),
            ..self.finding(detail, confidence.at_most(limit), loser)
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
