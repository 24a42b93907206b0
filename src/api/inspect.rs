//! `inspect`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{Files, Linkage, Selection, on_own_threads, os_string, path, strings, to_json};
use crate::command::{self, InspectJob, Inspection, SymbolRow};
use crate::error::Error;
use crate::progress::Silent;

/// Says whose symbols a file exports and imports, as `elfisolate inspect` does.
///
/// ```
/// # let work = elfisolate_example()?;
/// use elfisolate::{Files, Inspect, Selection};
///
/// let inspect = Inspect::new().select(Selection::new().origin("zstd")).list_symbols();
/// let report = inspect.run(&Files::new(["libother.so"]))?;
/// let file = &report.files()[0];
/// let zstd = file.origins.iter().find(|count| count.origin.as_deref() == Some("zstd"));
/// assert_eq!(zstd.unwrap().exports, 1);
/// assert_eq!(file.symbols[0].name, "ZSTD_versionNumber");
#[doc = include_str!("example.md")]
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Inspect(InspectJob);

/// What [`Inspect::run`] found.
#[derive(Debug)]
pub struct InspectReport {
    report: command::InspectReport,
    files: Vec<InspectedFile>,
}

/// One ELF file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InspectedFile {
    /// For a member of an archive, the archive's path and then the member's.
    pub path: PathBuf,
    /// Such as `x86_64`.
    pub machine: String,
    /// Its names and paths.
    pub linkage: Linkage,
    /// Its symbols, counted by origin.
    pub origins: Vec<OriginCount>,
    /// What could make it clash, a sentence each.
    pub hazards: Vec<String>,
    /// Empty unless [`Inspect::list_symbols`] was asked for.
    pub symbols: Vec<SymbolInfo>,
}

/// The symbols that a file has of one origin.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OriginCount {
    /// `None` for the symbols of no known origin.
    pub origin: Option<String>,
    /// How many it defines.
    pub exports: usize,
    /// How many it takes from others.
    pub imports: usize,
}

/// An export or an import.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SymbolInfo {
    /// As it is in the file.
    pub name: OsString,
    /// `None` for a C name.
    pub demangled: Option<String>,
    /// Otherwise it is an import.
    pub is_export: bool,
    /// Its version node.
    pub version: Option<OsString>,
    /// Its origin, if that is known.
    pub origin: Option<String>,
}

impl Inspect {
    /// Counts the symbols of each origin.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists only these symbols.
    pub fn select(mut self, selection: Selection) -> Self {
        self.0.select = selection.0;
        self
    }

    /// Lists each symbol too, as `--list` does.
    pub fn list_symbols(mut self) -> Self {
        self.0.list = true;
        self
    }

    /// Reads the files, and writes nothing.
    ///
    /// # Errors
    /// If an input cannot be read, or a selector is unusable.
    pub fn run(&self, files: &Files) -> Result<InspectReport, Error> {
        let job = InspectJob {
            common: files.common()?,
            ..self.0.clone()
        };
        let report = on_own_threads(|| job.run(&Silent))?;
        let files = report.files.iter().map(InspectedFile::new).collect();
        Ok(InspectReport { report, files })
    }
}

impl InspectReport {
    /// The inputs' ELF files, in their order.
    pub fn files(&self) -> &[InspectedFile] {
        &self.files
    }

    /// The whole report, as `--json` prints it.
    pub fn to_json(&self) -> String {
        to_json(&self.report)
    }
}

impl InspectedFile {
    fn new(file: &Inspection) -> Self {
        let origins = file.origins.iter().map(|row| OriginCount {
            origin: row.origin.clone(),
            exports: row.counts.exports,
            imports: row.counts.imports,
        });
        Self {
            path: path(&file.file),
            machine: file.machine.into(),
            linkage: Linkage::new(&file.facts),
            origins: origins.collect(),
            hazards: strings(&file.hazards),
            symbols: file.symbols.iter().flatten().map(SymbolInfo::new).collect(),
        }
    }
}

impl SymbolInfo {
    fn new(row: &SymbolRow) -> Self {
        Self {
            name: os_string(&row.name),
            demangled: row.demangled.clone(),
            is_export: row.direction == "export",
            version: row.version.as_ref().map(os_string),
            origin: row.origin.clone(),
        }
    }
}
