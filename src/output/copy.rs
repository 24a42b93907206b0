//! Copying a file within the kernel, patching the copy, and carrying over its metadata.

use std::fs::{self, File, FileTimes, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FallocateFlags, Timespec, Timestamps};

use crate::layout::Patch;

/// Bytes between two looks at whether to go on.
const STEP: u64 = 16 << 20;

/// A copy that has no final name yet.
pub struct Draft {
    source: File,
    pub file: File,
    pub path: PathBuf,
}

impl Draft {
    /// `go_on` hears of each stretch that was copied, and may stop the work.
    pub fn copy(from: &Path, to: PathBuf, go_on: &dyn Fn(u64) -> bool) -> io::Result<Self> {
        let source = File::open(from)?;
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&to)?;
        let (metadata, draft) = (source.metadata()?, Self { source, file, path: to });
        let len = metadata.len();
        if rustix::fs::ioctl_ficlone(&draft.file, &draft.source).is_ok() {
            go_on(len);
        } else if metadata.blocks() * 512 >= len {
            // Reserving the blocks makes the copy faster, and lets a full disk fail early.
            if len >= 1 << 20 {
                _ = rustix::fs::fallocate(&draft.file, FallocateFlags::empty(), 0, len);
            }
            draft.copy_range(0..len, 0, go_on)?;
        } else {
            draft.file.set_len(len)?;
            draft.copy_sparse(len, go_on)?;
        }
        Ok(draft)
    }

    fn copy_sparse(&self, len: u64, go_on: &dyn Fn(u64) -> bool) -> io::Result<()> {
        use rustix::fs::{SeekFrom, seek};
        let mut end = 0;
        while end < len {
            let start = match seek(&self.source, SeekFrom::Data(end)) {
                Err(rustix::io::Errno::NXIO) => break,
                found => found.unwrap_or(end),
            };
            end = seek(&self.source, SeekFrom::Hole(start)).unwrap_or(len).min(len);
            self.copy_range(start..end, start, go_on)?;
        }
        Ok(())
    }

    fn copy_range(&self, range: Range<u64>, to: u64, go_on: &dyn Fn(u64) -> bool) -> io::Result<()> {
        let (mut source, mut file) = (&self.source, &self.file);
        source.seek(SeekFrom::Start(range.start))?;
        file.seek(SeekFrom::Start(to))?;
        for start in range.clone().step_by(STEP as usize) {
            let wanted = STEP.min(range.end - start);
            // Between files, this is copy_file_range, with the fallbacks that old kernels need.
            if io::copy(&mut source.take(wanted), &mut file)? < wanted {
                return Err(io::Error::other("its source shrank while it was being copied"));
            } else if !go_on(wanted) {
                return Err(io::ErrorKind::Interrupted.into());
            }
        }
        Ok(())
    }

    pub fn apply(&self, patch: &Patch) -> io::Result<()> {
        if (patch.keep, patch.len) != (self.file.metadata()?.len(), patch.keep) {
            self.file.set_len(patch.keep)?;
            self.file.set_len(patch.len)?;
        }
        self.copy_range(patch.trailer.clone(), patch.len - (patch.trailer.end - patch.trailer.start), &|_| true)?;
        let zeros = vec![0; 1 << 18];
        for range in &patch.zeros {
            for start in range.clone().step_by(zeros.len()) {
                self.file.write_all_at(&zeros[..zeros.len().min((range.end - start) as usize)], start)?;
            }
        }
        patch.writes.iter().try_for_each(|(offset, bytes)| self.file.write_all_at(bytes, *offset))
    }
}

/// Gives `file` the mode of `source` and, where we may, its owner and extended attributes.
pub fn copy_metadata(file: &File, source: &Path, metadata: &Metadata, with_times: bool) -> io::Result<()> {
    let is_owned = std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid())).is_ok();
    if !is_owned {
        _ = std::os::unix::fs::fchown(file, None, Some(metadata.gid()));
    }
    for name in xattr::list_deref(source).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get_deref(source, &name) {
            _ = xattr::FileExt::set_xattr(file, name, &value);
        }
    }
    // A set-ID bit must not pass to another owner.
    let mask = if is_owned || metadata.is_dir() { 0o7777 } else { 0o1777 };
    file.set_permissions(fs::Permissions::from_mode(metadata.mode() & mask))?;
    if with_times {
        file.set_times(FileTimes::new().set_accessed(metadata.accessed()?).set_modified(metadata.modified()?))?;
    }
    Ok(())
}

/// The owner and times of something that cannot be opened: a symbolic link or a special file.
pub fn copy_link_metadata(path: &Path, metadata: &Metadata) {
    _ = std::os::unix::fs::lchown(path, Some(metadata.uid()), Some(metadata.gid()));
    let last_access = Timespec { tv_sec: metadata.atime(), tv_nsec: metadata.atime_nsec() as _ };
    let last_modification = Timespec { tv_sec: metadata.mtime(), tv_nsec: metadata.mtime_nsec() as _ };
    _ = rustix::fs::utimensat(CWD, path, &Timestamps { last_access, last_modification }, AtFlags::SYMLINK_NOFOLLOW);
}
