//! Finding a symbol by name, through either hash table, as the loader does.

use object::{Endian, Endianness, elf};

use super::key::{Key, NameHash};
use super::problem::{Damage, Limit, past_limit};
use super::values::GnuShape;
use super::{Image, Parsed, Symbol, SymbolId, Table, malformed};
use crate::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HashKind {
    Gnu,
    Sysv,
}

/// The Bloom filter of .gnu.hash. It turns most names away that a file lacks.
#[derive(Clone, Copy)]
pub struct Bloom<'a> {
    words: &'a [u8],
    shift: u32,
    is_64: bool,
    endian: Endianness,
}

impl Bloom<'_> {
    #[inline]
    pub fn may_have(self, key: &Key) -> bool {
        let hashes = [key.gnu, key.gnu >> self.shift];
        if self.is_64 {
            has_bits(self.words, hashes, |word| self.endian.read_u64(word))
        } else {
            has_bits(self.words, hashes, |word| self.endian.read_u32(word).into())
        }
    }
}

/// The number of words is a power of two.
#[inline]
fn has_bits<const N: usize>(words: &[u8], hashes: [u32; 2], read: impl Fn([u8; N]) -> u64) -> bool {
    let (words, bits) = (words.as_chunks().0, 8 * N as u32);
    let word = words.get((hashes[0] / bits) as usize & words.len().wrapping_sub(1));
    let wanted = 1 << (hashes[0] % bits) | 1 << (hashes[1] % bits);
    word.is_some_and(|&word| read(word) & wanted == wanted)
}

impl Image {
    #[inline]
    pub fn bloom(&self) -> Option<Bloom<'_>> {
        let shape = self.hashes.gnu.as_ref()?;
        let end = 4 * self.gnu_buckets_at(shape) as usize;
        Some(Bloom {
            words: self.table_bytes(Table::GnuHash).get(16..end)?,
            shift: shape.bloom_shift,
            is_64: self.machine.is_64,
            endian: self.encoder.endian(),
        })
    }

    /// Word `index` of `bytes`, four or eight bytes wide.
    #[inline]
    fn word(&self, bytes: &[u8], index: u64, width: usize) -> Option<u64> {
        let bytes = bytes.get(usize::try_from(index).ok()?.checked_mul(width)?..)?;
        let endian = self.encoder.endian();
        Some(if width == 8 {
            endian.read_u64(*bytes.first_chunk()?)
        } else {
            endian.read_u32(*bytes.first_chunk()?).into()
        })
    }

    /// The index of the first bucket, in words of four bytes.
    fn gnu_buckets_at(&self, shape: &GnuShape) -> u64 {
        4 + u64::from(shape.bloom_words) * self.encoder.address_size() / 4
    }

    fn read_gnu_shape(&self, address: u64) -> Option<(GnuShape, u64)> {
        let bytes = self.read(self.rest_of_segment(address)?);
        let word = |index| self.word(bytes, index, 4).map(|word| word as u32);
        let buckets = word(0)?;
        let base = word(1)?;
        let bloom_words = word(2)?;
        let bloom_shift = word(3)?;
        let mut shape = GnuShape {
            buckets,
            base,
            end: base,
            bloom_words,
            bloom_shift,
        };
        if !bloom_words.is_power_of_two() || bloom_shift >= 32 {
            return None;
        }
        let first = self.gnu_buckets_at(&shape);
        let chains = first + u64::from(buckets);
        let last = (first..chains).try_fold(0, |last, index| Some(word(index)?.max(last)))?;
        if last != 0 {
            shape.end = last;
            while word(chains + u64::from(shape.end.checked_sub(base)?))? & 1 == 0 {
                shape.end = shape.end.checked_add(1)?;
            }
            shape.end = shape.end.checked_add(1)?;
        }
        Some((shape, (chains + u64::from(shape.end - base)) * 4))
    }

    /// Locates both tables, and returns the number of symbols if they tell it.
    pub(super) fn locate_hashes(&mut self) -> Parsed<Option<u64>> {
        let mut count = None;
        if let Some(address) = self.tag(elf::DT_GNU_HASH) {
            let Some((shape, size)) = self.read_gnu_shape(address) else {
                return malformed(Damage::GnuHash);
            };
            self.locate(Table::GnuHash, size)?;
            self.hashes.gnu = Some(shape);
            // With nothing to hash, GNU ld writes a base of 1, however many imports there are.
            count = (shape.end > shape.base || shape.base > 1).then_some(u64::from(shape.end));
        }
        if let Some(address) = self.tag(elf::DT_HASH) {
            let width = self.machine.hash_word;
            let head = self.read(self.extent(address, 2 * width as u64, ".hash")?);
            let [buckets, chains] = [0, 1].map(|index| self.word(head, index, width).unwrap_or(0));
            self.locate(
                Table::SysvHash,
                buckets
                    .saturating_add(chains)
                    .saturating_add(2)
                    .saturating_mul(width as u64),
            )?;
            self.hashes.sysv_buckets = Some(buckets);
            count = count.max(Some(chains));
        }
        Ok(count)
    }

    pub fn gnu_shape(&self) -> Option<GnuShape> {
        self.hashes.gnu
    }

    pub fn sysv_buckets(&self) -> Option<u64> {
        self.hashes.sysv_buckets
    }

    /// The tables that the file has, the loader's favourite first.
    pub fn hash_kinds(&self) -> impl Iterator<Item = HashKind> {
        [
            self.hashes.gnu.map(|_| HashKind::Gnu),
            self.hashes.sysv_buckets.map(|_| HashKind::Sysv),
        ]
        .into_iter()
        .flatten()
    }

    /// The first symbol of that name that `accept` takes.
    #[inline]
    pub fn find<'a>(
        &'a self,
        key: &Key,
        accept: impl FnMut(&Symbol<'a>) -> bool,
    ) -> Option<Symbol<'a>> {
        self.find_through(
            if self.hashes.gnu.is_some() {
                HashKind::Gnu
            } else {
                HashKind::Sysv
            },
            key,
            accept,
        )
    }

    /// The symbol need not have its name.
    #[inline]
    pub fn name_hash(&self, symbol: &Symbol) -> NameHash {
        let stored = self
            .hashes
            .gnu
            .as_ref()
            .filter(|_| symbol.is_defined())
            .and_then(|shape| {
                let chains = self.gnu_buckets_at(shape) + u64::from(shape.buckets);
                let index = symbol.index.raw().checked_sub(shape.base)?;
                self.word(
                    self.table_bytes(Table::GnuHash),
                    chains + u64::from(index),
                    4,
                )
            });
        match stored {
            Some(word) => NameHash(word as u32 >> 1),
            None => NameHash::of(self.symbol(symbol.index).name),
        }
    }

    /// The hashes of all names that .gnu.hash can lead to.
    pub fn stored_hashes(&self) -> impl Iterator<Item = NameHash> {
        let chains = self.hashes.gnu.map_or(0, |shape| {
            self.gnu_buckets_at(&shape) + u64::from(shape.buckets)
        });
        let (words, _) = self.table_bytes(Table::GnuHash).as_chunks();
        let endian = self.encoder.endian();
        words
            .iter()
            .skip(chains as usize)
            .map(move |&word| NameHash(endian.read_u32(word) >> 1))
    }

    pub fn defines(&self, key: &Key) -> bool {
        self.find(key, |symbol| self.is_export(symbol)).is_some()
    }

    #[inline]
    pub fn find_through<'a>(
        &'a self,
        kind: HashKind,
        key: &Key,
        mut accept: impl FnMut(&Symbol<'a>) -> bool,
    ) -> Option<Symbol<'a>> {
        let mut visit = |index: u64| {
            let symbol = self.unnamed_symbol(SymbolId::new(index as usize));
            // The length is known, which spares the search for the name's end.
            let (name, rest) = self
                .table_bytes(Table::Strings)
                .get(symbol.entry.st_name as usize..)?
                .split_at_checked(key.name.len())?;
            // A file that looks up its own symbol need not read the name at all.
            let is_same = std::ptr::eq(name, key.name) && key.is_whole
                || name == key.name && rest.first() == Some(&0);
            Some(Symbol { name, ..symbol }).filter(|symbol| is_same && accept(symbol))
        };
        if kind == HashKind::Sysv {
            let hash = *key.sysv.get_or_init(|| elf::hash(key.name));
            let bucket = u64::from(hash).checked_rem(self.hashes.sysv_buckets?)?;
            return self
                .sysv_chain(bucket)
                .take(limits::HASH_CHAIN)
                .find_map(visit);
        }
        let shape = self.hashes.gnu.as_ref()?;
        let bytes = self.table_bytes(Table::GnuHash);
        if !self.bloom()?.may_have(key) {
            return None;
        }
        let buckets = self.gnu_buckets_at(shape);
        let first = self
            .word(
                bytes,
                buckets + u64::from(key.gnu.checked_rem(shape.buckets)?),
                4,
            )
            .filter(|&i| i != 0)?;
        for index in (first..).take(limits::HASH_CHAIN) {
            let stored = self.word(
                bytes,
                buckets + u64::from(shape.buckets) + index.checked_sub(shape.base.into())?,
                4,
            )?;
            if stored | 1 == u64::from(key.gnu | 1)
                && let Some(found) = visit(index)
            {
                return Some(found);
            }
            if stored & 1 != 0 {
                break;
            }
        }
        None
    }

    fn sysv_chain(&self, bucket: u64) -> impl Iterator<Item = u64> {
        let bytes = self.table_bytes(Table::SysvHash);
        let chains = 2 + self.hashes.sysv_buckets.unwrap_or(0);
        let link = move |slot: u64| {
            self.word(bytes, slot, self.machine.hash_word)
                .filter(|&index| index != 0)
        };
        std::iter::successors(link(2 + bucket), move |index| {
            link(chains.saturating_add(*index))
        })
    }

    /// Refuses chains that loop, leave the table, or are so long that lookups would take quadratic time.
    pub(super) fn validate_hashes(&self) -> Parsed<()> {
        let too_long = || Err(past_limit(Limit::HashChain, limits::HASH_CHAIN));
        let mut unvisited = self.symbol_count();
        for bucket in 0..self.hashes.sysv_buckets.unwrap_or(0) {
            for (step, index) in self.sysv_chain(bucket).enumerate() {
                if unvisited == 0 || index >= self.symbol_count() as u64 {
                    return malformed(Damage::SysvChain);
                } else if step == limits::HASH_CHAIN {
                    return too_long();
                }
                unvisited -= 1;
            }
        }
        let Some(shape) = &self.hashes.gnu else {
            return Ok(());
        };
        let bytes = self.table_bytes(Table::GnuHash);
        let mut run = 0;
        let chains = self.gnu_buckets_at(shape) + u64::from(shape.buckets);
        for stored in (chains..).map_while(|index| self.word(bytes, index, 4)) {
            run = if stored & 1 == 0 { run + 1 } else { 0 };
            if run == limits::HASH_CHAIN {
                return too_long();
            }
        }
        Ok(())
    }
}
