//! Demangling, spelled as GNU ld spells it, since users copy their patterns from its scripts and from `nm -C`.

use std::cell::OnceCell;

use super::{itanium, rust, scalar_of_clone};
use crate::text::Text;

/// binutils leaves a longer C++ name as it is, to spare its stack.
const LONGEST_FOR_LD: usize = 1024;

/// `None` for a C name, and for one that is malformed or past a limit.
pub fn demangle(name: &[u8]) -> Option<String> {
    if let Some(scalar) = scalar_of_clone(name) {
        let variant = Text::from(&name[b"_ZGV".len()..name.len() - scalar.len() - 1]);
        return Some(format!("{} [vector clone {variant}]", demangle(scalar)?));
    }
    if rust::is_rust(name) {
        return rust::demangle(name);
    }
    itanium::demangle(name)
}

/// What a version script's `extern "C++"` patterns see, where that is not the raw name.
pub fn demangle_as_ld(name: &[u8]) -> Option<String> {
    if rust::is_rust(name) {
        // ld drops a suffix such as `.llvm.123`.
        let text = rust::demangle(name)?;
        let suffix = text.find('.').filter(|_| !name.ends_with(b"E"));
        return Some(text[..suffix.unwrap_or(text.len())].to_owned());
    }
    if name.len() > LONGEST_FOR_LD {
        return None;
    }
    itanium::demangle(name)
}

/// The name as people would have it: demangled if it can be.
pub fn readable(name: &[u8]) -> Text {
    match demangle(name) {
        Some(text) => Text(text.into_bytes()),
        None => name.into(),
    }
}

/// A name that is demangled at most once, and only if a pattern calls for it.
pub struct Name<'a> {
    pub raw: &'a [u8],
    demangler: fn(&[u8]) -> Option<String>,
    demangled: OnceCell<Option<String>>,
}

impl<'a> Name<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self {
            raw,
            demangler: demangle,
            demangled: OnceCell::new(),
        }
    }

    pub fn as_ld_reads(raw: &'a [u8]) -> Self {
        Self {
            demangler: demangle_as_ld,
            ..Self::new(raw)
        }
    }

    pub fn demangled(&self) -> Option<&[u8]> {
        let text = self.demangled.get_or_init(|| (self.demangler)(self.raw));
        text.as_deref().map(str::as_bytes)
    }
}
