//! What selecting has to say.

use std::fmt;

use crate::error::{self, Explanation};
use crate::name::readable;
use crate::select::{Note, Nothing, OriginCount, Problem, Warning};
use crate::text::{count, list, quote};

impl error::Problem for Problem {
    fn explain(&self) -> Explanation {
        let Self::UnusablePrefix(why) = self;
        Explanation::new(
            format!("--prefix is unusable: {why}"),
            "give a scope such as foo::detail:: or a C prefix such as ZSTD_, or use --match",
        )
    }
}

impl error::Problem for Nothing {
    fn explain(&self) -> Explanation {
        if let Some(name) = &self.left_alone {
            return Explanation::new(
                format!(
                    "nothing is selected: {} matches, but it is a name of the C or C++ runtime, and those are left alone",
                    readable(&name.0)
                ),
                format!("select it by its exact name, with --match {}", quote(name)),
            );
        }
        let keep = if self.has_keep {
            " that --keep does not spare"
        } else {
            ""
        };
        let present = if self.origins.is_empty() {
            "no symbol has a known origin".to_owned()
        } else {
            format!("the origins present are {}", list(&self.origins))
        };
        Explanation::new(
            format!("nothing is selected{keep}; {present}"),
            "select with --origin NAME or --prefix NAMESPACE::, or see every symbol with `elfisolate inspect --list`",
        )
    }
}

impl fmt::Display for OriginCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}, {})",
            self.origin,
            count(self.exports, "export"),
            count(self.imports, "import")
        )
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::WholeOrigin { prefix, origin } = self;
        write!(
            f,
            "--prefix {prefix} means the whole origin {origin}; --exact takes the scope alone"
        )
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MatchesNothing(argument) => write!(f, "{argument} matches no symbol"),
            Self::SparesNothing(argument) => {
                write!(f, "{argument} spares nothing that is selected")
            }
        }
    }
}
