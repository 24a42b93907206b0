//! What `fix` did, and what `fix --run` tried.

use std::ffi::OsString;
use std::sync::Arc;

use crate::check::{Cure, File, Finding};
use crate::command::EditReport;
use crate::error::Error;
use crate::record::Ending;
use crate::remark::Remark;

/// A finding, and the one of its cures that is applied.
#[derive(Clone)]
pub struct Cured {
    pub finding: Finding,
    pub cure: Arc<Cure>,
}

pub struct Applied {
    pub cured: Cured,
    pub report: EditReport,
}

/// A cure that was not kept.
pub struct Dismissed {
    pub cure: Arc<Cure>,
    pub why: Dismissal,
}

pub enum Dismissal {
    /// It would edit this file of the system's.
    Systems(Arc<File>),
    Refused(Error),
    /// The command then ended so.
    NoHelp(Ending),
}

pub struct RunFixReport {
    /// Whether the exit status is 0.
    pub ok: bool,
    pub before: Ending,
    /// `None` if nothing is changed.
    pub after: Option<Ending>,
    pub applied: Vec<Applied>,
    pub dismissed: Vec<Dismissed>,
    /// The faults that are left.
    pub faults: Vec<Finding>,
    pub crashed_in: Option<Arc<File>>,
    /// If the command works only with variables.
    pub workaround: Option<Workaround>,
    /// The end of what the command printed, if it still fails.
    pub last_output: Vec<u8>,
    pub notes: Vec<Remark>,
}

pub struct Workaround {
    pub cured: Vec<Cured>,
    /// As `env` takes them: each `-u NAME`, and then each `NAME=value`.
    pub variables: Vec<OsString>,
    /// Whether it needs edits as well, which `fix` makes once the variables are set.
    pub needs_edits: bool,
}
