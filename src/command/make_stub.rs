//! Making one stub. It is small, so it is written whole.

use std::fs::File;
use std::io::Write;

use super::make::{Made, Maker, WRITING, spare_path};
use crate::edit::Stub;
use crate::elf::{Image, Mapped};
use crate::error::{Context, Error, Result};
use crate::output;
use crate::package::Inputs;
use crate::plan::FilePlan;
use crate::world::{Member, Setting};
use crate::write::stub;
use crate::write::verify::verify_stub;

impl Maker<'_, '_> {
    pub(super) fn make_stub(&self, file: &FilePlan, stub: &Stub, inputs: &Inputs) -> Result<Made> {
        let Member { label, setting, .. } = &file.member;
        let edited = self.edited_library(file, stub, inputs)?;
        let image = edited.as_ref().unwrap_or(&file.member.image);
        let linkage = Stub::linkage(
            edited
                .as_ref()
                .map_or(&file.edits.linkage, |it| &it.linkage),
        );
        let bytes = stub::write(image, stub, &linkage);
        let mut made = Made {
            len: bytes.len() as u64,
            ..Made::default()
        };
        let Some(output) = self.output else {
            return Ok(made);
        };
        let path = spare_path(&file.member, inputs, output)?;
        let mut new = File::create_new(&path).at(label, WRITING)?;
        new.write_all(&bytes).at(label, WRITING)?;

        let written = Mapped::open(&path).at(label, WRITING)?;
        let verdict = verify_stub(image, stub, &linkage, written);
        made.cross_check = Some(verdict.map_err(|fault| Error::about(label, fault))?);
        if *setting != Setting::Archive {
            let source = &file.member.image.file;
            output::copy_metadata(&new, &source.path, &source.metadata, false)
                .at(label, WRITING)?;
        }
        made.path = Some(path);
        Ok(made)
    }

    /// The library as a recipe's other edits leave it, since the stub must have those names.
    fn edited_library(
        &self,
        file: &FilePlan,
        stub: &Stub,
        inputs: &Inputs,
    ) -> Result<Option<Image>> {
        if !stub.is_edited {
            return Ok(None);
        }
        let mut library = file.clone();
        library.edits.stub = None;
        let Some(path) = self.make(&library, inputs)?.path else {
            return Ok(None);
        };
        let label = &file.member.label;
        let mapped = Mapped::open(&path).at(label, WRITING)?;
        std::fs::remove_file(&path).at(label, WRITING)?;
        Ok(Some(Image::parse(mapped).map_err(|why| why.about(label))?))
    }
}
