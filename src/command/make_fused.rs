//! Making one fused file. The parts are copied while the plan and their tables are made.

use std::io;
use std::sync::{Arc, OnceLock};

use oxc_index::IndexVec;

use super::head_start::{EarlyCopy, HeadStart};
use super::make::{Made, Maker, Urgency, WRITING, spare_path};
use crate::edit::{Fusion, PartId};
use crate::elf::Mapped;
use crate::error::{Error, Result};
use crate::output::{self, Assembly};
use crate::package::Inputs;
use crate::plan::FilePlan;
use crate::world::{Member, Setting};
use crate::write::fuse::{Contents, Layout};
use crate::write::verify::{Writing, verify_fused};

impl<'scope> Maker<'scope, '_> {
    /// Only a head start: if it fails, `make_fused` meets the same error and reports it.
    pub(super) fn start_fusing(&self, parts: IndexVec<PartId, Member>, inputs: &Inputs) {
        let mut started = self.head_start.lock();
        if started.is_none() {
            *started = self.head_start_for(parts, inputs);
        }
    }

    fn head_start_for(
        &self,
        parts: IndexVec<PartId, Member>,
        inputs: &Inputs,
    ) -> Option<HeadStart<'scope>> {
        let path = spare_path(&parts[PartId::USER], inputs, self.output?).ok()?;
        let assembly = Arc::new(Assembly::create(parts.iter().map(|part| &part.image), path).ok()?);
        let copy = Arc::new(EarlyCopy {
            parts,
            assembly,
            transfers: OnceLock::new(),
        });
        let work = Arc::clone(&copy);
        let thread = self.in_background(Urgency::BeforeTables, move || work.run())?;
        Some(HeadStart { copy, thread })
    }

    pub(super) fn make_fused(
        &self,
        file: &FilePlan,
        fusion: &Fusion,
        inputs: &Inputs,
    ) -> Result<Made> {
        let member = &file.member;
        let layout = Layout::new(fusion, &file.edits)?;
        let Some(output) = self.output else {
            return Ok(unwritten(&layout, &layout.contents(&|_, _| Ok(()))?));
        };
        let failed = |error: io::Error| Error::io(&member.label, WRITING, &error);
        let parts = fusion.parts.iter();
        let size = parts.map(|part| part.image.bytes().len() as u64).sum();
        self.progress.begin("fusing", size);
        let started = self.head_start.lock().take();
        let started = started.filter(|it| it.fits(fusion, &layout));
        let assembly = match &started {
            Some(started) => Arc::clone(&started.copy.assembly),
            None => {
                let images = fusion.parts.iter().map(|part| &part.image);
                let path = spare_path(member, inputs, output)?;
                Arc::new(Assembly::create(images, path).map_err(failed)?)
            }
        };
        let sink = |offset: u64, bytes: &[u8]| assembly.write(offset, bytes).map_err(failed);
        let contents = layout.contents(&sink)?;
        let copied = match started {
            Some(started) => started.wait(),
            None => assembly.copy(&layout.transfers),
        };
        copied.map_err(failed)?;
        let made = unwritten(&layout, &contents);
        let writing = Writing {
            places: &layout.places,
            copied: &layout.transfers,
            touched: &assembly.finish(contents).map_err(failed)?,
        };
        self.progress.advance(size);

        let written = Mapped::open(&assembly.path).map_err(failed)?;
        let verdict = verify_fused(fusion, &file.edits, &writing, written);
        let cross_check = verdict.map_err(|fault| Error::about(&member.label, fault))?;
        if member.setting != Setting::Archive {
            let source = &member.image.file;
            output::copy_metadata(&assembly.file, &source.path, &source.metadata, false)
                .map_err(failed)?;
        }
        Ok(Made {
            path: Some(assembly.path.clone()),
            cross_check: Some(cross_check),
            ..made
        })
    }
}

fn unwritten(layout: &Layout, contents: &Contents) -> Made {
    Made {
        len: contents.len,
        residents: layout.residents(),
        left_out: contents.left_out.clone(),
        ..Made::default()
    }
}
