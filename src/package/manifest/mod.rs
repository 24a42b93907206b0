//! The files in which a package lists its own members: what they list, and how they follow an edit.
//!
//! They are the same files whether the package is packed, unpacked or installed. Of an archive they are unpacked
//! with its ELF files, so one piece of code serves all three.

mod conda;
mod deb;
mod dpkg;
mod listing;
mod record;
mod rows;
mod symbols;
mod wheel;

pub(super) use conda::{conda_supplier, is_noarch_python, placeholder};
pub(super) use deb::deb_supplier;
pub(super) use dpkg::{dpkg_dependency, dpkg_root, dpkg_supplier};
pub(super) use listing::{Listing, Manifest, Syntax, read};
pub(super) use record::is_record;
pub(super) use wheel::{SBOM, python_of, wheel_supplier, wheel_tags};

use std::io;
use std::path::{Path, PathBuf};

use super::Form;
use super::revision::Revision;
use super::supplier::Supplier;
use crate::paths;
use crate::text::file_name;
use listing::is_among;
use rows::{Places, Rows};

/// The distributions that are installed or unpacked in a folder. One whose manifest is unreadable owns no file.
pub(super) fn listings(folder: &Path) -> Vec<Listing> {
    let mut listings = conda::installed(folder);
    listings.extend(conda::unpacked(folder));
    listings.extend(deb::unpacked(folder));
    listings.extend(record::listings(folder));
    listings
}

/// Whether `listings` may find any.
pub(super) fn is_site(folder: &Path) -> bool {
    folder.join("conda-meta").is_dir()
        || is_unpacked_package(folder)
        || !record::info_folders(folder).is_empty()
}

/// Whether a folder is a package that has yet to be installed, somewhere else.
pub(super) fn is_unpacked_package(folder: &Path) -> bool {
    is_conda_package(folder) || folder.join(deb::CONTROL).is_file()
}

pub(super) fn is_conda_package(folder: &Path) -> bool {
    folder.join(conda::INDEX).is_file()
}

/// What a folder is, if it is one package that has yet to be installed.
pub(super) fn unpacked_form(folder: &Path) -> Option<Form> {
    if is_conda_package(folder) {
        Some(Form::Conda)
    } else if folder.join(deb::CONTROL).is_file() {
        Some(Form::Deb)
    } else {
        wheel::is_unpacked(folder).then_some(Form::Wheel)
    }
}

/// The file in which such a package describes itself, and what that says.
pub(super) fn own_metadata(root: &Path, form: Form) -> (PathBuf, Option<Supplier>) {
    match form {
        Form::Conda => (root.join(conda::INDEX), conda_supplier(root, &[])),
        Form::Deb => (root.join(deb::CONTROL), deb_supplier(root)),
        _ => (wheel::info_folder(root).join("METADATA"), None),
    }
}

/// The text of that file, with more dependencies.
pub(super) fn add_dependencies(path: &Path, form: Form, new: &[String]) -> io::Result<Vec<u8>> {
    match form {
        Form::Conda => conda::add_dependencies(&read(path)?, new),
        _ => Ok(deb::add_dependencies(&read(path)?, new)),
    }
}

/// Whether a path is that of a manifest, or of other metadata that is read or written.
pub(super) fn is_manifest(path: &Path) -> bool {
    let folder = file_name(paths::folder(path));
    let name = file_name(path);
    match folder {
        b"conda-meta" => name.ends_with(b".json"),
        b"info" => matches!(name, b"index.json" | b"link.json") || is_among(name, conda::MANIFESTS),
        b"DEBIAN" => is_among(name, deb::MANIFESTS),
        b"sboms" => path.ends_with(SBOM),
        _ if folder.ends_with(b".dist-info") => {
            is_among(name, record::MANIFESTS) || matches!(name, b"WHEEL" | b"METADATA")
        }
        _ => name == b"copyright" && paths::folder(paths::folder(path)).ends_with("usr/share/doc"),
    }
}

impl Manifest {
    /// Its text once `revision` is carried out.
    pub fn update(&self, text: &[u8], revision: &Revision) -> io::Result<Vec<u8>> {
        let mut rows = Rows {
            places: Places::new(&self.root),
            revision,
        };
        match self.syntax {
            Syntax::Record => record::update(text, &mut rows),
            Syntax::Signature => Ok(text.to_vec()),
            Syntax::CondaMeta => conda::update_meta(text, &mut rows),
            Syntax::CondaPaths => conda::update_paths(text, &mut rows),
            Syntax::CondaList if self.path.ends_with("files") => {
                Ok(conda::update_list(text, &mut rows, conda::Lists::AllFiles))
            }
            Syntax::CondaList => Ok(conda::update_list(text, &mut rows, conda::Lists::Some)),
            Syntax::CondaPrefixes => Ok(conda::update_prefixes(text, &mut rows)),
            Syntax::DebControl => deb::update_size(text, &self.root, revision),
            Syntax::DebSums => deb::update_sums(text, &mut rows),
            Syntax::DebShlibs => Ok(deb::update_shlibs(text, &self.root, revision)),
            Syntax::DebSymbols => Ok(symbols::update(text, &self.root, revision)),
        }
    }
}
