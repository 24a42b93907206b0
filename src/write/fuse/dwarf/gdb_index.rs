//! One .gdb_index from the parts'. It has a single hash table, so it is made anew.
//!
//! A header gives the offsets of the compilation units, the type units, the ranges of addresses,
//! the hash table, and a pool of names and of lists of units. Units go by number, type units last.

use indexmap::IndexMap;

use super::mover::{Kind, Mover};

/// An entry of a list has its unit's number in the low bits, and the symbol's kind above them.
const NUMBER: u32 = 0xff_ffff;
const HEADER: usize = 24;

#[derive(Default)]
pub(super) struct GdbIndex {
    /// Version 8 differs from 7 only in who wrote it, and gdb trusts it more.
    has_version_7: bool,
    units: Vec<[u64; 2]>,
    types: Vec<[u64; 3]>,
    ranges: Vec<u8>,
    /// Each entry says whether it numbers a type unit.
    symbols: IndexMap<Vec<u8>, Vec<(u32, bool)>>,
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?))
}

fn long(bytes: &[u8], index: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(8 * index..)?.first_chunk()?))
}

impl GdbIndex {
    /// `None` if the part has no index that can be read.
    pub fn with(mut self, index: &[u8], mover: &Mover) -> Option<Self> {
        let version = word(index, 0).filter(|version| (7..=9).contains(version))?;
        self.has_version_7 |= version == 7;
        let area = |n| index.get(word(index, n)? as usize..word(index, n + 1)? as usize);
        // Version 9 has a shortcut to `main` before the pool.
        let pool = index.get(word(index, if version == 9 { 6 } else { 5 })? as usize..)?;

        let (first_unit, first_type) = (self.units.len() as u32, self.types.len() as u32);
        for unit in area(1)?.chunks(16) {
            let offset = long(unit, 0)?.checked_add(mover.starts[Kind::Info])?;
            self.units.push([offset, long(unit, 1)?]);
        }
        let own_units = self.units.len() as u32 - first_unit;
        let has_types = !mover.section(Kind::Types).is_empty();
        let home = if has_types { Kind::Types } else { Kind::Info };
        for unit in area(2)?.chunks(24) {
            let offset = long(unit, 0)?.checked_add(mover.starts[home])?;
            self.types.push([offset, long(unit, 1)?, long(unit, 2)?]);
        }
        for range in area(3)?.chunks(20) {
            let shift = mover.shift_for(long(range, 0)?);
            for address in [long(range, 0)?, long(range, 1)?] {
                self.ranges
                    .extend(address.checked_add(shift)?.to_le_bytes());
            }
            self.ranges
                .extend(word(range, 4)?.checked_add(first_unit)?.to_le_bytes());
        }
        for slot in area(4)?.chunks(8).filter(|slot| *slot != [0; 8]) {
            let name = crate::elf::string_at(pool, word(slot, 0)?.into())?;
            let list = pool.get(word(slot, 1)? as usize..)?;
            let entries = self.symbols.entry(name.to_vec()).or_default();
            for position in 1..=word(list, 0)? as usize {
                let entry = word(list, position)?;
                entries.push(if entry & NUMBER < own_units {
                    (entry.checked_add(first_unit)?, false)
                } else {
                    ((entry - own_units).checked_add(first_type)?, true)
                });
            }
        }
        Some(self)
    }

    pub fn encode(self) -> Option<Vec<u8>> {
        let size = (self.symbols.len() * 4 / 3 + 1).next_power_of_two().max(2);
        let mut slots = vec![[0; 2]; size];
        // gdb takes a slot of two zeros for free, so nothing starts the pool.
        let mut pool = vec![0; 4];
        for (name, entries) in &self.symbols {
            let list = u32::try_from(pool.len()).ok()?;
            pool.extend((entries.len() as u32).to_le_bytes());
            for &(entry, is_type) in entries {
                let first = if is_type { self.units.len() as u32 } else { 0 };
                pool.extend(entry.checked_add(first)?.to_le_bytes());
            }
            let hash = hash(name) as usize;
            let mut slot = hash % size;
            while slots[slot] != [0; 2] {
                slot = (slot + ((hash.wrapping_mul(17) % size) | 1)) % size;
            }
            slots[slot] = [u32::try_from(pool.len()).ok()?, list];
            pool.extend(name);
            pool.resize((pool.len() + 1).next_multiple_of(4), 0);
        }
        let longs = |longs: &[u64]| longs.iter().flat_map(|long| long.to_le_bytes()).collect();
        let areas: [Vec<u8>; 5] = [
            longs(self.units.as_flattened()),
            longs(self.types.as_flattened()),
            self.ranges,
            slots
                .as_flattened()
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect(),
            pool,
        ];
        let version: u32 = if self.has_version_7 { 7 } else { 8 };
        let mut bytes = version.to_le_bytes().to_vec();
        let mut offset = HEADER;
        for area in &areas {
            bytes.extend(u32::try_from(offset).ok()?.to_le_bytes());
            offset += area.len();
        }
        bytes.extend(areas.concat());
        Some(bytes)
    }
}

fn hash(name: &[u8]) -> u32 {
    let letters = name.iter().map(|byte| u32::from(byte.to_ascii_lowercase()));
    letters.fold(0, |hash, letter| {
        hash.wrapping_mul(67).wrapping_add(letter).wrapping_sub(113)
    })
}
