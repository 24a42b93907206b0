//! Files that a person typed: keep lists, catalogues, version scripts, baselines and recipes.

use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Context, Error, Result};
use crate::limits;

#[derive(Debug)]
pub enum TextProblem {
    TooLarge,
    NotText,
}

/// A BOM is dropped, UTF-16 is decoded, and every line ends in LF. Other bytes stay as they are,
/// since a symbol's name need not be UTF-8.
pub fn read_typed(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).at(path, "open it")?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    let decoded = decoder.utf8_passthru(true).strip_bom(true).build(file);
    let mut text = Vec::new();
    let mut limited = decoded.take(limits::TEXT_BYTES + 1);
    limited.read_to_end(&mut text).at(path, "read it")?;
    if text.len() as u64 > limits::TEXT_BYTES {
        return Err(Error::about(path, TextProblem::TooLarge));
    }
    if text.contains(&0) {
        return Err(Error::about(path, TextProblem::NotText));
    }
    let mut after_return = false;
    text.retain_mut(|byte| {
        let second_half = after_return && *byte == b'\n';
        after_return = *byte == b'\r';
        if after_return {
            *byte = b'\n';
        }
        !second_half
    });
    Ok(text)
}
