//! The one error type: a file, a cause and a next step.

use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::{fmt, io};

use crate::text::Text;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing was written.
#[derive(Debug, Clone, thiserror::Error)]
pub struct Error {
    refusal: bool,
    file: Option<Text>,
    problem: Arc<dyn Problem>,
}

/// What went wrong. Each layer has an enum of its own, and `cli/words` puts that into words.
pub(crate) trait Problem: fmt::Debug + Send + Sync + RefUnwindSafe + 'static {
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

impl Problem for Explanation {
    fn explain(&self) -> Explanation {
        self.clone()
    }
}

impl Error {
    /// A file that cannot be read, written or understood.
    pub(crate) fn about(file: impl Into<Text>, problem: impl Problem) -> Self {
        Self {
            file: Some(file.into()),
            ..Self::of(problem)
        }
    }

    /// Sound files, but the edit would select nothing or break something.
    pub(crate) fn refused(file: impl Into<Text>, problem: impl Problem) -> Self {
        Self {
            refusal: true,
            ..Self::about(file, problem)
        }
    }

    /// A problem with the request, and with no file.
    pub(crate) fn of(problem: impl Problem) -> Self {
        Self {
            refusal: false,
            file: None,
            problem: Arc::new(problem),
        }
    }

    pub(crate) fn explain(&self) -> Explanation {
        self.problem.explain()
    }

    /// A file that cannot be read, written or understood.
    pub(crate) fn input(
        file: impl Into<Text>,
        cause: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self::about(file, Explanation::new(cause, next))
    }

    pub(crate) fn usage(cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self::of(Explanation::new(cause, next))
    }

    pub(crate) fn io(file: impl Into<Text>, action: &str, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let next = match error.kind() {
            NotFound | NotADirectory => "check the path",
            PermissionDenied | ReadOnlyFilesystem => {
                "check the permissions, or write elsewhere with -o"
            }
            StorageFull | QuotaExceeded | FileTooLarge => {
                "free some space, or write elsewhere with -o"
            }
            InvalidData | InvalidInput | UnexpectedEof => "fetch or build the file again",
            _ => "mend that, and run the command again",
        };
        Self::input(
            file,
            format!(
                "cannot {action}: {}",
                Text::from(error.to_string().as_str())
            ),
            next,
        )
    }

    /// The command line's exit status: 1 if nothing was selected or the plan was unsafe, and otherwise 2.
    pub fn exit_status(&self) -> u8 {
        if self.refusal { 1 } else { 2 }
    }
}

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
        serde_json::json!({ "file": self.file, "cause": cause, "next": next }).serialize(serializer)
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
