//! Path arithmetic, for files that may not exist yet.

use std::path::{Component, Path, PathBuf};

/// The most links that Linux follows in one path.
pub const MAX_LINKS: usize = 40;

/// Removes `.` and `..` without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for part in path.components() {
        match (part, out.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = out.pop(),
            _ => out.push(part),
        }
    }
    out
}

/// The absolute path, with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    })
    .unwrap_or_default();
    let real = |known: &Path| {
        Some(
            known
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(known).ok()?),
        )
    };
    normalize(
        &path
            .ancestors()
            .find_map(real)
            .unwrap_or_else(|| path.clone()),
    )
}

/// Like `resolve`, but a link in the last component stays.
pub fn resolve_folder(path: &Path) -> PathBuf {
    path.file_name()
        .map_or_else(|| resolve(path), |name| resolve(folder(path)).join(name))
}

/// The folder that holds `path`.
pub fn folder(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    }
}

/// The way from the folder `from` to `to`. Both are absolute and normal.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// An absolute path as people like to read it: from the working folder, if it lies there.
pub fn for_display(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .ok()
        .filter(|rest| !rest.as_os_str().is_empty())
        .unwrap_or(path)
        .to_owned()
}

/// Follows links as if `root` were `/`, so that an absolute link in a sysroot stays inside it.
pub fn resolve_within(root: &Path, path: &Path) -> Option<PathBuf> {
    let parts = |path: &Path| path.iter().rev().map(PathBuf::from).collect::<Vec<_>>();
    let (mut pending, mut done, mut links) = (parts(path), PathBuf::from("/"), 0);
    let on_disk = |inner: &Path| root.join(inner.strip_prefix("/").unwrap_or(inner));
    while let Some(part) = pending.pop() {
        let next = normalize(&done.join(part));
        match on_disk(&next).read_link() {
            Ok(_) if links == MAX_LINKS => return None,
            Ok(target) if next != done => {
                links += 1;
                pending.extend(parts(&target));
            }
            _ => done = next,
        }
    }
    Some(on_disk(&done))
}
