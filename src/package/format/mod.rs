//! The containers that a package comes in, each behind the one trait `Format`.
//!
//! Opening an archive unpacks what an edit may change into a scratch folder: ELF files, links, manifests and
//! development files. From there on it is a folder like any other. Writing reads the archive again, and copies every
//! other member as it is.

mod compression;
mod conda;
mod deb;
mod deflate;
mod extension;
mod folder;
mod recoder;
mod tar;
mod tarball;
mod unpack;
mod zip;

pub(super) use extension::Extension;
pub(super) use folder::open as open_folder;
#[cfg(fuzzing)]
pub use tar::fuzz as fuzz_tar;
pub(super) use unpack::Unpacking;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::problem::PackageProblem;
use super::{Form, Package, Writing};
use crate::error::{Context, Error, Result};
use crate::output;
use crate::paths;
use crate::progress::Progress;
use compression::Compression;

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
        // The header of `tar --label` has no magic, and the next one does.
        let magic = if bytes.get(156) == Some(&b'V') {
            769
        } else {
            257
        };
        let is_plain_tar = bytes.get(magic..magic + 5) == Some(b"ustar");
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
        let form = match self {
            Self::Tar(_) => Form::Tarball,
            Self::Deb => Form::Deb,
            Self::Zip => zip::guess_form(path),
        };
        let mut unpacker = unpack::Unpacker::new(path, root, form, unpacking, progress)?;
        let opened = match self {
            Self::Tar(compression) => tarball::open(&mut unpacker, compression),
            Self::Deb => deb::open(&mut unpacker),
            Self::Zip => match zip::Archive::open(path) {
                Ok(archive) if conda::is_conda(&archive) => conda::open(&mut unpacker, archive),
                Ok(archive) => zip::open(&mut unpacker, archive),
                Err(error) => Err(error.into()),
            },
        };
        let format = opened.map_err(|failure| unpacker.failure(failure))?;
        unpacker.finish(format)
    }
}
