//! How long work tells of its progress, without knowing who listens.

pub trait Progress: Sync {
    /// Starts a phase of so many bytes.
    fn begin(&self, _phase: &str, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
}

pub struct Silent;

impl Progress for Silent {}
