//! Each symbol met its planned fate, each export is found through each hash table, and each relocation still
//! means what it meant.

use foldhash::HashMap;
use object::elf;
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::{Fault, ensure};
use crate::edit::{Edits, Fate};
use crate::elf::{Image, Key, Symbol, SymbolId, Table, VERSYM_HIDDEN};
use crate::text::show;

pub(super) fn check(input: &Image, edits: &Edits, output: &Image) -> Result<(), Fault> {
    let new_indices = if edits.reorders() {
        trace(input, edits, output)?
    } else {
        same_order(input, output)?
    };
    let versions = edits.linkage.versions();
    let stays = |&old: &SymbolId| Some((old, new_indices[old]?));
    let (old, new): (Vec<SymbolId>, Vec<SymbolId>) =
        input.name_order().iter().filter_map(stays).unzip();
    for (before, after) in input
        .symbols_at(&old)
        .map(|old| edits.outcome(&old))
        .zip(output.symbols_at(&new))
    {
        let (versym, bind) = (before.versym, before.bind());
        let version = versions.get(usize::from(versym & !VERSYM_HIDDEN));
        let is_versioned = bind == elf::STB_LOCAL
            || version == Some(&output.version(after.versym))
                && before.is_compat() == after.is_compat()
                && (after.versym != 0 || versym == 0);
        let is_same = after.name == &*edits.name(&before)
            && (after.bind(), after.entry.st_other) == (bind, before.entry.st_other)
            && (is_same_thing(&before, &after)
                || moved_with_its_section(input, &before, output, &after));
        if !is_same || !is_versioned {
            return Err(Fault::Symbol(show(before.name)));
        }
    }
    relocations(input, edits, output, &new_indices)
}

fn is_same_thing(a: &Symbol, b: &Symbol) -> bool {
    let thing = |s: &Symbol| {
        (
            s.kind(),
            s.entry.st_shndx,
            s.entry.st_value,
            s.entry.st_size,
        )
    };
    thing(a) == thing(b)
}

fn moved_with_its_section(input: &Image, a: &Symbol, output: &Image, b: &Symbol) -> bool {
    let within = |image: &Image, symbol: &Symbol| {
        let section = image
            .sections
            .get(usize::from(symbol.entry.st_shndx.index()?))?;
        Some((
            symbol.kind(),
            symbol.entry.st_shndx,
            symbol.entry.st_value.wrapping_sub(section.sh_addr),
            symbol.entry.st_size,
        ))
    };
    within(input, a).is_some() && within(input, a) == within(output, b)
}

/// With the same names in the same order, the same hash tables find what they found.
fn same_order(
    input: &Image,
    output: &Image,
) -> Result<IndexVec<SymbolId, Option<SymbolId>>, Fault> {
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

/// Finds each symbol that is to stay, the way that a loader would, and checks that no other is left.
fn trace(
    input: &Image,
    edits: &Edits,
    output: &Image,
) -> Result<IndexVec<SymbolId, Option<SymbolId>>, Fault> {
    let is_local = |image: &Image, index| image.unnamed_symbol(index).bind() == elf::STB_LOCAL;
    let first_global = output
        .symbol_ids()
        .take_while(|&index| is_local(output, index))
        .count();
    let stated = output
        .section_of(Table::Symbols)
        .map_or(first_global, |index| {
            output.sections[index].sh_info as usize
        });
    ensure(
        stated == first_global && first_global > 0,
        Fault::LocalCount,
    )?;

    // Namesakes keep their order, since they hash alike.
    let mut unclaimed: HashMap<&[u8], SmallVec<[SymbolId; 1]>> = HashMap::default();
    unclaimed.reserve(output.symbol_count() - first_global);
    for symbol in (first_global..output.symbol_count())
        .map(SymbolId::new)
        .rev()
        .map(|index| output.symbol(index))
    {
        unclaimed.entry(symbol.name).or_default().push(symbol.index);
    }
    let mut locals = output.symbol_ids().take(first_global);
    let mut new_indices = oxc_index::index_vec![None; input.symbol_count()];
    for old in input
        .symbol_ids()
        .filter(|&old| edits.symbol(old).fate != Fate::Hide)
    {
        let before = input.symbol(old);
        let name = edits.name(&before);
        let is_old_local = |&index: &SymbolId| {
            let after = output.symbol(index);
            (after.name, after.entry.st_other) == (before.name, before.entry.st_other)
                && (is_same_thing(&before, &after)
                    || moved_with_its_section(input, &before, output, &after))
        };
        let new = if is_local(input, old) {
            locals.find(is_old_local)
        } else {
            unclaimed.get_mut(&*name).and_then(SmallVec::pop)
        };
        let new = new.ok_or_else(|| Fault::SymbolGone(show(&*name)))?;
        new_indices[old] = Some(new);
        let key = Key::new(&name);
        for kind in output
            .hash_kinds()
            .filter(|_| edits.outcome(&before).is_findable())
        {
            let was_found = || {
                input
                    .find_through(kind, &Key::new(before.name), |symbol| symbol.index == old)
                    .is_some()
            };
            let is_found = output
                .find_through(kind, &key, |symbol| symbol.index == new)
                .is_some();
            if !is_found && was_found() {
                return Err(Fault::NotFound(show(&*name)));
            }
        }
    }
    match unclaimed.into_iter().find(|(_, left)| !left.is_empty()) {
        Some((name, _)) => Err(Fault::SymbolLeft(show(name))),
        None => Ok(new_indices),
    }
}

fn relocations(
    input: &Image,
    edits: &Edits,
    output: &Image,
    new_indices: &IndexVec<SymbolId, Option<SymbolId>>,
) -> Result<(), Fault> {
    ensure(
        input.relocations == output.relocations,
        Fault::RelocationTable,
    )?;
    for table in &input.relocations {
        // The relative ones are never edited, so `bytes` compares them, along with code and data.
        let extent = input.symbolic_part(table);
        for (a, b) in input
            .decode_relocations(extent, table.is_rela)
            .zip(output.decode_relocations(extent, table.is_rela))
        {
            let (old, new) = (SymbolId::of(&a), SymbolId::of(&b));
            let (before, after) = (
                edits.outcome(&input.unnamed_symbol(old)),
                output.unnamed_symbol(new),
            );
            let is_right = if edits.symbol(old).binds_locally(input.usage(a.r_type)) {
                after.bind() == elf::STB_LOCAL
                    && after.entry.st_other
                        == before.entry.st_other.with_visibility(elf::STV_HIDDEN)
            } else {
                new_indices.get(old) == Some(&Some(new))
                    || before.is_local()
                        && after.entry.st_other == before.entry.st_other
                        && after.bind() == elf::STB_LOCAL
            };
            let is_same = (a.r_offset, a.r_type, a.r_addend) == (b.r_offset, b.r_type, b.r_addend)
                && is_same_thing(&before, &after);
            ensure(is_right && is_same, Fault::Relocation(a.r_offset))?;
        }
    }
    Ok(())
}
