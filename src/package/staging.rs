//! The surroundings in which a package is written.

use super::distribution::Distributions;
use crate::output::Output;
use crate::progress::Progress;

/// What writing a package takes.
pub struct Staging<'a> {
    pub output: &'a Output,
    pub progress: &'a dyn Progress,
    /// `None` leaves every manifest as it is, for the tools that call us as patchelf and write their own.
    pub distributions: Option<&'a Distributions>,
}
