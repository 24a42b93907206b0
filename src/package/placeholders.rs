//! conda's placeholders in a fused file. Each part brings that of its package, and `paths.json` has room for one, so the
//! shortest takes the place of the others.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::elf::Mapped;
use crate::text::bytes_of;

/// Those of one file's parts, by their lengths.
#[derive(Default)]
pub struct Placeholders(BTreeSet<(usize, PathBuf)>);

impl Placeholders {
    pub(super) fn add(&mut self, prefix: PathBuf) {
        self.0.insert((bytes_of(&prefix).len(), prefix));
    }

    pub(super) fn chosen(&self) -> Option<PathBuf> {
        self.0.first().map(|(_, prefix)| prefix.clone())
    }

    /// Replaces the others as the installer would: the rest of each string moves up, and NULs follow it.
    pub fn unify(&self, path: &Path) -> io::Result<()> {
        let Some(chosen) = self.chosen().filter(|_| self.0.len() > 1) else {
            return Ok(());
        };
        let permissions = path.metadata()?.permissions();
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        let file = fs::File::options().write(true).open(path)?;
        // The longest first, since one may start with another.
        for (_, other) in self.0.iter().skip(1).rev() {
            for (offset, string) in replaced(Mapped::open(path)?.bytes(), other, &chosen) {
                file.write_all_at(&string, offset)?;
            }
        }
        fs::set_permissions(path, permissions)
    }
}

fn replaced(bytes: &[u8], old: &Path, new: &Path) -> Vec<(u64, Vec<u8>)> {
    let (old, new) = (bytes_of(old), bytes_of(new));
    let mut writes = Vec::new();
    let mut end = 0;
    while let Some(found) = memmem::find(&bytes[end..], old) {
        let start = end + found;
        let tail = &bytes[start + old.len()..];
        end = start + old.len() + memchr::memchr(0, tail).unwrap_or(tail.len());
        let mut rest = &bytes[start..end];
        let mut string = Vec::new();
        while let Some(at) = memmem::find(rest, old) {
            string.extend([&rest[..at], new].concat());
            rest = &rest[at + old.len()..];
        }
        string.extend(rest);
        string.resize(end - start, 0);
        writes.push((start as u64, string));
    }
    writes
}
