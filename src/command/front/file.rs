//! Reading a file as patchelf's queries do, static programs and debug files included.

use std::path::Path;
use std::sync::Arc;

use super::problem::{FrontProblem, unreadable};
use crate::elf::{Headers, Image, Mapped, OtherElf, Unreadable};
use crate::error::{Context, Error, Result};

/// A file that the front is given.
pub struct FrontFile<'a> {
    pub(super) path: &'a Path,
    pub(super) file: Arc<Mapped>,
    pub headers: Headers,
    image: Result<Arc<Image>, Unreadable>,
}

impl<'a> FrontFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = Mapped::open(path).at(path, "open it")?;
        let headers = Headers::parse(file.bytes()).map_err(|why| unreadable(path, &why))?;
        let image = Image::parse(Arc::clone(&file)).map(Arc::new);
        Ok(Self {
            path,
            file,
            headers,
            image,
        })
    }

    pub(super) fn lacks(&self, section: &'static str) -> Error {
        Error::about(self.path, FrontProblem::NoSection(section))
    }

    /// `section` is the one that patchelf would miss first in a static program.
    pub(super) fn image(&self, section: &'static str) -> Result<&Arc<Image>> {
        self.image.as_ref().map_err(|why| match why {
            Unreadable::NotDynamic(OtherElf::StaticallyLinked) => self.lacks(section),
            other => unreadable(self.path, other),
        })
    }

    /// Build systems run `--shrink-rpath` over whole trees, debug files included.
    pub(super) fn is_debug_file(&self) -> bool {
        matches!(self.image, Err(Unreadable::NotDynamic(OtherElf::DebugFile)))
    }

    pub(super) fn has_editable_tables(&self) -> bool {
        self.image
            .as_ref()
            .is_ok_and(|image| !image.relocates_itself())
    }

    pub fn interpreter(&self) -> Result<&[u8]> {
        self.headers
            .interpreter
            .as_deref()
            .ok_or_else(|| self.lacks(".interp"))
    }

    pub fn soname(&self) -> Result<Option<&[u8]>> {
        if !self.headers.is_shared_object {
            return Ok(None);
        }
        let soname = self.image(".dynamic")?.linkage.soname.as_deref();
        Ok(soname.filter(|name| !name.is_empty()))
    }

    pub fn search_path(&self) -> Result<&[u8]> {
        if self.is_debug_file() {
            return Ok(b"");
        }
        Ok(self
            .image(".dynamic")?
            .linkage
            .search_path()
            .unwrap_or_default())
    }

    pub fn needed(&self) -> Result<&[Vec<u8>]> {
        Ok(&self.image(".dynamic")?.linkage.needed)
    }
}
