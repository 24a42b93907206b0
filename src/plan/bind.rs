//! Exports that a library is to reach without a lookup, as `-Bsymbolic` would have it, but on musl too.

use foldhash::HashSet;
use oxc_index::IndexVec;

use super::draft::Draft;
use crate::edit::{Bind, Fate};
use crate::elf::{Key, Symbol, SymbolId};
use crate::name::readable;
use crate::origin::has_vague_linkage;
use crate::select::{Choice, Selector};

/// What `--keep` spares of a bundled library must not be captured, or half of it would call another copy.
pub(super) fn spared(
    draft: &mut Draft,
    selector: &Selector,
    choices: &[IndexVec<SymbolId, Choice>],
) {
    let catalogue = draft.catalogue;
    for (file, choices) in choices
        .iter()
        .enumerate()
        .filter(|(_, choices)| choices.contains(&Choice::Spared))
    {
        let is_private = draft.files[file].private;
        let is_bundled = |symbol: &Symbol| {
            is_private
                || selector.is_marked(symbol)
                || catalogue
                    .marks()
                    .classify(symbol)
                    .is_some_and(|class| !catalogue.is_runtime_origin(class.origin))
        };
        let bound = bind(draft, file, |symbol| {
            choices[symbol.index] == Choice::Spared && is_bundled(symbol)
        });
        let image = draft.image(file);
        if let Some(variable) = bound
            .into_iter()
            .map(|index| image.symbol(index))
            .find(Symbol::is_variable)
        {
            let name = readable(variable.name);
            draft.warn(
                file,
                format!("it now uses its own {name}: a program outside the set that copies it will not share it"),
            );
        }
    }
}

/// A static LLVM's `__jit_debug_descriptor` stays exported for gdb, and must not be another LLVM's.
pub(super) fn entry_points(draft: &mut Draft) {
    let catalogue = draft.catalogue;
    for file in (0..draft.files.len())
        .filter(|&file| draft.files[file].edits.reorders())
        .collect::<Vec<_>>()
    {
        bind(draft, file, |symbol| catalogue.is_entry_point(symbol.name));
    }
}

/// `--bind-self`.
pub(super) fn functions(draft: &mut Draft) {
    let catalogue = draft.catalogue;
    for file in 0..draft.files.len() {
        if !catalogue.is_runtime_library(draft.image(file)) {
            bind(draft, file, |symbol| {
                symbol.is_function() && !catalogue.is_left_alone(symbol.name)
            });
        }
    }
}

/// Binds the wanted exports that the file refers to, where that splits nothing. Returns their indices.
fn bind(draft: &mut Draft, file: usize, wanted: impl Fn(&Symbol) -> bool) -> Vec<SymbolId> {
    let (image, edits) = (draft.image(file), &draft.files[file].edits);
    if image.is_program() {
        return Vec::new();
    }
    let others = || {
        (0..draft.files.len())
            .filter(|&other| other != file)
            .map(|other| draft.image(other))
    };
    let mut seen = HashSet::default();
    let mut bound = Vec::new();
    let referenced = image
        .symbolic_relocations()
        .map(|relocation| SymbolId::of(&relocation));
    for symbol in referenced
        .filter(|&index| edits.symbol(index).fate != Fate::Hide && !edits.symbol(index).defer)
        .map(|index| image.symbol(index))
    {
        if !image.is_export(&symbol) || !wanted(&symbol) || !seen.insert(symbol.index) {
            continue;
        }
        // A program's copy or PLT entry is the symbol's address for everyone, and shared data must stay shared.
        let key = Key::new(symbol.name);
        let pins = |other: &crate::elf::Image| {
            other
                .find(&key, |theirs| {
                    theirs.is_findable()
                        && (other.is_program() || theirs.is_data() && has_vague_linkage(theirs))
                })
                .is_some()
        };
        match (others().any(pins), symbol.is_function()) {
            (false, _) => bound.push((symbol.index, Bind::All)),
            (true, true) => bound.push((symbol.index, Bind::Calls)),
            (true, false) => {}
        }
    }
    bound
        .iter()
        .for_each(|&(index, bind)| draft.files[file].edits.symbol_mut(index).bind = bind);
    bound.into_iter().map(|(index, _)| index).collect()
}
