//! Staging and committing outputs.

use std::fmt;

use crate::error::{Explanation, Problem};
use crate::output::{OutputProblem, Restored};
use crate::text::quote_path;

impl Problem for OutputProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotAFolder => Explanation::new(
                "is not a folder, and outputs would go into it",
                "give -o another path",
            ),
            Self::FolderInTheWay => Explanation::new(
                "is a folder, and an output has that name",
                "remove it, or write elsewhere with -o",
            ),
            Self::SpecialInTheWay => Explanation::new(
                "is not a regular file, and would be replaced",
                "name a file or a folder after -o",
            ),
            Self::FileInTheWay => Explanation::new(
                "is a file, and the output needs a folder there",
                "write elsewhere with -o",
            ),
            Self::OutsideOfOutput => Explanation::new(
                "lies outside the output folder",
                "give the library another name",
            ),
            Self::NameTaken => Explanation::new(
                "two outputs would have this name",
                "run the command on each input separately, with a folder of its own after -o",
            ),
            Self::EarlierOutput(input) => Explanation::new(
                format!(
                    "looks like an earlier output of {}, and the new one would land inside it, beside the old files",
                    quote_path(input)
                ),
                "remove it first; or end the path after -o in / to write into it",
            ),
            Self::IsAnInput => Explanation::new(
                "is both an input and an output",
                "write elsewhere with -o, or say --in-place",
            ),
            Self::InputChanged => Explanation::new(
                "shrank or changed while it was being read",
                "nothing was written; run the command again once nothing else writes to it",
            ),
            Self::NoScratch(error) => {
                Explanation::new(error.explain().cause, "point TMPDIR at a folder with room")
            }
            Self::CannotRollBack {
                error,
                path,
                backup,
            } => {
                let path = quote_path(path);
                let by_hand = match backup {
                    Some(backup) => format!("restore it with: mv {} {path}", quote_path(backup)),
                    None => format!("remove {path}"),
                };
                let next = format!("run the command again, or {by_hand}");
                Explanation::new(error.explain().cause, next)
            }
        }
    }
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "restored first, after an interrupted run")
    }
}
