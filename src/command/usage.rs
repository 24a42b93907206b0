//! Requests that make no sense, whoever makes them.

use crate::error::{Error, Result};
use crate::select::Select;
use crate::text::Text;

#[derive(Debug)]
pub enum UsageProblem {
    NoInput,
    NoSelector,
    /// The value of `--replace`.
    NotAPair(Text),
    /// What the parser of the command line says.
    BadArguments(String),
}

pub fn require_selector(select: &Select) -> Result<()> {
    if select.has_selector() || !select.against.is_empty() {
        return Ok(());
    }
    Err(Error::of(UsageProblem::NoSelector))
}
