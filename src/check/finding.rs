//! One thing that `check` reports.

use serde::Serialize;

use crate::name::readable;
use crate::text::Text;

pub(super) const EXAMPLES: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Captured,
    Unique,
    SameSoname,
    MissingLibrary,
    MissingVersion,
    Unresolved,
    PythonVersion,
    MixedBuild,
    SharedRegistry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Fault,
    Warning,
    /// Two releases of a system library under different SONAMEs. It never affects the exit status.
    Note,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub origin: Option<String>,
    /// The file that does not get what it was built for.
    pub library: Text,
    /// What it gets instead, or the name that is missing.
    pub other: Option<Text>,
    pub summary: String,
    /// Symbols, and how many of them are data.
    pub count: usize,
    pub data: usize,
    pub examples: Vec<Text>,
    pub why: String,
    pub when: Vec<String>,
    /// A command, as it can be pasted.
    pub cure: Option<String>,
    pub next: String,
    /// What isolating `library` or `other` would have to take in: symbols, or for a SONAME that name.
    #[serde(skip)]
    pub names: Vec<Vec<u8>>,
}

impl Finding {
    pub(super) fn new(kind: Kind, library: Text, other: Option<Text>) -> Self {
        let severity = if matches!(kind, Kind::MixedBuild | Kind::SharedRegistry) {
            Severity::Warning
        } else {
            Severity::Fault
        };
        Self {
            kind,
            severity,
            origin: None,
            library,
            other,
            summary: String::new(),
            count: 0,
            data: 0,
            examples: Vec::new(),
            why: String::new(),
            when: Vec::new(),
            cure: None,
            next: String::new(),
            names: Vec::new(),
        }
    }

    /// Sets the symbols. The first are the examples.
    pub(super) fn with_symbols(self, names: &[&[u8]]) -> Self {
        let examples = names
            .iter()
            .take(EXAMPLES)
            .map(|name| readable(name))
            .collect();
        Self {
            count: names.len(),
            examples,
            names: names.iter().map(|name| name.to_vec()).collect(),
            ..self
        }
    }

    /// What makes the findings of two scenes one.
    pub fn key(&self) -> (Kind, Severity, Option<String>, Text, Option<Text>) {
        let (mut a, mut b) = (self.library.clone(), self.other.clone());
        if let Some(other) = b
            .as_mut()
            .filter(|other| self.kind == Kind::SharedRegistry && **other < a)
        {
            std::mem::swap(&mut a, other);
        }
        (self.kind, self.severity, self.origin.clone(), a, b)
    }
}
