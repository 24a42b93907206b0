//! What a process is made of: objects, their dependencies, and the loads that brought them in.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use oxc_index::IndexVec;

use super::found::{Found, Rejected};
use super::id::ObjectId;
use super::index::ScopeIndex;
use super::view::{Edited, View};
use crate::edit::PartId;
use crate::elf::Image;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Local,
    Global,
    /// RTLD_LOCAL with RTLD_DEEPBIND.
    Deep,
}

pub struct Object {
    pub image: Arc<Image>,
    pub edited: Option<Arc<Edited>>,
    pub path: PathBuf,
    /// `$ORIGIN`: for a library the folder of its path, unresolved; for a program, that of the
    /// real file.
    pub origin: PathBuf,
    /// The object that first asked for it.
    pub loaded_by: Option<ObjectId>,
    /// The load that brought it in: an index into `Process::loads`.
    pub load: usize,
    pub dependencies: Vec<Dependency>,
    /// The libraries that it opens by name.
    pub opened: Vec<Dependency>,
    /// If it is fused: its parts, from itself on.
    pub parts: IndexVec<PartId, ObjectId>,
    /// The fused file that it is a part of, which may be itself.
    pub fused_into: Option<(ObjectId, PartId)>,
    /// DT_FILTER and DT_AUXILIARY libraries, which come before it in a scope.
    pub(super) filtees: Vec<ObjectId>,
    /// The load that put it in the global scope.
    pub global_load: Option<usize>,
    pub(super) closure: OnceLock<Vec<ObjectId>>,
}

impl Object {
    #[inline]
    pub fn view(&self) -> View<'_> {
        View::of(&self.image, &self.edited)
    }
}

/// A DT_NEEDED entry, and what became of it.
pub struct Dependency {
    pub name: Vec<u8>,
    pub object: Option<ObjectId>,
    /// What a search finds. It is another file than `object` when one of that name was loaded
    /// already.
    pub found: Option<Found>,
    pub rejected: Option<Box<Rejected>>,
}

/// A program's start-up, or one call of dlopen.
pub struct Load {
    pub root: ObjectId,
    pub mode: Mode,
    /// The root and all that it needs, breadth first.
    pub list: Vec<ObjectId>,
    /// How much of the global scope there was when it was relocated.
    pub(super) global_len: usize,
    pub(super) index: ScopeIndex,
}
