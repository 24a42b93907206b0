//! The members of a package, whatever its form.

use std::path::PathBuf;

use oxc_index::IndexVec;

use crate::edit::FileId;
use crate::output::Stamp;

oxc_index::define_index_type! {
    pub struct EntryId = u32;
}

pub type Entries = IndexVec<EntryId, Entry>;

pub struct Entry {
    /// Absolute, with no link but perhaps in the last component.
    pub path: PathBuf,
    pub kind: Kind,
    /// The input file that it holds.
    pub file: Option<FileId>,
    /// Its permissions, if an archive gives them.
    pub mode: Option<u32>,
    /// How it was on disk before it was read. An archive's member has none.
    pub(super) stamp: Option<Stamp>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    Folder,
    Elf,
    File,
    /// Another name for an earlier entry.
    HardLink(EntryId),
    Link(PathBuf),
    Special,
    /// A member of an archive that no edit changes, and so is not on disk.
    Packed,
}

impl Entry {
    pub(super) fn new(path: PathBuf, kind: Kind) -> Self {
        Self {
            path,
            kind,
            file: None,
            mode: None,
            stamp: None,
        }
    }

    pub(super) fn on_disk(path: PathBuf, kind: Kind, stamp: Stamp) -> Self {
        Self {
            stamp: Some(stamp),
            ..Self::new(path, kind)
        }
    }
}
