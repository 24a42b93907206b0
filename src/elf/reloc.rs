//! Dynamic relocations, and what they say about each symbol.

use object::Endianness;
use object::elf::{self, RelocationType};
use object::write::elf::Rel;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::values::{Reference, RelocationTable, Use};
use super::{Action, Damage, Extent, Image, Key, Parsed, Symbol, SymbolId, malformed};

impl Image {
    pub(super) fn find_relocations(&self) -> Parsed<Vec<RelocationTable>> {
        let plt_is_rela = self.tag(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
        let mut tables: Vec<RelocationTable> = Vec::new();
        for (start, size, count, is_rela) in [
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, None, plt_is_rela),
            (
                elf::DT_RELA,
                elf::DT_RELASZ,
                self.tag(elf::DT_RELACOUNT),
                true,
            ),
            (
                elf::DT_REL,
                elf::DT_RELSZ,
                self.tag(elf::DT_RELCOUNT),
                false,
            ),
        ] {
            let (Some(address), Some(size @ 1..)) = (self.tag(start), self.tag(size)) else {
                continue;
            };
            let mut extent = self.extent(address, size, "a relocation table")?;
            // Some linkers count the PLT's relocations into the main table too.
            if let Some(plt) = tables.first().map(|table| table.extent)
                && plt.range().end == extent.range().end
                && plt.offset >= extent.offset
            {
                extent.size -= plt.size;
            }
            let each = self.encoder.rel_size(is_rela);
            if extent.size % each != 0 {
                return malformed(Damage::PartialRelocation);
            }
            tables.push(RelocationTable {
                extent,
                is_rela,
                relative: count.unwrap_or(0).min(extent.size / each) as usize,
            });
        }
        Ok(tables)
    }

    /// The part of a table that may name symbols.
    pub fn symbolic_part(&self, table: &RelocationTable) -> Extent {
        let Extent {
            offset,
            address,
            size,
        } = table.extent;
        let skip = table.relative as u64 * self.encoder.rel_size(table.is_rela);
        Extent {
            offset: offset + skip,
            address: address + skip,
            size: size - skip,
        }
    }

    pub fn decode_relocations(&self, extent: Extent, is_rela: bool) -> impl Iterator<Item = Rel> {
        let endian = self.encoder.endian();
        let is_64 = self.machine.is_64;
        self.read(extent)
            .chunks_exact(self.encoder.rel_size(is_rela) as usize)
            .filter_map(move |bytes| {
                Some(match (is_64, is_rela) {
                    (true, true) => Rel::from_rela(
                        endian,
                        object::from_bytes::<elf::Rela64<Endianness>>(bytes).ok()?.0,
                        false,
                    ),
                    (false, true) => Rel::from_rela(
                        endian,
                        object::from_bytes::<elf::Rela32<Endianness>>(bytes).ok()?.0,
                        false,
                    ),
                    (true, false) => Rel::from_rel(
                        endian,
                        object::from_bytes::<elf::Rel64<Endianness>>(bytes).ok()?.0,
                    ),
                    (false, false) => Rel::from_rel(
                        endian,
                        object::from_bytes::<elf::Rel32<Endianness>>(bytes).ok()?.0,
                    ),
                })
            })
    }

    /// The relocations that name a symbol, in the order in which the loader applies them.
    pub fn symbolic_relocations(&self) -> impl Iterator<Item = Rel> {
        let tables = self.relocations.iter().rev();
        tables
            .flat_map(|table| self.decode_relocations(self.symbolic_part(table), table.is_rela))
            .filter(|r| r.r_sym != 0)
    }

    /// The calls that are bound at their first use. A fused file has other calls in its main table.
    pub fn lazy_calls(&self) -> impl Iterator<Item = Rel> {
        let address = self.tag(elf::DT_JMPREL).filter(|_| !self.binds_now());
        let table = self
            .relocations
            .first()
            .filter(|it| Some(it.extent.address) == address);
        let relocations = table
            .into_iter()
            .flat_map(|it| self.decode_relocations(it.extent, it.is_rela));
        relocations.filter(|it| self.usage(it.r_type) == Use::Call)
    }

    pub fn usage(&self, r_type: RelocationType) -> Use {
        match r_type {
            r_type if r_type == self.machine.r_jump_slot => Use::Call,
            r_type if r_type == self.machine.r_copy => Use::Copy,
            _ => Use::Address,
        }
    }

    /// Each distinct lookup. Relocations against local symbols cause none. They come in the order of the symbols,
    /// which is that of the hash table, so a file's lookups in itself read both from start to end.
    pub fn references(&self) -> &[Reference] {
        if let Some(known) = self.references.get() {
            return known;
        }
        // Not within the cell: a thread that waits on the pool could pick up work that needs this very cell.
        let references = self.read_references();
        self.references.get_or_init(|| references)
    }

    fn read_references(&self) -> Vec<Reference> {
        let uses = Uses::of(self);
        let mut used = Vec::from_iter(self.symbol_ids());
        used.retain(|&index| uses.has_any(index) && !self.unnamed_symbol(index).is_local());
        let mut is_lazy: IndexVec<SymbolId, bool> = index_vec![false; self.symbol_count()];
        for call in self.lazy_calls() {
            if let Some(is_lazy) = is_lazy.get_mut(SymbolId::of(&call)) {
                *is_lazy = true;
            }
        }
        let named = self.par_symbols_at(&used);
        let named = named.map(|symbol| (Key::gnu_hash(symbol.name), symbol.name.len() as u32));
        let mut references = Vec::with_capacity(used.len());
        for (&symbol, (gnu_hash, name_len)) in used.iter().zip(named.collect::<Vec<_>>()) {
            references.extend(uses.list(symbol).iter().map(|&usage| Reference {
                symbol,
                usage,
                is_lazy: usage == Use::Call && is_lazy[symbol],
                gnu_hash,
                name_len,
            }));
        }
        references
    }

    /// The symbol that a reference names, and its key, without a look at the name's bytes.
    pub fn referent(&self, reference: Reference) -> (Symbol<'_>, Key<'_>) {
        let symbol = self.unnamed_symbol(reference.symbol);
        let name = &self.start_of_name(&symbol)[..reference.name_len as usize];
        (
            Symbol { name, ..symbol },
            Key::of_symbol(name, reference.gnu_hash),
        )
    }

    /// The variables that it reaches by the initial-exec model. The null symbol stands for its static ones.
    pub fn static_variables(&self) -> impl Iterator<Item = Symbol<'_>> {
        let action = |r_type| self.machine.actions()?.of(r_type);
        let tables = self.relocations.iter();
        tables
            .flat_map(|table| self.decode_relocations(self.symbolic_part(table), table.is_rela))
            .filter(move |it| action(it.r_type) == Some(Action::TlsStatic))
            .map(|it| self.symbol(SymbolId::of(&it)))
    }

    /// Whether its block must lie in the loader's static area. To reach libc's `errno` that way asks nothing of it.
    pub fn has_static_tls(&self) -> bool {
        self.tls().is_some() && self.static_variables().any(|it| !it.is_import())
    }

    /// eu-elflint takes a relocation to cover its symbol's whole size, and faults a read-only segment
    /// below the address that this gives.
    pub fn reach_of_relocations(&self) -> u64 {
        let mut reach = 0;
        for relocation in self.symbolic_relocations() {
            let size = self.unnamed_symbol(SymbolId::of(&relocation)).entry.st_size;
            if size < 1 << 30 && relocation.r_offset < 1 << 48 {
                reach = reach.max(relocation.r_offset + size + 1);
            }
        }
        reach
    }

    /// The sorted addresses of a program's copies. Whatever is defined there belongs to a library.
    pub fn copied_addresses(&self) -> Vec<u64> {
        if !self.is_program() {
            return Vec::new();
        }
        let copies = self
            .symbolic_relocations()
            .filter(|relocation| self.usage(relocation.r_type) == Use::Copy);
        let mut addresses: Vec<u64> = copies.map(|relocation| relocation.r_offset).collect();
        addresses.sort_unstable();
        addresses
    }
}

/// How a file's relocations use each of its symbols.
pub struct Uses(IndexVec<SymbolId, u8>);

impl Uses {
    pub fn of(image: &Image) -> Self {
        let mut bits = index_vec![0; image.symbol_count()];
        // Type 0 does nothing, on every machine.
        for relocation in image.symbolic_relocations().filter(|it| it.r_type.0 != 0) {
            if let Some(bits) = bits.get_mut(SymbolId::of(&relocation)) {
                *bits |= 1 << image.usage(relocation.r_type) as u8;
            }
        }
        Self(bits)
    }

    pub fn has_any(&self, symbol: SymbolId) -> bool {
        self.0[symbol] != 0
    }

    pub fn list(&self, symbol: SymbolId) -> SmallVec<[Use; 3]> {
        let kinds = [Use::Call, Use::Address, Use::Copy].into_iter();
        kinds
            .filter(|&usage| self.0[symbol] >> usage as u8 & 1 == 1)
            .collect()
    }
}
