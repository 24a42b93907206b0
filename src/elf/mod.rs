//! One ELF file, read as the loader reads it: through PT_DYNAMIC. Section headers are optional.
//!
//! The model is independent of width and byte order. Tables stay in the map, and are decoded on demand.

mod action;
mod build;
mod contents;
mod edit_record;
mod hash;
mod headers;
mod image;
mod key;
mod linkage;
mod machine;
mod map;
mod mend;
mod names;
mod packed;
mod parse;
mod passes;
mod problem;
mod property;
mod records;
mod reloc;
mod sniff;
mod state;
pub mod strings;
mod symbol;
mod table;
mod unwind;
mod validate;
mod values;

pub use action::{Action, Actions};
pub use contents::Compression;
pub use edit_record::{Absorbed, with_word};
pub use hash::Bloom;
pub use headers::Headers;
pub use image::Image;
pub use key::{Key, NameHash};
pub use linkage::{
    LINKAGE_TAGS, Linkage, NeededVersion, OTHER_STRING_TAGS, VERSYM_GLOBAL, VERSYM_HIDDEN, Version,
    VersionDef, VersionNeed,
};
pub use machine::Machine;
pub use map::{Inode, Mapped, release_bus_error, shrunken_files};
pub use names::defined_names;
pub use passes::order_of;
pub use problem::{Damage, Feature, Limit, OtherElf, OtherFormat, Region, Unreadable};
pub use property::Scope;
pub use reloc::Uses;
pub use sniff::is_elf;
pub use symbol::Symbol;
pub use table::{Extent, Table, common, overlap, string_at, without};
pub use unwind::{FramePointer, INDEX_HEADER, frame_pointers};
pub use values::{IndexEntry, Reference, RelocationTable, SymbolId, Unwind, Use};

type Parsed<T> = Result<T, Unreadable>;

fn malformed<T>(damage: Damage) -> Parsed<T> {
    Err(damage.into())
}
