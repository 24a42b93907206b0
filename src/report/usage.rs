//! Bad requests, and files that the system will not give or take.

use std::io::ErrorKind;

use crate::command::{Unaccepted, UsageProblem};
use crate::error::{Explanation, IoProblem, Problem};
use crate::text::{quote, show};
use crate::typed::TextProblem;

impl Problem for UsageProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NoInput => Explanation::new(
                "no input is given",
                "name a library, a program, a folder or a package",
            ),
            Self::RunWithoutCommand => Explanation::new(
                "--run needs the inputs first, and then a command",
                "write it as: --in-place INPUT... --run -- COMMAND...",
            ),
            Self::SymbolsAfterNeeds => Explanation::new(
                "an edit of symbols cannot follow a set-needed that removes or replaces a library",
                "move that set-needed to the end, or run it as a command of its own first",
            ),
            Self::FuseWithHide => Explanation::new(
                "a recipe that fuses can have no other fuse, hide or rename",
                "give the one fuse all the selectors, or use two recipes",
            ),
            Self::NoSelector => Explanation::new(
                "no symbols are selected",
                "add --origin NAME (such as --origin llvm), --prefix P, --match GLOB, --like FILE, --against LIB or --all; \
                 `elfisolate inspect FILE` suggests one",
            ),
            Self::NotAPair(text) => Explanation::new(
                format!("--replace '{text}' is not OLD=NEW"),
                "write --replace libold.so=libnew.so",
            ),
            Self::CommandWithoutRun(program) => Explanation::new(
                "there is no such file here, but there is a command of that name",
                format!(
                    "to run it, put `--run --` before it; to read its file, give the path {}",
                    quote(program)
                ),
            ),
            Self::BadArguments(cause) => Explanation::new(cause, "see --help"),
        }
    }
}

impl Problem for IoProblem {
    fn explain(&self) -> Explanation {
        let next = match self.kind {
            ErrorKind::NotFound | ErrorKind::NotADirectory => "check the path",
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                "check the permissions, or write elsewhere with -o"
            }
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                "free some space, or write elsewhere with -o"
            }
            ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof => {
                "fetch or build the file again"
            }
            _ => "fix that, and run the command again",
        };
        Explanation::new(
            format!("cannot {}: {}", self.action, show(self.message.as_str())),
            next,
        )
    }
}

impl Problem for TextProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::TooLarge => Explanation::new(
                "is past the limit of 256 MiB for a text file",
                "check the path",
            ),
            Self::NotText => Explanation::new(
                "is not a text file",
                "check the path, and save the file as UTF-8",
            ),
        }
    }
}

impl Problem for Unaccepted {
    fn explain(&self) -> Explanation {
        Explanation::new(
            self.0.subject.to_string(),
            format!(
                "--strict refuses over a warning; --allow {} accepts this one",
                self.0.code()
            ),
        )
    }
}
