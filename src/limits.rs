//! Bounds on input, far above real use. docs/guarantees.md lists them for users.

/// Entries in one dynamic symbol table.
pub const SYMBOLS: usize = 1 << 24;
/// Bytes in one name.
pub const NAME_BYTES: usize = 1 << 20;
/// How many times over the names of a file may cover its string table, by sharing their tails.
pub const NAME_OVERLAP: usize = 64;
/// Bytes in a table of version nodes or needs, with its names, and each record counted as 256.
pub const VERSION_BYTES: usize = 16 << 20;
/// Nesting within a mangled name or a version script.
pub const NESTING: u32 = 256;
/// Symbols in one chain of a hash table.
pub const HASH_CHAIN: usize = 4096;
/// Program headers, dynamic entries, and entries of a search path, each.
pub const HEADER_ENTRIES: usize = 4096;
/// Libraries in one process, which also bounds the depth of dependencies.
pub const LIBRARIES: usize = 1 << 15;
/// Bytes in a keep file, catalogue or version script, or in a wheel's RECORD.
pub const TEXT_BYTES: u64 = 256 << 20;
/// An archive may expand to this many times its size, or to `EXPANSION_FLOOR` if that is more.
pub const EXPANSION_RATIO: u64 = 200;
pub const EXPANSION_FLOOR: u64 = 1 << 30;
/// Members of one archive.
pub const ARCHIVE_MEMBERS: usize = 1 << 20;
/// Of each thread. The demangler recurses deeply on names with many templates.
pub const STACK_BYTES: usize = 8 << 20;
