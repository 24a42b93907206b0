//! The catalogue's errors.

use std::fmt;

use crate::error::{self, Explanation};
use crate::name::Qualified;
use crate::origin::{BadMark, Problem};
use crate::text::list;

const EXAMPLE: &str =
    "write a table for each origin, as in: [origins.foo] and below it namespaces = [\"foo\"]";

impl error::Problem for Problem {
    fn explain(&self) -> Explanation {
        match self {
            Self::Syntax { line, message } => {
                Explanation::new(format!("line {line}: {message}"), EXAMPLE)
            }
            Self::Format { found, known } => Explanation::new(
                format!("has format {found}, not {known}"),
                "upgrade elfisolate",
            ),
            Self::BadName(name) => Explanation::new(
                format!("'{name}' cannot name an origin"),
                "use letters, digits and _-+. alone",
            ),
            Self::BadMark { origin, mark } => {
                Explanation::new(format!("origin {origin}: {mark}"), EXAMPLE)
            }
            Self::NoSuchOrigin { name, known } => Explanation::new(
                format!("there is no origin '{name}'"),
                format!(
                    "name one of {}, add it with --origins FILE, or use its namespace or C prefix, such as foo:: or foo_, which `hide` takes as --prefix",
                    list(known)
                ),
            ),
        }
    }
}

impl fmt::Display for BadMark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scope(scope) => {
                let most = Qualified::DEPTH;
                write!(f, "'{scope}' is no C++ scope of up to {most} plain names")
            }
            Self::Empty => f.write_str("an empty prefix or name would match everything"),
        }
    }
}
