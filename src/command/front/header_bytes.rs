//! The two edits that a static program can have: its OS ABI, and its stack's rights. Each is one byte of a header.

use object::elf;

use super::{FrontFile, FrontProblem};
use crate::edit::Attributes;
use crate::elf::Headers;
use crate::error::{Error, Result};
use crate::write::patch::Patch;

/// `None` if nothing changes.
pub(super) fn patch(file: &FrontFile, attributes: &Attributes) -> Result<Option<Patch>> {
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
    Ok(Some(patch).filter(|patch| !patch.writes.is_empty()))
}
