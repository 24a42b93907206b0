//! What a command that failed has left to go by: its last words, the place of its crash, and the
//! loads and files that it was refused.
//!
//! A process that works is refused things too: numba tries TBB, and goes on without. So a refusal
//! counts by whether the command then printed it, and by whether anything was loaded after it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::files::File;
use super::gravity::Confidence;
use crate::elf::strings::is_word;
use crate::paths;
use crate::record::{Ending, Failure};
use crate::text::{bytes_of, file_name, path_of};

pub struct Symptoms {
    pub ending: Ending,
    /// The end of what it printed.
    pub output: Vec<u8>,
    /// The files of the crashing instruction and of the calls that led there, innermost first.
    pub crash: Vec<Arc<File>>,
    pub refusals: Vec<Refusal>,
    /// The paths that it failed to open, the latest last.
    pub absent: Vec<PathBuf>,
    /// By any of its processes: those of its start, and then those that it opened, the latest first.
    pub loaded: Vec<Arc<File>>,
    /// Each `dlopen` that gave a file: the caller, and that file.
    pub opens: Vec<(Arc<File>, Arc<File>)>,
    /// Each program that failed with a library from an LD_LIBRARY_PATH that another had set: that other, the
    /// program, and the library, which may have gone with a temporary folder.
    pub passed_on: Vec<(Arc<File>, Arc<File>, PathBuf)>,
}

/// A `dlopen` that failed.
pub struct Refusal {
    pub caller: Arc<File>,
    pub name: Vec<u8>,
    /// The file that it came to, and those that were mapped before the loader gave up.
    pub files: Vec<Arc<File>>,
    pub failure: Failure,
    /// Whether the process loaded nothing more, and failed.
    pub is_last: bool,
}

impl Refusal {
    pub(super) fn message(&self) -> &[u8] {
        self.failure.message.as_deref().unwrap_or_default()
    }

    /// The file that it came to, or else the caller.
    pub(super) fn root(&self) -> &Arc<File> {
        self.files.first().unwrap_or(&self.caller)
    }
}

impl Symptoms {
    pub(super) fn last_line(&self) -> &[u8] {
        let mut lines = self.output.trim_ascii().rsplit(|&byte| byte == b'\n');
        lines.next().unwrap_or_default()
    }

    /// The first line of the last Python exception, which advice may follow. Otherwise the last line.
    pub(super) fn complaint(&self) -> &[u8] {
        let frame = memmem::rfind(&self.output, b"\n  File \"").unwrap_or(self.output.len());
        let mut lines = self.output[frame..].split(|&byte| byte == b'\n');
        let message = lines.find(|line| line.first().is_some_and(|&byte| byte != b' '));
        message.unwrap_or(self.last_line())
    }

    /// The paths in its output, the latest first.
    pub(super) fn printed_paths(&self) -> Vec<PathBuf> {
        let is_break = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`()[]<>,;:=\0".contains(byte);
        let words = self.output.rsplit(is_break);
        let paths = words
            .filter(|word| word.contains(&b'/'))
            .filter_map(|word| {
                std::path::absolute(path_of(word.strip_suffix(b".").unwrap_or(word))).ok()
            });
        paths.collect()
    }

    /// Whether the complaint has this very word.
    pub(super) fn complains_of(&self, word: &[u8]) -> bool {
        let mut words = self.complaint().split(|&byte| !is_word(byte));
        words.any(|own| own == word)
    }

    /// How surely a load that failed is the cause. `words` would be in a complaint about it.
    pub(super) fn weigh(&self, words: &[Vec<u8>], is_last: bool) -> Confidence {
        let output = self.output.trim_ascii();
        let is_in = |text: &[u8]| words.iter().any(|word| memmem::find(text, word).is_some());
        let is_printed = is_in(output);
        if is_in(self.last_line())
            || is_last && (is_printed || output.is_empty()) && !self.ending.is_violent()
        {
            Confidence::Certain
        } else if is_printed || is_last {
            Confidence::Likely
        } else {
            Confidence::Possible
        }
    }

    /// Whether it crashed in this file, or printed the file's name or a path in its package.
    pub(super) fn point_at(&self, file: &File) -> bool {
        let top = package_folder(file).map(|top| [b"/", file_name(&top), b"/"].concat());
        let mut words = top.as_deref().into_iter().chain([file_name(&file.path)]);
        self.is_on_stack(file) || words.any(|word| memmem::find(&self.output, word).is_some())
    }

    pub(super) fn is_on_stack(&self, file: &File) -> bool {
        let mut stack = self.crash.iter();
        stack.any(|own| own.image.file.inode() == file.image.file.inode())
    }
}

/// site-packages/h5py, for a file in there or in h5py.libs. All of a conda prefix shares lib/.
fn package_folder(file: &File) -> Option<PathBuf> {
    let root = &file.distribution.as_ref()?.root;
    let top = Path::new(
        paths::folder(&file.path)
            .strip_prefix(root)
            .ok()?
            .iter()
            .next()?,
    );
    (!matches!(bytes_of(top), b"lib" | b"bin")).then(|| root.join(top.with_extension("")))
}

/// Whether a text has any of these phrases.
pub(super) fn says(text: &[u8], phrases: &[&str]) -> bool {
    let mut phrases = phrases.iter();
    phrases.any(|words| memmem::find(text, words.as_bytes()).is_some())
}
