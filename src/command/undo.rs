//! `undo`: puts back what `fix` replaced.

use std::path::PathBuf;

use serde::Serialize;

use super::SCHEMA;
use crate::error::{Error, Result};
use crate::output::undo;
use crate::paths;
use crate::text::{Text, show};

#[derive(Debug, Clone)]
pub struct UndoJob {
    pub folders: Vec<PathBuf>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct UndoReport {
    schema: u32,
    command: &'static str,
    pub dry_run: bool,
    pub restored: Vec<Text>,
    pub removed: Vec<Text>,
    /// The packages that were upgraded or removed since their edit.
    pub forgotten: Vec<Text>,
    /// Why a package stays edited, for each that does.
    pub held: Vec<Error>,
}

impl UndoJob {
    pub fn run(&self) -> Result<UndoReport> {
        let mut restored = Vec::new();
        let mut layers = Vec::new();
        for folder in &self.folders {
            let recovered = (!self.dry_run).then_some(&mut restored);
            layers.extend(undo::layers_below(folder, recovered)?);
        }
        layers.sort_unstable();
        layers.dedup();
        let undone = undo::undo_by_package(&layers, self.dry_run)?;
        restored.extend(undone.restored);
        restored.sort_unstable();
        restored.dedup();
        Ok(UndoReport {
            schema: SCHEMA,
            command: "undo",
            dry_run: self.dry_run,
            restored: shown(&restored),
            removed: shown(&undone.removed),
            forgotten: shown(&undone.forgotten),
            held: undone.held,
        })
    }
}

fn shown(files: &[PathBuf]) -> Vec<Text> {
    files
        .iter()
        .map(|path| show(&paths::for_display(path)))
        .collect()
}
