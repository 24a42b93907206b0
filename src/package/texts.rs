//! Text files that name a library whose name changes.
//!
//! `LLVMExports-release.cmake` has the line `IMPORTED_LOCATION "${_IMPORT_PREFIX}/lib/libLLVM.so.19.1"`, and
//! `find_package(LLVM)` fails if there is no such file. In development files a name can only mean the file, so they
//! follow. Any other text stays as it is, and if a program may read it, the old name stays too: see `code`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::content::BUFFER;
use super::naming::Tree;
use super::problem::{PackageNote, PackageWarning};
use super::siblings::{Renamed, Siblings};
use super::{Arrangement, Entries, EntryId, Kind, manifest};
use crate::edit::FileId;
use crate::error::{Context, Result};
use crate::paths;
use crate::remark::Remark;
use crate::text::{Text, bytes_of, file_name, show};

/// Words that look like the file name of a library.
pub(super) type Names = BTreeSet<Vec<u8>>;
pub(super) type Mentions = Vec<(EntryId, Names)>;

/// Linux takes no longer file name.
const NAME_BYTES: usize = 255;
/// A file is text if it has no NUL this early.
const SNIFFED_BYTES: u64 = 4096;

/// CMake package files, pkg-config and libtool files, and linker scripts, which stand in for a `.so`.
pub(super) fn is_development_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["cmake", "pc", "la", "ld", "so"]
        .iter()
        .any(|known| extension == *known)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_+-.".contains(&byte)
}

/// Where the text has words such as `libfoo.so` and `libfoo-2.so.1.2`.
fn library_words(text: &[u8]) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    for at in memchr::memmem::find_iter(text, b".so") {
        let is_inside_last = words.last().is_some_and(|last| at < last.end);
        let goes_on = text
            .get(at + 3)
            .is_some_and(|&byte| byte != b'.' && is_name_byte(byte));
        if is_inside_last || goes_on {
            continue;
        }
        let before = text[..at].iter().rev().take(NAME_BYTES);
        let start = at - before.take_while(|&&byte| is_name_byte(byte)).count();
        let after = text[at..].iter().take(NAME_BYTES);
        let mut end = at + after.take_while(|&&byte| is_name_byte(byte)).count();
        // A sentence may end with one.
        while text[end - 1] == b'.' {
            end -= 1;
        }
        if words.last().is_none_or(|last| last.end <= start) {
            words.push(start..end);
        }
    }
    words
}

/// The names of libraries that a text holds. A binary file has none, and is not read to its end.
pub(super) fn library_names(mut reader: impl Read) -> io::Result<Names> {
    let mut names = Names::new();
    let mut buffer = Vec::new();
    (&mut reader).take(SNIFFED_BYTES).read_to_end(&mut buffer)?;
    // GObject's typelibs name the library that they describe.
    if buffer.contains(&0) && !buffer.starts_with(b"GOBJ\nMETADATA") {
        return Ok(names);
    }
    loop {
        let is_last = (&mut reader).take(BUFFER as u64).read_to_end(&mut buffer)? == 0;
        // The last word may go on in the next piece.
        let tail = buffer.iter().rev().take(NAME_BYTES);
        let unfinished = tail.take_while(|&&byte| !is_last && is_name_byte(byte));
        let whole = buffer.len() - unfinished.count();
        for word in library_words(&buffer[..whole]) {
            if !is_in_comment(&buffer[..word.start]) {
                names.insert(buffer[word].to_vec());
            }
        }
        if is_last {
            return Ok(names);
        }
        buffer.drain(..whole);
    }
}

/// Whether the line starts with `# `, as a comment does in scripts and settings.
fn is_in_comment(before: &[u8]) -> bool {
    let near = &before[before.len().saturating_sub(NAME_BYTES)..];
    memchr::memrchr(b'\n', near)
        .is_some_and(|end| near[end..].trim_ascii_start().starts_with(b"# "))
}

/// A file that cannot be read names nothing.
pub(super) fn mentions_on_disk(entries: &Entries) -> Mentions {
    let mut files: Vec<EntryId> = entries.indices().collect();
    files.retain(|&id| entries[id].kind == Kind::File);
    (files.into_par_iter())
        .filter_map(|id| {
            Some((
                id,
                File::open(&entries[id].path).and_then(library_names).ok()?,
            ))
        })
        .collect()
}

/// One meaning that a library's name has in the tree.
struct Bearer<'a> {
    folder: &'a Path,
    /// `None` if this one keeps the name.
    new_name: Option<&'a [u8]>,
    file: Option<FileId>,
}

/// For each name that some library loses, all that bear it.
struct Renames<'a>(HashMap<&'a [u8], Vec<Bearer<'a>>>);

impl<'a> Renames<'a> {
    fn new(
        tree: &Tree<'a>,
        arrangement: &'a Arrangement,
        elsewhere: &'a BTreeMap<PathBuf, &Renamed>,
    ) -> Self {
        let mut bearers: HashMap<&[u8], Vec<Bearer>> = HashMap::default();
        for (id, entry) in tree.entries.iter_enumerated() {
            let folder = paths::folder(&entry.path);
            let file = tree.links.file_behind(id);
            let new_name = arrangement.names.get(&id).map(|name| bytes_of(name));
            let of_name = bearers.entry(file_name(&entry.path)).or_default();
            of_name.push(Bearer {
                folder,
                new_name,
                file,
            });
        }
        // A SONAME need not be the name of any file, until ldconfig has run.
        for entry in tree.entries {
            let Some(file) = entry.file else { continue };
            let library = &tree.plan.files[file];
            if let Some(new_name) = library.new_name() {
                let bearer = Bearer {
                    folder: paths::folder(&entry.path),
                    new_name: Some(new_name),
                    file: Some(file),
                };
                bearers
                    .entry(library.member.image.name())
                    .or_insert(vec![bearer]);
            }
        }
        for (path, renamed) in elsewhere {
            let folder = paths::folder(path);
            let of_name = bearers.entry(file_name(path)).or_default();
            if of_name.iter().all(|own| own.folder != folder) {
                of_name.push(Bearer {
                    folder,
                    new_name: Some(bytes_of(&renamed.name)),
                    file: Some(renamed.file),
                });
            }
        }
        bearers.retain(|_, bearers| bearers.iter().any(|bearer| bearer.new_name.is_some()));
        Self(bearers)
    }

    /// Of several files of one name, a text means the nearest: `lib/cmake/x.cmake` means the one in `lib/`, unless what
    /// comes `before` the name says otherwise.
    fn meant(&self, before: &[u8], name: &[u8], text: &Path) -> Option<&Bearer<'a>> {
        let bearers = self.0.get(name)?.iter();
        let bearers = bearers.filter(|bearer| !names_another_folder(before, bearer.folder));
        bearers.max_by_key(|bearer| {
            let shared = paths::shared_components(bearer.folder, text);
            (shared, bearer.new_name.is_some())
        })
    }
}

/// Rewrites the development files, and says which lead to a library that is private now.
pub(super) fn follow(
    tree: &Tree,
    siblings: &Siblings,
    arrangement: &mut Arrangement,
) -> Result<()> {
    let elsewhere = siblings.renamed(tree);
    if arrangement.sonames.is_empty() && elsewhere.is_empty() {
        return Ok(());
    }
    let renames = Renames::new(tree, arrangement, &elsewhere);
    let mut outcome = Outcome::default();
    // The files that name no renamed library, and so need not be read under each of their names.
    let mut idle = HashSet::default();
    for (id, entry) in tree.entries.iter_enumerated() {
        let first = match entry.kind {
            Kind::HardLink(first) => first,
            _ => id,
        };
        if tree.entries[first].kind == Kind::File && is_development_file(&entry.path) {
            if !idle.contains(&first) && !outcome.rewrite(tree, &renames, id)? {
                idle.insert(first);
            }
        } else if let Some(file) = linker_name_of(tree, arrangement, id) {
            outcome.lead_to(tree, file, id);
        }
    }
    for (file, files) in outcome.leading_to_private {
        let label = &tree.plan.files[file].member.label;
        let warning = PackageWarning::NoLongerLinkable { files };
        arrangement.warnings.push(Remark::about(label, warning));
    }
    arrangement.texts = outcome.texts;
    arrangement.followed.extend(outcome.followed);
    arrangement.notes.extend(outcome.notes);
    Ok(())
}

/// The library that `-lfoo` finds through this entry, a link `libfoo.so` that keeps its name.
fn linker_name_of(tree: &Tree, arrangement: &Arrangement, id: EntryId) -> Option<FileId> {
    let entry = &tree.entries[id];
    let is_linker_name = matches!(entry.kind, Kind::Link(_))
        && file_name(&entry.path).ends_with(b".so")
        && !arrangement.names.contains_key(&id);
    let elsewhere = arrangement.leads_out.get(&tree.links.end(id)).copied();
    (tree.links.file_behind(id).or(elsewhere)).filter(|_| is_linker_name)
}

#[derive(Default)]
struct Outcome {
    texts: HashMap<EntryId, Vec<u8>>,
    /// For each private library, the development files that lead to it.
    leading_to_private: BTreeMap<FileId, Vec<Text>>,
    followed: Vec<FileId>,
    notes: Vec<Remark>,
}

struct Replacement {
    range: Range<usize>,
    text: Vec<u8>,
    file: Option<FileId>,
}

impl Outcome {
    fn lead_to(&mut self, tree: &Tree, file: FileId, from: EntryId) {
        let library = &tree.plan.files[file];
        if library.private && library.edits.touches_symbols() {
            let label = show(&tree.label(&tree.entries[from].path));
            let files = self.leading_to_private.entry(file).or_default();
            if files.last() != Some(&label) {
                files.push(label);
            }
        }
    }

    /// Returns whether it has the name of any renamed library, be that the one that it means or not.
    fn rewrite(&mut self, tree: &Tree, renames: &Renames, id: EntryId) -> Result<bool> {
        let path = &tree.entries[id].path;
        let label = tree.label(path);
        let Some(text) = read_text(path).at(&label, "read it")? else {
            return Ok(false);
        };
        let mut replacements = file_names(&text, renames, path);
        replacements.extend(linker_flags(&text, renames, path));
        replacements.sort_by_key(|replacement| replacement.range.start);
        if replacements.is_empty() {
            let mut stems = renames
                .0
                .keys()
                .map(|name| name.strip_prefix(b"lib").unwrap_or(name));
            return Ok(stems.any(|stem| {
                memchr::memmem::find(&text, stem.strip_suffix(b".so").unwrap_or(stem)).is_some()
            }));
        }
        let mut new = Vec::new();
        let mut names = BTreeSet::new();
        let mut done = 0;
        for replacement in replacements {
            if replacement.range.start < done {
                continue;
            }
            new.extend(&text[done..replacement.range.start]);
            new.extend(&replacement.text);
            done = replacement.range.end;
            names.insert(Text(replacement.text));
            if let Some(file) = replacement.file {
                self.followed.push(file);
                self.lead_to(tree, file, id);
            }
        }
        new.extend(&text[done..]);
        self.texts.insert(id, new);
        let names = names.into_iter().collect();
        self.notes
            .push(Remark::about(&label, PackageNote::Follows { names }));
        Ok(true)
    }
}

/// `None` for a binary file, as a `.so` beside a named file is.
fn read_text(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut start = Vec::new();
    File::open(path)?
        .take(SNIFFED_BYTES)
        .read_to_end(&mut start)?;
    if start.contains(&0) {
        return Ok(None);
    }
    manifest::read(path).map(Some)
}

fn file_names(text: &[u8], renames: &Renames, path: &Path) -> Vec<Replacement> {
    let mut replacements = Vec::new();
    for range in library_words(text) {
        if let Some(bearer) = renames.meant(&text[..range.start], &text[range.clone()], path)
            && let Some(new_name) = bearer.new_name
        {
            replacements.push(Replacement {
                range,
                text: new_name.to_vec(),
                file: bearer.file,
            });
        }
    }
    replacements
}

/// `/usr/lib/x86_64-linux-gnu/libz.so.1` is the system's, even if the tree renames a `lib/libz.so.1`. A folder that
/// is a variable, or that the tree has under that name, may be ours.
fn names_another_folder(before: &[u8], ours: &Path) -> bool {
    let Some(before) = before.strip_suffix(b"/") else {
        return false;
    };
    let len = before.iter().rev().take_while(|&&byte| is_name_byte(byte));
    let (above, folder) = before.split_at(before.len() - len.count());
    let is_literal = above.ends_with(b"/") && !matches!(folder, b"" | b"." | b"..");
    let sibling = ours.with_file_name(crate::text::path_of(folder));
    is_literal && paths::resolve(&sibling) != ours
}

/// `-lfoo` follows if `libfoo.so` is itself renamed, as it is when that is the SONAME.
fn linker_flags(text: &[u8], renames: &Renames, path: &Path) -> Vec<Replacement> {
    let mut replacements = Vec::new();
    for at in memchr::memmem::find_iter(text, b"-l") {
        if at > 0 && is_name_byte(text[at - 1]) {
            continue;
        }
        let rest = text[at + 2..].iter().take(NAME_BYTES);
        let end = at + 2 + rest.take_while(|&&byte| is_name_byte(byte)).count();
        let name = [b"lib", &text[at + 2..end], b".so"].concat();
        let Some(bearer) = renames.meant(b"", &name, path) else {
            continue;
        };
        let Some(new_name) = bearer.new_name else {
            continue;
        };
        let stem = new_name.strip_prefix(b"lib");
        let flag = match stem.and_then(|stem| stem.strip_suffix(b".so")) {
            Some(stem) => [b"-l", stem].concat(),
            None => [b"-l:", new_name].concat(),
        };
        replacements.push(Replacement {
            range: at..end,
            text: flag,
            file: bearer.file,
        });
    }
    replacements
}
