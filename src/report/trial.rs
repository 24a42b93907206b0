//! What an edit with `--run` has to say.

use std::fmt;

use crate::command::{TrialNote, TrialProblem};
use crate::error::{Explanation, Problem};

impl Problem for TrialProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NotInPlace => Explanation::new(
                "--run needs --in-place: the command names the original files, and would never meet the copies",
                "copy the files yourself, and name that copy both as the input and in the command",
            ),
            Self::Archive => Explanation::new(
                "--run needs files that the command can load, and this is an archive",
                "install it, try the edit there with --run, and give this edit the kept names with --keep",
            ),
            Self::NoLongerOpens(library) => Explanation::new(
                format!(
                    "on the edited files the command no longer opens {library}, so nothing is changed"
                ),
                "name the folder that holds it as an input too",
            ),
            Self::Fails {
                before,
                after,
                last_output,
            } => {
                let mut cause =
                    format!("on the edited files the command {after}, so nothing is changed");
                if !last_output.0.is_empty() {
                    cause += &format!("\n  | {last_output}");
                }
                let next = if before.is_success() {
                    "select less, or spare what it needs with --keep".to_owned()
                } else {
                    format!(
                        "it {before} before the edit too; `elfisolate fix --run` looks for the cause"
                    )
                };
                Explanation::new(cause, next)
            }
        }
    }
}

impl fmt::Display for TrialNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("the command succeeded on the edited files"),
        }
    }
}
