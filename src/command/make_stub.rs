//! Making one stub. It is small, so it is written whole.

use std::fs::File;
use std::io::Write;

use super::make::{Made, Maker, WRITING, spare_path};
use crate::edit::Stub;
use crate::elf::Mapped;
use crate::error::{Context, Error, Result};
use crate::output;
use crate::package::Inputs;
use crate::plan::FilePlan;
use crate::world::{Member, Setting};
use crate::write::stub;
use crate::write::verify::verify_stub;

impl Maker<'_, '_> {
    pub(super) fn make_stub(&self, file: &FilePlan, stub: &Stub, inputs: &Inputs) -> Result<Made> {
        let Member {
            image,
            label,
            setting,
            ..
        } = &file.member;
        let linkage = Stub::linkage(&file.edits.linkage);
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
            let source = &image.file;
            output::copy_metadata(&new, &source.path, &source.metadata, false)
                .at(label, WRITING)?;
        }
        made.path = Some(path);
        Ok(made)
    }
}
