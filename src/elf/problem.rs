//! Why a file cannot be read, or cannot be edited.

use object::elf::DynamicTag;

use crate::error::Error;
use crate::text::Text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unreadable {
    NotElf(OtherFormat),
    /// Sound ELF that no loader links.
    NotDynamic(OtherElf),
    /// Sound ELF for a machine that we do not know.
    Machine(String),
    /// The file ends before this does.
    Truncated(Region),
    Malformed(Damage),
    /// Sound, but it has a feature or a size that we do not handle.
    Unsupported(Feature),
    /// What the parser said of a static archive.
    DamagedArchive(object::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OtherFormat {
    Empty,
    StaticArchive,
    LfsPointer,
    LinkerScript,
    Windows,
    MachO,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OtherElf {
    StaticallyLinked,
    DebugFile,
    GpuCode,
    Object,
    CoreDump,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Region {
    ElfHeader,
    ProgramHeaders,
    Segments,
    SectionHeaders,
    Sections,
}

/// A `&str` is the name of a table, such as `.dynsym`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Damage {
    Header(object::Error),
    SegmentOutsideAddressSpace,
    MisalignedSegment,
    SegmentsOutOfOrder,
    NotLoaded(&'static str),
    MisplacedDynamic,
    UnterminatedDynamic,
    Overlap { one: Text, other: &'static str },
    SectionDisagrees(&'static str),
    NoSectionNames,
    NoSymbolTable,
    NoNullSymbol,
    SymbolSize,
    NameOutsideStrings,
    SymbolNameOutsideStrings(u32),
    UnlistedVersion(u32),
    VersionsLeaveSegment,
    VersionHash(Text),
    NoHashTable,
    HashCountsTooMany,
    GnuHash,
    SysvChain,
    PartialRelocation,
    RelocationSymbol,
    Unwind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Feature {
    PastLimit(Limit, usize),
    RelocatesItself,
    /// It points at a table that names symbols or strings, which an edit would leave stale.
    Table(DynamicTag),
    /// The name of a section that refers to .dynsym.
    UnlistedSection(Text),
    UnwindEncoding,
    NoRoom,
    /// PT_INTERP is not loaded, or shares its bytes with something else.
    PinnedInterpreter,
    /// Appended data holds its own offset, and would move.
    PinnedTrailer,
    /// Code reads .dynamic, which would move.
    PinnedDynamic,
    AddressesOverflow,
    NamesOverflow,
    NoSectionNames,
    Unwritable(object::write::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    ProgramHeaders,
    DynamicEntries,
    Symbols,
    NameBytes,
    AllNameBytes,
    NameOverlap,
    LibraryNameBytes,
    SearchEntries,
    VersionBytes,
    HashChain,
}

impl Unreadable {
    pub fn about(&self, file: impl Into<Text>) -> Error {
        Error::about(file, self.clone())
    }
}

impl From<Damage> for Unreadable {
    fn from(damage: Damage) -> Self {
        Self::Malformed(damage)
    }
}

impl From<Feature> for Unreadable {
    fn from(feature: Feature) -> Self {
        Self::Unsupported(feature)
    }
}

pub(super) fn past_limit(limit: Limit, value: usize) -> Unreadable {
    Feature::PastLimit(limit, value).into()
}
