//! `check`'s report with its findings in words. Its JSON is a promise: fields may be added, never changed.

use indexmap::IndexSet;
use serde::Serialize;

use super::cure::Typing;
use super::wording::Wording;
use crate::check::{Detail, Finding, Kind, Severity};
use crate::command::{CheckJob, CheckReport, SCHEMA};
use crate::name::readable;
use crate::record::Ending;
use crate::remark::Remark;
use crate::text::{Text, show};

pub const EXAMPLES: usize = 3;

#[derive(Serialize)]
pub struct Worded<'a> {
    pub schema: u32,
    pub command: &'static str,
    pub ok: bool,
    pub faults: usize,
    pub warnings: usize,
    /// Load orders.
    pub scenes: usize,
    pub accepted: usize,
    pub run: Option<Run>,
    pub findings: Vec<WordedFinding>,
    pub notes: &'a [Remark],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bindings: Option<&'a [[Text; 3]]>,
}

/// How a command ended.
#[derive(Serialize)]
pub struct Run {
    pub status: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    #[serde(skip)]
    pub ending: Ending,
}

#[derive(Serialize)]
pub struct WordedFinding {
    pub kind: Kind,
    pub severity: Severity,
    /// Findings with one number have one cause.
    pub cause: usize,
    pub origin: Option<String>,
    /// The file that does not get what it was built for.
    pub library: Text,
    /// What it gets instead, or the name that is missing.
    pub other: Option<Text>,
    /// The distributions of `other` and `library`.
    pub packages: IndexSet<Text>,
    pub summary: String,
    /// Symbols, and how many of them are variables.
    pub count: usize,
    pub data: usize,
    pub examples: Vec<Text>,
    pub why: String,
    pub when: IndexSet<String>,
    /// A command, as it can be pasted.
    pub cure: Option<String>,
    pub next: String,
}

impl<'a> Worded<'a> {
    pub fn new(report: &'a CheckReport, job: &CheckJob) -> Self {
        let typing = &Typing {
            common: &job.common,
            opens: &job.opens,
            command: job.rerun.as_ref().map(|rerun| &rerun.command),
        };
        let findings = report.findings.iter();
        Self {
            schema: SCHEMA,
            command: "check",
            ok: report.ok,
            faults: report.count(Severity::Fault),
            warnings: report.count(Severity::Warning),
            scenes: report.load_orders,
            accepted: report.accepted,
            run: report.ending.map(Run::from),
            findings: findings
                .map(|finding| WordedFinding::new(finding, typing))
                .collect(),
            notes: &report.notes,
            bindings: report.bindings.as_deref(),
        }
    }
}

impl From<Ending> for Run {
    fn from(ending: Ending) -> Self {
        let mut run = Self {
            status: None,
            signal: None,
            timed_out: false,
            ending,
        };
        match ending {
            Ending::Exited(status) => run.status = Some(status),
            Ending::Killed(signal) => run.signal = Some(signal),
            Ending::TimedOut(_) => run.timed_out = true,
        }
        run
    }
}

impl WordedFinding {
    pub fn new(finding: &Finding, typing: &Typing) -> Self {
        let Wording { summary, why, next } = Wording::of(finding);
        let cure = finding.cures.first();
        let files = finding.files();
        let packages = files.filter_map(|file| Some(file.distribution.as_ref()?.name.clone()));
        let examples = finding.symbols.iter().take(EXAMPLES);
        Self {
            kind: finding.kind(),
            severity: finding.severity,
            cause: finding.cause,
            origin: finding.origin_name().map(str::to_owned),
            library: show(&finding.library.label),
            other: match &finding.detail {
                Detail::MissingLibrary(name)
                | Detail::BadLibrary { name, .. }
                | Detail::NotFoundByPython { name, .. } => Some(show(name)),
                Detail::MissingFile(path) => Some(show(path)),
                _ => finding.other.as_ref().map(|other| show(&other.label)),
            },
            packages: packages.collect(),
            summary,
            count: finding.symbols.len(),
            data: finding.data,
            examples: examples.map(|name| readable(name)).collect(),
            why,
            when: finding.when.iter().map(ToString::to_string).collect(),
            cure: cure.map(|cure| typing.command_for(cure)),
            next: cure.map_or(next, |cure| typing.next_after(cure)),
        }
    }
}
