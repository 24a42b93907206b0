//! `undo`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::console::Console;
use super::report::heading;
use crate::command::{UndoJob, UndoReport};
use crate::error::Result;

/// Restore the files that `fix` replaced in a folder
///
/// It restores all of them, or none if one has changed since. The originals are in .elfisolate-undo, in or below the
/// folder; remove that to keep the edits for good.
#[derive(Args)]
#[command(after_help = "Example:\n  elfisolate undo .venv")]
pub struct Undo {
    /// The folder in the last line of `fix`'s report, or any folder above it
    #[arg(value_name = "FOLDER", required = true)]
    folders: Vec<PathBuf>,
    /// Print what would be restored, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the report as JSON, and nothing else on standard output
    #[arg(long)]
    json: bool,
}

impl Undo {
    pub fn run(self, console: &Console) -> Result<ExitCode> {
        let job = UndoJob {
            folders: self.folders,
            dry_run: self.dry_run,
        };
        console.report_done(&job.run()?, render);
        Ok(ExitCode::SUCCESS)
    }
}

fn render(report: &UndoReport) -> Vec<String> {
    let [restored, removed] = match report.dry_run {
        true => ["would restore", "would remove"],
        false => ["restored", "removed"],
    };
    let mut lines = Vec::new();
    lines.extend(report.restored.iter().map(|file| heading(restored, file)));
    lines.extend(report.removed.iter().map(|file| heading(removed, file)));
    if lines.is_empty() {
        lines.push("the files are the originals already".into());
    }
    lines
}
