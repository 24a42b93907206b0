//! The surroundings in which a package is written.

use super::distribution::Distributions;
use crate::output::Output;
use crate::progress::Progress;

/// What writing a package takes.
pub struct Staging<'a> {
    pub output: &'a Output,
    pub progress: &'a dyn Progress,
    pub distributions: &'a Distributions,
}
