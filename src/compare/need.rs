//! One library that a file asks for, today and as planned.

use super::comparison::Pair;
use crate::edit::FileId;
use crate::loader::{Dependency, ObjectId};

/// One DT_NEEDED entry, or name for `dlopen`, that is answered today.
#[derive(Clone, Copy)]
pub(super) struct Need<'n> {
    pub requester: Pair,
    pub before: &'n Dependency,
    pub after: &'n Dependency,
    /// What it gets today, and the file of the plan that should take that one's place.
    pub target: ObjectId,
    pub successor: Option<FileId>,
    /// The requester holds the name as a string, and may give it to `dlopen`.
    pub is_opened: bool,
}

impl Need<'_> {
    pub fn pair(&self) -> Option<Pair> {
        Some(Pair {
            before: self.target,
            after: self.after.object?,
        })
    }
}
