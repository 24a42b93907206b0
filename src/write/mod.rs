//! Which bytes carry out a file's edits, and are they right?
//!
//! `patch` edits one file, `fuse` links several into one, and `verify` checks what either wrote.
//! It shares no code with them, so that a mistake in one shows in the other.

mod forwarder;
pub mod fuse;
pub mod patch;
pub mod stub;
mod synth;
pub mod verify;
mod versions;

pub use forwarder::forwarder;

use std::ops::Range;

use oxc_index::IndexVec;

use crate::edit::PartId;

/// Where `fuse` says that it put things. The verifier takes this as a claim to check.
#[derive(Debug, Clone, Default)]
pub struct Places {
    /// What is added to each part's addresses.
    pub shifts: IndexVec<PartId, u64>,
    /// Where each part's thread-local block starts within the file's.
    pub tls: IndexVec<PartId, u64>,
    /// It protects the parts' RELRO.
    pub guard: Routine,
    /// It reorders the finalisers after `dlopen`.
    pub reorder: Option<Routine>,
}

/// The addresses of an initialiser that `fuse` adds, and of its table.
#[derive(Debug, Clone, Copy, Default)]
pub struct Routine {
    pub code: u64,
    pub table: u64,
}

/// Bytes of a part that go into the fused file as they are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transfer {
    pub part: PartId,
    pub from: Range<u64>,
    pub to: u64,
}

impl Transfer {
    /// Its offsets in the fused file.
    pub fn target(&self) -> Range<u64> {
        self.to..self.to + (self.from.end - self.from.start)
    }

    /// So much of it as comes from a range of its part.
    pub fn within(&self, range: &Range<u64>) -> Option<Self> {
        let from = crate::elf::common(&self.from, range);
        (!from.is_empty()).then(|| Self {
            part: self.part,
            to: self.to + (from.start - self.from.start),
            from,
        })
    }
}
