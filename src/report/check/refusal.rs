//! `fix INPUT...` refuses in the words of the fault that would stay.

use super::cure::Typing;
use super::wording::Wording;
use crate::check::Finding;
use crate::command::{EditJob, FixJob, FixPlan, FixProblem, Settled};
use crate::error::{Error, Result};
use crate::progress::Progress;

pub fn cure_or_explain(job: EditJob, progress: &dyn Progress) -> Result<(FixPlan, Settled)> {
    let common = job.common.clone();
    let is_forced = job.request.risks.force;
    let plan = FixJob(job).plan(progress)?;
    if let Some(fault) = plan.incurable.first().filter(|_| !is_forced) {
        let typing = Typing {
            common: &common,
            opened: Vec::new(),
            command: None,
        };
        return Err(incurable(fault, &typing));
    }
    let settled = plan.apply(progress)?;
    if let Some(fault) = settled.left.first().filter(|_| !is_forced) {
        let Wording { summary, .. } = Wording::of(fault);
        return Err(Error::refused(
            &common.inputs[0],
            FixProblem::ResultHasFault { summary },
        ));
    }
    Ok((plan, settled))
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
