//! The plain values that an `Image` keeps of its tables. `symbol`, `hash`, `reloc` and `unwind` read them from the file.

use object::write::elf::Rel;

use super::Extent;

oxc_index::define_index_type! {
    /// An index into a file's dynamic symbol table.
    pub struct SymbolId = u32;
    // Every table is held to `limits::SYMBOLS` when it is read.
    DISABLE_MAX_INDEX_CHECK = true;
}

impl SymbolId {
    /// The symbol that a relocation names.
    #[inline]
    pub fn of(relocation: &Rel) -> Self {
        Self::from_raw(relocation.r_sym)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct GnuShape {
    pub buckets: u32,
    /// The index of the first hashed symbol, and one past the last.
    pub base: u32,
    pub end: u32,
    pub bloom_words: u32,
    pub bloom_shift: u32,
}

#[derive(Default)]
pub(super) struct HashTables {
    pub gnu: Option<GnuShape>,
    pub sysv_buckets: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RelocationTable {
    pub extent: Extent,
    pub is_rela: bool,
    /// Leading entries that DT_RELACOUNT declares to have no symbol. In a large library they are nearly all.
    pub relative: usize,
}

/// How a relocation uses its symbol, which decides what the lookup may return.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    /// A call through the PLT, which may be bound lazily.
    Call,
    Address,
    /// A program's copy of a library's variable.
    Copy,
}

/// A lookup that loading the file causes.
#[derive(Debug, Clone, Copy)]
pub struct Reference {
    pub symbol: SymbolId,
    pub usage: Use,
    /// It is a call that glibc binds at its first use, unless it is told otherwise.
    pub is_lazy: bool,
    pub gnu_hash: u32,
    pub(super) name_len: u32,
}

pub struct Unwind {
    /// .eh_frame, up to the end of its last record.
    pub frames: Extent,
    /// .eh_frame_hdr.
    pub header: Option<Extent>,
    /// In the order of the functions.
    pub index: Vec<IndexEntry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexEntry {
    pub function: u64,
    /// The address of its FDE.
    pub record: u64,
}
