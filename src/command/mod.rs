//! The commands as pipelines through the layers, each ending in a report. Nothing here prints.

mod against;
mod check;
mod destination;
mod digests;
mod edit;
mod inspect;
mod make;
mod make_fused;
mod placing;
mod report;

pub use check::{CheckJob, CheckReport};
pub use destination::Destination;
pub use edit::EditJob;
pub use inspect::{
    Hazard, InspectJob, InspectNote, InspectReport, Inspection, OriginRow, Suggestion, SymbolRow,
    facts_of,
};
pub use report::{Digests, EditReport, Facts, FileReport, SCHEMA};

use std::path::PathBuf;

use crate::loader::SearchOptions;
use crate::package::Filter;
use crate::text::quote_path;

/// What every command takes.
#[derive(Debug, Clone, Default)]
pub struct Common {
    pub inputs: Vec<PathBuf>,
    pub filter: Filter,
    pub search: SearchOptions,
    /// Additions to the catalogue.
    pub origins: Vec<PathBuf>,
}

impl Common {
    fn without_inputs(&self) -> Self {
        Self {
            inputs: Vec::new(),
            filter: self.filter.clone(),
            search: self.search.clone(),
            origins: self.origins.clone(),
        }
    }

    /// The flags that a suggested command must repeat, each after a space.
    fn repeated_flags(&self) -> String {
        let folders = self
            .search
            .library_path
            .iter()
            .map(|path| ("library-path", path));
        let all = folders
            .chain(self.search.sysroot.iter().map(|path| ("sysroot", path)))
            .chain(self.origins.iter().map(|path| ("origins", path)));
        all.map(|(flag, path)| format!(" --{flag} {}", quote_path(path)))
            .collect()
    }
}
