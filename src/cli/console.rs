//! Standard output and error: colour where it is wanted, JSON, and a progress bar on a terminal.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use crate::command::SCHEMA;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::Text;

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();

/// Work that takes less shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Console {
    json: bool,
    bar: Option<ProgressBar>,
    started: Instant,
}

impl Console {
    pub fn new(json: bool) -> Self {
        let style = || {
            ProgressStyle::with_template("{msg:10} {wide_bar} {bytes}/{total_bytes}")
                .unwrap_or(ProgressStyle::default_bar())
        };
        Self {
            json,
            bar: io::stderr()
                .is_terminal()
                .then(|| ProgressBar::hidden().with_style(style())),
            started: Instant::now(),
        }
    }

    fn write(&self, mut out: impl Write, bytes: &[u8]) -> Result<()> {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        match out.write_all(bytes).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("standard output", "write to it", &error))
            }
            _ => Ok(()),
        }
    }

    pub fn print(&self, bytes: &[u8]) -> Result<()> {
        self.write(io::stdout().lock(), bytes)
    }

    /// A line that programs read as it is. Only a terminal gets it escaped.
    pub fn print_data(&self, line: &Text) -> Result<()> {
        self.print(&if io::stdout().is_terminal() {
            format!("{line}\n").into_bytes()
        } else {
            [&line.0[..], b"\n"].concat()
        })
    }

    pub fn report<T: Serialize>(
        &self,
        report: &T,
        render: impl FnOnce(&T) -> Vec<String>,
    ) -> Result<()> {
        if self.json {
            return self.print(
                format!(
                    "{}\n",
                    serde_json::to_string_pretty(report).unwrap_or_default()
                )
                .as_bytes(),
            );
        }
        let text: String = render(report)
            .iter()
            .flat_map(|line| [line.as_str(), "\n"])
            .collect();
        // In one piece: stripping colours on the way would cost a system call for each line.
        match anstream::AutoStream::choice(&io::stdout()) {
            anstream::ColorChoice::Never => self.print(
                anstream::adapter::strip_str(&text)
                    .collect::<String>()
                    .as_bytes(),
            ),
            _ => self.print(text.as_bytes()),
        }
    }

    /// For work that is done: a status other than 0 would say that the files are not in place.
    pub fn report_done<T: Serialize>(
        &self,
        report: &T,
        render: impl FnOnce(&T) -> Vec<String>,
        warnings: &[String],
    ) {
        if let Err(error) = self.report(report, render) {
            self.warn(&error.to_string());
        }
        warnings.iter().for_each(|warning| self.warn(warning));
    }

    pub fn warn(&self, warning: &str) {
        _ = self.write(
            anstream::stderr(),
            format!("{YELLOW}warning:{YELLOW:#} {warning}\n").as_bytes(),
        );
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        if self.json {
            _ = self.report(
                &serde_json::json!({ "schema": SCHEMA, "error": error, "status": error.exit_status() }),
                |_| Vec::new(),
            );
        }
        _ = self.write(
            anstream::stderr(),
            format!("{RED}error:{RED:#} {error}\n").as_bytes(),
        );
        error.exit_status().into()
    }
}

impl Progress for Console {
    fn begin(&self, phase: &str, bytes: u64) {
        let Some(bar) = &self.bar else { return };
        if bar.message() == phase {
            bar.inc_length(bytes);
        } else {
            bar.set_message(phase.to_owned());
            bar.set_length(bytes);
            bar.set_position(0);
        }
    }

    fn advance(&self, bytes: u64) {
        let Some(bar) = &self.bar else { return };
        if bar.is_hidden() && self.started.elapsed() > PATIENCE {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(bytes);
    }
}

/// Rows as aligned lines. The columns in `numbers` are set right, and the last is never padded.
pub fn table(rows: &[Vec<String>], numbers: std::ops::Range<usize>) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
            .min(60)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match numbers
            .contains(&column)
        {
            true => format!("  {cell:>width$}"),
            false => format!("  {cell:<width$}"),
        };
        row.iter()
            .zip(&widths)
            .enumerate()
            .map(cell)
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    rows.iter().map(line).collect()
}
