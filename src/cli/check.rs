//! `check`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, ArgMatches, Args};

use super::args::ReadArgs;
use super::console::{BOLD, Console, GREEN, RED, YELLOW};
use crate::check::{Finding, Severity};
use crate::command::{CheckJob, CheckReport};
use crate::error::Result;
use crate::loader::Mode;
use crate::text::count;

/// Predict clashes, or prove that a cure is complete, without running anything
///
/// With a program: its start-up, then the libraries of --local, --global and --deepbind in the order given. With
/// libraries: whether they could clash in any order or scope. Faults exit 1; warnings do so only with --strict.
#[derive(Args)]
#[command(group(ArgGroup::new("scene").required(true).multiple(true)))]
#[command(after_help = "\
Examples:
  elfisolate check libamd_comgr.so.3 libtriton.so
  elfisolate check /usr/bin/python3 --global libtorch_hip.so --local libtriton.so")]
pub struct Check {
    /// A program, libraries, folders, wheels or tarballs
    #[arg(value_name = "FILE", group = "scene")]
    files: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_LOCAL
    #[arg(long, value_name = "LIB", group = "scene")]
    local: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_GLOBAL
    #[arg(long, value_name = "LIB", group = "scene")]
    global: Vec<PathBuf>,
    /// Then dlopen LIB with RTLD_DEEPBIND
    #[arg(long, value_name = "LIB", group = "scene")]
    deepbind: Vec<PathBuf>,
    /// Exit 1 on a warning too
    #[arg(long, help_heading = "Output")]
    strict: bool,
    /// Print each binding as requester, provider and symbol, parted by tabs; findings go to standard error. Several
    /// libraries count as opened in their order, with RTLD_GLOBAL
    #[arg(long, help_heading = "Output")]
    bindings: bool,
    #[command(flatten)]
    read: ReadArgs,
}

impl Check {
    pub fn run(self, matches: &ArgMatches, console: &Console) -> Result<ExitCode> {
        let mut opens = Vec::new();
        for (flag, paths, mode) in [
            ("local", self.local, Mode::Local),
            ("global", self.global, Mode::Global),
            ("deepbind", self.deepbind, Mode::Deep),
        ] {
            opens.extend(
                matches
                    .indices_of(flag)
                    .into_iter()
                    .flatten()
                    .zip(paths)
                    .map(|(position, path)| (position, (path, mode))),
            );
        }
        opens.sort_by_key(|(position, _)| *position);
        let opens = opens.into_iter().map(|(_, open)| open).collect();
        let report = CheckJob {
            common: self.read.with_inputs(self.files),
            opens,
            strict: self.strict,
            with_bindings: self.bindings,
        }
        .run(console)?;
        console.report(&report, |report| match &report.bindings {
            Some(bindings) => {
                report
                    .findings
                    .iter()
                    .for_each(|finding| console.warn(&finding.summary));
                bindings
                    .iter()
                    .map(|[requester, provider, symbol]| {
                        format!("{requester}\t{provider}\t{symbol}")
                    })
                    .collect()
            }
            None => render(report),
        })?;
        Ok(u8::from(!report.ok).into())
    }
}

fn render(report: &CheckReport) -> Vec<String> {
    let mut lines: Vec<String> = report.findings.iter().flat_map(render_finding).collect();
    let (style, scenes) = (
        if report.ok { GREEN } else { RED },
        count(report.scenes, "scene"),
    );
    lines.push(format!(
        "{style}{}, {}{style:#} in {scenes}",
        count(report.faults, "fault"),
        count(report.warnings, "warning")
    ));
    lines
}

fn render_finding(finding: &Finding) -> Vec<String> {
    const WIDEST: usize = 200;
    let (style, word) = match finding.severity {
        Severity::Fault => (RED, "fault"),
        Severity::Warning => (YELLOW, "warning"),
        Severity::Note => (BOLD, "note"),
    };
    let origin = finding
        .origin
        .as_ref()
        .map_or(String::new(), |origin| format!(" ({origin})"));
    let mut lines = vec![format!(
        "{style}{word}{origin}:{style:#} {BOLD}{}{BOLD:#}",
        finding.summary
    )];
    let mut row = |name: &str, text: String| lines.push(format!("  {name:8} {text}"));
    row("library", finding.library.to_string());
    finding
        .other
        .iter()
        .for_each(|other| row("other", other.to_string()));
    for (position, example) in finding.examples.iter().map(ToString::to_string).enumerate() {
        let cut = example
            .char_indices()
            .nth(WIDEST)
            .map_or(example.clone(), |(end, _)| {
                format!("{}...", &example[..end])
            });
        row(if position == 0 { "such as" } else { "" }, cut);
    }
    if !finding.when.is_empty() {
        row("when", finding.when.join("; or "));
    }
    row("why", finding.why.clone());
    finding
        .cure
        .iter()
        .for_each(|cure| row("cure", cure.clone()));
    row(
        if finding.cure.is_some() { "" } else { "next" },
        finding.next.clone(),
    );
    lines.push(String::new());
    lines
}
