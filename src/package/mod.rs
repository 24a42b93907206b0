//! Files, folders and archives, opened as one set of ELF files and written back in their own form.
//!
//! `inputs` finds the ELF files. Once there is a plan, `naming` says what each member will be called, and `texts`
//! which text files follow. `gains` and `credits` keep its metadata true of what is copied in.
//! With the finished files that makes a `revision`, which each `manifest` records and each
//! `format` writes.

mod arranging;
mod code;
mod content;
mod credits;
mod depends;
mod distribution;
mod entry;
mod exports;
mod form;
mod format;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gains;
mod inputs;
mod installation;
mod layout;
mod links;
mod manifest;
mod naming;
mod needs;
mod originals;
mod outward;
mod placeholders;
mod platform;
mod prefixes;
mod problem;
mod recording;
mod revision;
mod siblings;
mod staging;
mod supplier;
mod surroundings;
mod texts;
mod tree;
mod users;

pub use crate::name::Filter;
pub use arranging::{Arranging, Depth};
pub use content::sha256_of;
pub use credits::record_absorbed;
pub use distribution::{Distribution, Distributions, sites_above};
pub use entry::{Entries, Entry, EntryId, Kind};
pub use form::Form;
pub use inputs::{InputFile, Inputs, Passed};
pub use links::hops;
pub use naming::Arrangement;
pub use outward::{Places, Reach, conda_cache_in, is_systems_place, refuse_borrowed};
pub use platform::{Breach, Platform};
pub use problem::{Gain, PackageNote, PackageProblem, PackageWarning};
pub use revision::{Finished, Revision, Times};
pub use staging::Staging;
pub use surroundings::{neighbours, surroundings};
pub use tree::write_in_place;

use std::path::{Path, PathBuf};

use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::paths;
use crate::remark::Remark;
use crate::world::Setting;
use format::Extension;
use installation::Installation;
use texts::Mentions;

pub struct Package {
    /// As it was typed.
    pub path: PathBuf,
    /// The folder that holds its entries.
    pub root: PathBuf,
    pub entries: Entries,
    pub form: Form,
    /// Where the loader sees it, if its installer moves files.
    pub installation: Option<Installation>,
    /// Those of its tar streams, which cannot be searched later without reading them all again.
    streamed: Mentions,
    format: Box<dyn Format>,
}

/// The container that a package came in. `format` has one for each kind.
trait Format: Send + Sync {
    /// Whether it can be written under a name with this extension.
    fn writes(&self, extension: Extension) -> bool;

    /// The names of libraries that its text files hold.
    fn mentions(&self, package: &Package) -> Mentions {
        package.streamed.clone()
    }

    /// A member that was left in the archive, if the format can reach it without reading all before it.
    fn read_packed(&self, _id: EntryId) -> Option<Vec<u8>> {
        None
    }

    /// Slow work that needs no manifest, and so can go on while those are computed.
    fn prepare(&self, _job: &Writing) -> Result<()> {
        Ok(())
    }

    /// Stages the whole package. Returns warnings.
    fn write(&self, job: &Writing) -> Result<Vec<Remark>>;
}

struct Writing<'a> {
    pub package: &'a Package,
    pub revision: &'a Revision,
    pub destination: &'a Path,
    pub staging: &'a Staging<'a>,
}

impl Package {
    pub fn is_archive(&self) -> bool {
        self.form != Form::Folder
    }

    /// The bytes of a member of a wheel or a zip file.
    pub fn read_packed(&self, id: EntryId) -> Option<Vec<u8>> {
        self.format.read_packed(id)
    }

    /// Whether it will be installed somewhere else, so that no path may lead out of it to this machine's files.
    pub fn is_shipped(&self) -> bool {
        self.is_archive() || manifest::is_unpacked_package(&self.root)
    }

    /// `Wheel`, `Conda` or `Deb`, if it is one that has yet to be installed, packed or not.
    fn shipped_as(&self) -> Option<Form> {
        match self.form {
            Form::Folder => manifest::unpacked_form(&self.root),
            form => form.is_one_distribution().then_some(form),
        }
    }

    /// pip would install a wheel's link as a text file.
    fn has_links(&self) -> bool {
        self.shipped_as() != Some(Form::Wheel)
    }

    /// Whether the loader sees it in a temporary folder, which does not move with the output.
    pub fn is_in_scratch(&self) -> bool {
        self.is_archive() || self.installation.is_some()
    }

    pub fn setting(&self) -> Setting {
        if self.is_in_scratch() {
            Setting::Archive
        } else {
            Setting::Folder
        }
    }

    /// The folder in which the loader sees it.
    pub fn seen_root(&self) -> &Path {
        (self.installation.as_ref()).map_or(&self.root, |installation| &installation.prefix)
    }

    pub fn roots(&self) -> [&Path; 2] {
        [&self.root, self.seen_root()]
    }

    /// Where the loader sees a path below `root`, once the package is at `home`.
    pub fn planned(&self, path: &Path, home: &Path) -> PathBuf {
        match &self.installation {
            Some(installation) => installation.place(self.inner(path)),
            None => self.rebase(path, home),
        }
    }

    /// Where the loader sees it now.
    pub fn seen(&self, path: &Path) -> PathBuf {
        self.planned(path, &self.root)
    }

    fn inner<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// A path below `root`, moved below `to`.
    pub fn rebase(&self, path: &Path, to: &Path) -> PathBuf {
        match path.strip_prefix(&self.root) {
            Ok(inner) => to.iter().chain(inner).collect(),
            Err(_) => path.to_owned(),
        }
    }

    /// The symbolic links that lead to an input file.
    pub fn links_to_files(&self) -> Vec<(FileId, &Path)> {
        let links = links::Links::new(&self.entries, Some(&self.root));
        let entries = self
            .entries
            .iter_enumerated()
            .filter(|(_, entry)| matches!(entry.kind, Kind::Link(_)));
        entries
            .filter_map(|(id, entry)| Some((links.file_behind(id)?, &*entry.path)))
            .collect()
    }

    pub fn label(&self, path: &Path) -> PathBuf {
        let installed = self.installation.as_ref();
        let packed = installed.and_then(|installation| installation.entry_of(path));
        self.rebase(packed.unwrap_or(path), &self.path)
    }

    /// Refuses an output whose name promises another format.
    pub fn check_name(&self, destination: &Path) -> Result<()> {
        match Extension::asked(&self.path, destination) {
            Some(extension) if !self.format.writes(extension) => Err(Error::about(
                &paths::for_display(destination),
                PackageProblem::WrongExtension(Some(self.form)),
            )),
            _ => Ok(()),
        }
    }

    /// Stages the whole package at `destination`. Returns warnings.
    pub fn write(
        &self,
        revision: &Revision,
        destination: &Path,
        staging: &Staging,
    ) -> Result<Vec<Remark>> {
        let job = Writing {
            package: self,
            revision,
            destination,
            staging,
        };
        let (prepared, completed) = rayon::join(
            || self.format.prepare(&job),
            || revision.with_manifests(staging.distributions, Some(self)),
        );
        prepared?;
        let (revision, mut warnings) = completed?;
        warnings.extend(self.format.write(&Writing {
            revision: &revision,
            ..job
        })?);
        Ok(warnings)
    }
}

/// Refuses to give an ELF file the name of an archive.
pub fn check_name_of_file(input: &Path, destination: &Path) -> Result<()> {
    if Extension::asked(input, destination).is_none() {
        return Ok(());
    }
    let shown = paths::for_display(destination);
    Err(Error::about(&shown, PackageProblem::WrongExtension(None)))
}

/// What to call a path of a package, or one among files that were named alone.
fn label(package: Option<&Package>, path: &Path) -> PathBuf {
    match package {
        Some(package) => package.label(path),
        None => paths::for_display(path),
    }
}
