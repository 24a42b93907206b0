//! The files and folders that a library may reach by a path among its constants.
//!
//! Any string could be a path, so one counts only if it leads somewhere today.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexSet;
use memchr::memmem;

use super::pieces::{self, Literals};
use super::strings::{self, is_in_file_name};
use crate::elf::Image;
use crate::loader::{Loader, mentions_origin};
use crate::paths;
use crate::text::{bytes_of, file_name, path_of};

/// Linux takes no longer path.
const LONGEST_PATH: usize = 4096;
/// Every prefix has these, so that a string names one says nothing of a library's own files.
const COMMON_FOLDERS: [&str; 10] = [
    "bin", "etc", "include", "lib", "lib32", "lib64", "libexec", "sbin", "share", "usr",
];
const SOURCE_ENDINGS: [&str; 8] = [".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".inc", ".rs"];
/// Fewer letters start too many names.
const SHORTEST_START: usize = 3;

fn is_in_path(byte: u8) -> bool {
    is_in_file_name(byte) || b"/%${}@~".contains(&byte) || !byte.is_ascii()
}

/// Whether it reads the list of loaded files. Unwinders and allocators do that too.
pub(super) fn lists_loaded_files(image: &Image) -> bool {
    image
        .imports()
        .any(|symbol| symbol.name == b"dl_iterate_phdr")
        || strings::holds(image, b"/proc/self/maps")
}

/// What lies beside a library that can learn its own place, as far as its strings name that.
pub(super) fn beside(
    image: &Image,
    may_learn: bool,
    folder: &Path,
    loader: &Loader,
) -> Vec<PathBuf> {
    // Without `dladdr` in the file itself, only a string with a slash counts.
    let is_asking = image.can_learn_its_path();
    let can_ask = is_asking || may_learn;
    if !can_ask && !image.opens_libraries() {
        return Vec::new();
    }
    let children = paths::children(folder);
    let mut starts: HashSet<&[u8]> = children.iter().map(|path| file_name(path)).collect();
    starts.insert(b"..");
    // In /usr/lib, "perl" and "gconv" are somebody else's.
    let system = loader.system(image.name(), image.machine, false);
    let is_shared_folder =
        system.is_some_and(|found| paths::resolve(paths::folder(&found.path)) == folder);

    let mut found = IndexSet::new();
    strings::each_end(image, 1, |text| {
        let string = strings::tail(text, LONGEST_PATH, is_in_path);
        let Some(way) = relative_part(string).filter(|_| can_ask || mentions_origin(string)) else {
            return;
        };
        let start = way.split(|&byte| byte == b'/').next().unwrap_or_default();
        if names_only_common_folders(path_of(way)) {
            return;
        } else if !starts.contains(start) {
            return found.extend(from_prefix(folder, way).filter(|_| is_asking));
        }
        let path = folder.join(path_of(way));
        let is_bare = !string.contains(&b'/');
        let is_likely = if !is_bare {
            path.exists()
        } else if !is_asking || text[..text.len() - string.len()].ends_with(b" ") {
            // The last word of a sentence: "cannot load library".
            false
        } else if path.is_dir() {
            !is_shared_folder || memmem::find(image.stem(), way).is_some() && way.len() > 2
        } else {
            // A library's bare name is for the loader's search.
            memmem::find(way, b".so").is_none() && way.contains(&b'.')
        };
        if is_likely && paths::resolve(&path) != paths::resolve(&image.file.path) {
            found.insert(path_of(way).to_owned());
        }
    });
    if is_asking {
        pieces::each_vector(image, |vector, after| {
            if vector.starts_with(b"/") || vector.starts_with(b"../") {
                found.extend(completions(vector, after, folder));
            }
        });
        let names = children.iter().map(|path| file_name(path));
        let own = names.filter(|name| {
            !names_only_common_folders(path_of(name)) && *name != file_name(&image.file.path)
        });
        let appended: Vec<Vec<u8>> = own.map(|name| [b"/", name].concat()).collect();
        let held = Literals::new(appended.iter().map(Vec::as_slice)).held_by(image);
        found.extend(held.iter().map(|text| path_of(&text[1..]).to_owned()));
    }
    found.into_iter().collect()
}

/// `../share/acme` for "share/acme", which a library in `lib/` joins to `parent_path().parent_path()`.
fn from_prefix(folder: &Path, way: &[u8]) -> Option<PathBuf> {
    let starts = ["share/", "etc/", "libexec/"];
    if !starts.iter().any(|start| way.starts_with(start.as_bytes())) {
        return None;
    }
    // From the root, it would be an absolute path.
    let prefixes = folder
        .ancestors()
        .skip(1)
        .take(2)
        .filter(|prefix| prefix.parent().is_some());
    let mut paths = prefixes.map(|prefix| prefix.join(path_of(way)));
    paths
        .find(|path| path.exists())
        .map(|path| paths::relative(folder, &path))
}

/// What the first bytes of a path may stand for, when the code holds the rest of it.
fn completions(vector: &[u8], after: &[u8], folder: &Path) -> Vec<PathBuf> {
    // The start of a `__FILE__` such as "../include/boost/any.hpp" is no path of its own.
    let rest = after.iter().take_while(|&&byte| is_in_path(byte)).count();
    let whole = [vector, &after[..rest]].concat();
    let is_source = SOURCE_ENDINGS
        .iter()
        .any(|end| whole.ends_with(end.as_bytes()));
    let is_path = !is_source && vector.iter().all(|&byte| is_in_path(byte));
    let Some(way) = relative_part(vector).filter(|_| is_path).map(path_of) else {
        return Vec::new();
    };
    let (parent, start) = (paths::folder(way), file_name(way));
    let is_whole = vector.ends_with(b"/") || start.len() < SHORTEST_START;
    let mut ways = Vec::new();
    for child in paths::children(&folder.join(parent)) {
        let name = file_name(&child);
        if name == start || !is_whole && name.starts_with(start) {
            ways.push(parent.join(path_of(name)));
        }
    }
    ways.retain(|way| !names_only_common_folders(way));
    ways
}

/// `library/x.dat` for "%s/library/x.dat", "$ORIGIN/library/x.dat" and "/library/x.dat", and
/// `library` for "%s/library/%s.dat".
fn relative_part(string: &[u8]) -> Option<&[u8]> {
    let is_blank = |byte: &u8| b"%${".contains(byte);
    let mut rest = string;
    if rest.first().is_some_and(is_blank) {
        rest = &rest[memchr::memchr(b'/', rest)?..];
    }
    while let Some(shorter) = rest.strip_prefix(b"/").or(rest.strip_prefix(b"./")) {
        rest = shorter;
    }
    if let Some(blank) = rest.iter().position(is_blank) {
        rest = &rest[..memchr::memrchr(b'/', &rest[..blank])?];
    }
    Some(rest.strip_suffix(b"/").unwrap_or(rest)).filter(|way| !way.is_empty())
}

fn names_only_common_folders(way: &Path) -> bool {
    way.components().all(|part| match part {
        Component::Normal(name) => COMMON_FOLDERS.iter().any(|common| name == *common),
        _ => true,
    })
}

/// The plugins that a library's strings name by an absolute path, or that lie in such a folder or
/// one below it, as Qt's do. A folder that holds the library itself is where it is installed, and a
/// file such as `libx.so.1` is there to be linked to.
pub(super) fn at_absolute_paths(image: &Image, own: &Path, loader: &Loader) -> Vec<PathBuf> {
    let mut named = IndexSet::new();
    strings::each_end(image, 1, |text| {
        let string = strings::tail(text, LONGEST_PATH, |byte| is_in_path(byte) || byte == b':');
        for entry in string
            .split(|&byte| byte == b':')
            .filter(|entry| entry.starts_with(b"/"))
        {
            named.extend(relative_part(entry).filter(|way| way.contains(&b'/')));
        }
    });
    let own = [paths::resolve(own), paths::resolve_folder(own)];
    let mut plugins = Vec::new();
    for way in named {
        let installed = || loader.rooted(&Path::new("/").join(path_of(way)));
        let staged = own.iter().find_map(|own| staged(own, path_of(way)));
        let path = paths::resolve(&staged.unwrap_or_else(installed));
        if path.is_file() && memmem::find(way, b".so").is_some() {
            plugins.push(path);
        } else if !own.iter().any(|own| own.starts_with(&path))
            && !names_only_common_folders(path_of(way))
        {
            let walk = walkdir::WalkDir::new(path).max_depth(2).sort_by_file_name();
            let files = walk.into_iter().flatten().map(walkdir::DirEntry::into_path);
            plugins.extend(
                files.filter(|file| bytes_of(file).ends_with(b".so") && !file.is_symlink()),
            );
        }
    }
    plugins
}

/// A library in `stage/usr/lib` that names /usr/lib/plugins means the folder that was unpacked with it.
fn staged(library: &Path, way: &Path) -> Option<PathBuf> {
    let top = way.iter().next();
    let tops = library.ancestors().filter(|it| it.file_name() == top);
    let roots = tops
        .filter_map(Path::parent)
        .filter(|root| root.parent().is_some());
    roots.map(|root| root.join(way)).find(|path| path.exists())
}
