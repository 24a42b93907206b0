//! Libraries that no DT_NEEDED leads to, but that a loaded file names.
//!
//! libhiprtc needs no LLVM, yet it calls `dlopen("libamd_comgr.so.3")`, and comgr brings one.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use memchr::memmem;
use object::elf;
use parking_lot::Mutex;

use super::{Checker, Root};
use crate::elf::{Image, Inode};
use crate::error::Result;
use crate::loader::{Mode, ObjectId, Process, Via};
use crate::paths;

/// So much of each end of a file's constants is read. The rest of a larger one is tables or GPU code.
const MOST_READ: usize = 8 << 20;
const LONGEST_NAME: usize = 255;

/// For each file, the strings in it that could be given to dlopen.
#[derive(Default)]
pub(super) struct HeldNames(Mutex<HashMap<Inode, Arc<[Vec<u8>]>>>);

impl HeldNames {
    fn of(&self, image: &Image) -> Arc<[Vec<u8>]> {
        let inode = image.file.inode();
        if let Some(known) = self.0.lock().get(&inode) {
            return Arc::clone(known);
        }
        let names: Arc<[Vec<u8>]> = library_names_in(image)
            .into_iter()
            .map(<[u8]>::to_vec)
            .collect();
        self.0.lock().insert(inode, Arc::clone(&names));
        names
    }
}

fn library_names_in(image: &Image) -> IndexSet<&[u8]> {
    let mut names = IndexSet::new();
    if !image.imports().any(|import| import.name == b"dlopen") {
        return names;
    }
    for bytes in constants(image) {
        let (head, rest) = bytes.split_at(bytes.len().min(MOST_READ));
        for part in [head, &rest[rest.len().saturating_sub(MOST_READ)..]] {
            names.extend(memmem::find_iter(part, b".so").filter_map(|at| name_around(part, at)));
        }
    }
    names
}

/// Without section headers, that is any read-only segment.
fn constants(image: &Image) -> Vec<&[u8]> {
    let mut ranges = Vec::new();
    for section in &image.sections {
        if image.section_name(section) == b".rodata" {
            ranges.push(Image::section_range(section));
        }
    }
    if image.sections.is_empty() {
        let read_only = image
            .loads()
            .filter(|load| !load.p_flags.contains(elf::PF_W));
        ranges.extend(read_only.map(Image::segment_range));
    }
    ranges.into_iter().map(|range| image.slice(range)).collect()
}

/// The name whose `.so` is at `at`, if a string ends with it. It may be the tail of a longer one,
/// since linkers store "libx.so" within "cannot open libx.so".
fn name_around(bytes: &[u8], at: usize) -> Option<&[u8]> {
    let after = bytes[at + 3..].iter().take(LONGEST_NAME);
    let end = at
        + 3
        + after
            .take_while(|&&byte| byte == b'.' || byte.is_ascii_digit())
            .count();
    let before = bytes[..at].iter().rev().take(LONGEST_NAME);
    let stem = before.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-+.".contains(byte));
    let start = at - stem.count();
    (start < at && bytes.get(end) == Some(&0)).then(|| &bytes[start..end])
}

/// Opens each such library with RTLD_LOCAL, after all the rest, and then those that it names.
pub(super) fn open_all(checker: &Checker, process: &mut Process) -> Result<()> {
    let mut id = ObjectId::FIRST;
    while id < process.objects.next_idx() {
        let mut named = held_names(checker, process, id);
        named.extend(unfound_needs(checker, process, id));
        for found in named {
            process.open(&found.path, &found.image, Mode::Local)?;
        }
        id += 1;
    }
    Ok(())
}

/// The libraries whose names a file holds as strings, if they come with it. What the system's
/// libraries may open, such as every graphics driver, is no business of their users'.
fn held_names(checker: &Checker, process: &Process, id: ObjectId) -> Vec<Root> {
    let object = &process.objects[id];
    let is_root = process.loads[object.load].root == id;
    let mut all = Vec::new();
    if checker.catalogue.is_runtime_library(&object.image) {
        return all;
    }
    for name in checker.held_names.of(&object.image).iter() {
        let Some(found) = process.search(id, name) else {
            continue;
        };
        let lies_beside = paths::folder(&found.path) == object.origin;
        if (found.via != Via::System || is_root && lies_beside)
            && process.named(id, name).is_none()
            && !found.image.is_program()
            && !checker.catalogue.is_stable_library(&found.image)
        {
            all.push(Root::new(&found.path, &found.image));
        }
    }
    all
}

/// A library of the package that a plugin needs and cannot find. Something else must open it.
fn unfound_needs(checker: &Checker, process: &Process, id: ObjectId) -> Vec<Root> {
    let mut all = Vec::new();
    for dependency in &process.objects[id].dependencies {
        if dependency.object.is_none()
            && process.program.is_none()
            && let Some((path, image)) = checker.files.shipped(&dependency.name)
            && image.machine == process.image(id).machine
        {
            all.push(Root::new(path, image));
        }
    }
    all
}
