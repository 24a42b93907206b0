//! The endings of the names of archives.

use std::path::Path;

use super::compression::Compression;
use crate::text::file_name;

/// What a file's name promises about its format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::package) enum Extension {
    Tar(Compression),
    Wheel,
    Zip,
    Conda,
    Deb,
    /// An archive that we do not write.
    Foreign,
}

impl Extension {
    pub fn of(path: &Path) -> Option<Self> {
        let name = file_name(path).to_ascii_lowercase();
        let (stem, extension) = name.split_at(memchr::memrchr(b'.', &name)?);
        Some(match extension {
            b".tar" => Self::Tar(Compression::None),
            b".gz" | b".tgz" => Self::Tar(Compression::Gzip),
            b".zst" | b".zstd" | b".tzst" => Self::Tar(Compression::Zstd),
            b".xz" | b".txz" => Self::Tar(Compression::Xz),
            b".bz2" | b".tbz" | b".tbz2" => Self::Tar(Compression::Bzip2),
            b".whl" => Self::Wheel,
            b".zip" => Self::Zip,
            b".conda" => Self::Conda,
            b".deb" | b".udeb" | b".ddeb" => Self::Deb,
            b".7z" | b".cpio" | b".rar" | b".rpm" | b".tlz" => Self::Foreign,
            b".br" | b".lrz" | b".lz" | b".lz4" | b".lzma" | b".lzo" | b".z"
                if stem.ends_with(b".tar") =>
            {
                Self::Foreign
            }
            _ => return None,
        })
    }

    /// What the output's name asks for, if that is not what the input's name said.
    pub fn asked(input: &Path, output: &Path) -> Option<Self> {
        Self::of(output).filter(|&asked| Some(asked) != Self::of(input))
    }
}
