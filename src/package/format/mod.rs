//! The containers that a package comes in, each behind the one trait `Format`.
//!
//! Opening an archive unpacks what an edit may change into a scratch folder: ELF files, links, manifests and
//! development files. From there on it is a folder like any other. Writing reads the archive again, and copies every
//! other member as it is.

mod compression;
mod conda;
mod deb;
mod deflate;
mod folder;
mod tar;
mod tarball;
mod unpack;
mod zip;

pub(super) use folder::open as open_folder;
#[cfg(fuzzing)]
pub use tar::fuzz as fuzz_tar;
pub(super) use unpack::Unpacking;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::problem::PackageProblem;
use super::revision::Revision;
use super::texts::Mentions;
use super::{EntryId, Form, Package, Staging};
use crate::error::{Context, Error, Result};
use crate::output;
use crate::paths;
use crate::progress::Progress;
use crate::remark::Remark;
use crate::text::file_name;
use compression::Compression;

pub(super) trait Format: Send + Sync {
    fn form(&self) -> Form;

    /// Whether it can be written under a name with this extension.
    fn writes(&self, extension: Extension) -> bool;

    /// The names of libraries that its text files hold.
    fn mentions(&self, package: &Package) -> io::Result<Mentions>;

    /// A member that was left in the archive, if the format can reach it without reading all before it.
    fn read_packed(&self, _id: EntryId) -> Option<Vec<u8>> {
        None
    }

    /// Slow work that needs no manifest, and so can go on while those are computed.
    fn prepare(&self, _job: &Writing) -> Result<()> {
        Ok(())
    }

    /// Stages the whole package. Returns warnings.
    fn write(&self, job: &Writing) -> Result<Vec<Remark>>;
}

pub(super) struct Writing<'a> {
    pub package: &'a Package,
    pub revision: &'a Revision,
    pub destination: &'a Path,
    pub staging: &'a Staging<'a>,
}

impl Writing<'_> {
    /// The extension that the output must obey. An input that is misnamed already stays in its own format.
    fn extension(&self) -> Option<Extension> {
        Extension::asked(&self.package.path, self.destination)
    }

    /// Stages an archive, which `fill` writes unless a plain copy will do.
    fn stage_archive(
        &self,
        is_same: bool,
        fill: impl FnOnce(File) -> io::Result<()>,
    ) -> Result<()> {
        let source = &self.package.path;
        let staged = self.staging.output.claim(self.destination)?;
        let shown = paths::for_display(self.destination);
        if is_same && self.revision.is_empty() {
            std::fs::copy(source, &staged).at(&shown, "write it")?;
        } else {
            let file = File::create_new(&staged).at(&shown, "write it")?;
            fill(file).at(&shown, "write it")?;
        }
        let metadata = source.metadata().at(source, "read it")?;
        let file = File::open(&staged).at(&shown, "write it")?;
        output::copy_metadata(&file, source, &metadata, false).at(&shown, "write it")
    }
}

/// What a file's name promises about its format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Extension {
    Tar(Compression),
    Wheel,
    Zip,
    Conda,
    Deb,
    /// An archive that we do not write.
    Foreign,
}

impl Extension {
    fn of(path: &Path) -> Option<Self> {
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

/// An archive, as its first bytes tell.
#[derive(Debug, Clone, Copy)]
pub(super) enum Container {
    Zip,
    Tar(Compression),
    Deb,
}

impl Container {
    pub fn of(path: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        if bytes.starts_with(&object::elf::ELFMAG) {
            return Ok(None);
        }
        if bytes.starts_with(b"\xed\xab\xee\xdb") {
            return Err(Error::about(path, PackageProblem::Rpm));
        }
        if bytes.starts_with(b"PK\x03\x04") {
            return Ok(Some(Self::Zip));
        }
        if bytes.starts_with(b"!<arch>\ndebian-binary") {
            return Ok(Some(Self::Deb));
        }
        let is_plain_tar = bytes.get(257..262) == Some(b"ustar");
        match Compression::of(bytes) {
            _ if is_plain_tar => Ok(Some(Self::Tar(Compression::None))),
            Compression::None if path.extension().is_none_or(|end| end != "tar") => Ok(None),
            compression => Ok(Some(Self::Tar(compression))),
        }
    }

    /// Unpacks the archive at `path` in `root`, which does not exist yet.
    pub fn open(
        self,
        path: &Path,
        root: PathBuf,
        unpacking: Unpacking,
        progress: &dyn Progress,
    ) -> Result<Package> {
        let unpacker = unpack::Unpacker::new(path, root, unpacking, progress)?;
        match self {
            Self::Tar(compression) => tarball::open(unpacker, compression),
            Self::Deb => deb::open(unpacker),
            Self::Zip => {
                let archive = zip::Archive::open(path)
                    .map_err(|error| unpacker.failure(zip::guess_form(path), error.into()))?;
                if conda::is_conda(&archive) {
                    conda::open(unpacker, archive)
                } else {
                    zip::open(unpacker, archive)
                }
            }
        }
    }
}
