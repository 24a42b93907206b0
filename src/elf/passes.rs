//! Passes over many symbols. Their time goes to misses of the processor's cache, and TensorFlow has 78 MB of names.

use std::hint::black_box;

use object::Endian;
use object::write::elf::Rel;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::{Extent, Image, Symbol, SymbolId, Table};

/// So many symbols are one thread's.
const SHARE: usize = 1024;
/// So many are fetched ahead of their use.
const BATCH: usize = 32;

impl Image {
    /// The indices of all symbols, by the place of their names. The table is in hash order, so a pass in its own
    /// order misses the processor's cache on every name, and takes several times as long.
    pub fn name_order(&self) -> &[SymbolId] {
        self.name_order.get_or_init(|| {
            let places = self.unnamed_symbols().map(|symbol| symbol.entry.st_name);
            // Not in parallel: a thread that waits on the pool could pick up work that needs this very cell.
            let order = order_of(&Vec::from_iter(places));
            order.into_iter().map(SymbolId::from_raw).collect()
        })
    }

    /// Every symbol, in `name_order`.
    pub fn symbols_by_name(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.symbols_at(self.name_order())
    }

    /// Every symbol, the null one included.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let count = self.symbol_count();
        let batches = (0..count).step_by(BATCH);
        batches
            .flat_map(move |start| self.batch((start..count.min(start + BATCH)).map(SymbolId::new)))
    }

    pub fn symbols_at(&self, indices: &[SymbolId]) -> impl Iterator<Item = Symbol<'_>> {
        indices
            .chunks(BATCH)
            .flat_map(|batch| self.batch(batch.iter().copied()))
    }

    /// Scattered entries and names miss the cache. Touching them ahead of their use lets those misses overlap.
    #[inline]
    fn batch(
        &self,
        indices: impl Iterator<Item = SymbolId> + Clone,
    ) -> impl Iterator<Item = Symbol<'_>> {
        const CACHE_LINE: usize = 64;
        let strings = self.table_bytes(Table::Strings);
        let byte_at = |at: usize| strings.get(at).copied().unwrap_or(0);
        let starts = self.touch(indices.clone()).map(|start| start as usize);
        black_box(
            starts
                .iter()
                .fold(0, |all, &at| all ^ byte_at(at) ^ byte_at(at + CACHE_LINE)),
        );
        indices.map(|index| self.symbol(index))
    }

    /// Fetches the entries of one batch, and returns the places of their names.
    #[inline]
    fn touch(&self, indices: impl Iterator<Item = SymbolId>) -> [u32; BATCH] {
        let (entries, versyms) = (
            self.table_bytes(Table::Symbols),
            self.table_bytes(Table::Versym),
        );
        let size = self.encoder.sym_size() as usize;
        let (mut starts, mut others) = ([0; BATCH], 0);
        for (start, index) in starts.iter_mut().zip(indices) {
            // `st_name` comes first in both classes.
            let entry = entries
                .get(index.index() * size..)
                .and_then(|rest| rest.get(..size));
            if let Some(&[a, b, c, d, .., last]) = entry {
                *start = self.encoder.endian().read_u32([a, b, c, d]);
                others ^= last ^ versyms.get(index.index() * 2).unwrap_or(&0);
            }
        }
        black_box(others);
        starts
    }

    /// Each item with its symbol, but not the symbol's name.
    pub fn with_unnamed_symbols<T: Copy>(
        &self,
        items: &[T],
        index_of: impl Fn(T) -> SymbolId + Copy,
    ) -> impl Iterator<Item = (T, Symbol<'_>)> {
        items.chunks(BATCH).flat_map(move |batch| {
            self.touch(batch.iter().copied().map(index_of));
            batch
                .iter()
                .map(move |&item| (item, self.unnamed_symbol(index_of(item))))
        })
    }

    /// `decode_relocations`, for a pass that goes on to read their symbols.
    pub fn relocations_with_symbols(
        &self,
        extent: Extent,
        is_rela: bool,
    ) -> impl Iterator<Item = Rel> {
        let step = BATCH as u64 * self.encoder.rel_size(is_rela);
        (0..extent.size)
            .step_by(step as usize)
            .flat_map(move |skip| {
                let batch = Extent {
                    offset: extent.offset + skip,
                    address: extent.address + skip,
                    size: step.min(extent.size - skip),
                };
                self.touch(
                    self.decode_relocations(batch, is_rela)
                        .map(|it| SymbolId::of(&it)),
                );
                self.decode_relocations(batch, is_rela)
            })
    }

    /// `symbols_at` on all cores.
    pub fn par_symbols_at(&self, indices: &[SymbolId]) -> impl ParallelIterator<Item = Symbol<'_>> {
        indices
            .par_chunks(SHARE)
            .flat_map_iter(|share| self.symbols_at(share))
    }

    /// Those of these symbols whose names are not C++'s. With one small loop for each step, the misses overlap.
    pub fn unmangled(&self, indices: &[SymbolId]) -> Vec<SymbolId> {
        let strings = self.table_bytes(Table::Strings);
        let start = |&index: &SymbolId| self.unnamed_symbol(index).entry.st_name as usize;
        let starts = Vec::from_iter(indices.iter().map(start));
        let is_plain = |&start: &usize| strings.get(start..start + 2) != Some(b"_Z");
        let are_plain = Vec::from_iter(starts.iter().map(is_plain));
        let plain = indices.iter().zip(are_plain).filter(|it| it.1);
        plain.map(|(&index, _)| index).collect()
    }

    /// What `judge` says of each symbol, by index.
    pub fn judge_symbols<T: Send + Clone + Default>(
        &self,
        judge: impl Fn(Symbol) -> T + Sync,
    ) -> IndexVec<SymbolId, T> {
        let order = self.name_order();
        let mut verdicts = vec![T::default(); order.len()];
        verdicts
            .par_chunks_mut(SHARE)
            .zip(order.par_chunks(SHARE))
            .for_each(|(verdicts, indices)| {
                let symbols = self.symbols_at(indices).enumerate();
                symbols.for_each(|(place, symbol)| verdicts[place] = judge(symbol));
            });
        let mut by_index = index_vec![T::default(); order.len()];
        order
            .iter()
            .zip(verdicts)
            .for_each(|(&index, verdict)| by_index[index] = verdict);
        by_index
    }
}

/// The indices, by their places. On a large table a radix sort takes a third of the time of any
/// that compares.
pub fn order_of(places: &[u32]) -> Vec<u32> {
    const BITS: u32 = 11;
    let mut order = Vec::from_iter(0..places.len() as u32);
    if order.len() < 1 << BITS {
        order.sort_by_key(|&index| places[index as usize]);
        return order;
    }
    let mut sorted = order.clone();
    let highest = places.iter().copied().max().unwrap_or(0);
    for shift in (0..u32::BITS)
        .step_by(BITS as usize)
        .take_while(|&shift| highest >> shift > 0)
    {
        let digit = |place: u32| (place >> shift) as usize & ((1 << BITS) - 1);
        let mut starts = [0u32; (1 << BITS) + 1];
        for &place in places {
            starts[digit(place) + 1] += 1;
        }
        for next in 1..starts.len() {
            starts[next] += starts[next - 1];
        }
        for &index in &order {
            let start = &mut starts[digit(places[index as usize])];
            sorted[*start as usize] = index;
            *start += 1;
        }
        std::mem::swap(&mut order, &mut sorted);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_radix_sort_agrees_with_a_stable_one() {
        for (count, spread) in [(10, 3), (5000, 1), (5000, 1000), (5000, u32::MAX)] {
            let places = (0..count).map(|n: u32| n.wrapping_mul(2_654_435_761) % spread);
            let places = Vec::from_iter(places);
            let mut expected = Vec::from_iter(0..count);
            expected.sort_by_key(|&index| places[index as usize]);
            assert_eq!(order_of(&places), expected);
        }
    }
}
