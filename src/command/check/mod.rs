//! `check`: from the command line to load orders, and from those to findings.

mod orders;
mod traced;

pub(super) use orders::Typed;
pub use traced::Observation;

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Common;
use super::destination::{Destination, Target};
use super::rerun::Rerun;
use crate::check::{self, Baseline, Checker, Files, Finding, Note, Problem, Severity};
use crate::error::{Context, Error, Result};
use crate::loader::{Loader, Mode};
use crate::origin::Catalogue;
use crate::output::{self, Output};
use crate::package::Inputs;
use crate::paths;
use crate::progress::Progress;
use crate::record::Ending;
use crate::remark::Remark;
use crate::text::Text;
use crate::world::{Lookups, Seen, World};

#[derive(Debug, Default)]
pub struct CheckJob {
    pub common: Common,
    /// What is then opened, in order.
    pub opens: Vec<(PathBuf, Mode)>,
    /// A command to trace, in place of inputs.
    pub rerun: Option<Rerun>,
    pub strict: bool,
    pub with_bindings: bool,
    /// Origins that no input may export.
    pub forbidden: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub new_baseline: Option<PathBuf>,
}

#[derive(Default)]
pub struct CheckReport {
    /// Whether the exit status is 0.
    pub ok: bool,
    pub load_orders: usize,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// How many more the baseline accepts.
    pub accepted: usize,
    pub ending: Option<Ending>,
    /// Each is requester, provider and symbol.
    pub bindings: Option<Vec<[Text; 3]>>,
    pub notes: Vec<Remark>,
}

impl CheckReport {
    pub fn count(&self, severity: Severity) -> usize {
        let findings = self.findings.iter();
        findings
            .filter(|finding| finding.severity == severity)
            .count()
    }
}

impl CheckJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<CheckReport> {
        // Before the work: a mistyped path should not cost a run of the user's command.
        let mut baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let mut report = match &self.rerun {
            Some(rerun) => {
                let seen = rerun.observe(&self.common)?;
                CheckReport {
                    load_orders: seen.load_orders,
                    findings: seen.findings,
                    ending: Some(seen.ending),
                    notes: seen.notes,
                    ..CheckReport::default()
                }
            }
            None => self.examine_inputs(progress)?,
        };
        if let Some(path) = &self.new_baseline {
            let new = baseline.insert(Baseline::of(&report.findings));
            write_whole(path, new.to_json().as_bytes())?;
            report
                .notes
                .push(Remark::about(path, Note::BaselineWritten));
        }
        if let Some(baseline) = &baseline {
            apply(baseline, &mut report);
        }
        let has_failed = report.ending.is_some_and(|ending| !ending.is_success());
        let is_doubtful = self.strict && report.count(Severity::Warning) > 0;
        report.ok = report.count(Severity::Fault) == 0 && !has_failed && !is_doubtful;
        Ok(report)
    }

    fn examine_inputs(&self, progress: &dyn Progress) -> Result<CheckReport> {
        let catalogue = Catalogue::load(&self.common.origins)?;
        let loader = Loader::new(&self.common.search)?;
        let inputs = Inputs::open(&self.common.inputs, &self.common.filter, &[], progress)?;
        inputs.introduce_to(&loader);
        let mut typed = Typed::new(inputs);
        for (path, mode) in &self.opens {
            typed.open(path, *mode, &loader, &self.common.filter, progress)?;
        }
        let orders = typed.load_orders(&loader)?;
        let Some(first) = orders.first() else {
            let opened = self.opens.iter().map(|(path, _)| path);
            let path = self.common.inputs.iter().chain(opened).next();
            let path = path.cloned().unwrap_or_default();
            return Err(Error::about(&path, Problem::NothingToCheck));
        };
        let checker = Checker::new(&loader, &catalogue, Files::of(typed.all_inputs()));
        let mut forbidden = Vec::new();
        for inputs in typed.all_inputs() {
            forbidden.extend(check::untrue_tags(&checker, inputs));
        }
        for inputs in typed.all_inputs().filter(|_| !self.forbidden.is_empty()) {
            let set = Target::new(&Destination::InPlace, &[])?.set(inputs, true);
            let (loader, seen) = (set.loader(&loader), Seen::default());
            let lookups = Lookups::new(&catalogue, inputs, &seen);
            let world = World::new(&set, &loader, &lookups)?;
            for origin in &self.forbidden {
                forbidden.extend(check::forbidden_exports(&checker, &world, origin)?);
            }
        }
        let bindings = self.with_bindings.then(|| checker.bindings(first));
        Ok(CheckReport {
            load_orders: orders.len(),
            findings: checker.findings(&orders, forbidden)?,
            bindings: bindings.transpose()?,
            ..CheckReport::default()
        })
    }
}

fn apply(baseline: &Baseline, report: &mut CheckReport) {
    let stale = baseline.stale_entries(&report.findings);
    if stale > 0 {
        report.notes.push(Remark::of(Note::StaleBaseline(stale)));
    }
    let all = report.findings.len();
    report.findings.retain(|finding| !baseline.accepts(finding));
    report.accepted = all - report.findings.len();
}

/// Refuses to replace anything but a baseline: `--write-baseline *.so` is an easy slip.
fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_filled = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    if is_filled && Baseline::read(path).is_err() {
        return Err(Error::about(path, Problem::NotABaseline));
    }
    let destination = paths::resolve(path);
    let folders = [paths::folder(&destination).to_owned()];
    output::recover(&folders)?;
    let output = Output::new(&folders, false)?;
    let file = std::fs::File::create(output.claim(&destination)?);
    file.and_then(|mut file| file.write_all(bytes))
        .at(path, "write it")?;
    output.commit(&[])
}
