//! `undo`.

use std::path::PathBuf;

use super::{on_own_threads, path, to_json};
use crate::command::{self, UndoJob};
use crate::error::Error;

/// Restores the files that [`Fix`](super::Fix) replaced in or below a folder. See there for an example.
#[derive(Debug, Clone)]
#[must_use]
pub struct Undo(UndoJob);

/// What [`Undo::run`] did.
#[derive(Debug)]
pub struct UndoReport(command::UndoReport);

impl Undo {
    /// The folder that holds `.elfisolate-undo`, or any above it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(UndoJob {
            folders: vec![folder.into()],
            dry_run: false,
        })
    }

    /// Reports, but writes nothing.
    pub fn dry_run(mut self) -> Self {
        self.0.dry_run = true;
        self
    }

    /// Goes package by package, so look at [`UndoReport::held`] too.
    ///
    /// # Errors
    /// If there is nothing to undo, or a record cannot be read.
    pub fn run(&self) -> Result<UndoReport, Error> {
        on_own_threads(|| self.0.run()).map(UndoReport)
    }
}

impl UndoReport {
    /// The files that are the originals again.
    pub fn restored(&self) -> Vec<PathBuf> {
        self.0.restored.iter().map(path).collect()
    }

    /// Why a package stays edited, for each that does.
    pub fn held(&self) -> &[Error] {
        &self.0.held
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> String {
        to_json(&self.0)
    }
}
