//! The errors of the patchelf front. Callers match some of patchelf's by their words, as Nuitka does "cannot find
//! section '.dynamic'", so those words stay.

use super::os_abi;
use crate::command::{FrontProblem, MapFlaw};
use crate::elf::{OtherElf, Unreadable};
use crate::error::{Explanation, Problem};
use crate::text::list;

impl Problem for FrontProblem {
    fn explain(&self) -> Explanation {
        match self {
            Self::NoSection(section @ (".gnu.version" | ".dynsym")) => Explanation::new(
                format!("cannot find section '{section}'"),
                "leave this file out: it has no such symbols to change",
            ),
            Self::NoSection(section) => Explanation::new(
                format!(
                    "cannot find section '{section}'. The input file is most likely statically linked"
                ),
                if *section == ".interp" {
                    "name a dynamically linked program: a library has no interpreter either"
                } else {
                    "name a shared library, or a dynamically linked program"
                },
            ),
            Self::Unreadable(why) => unreadable(why),
            Self::NoStackHeader => Explanation::new(
                "has no PT_GNU_STACK header, and only a dynamically linked file can be given one",
                "relink it with -z noexecstack or -z execstack",
            ),
            Self::UnknownOption { flag, known } => Explanation::new(
                format!("the patchelf option {flag} is not supported"),
                format!("use patchelf itself for it; these work: {}", list(known)),
            ),
            Self::OutputForSeveral => Explanation::new(
                "--output option only allowed with single input file, and names a file",
                "call it once for each file",
            ),
            Self::PageSize => Explanation::new(
                "invalid argument to --page-size: it is not a power of two",
                "give 4096, 16384 or 65536",
            ),
            Self::NulInValue => Explanation::new(
                "holds a NUL byte, which no name can",
                "name a text file after @",
            ),
            Self::UnknownOsAbi(name) => Explanation::new(
                format!("unrecognized OS ABI '{name}'"),
                format!("give one of {}", list(os_abi::all())),
            ),
            Self::BadMap { line, flaw } => Explanation::new(
                format!("line {line} {}", map_flaw(flaw)),
                "write an old name, a space and a new name on each line",
            ),
        }
    }
}

fn unreadable(why: &Unreadable) -> Explanation {
    let Explanation { cause, next } = why.explain();
    let theirs = match why {
        // patchelf says the one of a file shorter than an ELF header, and the other of a longer one.
        Unreadable::NotElf(_) => "missing ELF header, not an ELF executable",
        Unreadable::NotDynamic(OtherElf::Object | OtherElf::CoreDump | OtherElf::Unknown) => {
            "wrong ELF type"
        }
        _ => return Explanation { cause, next },
    };
    Explanation::new(format!("{cause} ({theirs})"), next)
}

fn map_flaw(flaw: &MapFlaw) -> String {
    match flaw {
        MapFlaw::NoNewName => "is missing the second element, the new name".into(),
        MapFlaw::Repeated(name) => format!("renames {name}, which appears twice in the map file"),
        MapFlaw::HasVersion => "contains a version tag, which is no part of a name".into(),
        MapFlaw::HasNul => "holds a NUL byte, which no name can".into(),
    }
}
