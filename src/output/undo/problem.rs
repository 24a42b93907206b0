//! Why an edit cannot be undone.

use std::path::PathBuf;

#[derive(Debug)]
pub enum UndoProblem {
    /// With the folder above it that has something to undo, if any has.
    NothingToUndo(Option<PathBuf>),
    /// With the layer that expects other bytes.
    ChangedSince(PathBuf),
    Damaged,
    Format(u32),
    LeadsOutside,
}
