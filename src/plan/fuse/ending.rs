//! In which order does glibc finalise the parts after `dlopen`?
//!
//! In a linked program it is the reverse of their start. After `dlopen`, glibc also notes which
//! library took a symbol from which, and ends the taker first: a part that calls its sibling without
//! needing it ends before that sibling. Every lazy call is counted here as made.

use indexmap::IndexSet;
use oxc_index::IndexVec;

use super::parts::{self, Edges, Parts, givers_first};
use crate::edit::{Fusion, PartId, PartSymbol, Target};
use crate::elf::SymbolId;

/// The parts from the last to end to the first, if that is not their start order.
pub(super) fn after_dlopen(fusion: &Fusion, parts: &Parts) -> Option<Vec<PartId>> {
    // The user always ends first, and musl has one order.
    if fusion.musl || parts.len() < 3 {
        return None;
    }
    let mut needs = parts::needs(parts);
    // The library that was opened has all the others listed, as they were sorted for the start.
    needs[PartId::USER] = fusion.start_order.iter().rev().copied().collect();

    let mut both = needs.clone();
    for (taker, giver) in takings(fusion, &needs).into_iter().rev() {
        both[taker].push(giver);
    }
    // The second round lets DT_NEEDED win where the two kinds form a cycle.
    let first = givers_first(parts.indices().rev(), &both);
    let order = givers_first(first.into_iter(), &needs);
    (order != fusion.start_order).then_some(order)
}

/// Who takes a symbol from a part that it does not need, in the order of the lookups. Nothing is
/// noted of a library that can no longer be unloaded.
fn takings(fusion: &Fusion, needs: &Edges) -> IndexSet<(PartId, PartId)> {
    let parts = fusion.parts.iter();
    let mut is_pinned: IndexVec<PartId, bool> =
        parts.map(|part| part.image.stays_loaded()).collect();
    let mut takings = IndexSet::new();
    for lazily in [false, true] {
        for &part in &fusion.start_order {
            let image = &fusion.parts[part].image;
            for relocation in image.symbolic_relocations() {
                let usage = image.usage(relocation.r_type);
                if lazily != fusion.parts[part].is_lazy_call(&relocation) {
                    continue;
                }
                let symbol = SymbolId::of(&relocation);
                let found = match fusion.target(PartSymbol { part, symbol }, usage) {
                    Target::Within(found) => found,
                    Target::Global(id) if fusion.globals[id].is_defined() => {
                        fusion.globals[id].source
                    }
                    _ => continue,
                };
                let giver = found.part;
                let definition = fusion.parts[giver].image.unnamed_symbol(found.symbol);
                is_pinned[giver] |= definition.is_unique();
                if giver == part || is_pinned[giver] || needs[part].contains(&giver) {
                    continue;
                }
                if !is_pinned[part] {
                    takings.insert((part, giver));
                } else if !takings.contains(&(part, giver)) {
                    is_pinned[giver] = true;
                }
            }
        }
    }
    takings
}
