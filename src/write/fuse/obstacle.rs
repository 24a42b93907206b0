//! Why a part cannot be linked in, and what of it is left out.

use object::elf::RelocationType;

use crate::edit::Part;
use crate::error::Error;
use crate::text::Text;

/// What in a part keeps it from being linked in.
#[derive(Debug)]
pub enum Obstacle {
    Relocation(RelocationType),
    /// The address of a relocation that lies in no writable segment.
    TextRelocation(u64),
    /// The address of a relocation that adds an offset to an IFUNC.
    OffsetFromIndirect(u64),
    /// An entry of its initialisers or finalisers has no relocation.
    FixedInitialiser,
    /// The unwind tables reach 2 GB at most.
    TooLarge,
    TooManySections,
    /// A section of an unknown format that seems to hold addresses.
    Addresses(Text),
    /// A section that cannot be decompressed.
    Unreadable(Text),
    Dwarf(&'static str, DwarfCause),
    /// This section names another file of shared debug information than an earlier part's does.
    SecondSupplement(&'static str),
    /// Data is appended to the file.
    Trailer,
}

#[derive(Debug)]
pub enum DwarfCause {
    Broken(gimli::Error),
    /// An extension that may hold an address or an offset.
    Unknown,
    /// An offset has no room in its 32 bits.
    TooLarge,
}

/// An index of debug information that not every part has.
#[derive(Debug, Clone)]
pub struct IndexLeftOut(pub &'static str);

pub(super) fn refuse(part: &Part, obstacle: Obstacle) -> Error {
    Error::refused(&part.label, obstacle)
}
