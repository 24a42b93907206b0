//! From a library's name to its file.
//!
//! glibc tries the RPATH of the requester and of its loaders, unless the requester has a RUNPATH;
//! then LD_LIBRARY_PATH; the requester's RUNPATH; `ld.so.cache`; the default folders. musl tries
//! LD_LIBRARY_PATH; either kind of path, of the requester and of its loaders; then its path file.
//! For a set-ID program both ignore LD_LIBRARY_PATH, and most uses of `$ORIGIN`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::admit::{self, Rejection};
use super::cache::Cache;
use super::disk::{Content, Disk};
use super::members::Members;
use super::planned::PlannedTree;
use super::processor::Processor;
use super::system::{self, System};
use super::view::{Binary, View};
use crate::elf::{Image, Inode, Machine};
use crate::error::{Error, Result};
use crate::paths;
use crate::text::{file_name, path_of};

mod steps;

pub(super) use steps::Search;

#[derive(Debug)]
pub enum Problem {
    SysrootIsNoFolder,
    TooManyLibraries,
}

#[derive(Debug, Clone, Default)]
pub struct SearchOptions {
    /// Searched as LD_LIBRARY_PATH is, and before it.
    pub library_path: Vec<PathBuf>,
    pub sysroot: Option<PathBuf>,
}

/// The file system as the loader sees it, today or once a plan is written.
pub struct Loader {
    today: Arc<Today>,
    planned: Option<PlannedTree>,
    pub(super) members: Members,
    sysroot: Option<PathBuf>,
    library_path: Vec<PathBuf>,
    contents: Mutex<HashMap<PathBuf, Content>>,
    has_subfolders: Mutex<HashMap<PathBuf, bool>>,
}

/// The interpreter's `$ORIGIN`, and its file.
type Python = (PathBuf, Arc<Image>);

/// What no plan changes.
struct Today {
    disk: Arc<Disk>,
    sysroot: Option<PathBuf>,
    processor: OnceLock<Processor>,
    /// By machine and interpreter.
    systems: Mutex<HashMap<(&'static str, PathBuf), Arc<System>>>,
    /// `ld.so.cache`, read in each byte order.
    caches: [OnceLock<Cache>; 2],
    preloads: OnceLock<Vec<Vec<u8>>>,
    /// By the folder of a library.
    pythons: Mutex<HashMap<PathBuf, Option<Python>>>,
}

impl Today {
    fn new(disk: Arc<Disk>, sysroot: Option<PathBuf>, processor: OnceLock<Processor>) -> Arc<Self> {
        Arc::new(Self {
            disk,
            sysroot,
            processor,
            systems: Mutex::default(),
            caches: Default::default(),
            preloads: OnceLock::new(),
            pythons: Mutex::default(),
        })
    }

    /// An absolute path of the target, on this machine.
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        match &self.sysroot {
            Some(root) => paths::resolve_within(root, path),
            None => Some(path.to_owned()),
        }
    }

    fn has_libc(&self, folder: &Path) -> bool {
        let path = self.locate(&folder.join("libc.so.6"));
        path.is_some_and(|path| path.exists())
    }

    /// `PREFIX/bin/python3.12` for a folder below `PREFIX/lib/python3.12`.
    fn find_python(&self, folder: &Path) -> Option<Python> {
        let folder = paths::resolve(folder);
        let home = folder
            .ancestors()
            .find(|it| file_name(it).starts_with(b"python3"))?;
        let path = paths::resolve(&home.parent()?.with_file_name("bin").join(home.file_name()?));
        match self.disk.content(&path) {
            Content::Binary(python) => Some((paths::folder(&path).to_owned(), python.image)),
            _ => None,
        }
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        std::fs::read(self.locate(path).filter(|path| path.is_file())?).ok()
    }
}

impl Loader {
    pub fn new(options: &SearchOptions) -> Result<Self> {
        if let Some(root) = options.sysroot.as_ref().filter(|root| !root.is_dir()) {
            return Err(Error::about(root, Problem::SysrootIsNoFolder));
        }
        let mut library_path = options.library_path.clone();
        // This machine's environment says nothing about a foreign tree.
        let list = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        if options.sysroot.is_none() && !list.is_empty() {
            let entries = list.as_bytes().split(|byte| b":;".contains(byte));
            library_path.extend(entries.map(|entry| path_of(entry).to_owned()));
        }
        let sysroot = options.sysroot.as_deref().map(paths::resolve);
        Ok(Self {
            today: Today::new(Arc::default(), sysroot.clone(), OnceLock::new()),
            planned: None,
            members: Members::default(),
            sysroot,
            library_path,
            contents: Mutex::default(),
            has_subfolders: Mutex::default(),
        })
    }

    /// An edit must not depend on this processor, nor ship a library that only it can run.
    pub fn for_any_processor(self) -> Self {
        let disk = Arc::clone(&self.today.disk);
        Self {
            today: Today::new(disk, self.sysroot.clone(), Processor::default().into()),
            ..self
        }
    }

    /// The same files, among which these answer to their names.
    pub fn with_members(&self, members: Members) -> Self {
        Self {
            today: Arc::clone(&self.today),
            planned: None,
            members,
            sysroot: self.sysroot.clone(),
            library_path: self.library_path.clone(),
            contents: Mutex::default(),
            has_subfolders: Mutex::default(),
        }
    }

    /// The files as they will be. A sysroot or a library path goes with the folder that holds it.
    pub fn as_planned(&self, tree: PlannedTree, members: Members) -> Self {
        let mut library_path = self.library_path.clone();
        for folder in library_path.iter_mut().filter(|folder| folder.is_dir()) {
            *folder = tree.moved(&paths::resolve(folder));
        }
        Self {
            sysroot: self.sysroot.as_ref().map(|root| tree.moved(root)),
            library_path,
            planned: Some(tree),
            ..self.with_members(members)
        }
    }

    /// A folder's path with no link in it, today or as planned.
    pub fn real_folder(&self, folder: &Path) -> PathBuf {
        let folder = std::path::absolute(folder).unwrap_or_default();
        let root = self
            .sysroot
            .as_deref()
            .filter(|root| folder.starts_with(root));
        let real = match (&self.planned, root) {
            (Some(tree), _) => tree.real_folder(&folder, root.unwrap_or(Path::new("/"))),
            (None, Some(root)) => paths::resolve_within(root, &self.unrooted(&folder)),
            (None, None) => None,
        };
        real.unwrap_or_else(|| paths::resolve(&folder))
    }

    /// The file at a path, with its edits if it has any.
    pub fn binary_at(&self, path: &Path) -> Option<Binary> {
        match self.content(path) {
            Content::Binary(binary) => Some(binary),
            _ => None,
        }
    }

    /// Where a folder of today will be. Its path has no link in it.
    pub fn moved(&self, folder: PathBuf) -> PathBuf {
        self.planned
            .as_ref()
            .map_or(folder.clone(), |tree| tree.moved(&folder))
    }

    pub fn is_native(&self) -> bool {
        self.sysroot.is_none()
    }

    /// Makes an input, which is mapped already, the image of its file.
    pub fn adopt(&self, inode: Inode, image: &Arc<Image>) {
        self.today.disk.adopt(inode, image);
    }

    /// The dynamically linked file at `path`, if it is for this machine.
    pub fn open(&self, path: &Path, machine: &Machine) -> Option<Arc<Image>> {
        match self.content(path) {
            Content::Binary(binary) if binary.image.machine == machine => Some(binary.image),
            _ => None,
        }
    }

    /// The rules of the loader that would load this file first.
    pub(super) fn system_for(&self, view: View) -> Arc<System> {
        let image = view.image;
        let musl = system::is_for_musl(image);
        let named = view
            .interpreter()
            .filter(|_| image.is_program())
            .map(path_of);
        let usual = system::usual_interpreter(image.machine, musl);
        self.system_at(image.machine, named.unwrap_or(&usual), musl)
    }

    fn system_at(&self, machine: &'static Machine, interpreter: &Path, musl: bool) -> Arc<System> {
        let mut systems = self.today.systems.lock();
        let slot = systems.entry((machine.name, interpreter.to_owned()));
        Arc::clone(slot.or_insert_with(|| Arc::new(self.read_system(machine, interpreter, musl))))
    }

    fn read_system(&self, machine: &'static Machine, interpreter: &Path, musl: bool) -> System {
        let today = &self.today;
        if musl {
            let folders = today.read(&System::musl_path_file(machine, interpreter));
            return System::musl(machine, interpreter, folders.as_deref());
        }
        let is_multiarch = ["/lib", "/usr/lib"].iter().any(|parent| {
            today
                .locate(&Path::new(parent).join(machine.triplet))
                .is_some_and(|path| path.is_dir())
        });
        let loader = match today
            .locate(interpreter)
            .map(|path| today.disk.content(&path))
        {
            Some(Content::Binary(binary)) => Some(binary.image),
            _ => None,
        };
        let bytes = loader.as_ref().map(|image| image.bytes());
        let mut system = System::glibc(machine, interpreter, bytes, is_multiarch);
        // A sysroot that was put together by hand may have Debian's libc beside its loader in
        // /lib64, where that would never look.
        let mut folders = system.default_folders.iter();
        if today.sysroot.is_some() && !folders.any(|folder| today.has_libc(folder)) {
            system
                .default_folders
                .push(paths::folder(interpreter).to_owned());
        }
        system
    }

    fn python_of(&self, library: &Image) -> Option<Python> {
        if library.is_program() {
            return None;
        }
        let mut known = self.today.pythons.lock();
        let python = known.entry(paths::folder(&library.file.path).to_owned());
        python
            .or_insert_with_key(|folder| self.today.find_python(folder))
            .clone()
    }

    fn processor(&self) -> &Processor {
        self.today.processor.get_or_init(Processor::of_this_machine)
    }

    fn cache(&self, machine: &Machine) -> &Cache {
        self.today.caches[usize::from(machine.big_endian)].get_or_init(|| {
            let bytes = self.today.read(Path::new("/etc/ld.so.cache"));
            Cache::parse(bytes.unwrap_or_default(), machine.big_endian)
        })
    }

    /// The libraries that /etc/ld.so.preload lists.
    pub(super) fn system_preloads(&self) -> &[Vec<u8>] {
        self.today.preloads.get_or_init(|| {
            let text = self
                .today
                .read(Path::new("/etc/ld.so.preload"))
                .unwrap_or_default();
            let lines = text.split(|&byte| byte == b'\n');
            let uncommented = lines.filter_map(|line| line.split(|&byte| byte == b'#').next());
            let names = uncommented.flat_map(|line| line.split(|byte| b": \t".contains(byte)));
            names
                .filter(|name| !name.is_empty())
                .map(<[u8]>::to_vec)
                .collect()
        })
    }

    /// An absolute path of the target, on this machine.
    pub fn rooted(&self, path: &Path) -> PathBuf {
        match (&self.sysroot, path.strip_prefix("/")) {
            (Some(root), Ok(inner)) => root.join(inner),
            _ => path.to_owned(),
        }
    }

    /// A path on this machine, as the target spells it.
    fn unrooted(&self, path: &Path) -> PathBuf {
        let inner = self
            .sysroot
            .as_ref()
            .and_then(|root| path.strip_prefix(root).ok());
        inner.map_or(path.to_owned(), |inner| Path::new("/").join(inner))
    }

    /// A program's `$ORIGIN`: the folder of the real file. A planned file is where it is said to be.
    pub(super) fn folder_of_program(&self, path: &Path) -> PathBuf {
        let real = if self.planned.is_some() {
            path.to_owned()
        } else {
            paths::resolve(path)
        };
        paths::folder(&real).to_owned()
    }

    pub(super) fn content(&self, path: &Path) -> Content {
        if let Some(known) = self.contents.lock().get(path) {
            return known.clone();
        }
        let content = self.look_at(path);
        self.contents
            .lock()
            .insert(path.to_owned(), content.clone());
        content
    }

    /// An absolute link within a sysroot stays within it.
    fn look_at(&self, path: &Path) -> Content {
        let root = self
            .sysroot
            .as_deref()
            .filter(|root| path.starts_with(root));
        if let Some(tree) = &self.planned {
            let path = std::path::absolute(path).unwrap_or_default();
            return tree.content(&self.today.disk, &path, root.unwrap_or(Path::new("/")));
        }
        let real = match root {
            Some(root) => paths::resolve_within(root, &self.unrooted(path)),
            None => Some(path.to_owned()),
        };
        real.map_or(Content::Absent, |real| self.today.disk.content(&real))
    }

    /// The library at `path`, or why it is none. `None` if there is nothing.
    fn library(&self, path: &Path, system: &System) -> Option<Result<Binary, Rejection>> {
        let content = self.content(path);
        let why = match &content {
            Content::Absent => return None,
            Content::Folder => Some(Rejection::NotElf),
            Content::Other(file) => admit::rejection(file.bytes(), None, system),
            Content::Binary(Binary { image, .. }) => {
                admit::rejection(image.bytes(), Some(image), system)
            }
        };
        match (content, why) {
            (Content::Binary(binary), None) => Some(Ok(binary)),
            (_, why) => Some(Err(why.unwrap_or(Rejection::NoLibrary))),
        }
    }
}
