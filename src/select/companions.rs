//! Symbols that must meet one fate. A variable without its guard is never constructed, or is constructed twice.

use foldhash::HashMap;
use oxc_index::IndexVec;

use super::Choice;
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name::{Family, family, scalar_of_clone};

/// Gives each family one choice. Keeping any of it keeps all; otherwise selecting any of it selects all.
pub(super) fn unite(
    image: &Image,
    choices: &mut IndexVec<SymbolId, Choice>,
    is_kept: impl Fn(&Symbol) -> bool,
) {
    let has_family = |symbol: &Symbol| {
        !symbol.is_function()
            || symbol.name.starts_with(b"_ZTH")
            || symbol.name.starts_with(b"_ZTW")
    };
    let members = || {
        image
            .symbols_by_name()
            .filter(|symbol| has_family(symbol) && image.is_linkable(symbol))
    };
    let mut families: HashMap<Family, Choice> = HashMap::default();
    let mut unselected = Vec::new();
    for symbol in members() {
        match choices[symbol.index] {
            Choice::No => unselected.push(symbol),
            own => {
                _ = families
                    .entry(family(symbol.name))
                    .and_modify(|choice| *choice = own.min(*choice))
                    .or_insert(own)
            }
        }
    }
    for symbol in unselected {
        if let Some(choice) = families
            .get_mut(&family(symbol.name))
            .filter(|_| is_kept(&symbol))
        {
            *choice = Choice::Spared;
        }
    }
    for symbol in members() {
        choices[symbol.index] = families
            .get(&family(symbol.name))
            .copied()
            .unwrap_or(Choice::No);
    }
    follow_scalars(image, choices);
}

/// A vectorised loop calls `_ZGVbN4v_f` in the place of `f`, so a clone is selected or spared with its function.
fn follow_scalars(image: &Image, choices: &mut IndexVec<SymbolId, Choice>) {
    for clone in image.symbols_by_name() {
        if let Some(name) = scalar_of_clone(clone.name)
            && image.is_linkable(&clone)
            && let Some(scalar) = image.find(&Key::new(name), Symbol::is_defined)
        {
            choices[clone.index] = choices[scalar.index];
        }
    }
}
