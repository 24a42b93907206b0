//! Requests that make no sense, whoever makes them.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::select::Select;
use crate::text::Text;

#[derive(Debug)]
pub enum UsageProblem {
    NoInput,
    NoSelector,
    RunWithoutCommand,
    /// The value of `--replace`.
    NotAPair(Text),
    /// An input that is no file, but the name of this program on the PATH.
    CommandWithoutRun(PathBuf),
    /// What the parser of the command line says.
    BadArguments(String),
}

pub fn require_selector(select: &Select) -> Result<()> {
    if select.has_selector() || !select.against.is_empty() {
        return Ok(());
    }
    Err(Error::of(UsageProblem::NoSelector))
}
