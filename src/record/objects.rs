//! What one address space has loaded, read from the lists that the loader keeps for debuggers.
//!
//! `r_debug` leads to a list of `link_map`s, in load order. Since glibc 2.35 it also leads to the
//! `r_debug` of the next namespace. In glibc and musl alike, dlopen's handle is the `link_map`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use nix::unistd::Pid;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};

use super::cpu;
use super::data::{FileId, Record};
use super::memory::{Hook, Memory};
use super::procfs;
use crate::elf::{Image, Inode, Key, Mapped};
use crate::limits;
use crate::text::file_name;

const HOOKS: [(&str, Hook); 19] = [
    ("_dl_debug_state", Hook::DebugState),
    ("dlopen", Hook::Dlopen),
    ("dlmopen", Hook::Dlmopen),
    ("dlsym", Hook::Dlsym),
    ("dlvsym", Hook::Dlsym),
    ("dlerror", Hook::Dlerror),
    ("_dl_signal_error", Hook::SignalError),
    ("_dl_signal_exception", Hook::SignalException),
    // glibc's fopen comes here too.
    ("open", Hook::OpenFile),
    ("ptrace", Hook::Ptrace),
    ("prctl", Hook::Prctl),
    ("setuid", Hook::SetIds(1)),
    ("setgid", Hook::SetIds(1)),
    ("seteuid", Hook::SetIds(1)),
    ("setegid", Hook::SetIds(1)),
    ("setreuid", Hook::SetIds(2)),
    ("setregid", Hook::SetIds(2)),
    ("setresuid", Hook::SetIds(3)),
    ("setresgid", Hook::SetIds(3)),
];
/// LeakSanitizer attaches to its own process with bare system calls: in these, and after `exit`.
const LEAK_CHECKS: [&str; 2] = ["__lsan_do_leak_check", "__lsan_do_recoverable_leak_check"];
const MOST_NAMESPACES: usize = 16;

// The offsets in `r_debug`, its states, and the offsets in `link_map`.
const R_MAP: u64 = 8;
const R_STATE: u64 = 24;
const R_NEXT: u64 = 40;
const CONSISTENT: u32 = 0;
const DELETING: u32 = 2;
const L_NAME: u64 = 8;
const L_DYNAMIC: u64 = 16;
const L_NEXT: u64 = 24;
const L_PREVIOUS: u64 = 32;

/// The files whose symbols we need, each parsed once.
#[derive(Default)]
pub struct Images(HashMap<Inode, Option<Arc<Image>>>);

impl Images {
    pub fn get(&mut self, path: &Path) -> Option<Arc<Image>> {
        let parse = || Image::parse(Mapped::open(path).ok()?).ok().map(Arc::new);
        self.0.entry(Inode::at(path)?).or_insert_with(parse).clone()
    }
}

#[derive(Clone)]
pub struct Object {
    pub handle: u64,
    pub file: FileId,
    pub namespace: usize,
    bias: u64,
    addresses: Range<u64>,
}

#[derive(Clone, Default)]
pub struct Objects {
    pub list: Vec<Object>,
    debug: u64,
    /// musl exports only a pointer to its `r_debug`.
    pub is_musl: bool,
    /// Whether files may have gone. Otherwise only the ends of the lists are read.
    pub may_shrink: bool,
    /// The first `link_map` of each namespace, or 0.
    heads: Vec<u64>,
}

#[derive(Default)]
pub struct Changes {
    pub added: Vec<Object>,
    pub removed: Vec<Object>,
    /// Whether the program's namespace is between two changes.
    pub is_consistent: bool,
}

/// Where a 64-bit file for our machine lies, before it is moved.
pub fn span_of(path: &Path) -> Option<Range<u64>> {
    let file = Mapped::open(path).ok()?;
    let header = elf::FileHeader64::<Endianness>::parse(file.bytes()).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, file.bytes()).ok()?.iter();
    let loads = segments.filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let start = loads.clone().map(|load| load.p_vaddr(endian)).min()?;
    let ends = loads.map(|load| load.p_vaddr(endian).saturating_add(load.p_memsz(endian)));
    (header.e_machine(endian) == cpu::MACHINE).then_some(start..ends.max()?)
}

fn address_of(image: &Image, name: &str) -> Option<u64> {
    let symbol = image.find(&Key::new(name.as_bytes()), |symbol| symbol.is_defined());
    symbol.map(|symbol| symbol.entry.st_value)
}

/// Returns whether the file has the function.
fn watch(memory: &mut Memory, image: &Image, bias: u64, name: &str, hook: Hook) -> bool {
    let Some(address) = address_of(image, name) else {
        return false;
    };
    // In a container, the path may lead us to another file than the one that is mapped.
    let code = image.mapped(address, 8).map(|extent| image.read(extent));
    let address = address.wrapping_add(bias);
    if code == Some(&memory.up_to(address, 8)) {
        memory.change(address, |breakpoint| breakpoint.hook = Some(hook));
    }
    true
}

fn watch_all(memory: &mut Memory, image: &Image, bias: u64) {
    for (name, hook) in HOOKS {
        watch(memory, image, bias, name, hook);
    }
}

impl Objects {
    /// Watches the loader of a program that has just begun. A static program has none.
    pub fn new(process: Pid, memory: &mut Memory, images: &mut Images) -> Option<Self> {
        let told = procfs::auxiliary_vector(process);
        let (base, entry) = (*told.get(&libc::AT_BASE)?, *told.get(&libc::AT_ENTRY)?);
        // With no base, it may be the loader that was run: `ld.so ./program`.
        let loader = images.get(&procfs::file_at(
            process,
            if base == 0 { entry } else { base },
        )?)?;
        let bias = if base == 0 {
            entry.wrapping_sub(loader.header.e_entry)
        } else {
            base
        };
        let direct = address_of(&loader, "_r_debug");
        let debug = direct.or_else(|| address_of(&loader, "_dl_debug_addr"))?;
        watch_all(memory, &loader, bias);
        Some(Self {
            debug: debug.wrapping_add(bias),
            is_musl: direct.is_none(),
            ..Self::default()
        })
    }

    /// The latest comes first: the kernel leaves the 2 MB between an old ld.so's segments free for a small library.
    pub fn at(&self, address: u64) -> Option<&Object> {
        let mut latest_first = self.list.iter().rev();
        latest_first.find(|object| object.addresses.contains(&address))
    }

    pub fn by_handle(&self, handle: u64) -> Option<&Object> {
        self.list.iter().find(|object| object.handle == handle)
    }

    /// Before glibc 2.35, a namespace shows only through a handle that dlmopen has returned.
    pub fn add_namespace_of(&mut self, handle: u64, memory: &Memory) {
        let earlier = |&map: &u64| memory.word(map + L_PREVIOUS).filter(|&map| map != 0);
        let maps = std::iter::successors(Some(handle), earlier).take(limits::LIBRARIES);
        self.heads
            .extend(maps.last().filter(|head| !self.heads.contains(head)));
    }

    /// Reads the lists again.
    pub fn refresh(&mut self, thread: Pid, memory: &mut Memory, record: &mut Record) -> Changes {
        let mut changes = Changes::default();
        let states = self.read_heads(memory);
        changes.is_consistent = states.first() == Some(&CONSISTENT);
        let is_complete = self.may_shrink;
        self.may_shrink = states.contains(&DELETING);
        for namespace in 0..self.heads.len() {
            let is_unlisted = namespace >= states.len();
            let mut own = self
                .list
                .iter()
                .filter(|object| object.namespace == namespace);
            let mut first = self.heads[namespace];
            // An unlisted namespace does not tell of deletions, but its first file is then unmapped.
            if is_unlisted
                && own
                    .clone()
                    .next()
                    .is_some_and(|head| memory.word(head.addresses.start).is_none())
            {
                (first, self.heads[namespace]) = (0, 0);
            }
            let is_complete = is_complete || is_unlisted;
            if let Some(last) = own.next_back().filter(|_| !is_complete) {
                first = last.handle;
            }
            let next = |&map: &u64| memory.word(map.wrapping_add(L_NEXT));
            let maps = std::iter::successors(Some(first), next).take_while(|&map| map != 0);
            let maps: Vec<u64> = maps.take(limits::LIBRARIES).collect();
            if is_complete {
                let is_gone = |object: &mut Object| {
                    object.namespace == namespace && !maps.contains(&object.handle)
                };
                changes.removed.extend(self.list.extract_if(.., is_gone));
            }
            for map in maps {
                if self.by_handle(map).is_none()
                    && let Some(object) = read_object(thread, map, namespace, memory, record)
                {
                    self.list.push(object.clone());
                    changes.added.push(object);
                }
            }
        }
        for object in &changes.removed {
            // The loader itself is listed in each namespace, and stays.
            if self
                .list
                .iter()
                .all(|other| other.addresses != object.addresses)
            {
                memory.forget(&object.addresses);
            }
        }
        changes
    }

    /// Returns the state of each namespace that the loader lists.
    fn read_heads(&mut self, memory: &Memory) -> Vec<u32> {
        let mut states = Vec::new();
        let mut next = if self.is_musl {
            memory.word(self.debug)
        } else {
            Some(self.debug)
        };
        let number = |address| memory.bytes(address).map(u32::from_ne_bytes);
        while let Some(debug) = next.filter(|_| states.len() < MOST_NAMESPACES)
            && let Some(version) = number(debug)
        {
            self.heads.resize(self.heads.len().max(states.len() + 1), 0);
            self.heads[states.len()] = memory.word(debug + R_MAP).unwrap_or(0);
            states.push(number(debug + R_STATE).unwrap_or(CONSISTENT));
            next = memory.word(debug + R_NEXT).filter(|_| version >= 2);
        }
        states
    }

    /// Puts breakpoints in those of the new files that have functions to watch.
    pub fn watch(
        &self,
        added: &[Object],
        memory: &mut Memory,
        record: &Record,
        images: &mut Images,
    ) {
        let is_called = |object: &Object, prefixes: &[&str]| {
            let name = file_name(record.path(object.file));
            prefixes
                .iter()
                .any(|prefix| name.starts_with(prefix.as_bytes()))
        };
        let is_libc =
            |object: &Object| is_called(object, &["libc.so", "libc-2", "libdl.so", "libdl-2"]);
        let mut checks_leaks = false;
        for object in added {
            let is_program = self.heads.first() == Some(&object.handle);
            let may_check = is_program || is_called(object, &["libasan", "liblsan", "libclang_rt"]);
            if (may_check || is_libc(object))
                && let Some(image) = images.get(record.path(object.file))
            {
                if is_libc(object) {
                    watch_all(memory, &image, object.bias);
                }
                for name in LEAK_CHECKS {
                    checks_leaks |= watch(memory, &image, object.bias, name, Hook::LeakCheck);
                }
            }
        }
        for libc in self
            .list
            .iter()
            .filter(|object| checks_leaks && is_libc(object))
        {
            if let Some(image) = images.get(record.path(libc.file)) {
                watch(memory, &image, libc.bias, "exit", Hook::LeakCheck);
            }
        }
    }
}

/// `None` for the vDSO, which is no file.
fn read_object(
    thread: Pid,
    handle: u64,
    namespace: usize,
    memory: &Memory,
    record: &mut Record,
) -> Option<Object> {
    let bias = memory.word(handle)?;
    let name = memory
        .string(memory.word(handle + L_NAME)?)
        .unwrap_or_default();
    let is_first = namespace == 0 && memory.word(handle + L_PREVIOUS)? == 0;
    // `/proc/self/fd/3` would mean another file to us.
    let path: PathBuf = if is_first || !name.contains(&b'/') || name.starts_with(b"/proc/") {
        procfs::file_at(thread, memory.word(handle + L_DYNAMIC)?)?
    } else {
        procfs::absolute(thread, &name)
    };
    let span = span_of(&path).unwrap_or_default();
    Some(Object {
        handle,
        file: record.file(&path),
        namespace,
        bias,
        addresses: span.start.wrapping_add(bias)..span.end.wrapping_add(bias),
    })
}
