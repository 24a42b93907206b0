//! `fix`.

use std::process::ExitCode;

use clap::Args;

use super::args::EditArgs;
use super::console::Console;
use super::cure_recipe;
use super::fixes::{Fixed, RunFixed};
use super::run::as_judge;
use crate::command::{Cured, EditJob, EditReport, RunFixJob};
use crate::error::Result;
use crate::output::Scratch;
use crate::record::UserCommand;
use crate::report::check::{Typing, cure_or_explain};

/// Make a crashing command work (fix --run -- COMMAND), or cure the clashes between files
///
/// With --run, it runs the command, finds the libraries that clash or do not load, edits the smallest package in
/// place, and runs the command again.
/// That may take several runs, so choose a command that is safe to repeat. An edit that does not help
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
    .help("Libraries, programs, folders or packages. With --run, the command and its arguments")))]
#[command(mut_arg("run", |run| run
    .help("Run the command that follows --, and examine the libraries that it really loads")
    .conflicts_with_all(["output", "sysroot", "include", "exclude"])))]
pub struct Fix {
    #[command(flatten)]
    edit: EditArgs,
}

impl Fix {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let running = self.edit.running.clone();
        let as_recipe = self.edit.print_recipe;
        let mut job = self.edit.job("fix", Vec::new())?;
        job.dry_run |= as_recipe;
        match running.take_command(&mut job.common.inputs)? {
            Some(command) => fix_command(job, command, as_recipe, console),
            None => fix_inputs(job, as_recipe, console),
        }
    }
}

fn print_recipe<'a>(
    cured: impl Iterator<Item = (&'a Cured, Option<&'a EditReport>)>,
    console: &Console,
) -> Result<ExitCode> {
    console.print(cure_recipe::of(cured)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn fix_inputs(job: EditJob, as_recipe: bool, console: &Console) -> Result<ExitCode> {
    let common = job.common.clone();
    let settled = cure_or_explain(job, console)?;
    if as_recipe {
        return print_recipe(settled.cured.iter().map(|it| (it, None)), console);
    }
    let fixed = Fixed::new(&settled, &Typing::new(&common));
    console.report_done(&fixed, Fixed::render, &fixed.warnings());
    Ok(ExitCode::SUCCESS)
}

fn fix_command(
    job: EditJob,
    command: UserCommand,
    as_recipe: bool,
    console: &Console,
) -> Result<ExitCode> {
    let scratch = Scratch::new()?;
    let job = RunFixJob {
        rerun: as_judge(command, &scratch)?,
        dry_run: job.dry_run,
        risks: job.request.risks,
        common: job.common,
    };
    let report = job.run(console)?;
    if as_recipe && !report.applied.is_empty() {
        return print_recipe(
            report
                .applied
                .iter()
                .map(|it| (&it.cured, Some(&it.report))),
            console,
        );
    }
    let typing = Typing {
        command: Some(&job.rerun.command),
        ..Typing::new(&job.common)
    };
    let fixed = RunFixed::new(&report, job.dry_run, &typing);
    console.report_done(&fixed, RunFixed::render, &fixed.warnings());
    Ok(u8::from(!report.ok).into())
}
