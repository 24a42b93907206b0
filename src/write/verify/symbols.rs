//! Each symbol met its planned fate, and each export is found through each hash table.

use foldhash::HashMap;
use object::elf;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{Fault, ensure};
use crate::edit::{Edits, Fate};
use crate::elf::{Image, Key, Symbol, SymbolId, Table, VERSYM_HIDDEN, Version};
use crate::text::show;

/// The index in the output of each symbol of the input that stays.
pub(super) type NewIndices = IndexVec<SymbolId, Option<SymbolId>>;

/// So many symbols are one thread's.
const SHARE: usize = 2048;

pub(super) fn check(input: &Image, edits: &Edits, output: &Image) -> Result<NewIndices, Fault> {
    let new_indices = if edits.reorders() {
        trace(input, edits, output)?
    } else {
        same_order(input, output)?
    };
    let mut old = Vec::new();
    let mut new = Vec::new();
    for &index in input.name_order() {
        if let Some(successor) = new_indices[index] {
            old.push(index);
            new.push(successor);
        }
    }
    let versions = edits.linkage.versions();
    let is_as_planned = |before: &Symbol, after: &Symbol| {
        let planned = edits.outcome(before);
        after.name == &*edits.name(&planned)
            && after.bind() == planned.bind()
            && after.entry.st_other == planned.entry.st_other
            && has_followed(input, &planned, output, after)
            && has_its_version(&planned, &versions, output, after)
    };
    let shares = old.par_chunks(SHARE).zip(new.par_chunks(SHARE));
    let wrong = shares.find_map_first(|(old, new)| {
        let mut pairs = input.symbols_at(old).zip(output.symbols_at(new));
        pairs.find(|(before, after)| !is_as_planned(before, after))
    });
    match wrong {
        Some((before, _)) => Err(Fault::Symbol(show(before.name))),
        None => Ok(new_indices),
    }
}

fn has_its_version(planned: &Symbol, versions: &[Version], output: &Image, after: &Symbol) -> bool {
    if planned.bind() == elf::STB_LOCAL {
        return true;
    }
    versions.get(usize::from(planned.versym & !VERSYM_HIDDEN))
        == Some(&output.version(after.versym))
        && planned.is_compat() == after.is_compat()
        && (after.versym != 0 || planned.versym == 0)
}

#[inline]
fn is_alike(a: &Symbol, b: &Symbol) -> bool {
    a.kind() == b.kind()
        && a.entry.st_shndx == b.entry.st_shndx
        && a.entry.st_size == b.entry.st_size
}

#[inline]
pub(super) fn is_same_thing(a: &Symbol, b: &Symbol) -> bool {
    is_alike(a, b) && a.entry.st_value == b.entry.st_value
}

/// Whether it is the same thing, or has moved with its section.
fn has_followed(input: &Image, before: &Symbol, output: &Image, after: &Symbol) -> bool {
    if is_same_thing(before, after) {
        return true;
    }
    let offset = offset_in_section(input, before);
    is_alike(before, after) && offset.is_some() && offset == offset_in_section(output, after)
}

fn offset_in_section(image: &Image, symbol: &Symbol) -> Option<u64> {
    let section = image
        .sections
        .get(usize::from(symbol.entry.st_shndx.index()?))?;
    Some(symbol.entry.st_value.wrapping_sub(section.sh_addr))
}

/// With the same names in the same order, the same hash tables find what they found.
fn same_order(input: &Image, output: &Image) -> Result<NewIndices, Fault> {
    ensure(
        input.symbol_count() == output.symbol_count(),
        Fault::SymbolCount,
    )?;
    for table in [Table::GnuHash, Table::SysvHash] {
        ensure(
            input.table_bytes(table) == output.table_bytes(table),
            Fault::HashTables,
        )?;
    }
    Ok(input.symbol_ids().map(Some).collect())
}

fn count_locals(output: &Image) -> Result<usize, Fault> {
    let locals = output
        .unnamed_symbols()
        .take_while(|symbol| symbol.bind() == elf::STB_LOCAL)
        .count();
    let stated = output
        .section_of(Table::Symbols)
        .map(|index| output.sections[index].sh_info as usize);
    ensure(
        locals > 0 && stated.is_none_or(|stated| stated == locals),
        Fault::LocalCount,
    )?;
    Ok(locals)
}

/// Finds each symbol that is to stay, the way that a loader would, and checks that no other is left.
fn trace(input: &Image, edits: &Edits, output: &Image) -> Result<NewIndices, Fault> {
    let first_global = count_locals(output)?;
    // Namesakes keep their order, since they hash alike.
    let mut unclaimed: HashMap<&[u8], SmallVec<[SymbolId; 1]>> = HashMap::default();
    unclaimed.reserve(output.symbol_count() - first_global);
    for index in (first_global..output.symbol_count())
        .rev()
        .map(SymbolId::new)
    {
        unclaimed
            .entry(output.symbol(index).name)
            .or_default()
            .push(index);
    }
    let mut locals = output.symbols().take(first_global);
    let mut new_indices = index_vec![None; input.symbol_count()];
    for old in input.symbol_ids() {
        if edits.symbol(old).fate == Fate::Hide {
            continue;
        }
        let before = input.symbol(old);
        let name = edits.name(&before);
        let new = if before.bind() == elf::STB_LOCAL {
            let found = locals.find(|after| {
                after.name == before.name
                    && after.entry.st_other == before.entry.st_other
                    && has_followed(input, &before, output, after)
            });
            found.map(|after| after.index)
        } else {
            unclaimed.get_mut(&*name).and_then(SmallVec::pop)
        };
        let Some(new) = new else {
            return Err(Fault::SymbolGone(show(&*name)));
        };
        new_indices[old] = Some(new);
        if edits.outcome(&before).is_findable() && is_lost(input, &before, output, &name, new) {
            return Err(Fault::NotFound(show(&*name)));
        }
        if edits.symbol(old).fate.has_alias() {
            let alias = unclaimed.get_mut(before.name).and_then(SmallVec::pop);
            let is_right = |alias| {
                is_alias(output, alias, new) && !is_lost(input, &before, output, before.name, alias)
            };
            ensure(
                alias.is_some_and(is_right),
                Fault::NotFound(show(before.name)),
            )?;
        }
    }
    match unclaimed.into_iter().find(|(_, left)| !left.is_empty()) {
        Some((name, _)) => Err(Fault::SymbolLeft(show(name))),
        None => Ok(new_indices),
    }
}

/// Whether two entries differ in nothing but their names.
fn is_alias(output: &Image, one: SymbolId, other: SymbolId) -> bool {
    let [one, other] = [one, other].map(|index| output.unnamed_symbol(index));
    is_same_thing(&one, &other)
        && (one.entry.st_info, one.entry.st_other, one.versym)
            == (other.entry.st_info, other.entry.st_other, other.versym)
}

/// Whether a hash table led to the symbol in the input, and does not in the output.
fn is_lost(input: &Image, before: &Symbol, output: &Image, name: &[u8], new: SymbolId) -> bool {
    let key = Key::new(name);
    output.hash_kinds().any(|kind| {
        output
            .find_through(kind, &key, |symbol| symbol.index == new)
            .is_none()
            && input
                .find_through(kind, &Key::new(before.name), |symbol| {
                    symbol.index == before.index
                })
                .is_some()
    })
}
