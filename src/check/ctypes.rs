//! The C names that a package's Python code takes from its libraries, as in `lib.zz_version()`.
//!
//! No ELF file imports them, and the traced command may never come to that line. So a cure that hid
//! them would seem to work, and leave the package broken.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Checker, File, python};
use crate::elf::{Image, Key, Symbol};
use crate::package::EntryId;

type Words = HashSet<Vec<u8>>;

/// By distribution. Each cure asks again, and TensorFlow has thousands of scripts.
#[derive(Default)]
pub(super) struct WordsInCode(Mutex<HashMap<PathBuf, Arc<Words>>>);

/// Those exports of `files` that `is_selected` takes, and that their distributions' code names.
pub(super) fn names_in_use(
    checker: &Checker,
    files: &[Arc<File>],
    is_selected: impl Fn(&Image, &Symbol) -> bool,
) -> BTreeSet<Vec<u8>> {
    let mut names = BTreeSet::new();
    for file in files {
        let image = &*file.image;
        // Python reaches an extension module through its method table.
        if file.distribution.is_none() || python::is_module(image) {
            continue;
        }
        for word in words_in_code(checker, file).iter() {
            let is_taken = |symbol: &Symbol| image.is_export(symbol) && is_selected(image, symbol);
            if image.find(&Key::new(word), is_taken).is_some() {
                names.insert(word.clone());
            }
        }
    }
    names
}

fn words_in_code(checker: &Checker, file: &File) -> Arc<Words> {
    let known = &checker.words_in_code.0;
    if let Some(words) = known.lock().get(&file.unit()) {
        return Arc::clone(words);
    }
    let mut words = Words::default();
    if let Some(archive) = checker.files.archive_of(file) {
        let mut scripts: Vec<EntryId> = archive.entries.indices().collect();
        scripts.retain(|&id| is_python(&archive.entries[id].path));
        let codes = scripts.par_iter().filter_map(|&id| archive.read_packed(id));
        words.par_extend(codes.flat_map_iter(|code| named_in(&code)));
    } else if let Some(distribution) = &file.distribution {
        let listed = distribution.files.par_iter();
        let scripts = listed.filter(|path| is_python(path) && path.is_file());
        let codes = scripts.filter_map(|path| std::fs::read(path).ok());
        words.par_extend(codes.flat_map_iter(|code| named_in(&code)));
    }
    let words = Arc::new(words);
    known.lock().insert(file.unit(), Arc::clone(&words));
    words
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

/// A name counts as an attribute or as a string: `lib.f`, `lib["f"]` and `c_int.in_dll(lib, 'v')`.
fn named_in(code: &[u8]) -> Vec<Vec<u8>> {
    let mut names = HashSet::default();
    for mark in memchr::memchr3_iter(b'.', b'"', b'\'', code) {
        let mut words =
            code[mark + 1..].split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        names.extend(words.next().filter(|word| !word.starts_with(b"_Z")));
    }
    names.into_iter().map(<[u8]>::to_vec).collect()
}
