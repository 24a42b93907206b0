//! Requests that make no sense, whoever makes them.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::remark::Remark;
use crate::select::Select;
use crate::text::Text;

#[derive(Debug)]
pub enum UsageProblem {
    NoInput,
    NoSelector,
    RunWithoutCommand,
    FuseWithHide,
    SymbolsAfterNeeds,
    /// The value of `--replace`.
    NotAPair(Text),
    /// An input that is no file, but the name of this program on the PATH.
    CommandWithoutRun(PathBuf),
    /// What the parser of the command line says.
    BadArguments(String),
}

/// A warning, under `--strict`.
#[derive(Debug)]
pub struct Unaccepted(pub Remark);

#[derive(Debug)]
pub enum RecipeProblem {
    NotFound,
    NoEdits,
    NotUnicode,
    /// A cure of `fix`, in words.
    NoCommandFor(String),
    At {
        line: usize,
        flaw: RecipeFlaw,
    },
}

#[derive(Debug)]
pub enum RecipeFlaw {
    Syntax(Text),
    Format,
    NotAList,
    NoCommand,
    Unknown {
        what: &'static str,
        word: Text,
        nearest: String,
    },
    /// A key at the top of a file whose recipe is in `[tool.elfisolate]`.
    Stray(String),
    ForCommandLine {
        key: String,
        word: String,
    },
    WrongType {
        key: String,
        takes_value: bool,
    },
    /// What the command says of its flags.
    Rejected(String),
}

pub fn require_selector(select: &Select) -> Result<()> {
    if select.has_selector() || !select.against.is_empty() {
        return Ok(());
    }
    Err(Error::of(UsageProblem::NoSelector))
}
