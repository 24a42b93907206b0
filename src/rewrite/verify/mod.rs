//! Holds a written file against its input and its plan. It knows nothing of how the file was laid out.

mod bytes;
mod second;
mod structure;
mod symbols;

use std::ops::Range;
use std::sync::Arc;

use crate::edit::Edits;
use crate::elf::{Image, Mapped, Unreadable};

/// What is wrong with the output.
type Fault = String;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CrossCheck {
    Passed,
    /// What the second parser could not look at, and why.
    Skipped(&'static str),
}

/// Outside of `touched`, the output must be the kernel's copy of the input. A caller that has all of
/// the output at hand may pass all of it.
pub fn verify(
    input: &Image,
    edits: &Edits,
    output: Arc<Mapped>,
    touched: &[Range<u64>],
) -> Result<CrossCheck, Fault> {
    let unreadable = |why: Unreadable| format!("it {}", why.about("").cause());
    let output = Image::parse(output).map_err(unreadable)?;
    let (ours, second) = rayon::join(
        || {
            output.validate_symbols().map_err(unreadable)?;
            symbols::check(input, edits, &output)
        },
        || {
            output.validate_for_editing().map_err(unreadable)?;
            structure::check(input, edits, &output)?;
            bytes::check(input, &output, touched)?;
            second::check(&output)
        },
    );
    second.and_then(|outcome| ours.map(|()| outcome))
}

fn ensure(holds: bool, fault: impl FnOnce() -> Fault) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(fault()) }
}

#[cfg(test)]
mod tests;
