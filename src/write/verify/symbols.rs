//! Each symbol met its planned fate, and each export is found through each hash table.

use object::elf;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;
use twox_hash::XxHash3_128;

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
    let mut new_indices = index_vec![None; input.symbol_count()];
    let mut locals = output.symbols().take(first_global);
    let mut globals = Vec::new();
    for before in input.unnamed_symbols() {
        if edits.symbol(before.index).fate == Fate::Hide {
            continue;
        } else if before.bind() != elf::STB_LOCAL {
            globals.push(before.index);
            continue;
        }
        let before = input.symbol(before.index);
        let found = locals.find(|after| {
            after.name == before.name
                && after.entry.st_other == before.entry.st_other
                && has_followed(input, &before, output, after)
        });
        let found = found.ok_or_else(|| Fault::SymbolGone(show(before.name)))?;
        new_indices[before.index] = Some(found.index);
    }

    let written = Vec::from_iter(output.symbol_ids().skip(first_global));
    let mut pairs = pair_by_name(input, edits, &globals, output, &written)?;
    for &(planned, new) in pairs.iter().filter(|(planned, _)| !planned.is_alias) {
        new_indices[planned.source] = Some(new);
    }
    // In the output's order, its hash table is read from start to end.
    pairs.par_sort_unstable_by_key(|&(_, new)| new);
    let is_right = |planned: Planned, after: &Symbol| {
        let is_sought = || planned.is_alias || input.unnamed_symbol(planned.source).is_findable();
        !(is_lost(input, planned.source, output, after) && is_sought())
            && (!planned.is_alias
                || new_indices[planned.source]
                    .is_some_and(|new| is_alias(output, after.index, new)))
    };
    let shares = pairs.par_chunks(SHARE).zip(written.par_chunks(SHARE));
    let wrong = shares.find_map_first(|(pairs, written)| {
        let mut found = pairs.iter().zip(output.symbols_at(written));
        found.find(|((planned, _), after)| !is_right(*planned, after))
    });
    match wrong {
        Some((_, after)) => Err(Fault::NotFound(show(after.name))),
        None => Ok(new_indices),
    }
}

/// A global symbol that the output is to have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Planned {
    source: SymbolId,
    is_alias: bool,
}

/// Gives each planned name a symbol of the output, with none left over. Namesakes keep their order, since they hash
/// alike. Unlike a map of the names, digests are made and sorted on all cores.
fn pair_by_name(
    input: &Image,
    edits: &Edits,
    globals: &[SymbolId],
    output: &Image,
    written: &[SymbolId],
) -> Result<Vec<(Planned, SymbolId)>, Fault> {
    let digest = XxHash3_128::oneshot;
    let planned = input.par_symbols_at(globals).flat_map_iter(|before| {
        let source = before.index;
        let own = (
            digest(&edits.name(&before)),
            Planned {
                source,
                is_alias: false,
            },
        );
        let has_alias = edits.symbol(source).fate.has_alias();
        let alias = has_alias.then(|| {
            (
                digest(before.name),
                Planned {
                    source,
                    is_alias: true,
                },
            )
        });
        std::iter::once(own).chain(alias)
    });
    let found = output
        .par_symbols_at(written)
        .map(|after| (digest(after.name), after.index));
    let (mut planned, mut found): (Vec<_>, Vec<_>) = (planned.collect(), found.collect());
    planned.par_sort_unstable();
    found.par_sort_unstable();

    let mut unclaimed = found.into_iter().peekable();
    let mut pairs = Vec::with_capacity(planned.len());
    let mut left = None;
    for (digest, planned) in planned {
        while let Some(skipped) = unclaimed.next_if(|it| it.0 < digest) {
            left = Some(skipped);
        }
        let Some((_, new)) = unclaimed.next_if(|it| it.0 == digest) else {
            let before = input.symbol(planned.source);
            return Err(match planned.is_alias {
                true => Fault::NotFound(show(before.name)),
                false => Fault::SymbolGone(show(&*edits.name(&before))),
            });
        };
        pairs.push((planned, new));
    }
    match left.or(unclaimed.next()) {
        Some((_, index)) => Err(Fault::SymbolLeft(show(output.symbol(index).name))),
        None => Ok(pairs),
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
fn is_lost(input: &Image, old: SymbolId, output: &Image, after: &Symbol) -> bool {
    let key = Key::new(after.name);
    output.hash_kinds().any(|kind| {
        let was_found = || {
            let key = Key::new(input.symbol(old).name);
            input
                .find_through(kind, &key, |symbol| symbol.index == old)
                .is_some()
        };
        output
            .find_through(kind, &key, |symbol| symbol.index == after.index)
            .is_none()
            && was_found()
    })
}
