//! Demangling, spelled as GNU ld and c++filt spell it, since users copy their patterns from those.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::{Subject, subject};
use crate::limits;
use crate::text::Text;

/// Substitutions let a short name expand exponentially, so the output is capped.
struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

fn plain(mangled: &[u8]) -> Option<String> {
    let symbol = Symbol::new_with_options(mangled, &ParseOptions::default().recursion_limit(limits::NESTING)).ok()?;
    let mut out = Capped(String::new());
    symbol.structured_demangle(&mut out, &DemangleOptions::new().recursion_limit(limits::NESTING)).ok()?;
    Some(out.0)
}

/// `None` for a C name, and for one that defeats the demangler.
pub fn demangle(name: &[u8]) -> Option<String> {
    let subject = subject(name)?;
    let special = match name.get(2..4)? {
        b"TV" => "vtable for ",
        b"TT" => "VTT for ",
        b"Th" => "non-virtual thunk to ",
        b"Tv" => "virtual thunk to ",
        b"Tc" => "covariant return thunk to ",
        b"TH" => "TLS init function for ",
        b"TW" => "TLS wrapper function for ",
        _ => return plain(name),
    };
    let rest = match subject {
        Subject::Type(rest) => plain(&[b"_ZTI", rest].concat())?.strip_prefix("typeinfo for ")?.to_owned(),
        Subject::Entity(rest) => plain(&[b"_Z", rest].concat())?,
    };
    Some(format!("{special}{rest}"))
}

/// The name as people would have it: demangled if it can be.
pub fn readable(name: &[u8]) -> Text {
    demangle(name).map_or_else(|| name.into(), |text| Text(text.into_bytes()))
}
