//! `fix`: `check`'s cures, for files (`plan`, `settle`) or for a command (`search`).

mod cured;
mod groups;
mod plan;
mod search;
mod settings;
mod settle;

pub use cured::Cured;
pub use search::{Dismissal, RunFixJob, RunFixReport};

pub use plan::{FixJob, FixPlan, FixProblem};
pub use settle::Settled;
