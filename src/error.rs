//! The one error type: a file, a cause and a next step.

use std::{fmt, io};

use crate::text::Text;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why nothing was written.
#[derive(Debug, Clone, thiserror::Error, serde::Serialize)]
pub struct Error {
    #[serde(skip)]
    refusal: bool,
    file: Option<Text>,
    cause: String,
    next: String,
}

impl Error {
    /// A file that cannot be read, written or understood.
    pub(crate) fn input(file: impl Into<Text>, cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self { refusal: false, file: Some(file.into()), cause: cause.into(), next: next.into() }
    }

    /// Sound files, but the edit would select nothing or break something.
    pub(crate) fn refusal(file: impl Into<Text>, cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self { refusal: true, ..Self::input(file, cause, next) }
    }

    pub(crate) fn usage(cause: impl Into<String>, next: impl Into<String>) -> Self {
        Self { refusal: false, file: None, cause: cause.into(), next: next.into() }
    }

    pub(crate) fn io(file: impl Into<Text>, action: &str, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let next = match error.kind() {
            NotFound | NotADirectory => "check the path",
            PermissionDenied | ReadOnlyFilesystem => "check the permissions, or write elsewhere with -o",
            StorageFull | QuotaExceeded | FileTooLarge => "free some space, or write elsewhere with -o",
            InvalidData | InvalidInput | UnexpectedEof => "fetch or build the file again",
            _ => "mend that, and run the command again",
        };
        Self::input(file, format!("cannot {action}: {}", Text::from(error.to_string().as_str())), next)
    }

    pub(crate) fn with_next(self, next: impl Into<String>) -> Self {
        Self { next: next.into(), ..self }
    }

    pub(crate) fn cause(&self) -> &str {
        &self.cause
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
        write!(f, "{}\n  next: {}", self.cause, self.next)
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
