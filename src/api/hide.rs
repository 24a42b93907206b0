//! The short way to do the main job.

use std::path::{Path, PathBuf};

use super::{Report, on_own_threads};
use crate::command::{Common, Destination, EditJob};
use crate::error::Error;
use crate::plan::{Edit, Isolation, Request};
use crate::progress::Silent;

/// Makes a selection of symbols private to a set of files, as `elfisolate hide` does.
///
/// Each method stands for the flag of its name. Selectors add up, and may repeat. [`Edit::hide`](super::Edit::hide) has all the flags.
#[derive(Debug, Clone)]
#[must_use]
pub struct Hide {
    job: EditJob,
    options: Isolation,
}

impl Hide {
    /// The inputs are one set: libraries, programs, folders, wheels or tarballs.
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let common = Common {
            inputs: inputs
                .into_iter()
                .map(|path| path.as_ref().to_owned())
                .collect(),
            ..Common::default()
        };
        Self {
            job: EditJob {
                command: "hide",
                common,
                ..EditJob::default()
            },
            options: Isolation::default(),
        }
    }

    /// Selects an origin of the catalogue, such as `llvm`.
    pub fn origin(mut self, name: &str) -> Self {
        self.options.select.origins.push(name.into());
        self
    }

    /// Selects a C++ scope (`foo::`) or a C prefix (`ZSTD_`).
    pub fn prefix(mut self, prefix: &str) -> Self {
        self.options.select.prefixes.push(prefix.into());
        self
    }

    /// Selects the needed libraries whose names match, each whole, as private copies.
    pub fn private(mut self, glob: &str) -> Self {
        self.options.select.private.push(glob.into());
        self
    }

    /// Spares the symbols whose raw or demangled names match.
    pub fn keep(mut self, glob: &str) -> Self {
        self.options.select.keep.push(glob.into());
        self
    }

    /// Searches this folder for dependencies, as `LD_LIBRARY_PATH` would have it.
    pub fn library_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.job.common.search.library_path.push(folder.into());
        self
    }

    /// Writes here, and not to `./isolated/`. It is a folder if it is one, ends in `/`, or there are several inputs.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.job.destination = Destination::Path(path.into());
        self
    }

    /// Plans and reports, but writes nothing.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.job.dry_run = dry_run;
        self
    }

    /// Writes and verifies every output, and only then moves them all into place.
    ///
    /// # Errors
    /// If an input cannot be read, nothing is selected, the plan is unsafe, or writing fails. Nothing is then written.
    pub fn run(&self) -> Result<Report, Error> {
        let request = Request {
            edits: vec![Edit::Hide(self.options.clone())],
            ..Request::default()
        };
        let job = EditJob {
            request,
            ..self.job.clone()
        };
        on_own_threads(|| job.run(&Silent)).map(Report::new)
    }
}
