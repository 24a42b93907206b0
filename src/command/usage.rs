//! Requests that make no sense, whoever makes them.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::plan::Edit;
use crate::remark::Remark;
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

/// Only `--bind-self` does without one.
pub fn require_selectors(edits: &[Edit]) -> Result<()> {
    for edit in edits {
        let select = match edit {
            Edit::Hide(options) | Edit::Rename(options) if !options.bind_self => &options.select,
            Edit::AddVersion { select, .. } => select,
            _ => continue,
        };
        if !select.has_selector() && select.against.is_empty() {
            return Err(Error::of(UsageProblem::NoSelector));
        }
    }
    Ok(())
}
