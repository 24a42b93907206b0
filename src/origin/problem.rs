//! What can be wrong with a catalogue, or with the name of an origin.

use crate::text::Text;

#[derive(Debug)]
pub enum Problem {
    Syntax { line: usize, message: Text },
    Format { found: u32, known: u32 },
    BadName(Text),
    BadMark { origin: Text, mark: BadMark },
    NoSuchOrigin { name: Text, known: Vec<String> },
}

#[derive(Debug)]
pub enum BadMark {
    Scope(Text),
    Empty,
}
