//! Why a call in the manner of patchelf cannot be carried out.

use std::path::Path;

use crate::elf::Unreadable;
use crate::error::Error;
use crate::text::Text;

#[derive(Debug)]
pub enum MapFlaw {
    NoNewName,
    Repeated(Text),
    HasVersion,
    HasNul,
}

#[derive(Debug)]
pub enum FrontProblem {
    /// What patchelf calls a section, and the file lacks.
    NoSection(&'static str),
    Unreadable(Unreadable),
    NoStackHeader,
    UnknownOption {
        flag: Text,
        known: Vec<String>,
    },
    OutputForSeveral,
    PageSize,
    NulInValue,
    UnknownOsAbi(Text),
    BadMap {
        line: usize,
        flaw: MapFlaw,
    },
}

pub(super) fn unreadable(path: &Path, why: &Unreadable) -> Error {
    Error::about(path, FrontProblem::Unreadable(why.clone()))
}
