//! The relocations that name a symbol, made to follow the new .dynsym.
//!
//! The address of a hidden symbol is the load address plus a constant, so its relocation becomes
//! RELATIVE, as a linker would have made it, and joins those that DT_RELACOUNT counts. The loader
//! applies these in a loop of a few instructions. The PLT's stay as they are, since lazy binding
//! knows each by its position and accepts no other type.

use object::elf;
use object::write::elf::Rel;
use oxc_index::{IndexVec, index_vec};

use super::Patch;
use super::order::{Order, Role};
use crate::edit::Edits;
use crate::elf::{Action, Image, RelocationTable, SymbolId, overlap};

/// The table whose relocations may become RELATIVE: DT_RELA's, unless the PLT's lie within it.
fn main_table(image: &Image) -> Option<&RelocationTable> {
    let table = image.relocations.last()?;
    let others = &image.relocations[..image.relocations.len() - 1];
    let is_apart = !others
        .iter()
        .any(|other| overlap(&other.extent.range(), &table.extent.range()));
    let is_main = table.is_rela && image.tag(elf::DT_RELA) == Some(table.extent.address);
    let is_plts = image.tag(elf::DT_JMPREL) == Some(table.extent.address);
    (is_main && is_apart && !is_plts).then_some(table)
}

#[inline]
fn as_relative(image: &Image, edits: &Edits, relocation: &Rel) -> Option<Rel> {
    let actions = image.machine.actions()?;
    let action = actions
        .of(relocation.r_type)
        .filter(|action| matches!(action, Action::Absolute | Action::Got))?;
    let index = SymbolId::of(relocation);
    if !edits
        .symbol(index)
        .binds_locally(image.usage(relocation.r_type))
    {
        return None;
    }
    let symbol = image.unnamed_symbol(index);
    symbol.has_plain_address().then(|| Rel {
        r_offset: relocation.r_offset,
        r_sym: 0,
        r_type: actions.r_type(Action::Relative),
        r_addend: actions
            .addend(action, relocation.r_addend)
            .wrapping_add_unsigned(symbol.entry.st_value),
    })
}

/// What the edits mean for the relocations, before there is a new table.
#[derive(Default)]
pub(super) struct Census {
    /// Whether a relocation will name a local entry for the symbol.
    pub needs_local: IndexVec<SymbolId, bool>,
    pub made_relative: u64,
}

pub(super) fn census(image: &Image, edits: &Edits) -> Census {
    if !edits.reorders() {
        return Census::default();
    }
    let mut census = Census {
        needs_local: index_vec![false; image.symbol_count()],
        made_relative: 0,
    };
    for table in &image.relocations {
        let is_main = main_table(image) == Some(table);
        for relocation in image.decode_relocations(image.symbolic_part(table), table.is_rela) {
            let source = SymbolId::of(&relocation);
            if is_main && as_relative(image, edits, &relocation).is_some() {
                census.made_relative += 1;
            } else if edits
                .symbol(source)
                .binds_locally(image.usage(relocation.r_type))
            {
                census.needs_local[source] = true;
            }
        }
    }
    census
}

/// The new indices of a symbol: of its global entry, and of its local one.
#[derive(Clone, Copy, Default)]
struct Indices {
    kept: u32,
    made_local: u32,
}

pub(super) fn rewrite(image: &Image, edits: &Edits, order: &Order, patch: &mut Patch) {
    if order.first_global.is_none() {
        return;
    }
    let mut indices = index_vec![Indices::default(); image.symbol_count()];
    for (index, entry) in order.entries.iter().enumerate() {
        let new = &mut indices[entry.source];
        match entry.role {
            Role::Successor => new.kept = index as u32,
            Role::MadeLocal => new.made_local = index as u32,
            Role::Alias => {}
        }
    }
    for table in &image.relocations {
        let is_main = main_table(image) == Some(table);
        let extent = image.symbolic_part(table);
        let mut bytes = Vec::with_capacity(extent.size as usize);
        let mut symbolic = Vec::new();
        for mut relocation in image.decode_relocations(extent, table.is_rela) {
            if is_main && let Some(relative) = as_relative(image, edits, &relocation) {
                image.encoder.relocation(&mut bytes, true, &relative);
                continue;
            }
            let source = SymbolId::of(&relocation);
            let is_local = edits
                .symbol(source)
                .binds_locally(image.usage(relocation.r_type));
            relocation.r_sym = if is_local {
                indices[source].made_local
            } else {
                indices[source].kept
            };
            image
                .encoder
                .relocation(&mut symbolic, table.is_rela, &relocation);
        }
        bytes.append(&mut symbolic);
        patch.write(image, extent.offset, bytes);
    }
}
