//! `check`'s errors and notes. Its findings and cures have files of their own.

mod cure;
mod failure;
mod finding;
mod refusal;
mod report;
mod wording;

pub use cure::{Typing, describe_cure};
pub use refusal::cure_or_explain;
pub use report::{EXAMPLES, Run, Worded, WordedFinding};
pub use wording::Wording;

use std::{fmt, io};

use crate::check::{Note, Problem};
use crate::error::{self, Explanation};
use crate::name::readable;
use crate::record::{self, Ending, Gap, UserCommand};
use crate::text::{count, list, quote};

const TYPE_COMMAND: &str =
    "put the command after --, as you would type it: --run -- python -c 'import a, b'";
const CHECK_FILES: &str =
    "name its files instead: elfisolate check PROGRAM --local LIB --global LIB";

impl error::Problem for record::Problem {
    fn explain(&self) -> Explanation {
        match *self {
            Self::CannotRun(libc::ENOENT) => Explanation::new(
                "cannot run it: the program is not found",
                format!("check its name, and {TYPE_COMMAND}"),
            ),
            Self::CannotRun(error) => Explanation::new(
                format!(
                    "cannot run it: {}",
                    io::Error::from_raw_os_error(error).kind()
                ),
                TYPE_COMMAND,
            ),
            Self::NotPermitted(error) => Explanation::new(
                format!(
                    "was not run, since this system does not let us record it: ptrace: {}",
                    io::Error::from_raw_os_error(error).kind()
                ),
                format!(
                    "run outside any debugger or emulator, with kernel.yama.ptrace_scope at most 1, \
                     and in a container with --cap-add SYS_PTRACE; or {CHECK_FILES}"
                ),
            ),
            Self::OtherHost => Explanation::new(
                "was not run: commands are recorded only on x86_64 and aarch64",
                CHECK_FILES,
            ),
            Self::Lost => Explanation::new(
                "its record is lost: the recording process was killed, or could not write",
                "check the free memory and the space in TMPDIR, and run it again",
            ),
            Self::Interrupted => Explanation::new(
                "was interrupted, and nothing is changed",
                "run the same command again",
            ),
        }
    }
}

fn describe_gap(gap: Gap) -> &'static str {
    match gap {
        Gap::SetId => "it is set-ID, and ran unrecorded so as to keep its rights",
        Gap::UsesPtrace => {
            "it ran unrecorded from the moment that a debugger or a leak check needed ptrace"
        }
        Gap::Unreadable => "it ran unrecorded: it is for another machine, or may not be read",
        Gap::Paused => {
            "recording paused for an instant, for a real-time signal or a debugger; what was opened just then counts as RTLD_LOCAL"
        }
        Gap::Outlived => "it outlives the command, and what it loads from now on is not judged",
    }
}

impl error::Problem for Problem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NothingRecorded(gap) => Explanation::new(
                format!(
                    "it left no trace: {}",
                    gap.map_or(
                        "it is linked statically, or with neither glibc nor musl",
                        describe_gap
                    )
                ),
                CHECK_FILES,
            ),
            Self::ProgramOpened => Explanation::new(
                "is a program, which dlopen refuses",
                "name it before the libraries, with no flag",
            ),
            Self::NothingToCheck => Explanation::new(
                "has no dynamically linked ELF file to check",
                "check the path, --include and --exclude",
            ),
            Self::MixedMachines {
                machine,
                other,
                other_machine,
            } => Explanation::new(
                format!("is for {machine}, and {other} is for {other_machine}"),
                "check the files of one machine at a time; --exclude leaves out part of a tree",
            ),
            Self::BadBaseline(why) => Explanation::new(
                format!("is not a baseline: {}", crate::text::show(why)),
                "write a new one with --write-baseline FILE",
            ),
            Self::BaselineFormat(format) => Explanation::new(
                format!("is a baseline of format {format}, which this version does not read"),
                "upgrade elfisolate",
            ),
            Self::NotABaseline => Explanation::new(
                "is not a baseline, and --write-baseline would replace it",
                "name another file, or remove this one first",
            ),
            Self::NothingCrosses(rivals) => Explanation::new(
                format!(
                    "nothing is selected: no symbol would bind across with {}",
                    list(rivals)
                ),
                "there is nothing to cure; --allow-empty makes a plain copy",
            ),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TracedFileIsLost => f.write_str(
                "the command loaded this file, which cannot be found now and is not judged",
            ),
            Self::Gap(gap) => f.write_str(describe_gap(*gap)),
            Self::StaleBaseline(number) => write!(
                f,
                "the baseline accepts {} that no longer occur; --write-baseline drops them",
                count(*number, "finding")
            ),
            Self::BaselineWritten => {
                f.write_str("written; --baseline with it accepts these findings")
            }
            Self::UnknownNamesSelected(names) => write!(
                f,
                "--against selects {} of no known origin; --keep spares any that is API: {}",
                count(names.len(), "name"),
                list(names.iter().take(8).map(|name| readable(name)))
            ),
        }
    }
}

/// What follows "the command".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(0) => f.write_str("succeeded"),
            Self::Exited(status) => write!(f, "exited with status {status}"),
            Self::Killed(signal) => match signal_name(signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
            Self::TimedOut(limit) => {
                write!(
                    f,
                    "was still running after {} s (--timeout)",
                    limit.as_secs_f64()
                )
            }
        }
    }
}

#[cfg(feature = "cli")]
use signal_hook::low_level::signal_name;

/// Only the command line runs commands.
#[cfg(not(feature = "cli"))]
fn signal_name(_: i32) -> Option<&'static str> {
    None
}

/// As it can be pasted.
impl fmt::Display for UserCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quote(&self.program))?;
        for argument in &self.arguments {
            write!(f, " {}", quote(argument))?;
        }
        Ok(())
    }
}
