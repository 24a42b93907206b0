//! Filling a process: a start-up or a dlopen adds one file, and then all that it needs, breadth first.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use object::elf;
use oxc_index::{IndexVec, index_vec};

use super::disk::Content;
use super::found::Via;
use super::id::ObjectId;
use super::index::ScopeIndex;
use super::object::{Dependency, Load, Mode, Object};
use super::process::{ObjectSet, Process};
use super::search::{Loader, Problem};
use super::system::is_part_of_musl;
use super::view::{Binary, View};
use crate::edit::PartId;
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::text::bytes_of;
use crate::{limits, paths};

impl<'a> Process<'a> {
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
            global_load: None,
            closure: OnceLock::new(),
        })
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
                if self.objects[id].global_load.is_none() {
                    self.objects[id].global_load = Some(self.loads.len());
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
                self.has_filters = true;
            }
            if tag != elf::DT_AUXILIARY || dependency.object.is_some() {
                object.dependencies.push(dependency);
            }
        }
        Ok(())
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
