//! Exports that a library is to reach without a lookup, as `-Bsymbolic` would have it, but on musl too.

use foldhash::HashSet;

use super::draft::Draft;
use super::select::{Choice, Selector};
use super::{Bind, Fate};
use crate::elf::{Key, Symbol};
use crate::name::readable;

/// What `--keep` spares of a bundled library must not be captured, or half of it would call another copy.
pub(super) fn spared(draft: &mut Draft, selector: &Selector, choices: &[Vec<Choice>]) {
    let catalogue = draft.catalogue;
    for (file, choices) in choices.iter().enumerate().filter(|(_, choices)| choices.contains(&Choice::Spared)) {
        let is_private = draft.files[file].private;
        let is_bundled = |symbol: &Symbol| {
            is_private
                || selector.is_marked(symbol)
                || catalogue.marks().classify(symbol).is_some_and(|class| !catalogue.is_runtime_origin(class.origin))
        };
        let bound = bind(draft, file, |symbol| choices[symbol.index] == Choice::Spared && is_bundled(symbol));
        let image = draft.image(file);
        let is_variable = |symbol: &Symbol| symbol.is_data() && !symbol.name.starts_with(b"_ZT");
        if let Some(variable) = bound.into_iter().map(|index| image.symbol(index)).find(is_variable) {
            let name = readable(variable.name);
            draft.warn(
                file,
                format!("it now uses its own {name}: a program outside the set that copies it will not share it"),
            );
        }
    }
}

/// `--bind-self`.
pub(super) fn functions(draft: &mut Draft) {
    let catalogue = draft.catalogue;
    for file in 0..draft.files.len() {
        if !catalogue.is_runtime_library(draft.image(file)) {
            bind(draft, file, |symbol| symbol.is_function() && !catalogue.is_left_alone(symbol.name));
        }
    }
}

/// Binds the wanted exports that the file refers to, where that splits nothing. Returns their indices.
fn bind(draft: &mut Draft, file: usize, wanted: impl Fn(&Symbol) -> bool) -> Vec<usize> {
    let (image, edits) = (draft.image(file), &draft.files[file].edits);
    if image.is_program() {
        return Vec::new();
    }
    let others = || (0..draft.files.len()).filter(|&other| other != file).map(|other| draft.image(other));
    let mut seen = HashSet::default();
    let mut bound = Vec::new();
    for reference in image.references() {
        let symbol = image.symbol(reference.symbol);
        if !image.is_export(&symbol)
            || edits.symbol(symbol.index).fate == Fate::Hide
            || !wanted(&symbol)
            || !seen.insert(symbol.index)
        {
            continue;
        }
        // A program's copy or PLT entry is the symbol's address for everyone, and shared data must stay shared.
        let key = Key::with_hash(symbol.name, reference.gnu_hash);
        let pins = |other: &crate::elf::Image| {
            (other.is_program() || !symbol.is_function()) && other.find(&key, Symbol::is_findable).is_some()
        };
        match (others().any(pins), symbol.is_function()) {
            (false, _) => bound.push((symbol.index, Bind::All)),
            (true, true) => bound.push((symbol.index, Bind::Calls)),
            (true, false) => {}
        }
    }
    bound.iter().for_each(|&(index, bind)| draft.files[file].edits.symbol_mut(index).bind = bind);
    bound.into_iter().map(|(index, _)| index).collect()
}
