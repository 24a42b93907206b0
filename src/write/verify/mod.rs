//! Holds a written file against its input and its plan. It knows nothing of how the file was laid
//! out.

mod bytes;
mod fault;
mod fused;
mod relocations;
mod second;
mod sections;
mod segments;
mod structure;
mod stub;
mod symbols;

use std::ops::Range;
use std::sync::Arc;

use crate::edit::Edits;
use crate::elf::{Image, Mapped};
pub use fault::Fault;
use fault::ensure;
pub use fused::{Writing, verify_fused};
pub use second::CrossCheck;
pub use stub::verify_stub;

/// Outside of `touched`, the output must be a plain copy of the input. A caller that has all of
/// the output at hand may pass all of it.
pub fn verify(
    input: &Image,
    edits: &Edits,
    output: Arc<Mapped>,
    touched: &[Range<u64>],
) -> Result<CrossCheck, Fault> {
    let output = Image::parse_as_written(output)?;
    let (symbols, rest) = rayon::join(
        || {
            output.validate_symbols()?;
            let new_indices = symbols::check(input, edits, &output)?;
            relocations::check(input, edits, &output, &new_indices)
        },
        || {
            output.validate_for_editing()?;
            structure::check(input, edits, &output)?;
            bytes::check(input, &output, touched)?;
            second::check(&output)
        },
    );
    let cross_check = rest?;
    symbols?;
    Ok(cross_check)
}

#[cfg(test)]
mod tests;
