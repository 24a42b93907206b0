//! From the names in a trace to files.
//!
//! The loader prints a program's `argv[0]`, and a library's path as it was given. Either may be
//! relative to a folder that the process had moved to, of which the trace says nothing.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::parse::Snapshot;
use super::{LastCall, Trace, UserCommand};
use crate::check::{Basis, LoadOrder, Note, Open, Problem, Root};
use crate::elf::{Image, Inode, Mapped};
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode};
use crate::paths;
use crate::remark::Remark;
use crate::text::path_of;

/// How many folders below the working one are tried for a process that moved.
const MOST_FOLDERS: usize = 2000;

pub struct Located {
    pub orders: Vec<LoadOrder>,
    /// How many libraries were opened with dlopen, in all processes.
    pub opened: usize,
    pub notes: Vec<Remark>,
}

pub fn locate(trace: &Trace, command: &UserCommand, loader: &Loader) -> Result<Located> {
    if trace.snapshots.is_empty() {
        return Err(Error::about(&command.program, why_untraced(command)));
    }
    let mut finder = Finder {
        command,
        loader,
        images: HashMap::default(),
        lost: IndexSet::new(),
    };
    let mut orders = Vec::new();
    let mut opened = HashSet::default();
    for snapshot in &trace.snapshots {
        orders.push(finder.order(snapshot));
        if snapshot.last_call == LastCall::Succeeded {
            opened.extend(snapshot.calls.iter().map(|call| &call.path));
        }
    }
    let mut notes = Vec::new();
    for path in &finder.lost {
        notes.push(Remark::about(path, Note::TracedFileIsLost));
    }
    if trace.uses_other_namespaces {
        notes.push(Remark::of(Note::OtherNamespaces));
    }
    Ok(Located {
        orders,
        opened: opened.len(),
        notes,
    })
}

/// The paths in a snapshot. The vDSO has none, and the start-up list begins with the program.
fn libraries(snapshot: &Snapshot) -> impl Iterator<Item = &Path> {
    let opened = snapshot.calls.iter().flat_map(|call| &call.files);
    let all = snapshot.files.iter().skip(1).chain(opened);
    all.filter(|path| !path.starts_with(b"linux-"))
        .map(|path| path_of(path))
}

struct Finder<'a> {
    command: &'a UserCommand,
    loader: &'a Loader,
    images: HashMap<Inode, Arc<Image>>,
    lost: IndexSet<PathBuf>,
}

impl Finder<'_> {
    fn order(&mut self, snapshot: &Snapshot) -> LoadOrder {
        let folder = self.working_folder(snapshot);
        let mut order = LoadOrder {
            program: self.program(snapshot, &folder),
            last_call: snapshot.last_call,
            ..LoadOrder::default()
        };
        if let Some(program) = &order.program {
            let needed = &program.image.linkage.needed;
            let others = snapshot.needs.iter().filter(|name| !needed.contains(name));
            order.preloads = others.cloned().collect();
        } else {
            // The program's libraries still make up the global scope.
            for path in snapshot.files.iter().skip(1) {
                self.add_open(&mut order, &folder.join(path_of(path)), Mode::Global);
            }
        }
        for call in &snapshot.calls {
            self.add_open(&mut order, &folder.join(path_of(&call.path)), call.mode);
        }
        for path in libraries(snapshot).collect::<IndexSet<_>>() {
            let path = folder.join(path);
            match self.open(&path) {
                Some(image) => order.traced.push(Root::new(&path, &image)),
                None => _ = self.lost.insert(path),
            }
        }
        order
    }

    fn add_open(&mut self, order: &mut LoadOrder, path: &Path, mode: Mode) {
        if let Some(image) = self.open(path) {
            order.opens.push(Open {
                root: Root::new(path, &image),
                mode,
                basis: Basis::Given,
            });
        }
    }

    fn open(&mut self, path: &Path) -> Option<Arc<Image>> {
        let inode = Inode::at(path)?;
        if let Some(image) = self.images.get(&inode) {
            return Some(Arc::clone(image));
        }
        let image = Image::parse(Mapped::open(path).ok()?).ok()?;
        let image = Arc::new(image);
        self.loader.adopt(inode, &image);
        self.images.insert(inode, Arc::clone(&image));
        Some(image)
    }

    /// The first file of that name which needs what the process needed. A shell's `python` may be
    /// a wrapper script on PATH, which gives way to the real one.
    fn program(&mut self, snapshot: &Snapshot, folder: &Path) -> Option<Root> {
        for path in paths::on_path(path_of(&snapshot.program)) {
            let path = folder.join(path);
            let Some(image) = self.open(&path) else {
                continue;
            };
            let mut needed = image.linkage.needed.iter();
            if needed.any(|name| snapshot.needs.contains(name)) {
                return Some(Root::new(&path, &image));
            }
        }
        if !snapshot.calls.is_empty() {
            self.lost.insert(path_of(&snapshot.program).to_owned());
        }
        None
    }

    /// A folder from which all the relative paths lead to files: ours, one that the command line
    /// names (`sh -c 'cd build && ./test'`), or one below ours.
    fn working_folder(&self, snapshot: &Snapshot) -> PathBuf {
        let mut relative: Vec<&Path> = libraries(snapshot).collect();
        if snapshot.program.contains(&b'/') {
            relative.push(path_of(&snapshot.program));
        }
        relative.retain(|path| path.is_relative());
        let words = self.command.arguments.iter().flat_map(|argument| {
            let bytes = argument.as_bytes();
            bytes.split(|byte| b" ;&='\"()".contains(byte))
        });
        let named = words.flat_map(|word| [path_of(word), paths::folder(path_of(word))]);
        let below = walkdir::WalkDir::new(".")
            .max_depth(3)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_type().is_dir())
            .flatten()
            .take(MOST_FOLDERS);
        std::iter::once(PathBuf::new())
            .chain(named.map(Path::to_owned))
            .chain(below.map(walkdir::DirEntry::into_path))
            .find(|folder| relative.iter().all(|path| folder.join(path).is_file()))
            .unwrap_or_default()
    }
}

fn why_untraced(command: &UserCommand) -> Problem {
    let candidates = paths::on_path(Path::new(&command.program));
    let Some(file) = candidates.iter().find_map(|path| Mapped::open(path).ok()) else {
        return Problem::NoTrace;
    };
    if file.metadata.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 {
        return Problem::NoTraceForSetId;
    }
    match Image::parse(file)
        .ok()
        .as_ref()
        .and_then(Image::interpreter)
    {
        Some(loader) if memchr::memmem::find(loader, b"ld-musl").is_some() => {
            Problem::NoTraceOnMusl
        }
        _ => Problem::NoTrace,
    }
}
