//! What to read, and where its dependencies are.

use std::path::{Path, PathBuf};

use crate::command::{Common, UsageProblem};
use crate::error::{Error, Result};
use crate::name::Glob;

/// The inputs of a job: libraries, programs, folders or packages. They are one set, so an edit to
/// one is carried to all that refer to it.
///
/// Each method stands for the flag of its name, and may repeat.
#[derive(Debug, Clone)]
#[must_use]
pub struct Files(Common);

impl Files {
    /// At least one path.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let inputs = paths.into_iter().map(|path| path.as_ref().to_owned());
        Self(Common {
            inputs: inputs.collect(),
            ..Common::default()
        })
    }

    /// Searches this folder for dependencies, as `LD_LIBRARY_PATH` would have it.
    pub fn library_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.search.library_path.push(folder.into());
        self
    }

    /// Finds dependencies as if this folder were `/`.
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.search.sysroot = Some(folder.into());
        self
    }

    /// Adds the origins of a TOML file to the catalogue.
    pub fn origins(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.origins.push(file.into());
        self
    }

    /// In a folder or package, takes only the files whose path or name matches.
    pub fn include(mut self, glob: &str) -> Self {
        self.0.filter.include.push(Glob::of_path(glob.as_bytes()));
        self
    }

    /// In a folder or package, passes these files through untouched.
    pub fn exclude(mut self, glob: &str) -> Self {
        self.0.filter.exclude.push(Glob::of_path(glob.as_bytes()));
        self
    }

    pub(super) fn common(&self) -> Result<Common> {
        if self.0.inputs.is_empty() {
            return Err(Error::of(UsageProblem::NoInput));
        }
        Ok(self.0.clone())
    }
}
