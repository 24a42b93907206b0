//! The three parts of a finding's words, and what they call a file.

use crate::check::{File, Finding};
use crate::text::{Text, file_name, show};

pub struct Wording {
    pub summary: String,
    pub why: String,
    /// For a finding that has no cure.
    pub next: String,
}

pub fn name_of(file: &File) -> Text {
    show(file_name(&file.label))
}

pub fn name_of_other(finding: &Finding) -> Text {
    finding.other.as_deref().map(name_of).unwrap_or_default()
}

/// Its package, if it has one.
pub fn party_name(file: &File) -> Text {
    match &file.distribution {
        Some(distribution) => distribution.name.clone(),
        None => name_of(file),
    }
}

impl Wording {
    pub(super) fn new(
        summary: impl Into<String>,
        why: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self {
            summary: summary.into(),
            why: why.into(),
            next: next.into(),
        }
    }
}
