//! `fix`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use super::args::EditArgs;
use super::console::Console;
use super::fixes::{Fixed, RunFixed};
use super::run::{RunArgs, any_word};
use super::signals;
use crate::check::{Cure, Finding};
use crate::command::{EditJob, FixJob, FixProblem, Rerun, RunFixJob};
use crate::error::{Context, Error, Result};
use crate::output::Scratch;
use crate::record::UserCommand;
use crate::report::check::{Typing, Wording};

/// How long a pipe on standard input has to end. One that stays open is nobody's input.
const INPUT_PATIENCE: Duration = Duration::from_secs(1);

/// Make a crashing command work (fix --run -- COMMAND), or cure the clashes between files
///
/// With --run, it runs the command, finds the libraries that clash, edits the smallest package in place, and runs the
/// command again. That may take several runs, so choose a command that is safe to repeat. An edit that does not help
/// is rolled back, and system files are never edited. `elfisolate undo` restores the originals.
///
/// With files, it makes every edit that `check` suggests for them. The results go to ./isolated/, unless you give -o
/// or --in-place.
#[derive(Args)]
#[command(override_usage = "\
elfisolate fix [OPTIONS] --run -- <COMMAND>...
       elfisolate fix [OPTIONS] <INPUT>...")]
#[command(after_help = "\
Examples:
  elfisolate fix --run -- python -c 'import tensorflow, triton'
  elfisolate fix dist/mypackage-1.0-*.whl")]
#[command(mut_arg("inputs", |inputs| inputs
    .value_parser(any_word())
    .help("Libraries, programs, folders or packages. With --run, the command and its arguments")))]
#[command(mut_arg("run", |run| run.conflicts_with_all(["output", "sysroot", "include", "exclude"])))]
pub struct Fix {
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    edit: EditArgs,
}

impl Fix {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let mut job = self.edit.job("fix", Vec::new())?;
        match self.running.take_command(&mut job.common.inputs)? {
            Some(command) => fix_command(job, command, console).or_else(|error| {
                let status = console.fail(&error);
                signals::end_if_signalled();
                Ok(status)
            }),
            None => fix_inputs(job, console),
        }
    }
}

fn fix_inputs(job: EditJob, console: &Console) -> Result<ExitCode> {
    let common = job.common.clone();
    let plan = FixJob(job).plan(console)?;
    let typing = Typing {
        common: &common,
        opened: Vec::new(),
        command: None,
    };
    if let Some(fault) = plan.incurable.first().filter(|_| !plan.job.request.force) {
        return Err(incurable(fault, &typing));
    }
    let report = plan.apply(console)?;
    let fixed = Fixed::new(&plan, &report, &typing);
    console.report_done(&fixed, Fixed::render);
    for warning in fixed.warnings() {
        console.warn(&warning);
    }
    Ok(ExitCode::SUCCESS)
}

fn incurable(fault: &Finding, typing: &Typing) -> Error {
    let Wording {
        summary, mut next, ..
    } = Wording::of(fault);
    if let Some(cure) = fault.cures.first() {
        let obstacle = match **cure {
            Cure::LookBeside { .. } => "edits the file where it is",
            _ => "edits other files",
        };
        next = format!("its cure {obstacle}: {}", typing.command_for(cure));
    }
    Error::refused(
        &fault.library.label,
        FixProblem::Incurable { summary, next },
    )
}

fn fix_command(job: EditJob, command: UserCommand, console: &Console) -> Result<ExitCode> {
    let scratch = Scratch::new()?;
    let job = RunFixJob {
        rerun: Rerun {
            command,
            input: saved_input(&scratch)?,
            output: None,
        },
        dry_run: job.dry_run,
        force: job.request.force,
        common: job.common,
    };
    signals::defer();
    let report = job.run(console)?;
    let typing = Typing {
        common: &job.common,
        opened: Vec::new(),
        command: Some(&job.rerun.command),
    };
    let fixed = RunFixed::new(&report, job.dry_run, &typing);
    console.report_done(&fixed, RunFixed::render);
    for warning in fixed.warnings() {
        console.warn(&warning);
    }
    Ok(u8::from(!report.ok).into())
}

/// `python < job.py` must read its script in every run, or the second would pass by doing nothing.
fn saved_input(scratch: &Scratch) -> Result<Option<PathBuf>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let path = scratch.spare_path();
    let mut copy = File::create(&path).at(&path, "create it")?;
    let (done, ended) = std::sync::mpsc::channel();
    _ = std::thread::Builder::new().spawn(move || {
        let mut input = io::Read::take(io::stdin(), crate::limits::TEXT_BYTES);
        _ = done.send(io::copy(&mut input, &mut copy));
    });
    if let Ok(outcome) = ended.recv_timeout(INPUT_PATIENCE) {
        outcome.at("standard input", "keep it for each run")?;
    }
    Ok(Some(path))
}
