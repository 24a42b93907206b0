//! `check`.

use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, ArgMatches, Args};

use super::args::ReadArgs;
use super::console::Console;
use super::findings;
use super::run::RunArgs;
use crate::command::{CheckJob, Rerun};
use crate::error::{Context, Result};
use crate::loader::Mode;
use crate::report::check::Worded;

/// Find clashes between libraries, or confirm that none is left
///
/// Given libraries or packages, it checks whether they could clash in any load order. Given a program, it checks its
/// start-up, and then the libraries of --local, --global and --deepbind in the order given. With --run, it runs a
/// command and checks what that loads; without, nothing is run. Faults and a command that fails exit 1, and
/// warnings only with --strict.
#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true).multiple(true).args(["files", "local", "global", "deepbind"])))]
#[command(after_help = "\
Examples:
  elfisolate check --run -- python -c 'import tensorflow, triton'
  elfisolate check libamd_comgr.so.3 libtriton.so
  elfisolate check /usr/bin/python3 --global libtorch_hip.so --local libtriton.so
  elfisolate check --forbid-exports llvm --baseline known.json dist/*.whl")]
#[command(mut_arg("run", |run| run.conflicts_with_all(
    ["local", "global", "deepbind", "bindings", "forbid_exports", "sysroot", "include", "exclude"]
)))]
pub struct Check {
    /// A program, libraries, folders or packages. With --run, the command and its arguments
    #[arg(value_name = "FILE", value_parser = super::run::any_word())]
    files: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_LOCAL
    #[arg(long, value_name = "LIB")]
    local: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_GLOBAL
    #[arg(long, value_name = "LIB")]
    global: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_DEEPBIND
    #[arg(long, value_name = "LIB")]
    deepbind: Vec<PathBuf>,
    #[command(flatten)]
    running: RunArgs,
    /// Fail if an input exports any of this origin (llvm), namespace (xla::) or C prefix (hwloc_)
    #[arg(long, value_name = "ORIGIN", help_heading = "For CI")]
    forbid_exports: Vec<String>,
    /// Accept the findings that FILE lists
    #[arg(long, value_name = "FILE", help_heading = "For CI")]
    baseline: Option<PathBuf>,
    /// Accept today's findings, and list them in FILE
    #[arg(
        long,
        value_name = "FILE",
        conflicts_with = "baseline",
        help_heading = "For CI"
    )]
    write_baseline: Option<PathBuf>,
    /// Exit 1 on a warning too
    #[arg(long, help_heading = "Output")]
    strict: bool,
    /// Print every finding in full, not one for each cause
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,
    /// Print each binding as requester, provider and symbol, separated by tabs; findings go to standard error. Several
    /// libraries count as opened in their order, with RTLD_GLOBAL
    #[arg(long, help_heading = "Output")]
    bindings: bool,
    #[command(flatten)]
    read: ReadArgs,
}

impl Check {
    pub fn run(mut self, matches: &ArgMatches, console: &Console) -> Result<ExitCode> {
        let mut rerun = None;
        if let Some(command) = self.running.take_command(&mut self.files)? {
            // Standard output is the report's alone.
            let output = std::io::stderr().as_fd().try_clone_to_owned();
            let output = Some(output.at("standard error", "write to it")?);
            rerun = Some(Rerun {
                command,
                input: None,
                output,
            });
        }
        let job = CheckJob {
            opens: self.opens(matches),
            common: self.read.with_inputs(self.files),
            rerun,
            strict: self.strict,
            with_bindings: self.bindings,
            forbidden: self.forbid_exports,
            baseline: self.baseline,
            new_baseline: self.write_baseline,
        };
        let report = job.run(console)?;
        console.report(&Worded::new(&report, &job), |worded| {
            match &report.bindings {
                Some(bindings) => {
                    for finding in &worded.findings {
                        console.warn(&finding.summary);
                    }
                    let lines = bindings.iter();
                    lines
                        .map(|[user, provider, symbol]| format!("{user}\t{provider}\t{symbol}"))
                        .collect()
                }
                None => findings::render(worded, self.verbose),
            }
        })?;
        Ok(u8::from(!report.ok).into())
    }

    /// In the order of the command line, whatever their flags.
    fn opens(&self, matches: &ArgMatches) -> Vec<(PathBuf, Mode)> {
        let mut opens = std::collections::BTreeMap::new();
        for (flag, paths, mode) in [
            ("local", &self.local, Mode::Local),
            ("global", &self.global, Mode::Global),
            ("deepbind", &self.deepbind, Mode::Deep),
        ] {
            for (position, path) in matches.indices_of(flag).into_iter().flatten().zip(paths) {
                opens.insert(position, (path.clone(), mode));
            }
        }
        opens.into_values().collect()
    }
}
