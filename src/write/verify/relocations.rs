//! Each relocation still means what it meant.
//!
//! Those that were RELATIVE from the start are never edited, so `bytes` compares them, along with
//! code and data.

use object::elf;
use object::write::elf::Rel;

use super::symbols::{NewIndices, is_same_thing};
use super::{Fault, ensure};
use crate::edit::Edits;
use crate::elf::{Action, Image, RelocationTable, SymbolId};

struct Relocations<'a> {
    input: &'a Image,
    edits: &'a Edits,
    output: &'a Image,
    new_indices: &'a NewIndices,
}

pub(super) fn check(
    input: &Image,
    edits: &Edits,
    output: &Image,
    new_indices: &NewIndices,
) -> Result<(), Fault> {
    ensure(
        input.relocations.len() == output.relocations.len(),
        Fault::RelocationTable,
    )?;
    let relocations = Relocations {
        input,
        edits,
        output,
        new_indices,
    };
    for (old, new) in input.relocations.iter().zip(&output.relocations) {
        ensure(
            old.extent == new.extent && old.is_rela == new.is_rela,
            Fault::RelocationTable,
        )?;
        relocations.check_table(old, new)?;
    }
    Ok(())
}

impl Relocations<'_> {
    /// The output has those that became RELATIVE first, and then the rest, each in their old order.
    fn check_table(&self, old: &RelocationTable, new: &RelocationTable) -> Result<(), Fault> {
        let extent = self.input.symbolic_part(old);
        let written = || self.output.decode_relocations(extent, old.is_rela);
        let mut count = 0;
        // Lazy binding knows a slot by its position.
        if self.input.tag(elf::DT_JMPREL) != Some(old.extent.address) {
            let mut candidates = self.input.decode_relocations(extent, old.is_rela);
            count = written()
                .take_while(|after| candidates.any(|before| self.is_made_relative(&before, after)))
                .count();
        }
        let is_counted = new.relative == old.relative + count
            || self.output.tag(elf::DT_RELACOUNT).is_none() && new.relative <= old.relative;
        let mut relative = written().take(count).peekable();
        let mut rest = self
            .output
            .relocations_with_symbols(extent, old.is_rela)
            .skip(count);
        for before in self.input.relocations_with_symbols(extent, old.is_rela) {
            if relative
                .next_if(|after| self.is_made_relative(&before, after))
                .is_none()
            {
                let is_right = rest
                    .next()
                    .is_some_and(|after| self.is_renumbered(&before, &after));
                ensure(is_right, Fault::Relocation(before.r_offset))?;
            }
        }
        ensure(is_counted, Fault::RelocationTable)
    }

    #[inline]
    fn binds_locally(&self, before: &Rel) -> bool {
        let edit = self.edits.symbol(SymbolId::of(before));
        edit.binds_locally(self.input.usage(before.r_type))
    }

    #[inline]
    fn is_made_relative(&self, before: &Rel, after: &Rel) -> bool {
        if before.r_offset != after.r_offset || !self.binds_locally(before) {
            return false;
        }
        let Some(actions) = self.input.machine.actions() else {
            return false;
        };
        let Some(action @ (Action::Absolute | Action::Got)) = actions.of(before.r_type) else {
            return false;
        };
        let symbol = self.input.unnamed_symbol(SymbolId::of(before));
        let address = symbol
            .entry
            .st_value
            .wrapping_add_signed(actions.addend(action, before.r_addend));
        symbol.has_plain_address()
            && actions.of(after.r_type) == Some(Action::Relative)
            && after.r_sym == 0
            && after.r_addend as u64 == address
    }

    #[inline]
    fn is_renumbered(&self, before: &Rel, after: &Rel) -> bool {
        if before.r_offset != after.r_offset
            || before.r_type != after.r_type
            || before.r_addend != after.r_addend
        {
            return false;
        }
        let old = self
            .edits
            .outcome(&self.input.unnamed_symbol(SymbolId::of(before)));
        let new = self.output.unnamed_symbol(SymbolId::of(after));
        if !is_same_thing(&old, &new) {
            return false;
        }
        let is_local = new.bind() == elf::STB_LOCAL;
        if self.binds_locally(before) {
            return is_local
                && new.entry.st_other == old.entry.st_other.with_visibility(elf::STV_HIDDEN);
        }
        self.new_indices.get(old.index) == Some(&Some(new.index))
            || old.is_local() && is_local && new.entry.st_other == old.entry.st_other
    }
}
