//! A data file that a package lacks. hipBLASLt says that it cannot read TensileLibrary.dat, and
//! crashes, while the folder holds one such file for each of some other GPUs.
//!
//! Commands print and try many paths that lead nowhere. One counts only if it lies within a package
//! that was loaded, and of those that were merely tried, only the last.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checker::Checker;
use super::files::File;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::nearest::common_prefix;
use super::symptoms::Symptoms;
use crate::package::is_systems_place;
use crate::paths;
use crate::record::Ending;
use crate::text::{file_name, path_of};

/// A traceback or an assertion names sources that were never installed, and Python tries its cache.
const NO_DATA: [&str; 11] = [
    "c", "cc", "cpp", "h", "hpp", "pxd", "pxi", "py", "pyc", "pyx", "rs",
];

pub(super) fn find(checker: &Checker, symptoms: &Symptoms) -> Option<Finding> {
    let loaded = symptoms.crash.iter().chain(symptoms.loaded.iter().rev());
    let mut loaded: Vec<Arc<File>> = loaded.cloned().collect();
    loaded.retain(|file| !checker.catalogue.is_runtime_library(&file.image));

    let printed = symptoms.printed_paths();
    let (spelled, path, owner) = printed
        .iter()
        .chain(symptoms.absent.iter().rev())
        .find_map(|spelled| {
            let path = paths::resolve(spelled);
            // Python looks for a file `<string>` as it prints a traceback.
            if file_name(&path).starts_with(b"<") {
                return None;
            }
            let is_data = !NO_DATA
                .iter()
                .any(|kind| path.extension().is_some_and(|own| own == *kind));
            let is_library = || {
                symptoms
                    .refusals
                    .iter()
                    .any(|it| file_name(path_of(&it.name)) == file_name(&path))
            };
            if !is_data || path.try_exists().unwrap_or(true) || is_library() {
                return None;
            }
            owner(&path, &loaded).map(|owner| (spelled, path, owner))
        })?;
    let alike = alike(&path, owner);
    let detail = Detail::MissingFile(paths::for_display(&path));
    let mut finding = Finding::new(detail, Confidence::Certain, owner);
    let is_printed = printed.contains(spelled);
    if !is_printed {
        // OpenSSL tries its configuration file in every process. Qt does too, and if it aborts, it says why.
        let has_given_reason =
            symptoms.ending == Ending::Killed(libc::SIGABRT) && !symptoms.output.is_empty();
        let is_suspect = !alike.is_empty()
            || symptoms.ending.is_violent() && symptoms.point_at(owner) && !has_given_reason;
        finding.confidence = if is_suspect {
            Confidence::Likely
        } else {
            Confidence::Remote
        };
    }
    finding.alike = alike;
    Some(finding)
}

fn nearest_folder(path: &Path) -> &Path {
    path.ancestors()
        .find(|folder| folder.is_dir())
        .unwrap_or(path)
}

/// Of the loaded files whose package holds the path, the nearest to it.
fn owner<'a>(path: &Path, loaded: &'a [Arc<File>]) -> Option<&'a Arc<File>> {
    let folder = nearest_folder(path);
    let mut lists_it = foldhash::HashMap::default();
    let owners = loaded.iter().filter(|file| {
        let home = paths::folder(&file.path);
        if let Some(own) = &file.distribution {
            // All of a conda prefix shares these, and Python tries lib/python312.zip at each start.
            let is_shared = ["", "lib", "bin"]
                .iter()
                .any(|name| folder == own.root.join(name));
            return !is_shared
                && *lists_it.entry(own.id).or_insert_with(|| {
                    folder.starts_with(&own.root)
                        && own.files.iter().any(|listed| listed.starts_with(folder))
                });
        }
        // /usr/lib holds everybody's folders, and libhipblaslt's is called hipblaslt.
        let Some(below) = path
            .strip_prefix(home)
            .ok()
            .and_then(|way| way.iter().next())
        else {
            return false;
        };
        let is_namesake = file.image.stem().strip_prefix(b"lib") == Some(below.as_encoded_bytes());
        is_namesake
            || !file.image.is_program()
                && !is_systems_place(home)
                && std::env::current_dir().is_ok_and(|here| here != folder)
    });
    owners.min_by_key(|file| Reverse(paths::shared_components(&file.path, path)))
}

/// The files there whose names start alike, and those of the very name elsewhere in the package.
fn alike(path: &Path, owner: &File) -> Vec<PathBuf> {
    let name = file_name(path);
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or_default();
    let mut alike = paths::children(nearest_folder(path));
    alike.retain(|other| 2 * common_prefix(file_name(other), name) > stem.len());
    alike.sort_by_key(|other| Reverse(common_prefix(file_name(other), name)));
    let listed = owner.distribution.iter().flat_map(|own| &own.files);
    alike.extend(
        listed
            .filter(|other| file_name(other) == name && other.exists())
            .cloned(),
    );
    alike
        .iter()
        .map(|other| paths::for_display(other))
        .collect()
}
