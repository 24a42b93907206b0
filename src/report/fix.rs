//! `fix` and `undo`.

use std::fmt;

use crate::command::{Dismissal, FixProblem, RunFixReport};
use crate::error::{Explanation, Problem};
use crate::output::undo::UndoProblem;
use crate::record::Ending;
use crate::text::{file_name, quote_path, show};

impl Problem for FixProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NewCopy(copy) => Explanation::new(
                format!(
                    "the command takes a new copy in each run, last {copy}, so no edit of this one lasts; nothing is changed"
                ),
                "install the packages once and give a command that uses them there, or run `elfisolate fix` on the packages themselves",
            ),
            Self::NothingToCure { supposed: 0 } => Explanation::new(
                "nothing is selected: `check` finds nothing here that an edit would cure",
                "there is nothing to do; --allow-empty makes a plain copy",
            ),
            Self::NothingToCure { .. } => Explanation::new(
                "nothing is selected: these packages clash only if one opens its library with RTLD_GLOBAL, which their files do not show",
                "give the command that fails to `fix --run -- COMMAND`, or run the cure that `check` prints",
            ),
            Self::ResultHasFault { summary } => Explanation::new(
                format!("its cures would leave a fault, so nothing is changed: {summary}"),
                "rebuild one of the two, or keep the cures all the same with --force",
            ),
            Self::Incurable { summary, next } => Explanation::new(
                format!("it has a fault that `fix` cannot cure: {summary}"),
                format!("{next}; or cure the rest with --force"),
            ),
        }
    }
}

/// What follows the verdict on a crash that nothing explains.
pub fn place_of_crash(report: &RunFixReport) -> String {
    let Some(file) = &report.crashed_in else {
        return String::new();
    };
    let mut text = format!("; it crashed in a call to {}", show(file_name(&file.label)));
    if report.before == Ending::Killed(libc::SIGILL) {
        text += ", which may be built for a newer processor than this";
    }
    if let Some(own) = &file.distribution {
        text += &format!(", so try another release or build of {}", own.name);
    }
    text
}

/// What follows the cure's description.
impl fmt::Display for Dismissal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Systems(file) => {
                write!(f, "not tried, since {} is a system file", show(&file.label))
            }
            Self::Refused(error) => {
                let text = error.to_string();
                write!(f, "refused: {}", text.lines().next().unwrap_or_default())
            }
            Self::NoHelp(ending) => write!(f, "rolled back, since the command then {ending}"),
        }
    }
}

impl Problem for UndoProblem {
    fn explain(&self) -> Explanation {
        const REINSTALL: &str =
            "reinstall the packages that were edited, and remove .elfisolate-undo";
        match self {
            Self::NothingToUndo(above) => Explanation::new(
                "there is nothing to undo: `fix` has kept no originals in it",
                match above {
                    Some(home) => format!("run: elfisolate undo {}", quote_path(home)),
                    None => "give the folder that `fix` named in its `undo` line".into(),
                },
            ),
            Self::ChangedSince(layer) => Explanation::new(
                "has changed since `fix` edited it, and restoring the original would lose that",
                format!(
                    "put the edited file back and run undo again, or keep the edit with: rm -r {}",
                    quote_path(layer)
                ),
            ),
            Self::Damaged => {
                Explanation::new("is missing or damaged, so nothing is restored", REINSTALL)
            }
            Self::Format(format) => Explanation::new(
                format!("has format {format}, which this version does not read"),
                "upgrade elfisolate",
            ),
            Self::LeadsOutside => Explanation::new(
                "names a file outside its folder, so nothing is restored",
                REINSTALL,
            ),
        }
    }
}
