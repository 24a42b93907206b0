//! Why an output cannot take its place. `report/output.rs` has the wording.

use std::path::PathBuf;

use crate::error::Error;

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
