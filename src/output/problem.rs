//! Why an output cannot take its place. `report/output.rs` has the wording.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::paths;

#[derive(Debug)]
pub enum OutputProblem {
    /// Outputs would go into this file, as into a folder.
    NotAFolder,
    FolderInTheWay,
    /// A device, a pipe or a socket.
    SpecialInTheWay,
    FileInTheWay,
    OutsideOfOutput,
    NameTaken,
    /// `-o` names a folder that holds the libraries of this input folder already.
    EarlierOutput(PathBuf),
    IsAnInput,
    InputChanged,
    NoScratch(Error),
    /// `backup` holds the original, if there was one.
    CannotRollBack {
        error: Error,
        path: PathBuf,
        backup: Option<PathBuf>,
    },
}

pub fn has_changed(path: &Path) -> Error {
    Error::about(path, OutputProblem::InputChanged)
}

pub fn is_an_input(path: &Path) -> Error {
    Error::about(&paths::for_display(path), OutputProblem::IsAnInput)
}

pub fn is_taken(path: &Path) -> Error {
    Error::about(&paths::for_display(path), OutputProblem::NameTaken)
}
