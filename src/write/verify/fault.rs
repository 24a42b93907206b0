//! What can be wrong with an output.

use object::elf::ProgramType;

use crate::elf::{Table, Unreadable};
use crate::text::Text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    Unreadable(Unreadable),
    Header,
    /// The offset of a byte that changed, and should not have.
    Stray(u64),
    Trailer,

    /// Counts the PT_LOADs only.
    Load(usize),
    AddedSegment,
    SegmentCount,
    Segment(ProgramType),
    /// An address at which a part's bytes should be, with their rights.
    NotLoaded(u64),

    SectionCount,
    Section(Text),
    TableSection(Table),

    Linkage,
    DynamicEntry,
    Flags,
    HashTables,
    VersionTables,

    SymbolCount,
    LocalCount,
    Symbol(Text),
    SymbolGone(Text),
    SymbolLeft(Text),
    /// A hash table does not lead to it.
    NotFound(Text),

    RelocationTable,
    /// The address of the word.
    Relocation(u64),
    Initialisers,
    Guard,
    Unwind,
    /// A section of a fused file that only tools read.
    Carried(Text),

    SecondParserRejects(String),
    /// The table that it reads differently.
    SecondParserDiffers(Table),
}

impl From<Unreadable> for Fault {
    fn from(why: Unreadable) -> Self {
        Self::Unreadable(why)
    }
}

impl From<goblin::error::Error> for Fault {
    fn from(error: goblin::error::Error) -> Self {
        Self::SecondParserRejects(error.to_string())
    }
}

#[inline]
pub(super) fn ensure(holds: bool, fault: Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault) }
}
