//! Holds a fused file against its parts.
//!
//! The writer says where it put each part. All else is read from the file, as the loader would read
//! it, and compared with what the part had at the same address before the shift.

mod calls;
mod content;
mod debug;
mod facts;
mod notes;
mod own_dynamic;
mod relocations;
mod symbols;
mod unwind;

use std::ops::Range;
use std::sync::Arc;

use object::elf;

use super::structure::without_indices;
use super::{CrossCheck, Fault, ensure, second};
use crate::edit::{Edits, Fusion};
use crate::elf::{Image, Mapped, Scope};
use crate::write::{Places, Transfer};

/// What the writer says that it did.
pub struct Writing<'a> {
    pub places: &'a Places,
    /// What was copied unchanged.
    pub copied: &'a [Transfer],
    /// The ranges of the file that were written after that.
    pub touched: &'a [Range<u64>],
}

struct Fused<'a> {
    fusion: &'a Fusion,
    edits: &'a Edits,
    places: &'a Places,
    output: &'a Image,
}

pub fn verify_fused(
    fusion: &Fusion,
    edits: &Edits,
    writing: &Writing,
    output: Arc<Mapped>,
) -> Result<CrossCheck, Fault> {
    let output = &Image::parse_as_written(output)?;
    output.validate_symbols()?;
    output.validate_for_editing()?;
    let fused = Fused {
        fusion,
        edits,
        places: writing.places,
        output,
    };
    fused.check_headers()?;
    fused.check_relro()?;
    let indices = fused.check_symbols()?;
    let cross_check = second::check(output)?;
    let (constants, unwind) = rayon::join(
        || fused.check_relocations(&indices),
        || fused.check_unwind(),
    );
    unwind?;
    fused.check_content(&constants?, fused.check_lazy_calls()?, writing)?;
    fused.check_notes()?;
    fused.check_debug_information()?;
    Ok(cross_check)
}

impl Fused<'_> {
    fn check_headers(&self) -> Result<(), Fault> {
        let output = self.output;
        ensure(
            output.machine == self.fusion.user().image.machine && !output.is_program(),
            Fault::Header,
        )?;
        ensure(
            without_indices(&self.edits.linkage) == without_indices(&output.linkage)
                && self.edits.record(&self.fusion.user().image) == output.edit_record(),
            Fault::Linkage,
        )?;
        ensure(
            output.interpreter() == self.fusion.user().image.interpreter(),
            Fault::Segment(elf::PT_INTERP),
        )?;
        let images = || self.fusion.parts.iter().map(|part| &*part.image);
        let stays_loaded = self.edits.stays_loaded || images().any(Image::stays_loaded);
        ensure(
            output.stays_loaded() == stays_loaded && !output.is_symbolic(),
            Fault::Flags,
        )?;
        ensure(
            wants_executable_stack(output) == images().any(wants_executable_stack),
            Fault::Segment(elf::PT_GNU_STACK),
        )?;
        let is_new = output.build_id().is_some()
            && images().all(|image| image.build_id() != output.build_id());
        ensure(is_new, Fault::Segment(elf::PT_NOTE))?;

        // A CET or BTI mark on a file with one unmarked part would stop the process there.
        for (kind, value) in output.properties() {
            if output.machine.scope_of_property(kind) == Some(Scope::All) {
                let has_it = |image: &Image| {
                    image
                        .properties()
                        .get(&kind)
                        .is_some_and(|own| own & value == value)
                };
                ensure(images().all(has_it), Fault::Segment(elf::PT_GNU_PROPERTY))?;
            }
        }
        Ok(())
    }

    /// The guard's table lists each part's RELRO, and the loader protects all that we add.
    fn check_relro(&self) -> Result<(), Fault> {
        let output = self.output;
        let mut entry = self.places.guard.table;
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let Some(relro) = part.image.relro() else {
                continue;
            };
            for (word, address) in [(entry, relro.start), (entry + 8, relro.end)] {
                let stated = entry.wrapping_add(output.word_at(word)?);
                ensure(stated == address + self.places.shifts[id], Fault::Guard)?;
            }
            entry += 16;
        }
        let mut relro = output.relro().unwrap_or_default();
        ensure(relro.end.is_multiple_of(4096), Fault::Guard)?;
        // Finalisers that may be reordered follow on pages of their own.
        if self.places.reorder.is_some() {
            let start = entry.wrapping_add(output.word_at(entry)?);
            ensure(start == relro.end, Fault::Guard)?;
            relro.end = entry.wrapping_add(output.word_at(entry + 8)?);
            entry += 16;
        }
        ensure(output.word_at(entry)? == 0, Fault::Guard)?;

        let guard = output.load_at(self.places.guard.code).ok_or(Fault::Guard)?;
        ensure(guard.p_flags == elf::PF_R | elf::PF_X, Fault::Guard)?;
        let first_part = self.places.shifts.iter().copied().min().unwrap_or(0);
        for (index, load) in output.loads().enumerate() {
            let is_ours = load.p_vaddr < first_part || load.p_vaddr > guard.p_vaddr;
            let end = load.p_vaddr + load.p_memsz;
            let is_protected =
                relro.start <= load.p_vaddr && end <= relro.end && relro.end.is_multiple_of(4096);
            let is_read_only =
                load.p_flags == elf::PF_R || load.p_flags == elf::PF_R | elf::PF_W && is_protected;
            ensure(!is_ours || is_read_only, Fault::Load(index))?;
        }
        Ok(())
    }
}

/// Without the header, x86-64's loader assumes that it does.
fn wants_executable_stack(image: &Image) -> bool {
    image
        .segment(elf::PT_GNU_STACK)
        .is_none_or(|stack| stack.p_flags.contains(elf::PF_X))
}

#[cfg(test)]
mod tests;
