//! Edits that take no thought: a file's attributes, and symbols that are named one by one.

use foldhash::{HashMap, HashSet};
use object::elf;

use super::draft::Draft;
use crate::edit::{Attributes, Edits};
use crate::elf::{Image, VERSYM_GLOBAL};

/// Changes to imports and exports alike, which no other file follows.
#[derive(Debug, Clone, Default)]
pub struct SymbolChanges {
    /// The symbols that lose their version, by their old names.
    pub unversioned: HashSet<Vec<u8>>,
    pub new_names: HashMap<Vec<u8>, Vec<u8>>,
}

pub(super) fn set(draft: &mut Draft, attributes: &Attributes) {
    for file in draft.targets() {
        let planned = &draft.file(file).edits.attributes;
        let both = Attributes {
            interpreter: attributes
                .interpreter
                .clone()
                .or(planned.interpreter.clone()),
            has_executable_stack: attributes
                .has_executable_stack
                .or(planned.has_executable_stack),
            ..attributes.clone()
        };
        draft.edits(file).attributes = both.new_to(draft.image(file));
    }
}

pub(super) fn change_symbols(draft: &mut Draft, changes: &SymbolChanges) {
    for file in draft.targets() {
        change_symbols_of(draft.image(file), draft.edits(file), changes);
    }
}

fn change_symbols_of(image: &Image, edits: &mut Edits, changes: &SymbolChanges) {
    for symbol in image.symbols_by_name() {
        if symbol.bind() == elf::STB_LOCAL {
            continue;
        }
        if symbol.versym > VERSYM_GLOBAL && changes.unversioned.contains(symbol.name) {
            edits.symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
        }
        if let Some(name) = changes
            .new_names
            .get(symbol.name)
            .filter(|name| *name != symbol.name)
        {
            edits.new_names.insert(symbol.index, name.clone());
        }
    }
}
