//! What a name or a file gives away without the catalogue.

use crate::elf::{Image, Key, Symbol};
use crate::name;

/// Whether several files may rightly define it. Link-time optimisation leaves many such symbols
/// GLOBAL, as in conda-forge's builds, so the binding alone does not tell.
pub fn has_vague_linkage(symbol: &Symbol) -> bool {
    symbol.is_vague() || name::is_emitted_on_use(symbol.name)
}

/// `f` for `f.tag`, the name that an earlier edit gave it. No C or C++ name has a dot.
pub fn untagged(name: &[u8]) -> &[u8] {
    &name[..memchr::memchr(b'.', name).unwrap_or(name.len())]
}

pub fn is_tagged(name: &[u8]) -> bool {
    untagged(name).len() < name.len()
}

/// `libz.so.1.3` for `libz-a147dcb0.so.1.3`, as auditwheel names a library that it grafts into a
/// wheel. It adds another hash each time that the library is grafted.
pub fn ungrafted(name: &[u8]) -> Vec<u8> {
    let (mut stem, rest) = name.split_at(memchr::memchr(b'.', name).unwrap_or(name.len()));
    while let Some((start, [b'-', hash @ ..])) = stem.split_last_chunk::<9>()
        && hash.iter().all(u8::is_ascii_hexdigit)
    {
        stem = start;
    }
    [stem, rest].concat()
}

/// Whether a library has a C++ runtime linked in. Half of one hidden, and half bound to the
/// system's, crashes.
pub fn holds_static_runtime(image: &Image) -> bool {
    const LANDMARKS: [&[u8]; 3] = [
        b"_ZNSt6locale7classicEv",
        b"_ZNSt3__16locale7classicEv",
        b"_ZTVSt9exception",
    ];
    !image.is_program() && LANDMARKS.iter().any(|name| image.defines(&Key::new(name)))
}
