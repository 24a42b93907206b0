//! The loader's tables of a new library: symbols, strings, hashes, versions, relocations and the dynamic table.

use foldhash::HashMap;
use object::elf::{self, DynamicTag};
use object::write::elf::{GnuHashTable, Rel, Sym};

use super::library::{Export, GotWord, Library, Piece, Spots};
use crate::elf::{Key, Table, VERSYM_GLOBAL};
use crate::write::versions;

/// Each table that the library needs, in the order of the file.
pub(super) fn encode(library: &Library, spots: &Spots) -> Vec<(Piece, Vec<u8>)> {
    let mut strings = Strings::new();
    let mut symbols = Vec::new();
    library.encoder.null_symbol(&mut symbols);
    let relocations = imports(library, spots, &mut strings, &mut symbols);
    let first_export = symbols.len() / library.encoder.sym_size() as usize;

    let buckets = (library.exports.len() as u32 / 2) | 1;
    let hashed = library.exports.iter();
    let mut exports: Vec<_> = hashed.map(|e| (Key::gnu_hash(e.name), e)).collect();
    exports.sort_by_key(|(hash, _)| hash % buckets);
    for (_, export) in &exports {
        let symbol = definition(export, strings.add(export.name), spots);
        library.encoder.symbol(&mut symbols, &symbol);
    }

    let versyms = (std::iter::once(0))
        .chain(std::iter::repeat_n(VERSYM_GLOBAL, first_export - 1))
        .chain(exports.iter().map(|(_, export)| export.versym));
    let mut versions = versions::tables(library.encoder, library.linkage, versyms, |name| {
        strings.add(name)
    });
    let mut entries = Vec::new();
    for (tag, names) in library.linkage.entries() {
        entries.extend(names.iter().map(|name| (tag, strings.add(name).into())));
    }

    let mut tables = Vec::new();
    if library.is_searched || !exports.is_empty() {
        let shape = GnuHashTable {
            bucket_count: buckets,
            bloom_count: (exports.len() as u32 / 4).next_power_of_two(),
            bloom_shift: 26,
            symbol_base: first_export as u32,
            symbol_count: exports.len() as u32,
        };
        let mut bytes = Vec::new();
        let hash = |index: u32| exports[index as usize].0;
        library.encoder.gnu_hash_table(&mut bytes, &shape, hash);
        tables.push((Piece::GnuHash, bytes));
    }
    tables.push((Piece::Symbols, symbols));
    tables.push((Piece::Strings, strings.bytes));
    for (table, piece) in [
        (Table::Versym, Piece::Versym),
        (Table::Verdef, Piece::Verdef),
    ] {
        if let Some(at) = versions.iter().position(|found| found.0 == table) {
            tables.push((piece, versions.remove(at).1));
        }
    }
    if !relocations.is_empty() {
        tables.push((Piece::Relocations, relocations));
    }
    for (piece, bytes) in &tables {
        entries.extend(entries_for(library, *piece, spots, bytes.len() as u64));
    }
    entries.extend(&library.dynamic);
    tables.push((Piece::Dynamic, dynamic(library, &entries)));
    tables
}

/// Adds a symbol for each import, and returns the GOT's relocations.
fn imports(
    library: &Library,
    spots: &Spots,
    strings: &mut Strings,
    symbols: &mut Vec<u8>,
) -> Vec<u8> {
    let encoder = library.encoder;
    let (address_type, tls_type) = match library.header.e_machine {
        elf::EM_X86_64 => (elf::R_X86_64_GLOB_DAT, elf::R_X86_64_TPOFF64),
        _ => (elf::R_AARCH64_GLOB_DAT, elf::R_AARCH64_TLS_TPREL),
    };
    let mut relocations = Vec::new();
    for (position, word) in library.got.iter().enumerate() {
        let (r_sym, r_type) = match *word {
            GotWord::Zero => continue,
            GotWord::OwnTls => (0, tls_type),
            GotWord::Import { name, bind } => {
                let index = symbols.len() as u64 / encoder.sym_size();
                let symbol = Sym {
                    section: None,
                    st_name: strings.add(name.as_bytes()),
                    st_info: bind | elf::STT_FUNC,
                    st_other: elf::SymbolOther::default(),
                    st_shndx: elf::SHN_UNDEF,
                    st_value: 0,
                    st_size: 0,
                };
                encoder.symbol(symbols, &symbol);
                (index as u32, address_type)
            }
        };
        let relocation = Rel {
            r_offset: spots.address(Piece::Got) + 8 * position as u64,
            r_sym,
            r_type,
            r_addend: 0,
        };
        encoder.relocation(&mut relocations, true, &relocation);
    }
    relocations
}

fn definition(export: &Export, st_name: u32, spots: &Spots) -> Sym {
    let (st_value, st_size) = export.code.unwrap_or_default();
    Sym {
        section: export.code.map(|_| spots.of(Piece::Text).index),
        st_name,
        st_info: export.info,
        st_other: export.other,
        st_shndx: elf::SHN_ABS,
        st_value,
        st_size,
    }
}

fn entries_for(
    library: &Library,
    table: Piece,
    spots: &Spots,
    size: u64,
) -> Vec<(DynamicTag, u64)> {
    let address = spots.address(table);
    match table {
        Piece::GnuHash => vec![(elf::DT_GNU_HASH, address)],
        Piece::Symbols => vec![
            (elf::DT_SYMTAB, address),
            (elf::DT_SYMENT, library.encoder.sym_size()),
        ],
        Piece::Strings => vec![(elf::DT_STRTAB, address), (elf::DT_STRSZ, size)],
        Piece::Versym => vec![(elf::DT_VERSYM, address)],
        Piece::Verdef => vec![
            (elf::DT_VERDEF, address),
            (elf::DT_VERDEFNUM, library.linkage.definitions.len() as u64),
        ],
        Piece::Relocations => vec![
            (elf::DT_RELA, address),
            (elf::DT_RELASZ, size),
            (elf::DT_RELAENT, library.encoder.rel_size(true)),
        ],
        _ => Vec::new(),
    }
}

fn dynamic(library: &Library, entries: &[(DynamicTag, u64)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(tag, value) in entries {
        let written = library.encoder.dynamic(&mut bytes, tag, value);
        written.expect("a 64-bit entry holds any value");
    }
    let nulls = (1 + library.spare_entries) * library.encoder.dyn_size() as usize;
    bytes.resize(bytes.len() + nulls, 0);
    bytes
}

struct Strings {
    bytes: Vec<u8>,
    offsets: HashMap<Vec<u8>, u32>,
}

impl Strings {
    fn new() -> Self {
        Self {
            bytes: vec![0],
            offsets: HashMap::default(),
        }
    }

    fn add(&mut self, string: &[u8]) -> u32 {
        *self.offsets.entry(string.to_vec()).or_insert_with(|| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend(string);
            self.bytes.push(0);
            offset
        })
    }
}
