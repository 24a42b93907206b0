//! The files that a library may open as its plugins.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::pieces::{Pieces, WORD};
use super::places;
use super::templates::{self, LONGEST_PATH, is_in_path};
use crate::elf::Image;
use crate::elf::strings;
use crate::loader::Loader;
use crate::paths;
use crate::text::{file_name, path_of};

/// Those that its strings name by a path, or that lie in such a folder or one below it, as Qt's do. A folder that
/// holds the library itself is where it is installed, and a file such as `libx.so.1` is there to be linked to.
pub(super) fn named_by(image: &Image, path: &Path, loader: &Loader) -> Vec<PathBuf> {
    let own = [paths::resolve(path), paths::resolve_folder(path)];
    let mut places = Vec::new();
    for glob in absolute_globs(image) {
        let mut found = roots(&own, &glob, loader).map(|root| {
            let ways = templates::expand(&glob, &root);
            Vec::from_iter(ways.iter().map(|way| root.join(way)))
        });
        places.extend(found.find(|it| !it.is_empty()).unwrap_or_default());
    }
    let pieces = Pieces::of(image);
    for first in pieces
        .starts()
        .filter(|it| it.letters.starts_with(b"/") && it.letters.len() >= WORD)
    {
        let mut found = roots(&own, &first.letters[1..], loader).map(|root| {
            let ways = pieces.paths(first, &root);
            Vec::from_iter(
                ways.iter()
                    .filter(|way| way.iter().count() > 1)
                    .map(|way| root.join(way)),
            )
        });
        places.extend(found.find(|it| !it.is_empty()).unwrap_or_default());
    }
    // It may have the folder from anywhere, as from its own prefix in "%s/acme-%d/%s.so".
    if image.opens_libraries() {
        let folder = paths::folder(&own[1]);
        places.extend(
            places::beside(&pieces, true, folder, loader)
                .iter()
                .map(|way| folder.join(way)),
        );
    }
    let mut plugins = Vec::new();
    for place in places {
        let path = paths::resolve(&place);
        if path.is_file() {
            plugins.push(path);
        } else if !own.iter().any(|own| own.starts_with(&path)) {
            let walk = walkdir::WalkDir::new(path).max_depth(2).sort_by_file_name();
            let files = walk.into_iter().flatten().map(walkdir::DirEntry::into_path);
            plugins.extend(files.filter(|file| may_be_plugin(file) && !file.is_symlink()));
        }
    }
    plugins
}

/// `x.so`, `x.so.1` and `x.plugin`. The caller opens each, and passes over what is no library.
fn may_be_plugin(path: &Path) -> bool {
    let name = file_name(path);
    name.ends_with(b".so")
        || !name.starts_with(b"lib")
            && name.contains(&b'.')
            && path
                .metadata()
                .is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0)
}

/// Less their first slash.
fn absolute_globs(image: &Image) -> IndexSet<Vec<u8>> {
    let mut globs = IndexSet::new();
    strings::each_end(image, |text| {
        let string = strings::tail(text, LONGEST_PATH, |byte| is_in_path(byte) || byte == b':');
        let entries = string
            .split(|&byte| byte == b':')
            .filter(|entry| entry.starts_with(b"/"));
        globs.extend(
            entries
                .map(templates::relative_glob)
                .filter(|glob| glob.contains(&b'/')),
        );
    });
    globs
}

/// Where an absolute path may start, given less its first slash. A library in `stage/usr/lib` that names
/// /usr/lib/plugins means the folder that was unpacked with it.
fn roots(own: &[PathBuf], way: &[u8], loader: &Loader) -> impl Iterator<Item = PathBuf> {
    let top = path_of(way).iter().next();
    let ancestors = own.iter().flat_map(|library| library.ancestors());
    let staging = ancestors
        .filter(move |it| it.file_name() == top)
        .filter_map(Path::parent)
        .filter(|root| root.parent().is_some());
    staging
        .map(Path::to_owned)
        .chain([loader.rooted(Path::new("/"))])
}
