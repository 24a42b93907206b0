//! The objects of one process, in load order.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use object::elf;
use oxc_index::{IndexVec, index_vec};

use super::disk::Content;
use super::index::ScopeIndex;
use super::members::Asker;
use super::object::{Dependency, Load, Mode, Object, ObjectId};
use super::search::{Found, Loader, Problem, Rejected, Search, Via};
use super::system::{System, is_part_of_musl};
use super::tokens::live_entries;
use super::view::{Binary, Identity, View};
use crate::edit::PartId;
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::text::bytes_of;
use crate::{limits, paths};

type ObjectSet = IndexSet<ObjectId, foldhash::fast::RandomState>;

pub struct Process<'a> {
    loader: &'a Loader,
    /// The first file decides it.
    pub(super) system: Option<Arc<System>>,
    pub objects: IndexVec<ObjectId, Object>,
    pub loads: Vec<Load>,
    pub global: Vec<ObjectId>,
    pub program: Option<ObjectId>,
    pub interpreter: Option<ObjectId>,
    pub preloads: Vec<ObjectId>,
    pub musl: bool,
    /// The program is set-ID, or has file capabilities.
    pub is_secure: bool,
    /// By the names that were asked for, and by SONAME.
    pub(super) by_request: HashMap<Vec<u8>, ObjectId>,
    by_soname: HashMap<Vec<u8>, ObjectId>,
    by_identity: HashMap<Identity, ObjectId>,
    pub(super) global_index: ScopeIndex,
}

impl<'a> Process<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self {
            loader,
            system: None,
            objects: IndexVec::new(),
            loads: Vec::new(),
            global: Vec::new(),
            program: None,
            interpreter: None,
            preloads: Vec::new(),
            musl: false,
            is_secure: false,
            by_request: HashMap::default(),
            by_soname: HashMap::default(),
            by_identity: HashMap::default(),
            global_index: ScopeIndex::default(),
        }
    }

    /// A process that holds one file and what it needs.
    pub fn of(loader: &'a Loader, path: &Path, image: &Arc<Image>) -> Result<Self> {
        Self::of_binary(loader, path, Binary::as_it_is(image))
    }

    pub fn of_binary(loader: &'a Loader, path: &Path, binary: Binary) -> Result<Self> {
        let mut process = Self::new(loader);
        if binary.image.is_program() {
            process.start_binary(path, binary, &[])?;
        } else {
            process.open_binary(path, binary, Mode::Local)?;
        }
        Ok(process)
    }

    /// The object that a file is, if it is loaded with no edits.
    pub fn object_of(&self, image: &Image) -> Option<ObjectId> {
        self.by_identity.get(&(image.file.inode(), None)).copied()
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        &self.objects[id].image
    }

    #[inline]
    pub fn view(&self, id: ObjectId) -> View<'_> {
        self.objects[id].view()
    }

    /// Starts a program. A preload that is not found is skipped, as the loader skips it.
    pub fn start_binary(
        &mut self,
        path: &Path,
        binary: Binary,
        preloads: &[Vec<u8>],
    ) -> Result<ObjectId> {
        self.is_secure = is_set_id(&binary.image);
        let has_interpreter = binary.image.interpreter().is_some();
        let program = self.add(path, binary, None)?;
        self.objects[program].origin = self.loader.folder_of_program(path);
        self.program = Some(program);
        if has_interpreter {
            self.add_interpreter()?;
        }
        let from_environment = if self.is_secure { &[] } else { preloads };
        let from_system = if self.musl {
            &[]
        } else {
            self.loader.system_preloads()
        };
        for name in from_environment.iter().chain(from_system) {
            let preload = self.resolve(program, name)?.object;
            self.preloads.extend(preload);
        }
        self.load(program, Mode::Global)
    }

    /// dlopen, by path.
    pub fn open(&mut self, path: &Path, image: &Arc<Image>, mode: Mode) -> Result<ObjectId> {
        self.open_binary(path, Binary::as_it_is(image), mode)
    }

    pub fn open_binary(&mut self, path: &Path, binary: Binary, mode: Mode) -> Result<ObjectId> {
        let root = self.add(path, binary, self.program)?;
        self.load(
            root,
            if self.musl && mode == Mode::Deep {
                Mode::Local
            } else {
                mode
            },
        )
    }

    /// dlopen, by name and with RTLD_LOCAL: `names_of` each object in turn, the new ones too.
    pub fn open_by_names(
        &mut self,
        names_of: impl Fn(&Self, ObjectId) -> Vec<Vec<u8>>,
    ) -> Result<()> {
        let mut requester = ObjectId::FIRST;
        while requester < self.objects.next_idx() {
            for name in names_of(self, requester) {
                let new = self.objects.next_idx();
                let opened = self.resolve(requester, &name)?;
                if opened.object == Some(new) {
                    self.load(new, Mode::Local)?;
                }
                self.objects[requester].opened.push(opened);
            }
            requester += 1;
        }
        Ok(())
    }

    /// Whether an object is here as another one's dependency, and was not started or opened.
    pub fn is_needed(&self, id: ObjectId) -> bool {
        self.loads[self.objects[id].load].root != id
    }

    fn add_interpreter(&mut self) -> Result<()> {
        let Some(system) = self.system.clone() else {
            return Ok(());
        };
        let path = self.loader.rooted(&system.interpreter);
        if let Content::Binary(binary) = self.loader.content(&path)
            && binary.image.machine == system.machine
        {
            let name = binary.image.name().to_vec();
            let interpreter = self.add(&path, binary, None)?;
            self.by_request.insert(name, interpreter);
            self.interpreter = Some(interpreter);
        }
        Ok(())
    }

    /// Adds a file, unless it is loaded already under another path.
    fn add(
        &mut self,
        path: &Path,
        binary: Binary,
        loaded_by: Option<ObjectId>,
    ) -> Result<ObjectId> {
        if let Some(&known) = self.by_identity.get(&binary.identity()) {
            return Ok(known);
        }
        if self.objects.len() == limits::LIBRARIES {
            return Err(Error::about(path, Problem::TooManyLibraries));
        }
        if self.system.is_none() {
            let system = self.loader.system_for(binary.view());
            self.musl = system.musl;
            self.system = Some(system);
        }
        let id = self.objects.next_idx();
        self.by_identity.insert(binary.identity(), id);
        if let Some(soname) = binary
            .view()
            .linkage()
            .soname
            .clone()
            .filter(|_| !self.musl)
        {
            self.by_soname.entry(soname).or_insert(id);
        }
        self.push(path, &binary, loaded_by);
        if let Some(edited) = binary.edited.filter(|edited| !edited.linked_in.is_empty()) {
            let mut parts: IndexVec<PartId, ObjectId> = index_vec![id];
            for part in &edited.linked_in {
                parts.push(self.push(path, part, loaded_by));
            }
            for (part, &object) in parts.iter_enumerated() {
                self.objects[object].fused_into = Some((id, part));
            }
            self.objects[id].parts = parts;
        }
        Ok(id)
    }

    fn push(&mut self, path: &Path, binary: &Binary, loaded_by: Option<ObjectId>) -> ObjectId {
        self.objects.push(Object {
            image: Arc::clone(&binary.image),
            edited: binary.edited.clone(),
            path: path.to_owned(),
            origin: std::path::absolute(paths::folder(path)).unwrap_or_default(),
            loaded_by,
            load: self.loads.len(),
            dependencies: Vec::new(),
            opened: Vec::new(),
            filtees: Vec::new(),
            parts: IndexVec::new(),
            fused_into: None,
            is_global: false,
        })
    }

    /// The object that the loader knows: a part's fused file, or else the object itself.
    pub fn whole(&self, id: ObjectId) -> ObjectId {
        self.objects[id].fused_into.map_or(id, |(user, _)| user)
    }

    /// `id`, the object that loaded it, and so on.
    pub fn chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> + Clone {
        std::iter::successors(Some(id), |&id| self.objects[id].loaded_by).map(|id| self.whole(id))
    }

    fn search_for<'s>(&'s self, name: &'s [u8]) -> Option<Search<'s>> {
        Some(Search {
            loader: self.loader,
            system: self.system.as_ref()?,
            is_secure: self.is_secure,
            name,
        })
    }

    /// The file that `requester` would get for a name, if none of that name were loaded.
    pub fn search(&self, requester: ObjectId, name: &[u8]) -> Option<Found> {
        self.search_or_reject(self.chain(requester), name)?.ok()
    }

    /// The same, if nothing had loaded `requester`, so that it inherited no search path.
    pub fn search_alone(&self, requester: ObjectId, name: &[u8]) -> Option<Found> {
        let chain = std::iter::once(requester);
        self.search_or_reject(chain, name)?.ok()
    }

    fn search_or_reject(
        &self,
        chain: impl Iterator<Item = ObjectId> + Clone,
        name: &[u8],
    ) -> Option<Result<Found, Rejected>> {
        let requester = chain.clone().next()?;
        let chain = chain.map(|id| (id, &self.objects[id]));
        let outcome = self.search_for(name)?.run(chain);
        let object = &self.objects[requester];
        let asker = Asker {
            inode: object.image.file.inode(),
            machine: object.image.machine,
            origin: &object.origin,
        };
        let found = outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        self.loader
            .members
            .answer(name, &asker, found.cloned())
            .map(Ok)
            .or(outcome)
    }

    /// The first entry of an object's own search path that has a file of this name.
    pub fn first_entry_with(&self, owner: ObjectId, name: &[u8]) -> Option<&[u8]> {
        let search = self.search_for(name)?;
        let object = &self.objects[owner];
        let mut entries = live_entries(object.view().linkage(), self.musl);
        entries.find(|entry| search.in_entry(owner, object, entry).is_some())
    }

    fn resolve(&mut self, requester: ObjectId, name: &[u8]) -> Result<Dependency> {
        let mut dependency = Dependency {
            name: name.to_vec(),
            object: None,
            found: None,
            rejected: None,
        };
        if self.is_musl_itself(name) {
            if self.interpreter.is_none() {
                self.add_interpreter()?;
            }
            if self.interpreter.is_some() {
                return Ok(Dependency {
                    object: self.interpreter,
                    ..dependency
                });
            }
        }
        dependency.object = self.loaded_as(name);
        match self.search_or_reject(self.chain(requester), name) {
            Some(Ok(found)) => {
                if dependency.object.is_none() {
                    dependency.object =
                        Some(self.add(&found.path, found.binary(), Some(requester))?);
                }
                dependency.found = Some(found);
            }
            Some(Err(rejected)) if dependency.object.is_none() => {
                dependency.rejected = Some(Box::new(rejected))
            }
            _ => {}
        }
        // `$ORIGIN/libx.so` means another file to each requester.
        let is_path = dependency
            .found
            .as_ref()
            .is_some_and(|found| found.via == Via::Path);
        if let Some(object) = dependency.object.filter(|_| !is_path) {
            self.by_request.insert(name.to_vec(), object);
        }
        Ok(dependency)
    }

    fn is_musl_itself(&self, name: &[u8]) -> bool {
        let is_interpreter = self
            .system
            .as_ref()
            .is_some_and(|system| bytes_of(&system.interpreter) == name);
        self.musl && (is_part_of_musl(name) || is_interpreter)
    }

    fn loaded_as(&self, name: &[u8]) -> Option<ObjectId> {
        self.by_request
            .get(name)
            .or_else(|| self.by_soname.get(name))
            .copied()
    }

    fn load(&mut self, root: ObjectId, mode: Mode) -> Result<ObjectId> {
        let mut queue = ObjectSet::from_iter([root]);
        if self.loads.is_empty() {
            queue.extend(&self.preloads);
        }
        let mut next = 0;
        while let Some(&id) = queue.get_index(next) {
            next += 1;
            if self.objects[id].dependencies.is_empty() {
                self.resolve_all(id)?;
            }
            queue.extend(self.needs(id));
        }
        let list = self.with_filtees_first(queue);
        let global_len = self.global.len();
        if mode == Mode::Global {
            for &id in &list {
                if !std::mem::replace(&mut self.objects[id].is_global, true) {
                    self.global.push(id);
                }
            }
            self.global_index = ScopeIndex::default();
        }
        self.loads.push(Load {
            root,
            mode,
            list,
            global_len,
            index: ScopeIndex::default(),
        });
        Ok(root)
    }

    fn resolve_all(&mut self, id: ObjectId) -> Result<()> {
        for (tag, name) in libraries_in_order(self.view(id)) {
            if self.musl && tag != elf::DT_NEEDED {
                continue;
            }
            let dependency = self.resolve(id, &name)?;
            let object = &mut self.objects[id];
            if tag != elf::DT_NEEDED {
                object.filtees.extend(dependency.object);
            }
            if tag != elf::DT_AUXILIARY || dependency.object.is_some() {
                object.dependencies.push(dependency);
            }
        }
        Ok(())
    }

    /// The objects that `id` names itself.
    pub fn needs(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        self.objects[id]
            .dependencies
            .iter()
            .filter_map(|dependency| dependency.object)
    }

    fn with_filtees_first(&self, mut objects: ObjectSet) -> Vec<ObjectId> {
        let filters: Vec<_> = objects
            .iter()
            .copied()
            .filter(|&id| !self.objects[id].filtees.is_empty())
            .collect();
        for filter in filters {
            for filtee in &self.objects[filter].filtees {
                if let Some(to) = objects.get_index_of(&filter)
                    && let Some(from) = objects.get_index_of(filtee)
                    && from > to
                {
                    objects.move_index(from, to);
                }
            }
        }
        let with_parts = |id: ObjectId| {
            let linked_in = self.objects[id].parts.iter().skip(1).copied();
            std::iter::once(id).chain(linked_in)
        };
        objects.into_iter().flat_map(with_parts).collect()
    }

    /// `id` and all that it needs, breadth first: its scope if it were alone.
    pub fn closure(&self, id: ObjectId) -> Vec<ObjectId> {
        let mut list = ObjectSet::from_iter([id]);
        let mut next = 0;
        while let Some(&id) = list.get_index(next) {
            next += 1;
            list.extend(self.needs(id));
        }
        self.with_filtees_first(list)
    }

    /// The DT_NEEDED entries that nothing answers, with their requesters.
    pub fn missing(&self) -> impl Iterator<Item = (ObjectId, &[u8])> {
        self.objects.iter_enumerated().flat_map(|(id, object)| {
            let missing = object
                .dependencies
                .iter()
                .filter(|dependency| dependency.object.is_none());
            missing.map(move |dependency| (id, &dependency.name[..]))
        })
    }

    /// The loaded object that answers to a name.
    pub fn named(&self, requester: ObjectId, name: &[u8]) -> Option<ObjectId> {
        match self.dependency(requester, name) {
            Some(dependency) => dependency.object,
            None => self.loaded_as(name),
        }
    }

    pub fn dependency(&self, requester: ObjectId, name: &[u8]) -> Option<&Dependency> {
        self.objects[requester]
            .dependencies
            .iter()
            .find(|dependency| dependency.name == name)
    }
}

/// Linkers put DT_NEEDED before the filters, and so does an edit.
fn libraries_in_order(view: View) -> Vec<(elf::DynamicTag, Vec<u8>)> {
    let linkage = view.linkage();
    let needed = linkage
        .needed
        .iter()
        .map(|name| (elf::DT_NEEDED, name.clone()));
    let filtees = linkage
        .filtees
        .iter()
        .map(|name| (elf::DT_FILTER, name.clone()));
    let auxiliaries = linkage
        .auxiliaries
        .iter()
        .map(|name| (elf::DT_AUXILIARY, name.clone()));
    needed.chain(filtees).chain(auxiliaries).collect()
}

/// Whether the kernel would give the program more rights than an ordinary caller has. The
/// set-group-ID bit means that only beside the group's execute bit.
fn is_set_id(program: &Image) -> bool {
    let mode = program.file.metadata.mode();
    let capabilities = xattr::get_deref(&program.file.path, "security.capability");
    mode & 0o4000 != 0 || mode & 0o2010 == 0o2010 || matches!(capabilities, Ok(Some(_)))
}
