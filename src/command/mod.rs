//! The commands as pipelines through the layers, each ending in a report. Nothing here prints.

mod against;
mod check;
mod destination;
mod diff;
mod digests;
mod edit;
mod fix;
mod front;
mod fusing;
mod head_start;
mod inspect;
mod make;
mod make_fused;
mod make_stub;
mod neighbours;
mod parts;
mod placing;
mod planning;
mod proof;
mod report;
mod rerun;
mod saved_input;
mod steps;
mod stub_report;
mod trial;
mod turns;
mod undo;
mod usage;

pub use check::{CheckJob, CheckReport};
pub use destination::Destination;
pub use diff::{
    Access, Comparison, DiffJob, DiffReport, ElfDiff, OriginDiff, OtherDiff, PartDiff, Status,
    SymbolChange, Tally,
};
pub use edit::EditJob;
pub use fix::{Cured, Dismissal, FixPlan, FixProblem, RunFixJob, RunFixReport, Settled};
pub use front::{
    Changes, FrontFile, FrontJob, FrontProblem, MapFlaw, SearchPathEdit, read_name_map,
};
pub use inspect::{
    Hazard, InspectJob, InspectNote, InspectReport, Inspection, OriginRow, Suggestion, SymbolRow,
};
pub use parts::Part;
pub use proof::{ProofReport, SeparationReport};
pub use report::{Digests, EditReport, Facts, FileReport, SCHEMA};
pub use rerun::Rerun;
pub use saved_input::SavedInput;
pub use trial::{TrialNote, TrialProblem};
pub use undo::{UndoJob, UndoReport};
pub use usage::{RecipeFlaw, RecipeProblem, Unaccepted, UsageProblem, require_selectors};

use std::path::PathBuf;

use crate::loader::SearchOptions;
use crate::package::Filter;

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
}
