//! What wheels and tarballs share: telling them apart, and unpacking without leaving the scratch folder.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::limits;
use crate::paths::MAX_LINKS;
use crate::text::{path_of, show};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    Gzip,
    Zstd,
    Xz,
}

pub(super) enum Format {
    Wheel,
    Tarball(Compression),
}

impl Format {
    pub fn of(path: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        Ok(Some(match bytes {
            [0x7f, b'E', b'L', b'F', ..] => return Ok(None),
            [b'P', b'K', 3, 4, ..] => Self::Wheel,
            [0x1f, 0x8b, ..] => Self::Tarball(Compression::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Self::Tarball(Compression::Zstd)
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Tarball(Compression::Xz),
            [b'B', b'Z', b'h', ..] => {
                return Err(Error::input(
                    path,
                    "is compressed with bzip2, which is not supported",
                    "unpack it, and name the folder",
                ));
            }
            _ if bytes.get(257..262) == Some(b"ustar")
                || path.extension().is_some_and(|end| end == "tar") =>
            {
                Self::Tarball(Compression::None)
            }
            _ => return Ok(None),
        }))
    }
}

pub(super) fn expansion_limit(size: u64) -> u64 {
    size.saturating_mul(limits::EXPANSION_RATIO)
        .max(limits::EXPANSION_FLOOR)
}

pub(super) fn expands_too_far(path: &Path) -> Error {
    let (ratio, members) = (limits::EXPANSION_RATIO, limits::ARCHIVE_MEMBERS);
    let cause = format!(
        "expands past the limit: {ratio} times its size or 1 GiB, whichever is more, and {members} members"
    );
    Error::input(
        path,
        cause,
        "if you trust it, unpack it and name the folder",
    )
}

pub(super) fn escapes(path: &Path, member: &[u8]) -> Error {
    Error::input(
        path,
        format!("its member {} would escape the archive", show(member)),
        "do not unpack it; build it again",
    )
}

/// The symbolic links of an archive, by their place in it. They reach the disk last, so nothing is written through one.
#[derive(Default)]
pub(super) struct Links(pub HashMap<PathBuf, PathBuf>);

impl Links {
    /// Where a member would land, from the archive's root. `None` if that is outside.
    pub fn place(&self, name: &[u8]) -> Option<PathBuf> {
        let name = Some(path_of(name)).filter(|name| {
            name.components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        })?;
        name.file_name().map_or(Some(PathBuf::new()), |last| {
            Some(self.follow(name.parent()?)?.join(last))
        })
    }

    /// Resolves every link in a path. `None` if it leaves the archive, or loops.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        let (mut pending, mut done, mut links): (Vec<_>, _, _) =
            (path.components().rev().collect(), PathBuf::new(), 0);
        while let Some(part) = pending.pop() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) => done.push(name),
                Component::ParentDir if done.pop() => continue,
                _ => return None,
            }
            if let Some(target) = self.0.get(&done) {
                links += 1;
                done.pop();
                pending.extend(
                    Some(target)
                        .filter(|_| links <= MAX_LINKS)?
                        .components()
                        .rev(),
                );
            }
        }
        Some(done)
    }

    /// Creates the links that stay inside.
    pub fn create(&self, root: &Path) -> io::Result<()> {
        let inside = || {
            self.0
                .iter()
                .filter(|(place, _)| self.follow(place).is_some())
        };
        inside().try_for_each(|(place, _)| {
            fs::create_dir_all(crate::paths::folder(&root.join(place)))
        })?;
        // A name that is taken belongs to a file or folder of the archive, which matters more.
        inside()
            .for_each(|(place, target)| _ = std::os::unix::fs::symlink(target, root.join(place)));
        Ok(())
    }
}

/// Writes a member to `path` if it is an ELF file. Returns whether it is.
pub(super) fn unpack_if_elf(member: &mut impl Read, path: &Path) -> io::Result<bool> {
    let mut buffer = Vec::new();
    member.take(4).read_to_end(&mut buffer)?;
    if buffer != object::elf::ELFMAG {
        return Ok(false);
    }
    fs::create_dir_all(crate::paths::folder(path))?;
    let mut file = File::create_new(path)?;
    file.write_all(&buffer)?;
    let mut offset = buffer.len() as u64;
    loop {
        buffer.clear();
        if member.take(1 << 18).read_to_end(&mut buffer)? == 0 {
            return file.set_len(offset).map(|()| true);
        }
        // Runs of zeros are what a bomb is made of, and need no disk.
        if buffer.iter().any(|&byte| byte != 0) {
            file.write_all_at(&buffer, offset)?;
        }
        offset += buffer.len() as u64;
    }
}

/// A member's name with its last component replaced, and otherwise spelled as it was.
pub(super) fn renamed(name: &[u8], last: &Path) -> Vec<u8> {
    [
        &name[..memchr::memrchr(b'/', name).map_or(0, |slash| slash + 1)],
        crate::text::bytes_of(last),
    ]
    .concat()
}
