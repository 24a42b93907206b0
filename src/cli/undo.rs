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
/// It goes package by package. One that was upgraded or removed since is forgotten, and one whose files were changed
/// in another way stays as it is. The originals are in .elfisolate-undo, in or below the folder; remove that to keep
/// the edits for good.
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
        let report = job.run()?;
        console.report_done(&report, render, &[]);
        Ok(u8::from(!report.held.is_empty()).into())
    }
}

fn render(report: &UndoReport) -> Vec<String> {
    let [restored, removed, forgot] = match report.dry_run {
        true => ["would restore", "would remove", "would forget"],
        false => ["restored", "removed", "forgot"],
    };
    let mut lines = Vec::new();
    lines.extend(report.restored.iter().map(|file| heading(restored, file)));
    lines.extend(report.removed.iter().map(|file| heading(removed, file)));
    for package in &report.forgotten {
        let line = heading(forgot, package);
        lines.push(format!("{line}: it was upgraded or removed since its edit"));
    }
    lines.extend(report.held.iter().map(|why| format!("not restored: {why}")));
    if lines.is_empty() {
        lines.push("the files are the originals already".into());
    }
    lines
}
