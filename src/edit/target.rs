//! What each symbol of a fusion's parts means in the fused file.

use object::write::elf::Sym;

use crate::elf::SymbolId;

oxc_index::define_index_type! {
    /// One of the libraries of a fusion, in the order in which the loader searched them.
    pub struct PartId = u32;
}

impl PartId {
    /// The library that takes the others in, and whose name and exports the result has.
    pub const USER: Self = Self::from_raw_unchecked(0);
}

oxc_index::define_index_type! {
    /// An export or an import of the fused file.
    pub struct GlobalId = u32;
}

/// What a relocation against a symbol gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A definition within the file, with no lookup.
    Within(PartSymbol),
    /// Whatever the loader finds under this name.
    Global(GlobalId),
    /// Nothing: it is a weak import of a private name that no part defines.
    Null,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartSymbol {
    pub part: PartId,
    pub symbol: SymbolId,
}

pub struct Global {
    pub name: Vec<u8>,
    /// The definition, or the first import.
    pub source: PartSymbol,
    /// Its value and section are still those of the part.
    pub entry: Sym,
    /// An index of the fused file's linkage.
    pub versym: u16,
}

impl Global {
    /// See `Fusion::local_entries`.
    pub fn is_local(&self) -> bool {
        self.entry.st_info.st_bind() == object::elf::STB_LOCAL
    }

    pub fn is_defined(&self) -> bool {
        self.entry.st_shndx != object::elf::SHN_UNDEF
    }
}
