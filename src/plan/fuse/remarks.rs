//! What fusing has to say. `report/fusion.rs` puts it into words.

use std::path::PathBuf;

use object::elf::DynamicTag;

use crate::text::Text;

#[derive(Debug)]
pub enum FuseRefusal {
    Machine(&'static str),
    Program,
    TextRelocations,
    StartsFirst,
    /// It is fused already, and its parts end in another order after `dlopen`.
    TwoEndings,
    DynamicEntry(DynamicTag),
    /// `part` reaches its thread-local variables by the initial-exec model.
    StaticTls {
        part: PathBuf,
    },
    /// A build of a part for some processors.
    Variant(Text),
    /// A part that Python code finds by its file name.
    ThreadPool(Text),
    /// A glob of `--into`.
    NoTaker(Text),
    SeveralUsers {
        /// If all use the same.
        library: Option<Text>,
        users: Vec<Text>,
        /// Whether `--into` the first would be accepted.
        can_choose: bool,
    },
}

#[derive(Debug)]
pub enum FuseNote {
    /// Members still take selected names from each other, as none is a private copy.
    NothingLinkedIn,
    /// The user could be unloaded, but this part could not.
    StaysLoaded(Text),
    /// The parts that name a separate debug file.
    DebugFiles(Vec<Text>),
    /// The .dwp files beside linked-in parts.
    DwarfPackages(Vec<Text>),
}
