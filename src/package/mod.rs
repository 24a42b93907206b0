//! Files, folders, wheels and tarballs, opened as one set of ELF files and written back in their own form.
//!
//! Of an archive only the ELF files and the links are unpacked, into a scratch folder. From there on it is a
//! folder like any other, until it is written.

mod archive;
mod folder;
mod inputs;
mod naming;
mod tarball;
mod wheel;

pub use folder::{neighbours, surroundings, write_in_place};
pub use inputs::{Filter, InputFile, Inputs};
pub use naming::{Arrangement, arrange};

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::edit::FileId;
use crate::error::{Context, Result};
use crate::output::Output;
use crate::plan::Setting;
use crate::progress::Progress;

pub struct Package {
    /// As it was typed.
    pub path: PathBuf,
    /// The folder that holds its entries.
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    form: Form,
}

enum Form {
    Folder,
    Wheel,
    Tarball(tarball::Index),
}

pub struct Entry {
    /// Absolute, with no link but perhaps in the last component.
    pub path: PathBuf,
    pub kind: Kind,
    /// The index of the input file that it holds.
    pub file: Option<FileId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Folder,
    Elf,
    File,
    /// Another name for an earlier entry.
    HardLink(usize),
    Link(PathBuf),
    Special,
}

/// The finished file of each member of the plan that changed or was brought in, by index.
pub type Finished = HashMap<FileId, PathBuf>;

impl Package {
    pub fn is_archive(&self) -> bool {
        !matches!(self.form, Form::Folder)
    }

    pub fn setting(&self) -> Setting {
        if self.is_archive() {
            Setting::Archive
        } else {
            Setting::Folder
        }
    }

    pub fn form(&self) -> &'static str {
        match self.form {
            Form::Folder => "folder",
            Form::Wheel => "wheel",
            Form::Tarball(_) => "tarball",
        }
    }

    /// The folders of a wheel, from its root, that pip installs outside of site-packages.
    pub fn islands(&self) -> BTreeSet<PathBuf> {
        let inner = self
            .entries
            .iter()
            .filter(|entry| entry.file.is_some() && matches!(self.form, Form::Wheel));
        inner
            .filter_map(|entry| wheel::scheme_folder(entry.path.strip_prefix(&self.root).ok()?))
            .collect()
    }

    /// A path below `root`, moved below `to`.
    pub fn rebase(&self, path: &Path, to: &Path) -> PathBuf {
        path.strip_prefix(&self.root)
            .map_or(path.to_owned(), |inner| to.iter().chain(inner).collect())
    }

    pub fn label(&self, path: &Path) -> PathBuf {
        self.rebase(path, &self.path)
    }

    /// Stages what changes, to replace the original. Returns warnings.
    pub fn write_in_place(&self, job: &Rewrite) -> Result<Vec<String>> {
        if job.arrangement.is_idle(&self.entries, job.finished) {
            Ok(Vec::new())
        } else if self.is_archive() {
            self.write(job, &crate::paths::resolve(&self.path))
        } else {
            write_in_place(&self.entries, job, true).map(|()| Vec::new())
        }
    }

    /// Stages the whole package at `destination`. Returns warnings.
    pub fn write(&self, job: &Rewrite, destination: &Path) -> Result<Vec<String>> {
        if !self.is_archive() {
            return folder::write(self, job, destination).map(|()| Vec::new());
        }
        let staged = job.output.claim(destination)?;
        let keeps_format = match &self.form {
            Form::Tarball(index) => index.suits(destination),
            _ => true,
        };
        let mut warnings = Vec::new();
        match &self.form {
            _ if keeps_format && job.arrangement.is_idle(&self.entries, job.finished) => {
                std::fs::copy(&self.path, &staged).map(drop)
            }
            Form::Tarball(index) => tarball::write(self, index, job, &staged),
            _ => wheel::write(self, job, &staged, &mut warnings),
        }
        .and_then(|()| {
            crate::output::copy_metadata(
                &std::fs::File::open(&staged)?,
                &self.path,
                &self.path.metadata()?,
                false,
            )
        })
        .at(&crate::paths::for_display(destination), "write it")?;
        Ok(warnings)
    }
}

/// What writing a package takes.
pub struct Rewrite<'a> {
    pub arrangement: &'a Arrangement,
    pub finished: &'a Finished,
    pub output: &'a Output,
    pub progress: &'a dyn Progress,
}
