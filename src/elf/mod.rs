//! One ELF file, read as the loader reads it: through PT_DYNAMIC. Section headers are optional.
//!
//! The model is independent of width and byte order. Tables stay in the map, and are decoded on demand.

mod build;
mod hash;
mod image;
mod linkage;
mod machine;
mod map;
mod names;
mod reloc;
mod sniff;
mod symbol;
mod table;
mod validate;

pub use hash::Key;
pub use image::Image;
pub use linkage::{
    LINKAGE_TAGS, Linkage, NeededVersion, OTHER_STRING_TAGS, VERSYM_GLOBAL, VERSYM_HIDDEN, Version,
    VersionDef, VersionNeed,
};
pub use machine::Machine;
pub use map::{Inode, Mapped, release_bus_error, shrunken_files};
pub use names::defined_names;
pub use reloc::{Reference, Use};
pub use sniff::{Unreadable, is_elf};
pub use symbol::{Symbol, SymbolId};
pub use table::{Extent, Table, overlap};

type Parsed<T> = Result<T, Unreadable>;

fn malformed<T>(what: impl Into<String>) -> Parsed<T> {
    Err(Unreadable::Malformed(what.into()))
}
