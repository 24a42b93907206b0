//! The hash tables.
//!
//! .gnu.hash holds no links: each bucket points at a run of .dynsym, so the symbols must be sorted by bucket, and
//! one renamed symbol reorders the whole table and every relocation with it. A Bloom filter in front turns most
//! misses away, which is what a loader meets most. The older .hash links symbols in any order.
//!
//! Both keep the linker's own load per bucket. So they shrink with the symbols, always fit where they lie, and
//! make lookups no slower than a relink would.

use object::write::elf::GnuHashTable;
use object::{Endian, elf};

use super::order::Order;
use crate::edit::Edits;
use crate::elf::{Image, Table};

/// `old` slots served `before` symbols: how many serve `now`?
fn scaled(old: u64, before: usize, now: usize) -> u64 {
    let wanted = (old * now as u64).div_ceil(before.max(1) as u64);
    if wanted >= old {
        old.max(1)
    } else {
        wanted | 1
    }
}

pub(super) fn gnu_buckets(image: &Image, hashed: usize) -> u32 {
    image.gnu_shape().map_or(1, |old| {
        scaled(old.buckets.into(), (old.end - old.base) as usize, hashed) as u32
    })
}

pub(super) fn tables(image: &Image, edits: &Edits, order: &Order) -> Vec<(Table, Vec<u8>)> {
    let Some(first_global) = order.first_global else {
        let unchanged = |table| Some((table, image.read(image.table(table)?).to_vec()));
        return [Table::GnuHash, Table::SysvHash]
            .into_iter()
            .filter_map(unchanged)
            .collect();
    };
    let count = order.entries.len();
    let hashed = order.hashes.len();
    let mut tables = Vec::new();
    if let Some(old) = image.gnu_shape() {
        let bloom = scaled(
            old.bloom_words.into(),
            (old.end - old.base) as usize,
            hashed,
        );
        let table = GnuHashTable {
            bucket_count: gnu_buckets(image, hashed),
            bloom_count: (bloom as u32).next_power_of_two().min(old.bloom_words),
            bloom_shift: old.bloom_shift,
            symbol_base: (count - hashed) as u32,
            symbol_count: hashed as u32,
        };
        let mut bytes = Vec::new();
        image
            .encoder
            .gnu_hash_table(&mut bytes, &table, |index| order.hashes[index as usize]);
        tables.push((Table::GnuHash, bytes));
    }
    if let Some(old) = image.sysv_buckets() {
        let hash = |index: u32| {
            let is_global = index as usize >= first_global;
            is_global.then(|| elf::hash(&order.entries[index as usize].name(image, edits)))
        };
        let mut bytes = Vec::new();
        image.encoder.hash_table(
            &mut bytes,
            scaled(old, image.symbol_count(), count) as u32,
            count as u32,
            hash,
        );
        if image.machine.hash_word == 8 {
            let endian = image.encoder.endian();
            bytes = bytes
                .as_chunks()
                .0
                .iter()
                .flat_map(|word| endian.write_u64(endian.read_u32(*word).into()))
                .collect();
        }
        tables.push((Table::SysvHash, bytes));
    }
    tables
}
