//! What the verifier finds in an output.

use std::fmt;

use crate::error::{Explanation, Problem};
use crate::write::verify::{CrossCheck, Fault};

impl Problem for Fault {
    fn explain(&self) -> Explanation {
        Explanation::new(
            format!("its edited copy failed verification: {self}"),
            "nothing was written; if the input is sound this is a bug, so please report it with that file",
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(why) => write!(f, "it {}", why.explain().cause),
            Self::Header => f.write_str("the ELF header changed"),
            Self::Stray(offset) => {
                write!(f, "the byte at {offset:#x} changed, and should not have")
            }
            Self::Trailer => f.write_str("the appended data changed its length"),
            Self::Load(index) => write!(f, "loaded segment {index} is wrong"),
            Self::AddedSegment => {
                f.write_str("the added segment is misplaced, or has the wrong rights")
            }
            Self::SegmentCount => f.write_str("a program header came or went"),
            Self::Segment(kind) => write!(f, "the segment {kind:?} is wrong"),
            Self::NotLoaded(address) => {
                write!(f, "what belongs at {address:#x} is not loaded as it was")
            }
            Self::SectionCount => f.write_str("section headers were lost"),
            Self::Section(name) => write!(f, "the header of section {name} is wrong"),
            Self::TableSection(table) => write!(f, "no section header describes {}", table.name()),
            Self::Linkage => {
                f.write_str("its SONAME, needs, search path or versions are not the planned ones")
            }
            Self::DynamicEntry => f.write_str("a dynamic entry changed that should not have"),
            Self::Flags => f.write_str("its dynamic flags are not as planned"),
            Self::HashTables => f.write_str("a hash table came, went or changed"),
            Self::VersionTables => f.write_str("the version tables disagree"),
            Self::SymbolCount => f.write_str("the number of symbols is wrong"),
            Self::LocalCount => f.write_str("sh_info of .dynsym does not count its locals"),
            Self::Symbol(name) => write!(f, "symbol {name} is not as planned"),
            Self::SymbolGone(name) => write!(f, "symbol {name} is gone"),
            Self::SymbolLeft(name) => write!(f, "symbol {name} should not be there"),
            Self::NotFound(name) => write!(f, "{name} is not found through a hash table"),
            Self::RelocationTable => f.write_str("a relocation table is misplaced"),
            Self::Relocation(address) => write!(f, "the relocation at {address:#x} is wrong"),
            Self::Initialisers => {
                f.write_str("its initialisers or finalisers are not those of its parts")
            }
            Self::Guard => f.write_str("a part's RELRO would stay writable"),
            Self::Unwind => f.write_str("its unwind tables are not those of its parts"),
            Self::Carried(name) => write!(f, "its section {name} is not that of its parts"),
            Self::SecondParserRejects(error) => write!(f, "a second parser rejects it: {error}"),
            Self::SecondParserDiffers(table) => {
                write!(f, "a second parser reads {} differently", table.name())
            }
        }
    }
}

impl fmt::Display for CrossCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::SkippedForVersions => {
                "skipped: the second parser finds versions only through section headers"
            }
        })
    }
}
