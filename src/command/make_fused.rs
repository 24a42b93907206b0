//! Making one fused file. The parts are copied while their tables are made.

use std::io;

use super::make::{Made, Maker, WRITING, spare_path};
use crate::edit::Fusion;
use crate::elf::Mapped;
use crate::error::{Error, Result};
use crate::output::{self, Assembly};
use crate::package::Inputs;
use crate::plan::{FilePlan, Setting};
use crate::rewrite::fuse::Layout;
use crate::rewrite::verify::verify_fused;

impl Maker<'_, '_> {
    pub(super) fn make_fused(
        &self,
        file: &FilePlan,
        fusion: &Fusion,
        inputs: &Inputs,
    ) -> Result<Made> {
        let member = &file.member;
        let layout = Layout::new(fusion, &file.edits)?;
        let Some(output) = self.output else {
            return Ok(Made {
                len: layout.contents()?.len,
                path: None,
                cross_check: None,
            });
        };
        let failed = |error: io::Error| Error::io(&member.label, WRITING, &error);
        let assembly =
            Assembly::create(fusion, spare_path(member, inputs, output)?).map_err(failed)?;
        let size = fusion
            .parts
            .iter()
            .map(|part| part.image.bytes().len() as u64)
            .sum();
        self.progress.begin("fusing", size);
        let (copied, contents) =
            rayon::join(|| assembly.copy(&layout.transfers), || layout.contents());
        let contents = contents?;
        let len = contents.len;
        copied
            .and_then(|()| assembly.finish(contents))
            .map_err(failed)?;
        self.progress.advance(size);

        let written = Mapped::open(&assembly.path).map_err(failed)?;
        let verdict = verify_fused(fusion, &file.edits, &layout.places, written);
        let cross_check = verdict.map_err(|fault| Error::about(&member.label, fault))?;
        if member.setting != Setting::Archive {
            let source = &member.image.file;
            output::copy_metadata(&assembly.file, &source.path, &source.metadata, false)
                .map_err(failed)?;
        }
        Ok(Made {
            len,
            path: Some(assembly.path),
            cross_check: Some(cross_check),
        })
    }
}
