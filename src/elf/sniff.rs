//! Says what a file is when it is not something that we can edit.

use std::io::Read;
use std::path::Path;

use super::Machine;
use crate::error::Error;
use crate::text::Text;

#[derive(Debug, Clone)]
pub enum Unreadable {
    /// Another kind of file: what it is, and the next step.
    NotElf(&'static str, &'static str),
    /// Sound ELF that no loader links: what it is.
    NotDynamic(&'static str),
    /// Sound ELF for a machine that we do not know.
    Machine(String),
    Truncated(&'static str),
    Malformed(String),
    /// Sound, but it has a feature or a size that we do not handle.
    Unsupported(String),
}

impl Unreadable {
    pub fn about(&self, file: impl Into<Text>) -> Error {
        let again = "fetch or build the file again";
        match self {
            Self::NotElf(what, next) => Error::input(file, format!("is {what}"), *next),
            Self::NotDynamic(what) => Error::input(
                file,
                format!("is {what}"),
                "name a shared library, or a dynamically linked program",
            ),
            Self::Machine(name) => Error::input(
                file,
                format!("is for {name}, which is not supported"),
                format!(
                    "relink it instead; the supported machines are {}",
                    Machine::supported()
                ),
            ),
            Self::Truncated(what) => Error::input(
                file,
                format!("is truncated: it ends before its {what}"),
                again,
            ),
            Self::Malformed(what) => Error::input(file, format!("is malformed: {what}"), again),
            Self::Unsupported(what) => Error::input(
                file,
                format!("cannot be edited: {what}"),
                "relink it instead",
            ),
        }
    }
}

/// Whether a regular file starts with ELF's magic number.
pub fn is_elf(path: &Path) -> std::io::Result<bool> {
    let mut magic = Vec::with_capacity(4);
    std::fs::File::open(path)?.take(4).read_to_end(&mut magic)?;
    Ok(magic == object::elf::ELFMAG)
}

pub(super) fn not_elf(bytes: &[u8]) -> Unreadable {
    let head = &bytes[..bytes.len().min(4096)];
    let says =
        |word: &str| !head.contains(&0) && memchr::memmem::find(head, word.as_bytes()).is_some();
    let (what, next) = if head.is_empty() {
        ("empty, not an ELF file", "fetch or build the file again")
    } else if object::elf::ELFMAG.starts_with(head) {
        return Unreadable::Truncated("ELF header");
    } else if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") {
        (
            "a static archive, not a shared library",
            "name the library that was linked from it, with --like ARCHIVE",
        )
    } else if head.starts_with(b"version https://git-lfs") {
        (
            "a Git LFS pointer, not the library itself",
            "run `git lfs pull`",
        )
    } else if ["GROUP", "INPUT", "OUTPUT_FORMAT"]
        .iter()
        .any(|w| says(&format!("{w}(")) || says(&format!("{w} (")))
    {
        (
            "a linker script, not a shared library",
            "name the library that the script points to",
        )
    } else if head.starts_with(b"MZ") {
        ("a Windows file, not an ELF file", "name the Linux build")
    } else if matches!(head, [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]) {
        ("a Mach-O file, not an ELF file", "name the Linux build")
    } else {
        (
            "not an ELF file",
            "name a shared library, a program, a folder, a wheel or a tarball",
        )
    };
    Unreadable::NotElf(what, next)
}
