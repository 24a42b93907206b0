//! What a search for a library ends with: a file and the step that found it, or a file that cannot be loaded.

use std::path::PathBuf;
use std::sync::Arc;

use super::admit::Rejection;
use super::id::ObjectId;
use super::view::{Binary, Edited};
use crate::elf::Image;

/// The step of the search that found a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Via {
    /// The name holds a slash, or is the program's interpreter.
    Path,
    /// An entry of `owner`'s RPATH or RUNPATH.
    SearchPath {
        owner: ObjectId,
        entry: Vec<u8>,
    },
    /// The RPATH of the Python in whose environment the library lies, where that program is not in the process.
    Python,
    LibraryPath,
    System,
    /// Only by its name among the members: the loader would need to be told where it is.
    Input,
}

impl Via {
    /// Whether it is the path of another file than the one that asks.
    pub fn is_inherited(&self, requester: ObjectId) -> bool {
        match self {
            Self::SearchPath { owner, .. } => *owner != requester,
            other => *other == Self::Python,
        }
    }
}

#[derive(Clone)]
pub struct Found {
    /// As the loader would print it.
    pub path: PathBuf,
    pub image: Arc<Image>,
    pub edited: Option<Arc<Edited>>,
    pub via: Via,
}

/// A file at which the search ends, though it cannot be loaded.
#[derive(Debug, Clone)]
pub struct Rejected {
    pub path: PathBuf,
    pub why: Rejection,
}

impl Found {
    pub(super) fn new(path: PathBuf, binary: Binary, via: Via) -> Self {
        Self {
            path,
            image: binary.image,
            edited: binary.edited,
            via,
        }
    }

    pub fn binary(&self) -> Binary {
        Binary {
            image: Arc::clone(&self.image),
            edited: self.edited.clone(),
        }
    }
}
