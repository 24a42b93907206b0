//! What an edit in place waits for.

use std::path::{Path, PathBuf};

use super::destination::is_package;
use crate::error::Result;
use crate::output::Turn;
use crate::output::undo::Trials;
use crate::{package, paths};

/// Edits of different archives in one folder go on side by side, and so do those of files that concern no other.
pub(super) fn wait(typed: &[PathBuf], folders: &[PathBuf], may_break_users: bool) -> Result<Turn> {
    let is_installed = |input: &Path| {
        let hops = package::hops(input);
        hops.iter()
            .any(|hop| !package::sites_above(paths::folder(hop)).is_empty())
    };
    let concerns_others = |input: &PathBuf| {
        input.is_dir() || !is_package(input) && (may_break_users || is_installed(input))
    };
    loop {
        let turn = if typed.len() > Turn::MOST_FILES {
            Turn::wait(&[], folders)
        } else if typed.iter().any(concerns_others) {
            Turn::wait(typed, folders)
        } else {
            Turn::wait(typed, &[])
        };
        let trials = Trials::around(folders.iter().map(PathBuf::as_path));
        if trials.is_empty() {
            return Ok(turn);
        }
        // A rollback needs a turn too.
        drop(turn);
        trials.wait_or_roll_back()?;
    }
}
