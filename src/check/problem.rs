//! What can keep a check from being made, or from being complete.

use crate::record::Gap;
use crate::text::Text;

#[derive(Debug)]
pub enum Problem {
    /// No process of the command had a loader that we could watch.
    NothingRecorded(Option<Gap>),
    ProgramOpened,
    NothingToCheck,
    MixedMachines {
        machine: &'static str,
        other: Text,
        other_machine: &'static str,
    },
    BadBaseline(String),
    BaselineFormat(u32),
    /// `--write-baseline` would replace some other file.
    NotABaseline,
    /// `--against` these libraries selects nothing.
    NothingCrosses(Vec<Text>),
}

#[derive(Debug)]
pub enum Note {
    TracedFileIsLost,
    Gap(Gap),
    /// So many entries of the baseline match no finding.
    StaleBaseline(usize),
    BaselineWritten,
    /// `--against` selects these names and prefixes, which belong to no origin.
    UnknownNamesSelected(Vec<Vec<u8>>),
}
