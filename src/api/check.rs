//! `check`, on files. Running a command is left to the command line.

use std::path::PathBuf;

use super::{Files, on_own_threads, path, strings, to_json};
use crate::check;
use crate::command::CheckJob;
use crate::error::Error;
use crate::loader::Mode;
use crate::progress::Silent;
use crate::report::check::{Worded, WordedFinding};

/// Finds clashes between libraries, as `elfisolate check` does. It executes nothing.
///
/// ```
/// # let work = elfisolate_example()?;
/// use elfisolate::{Check, Edit, Files, FindingKind, Selection};
///
/// // libother.so has a zstd of its own, which would capture libapp.so's calls.
/// let report = Check::new().run(&Files::new(["libapp.so", "libother.so"]))?;
/// assert_eq!(report.findings()[0].kind, FindingKind::Captured);
/// assert_eq!(report.findings()[0].origin.as_deref(), Some("zstd"));
///
/// Edit::hide(Selection::new().origin("zstd")).in_place().run(&Files::new(["libother.so"]))?;
/// let report = Check::new().strict().run(&Files::new(["libapp.so", "libother.so"]))?;
/// assert!(report.is_ok());
#[doc = include_str!("example.md")]
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Check {
    opens: Vec<(PathBuf, Mode)>,
    strict: bool,
    forbidden: Vec<String>,
    baseline: Option<PathBuf>,
}

/// How a library is opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// `RTLD_LOCAL`.
    Local,
    /// `RTLD_GLOBAL`.
    Global,
    /// `RTLD_DEEPBIND`.
    DeepBind,
}

/// What [`Check::run`] found.
#[derive(Debug, Clone)]
pub struct CheckReport {
    is_ok: bool,
    findings: Vec<Finding>,
    json: String,
}

/// One thing that is wrong, or may be.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What happens.
    pub kind: FindingKind,
    /// How sure it is to do harm.
    pub severity: Severity,
    /// Whose symbols it is about, if that is known or can be inferred.
    pub origin: Option<String>,
    /// The file that does not get what it was built for.
    pub library: PathBuf,
    /// What it gets instead, or the name that is missing.
    pub other: Option<PathBuf>,
    /// One sentence.
    pub summary: String,
    /// The number of symbols.
    pub count: usize,
    /// A few of them, demangled.
    pub examples: Vec<String>,
    /// A command line that cures it, if any edit can.
    pub cure: Option<String>,
}

/// The kinds of finding. The manual's page on `check` describes each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// An input exports an origin that was forbidden.
    ForbiddenExport,
    /// A reference binds elsewhere than it would with its library alone.
    Captured,
    /// STB_GNU_UNIQUE symbols are shared across scopes.
    Unique,
    /// A library gets another file than its own of that SONAME.
    SameSoname,
    /// A library takes the place of functions of the C++ runtime.
    RuntimeCaptured,
    /// A needed library is not found.
    MissingLibrary,
    /// A library lacks a needed version.
    MissingVersion,
    /// An import has no definition.
    Unresolved,
    /// The loader would refuse the file.
    Unloadable,
    /// A recorded command lacked a data file of a package.
    MissingFile,
    /// A module is for another Python.
    PythonVersion,
    /// The process has two C++ or OpenMP runtimes.
    SecondRuntime,
    /// A dependency comes from elsewhere, while another lies beside its user.
    MixedBuild,
    /// Two users register options in one libLLVM.
    SharedRegistry,
    /// A file of a wheel needs more than its platform tag allows.
    PlatformTag,
}

/// How a finding counts towards [`CheckReport::is_ok`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// Always.
    Fault,
    /// Only with [`Check::strict`].
    Warning,
    /// Never.
    Note,
}

impl Check {
    /// Checks a program's start-up, or libraries in any order and scope.
    pub fn new() -> Self {
        Self::default()
    }

    /// Then opens this library, after those of earlier calls.
    pub fn open(mut self, library: impl Into<PathBuf>, scope: Scope) -> Self {
        let mode = match scope {
            Scope::Local => Mode::Local,
            Scope::Global => Mode::Global,
            Scope::DeepBind => Mode::Deep,
        };
        self.opens.push((library.into(), mode));
        self
    }

    /// Counts a warning as a failure too.
    pub fn strict(mut self) -> Self {
        self.strict = true;
        self
    }

    /// Makes it a fault to export any of this origin, namespace or C prefix.
    pub fn forbid_exports(mut self, origin: &str) -> Self {
        self.forbidden.push(origin.into());
        self
    }

    /// Accepts the findings that `elfisolate check --write-baseline` has listed in this file.
    pub fn baseline(mut self, file: impl Into<PathBuf>) -> Self {
        self.baseline = Some(file.into());
        self
    }

    /// A clash is no error: see [`CheckReport::is_ok`].
    ///
    /// # Errors
    /// If an input cannot be read, or there is nothing to check.
    pub fn run(&self, files: &Files) -> Result<CheckReport, Error> {
        let job = CheckJob {
            common: files.common()?,
            opens: self.opens.clone(),
            strict: self.strict,
            forbidden: self.forbidden.clone(),
            baseline: self.baseline.clone(),
            ..CheckJob::default()
        };
        on_own_threads(|| {
            let report = job.run(&Silent)?;
            let worded = Worded::new(&report, &job);
            Ok(CheckReport {
                is_ok: report.ok,
                findings: worded.findings.iter().map(Finding::new).collect(),
                json: to_json(&worded),
            })
        })
    }
}

impl CheckReport {
    /// Whether the command would exit 0.
    pub fn is_ok(&self) -> bool {
        self.is_ok
    }

    /// The gravest come first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The whole report, as `--json` prints it.
    pub fn to_json(&self) -> String {
        self.json.clone()
    }
}

impl Finding {
    fn new(finding: &WordedFinding) -> Self {
        Self {
            kind: FindingKind::new(finding.kind),
            severity: match finding.severity {
                check::Severity::Fault => Severity::Fault,
                check::Severity::Warning => Severity::Warning,
                check::Severity::Note => Severity::Note,
            },
            origin: finding.origin.clone(),
            library: path(&finding.library),
            other: finding.other.as_ref().map(path),
            summary: finding.summary.clone(),
            count: finding.count,
            examples: strings(&finding.examples),
            cure: finding.cure.clone(),
        }
    }
}

impl FindingKind {
    fn new(kind: check::Kind) -> Self {
        match kind {
            check::Kind::ForbiddenExport => Self::ForbiddenExport,
            check::Kind::Captured => Self::Captured,
            check::Kind::Unique => Self::Unique,
            check::Kind::SameSoname => Self::SameSoname,
            check::Kind::RuntimeCaptured => Self::RuntimeCaptured,
            check::Kind::MissingLibrary => Self::MissingLibrary,
            check::Kind::MissingVersion => Self::MissingVersion,
            check::Kind::Unresolved => Self::Unresolved,
            check::Kind::Unloadable => Self::Unloadable,
            check::Kind::MissingFile => Self::MissingFile,
            check::Kind::PythonVersion => Self::PythonVersion,
            check::Kind::SecondRuntime => Self::SecondRuntime,
            check::Kind::MixedBuild => Self::MixedBuild,
            check::Kind::SharedRegistry => Self::SharedRegistry,
            check::Kind::PlatformTag => Self::PlatformTag,
        }
    }
}
