//! `fix`: `check`'s cures, for files (`plan`, `settle`) or for a command (`search`).

mod groups;
mod outcome;
mod plan;
mod search;
mod settings;
mod settle;

pub use outcome::{Cured, Dismissal, RunFixReport};
pub use search::RunFixJob;

pub use plan::{FixPlan, FixProblem};
pub use settle::Settled;
