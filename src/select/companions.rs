//! Symbols that must meet one fate. A variable without its guard is never constructed, or is
//! constructed twice. One without its alias is two variables, once a program has copied either.

use std::hash::Hash;

use foldhash::HashMap;
use object::elf;
use oxc_index::IndexVec;

use super::Choice;
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name::{family, scalar_of_clone};

/// Gives each family one choice. Keeping any of it keeps all; otherwise selecting any of it selects all.
pub(super) fn unite(
    image: &Image,
    choices: &mut IndexVec<SymbolId, Choice>,
    is_kept: impl Fn(&Symbol) -> bool,
) {
    let is_special = image.judge_symbols(|symbol| {
        image.is_linkable(&symbol)
            && (may_have_family(&symbol) || scalar_of_clone(symbol.name).is_some())
    });
    let special = is_special.indices().filter(|&index| is_special[index]);
    let special = special.map(|index| image.symbol(index));
    let (members, clones): (Vec<Symbol>, Vec<Symbol>) = special.partition(may_have_family);
    let by_name = || members.iter().map(|symbol| (family(symbol.name), symbol));
    let variables = Vec::from_iter(
        members
            .iter()
            .filter(|symbol| is_writable_variable(image, symbol)),
    );
    let by_address = || {
        variables.iter().map(|&symbol| {
            (
                (symbol.kind() == elf::STT_TLS, symbol.entry.st_value),
                symbol,
            )
        })
    };
    // An alias may have a guard of its own.
    agree(by_name(), choices, &is_kept);
    while agree(by_address(), choices, &is_kept) && agree(by_name(), choices, &is_kept) {}
    follow_scalars(image, &clones, choices);
}

/// A vectorised loop calls `_ZGVbN4v_f` in the place of `f`, so a clone is selected or spared with its function.
fn follow_scalars(image: &Image, clones: &[Symbol], choices: &mut IndexVec<SymbolId, Choice>) {
    for clone in clones {
        if let Some(name) = scalar_of_clone(clone.name)
            && let Some(scalar) = image.find(&Key::new(name), Symbol::is_defined)
        {
            choices[clone.index] = choices[clone.index].joined(choices[scalar.index]);
        }
    }
}

fn may_have_family(symbol: &Symbol) -> bool {
    let is_wrapper = symbol.name.starts_with(b"_ZTH") || symbol.name.starts_with(b"_ZTW");
    is_wrapper || !symbol.is_function() && scalar_of_clone(symbol.name).is_none()
}

/// Linkers merge constants that are merely equal, so only a variable's address makes an alias.
fn is_writable_variable(image: &Image, symbol: &Symbol) -> bool {
    symbol.is_defined()
        && symbol.is_variable()
        && symbol.entry.st_size > 0
        && image.may_change(symbol)
}

/// Gives the symbols of each key one choice. Returns whether any changed.
fn agree<'s, K: Hash + Eq>(
    members: impl Iterator<Item = (K, &'s Symbol<'s>)> + Clone,
    choices: &mut IndexVec<SymbolId, Choice>,
    is_kept: impl Fn(&Symbol) -> bool,
) -> bool {
    let mut agreed: HashMap<K, Choice> = HashMap::default();
    for (key, symbol) in members.clone() {
        let own = choices[symbol.index];
        if own != Choice::No {
            let choice = agreed.entry(key).or_default();
            *choice = choice.joined(own);
        }
    }
    for (key, symbol) in members.clone() {
        if choices[symbol.index] == Choice::No
            && let Some(choice) = agreed.get_mut(&key)
            && is_kept(symbol)
        {
            *choice = Choice::Spared;
        }
    }
    let mut has_changed = false;
    for (key, symbol) in members {
        if let Some(&choice) = agreed.get(&key) {
            has_changed |= std::mem::replace(&mut choices[symbol.index], choice) != choice;
        }
    }
    has_changed
}
