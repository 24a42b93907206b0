//! What `inspect` reports. The field names are those of its JSON.

use std::path::PathBuf;

use serde::Serialize;

use crate::command::stub_report::StubReport;
use crate::command::{Common, Facts};
use crate::elf::{Absorbed, Symbol};
use crate::error::Error;
use crate::origin::Evidence;
use crate::remark::Remark;
use crate::text::Text;

#[derive(Debug, Serialize)]
pub struct InspectReport {
    pub(super) schema: u32,
    pub(super) command: &'static str,
    pub files: Vec<Inspection>,
    pub notes: Vec<Remark>,
}

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub file: Text,
    pub machine: &'static str,
    /// "library" or "program".
    pub kind: &'static str,
    #[serde(flatten)]
    pub facts: Facts,
    /// What it opens, if it is a stub.
    pub stub: Option<StubReport>,
    pub version_needs: Vec<VersionNeed>,
    /// The libraries of which it holds a copy.
    pub absorbed: Vec<Absorbed>,
    pub origins: Vec<OriginRow>,
    pub inferred: Vec<InferredRow>,
    /// What the selectors take, if there are any.
    pub selected: Option<Counts>,
    pub hazards: Vec<Hazard>,
    pub next: Option<Suggestion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<SymbolRow>>,
}

#[derive(Debug, Serialize)]
pub struct VersionNeed {
    pub file: Text,
    pub nodes: Vec<Text>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub exports: usize,
    pub imports: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct OriginRow {
    /// `None` is what stays unclassified.
    pub origin: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    /// The exports, by evidence.
    pub owner: usize,
    pub instantiation: usize,
    pub placement: usize,
    pub unique: usize,
    /// The libraries that provide the imports, the busiest first.
    pub providers: Vec<Text>,
}

#[derive(Debug, Serialize)]
pub struct SymbolRow {
    pub name: Text,
    pub demangled: Option<String>,
    /// "export" or "import".
    pub direction: &'static str,
    pub version: Option<Text>,
    pub origin: Option<String>,
    pub evidence: Option<Evidence>,
    pub provider: Option<Text>,
}

/// A namespace or C prefix that unclassified symbols share.
#[derive(Debug, Serialize)]
pub struct InferredRow {
    /// As `--prefix` takes it.
    pub prefix: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug)]
pub enum Hazard {
    Imports {
        origin: String,
        library: Text,
    },
    Exports {
        origin: String,
    },
    /// So many STB_GNU_UNIQUE symbols.
    Unique(usize),
    MissingLibrary(Text),
    Uneditable(Error),
}

#[derive(Debug)]
pub enum InspectNote {
    /// An ELF file of a package that is this, and no dynamically linked one.
    PassedOver(String),
}

/// The `hide` command for an input that bundles these origins.
#[derive(Debug)]
pub struct Suggestion {
    pub origins: Vec<String>,
    pub input: PathBuf,
    /// The flags to repeat.
    pub common: Common,
}

impl Serialize for Hazard {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for Suggestion {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Counts {
    pub(super) fn add(&mut self, symbol: &Symbol) {
        if symbol.is_defined() {
            self.exports += 1;
        } else {
            self.imports += 1;
        }
    }

    pub fn total(self) -> usize {
        self.exports + self.imports
    }
}
