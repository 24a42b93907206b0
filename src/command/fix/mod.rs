//! `fix`: `check`'s cures, for files (`plan`, `settle`) or for a command (`search`).

mod cured;
mod groups;
mod outcome;
mod plan;
mod search;
mod settings;
mod settle;

pub use cured::Cured;
pub use outcome::{Dismissal, RunFixReport};
pub use search::RunFixJob;

pub use plan::{FixJob, FixPlan, FixProblem};
pub use settle::Settled;
