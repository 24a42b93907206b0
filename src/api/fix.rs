//! `fix`, on files.

use std::path::PathBuf;

use super::report::Report;
use super::{Files, on_own_threads};
use crate::command::{Destination, EditJob, Settled};
use crate::error::Error;
use crate::progress::Silent;
use crate::report::check::{cure_or_explain, describe_cure};

/// Makes every edit that [`Check`](super::Check) suggests. Copies go to `./isolated/` unless you say otherwise.
///
/// ```
/// # let work = elfisolate_example()?;
/// use elfisolate::{Check, Files, Fix, Undo};
///
/// let files = Files::new(["libapp.so", "libother.so"]);
/// let is_clean = || Check::new().strict().run(&files).map(|report| report.is_ok());
/// assert!(!is_clean()?);
/// assert!(Fix::new().in_place().run(&files)?.cures()[0].contains("zstd"));
/// assert!(is_clean()?);
///
/// assert!(Undo::new(".").run()?.held().is_empty());
/// assert!(!is_clean()?);
#[doc = include_str!("example.md")]
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Fix(EditJob);

/// What [`Fix::run`] did.
#[derive(Debug)]
pub struct FixReport {
    cures: Vec<String>,
    edits: Vec<Report>,
}

impl Fix {
    /// With the command line's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes here. It is a folder if it is one, ends in `/`, or there are several inputs.
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.destination = Destination::Path(path.into());
        self
    }

    /// Replaces the inputs, and keeps the originals for [`Undo`](super::Undo).
    pub fn in_place(mut self) -> Self {
        self.0.destination = Destination::InPlace;
        self
    }

    /// Plans, proves and reports, but writes nothing.
    pub fn dry_run(mut self) -> Self {
        self.0.dry_run = true;
        self
    }

    /// # Errors
    /// If there is nothing to cure, or a fault would stay. Nothing is then changed.
    pub fn run(&self, files: &Files) -> Result<FixReport, Error> {
        let job = EditJob {
            command: "fix",
            common: files.common()?,
            ..self.0.clone()
        };
        on_own_threads(|| {
            let Settled { cured, reports, .. } = cure_or_explain(job, &Silent)?;
            let cures = cured.iter().map(|it| describe_cure(&it.cure)).collect();
            let edits = reports.into_iter().map(Report::new).collect();
            Ok(FixReport { cures, edits })
        })
    }
}

impl FixReport {
    /// Each in a phrase, such as "hide llvm in triton".
    pub fn cures(&self) -> &[String] {
        &self.cures
    }

    /// The edit, and any more that the check of its result called for.
    pub fn edits(&self) -> &[Report] {
        &self.edits
    }
}
