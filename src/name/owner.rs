//! The qualified name at the head of a mangled name. Reading it takes a few dozen bytes, however long the rest.

use super::qualified::Qualified;
use super::{Subject, rust, scalar_of_clone, source_name, subject};

/// Who a symbol belongs to. A vtable belongs to its class, a local static to its function, a C name to itself.
pub fn owner(name: &[u8]) -> Qualified<'_> {
    let name = scalar_of_clone(name).unwrap_or(name);
    if rust::is_rust(name) {
        let owner = rust::owner(name);
        // A C name may start with `_RN` too.
        if owner.root().is_some() {
            return owner;
        }
    }
    let (rest, is_type) = match subject(name) {
        Some(Subject::Entity(rest)) => (rest, false),
        Some(Subject::Type(rest)) => (rest, true),
        None => {
            let mut plain = Qualified::default();
            plain.push(name);
            return plain;
        }
    };
    let local = rest.iter().take_while(|&&byte| byte == b'Z').count();
    Qualified::read(&rest[local..], is_type && local == 0)
}

/// The first scope of `owner`.
pub fn outermost_scope(name: &[u8]) -> Option<&[u8]> {
    evident_scope(name).or_else(|| owner(name).scope())
}

/// The same, if the name shows it at once. Most C++ names do, and libLLVM has 45,000.
#[inline]
pub fn evident_scope(name: &[u8]) -> Option<&[u8]> {
    let nested = name.strip_prefix(b"_ZNK").or(name.strip_prefix(b"_ZN"));
    let (scope, _) = source_name(nested?)?;
    // Rust spells the scope of `<T as Trait>::f` as `_$LT$...`.
    scope[0].is_ascii_alphabetic().then_some(scope)
}

/// Whether a name is of a kind that every file which uses it may define: a template's instance, a vtable or typeinfo,
/// or a function's static variable, which is exported only if the function is inline.
pub fn is_emitted_on_use(name: &[u8]) -> bool {
    matches!(
        subject(name),
        Some(Subject::Type(_) | Subject::Entity([b'Z', ..]))
    ) || owner(name).is_template
}

/// Symbols that must stay together: half of such a group bound elsewhere is a fault.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family<'a> {
    /// A variable, its guard, its TLS wrappers and its lifetime-extended temporary.
    Variable(&'a [u8]),
    /// A class's vtable, VTT, typeinfo and typeinfo name.
    Class(&'a [u8]),
}

impl<'a> Family<'a> {
    pub fn name(self) -> &'a [u8] {
        let (Self::Variable(name) | Self::Class(name)) = self;
        name
    }
}

pub fn family(name: &[u8]) -> Family<'_> {
    let variable = match name {
        [b'_', b'Z', b'T', b'V' | b'T' | b'I' | b'S', class @ ..] => return Family::Class(class),
        [b'_', b'Z', b'G', b'R', rest @ .., b'_'] => rest,
        [b'_', b'Z', b'G', b'V', rest @ ..]
        | [b'_', b'Z', b'T', b'H' | b'W', rest @ ..]
        | [b'_', b'Z', rest @ ..] => rest,
        _ => return Family::Variable(name),
    };
    // A global variable is not mangled, but its companions are.
    match source_name(variable) {
        Some((plain, [])) => Family::Variable(plain),
        _ => Family::Variable(variable),
    }
}
