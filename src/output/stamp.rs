//! What a path was when it was read, so that a commit can tell that someone has written to it since.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::elf::Inode;

/// The entry itself and, if that is a link, the file behind it. Either may be absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp([Option<Version>; 2]);

/// The time of the inode's last change is left out, since a new hard link moves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Version {
    inode: Inode,
    len: u64,
    modified: (i64, i64),
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self {
            inode: Inode::of(metadata),
            len: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        }
    }
}

impl Stamp {
    pub fn at(path: &Path) -> Self {
        let own = path.symlink_metadata().ok();
        let link = own.as_ref().filter(|own| own.is_symlink());
        let behind = link.and_then(|_| path.metadata().ok().filter(Metadata::is_file));
        Self([own, behind].map(|metadata| metadata.as_ref().map(Version::of)))
    }

    pub fn holds(self, path: &Path) -> bool {
        Self::at(path) == self
    }
}
