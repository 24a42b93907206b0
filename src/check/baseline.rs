//! Findings that a project has accepted, in a file that it keeps under version control.
//!
//! An entry must still match after a rebuild in another folder. So it holds no path, version or
//! hash, and no count: only what went wrong, and between which libraries.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::File;
use super::finding::{Detail, Finding, Kind, Severity};
use super::problem::Problem;
use crate::error::{Error, Result};
use crate::text::{self, file_name};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    accepted: BTreeSet<Entry>,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    kind: Kind,
    severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<String>,
    files: Vec<String>,
    /// One missing or forbidden name is no excuse for the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    symbol: Option<String>,
}

impl Baseline {
    pub fn of(findings: &[Finding]) -> Self {
        let counted = findings
            .iter()
            .filter(|finding| finding.severity != Severity::Note);
        Self {
            format: FORMAT,
            accepted: counted.flat_map(entries).collect(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::typed::read_typed(path)?;
        let header: Header = parse(path, &text)?;
        if header.format != FORMAT {
            return Err(Error::about(path, Problem::BaselineFormat(header.format)));
        }
        parse(path, &text)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// An accepted fault that has become a warning is still accepted, but not the reverse.
    pub fn accepts(&self, finding: &Finding) -> bool {
        entries(finding).into_iter().all(|entry| {
            self.accepted.contains(&entry) || self.accepted.contains(&entry.into_fault())
        })
    }

    /// How many of its entries no finding calls for.
    pub fn stale_entries(&self, findings: &[Finding]) -> usize {
        let current: BTreeSet<Entry> = findings
            .iter()
            .flat_map(entries)
            .map(Entry::into_fault)
            .collect();
        let accepted = self.accepted.iter().cloned().map(Entry::into_fault);
        accepted.filter(|entry| !current.contains(entry)).count()
    }
}

impl Entry {
    fn into_fault(mut self) -> Self {
        self.severity = Severity::Fault;
        self
    }
}

fn parse<'a, T: Deserialize<'a>>(path: &Path, text: &'a [u8]) -> Result<T> {
    serde_json::from_slice(text)
        .map_err(|error| Error::about(path, Problem::BadBaseline(error.to_string())))
}

fn entries(finding: &Finding) -> Vec<Entry> {
    let mut files = vec![lasting_label(&finding.library)];
    match &finding.detail {
        Detail::MissingLibrary(name) | Detail::BadLibrary { name, .. } => {
            files.push(lasting_name(name))
        }
        Detail::Unresolved(_) => {}
        _ => files.extend(finding.other.as_deref().map(lasting_label)),
    }
    if !finding.is_load_failure() {
        files.sort_unstable();
    }
    let entry = Entry {
        kind: finding.kind(),
        severity: finding.severity,
        origin: finding.origin_name().map(str::to_owned),
        files,
        symbol: None,
    };
    if !matches!(entry.kind, Kind::Unresolved | Kind::ForbiddenExport) {
        // Which namespace most of the names have changes with the code.
        let origin = finding.known_origin().map(str::to_owned);
        return vec![Entry { origin, ..entry }];
    }
    let mut entries = Vec::new();
    for name in &finding.symbols {
        entries.push(Entry {
            symbol: Some(text::show(name).to_string()),
            ..entry.clone()
        });
    }
    entries
}

fn lasting_label(file: &File) -> String {
    let name = lasting_name(file_name(&file.path));
    match &file.distribution {
        Some(distribution) => format!("{}:{name}", distribution.name),
        None => name,
    }
}

/// `libgomp` for `libgomp-a34b3233.so.1.0.0`, and `_core` for `_core.cpython-311-x86_64-linux-gnu.so`.
fn lasting_name(name: &[u8]) -> String {
    let name = text::show(name).to_string();
    let mut stem = name.split('.').next().unwrap_or_default();
    while let Some((start, suffix)) = stem.rsplit_once('-')
        && is_version_or_hash(suffix)
    {
        stem = start;
    }
    stem.to_owned()
}

fn is_version_or_hash(suffix: &str) -> bool {
    suffix.bytes().all(|byte| byte.is_ascii_digit())
        || suffix.len() >= 6 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
}
