//! The C names that a package's Python code takes from its libraries, as in `lib.zz_version()`.
//!
//! No ELF file imports them, and the traced command may never come to that line. So a cure that hid
//! them would seem to work, and leave the package broken.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Checker, File, python};
use crate::elf::{Image, Symbol};
use crate::package::EntryId;

/// Those exports of `files` that `is_selected` takes, and that their distributions' code names.
pub(super) fn names_in_use(
    checker: &Checker,
    files: &[Arc<File>],
    is_selected: impl Fn(&Image, &Symbol) -> bool,
) -> BTreeSet<Vec<u8>> {
    let mut candidates: HashSet<&[u8]> = HashSet::default();
    let mut units = HashSet::default();
    let mut holders = Vec::new();
    for file in files {
        // Python reaches an extension module through its method table.
        if file.distribution.is_none() || python::is_module(&file.image) {
            continue;
        }
        for symbol in file.image.exports() {
            if !symbol.name.starts_with(b"_Z") && is_selected(&file.image, &symbol) {
                candidates.insert(symbol.name);
            }
        }
        if !candidates.is_empty() && units.insert(file.unit()) {
            holders.push(file);
        }
    }
    let mut names = BTreeSet::new();
    for holder in holders {
        if let Some(archive) = checker.files.archive_of(holder) {
            let mut scripts: Vec<EntryId> = archive.entries.indices().collect();
            scripts.retain(|&id| is_python(&archive.entries[id].path));
            let codes = scripts.par_iter().filter_map(|&id| archive.read_packed(id));
            names.par_extend(codes.flat_map_iter(|code| named_in(&code, &candidates)));
        } else if let Some(distribution) = &holder.distribution {
            let listed = distribution.files.par_iter();
            let scripts = listed.filter(|path| is_python(path) && path.is_file());
            let codes = scripts.filter_map(|path| std::fs::read(path).ok());
            names.par_extend(codes.flat_map_iter(|code| named_in(&code, &candidates)));
        }
    }
    names
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// A name counts as an attribute or as a string: `lib.f`, `lib["f"]` and `c_int.in_dll(lib, 'v')`.
fn named_in(code: &[u8], candidates: &HashSet<&[u8]>) -> Vec<Vec<u8>> {
    let mut names = Vec::new();
    for mark in memchr::memchr3_iter(b'.', b'"', b'\'', code) {
        let mut words =
            code[mark + 1..].split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        if let Some(word) = words.next().filter(|word| candidates.contains(word)) {
            names.push(word.to_vec());
        }
    }
    names
}
