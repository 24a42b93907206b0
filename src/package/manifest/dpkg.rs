//! dpkg's database, in `var/lib/dpkg` of the root that holds a file. It is only ever read.

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::deb;
use super::listing::read;
use super::rows::lines;
use crate::package::supplier::Supplier;
use crate::paths;
use crate::text::{bytes_of, file_name};

const DATABASE: &str = "var/lib/dpkg";

fn root_of(path: &Path) -> Option<&Path> {
    (path.ancestors()).find(|root| root.join(DATABASE).join("status").is_file())
}

/// Each package has some, as `libz3-4:amd64.shlibs`. Those of libraries come first.
fn control_files(root: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = paths::children(&root.join(DATABASE).join("info"));
    files.retain(|path| path.extension().is_some_and(|it| it == extension));
    files.sort_by_key(|path| !file_name(path).starts_with(b"lib"));
    files
}

/// The list of the package that installed this file, whose path has no links.
fn list_with(root: &Path, file: &Path) -> Option<PathBuf> {
    let inner = file.strip_prefix(root).ok()?;
    let is_packaged = ["usr", "lib", "lib32", "lib64", "opt"].map(|top| inner.starts_with(top));
    if !is_packaged.contains(&true) {
        return None;
    }
    // With /lib a link to /usr/lib, a package may list either.
    let spellings = [inner, inner.strip_prefix("usr").unwrap_or(inner)];
    let spellings = spellings.map(|path| [b"\n/", bytes_of(path), b"\n"].concat());
    control_files(root, "list").into_iter().find(|list| {
        let text = read(list).unwrap_or_default();
        spellings
            .iter()
            .any(|line| memmem::find(&text, line).is_some())
    })
}

pub fn dpkg_supplier(file: &Path) -> Option<Supplier> {
    let file = paths::resolve(file);
    let root = root_of(&file)?;
    let list = list_with(root, &file)?;
    let name = list.file_stem()?.to_str()?.split(':').next()?;
    let status = read(&root.join(DATABASE).join("status")).ok()?;
    let heading = format!("Package: {name}\n");
    let mut starts = memmem::find_iter(&status, &heading);
    let rest = &status[starts.find(|&at| at == 0 || status[at - 1] == b'\n')?..];
    deb::described(
        &rest[..memmem::find(rest, b"\n\n").unwrap_or(rest.len())],
        root,
    )
}

/// The root in which dpkg has installed a file.
pub fn dpkg_root(file: &Path) -> Option<PathBuf> {
    dpkg_supplier(file).and(root_of(file).map(Path::to_owned))
}

/// What dpkg-shlibdeps would have a user of this library depend on. `near` is the library, or else a file of its root.
pub fn dpkg_dependency(near: &Path, soname: &[u8]) -> Option<String> {
    let start = [&deb::name_and_version(soname)?.join(&b' ')[..], b" "].concat();
    let near = paths::resolve(near);
    let root = root_of(&near)?;
    // The owner comes first: lib32stdc++6 and libstdc++6-arm64-cross have a libstdc++.so.6 too.
    let owners = list_with(root, &near).map(|list| list.with_extension("shlibs"));
    let mut files = owners.into_iter().chain(control_files(root, "shlibs"));
    files.find_map(|path| {
        let text = read(&path).ok()?;
        let dependency = lines(&text).find_map(|(line, _)| line.strip_prefix(&start[..]))?;
        Some(String::from_utf8_lossy(dependency.trim_ascii()).into_owned())
    })
}
