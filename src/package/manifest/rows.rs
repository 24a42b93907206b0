//! A manifest's lines, and the change to the member that each names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::package::revision::{Change, Revision};
use crate::paths;
use crate::text::{bytes_of, file_name, path_of};

/// Turns a manifest's names into paths on disk. They may lead through links, as `lib64/` does in a venv.
pub(super) struct Places<'a> {
    pub root: &'a Path,
    folders: HashMap<OsString, PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            folders: HashMap::default(),
        }
    }

    pub fn of(&mut self, name: &[u8]) -> PathBuf {
        let path = self.root.join(path_of(name));
        self.real(paths::folder(&path))
            .join(path_of(file_name(&path)))
    }

    /// From its parent's, so that TensorFlow's 3,000 deep folders cost one system call each.
    fn real(&mut self, folder: &Path) -> &Path {
        if !self.folders.contains_key(folder.as_os_str()) {
            // The limit bounds the recursion, whatever a manifest lists.
            let below_root = folder.parent().filter(|parent| {
                parent.starts_with(self.root) && bytes_of(parent).len() < libc::PATH_MAX as usize
            });
            let real = match below_root.zip(folder.file_name()) {
                Some((parent, name)) if !folder.is_symlink() => self.real(parent).join(name),
                _ => paths::resolve(folder),
            };
            self.folders.insert(folder.into(), real);
        }
        &self.folders[folder.as_os_str()]
    }
}

/// What becomes of the files that a manifest names.
pub(super) struct Rows<'a> {
    pub places: Places<'a>,
    pub revision: &'a Revision,
}

impl<'a> Rows<'a> {
    pub fn change(&mut self, name: &[u8]) -> Option<&'a Change> {
        self.revision.of(&self.places.of(name))
    }
}

/// Each line without its ending, and the ending.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split_inclusive(|&byte| byte == b'\n').map(|line| {
        let ending = line.iter().rev().take_while(|byte| b"\r\n".contains(byte));
        line.split_at(line.len() - ending.count())
    })
}

/// Adds a line. The one before it may have been the last, and have no ending.
pub(super) fn push_line(text: &mut Vec<u8>, parts: &[&[u8]], ending: &[u8]) {
    if text.last().is_some_and(|byte| !b"\r\n".contains(byte)) {
        text.push(b'\n');
    }
    text.extend(parts.concat());
    text.extend(ending);
}

pub(super) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)
}
