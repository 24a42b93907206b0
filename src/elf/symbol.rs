//! The dynamic symbol table.

use object::elf::{self, SymbolBind, SymbolType};
use object::write::elf::Sym;
use object::{Endian, Endianness};

use super::problem::{Damage, Limit, past_limit};
use super::table::string_at;
use super::values::SymbolId;
use super::{Image, Key, Parsed, Table, VERSYM_HIDDEN, Version, malformed};
use crate::limits;

#[derive(Debug, Clone)]
pub struct Symbol<'a> {
    pub index: SymbolId,
    pub name: &'a [u8],
    pub entry: Sym,
    /// The entry of .gnu.version; 1, "global", where the file has none.
    pub versym: u16,
}

impl Symbol<'_> {
    pub fn bind(&self) -> SymbolBind {
        self.entry.st_info.st_bind()
    }

    pub fn kind(&self) -> SymbolType {
        self.entry.st_info.st_type()
    }

    pub fn is_defined(&self) -> bool {
        self.entry.st_shndx != elf::SHN_UNDEF
    }

    /// Whether the loader binds its relocations without a lookup.
    #[inline]
    pub fn is_local(&self) -> bool {
        self.bind() == elf::STB_LOCAL
            || matches!(
                self.entry.st_other.visibility(),
                elf::STV_HIDDEN | elf::STV_INTERNAL
            )
    }

    #[inline]
    pub fn is_import(&self) -> bool {
        !self.is_defined() && !self.is_local() && self.entry.st_name != 0
    }

    /// Whether a lookup can return it: a definition, or a program's canonical PLT entry.
    pub fn is_findable(&self) -> bool {
        self.bind() != elf::STB_LOCAL && (self.is_defined() || self.entry.st_value != 0)
    }

    /// Whether its address is the load address plus its value, as an IFUNC's or a TLS variable's is not.
    #[inline]
    pub fn has_plain_address(&self) -> bool {
        !matches!(self.entry.st_shndx, elf::SHN_UNDEF | elf::SHN_ABS)
            && !matches!(self.kind(), elf::STT_GNU_IFUNC | elf::STT_TLS)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind(), elf::STT_FUNC | elf::STT_GNU_IFUNC)
    }

    pub fn is_data(&self) -> bool {
        matches!(
            self.kind(),
            elf::STT_OBJECT | elf::STT_TLS | elf::STT_COMMON
        )
    }

    /// Data, but no vtable or typeinfo, which nothing constructs or changes.
    pub fn is_variable(&self) -> bool {
        self.is_data() && !self.name.starts_with(b"_ZT")
    }

    pub fn is_protected(&self) -> bool {
        self.entry.st_other.visibility() == elf::STV_PROTECTED
    }

    pub fn is_unique(&self) -> bool {
        self.bind() == elf::STB_GNU_UNIQUE
    }

    /// WEAK or UNIQUE, as a definition is that several files may rightly hold.
    pub fn is_vague(&self) -> bool {
        self.bind() == elf::STB_WEAK || self.is_unique()
    }

    /// `name@NODE`, kept for old users, as against the default `name@@NODE`.
    pub fn is_compat(&self) -> bool {
        self.versym & VERSYM_HIDDEN != 0
    }
}

impl Image {
    /// No dynamic entry gives the number of symbols: it comes from a section header or the hash tables.
    pub(super) fn locate_symbols(&mut self) -> Parsed<()> {
        let (Some(address), Some(_)) = (self.tag(elf::DT_SYMTAB), self.table(Table::Strings))
        else {
            return malformed(Damage::NoSymbolTable);
        };
        let size = self.encoder.sym_size();
        if self
            .tag(elf::DT_SYMENT)
            .is_some_and(|stated| stated != size)
        {
            return malformed(Damage::SymbolSize);
        }
        let hashed = self.locate_hashes()?;
        let count = match (self.section_at(Table::Symbols, address), hashed) {
            (Some(index), _) => self.sections[index].sh_size / size,
            (None, Some(count)) => count,
            (None, None) => self
                .symbolic_relocations()
                .map(|r| u64::from(r.r_sym) + 1)
                .max()
                .unwrap_or(1),
        };
        if count == 0 || hashed.is_some_and(|hashed| hashed > count) {
            return malformed(Damage::HashCountsTooMany);
        }
        self.locate(Table::Symbols, count.saturating_mul(size))?;
        if count > limits::SYMBOLS as u64 {
            return Err(past_limit(Limit::Symbols, limits::SYMBOLS));
        }
        self.locate(Table::Versym, count * 2)
    }

    #[inline]
    pub fn string(&self, offset: u64) -> Option<&[u8]> {
        string_at(self.table_bytes(Table::Strings), offset)
    }

    pub fn symbol_count(&self) -> usize {
        self.table_bytes(Table::Symbols).len() / self.encoder.sym_size() as usize
    }

    /// Entry `index` of a symbol table in this file's format; the null symbol if there is none.
    #[inline(always)]
    pub fn decode_symbol(&self, table: &[u8], index: usize) -> Sym {
        let endian = self.encoder.endian();
        let bytes = table
            .get(index.saturating_mul(self.encoder.sym_size() as usize)..)
            .unwrap_or_default();
        let entry = if self.machine.is_64 {
            object::from_bytes::<elf::Sym64<Endianness>>(bytes)
                .map(|(raw, _)| Sym::from_raw(endian, raw, None))
        } else {
            object::from_bytes::<elf::Sym32<Endianness>>(bytes)
                .map(|(raw, _)| Sym::from_raw(endian, raw, None))
        };
        entry.unwrap_or_else(|()| Sym::from_raw(endian, &elf::Sym64::<Endianness>::default(), None))
    }

    /// A symbol without its name, which costs a visit to the string table. Inlined, it decodes only what is used.
    #[inline(always)]
    pub fn unnamed_symbol(&self, index: SymbolId) -> Symbol<'_> {
        let versym = self
            .table_bytes(Table::Versym)
            .get(index.index().saturating_mul(2)..)
            .and_then(<[u8]>::first_chunk);
        let versym = versym.map_or(1, |bytes| self.encoder.endian().read_u16(*bytes));
        Symbol {
            index,
            name: &[],
            entry: self.decode_symbol(self.table_bytes(Table::Symbols), index.index()),
            versym,
        }
    }

    #[inline(always)]
    pub fn symbol(&self, index: SymbolId) -> Symbol<'_> {
        let symbol = self.unnamed_symbol(index);
        Symbol {
            name: self.string(symbol.entry.st_name.into()).unwrap_or_default(),
            ..symbol
        }
    }

    /// The string table from a symbol's name on. Its first bytes cost far less than the search for its end.
    #[inline]
    pub fn start_of_name(&self, symbol: &Symbol) -> &[u8] {
        let strings = self.table_bytes(Table::Strings);
        strings
            .get(symbol.entry.st_name as usize..)
            .unwrap_or_default()
    }

    pub fn symbol_ids(&self) -> impl DoubleEndedIterator<Item = SymbolId> + Clone + use<> {
        (0..self.symbol_count()).map(SymbolId::new)
    }

    #[inline]
    pub fn unnamed_symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.symbol_ids().map(
            #[inline(always)]
            |index| self.unnamed_symbol(index),
        )
    }

    pub fn imports(&self) -> impl Iterator<Item = Symbol<'_>> {
        let imports = self.imports.get_or_init(|| {
            let ids = self.symbol_ids();
            ids.filter(|&index| self.unnamed_symbol(index).is_import())
                .collect()
        });
        imports.iter().map(|&index| self.symbol(index))
    }

    /// Without `--as-needed`, a file may name a library that it never uses. Only its constructors then run.
    pub fn takes_from(&self, library: &Self) -> bool {
        library.has_constructor()
            || self.looks_up_symbols()
            || self.symbols().any(|symbol| {
                (symbol.is_import() || symbol.is_data()) && library.defines(&Key::new(symbol.name))
            })
    }

    /// Whether it imports one of these functions, whose names start with `dl`. Each load asks that of each of its files.
    fn calls_loader(&self, functions: &[&[u8]]) -> bool {
        let imports = self.loader_imports.get_or_init(|| {
            let imports = self.imports().filter(|it| it.name.starts_with(b"dl"));
            imports.map(|it| it.index).collect()
        });
        imports
            .iter()
            .any(|&index| functions.contains(&self.symbol(index).name))
    }

    pub fn opens_libraries(&self) -> bool {
        self.calls_loader(&[b"dlopen", b"dlmopen"])
    }

    /// Whether it can ask the loader where it lies itself.
    pub fn can_learn_its_path(&self) -> bool {
        self.calls_loader(&[b"dladdr", b"dladdr1", b"dlinfo"])
    }

    /// Whether it is the extension module that its file name promises to Python.
    pub fn is_python_module(&self) -> bool {
        let mut parts = crate::text::file_name(&self.file.path).split(|&byte| byte == b'.');
        let entry = [b"PyInit_", parts.next().unwrap_or_default()].concat();
        self.defines(&Key::new(&entry))
    }

    pub fn looks_up_symbols(&self) -> bool {
        self.calls_loader(&[b"dlsym", b"dlvsym"])
    }

    pub fn exports(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.symbols().filter(|symbol| self.is_export(symbol))
    }

    pub fn count_exports(&self) -> usize {
        self.unnamed_symbols()
            .filter(|symbol| self.is_export(symbol))
            .count()
    }

    #[inline]
    pub fn is_export(&self, symbol: &Symbol) -> bool {
        symbol.is_defined()
            && !symbol.is_local()
            && symbol.entry.st_name != 0
            && !self.is_version_marker(symbol)
    }

    /// An export or an import.
    #[inline]
    pub fn is_linkable(&self, symbol: &Symbol) -> bool {
        symbol.is_import() || self.is_export(symbol)
    }

    /// GNU linkers add an absolute symbol with the name of each version node. It is nobody's export.
    #[inline]
    pub fn is_version_marker(&self, symbol: &Symbol) -> bool {
        symbol.entry.st_shndx == elf::SHN_ABS
            && matches!(self.version(symbol.versym), Version::Defined(node) if Some(node) == self.string(symbol.entry.st_name.into()))
    }
}
