//! The result of `fix INPUT...` is checked as a whole, and cured again while its faults decrease.
//!
//! Each cure was planned for one pair of libraries, and a library that is found at last may bring a
//! clash of its own. If a fault stays, an edit in place is undone. Copies cannot be taken back once
//! they have replaced earlier ones, so they are first made in a temporary folder.

use std::path::PathBuf;

use super::outcome::Cured;
use super::plan::{Aim, FixPlan, FixProblem};
use crate::check::Finding;
use crate::command::{Destination, EditJob, EditReport};
use crate::error::{Context, Error, Result};
use crate::output::{Scratch, undo};
use crate::progress::{Progress, Silent};
use crate::text::{path_of, show};

pub struct Settled {
    pub cured: Vec<Cured>,
    /// The edit, and any more that the check of its result called for.
    pub reports: Vec<EditReport>,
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
            return self.run(job, progress);
        }
        if matches!(job.destination, Destination::InPlace) {
            return self.settle(job, Aim::Faults, progress);
        }
        if job.request.risks.force {
            return self.settle(job, Aim::ClashesOfCopies, progress);
        }
        let scratch = Scratch::new()?;
        let folder = scratch.spare_path();
        std::fs::create_dir(&folder).at(&folder, "create it")?;
        let rehearsal = EditJob {
            destination: Destination::Path(folder),
            ..job.clone()
        };
        // The real run words a refusal with the real paths.
        match self.settle(&rehearsal, Aim::ClashesOfCopies, &Silent) {
            Ok(settled) if !settled.left.is_empty() => Ok(settled),
            Ok(settled) if settled.reports.len() == 1 => self.run(job, progress),
            _ => self.settle(job, Aim::ClashesOfCopies, progress),
        }
    }

    fn run(&self, job: &EditJob, progress: &dyn Progress) -> Result<Settled> {
        Ok(Settled {
            cured: self.cured.clone(),
            reports: vec![job.run(progress)?],
            left: Vec::new(),
        })
    }

    fn settle(&self, job: &EditJob, aim: Aim, progress: &dyn Progress) -> Result<Settled> {
        let mut settled = self.run(job, progress)?;
        let outcome = go_on(&mut settled, job, aim, progress);
        if outcome.is_err() || !settled.left.is_empty() && !job.request.risks.force {
            let reports = settled.reports.iter().rev();
            for report in reports.filter(|it| !it.undo_layers.is_empty()) {
                undo::undo(&report.undo_layers)?;
            }
        }
        outcome.map(|()| settled)
    }
}

fn go_on(settled: &mut Settled, first: &EditJob, aim: Aim, progress: &dyn Progress) -> Result<()> {
    let mut job = EditJob {
        destination: Destination::InPlace,
        parts: Vec::new(),
        ..first.clone()
    };
    job.common.inputs = results(&first.common.inputs, &settled.reports[0]);
    let mut known = usize::MAX;
    loop {
        let plan = FixPlan::aiming(aim, job.clone(), progress)?;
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
        settled.cured.extend(plan.cured);
        settled.reports.push(report);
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
