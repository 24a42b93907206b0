//! From a library's name to its file.
//!
//! glibc tries the RPATH of the requester and of its loaders, unless the requester has a RUNPATH; then
//! LD_LIBRARY_PATH; the requester's RUNPATH; `ld.so.cache`; the default folders. musl tries LD_LIBRARY_PATH; either
//! kind of path, of the requester and of its loaders; then its path file. Both skip a file of another machine.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::cache::Cache;
use super::process::{Object, ObjectId};
use crate::elf::{Image, Inode, Linkage, Machine, Mapped};
use crate::error::{Error, Result};
use crate::paths;
use crate::text::{bytes_of, path_of};

/// The next step when a library is not found.
pub const SAY_WHERE: &str = "say where it is with --library-path DIR or --sysroot DIR";

#[derive(Debug, Clone, Default)]
pub struct SearchOptions {
    /// Searched as LD_LIBRARY_PATH is, and before it.
    pub library_path: Vec<PathBuf>,
    pub sysroot: Option<PathBuf>,
}

/// The step of the search that found a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Via {
    /// The name holds a slash, or is the program's interpreter.
    Path,
    /// An entry of `owner`'s RPATH or RUNPATH.
    SearchPath {
        owner: ObjectId,
        entry: Vec<u8>,
    },
    LibraryPath,
    System,
    /// Only by its name among the inputs: the loader would need to be told where it is.
    Input,
}

#[derive(Clone)]
pub struct Found {
    /// As the loader would print it.
    pub path: PathBuf,
    pub image: Arc<Image>,
    pub via: Via,
}

/// The file system as the loader sees it. Each file is mapped once.
pub struct Loader {
    sysroot: Option<PathBuf>,
    library_path: Vec<PathBuf>,
    images: Mutex<HashMap<Inode, Option<Arc<Image>>>>,
    /// One for each byte order.
    caches: [OnceLock<Cache>; 2],
    cpu_flags: OnceLock<String>,
}

impl Loader {
    pub fn new(options: &SearchOptions) -> Result<Self> {
        if let Some(root) = options.sysroot.as_ref().filter(|root| !root.is_dir()) {
            return Err(Error::input(
                root,
                "is not a folder",
                "give --sysroot the root of the target's tree",
            ));
        }
        let mut library_path = options.library_path.clone();
        // This machine's environment says nothing about a foreign tree.
        if let (None, Some(list)) = (
            &options.sysroot,
            std::env::var_os("LD_LIBRARY_PATH").filter(|list| !list.is_empty()),
        ) {
            library_path.extend(
                list.as_bytes()
                    .split(|byte| b":;".contains(byte))
                    .map(|entry| path_of(entry).to_owned()),
            );
        }
        let sysroot = options.sysroot.as_deref().map(paths::resolve);
        Ok(Self {
            sysroot,
            library_path,
            images: Mutex::default(),
            caches: Default::default(),
            cpu_flags: OnceLock::new(),
        })
    }

    /// Ignores glibc-hwcaps. An edit must not depend on this processor, nor ship a library that only it can run.
    pub fn for_any_processor(self) -> Self {
        Self {
            cpu_flags: String::new().into(),
            ..self
        }
    }

    pub fn is_native(&self) -> bool {
        self.sysroot.is_none()
    }

    /// Makes an input, which is mapped already, the image of its file.
    pub fn adopt(&self, id: Inode, image: &Arc<Image>) {
        self.images
            .lock()
            .entry(id)
            .or_insert_with(|| Some(Arc::clone(image)));
    }

    /// An absolute path of the target, on this machine.
    pub(super) fn rooted(&self, path: &Path) -> PathBuf {
        match (&self.sysroot, path.strip_prefix("/")) {
            (Some(root), Ok(inner)) => root.join(inner),
            _ => path.to_owned(),
        }
    }

    /// The file at `path`, if it is one that a process of this machine could load.
    pub fn open(&self, path: &Path, machine: &Machine) -> Option<Arc<Image>> {
        let inside = self
            .sysroot
            .as_ref()
            .and_then(|root| Some((root, path.strip_prefix(root).ok()?)));
        let real = inside.map_or(Some(path.to_owned()), |(root, inner)| {
            paths::resolve_within(root, inner)
        })?;
        let id = Inode::at(&real)?;
        let mut images = self.images.lock();
        let image = images
            .entry(id)
            .or_insert_with(|| Image::parse(Mapped::open(&real).ok()?).ok().map(Arc::new));
        image.clone().filter(|image| image.machine == machine)
    }

    /// The glibc-hwcaps folders that this processor can use, best first.
    fn hwcaps(&self, machine: &Machine) -> Vec<&'static str> {
        let flags = self.cpu_flags.get_or_init(|| {
            use std::io::BufRead;
            let lines = std::fs::File::open("/proc/cpuinfo")
                .map(|file| std::io::BufReader::new(file).lines());
            lines
                .into_iter()
                .flatten()
                .map_while(Result::ok)
                .find(|line| line.starts_with("flags"))
                .unwrap_or_default()
        });
        let usable = |needed: &str| {
            needed
                .split(' ')
                .all(|flag| flags.split(' ').any(|present| present == flag))
        };
        let mut levels: Vec<_> = machine
            .hwcaps
            .iter()
            .take_while(|level| usable(level.1))
            .map(|level| level.0)
            .collect();
        levels.reverse();
        levels
    }

    fn in_folder(
        &self,
        folder: &Path,
        name: &[u8],
        machine: &Machine,
        musl: bool,
    ) -> Option<(PathBuf, Arc<Image>)> {
        let special = folder.join("glibc-hwcaps");
        let levels = if !musl && special.is_dir() {
            self.hwcaps(machine)
        } else {
            Vec::new()
        };
        let folders = levels
            .iter()
            .map(|level| special.join(level))
            .chain([folder.to_owned()]);
        folders
            .map(|folder| folder.join(path_of(name)))
            .find_map(|path| self.open(&path, machine).map(|image| (path, image)))
    }

    /// An entry of a search path, as a folder on this machine.
    pub fn folder_of(&self, entry: &[u8], origin: &Path, machine: &Machine) -> PathBuf {
        let lib = match self.rooted(Path::new("/lib")).join(machine.triplet) {
            _ if !entry.contains(&b'$') => String::new(),
            multiarch if multiarch.is_dir() => format!("lib/{}", machine.triplet),
            _ => if machine.is_64 { "lib64" } else { "lib" }.to_owned(),
        };
        let entry = substitute(
            &substitute(entry, "LIB", lib.as_bytes()),
            "PLATFORM",
            machine.name.as_bytes(),
        );
        if entry.starts_with(b"/") {
            self.rooted(path_of(&entry))
        } else {
            expand(&entry, origin)
        }
    }

    /// Searches on behalf of `chain[0]`, which was loaded by `chain[1]`, and so on.
    pub(super) fn search(
        &self,
        name: &[u8],
        chain: &[(ObjectId, &Object)],
        musl: bool,
    ) -> Option<Found> {
        let requester = chain.first()?.1;
        let (machine, linkage) = (requester.image.machine, &requester.image.linkage);
        let found = |via: Via| move |(path, image)| Found { path, image, via };
        if name.contains(&b'/') {
            let path = self.folder_of(name, &requester.origin, machine);
            return self
                .open(&path, machine)
                .map(|image| (path, image))
                .map(found(Via::Path));
        }
        let along = |&(owner, object): &(ObjectId, &Object)| {
            live_entries(&object.image.linkage, musl).find_map(|entry| {
                let hit = self.in_folder(
                    &self.folder_of(entry, &object.origin, machine),
                    name,
                    machine,
                    musl,
                );
                hit.map(|(path, image)| Found {
                    path,
                    image,
                    via: Via::SearchPath {
                        owner,
                        entry: entry.to_vec(),
                    },
                })
            })
        };
        let library_path = || {
            let origin = chain.last().map_or(Path::new("."), |root| &root.1.origin);
            let mut folders = self
                .library_path
                .iter()
                .map(|entry| expand(bytes_of(entry), origin));
            folders
                .find_map(|folder| self.in_folder(&folder, name, machine, musl))
                .map(found(Via::LibraryPath))
        };
        let early = match (musl, &linkage.runpath) {
            (true, _) => library_path().or_else(|| chain.iter().find_map(along)),
            (false, Some(_)) => library_path().or_else(|| along(&chain[0])),
            (false, None) => chain
                .iter()
                .filter(|link| link.1.image.linkage.runpath.is_none())
                .find_map(along)
                .or_else(library_path),
        };
        early.or_else(|| {
            self.system(name, machine, musl)
                .filter(|_| musl || !requester.image.skips_default_folders())
        })
    }

    /// What the loader finds with no search path at all.
    pub fn system(&self, name: &[u8], machine: &Machine, musl: bool) -> Option<Found> {
        let read = |path: &str| std::fs::read(self.rooted(Path::new(path))).ok();
        let (triplet, wide) = (
            machine.triplet,
            if machine.is_64 {
                "/lib64:/usr/lib64:"
            } else {
                ""
            },
        );
        let (cached, folders) = if musl {
            (
                None,
                read(&format!("/etc/ld-musl-{}.path", machine.musl))
                    .unwrap_or("/lib:/usr/local/lib:/usr/lib".into()),
            )
        } else {
            let cache = self.caches[usize::from(machine.big_endian)].get_or_init(|| {
                Cache::parse(
                    read("/etc/ld.so.cache").unwrap_or_default(),
                    machine.big_endian,
                )
            });
            let mut listed = cache
                .paths(name, || self.hwcaps(machine))
                .into_iter()
                .map(|path| self.rooted(path_of(path)));
            let cached =
                listed.find_map(|path| self.open(&path, machine).map(|image| (path, image)));
            (
                cached,
                format!("/lib/{triplet}:/usr/lib/{triplet}:{wide}/lib:/usr/lib").into(),
            )
        };
        let mut folders = folders
            .split(|byte| b":\n".contains(byte))
            .filter(|folder| !folder.is_empty());
        let hit = cached.or_else(|| {
            folders.find_map(|f| self.in_folder(&self.rooted(path_of(f)), name, machine, musl))
        });
        hit.map(|(path, image)| Found {
            path,
            image,
            via: Via::System,
        })
    }
}

/// The entries of a search path that the loader tries. musl drops a whole list that has any token but `$ORIGIN`.
pub fn live_entries(linkage: &Linkage, musl: bool) -> impl Iterator<Item = &[u8]> {
    let is_dropped = musl
        && linkage
            .search_path()
            .is_some_and(|list| substitute(list, "ORIGIN", b"").contains(&b'$'));
    linkage.search_entries().filter(move |_| !is_dropped)
}

/// Replaces `$TOKEN` and `${TOKEN}`.
fn substitute(mut text: &[u8], token: &str, value: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        let continues = |rest: &[u8]| {
            rest.first()
                .is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_')
        };
        let bare = || {
            rest.strip_prefix(token.as_bytes())
                .filter(|rest| !continues(rest))
        };
        let braced = || {
            rest.strip_prefix(b"{")?
                .strip_prefix(token.as_bytes())?
                .strip_prefix(b"}")
        };
        let after = if byte == b'$' {
            bare().or_else(braced)
        } else {
            None
        };
        out.extend_from_slice(if after.is_some() { value } else { &text[..1] });
        text = after.unwrap_or(rest);
    }
    out
}

/// An entry with `$ORIGIN` filled in. The empty entry is the working folder.
pub fn expand(entry: &[u8], origin: &Path) -> PathBuf {
    let expanded = substitute(entry, "ORIGIN", bytes_of(origin));
    path_of(if expanded.is_empty() { b"." } else { &expanded }).to_owned()
}

pub fn mentions_origin(entry: &[u8]) -> bool {
    substitute(entry, "ORIGIN", b"") != entry
}
