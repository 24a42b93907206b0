//! What `inspect` reports. The field names are those of its JSON.

use serde::Serialize;

use crate::command::Facts;
use crate::origin::Evidence;
use crate::text::Text;

#[derive(Debug, Serialize)]
pub struct InspectReport {
    pub(super) schema: u32,
    pub(super) command: &'static str,
    pub files: Vec<Inspection>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub file: Text,
    pub machine: &'static str,
    /// "library" or "program".
    pub kind: &'static str,
    #[serde(flatten)]
    pub facts: Facts,
    pub version_needs: Vec<VersionNeed>,
    pub origins: Vec<OriginRow>,
    /// What the selectors take, if there are any.
    pub selected: Option<Counts>,
    pub hazards: Vec<String>,
    pub next: Option<String>,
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

impl Counts {
    pub(super) fn add(&mut self, is_export: bool) {
        *if is_export {
            &mut self.exports
        } else {
            &mut self.imports
        } += 1;
    }
}
