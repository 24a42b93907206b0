//! The objects of one process, in load order, and the scopes in which each looks for symbols.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use object::elf;
use oxc_index::IndexVec;

use super::{Found, Loader, Via};
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::text::{file_name, path_of};
use crate::{limits, paths};

oxc_index::define_index_type! {
    /// A loaded file, by its place in the load order of one process.
    pub struct ObjectId = u32;
}

impl ObjectId {
    /// The program, or the library that was opened first.
    pub const FIRST: Self = Self::from_raw_unchecked(0);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Local,
    Global,
    /// RTLD_LOCAL with RTLD_DEEPBIND.
    Deep,
}

pub struct Object {
    pub image: Arc<Image>,
    pub path: PathBuf,
    /// `$ORIGIN`: for a library the folder of its path, unresolved; for a program, that of the real file.
    pub origin: PathBuf,
    /// The object that first asked for it.
    pub loaded_by: Option<ObjectId>,
    /// The load that brought it in: an index into `Process::loads`.
    pub load: usize,
    pub dependencies: Vec<Dependency>,
    /// DT_FILTER and DT_AUXILIARY libraries, which come before it in a scope.
    filtees: Vec<ObjectId>,
}

/// A DT_NEEDED entry, and what became of it.
pub struct Dependency {
    pub name: Vec<u8>,
    pub object: Option<ObjectId>,
    /// What a search finds. It is another file than `object` when one of that name was loaded already.
    pub found: Option<Found>,
}

/// A program's start-up, or one call of dlopen.
pub struct Load {
    pub root: ObjectId,
    pub mode: Mode,
    /// The root and all that it needs, breadth first.
    pub list: Vec<ObjectId>,
    /// How much of the global scope there was when it was relocated.
    pub(super) global_len: usize,
}

pub struct Process<'a> {
    loader: &'a Loader,
    /// Inputs, which answer to their names where the search would find something else, or nothing.
    inputs: &'a [Found],
    pub objects: IndexVec<ObjectId, Object>,
    pub loads: Vec<Load>,
    pub global: Vec<ObjectId>,
    pub program: Option<ObjectId>,
    pub interpreter: Option<ObjectId>,
    pub preloads: Vec<ObjectId>,
    pub musl: bool,
    by_name: HashMap<Vec<u8>, ObjectId>,
}

impl<'a> Process<'a> {
    pub fn new(loader: &'a Loader, inputs: &'a [Found]) -> Self {
        Self {
            loader,
            inputs,
            objects: IndexVec::new(),
            loads: Vec::new(),
            global: Vec::new(),
            program: None,
            interpreter: None,
            preloads: Vec::new(),
            musl: false,
            by_name: HashMap::default(),
        }
    }

    /// A process that holds one file and what it needs.
    pub fn of(
        loader: &'a Loader,
        inputs: &'a [Found],
        path: &Path,
        image: &Arc<Image>,
    ) -> Result<Self> {
        let mut process = Self::new(loader, inputs);
        if image.is_program() {
            process.start(path, image, &[])
        } else {
            process.open(path, image, Mode::Local)
        }?;
        Ok(process)
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        &self.objects[id].image
    }

    /// Starts a program. A preload that is not found is skipped, as the loader skips it.
    pub fn start(
        &mut self,
        path: &Path,
        image: &Arc<Image>,
        preloads: &[Vec<u8>],
    ) -> Result<ObjectId> {
        self.musl = is_for_musl(image);
        let program = self.add(path, image, None)?;
        self.objects[program].origin = paths::folder(&paths::resolve(path)).to_owned();
        self.program = Some(program);
        if let Some(path) = image
            .interpreter()
            .map(|path| self.loader.rooted(path_of(path)))
            && let Some(interpreter) = self.loader.open(&path, image.machine)
        {
            self.interpreter = Some(self.add(&path, &interpreter, None)?);
        }
        for name in preloads {
            let preload = self.resolve(program, name)?.object;
            self.preloads.extend(preload);
        }
        self.load(program, Mode::Global)
    }

    /// dlopen, by path.
    pub fn open(&mut self, path: &Path, image: &Arc<Image>, mode: Mode) -> Result<ObjectId> {
        if self.objects.is_empty() {
            self.musl = is_for_musl(image);
        }
        let root = self.add(path, image, self.program)?;
        self.load(
            root,
            if self.musl && mode == Mode::Deep {
                Mode::Local
            } else {
                mode
            },
        )
    }

    /// Adds a file, unless it is loaded already under another path.
    fn add(
        &mut self,
        path: &Path,
        image: &Arc<Image>,
        loaded_by: Option<ObjectId>,
    ) -> Result<ObjectId> {
        if let Some(known) = self
            .objects
            .position(|object| object.image.file.inode() == image.file.inode())
        {
            return Ok(known);
        } else if self.objects.len() == limits::LIBRARIES {
            let cause = format!(
                "takes its process past the limit of {} libraries",
                limits::LIBRARIES
            );
            return Err(Error::input(path, cause, "name fewer files at a time"));
        }
        let id = self.objects.next_idx();
        if let Some(soname) = image.linkage.soname.clone().filter(|_| !self.musl) {
            self.by_name.entry(soname).or_insert(id);
        }
        self.objects.push(Object {
            image: Arc::clone(image),
            path: path.to_owned(),
            origin: std::path::absolute(paths::folder(path)).unwrap_or_default(),
            loaded_by,
            load: self.loads.len(),
            dependencies: Vec::new(),
            filtees: Vec::new(),
        });
        Ok(id)
    }

    /// `id`, the object that loaded it, and so on.
    pub fn chain(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(id), |&id| self.objects[id].loaded_by)
    }

    /// The file that `requester` would get for a name, if none of that name were loaded.
    pub fn search(&self, requester: ObjectId, name: &[u8]) -> Option<Found> {
        let chain: Vec<_> = self
            .chain(requester)
            .map(|id| (id, &self.objects[id]))
            .collect();
        let found = self.loader.search(name, &chain, self.musl);
        let is_input = |found: &Found| {
            self.inputs
                .iter()
                .any(|input| Arc::ptr_eq(&input.image, &found.image))
        };
        if found.as_ref().is_some_and(is_input) {
            return found;
        }
        let requester = &self.objects[requester];
        let answers = |input: &&Found| {
            input.image.machine == requester.image.machine
                && (input.image.name() == name || file_name(&input.path) == name)
        };
        let distance = |input: &&Found| {
            paths::relative(&requester.origin, &input.path)
                .components()
                .count()
        };
        self.inputs
            .iter()
            .filter(answers)
            .min_by_key(distance)
            .cloned()
            .or(found)
    }

    fn resolve(&mut self, requester: ObjectId, name: &[u8]) -> Result<Dependency> {
        if self.musl && is_part_of_musl(name) {
            let machine = self.image(requester).machine;
            let path = self
                .loader
                .rooted(Path::new(&format!("/lib/ld-musl-{}.so.1", machine.musl)));
            if let (None, Some(image)) = (self.interpreter, self.loader.open(&path, machine)) {
                self.interpreter = Some(self.add(&path, &image, None)?);
            }
            if self.interpreter.is_some() {
                return Ok(Dependency {
                    name: name.to_vec(),
                    object: self.interpreter,
                    found: None,
                });
            }
        }
        let found = self.search(requester, name);
        let object = match (self.by_name.get(name), &found) {
            (Some(&loaded), _) => Some(loaded),
            (None, Some(found)) => Some(self.add(&found.path, &found.image, Some(requester))?),
            (None, None) => None,
        };
        if let Some(object) =
            object.filter(|_| found.as_ref().is_none_or(|found| found.via != Via::Path))
        {
            self.by_name.insert(name.to_vec(), object);
        }
        Ok(Dependency {
            name: name.to_vec(),
            object,
            found,
        })
    }

    fn load(&mut self, root: ObjectId, mode: Mode) -> Result<ObjectId> {
        let mut queue = IndexSet::from([root]);
        queue.extend(
            self.preloads
                .iter()
                .copied()
                .filter(|_| self.loads.is_empty()),
        );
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
            let new: Vec<_> = list.iter().filter(|id| !self.global.contains(id)).collect();
            self.global.extend(new);
        }
        self.loads.push(Load {
            root,
            mode,
            list,
            global_len,
        });
        Ok(root)
    }

    fn resolve_all(&mut self, id: ObjectId) -> Result<()> {
        let image = Arc::clone(&self.objects[id].image);
        for &(tag, value) in &image.dynamic {
            let is_filtee = matches!(tag, elf::DT_FILTER | elf::DT_AUXILIARY) && !self.musl;
            let Some(name) = image
                .string(value)
                .filter(|_| tag == elf::DT_NEEDED || is_filtee)
            else {
                continue;
            };
            let dependency = self.resolve(id, name)?;
            let object = &mut self.objects[id];
            object
                .filtees
                .extend(dependency.object.filter(|_| is_filtee));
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

    fn with_filtees_first(&self, objects: IndexSet<ObjectId>) -> Vec<ObjectId> {
        let mut list: Vec<_> = objects.iter().copied().collect();
        for filter in objects {
            for filtee in &self.objects[filter].filtees {
                let position = |wanted| list.iter().position(|id| id == wanted).unwrap_or(0);
                let (to, from) = (position(&filter), position(filtee));
                if from > to {
                    list[to..=from].rotate_right(1);
                }
            }
        }
        list
    }

    /// `id` and all that it needs, breadth first: its scope if it were alone.
    pub fn closure(&self, id: ObjectId) -> Vec<ObjectId> {
        let (mut list, mut next) = (IndexSet::from([id]), 0);
        while let Some(&id) = list.get_index(next) {
            next += 1;
            list.extend(self.needs(id));
        }
        self.with_filtees_first(list)
    }

    /// The DT_NEEDED entries that nothing answers, with their requesters.
    pub fn missing(&self) -> impl Iterator<Item = (ObjectId, &[u8])> {
        let all = self
            .objects
            .iter_enumerated()
            .flat_map(|(id, object)| object.dependencies.iter().map(move |d| (id, d)));
        all.filter(|(_, dependency)| dependency.object.is_none())
            .map(|(id, dependency)| (id, &dependency.name[..]))
    }

    /// The loaded object that answers to a name, as `vn_file` is resolved.
    pub fn named(&self, requester: ObjectId, name: &[u8]) -> Option<ObjectId> {
        let own = self.objects[requester]
            .dependencies
            .iter()
            .find(|dependency| dependency.name == name);
        own.map_or_else(
            || self.by_name.get(name).copied(),
            |dependency| dependency.object,
        )
    }
}

fn is_for_musl(image: &Image) -> bool {
    image
        .interpreter()
        .is_some_and(|path| file_name(path_of(path)).starts_with(b"ld-musl"))
        || image
            .linkage
            .needed
            .iter()
            .any(|name| name == b"libc.so" || name.starts_with(b"libc.musl-"))
}

/// musl is one file, which answers to all of these.
fn is_part_of_musl(name: &[u8]) -> bool {
    [
        "libc.",
        "libpthread.",
        "librt.",
        "libm.",
        "libdl.",
        "libutil.",
        "libxnet.",
    ]
    .iter()
    .any(|p| name.starts_with(p.as_bytes()))
}
