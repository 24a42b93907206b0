//! Carrying modes, owners, times and extended attributes over to an output.

use std::fs::{self, File, FileTimes, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps};

/// Gives `file` the mode of `source` and, where we may, its owner and extended attributes.
pub fn copy_metadata(
    file: &File,
    source: &Path,
    metadata: &Metadata,
    with_times: bool,
) -> io::Result<()> {
    let is_owned =
        std::os::unix::fs::fchown(file, Some(metadata.uid()), Some(metadata.gid())).is_ok();
    if !is_owned {
        _ = std::os::unix::fs::fchown(file, None, Some(metadata.gid()));
    }
    for name in xattr::list_deref(source).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get_deref(source, &name) {
            _ = xattr::FileExt::set_xattr(file, name, &value);
        }
    }
    // A set-ID bit must not pass to another owner.
    let mask = if is_owned || metadata.is_dir() {
        0o7777
    } else {
        0o1777
    };
    file.set_permissions(fs::Permissions::from_mode(metadata.mode() & mask))?;
    if with_times {
        file.set_times(
            FileTimes::new()
                .set_accessed(metadata.accessed()?)
                .set_modified(metadata.modified()?),
        )?;
    }
    Ok(())
}

/// The owner and times of something that cannot be opened: a symbolic link or a special file.
pub fn copy_link_metadata(path: &Path, metadata: &Metadata) {
    _ = std::os::unix::fs::lchown(path, Some(metadata.uid()), Some(metadata.gid()));
    let last_access = Timespec {
        tv_sec: metadata.atime(),
        tv_nsec: metadata.atime_nsec() as _,
    };
    let last_modification = Timespec {
        tv_sec: metadata.mtime(),
        tv_nsec: metadata.mtime_nsec() as _,
    };
    _ = rustix::fs::utimensat(
        CWD,
        path,
        &Timestamps {
            last_access,
            last_modification,
        },
        AtFlags::SYMLINK_NOFOLLOW,
    );
}
