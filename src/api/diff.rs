//! `diff`.

use std::path::PathBuf;

use super::{on_own_threads, to_json};
use crate::command::{self, DiffJob};
use crate::error::Error;
use crate::progress::Silent;

/// Compares two files, folders or packages.
///
/// ```
/// # let work = elfisolate_example()?;
/// use elfisolate::{Diff, Edit, Files, Selection};
///
/// Edit::hide(Selection::new().origin("zstd")).run(&Files::new(["libother.so"]))?;
/// let report = Diff::new("libother.so", "isolated/libother.so").run()?;
/// assert!(!report.is_same() && report.has_same_content());
/// assert!(!Diff::new("libother.so", "libapp.so").run()?.has_same_content());
#[doc = include_str!("example.md")]
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Diff(DiffJob);

/// What [`Diff::run`] found.
#[derive(Debug)]
pub struct DiffReport(command::DiffReport);

impl Diff {
    /// The second may be in another form than the first, such as unpacked.
    pub fn new(before: impl Into<PathBuf>, after: impl Into<PathBuf>) -> Self {
        Self(DiffJob {
            before: before.into(),
            after: after.into(),
            ..DiffJob::default()
        })
    }

    /// Lists each symbol that changed, in the JSON.
    pub fn list(mut self) -> Self {
        self.0.list = true;
        self
    }

    /// Looks here first for the libraries that were copied or linked in.
    pub fn library_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.search.library_path.push(folder.into());
        self
    }

    /// # Errors
    /// If either side cannot be read.
    pub fn run(&self) -> Result<DiffReport, Error> {
        on_own_threads(|| self.0.run(&Silent)).map(DiffReport)
    }
}

impl DiffReport {
    /// Whether nothing differs.
    pub fn is_same(&self) -> bool {
        self.0.same
    }

    /// Whether all code and data could be compared, and are the same.
    pub fn has_same_content(&self) -> bool {
        self.0.has_same_content()
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> String {
        to_json(&self.0)
    }
}
