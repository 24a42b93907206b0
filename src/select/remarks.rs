//! What selecting has to say. `report/select.rs` puts it into words.

use crate::origin::BadMark;
use crate::text::Text;

#[derive(Debug)]
pub enum Problem {
    UnusablePrefix(BadMark),
}

#[derive(Debug)]
pub enum Note {
    WholeOrigin { prefix: String, origin: String },
}

/// Each has a flag with its value, as it was typed.
#[derive(Debug)]
pub enum Warning {
    MatchesNothing(String),
    SparesNothing(String),
}

/// What the files have, of which nothing is selected.
#[derive(Debug)]
pub struct Nothing {
    pub origins: Vec<OriginCount>,
    pub has_keep: bool,
    /// A name of the runtime that a glob or a prefix matches.
    pub left_alone: Option<Text>,
}

#[derive(Debug)]
pub struct OriginCount {
    pub origin: String,
    pub exports: usize,
    pub imports: usize,
}
