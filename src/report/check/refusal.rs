//! `fix INPUT...` refuses in the words of the fault that would stay.

use super::cure::Typing;
use super::wording::Wording;
use crate::check::Finding;
use crate::command::{EditJob, FixPlan, FixProblem, Settled};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// Under `--force`, the faults that are left begin with those that had no cure.
pub fn cure_or_explain(job: EditJob, progress: &dyn Progress) -> Result<Settled> {
    let common = job.common.clone();
    let is_forced = job.request.risks.force;
    let plan = FixPlan::new(job, progress)?;
    if let Some(fault) = plan.incurable.first().filter(|_| !is_forced) {
        return Err(incurable(fault, &Typing::new(&common)));
    }
    let mut settled = plan.apply(progress)?;
    if let Some(fault) = settled.left.first().filter(|_| !is_forced) {
        let Wording { summary, .. } = Wording::of(fault);
        return Err(Error::refused(
            &common.inputs[0],
            FixProblem::ResultHasFault { summary },
        ));
    }
    settled.left.splice(0..0, plan.incurable);
    Ok(settled)
}

fn incurable(fault: &Finding, typing: &Typing) -> Error {
    let Wording {
        summary, mut next, ..
    } = Wording::of(fault);
    if let Some(cure) = fault.cures.first() {
        let obstacle = match cure.depends_on_place() {
            true => "edits the file where it is",
            false => "edits other files",
        };
        next = format!("its cure {obstacle}: {}", typing.command_for(cure));
    }
    Error::refused(
        &fault.library.label,
        FixProblem::Incurable { summary, next },
    )
}
