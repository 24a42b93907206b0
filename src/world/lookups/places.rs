//! The files and folders that a library may reach from its own place, by a path among its constants.
//!
//! Any string could be a path, so one counts only if it leads somewhere today. A path may be one string, a
//! template, pieces that an optimiser has made of it, or components that the code joins.

use std::cell::LazyCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexSet;
use memchr::memmem;
use object::elf::ELFMAG;

use super::calls;
use super::literals::{Literals, has_counted_strings};
use super::pieces::{Pieces, WORD};
use super::templates::{self, FEWEST_LETTERS, LONGEST_PATH, is_in_path, names_only_common_folders};
use crate::elf::{Image, Mapped, strings};
use crate::loader::{Loader, ObjectId, Process, Via, expand, mentions_origin};
use crate::name::Glob;
use crate::paths;
use crate::text::{bytes_of, file_name, path_of};

const SOURCE_ENDINGS: [&str; 8] = [".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".inc", ".rs"];
/// Where a prefix has each project's files.
const SHELVES: [&str; 3] = ["share", "etc", "libexec"];
/// These lie in share/ for all projects.
const SHARED_NAMES: [&str; 5] = ["doc", "info", "licenses", "locale", "man"];

/// Whether it reads the list of loaded files. Unwinders and allocators do that too.
pub(super) fn lists_loaded_files(image: &Image) -> bool {
    image
        .imports()
        .any(|symbol| symbol.name == b"dl_iterate_phdr")
        || strings::holds(image, b"/proc/self/maps")
}

/// Whether it is a `__FILE__`, such as "../src/dep.c". Sources that are read at run time are appended to a folder.
fn is_source_file(string: &[u8]) -> bool {
    let is_appended = string.first().is_some_and(|first| b"/%${".contains(first));
    !is_appended
        && SOURCE_ENDINGS
            .iter()
            .any(|end| string.ends_with(end.as_bytes()))
}

struct Search<'a> {
    image: &'a Image,
    folder: &'a Path,
    children: Vec<Vec<u8>>,
    /// It calls `dladdr` itself. Otherwise only a string with a slash counts.
    is_asking: bool,
    /// In /usr/lib, "perl" and "gconv" are somebody else's.
    is_shared_folder: bool,
    /// Its strings, as far as they may be components of a path.
    words: HashSet<&'a [u8]>,
    /// The libraries beside it whose bare names it holds, each with whether that is one whole string.
    libraries: Vec<(Vec<u8>, bool)>,
    found: IndexSet<PathBuf>,
}

/// What lies beside a library that can learn its own place, as far as its constants name that.
pub(super) fn beside(
    pieces: &Pieces,
    may_learn: bool,
    folder: &Path,
    loader: &Loader,
) -> Vec<PathBuf> {
    let image = pieces.image;
    let is_asking = image.can_learn_its_path()
        || image.is_program() && strings::holds(image, b"/proc/self/exe");
    let can_ask = is_asking || may_learn;
    if !can_ask && !image.opens_libraries() {
        return Vec::new();
    }
    let names = [image.name(), b"libc.so.6"].into_iter();
    let mut installed = names.filter_map(|name| loader.system(name, image.machine, false));
    let children = paths::children(folder);
    let mut search = Search {
        image,
        folder,
        children: children
            .iter()
            .map(|path| file_name(path).to_vec())
            .collect(),
        is_asking,
        is_shared_folder: installed
            .any(|found| paths::resolve(paths::folder(&found.path)) == folder),
        words: HashSet::default(),
        libraries: Vec::new(),
        found: IndexSet::new(),
    };
    strings::each_end(image, |text| {
        let string = strings::tail(text, LONGEST_PATH, is_in_path);
        // The last word of a sentence, as in "cannot load library", is no path unless it looks like one.
        let ends_sentence = text[..text.len() - string.len()].ends_with(b" ");
        if is_source_file(string) {
            return;
        }
        if string.contains(&b'/') {
            if can_ask || mentions_origin(string) {
                search.follow_path(string);
            }
        } else if !ends_sentence && string.len() > 1 {
            search.follow_name(string);
        }
    });
    if is_asking {
        search.join_words(pieces);
    }
    search.join_pieces(pieces, can_ask);
    search.judge_libraries(loader);
    search.complete_in_search_path(pieces);

    let own = paths::resolve(&image.file.path);
    search
        .found
        .retain(|way| paths::resolve(&folder.join(way)) != own);
    search.found.into_iter().collect()
}

impl<'a> Search<'a> {
    fn has_child(&self, name: &[u8]) -> bool {
        self.children
            .binary_search_by(|child| child[..].cmp(name))
            .is_ok()
    }

    fn children_like(&self, glob: &[u8]) -> Vec<Vec<u8>> {
        if !glob.contains(&b'*') {
            return Vec::from_iter(self.has_child(glob).then(|| glob.to_vec()));
        }
        let mut names = Vec::new();
        if templates::is_telling(glob) {
            let glob = Glob::new(glob);
            names.extend(
                self.children
                    .iter()
                    .filter(|name| glob.matches(name))
                    .cloned(),
            );
        }
        names
    }

    fn follow_path(&mut self, string: &'a [u8]) {
        let glob = templates::relative_glob(string);
        let start = glob.split(|&byte| byte == b'/').next().unwrap_or_default();
        if start == b".." || !self.children_like(start).is_empty() {
            self.found.extend(templates::expand(&glob, self.folder));
        } else if self.is_asking
            && !string.starts_with(b"/etc/")
            && (SHELVES.iter().any(|shelf| start == shelf.as_bytes())
                || self.may_follow_prefix(string))
        {
            // A library in `lib/` joins "share/acme" to `parent_path().parent_path()`.
            let ways = self
                .prefixes()
                .map(|up| templates::expand(&[bytes_of(up), b"/", &glob].concat(), self.folder));
            let ways = Vec::from_iter(ways.flatten());
            self.found.extend(ways);
        }
        // "../share" and "acme/kernels" may be joined.
        let mut components = string.split(|&byte| byte == b'/');
        let first = components
            .find(|word| !matches!(word, [] | [b'.'] | [b'.', b'.'] | [b'%' | b'{' | b'$', ..]));
        self.words
            .extend(first.filter(|_| self.is_asking && !string.starts_with(b"/etc/")));
    }

    /// As "%s/data/k.bin" may in `lib/`. "%s/.cache" follows the home folder.
    fn may_follow_prefix(&self, string: &[u8]) -> bool {
        let rest = string
            .strip_prefix(b"%s/")
            .filter(|rest| !rest.starts_with(b".") && !rest.contains(&b'%'));
        rest.is_some() && !self.is_shared_folder && paths::is_library_folder(self.folder)
    }

    fn follow_name(&mut self, name: &'a [u8]) {
        let is_library = |name: &[u8]| memmem::find(name, b".so").is_some();
        // The world's loads follow only the names of the usual form, and not "cpu.plugin".
        if !is_library(name)
            && name.contains(&b'.')
            && self.has_child(name)
            && Mapped::open(&self.folder.join(path_of(name)))
                .is_ok_and(|it| it.bytes().starts_with(&ELFMAG))
        {
            self.libraries.push((name.to_vec(), false));
        }
        if !self.is_asking && !is_library(name) || name.starts_with(b"%") {
            return;
        }
        self.words.insert(name);
        for child in self.children_like(&templates::as_glob(name)) {
            let is_whole = child == name;
            if is_library(&child) {
                self.libraries.push((child, is_whole));
            } else if self.is_asking && !names_only_common_folders(path_of(&child)) {
                let is_likely = match self.folder.join(path_of(&child)).is_dir() {
                    true => self.may_be_its_own(&child),
                    false => is_whole && (child.contains(&b'.') || self.is_own_data(&child)),
                };
                self.found
                    .extend(is_likely.then(|| path_of(&child).to_owned()));
            }
        }
    }

    /// The word "server" is no sign of a program of that name.
    fn is_own_data(&self, name: &[u8]) -> bool {
        let metadata = self.folder.join(path_of(name)).metadata();
        !self.is_shared_folder
            && !self.image.is_program()
            && metadata.is_ok_and(|it| it.mode() & 0o111 == 0)
    }

    fn may_be_its_own(&self, name: &[u8]) -> bool {
        !self.is_shared_folder
            || name.len() >= FEWEST_LETTERS && memmem::find(self.image.stem(), name).is_some()
    }

    /// The ways up to the prefix, from `lib/` and from `lib/x86_64-linux-gnu/`. From the root, a path would be absolute.
    fn prefixes(&self) -> impl Iterator<Item = &'static Path> + use<> {
        let depth = self.folder.components().count();
        ["..", "../.."]
            .map(Path::new)
            .into_iter()
            .take(depth.saturating_sub(2))
    }

    /// Such as `../share/acme`.
    fn shelved(&self) -> Vec<PathBuf> {
        let mut ways = Vec::new();
        for shelf in self
            .prefixes()
            .flat_map(|up| SHELVES.map(|shelf| up.join(shelf)))
        {
            let children = paths::children(&self.folder.join(&shelf));
            ways.extend(
                children
                    .iter()
                    .map(|child| shelf.join(path_of(file_name(child)))),
            );
        }
        ways.retain(|way| !SHARED_NAMES.iter().any(|name| way.ends_with(name)));
        ways
    }

    /// Such as `../data`. In a whole prefix, they belong to others: libcrypto holds the word "ssl".
    fn uncles(&self) -> Vec<PathBuf> {
        let parent = self.folder.join("..");
        if self.is_shared_folder || parent.join("include").exists() {
            return Vec::new();
        }
        let mut folders = paths::children(&parent);
        folders.retain(|path| path.is_dir() && !path.ends_with(path_of(file_name(self.folder))));
        Vec::from_iter(
            folders
                .iter()
                .map(|path| Path::new("..").join(path_of(file_name(path)))),
        )
    }

    /// `folder / ".." / "share" / "acme"`. An optimiser leaves no trace of a word as short as "dep", so a
    /// folder that is named after the library counts too.
    fn join_words(&mut self, pieces: &Pieces) {
        let mut ways = self.shelved();
        // `std::filesystem` and Rust's `Path` put in the slashes themselves.
        let mut near = Vec::new();
        if self
            .image
            .imports()
            .any(|it| memmem::find(it.name, b"10filesystem").is_some())
        {
            near = self.uncles();
        }
        if has_counted_strings(self.image) && !self.is_shared_folder {
            let children = self.children.iter().map(|name| path_of(name).to_owned());
            near.extend(children.filter(|way| self.folder.join(way).is_dir()));
        }
        let names = ways.iter().chain(&near).map(|way| file_name(way));
        let in_code = Literals::of_words(names.chain(SHELVES.map(str::as_bytes))).held_in(pieces);
        let in_code: HashSet<Vec<u8>> = in_code.into_iter().map(<[u8]>::to_vec).collect();
        let is_held = |word: &[u8]| {
            word.len() >= FEWEST_LETTERS && (self.words.contains(word) || in_code.contains(word))
        };
        ways.retain(|way| {
            let (shelf, name) = (file_name(paths::folder(way)), file_name(way));
            let is_namesake =
                !self.is_shared_folder && self.image.stem().strip_prefix(b"lib") == Some(name);
            is_held(shelf) && (is_namesake || is_held(name) && self.may_be_its_own(name))
        });
        ways.extend(near.into_iter().filter(|way| is_held(file_name(way))));
        ways.retain(|way| {
            !names_only_common_folders(way)
                && paths::normalize(&self.folder.join(way)) != self.folder
        });
        self.found.extend(ways);
    }

    /// Nothing shows where a text in pieces ends, so this looks for the paths that would lead somewhere.
    fn join_pieces(&mut self, pieces: &Pieces, can_ask: bool) {
        let mut texts = Vec::new();
        if self.image.opens_libraries() && !self.is_shared_folder {
            let libraries = self
                .children
                .iter()
                .filter(|name| memmem::find(name, b".so").is_some());
            texts.extend(
                libraries
                    .filter(|name| !self.words.contains(&name[..]))
                    .cloned(),
            );
        }
        if can_ask {
            let is_path = |start: &[u8]| start.starts_with(b"/") || start.starts_with(b"../");
            for first in pieces
                .starts()
                .filter(|it| is_path(&it.letters) && it.letters.len() >= WORD)
            {
                let mut ways = pieces.paths(first, self.folder);
                ways.retain(|way| first.letters[0] == b'/' || !is_source_file(bytes_of(way)));
                self.found.extend(ways);
            }
            let mut ways = self.shelved();
            ways.extend(self.children.iter().map(|name| path_of(name).to_owned()));
            ways.extend(self.uncles());
            for way in ways.iter().filter(|way| !names_only_common_folders(way)) {
                texts.push([b"/", bytes_of(way)].concat());
                texts.extend(way.starts_with("..").then(|| bytes_of(way).to_vec()));
            }
        }
        for text in Literals::of_words(texts.iter().map(Vec::as_slice)).held_in(pieces) {
            if text.contains(&b'/') {
                self.found
                    .insert(path_of(text.strip_prefix(b"/").unwrap_or(text)).to_owned());
            } else {
                self.libraries.push((text.to_vec(), false));
            }
        }
    }

    /// A name that the code completes may be that of a backend in another folder of its search path.
    fn complete_in_search_path(&mut self, pieces: &Pieces) {
        let (image, own) = (self.image, self.folder);
        let entries = image
            .linkage
            .search_entries()
            .filter(|it| mentions_origin(it) && image.opens_libraries());
        let folders = entries.map(|entry| paths::normalize(&expand(entry, own)));
        let mut files = Vec::from_iter(
            folders
                .filter(|it| it != own)
                .flat_map(|it| paths::children(&it)),
        );
        files.retain(|path| {
            memmem::find(file_name(path), b".so").is_some()
                && !image.linkage.needed.iter().any(|it| it == file_name(path))
        });
        if files.is_empty() {
            return;
        }
        let held = templates::library_names(image);
        let globs = Vec::from_iter(
            held.iter()
                .filter(|it| it.contains(&b'*'))
                .map(|it| Glob::new(it)),
        );
        let in_pieces = Literals::new(files.iter().map(|path| file_name(path))).held_in(pieces);
        for path in &files {
            let name = file_name(path);
            if !held.contains(name)
                && (in_pieces.contains(name) || globs.iter().any(|it| it.matches(name)))
            {
                self.found.insert(paths::relative(own, path));
            }
        }
    }

    /// A bare name may be for the loader's search, which the world's loads follow if the name is whole.
    /// Where that search finds nothing, the code must be joining it to its own folder.
    fn judge_libraries(&mut self, loader: &Loader) {
        let image = self.image;
        let alone = LazyCell::new(|| {
            let path = self.folder.join(path_of(file_name(&image.file.path)));
            Process::of(
                loader,
                &path,
                &loader.open(&image.file.path, image.machine)?,
            )
            .ok()
        });
        // oneTBB joins "libtbbmalloc.so.2" to its own folder, and does without if nothing is there.
        let opened = LazyCell::new(|| calls::names_for_dlopen(image));
        let is_joined = |name: &[u8]| {
            self.is_asking && name.starts_with(image.stem()) && !opened.contains(name)
        };
        let searches_beside = image.linkage.search_entries().any(mentions_origin);
        for (name, is_whole) in &self.libraries {
            let Some(alone) = alone
                .as_ref()
                .filter(|alone| alone.named(ObjectId::FIRST, name).is_none())
            else {
                continue;
            };
            let is_at_stake = match alone.search(ObjectId::FIRST, name).map(|found| found.via) {
                _ if is_joined(name) => true,
                Some(Via::System) => false,
                None | Some(Via::Input) => self.is_asking,
                Some(_) => !is_whole && (self.is_asking || searches_beside),
            };
            // A wheel has copies of a library in place of its links.
            let is_own_name = name
                .strip_prefix(image.stem())
                .is_some_and(|rest| rest.starts_with(b".so"));
            if is_at_stake && !is_own_name && image.opens_libraries() {
                self.found.insert(path_of(name).to_owned());
            }
        }
    }
}
