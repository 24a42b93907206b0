//! The one error type: a file, a cause and a next step.

use std::any::Any;
use std::panic::RefUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use crate::text::{Text, path_of};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing was written.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    file: Option<Text>,
    problem: Arc<dyn Problem>,
}

/// The sorts of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The files are sound, but the edit would select nothing or break something.
    Refused,
    /// The request makes no sense, whatever the files.
    BadRequest,
    /// A file is damaged, or is not of a kind that can be handled.
    BadFile,
    /// The system would not read or write a file.
    Io(io::ErrorKind),
}

#[derive(Debug)]
pub(crate) struct IoProblem {
    /// Such as "open it".
    pub action: String,
    pub kind: io::ErrorKind,
    pub message: String,
}

/// What went wrong. Each layer has an enum of its own, and `report/` puts that into words.
pub(crate) trait Problem: Any + fmt::Debug + Send + Sync + RefUnwindSafe {
    fn explain(&self) -> Explanation;
}

#[derive(Debug, Clone)]
pub(crate) struct Explanation {
    pub cause: String,
    pub next: String,
}

impl Explanation {
    pub fn new(cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            next: next.into(),
        }
    }
}

impl Error {
    /// A file that cannot be read, written or understood.
    pub(crate) fn about(file: impl Into<Text>, problem: impl Problem) -> Self {
        Self {
            kind: ErrorKind::BadFile,
            file: Some(file.into()),
            ..Self::of(problem)
        }
    }

    /// Sound files, but the edit would select nothing or break something.
    pub(crate) fn refused(file: impl Into<Text>, problem: impl Problem) -> Self {
        Self {
            kind: ErrorKind::Refused,
            ..Self::about(file, problem)
        }
    }

    /// A problem with the request, and with no file.
    pub(crate) fn of(problem: impl Problem) -> Self {
        Self {
            kind: ErrorKind::BadRequest,
            file: None,
            problem: Arc::new(problem),
        }
    }

    pub(crate) fn explain(&self) -> Explanation {
        self.problem.explain()
    }

    pub(crate) fn problem(&self) -> &dyn Any {
        &*self.problem
    }

    pub(crate) fn io(file: impl Into<Text>, action: &str, error: &io::Error) -> Self {
        let problem = IoProblem {
            action: action.to_owned(),
            kind: error.kind(),
            message: error.to_string(),
        };
        Self {
            kind: ErrorKind::Io(error.kind()),
            ..Self::about(file, problem)
        }
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault, if there is one. Where several inputs are, it says how many.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_ref().map(|file| path_of(&file.0))
    }

    /// A name for this kind of error that no release changes, such as `two-copies`.
    pub fn code(&self) -> String {
        self.stable_code().to_string()
    }

    /// What is wrong, in a sentence.
    pub fn cause(&self) -> String {
        self.explain().cause
    }

    /// What to do about it, in the command line's terms.
    pub fn next_step(&self) -> String {
        self.explain().next
    }

    /// The command line's exit status: 1 if nothing was selected or the plan was unsafe, and otherwise 2.
    pub fn exit_status(&self) -> u8 {
        if self.kind == ErrorKind::Refused {
            1
        } else {
            2
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        let Explanation { cause, next } = self.explain();
        write!(f, "{cause}\n  next: {next}")
    }
}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Explanation { cause, next } = self.explain();
        serde_json::json!({ "file": self.file, "cause": cause, "next": next, "code": self.stable_code() }).serialize(serializer)
    }
}

/// Names the file and the action behind an I/O error.
pub(crate) trait Context<T> {
    fn at(self, file: impl Into<Text>, action: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn at(self, file: impl Into<Text>, action: &str) -> Result<T> {
        self.map_err(|error| Error::io(file, action, &error.into()))
    }
}
