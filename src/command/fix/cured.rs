//! What both kinds of `fix` report.

use std::sync::Arc;

use crate::check::{Cure, Finding};

/// A finding, and the one of its cures that is applied.
#[derive(Clone)]
pub struct Cured {
    pub finding: Finding,
    pub cure: Arc<Cure>,
}
