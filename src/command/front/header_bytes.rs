//! The two edits that a static program can have: its OS ABI, and its stack's rights. Each is one byte of a header.

use std::path::Path;

use object::elf;

use super::{FrontFile, FrontProblem};
use crate::edit::Attributes;
use crate::elf::Headers;
use crate::error::{Context, Error, Result};
use crate::output::{self, Output, Replica};
use crate::paths;
use crate::write::patch::Patch;

/// With no `destination`, it replaces the file.
pub(super) fn edit(
    file: &FrontFile,
    attributes: &Attributes,
    destination: Option<&Path>,
) -> Result<()> {
    let patch = patch(file, attributes)?;
    if patch.writes.is_empty() && destination.is_none() {
        return Ok(());
    }
    let input = paths::resolve(file.path);
    let path = destination.unwrap_or(&input);
    let folders = [paths::folder(path).to_owned()];
    output::recover(&folders)?;
    let output = Output::new(&folders, destination.is_none())?;
    let copy = Replica::copy(&input, output.claim(path)?).at(path, "write it")?;
    copy.apply(&patch).at(path, "write it")?;
    output::copy_metadata(&copy.file, &input, &file.file.metadata, false).at(path, "write it")?;
    output.commit(std::slice::from_ref(&file.file))
}

fn patch(file: &FrontFile, attributes: &Attributes) -> Result<Patch> {
    let bytes = file.file.bytes();
    let mut patch = Patch {
        keep: bytes.len() as u64,
        len: bytes.len() as u64,
        ..Patch::default()
    };
    if let Some(abi) = attributes.os_abi.filter(|&abi| abi != file.headers.os_abi) {
        patch.writes.push((Headers::OS_ABI_AT, vec![abi]));
    }
    if let Some(is_executable) = attributes.has_executable_stack {
        let stack = file.headers.stack;
        let stack = stack.ok_or_else(|| Error::about(file.path, FrontProblem::NoStackHeader))?;
        if stack.is_executable != is_executable {
            let flags = bytes[stack.flags_at as usize] ^ elf::PF_X.0 as u8;
            patch.writes.push((stack.flags_at, vec![flags]));
        }
    }
    Ok(patch)
}
