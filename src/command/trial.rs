//! An edit with `--run`: for the names that a program computes, which no file shows.
//!
//! The command is recorded, the edit is planned with what it looked up, and the command is run again.
//! It names its files by their paths, so it would run the originals of any copy. The edit is
//! therefore made in place, with its originals kept until the second run has passed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::destination::{Destination, is_package};
use super::edit::EditJob;
use super::report::EditReport;
use super::rerun::{Rerun, Run};
use crate::check::gap_notes;
use crate::error::{Error, Result};
use crate::output::undo;
use crate::progress::Progress;
use crate::record::{Ending, Record};
use crate::remark::Remark;
use crate::text::{Text, file_name, path_of, show};
use crate::world::{Call, Seen};

#[derive(Debug)]
pub enum TrialProblem {
    NotInPlace,
    Archive,
    /// How the command ended before the edit and after it, and the last that it printed.
    Fails {
        before: Ending,
        after: Ending,
        last_output: Text,
    },
    /// It succeeds, but only by doing without this library.
    NoLongerOpens(Text),
}

#[derive(Debug)]
pub enum TrialNote {
    Passed,
}

impl EditJob {
    pub fn run_with_trial(&self, rerun: &Rerun, progress: &dyn Progress) -> Result<EditReport> {
        let inputs = &self.common.inputs;
        if let Some(archive) = inputs
            .iter()
            .find(|input| !input.is_dir() && is_package(input))
        {
            return Err(Error::about(archive, TrialProblem::Archive));
        }
        if !matches!(self.destination, Destination::InPlace) {
            return Err(Error::of(TrialProblem::NotInPlace));
        }
        self.request.validate()?;
        let before = if self.dry_run {
            rerun.record()?
        } else {
            rerun.record_settled()?
        };
        let job = Self {
            seen: Arc::new(seen_in(&before.record, &rerun.command.program)),
            keeps_originals: true,
            is_on_trial: true,
            ..self.clone()
        };
        let mut report = job.run(progress)?;
        report
            .notes
            .extend(gap_notes(&before.record, &rerun.command));
        if self.dry_run {
            return Ok(report);
        }
        let program = &rerun.command.program;
        let outcome = rerun
            .record()
            .and_then(|after| judge(&before, after, program));
        if let Err(error) = outcome {
            undo::roll_back(&report.undo_layers)?;
            return Err(error);
        }
        undo::end_trial(&report.undo_layers);
        undo::forget(&std::mem::take(&mut report.undo_layers));
        report.notes.push(Remark::about(program, TrialNote::Passed));
        Ok(report)
    }
}

fn judge(before: &Run, after: Run, program: impl Into<Text>) -> Result<()> {
    if after.ending.is_success() {
        let lost = no_longer_opened(&before.record, &after.record);
        return lost.map_or(Ok(()), |name| {
            Err(Error::refused(program, TrialProblem::NoLongerOpens(name)))
        });
    }
    let mut lines = after.last_output.trim_ascii().rsplit(|&byte| byte == b'\n');
    let problem = TrialProblem::Fails {
        before: before.ending,
        after: after.ending,
        last_output: show(lines.next().unwrap_or_default()),
    };
    Err(Error::refused(program, problem))
}

/// A program that finds no backend often falls back on a slower one, and says nothing.
fn no_longer_opened(before: &Record, after: &Record) -> Option<Text> {
    let [opened, still_opened] = [before, after].map(|record| {
        let opens = record.opens().into_iter();
        HashSet::from_iter(opens.map(|(_, name, _)| file_name(path_of(name))))
    });
    let mut failed = after.failed_opens().map(|name| file_name(path_of(name)));
    failed
        .find(|name| opened.contains(name) && !still_opened.contains(name))
        .map(show)
}

/// A call from a JIT's code, which is in no file, counts as the program's.
fn seen_in(record: &Record, program: impl AsRef<Path>) -> Seen {
    let call = |(caller, name, file): (Option<&Path>, &[u8], &Path)| Call {
        caller: PathBuf::from(caller.unwrap_or(program.as_ref())),
        name: name.to_vec(),
        file: file.to_owned(),
    };
    Seen {
        symbols: record.lookups().into_iter().map(call).collect(),
        opens: record.opens().into_iter().map(call).collect(),
    }
}
