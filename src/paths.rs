//! Path arithmetic, for files that may not exist yet.

use std::path::{Path, PathBuf};

use crate::text::bytes_of;

/// The most links that Linux follows in one path.
pub const MAX_LINKS: usize = 40;

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    path_clean::clean(path)
}

/// The absolute path, with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_default();
    for known in path.ancestors() {
        if let Ok(real) = known.canonicalize()
            && let Ok(rest) = path.strip_prefix(known)
        {
            return normalize(&real.join(rest));
        }
    }
    normalize(&path)
}

/// Where a shell would look for a program.
pub fn on_path(program: &Path) -> Vec<PathBuf> {
    if bytes_of(program).contains(&b'/') {
        return vec![program.to_owned()];
    }
    let list = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&list);
    folders.map(|folder| folder.join(program)).collect()
}

/// Like `resolve`, but a link in the last component stays.
pub fn resolve_folder(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(name) => resolve(folder(path)).join(name),
        None => resolve(path),
    }
}

/// The folder that holds `path`.
pub fn folder(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

/// How many components two paths start with alike.
pub fn shared_components(a: &Path, b: &Path) -> usize {
    let pairs = a.components().zip(b.components());
    pairs.take_while(|(a, b)| a == b).count()
}

/// The way from the folder `from` to `to`. Both are absolute and normal.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    pathdiff::diff_paths(to, from).unwrap_or_else(|| to.to_owned())
}

/// A relative path as an entry of a search path.
pub fn from_origin(way: &Path) -> Vec<u8> {
    if way.as_os_str().is_empty() {
        return b"$ORIGIN".to_vec();
    }
    [b"$ORIGIN/", bytes_of(way)].concat()
}

/// A name with its last component replaced, and otherwise spelled as it was: a leading `./` stays.
pub fn with_last(name: &[u8], last: &Path) -> Vec<u8> {
    let start = memchr::memrchr(b'/', name).map_or(0, |slash| slash + 1);
    [&name[..start], bytes_of(last)].concat()
}

/// An absolute path as people like to read it: from the working folder, if it lies there.
pub fn for_display(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    match path.strip_prefix(here) {
        Ok(rest) if !rest.as_os_str().is_empty() => rest.to_owned(),
        _ => path.to_owned(),
    }
}

/// The outermost Python package of which this folder is a subpackage, or the folder itself. `None` if it is no package.
pub fn python_package(folder: &Path) -> Option<&Path> {
    let is_package = |folder: &&Path| folder.join("__init__.py").is_file();
    folder.ancestors().take_while(is_package).last()
}

/// By its name: `lib64`, `numpy.libs`, `x86_64-linux-gnu`.
pub fn is_library_folder(folder: &Path) -> bool {
    let name = crate::text::file_name(folder);
    [&b"lib"[..], b"-linux-"]
        .iter()
        .any(|part| memchr::memmem::find(name, part).is_some())
}

/// What a folder holds, sorted. Nothing if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut children: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    children.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    children
}

/// All but the folders in a tree, as far as it can be read.
pub fn files_below(root: &Path) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(root).sort_by_file_name();
    let files = walk.into_iter().flatten();
    (files.filter(|entry| !entry.file_type().is_dir()))
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Follows links as if `root` were `/`, so that an absolute link in a sysroot stays inside it.
pub fn resolve_within(root: &Path, path: &Path) -> Option<PathBuf> {
    follow_within(root, path, |link| link.read_link().ok())
}

/// The same for links that are not on disk.
pub fn follow_within(
    root: &Path,
    path: &Path,
    target_of: impl Fn(&Path) -> Option<PathBuf>,
) -> Option<PathBuf> {
    let mut pending = reversed_parts(path);
    let mut done = PathBuf::from("/");
    let mut links = 0;
    while let Some(part) = pending.pop() {
        let next = normalize(&done.join(part));
        match target_of(&below(root, &next)) {
            Some(_) if links == MAX_LINKS => return None,
            Some(target) if next != done => {
                links += 1;
                pending.extend(reversed_parts(&target));
            }
            _ => done = next,
        }
    }
    Some(below(root, &done))
}

fn reversed_parts(path: &Path) -> Vec<PathBuf> {
    path.iter().rev().map(PathBuf::from).collect()
}

fn below(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

/// The innermost folder that holds all these files.
pub fn common_folder<'a>(files: impl Iterator<Item = &'a Path>) -> PathBuf {
    let folders = files.map(|file| folder(file).to_owned());
    let common =
        folders.reduce(|one, other| one.iter().take(shared_components(&one, &other)).collect());
    common.unwrap_or_default()
}
