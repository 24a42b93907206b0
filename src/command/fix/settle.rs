//! The result of `fix INPUT...` is checked as a whole, and cured again while its faults decrease.
//!
//! Each cure was planned for one pair of libraries, and a library that is found at last may bring a
//! clash of its own. If a fault stays, an edit in place is undone. Copies cannot be taken back once
//! they have replaced earlier ones, so they are first made in a temporary folder.

use std::path::PathBuf;

use super::cured::Cured;
use super::plan::{Aim, FixJob, FixPlan, FixProblem};
use crate::check::Finding;
use crate::command::{Destination, EditJob, EditReport};
use crate::error::{Context, Error, Result};
use crate::output::{Scratch, undo};
use crate::progress::{Progress, Silent};
use crate::text::{path_of, show};

pub struct Settled {
    pub report: EditReport,
    /// What the check of the result called for.
    pub further: Vec<(Vec<Cured>, EditReport)>,
    /// The faults of the result. With any, nothing is changed, unless by `--force`.
    pub left: Vec<Finding>,
}

impl FixPlan {
    pub fn apply(&self, progress: &dyn Progress) -> Result<Settled> {
        let job = &self.job;
        if self.cured.is_empty() && !job.request.allow_empty {
            let supposed = self.supposed;
            return Err(Error::refused(
                &job.common.inputs[0],
                FixProblem::NothingToCure { supposed },
            ));
        }
        if job.dry_run || self.cured.is_empty() {
            return job.run(progress).map(Settled::new);
        }
        if matches!(job.destination, Destination::InPlace) {
            return settle(job, Aim::Faults, progress);
        }
        if job.request.risks.force {
            return settle(job, Aim::ClashesOfCopies, progress);
        }
        let scratch = Scratch::new()?;
        let folder = scratch.spare_path();
        std::fs::create_dir(&folder).at(&folder, "create it")?;
        let rehearsal = EditJob {
            destination: Destination::Path(folder),
            ..job.clone()
        };
        // The real run words a refusal with the real paths.
        match settle(&rehearsal, Aim::ClashesOfCopies, &Silent) {
            Ok(settled) if !settled.left.is_empty() => Ok(settled),
            Ok(settled) if settled.further.is_empty() => job.run(progress).map(Settled::new),
            _ => settle(job, Aim::ClashesOfCopies, progress),
        }
    }
}

impl Settled {
    fn new(report: EditReport) -> Self {
        Self {
            report,
            further: Vec::new(),
            left: Vec::new(),
        }
    }

    pub fn reports(&self) -> impl DoubleEndedIterator<Item = &EditReport> {
        let further = self.further.iter().map(|(_, report)| report);
        std::iter::once(&self.report).chain(further)
    }
}

fn settle(job: &EditJob, aim: Aim, progress: &dyn Progress) -> Result<Settled> {
    let mut settled = Settled::new(job.run(progress)?);
    let outcome = go_on(&mut settled, job, aim, progress);
    if outcome.is_err() || !settled.left.is_empty() && !job.request.risks.force {
        for report in settled
            .reports()
            .rev()
            .filter(|it| !it.undo_layers.is_empty())
        {
            undo::undo(&report.undo_layers, false)?;
        }
    }
    outcome.map(|()| settled)
}

fn go_on(settled: &mut Settled, first: &EditJob, aim: Aim, progress: &dyn Progress) -> Result<()> {
    let mut job = EditJob {
        destination: Destination::InPlace,
        parts: Vec::new(),
        ..first.clone()
    };
    job.common.inputs = results(&first.common.inputs, &settled.report);
    let mut known = usize::MAX;
    loop {
        let plan = FixJob(job.clone()).plan_for(aim, progress)?;
        let faults = plan.cured.len() + plan.incurable.len();
        let report = (faults < known && !plan.cured.is_empty()).then(|| plan.job.run(progress));
        let Some(Ok(report)) = report else {
            settled.left = plan.incurable;
            settled
                .left
                .extend(plan.cured.into_iter().map(|cured| cured.finding));
            return Ok(());
        };
        known = faults;
        job.common.inputs = results(&job.common.inputs, &report);
        settled.further.push((plan.cured, report));
    }
}

/// Where each input is now. A private library has a new name.
fn results(inputs: &[PathBuf], report: &EditReport) -> Vec<PathBuf> {
    let packages = report.packages.iter().map(|it| (&it.input, &it.output));
    let files = report.files.iter().map(|it| (&it.input, &it.output));
    let moves: foldhash::HashMap<_, _> = files.rev().chain(packages).collect();
    let outputs = inputs.iter().filter_map(|input| moves.get(&show(input)));
    outputs
        .map(|output| path_of(&output.0).to_owned())
        .collect()
}
