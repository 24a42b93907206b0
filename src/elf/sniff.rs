//! Says what a file is when it is not something that we can edit.

use std::io::Read;
use std::path::Path;

use super::{OtherFormat, Region, Unreadable};

/// Whether a regular file starts with ELF's magic number.
pub fn is_elf(path: &Path) -> std::io::Result<bool> {
    let mut magic = Vec::with_capacity(4);
    std::fs::File::open(path)?.take(4).read_to_end(&mut magic)?;
    Ok(magic == object::elf::ELFMAG)
}

pub(super) fn not_elf(bytes: &[u8]) -> Unreadable {
    let head = &bytes[..bytes.len().min(4096)];
    let format = if head.is_empty() {
        OtherFormat::Empty
    } else if object::elf::ELFMAG.starts_with(head) {
        return Unreadable::Truncated(Region::ElfHeader);
    } else if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") {
        OtherFormat::StaticArchive
    } else if head.starts_with(b"version https://git-lfs") {
        OtherFormat::LfsPointer
    } else if is_linker_script(head) {
        OtherFormat::LinkerScript
    } else if head.starts_with(b"MZ") {
        OtherFormat::Windows
    } else if matches!(head, [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]) {
        OtherFormat::MachO
    } else {
        OtherFormat::Unknown
    };
    Unreadable::NotElf(format)
}

/// As libc.so is: `GROUP ( /lib/libc.so.6 ... )`.
fn is_linker_script(head: &[u8]) -> bool {
    let commands = [
        "GROUP(",
        "GROUP (",
        "INPUT(",
        "INPUT (",
        "OUTPUT_FORMAT(",
        "OUTPUT_FORMAT (",
    ];
    !head.contains(&0)
        && commands
            .iter()
            .any(|command| memchr::memmem::find(head, command.as_bytes()).is_some())
}
