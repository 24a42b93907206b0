//! .dynsym, and the tables that go with it: names, hashes and versions.

use foldhash::HashMap;
use object::elf;
use object::write::elf::{GnuHashTable, Sym};
use oxc_index::IndexVec;

use super::sections::Sections;
use super::space::Space;
use crate::edit::{Edits, Fusion, GlobalId, PartId};
use crate::elf::{Extent, Key, Table};
use crate::write::{Places, versions};

pub(super) struct Symbols {
    /// The table, from its second entry: the local ones, the imports, then the exports by bucket.
    pub order: Vec<GlobalId>,
    /// Each one's index in the table.
    pub indices: IndexVec<GlobalId, u32>,
    pub strings: Strings,
    /// All but .dynsym, which holds addresses, and .dynstr.
    tables: Vec<(Table, Vec<u8>)>,
}

pub(super) struct Strings {
    pub bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, u32>,
}

impl Strings {
    fn add(&mut self, text: &[u8]) -> u32 {
        if let Some(&offset) = self.offsets.get(text) {
            return offset;
        }
        let offset = self.bytes.len() as u32;
        self.bytes.extend_from_slice(text);
        self.bytes.push(0);
        self.offsets.insert(text.to_vec(), offset);
        offset
    }

    /// The offset of a name of the linkage or of a symbol.
    pub fn offset(&self, text: &[u8]) -> u32 {
        self.offsets.get(text).copied().unwrap_or(0)
    }
}

impl Symbols {
    pub fn new(fusion: &Fusion, edits: &Edits) -> Self {
        let linkage = &edits.linkage;
        let user = &fusion.user().image;
        let mut order = Vec::from_iter(
            fusion
                .globals
                .indices()
                .filter(|&id| fusion.globals[id].is_local()),
        );
        let mut exports = Vec::new();
        for (id, global) in fusion.globals.iter_enumerated() {
            if global.entry.st_shndx == elf::SHN_UNDEF {
                order.push(id);
            } else if !global.is_local() {
                exports.push((Key::gnu_hash(&global.name), id));
            }
        }
        // As lld has them: four symbols to a bucket, and twelve bits of the filter for each.
        let gnu = GnuHashTable {
            bucket_count: (exports.len() / 4) as u32 | 1,
            bloom_count: (exports.len() * 12 / 64).next_power_of_two() as u32,
            bloom_shift: 26,
            symbol_base: order.len() as u32 + 1,
            symbol_count: exports.len() as u32,
        };
        exports.sort_by_key(|(hash, _)| hash % gnu.bucket_count);
        order.extend(exports.iter().map(|&(_, id)| id));

        let mut strings = Strings {
            bytes: vec![0],
            offsets: HashMap::from_iter([(Vec::new(), 0)]),
        };
        for text in linkage
            .strings()
            .into_iter()
            .chain(edits.record(&fusion.user().image))
        {
            strings.add(text);
        }
        let mut indices = oxc_index::index_vec![0; fusion.globals.len()];
        for (position, &id) in order.iter().enumerate() {
            indices[id] = position as u32 + 1;
            strings.add(&fusion.globals[id].name);
        }

        let mut tables = Vec::new();
        // A part may read the kind that it had, through its `_DYNAMIC`.
        let images = || fusion.parts.iter().map(|part| &part.image);
        if images().any(|image| image.gnu_shape().is_some()) {
            let mut bytes = Vec::new();
            user.encoder
                .gnu_hash_table(&mut bytes, &gnu, |index| exports[index as usize].0);
            tables.push((Table::GnuHash, bytes));
        }
        if images().any(|image| image.sysv_buckets().is_some()) {
            let count = order.len() as u32 + 1;
            let mut bytes = Vec::new();
            user.encoder
                .hash_table(&mut bytes, (count / 2) | 1, count, |index| {
                    let id = order[index.checked_sub(1)? as usize];
                    (!fusion.globals[id].is_local()).then(|| elf::hash(&fusion.globals[id].name))
                });
            tables.push((Table::SysvHash, bytes));
        }
        let versyms = order.iter().map(|&id| fusion.globals[id].versym);
        let versyms = [0].into_iter().chain(versyms);
        tables.extend(versions::tables(user.encoder, linkage, versyms, |text| {
            strings.add(text)
        }));
        Self {
            order,
            indices,
            strings,
            tables,
        }
    }

    pub fn place(&self, space: &mut Space) -> Vec<(Table, Extent)> {
        let symbols = (self.order.len() + 1) * size_of::<elf::Sym64<object::Endianness>>();
        let mut sizes = vec![(Table::Symbols, symbols)];
        sizes.extend(
            self.tables
                .iter()
                .map(|(table, bytes)| (*table, bytes.len())),
        );
        sizes.push((Table::Strings, self.strings.bytes.len()));
        let mut places = Vec::new();
        for (table, size) in sizes {
            places.push((table, space.take(size as u64, 8)));
        }
        places
    }

    pub fn encode(
        &self,
        fusion: &Fusion,
        places: &Places,
        sections: &Sections,
    ) -> Vec<(Table, Vec<u8>)> {
        let encoder = fusion.user().image.encoder;
        let mut symbols = Vec::new();
        encoder.null_symbol(&mut symbols);
        for &id in &self.order {
            encoder.symbol(&mut symbols, &self.entry(id, fusion, places, sections));
        }
        let mut tables = self.tables.clone();
        tables.push((Table::Symbols, symbols));
        tables.push((Table::Strings, self.strings.bytes.clone()));
        tables
    }

    pub fn entry(
        &self,
        id: GlobalId,
        fusion: &Fusion,
        places: &Places,
        sections: &Sections,
    ) -> Sym {
        let global = &fusion.globals[id];
        Sym {
            st_name: self.strings.offset(&global.name),
            ..moved(&global.entry, global.source.part, places, sections)
        }
    }
}

/// A part's symbol, with its value and section in the fused file.
pub(super) fn moved(entry: &Sym, part: PartId, places: &Places, sections: &Sections) -> Sym {
    let mut sym = Sym {
        section: None,
        ..entry.clone()
    };
    if matches!(entry.st_shndx, elf::SHN_UNDEF | elf::SHN_ABS) {
        return sym;
    }
    if entry.st_info.st_type() == elf::STT_TLS {
        sym.st_value = entry.st_value.wrapping_add(places.tls[part]);
        sym.st_shndx = sections.of_tls_offset(sym.st_value);
    } else {
        sym.st_value = entry.st_value.wrapping_add(places.shifts[part]);
        let kept = sections.successor(part, entry.st_shndx);
        sym.st_shndx = kept.unwrap_or_else(|| sections.of_address(sym.st_value));
    }
    sym
}
