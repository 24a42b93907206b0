//! The qualified name at the head of a mangled name. Reading it takes a few dozen bytes, however long the rest.

use super::{Subject, rust, scalar_of_clone, source_name, subject};

/// The outermost components of a name, up to its first template arguments.
#[derive(Debug, Clone, Copy, Default)]
pub struct Qualified<'a> {
    parts: [&'a [u8]; Qualified::DEPTH],
    len: usize,
    /// Whether the first component is a namespace or a class, and not a global function or variable.
    pub scoped: bool,
    /// Whether template arguments follow.
    is_template: bool,
    is_rust: bool,
}

impl<'a> Qualified<'a> {
    pub const DEPTH: usize = 8;

    pub(super) fn of_rust() -> Self {
        Self {
            scoped: true,
            is_rust: true,
            ..Self::default()
        }
    }

    pub fn parts(&self) -> &[&'a [u8]] {
        &self.parts[..self.len]
    }

    pub fn root(&self) -> Option<&'a [u8]> {
        self.parts().first().copied()
    }

    pub fn scope(&self) -> Option<&'a [u8]> {
        self.root().filter(|_| self.scoped)
    }

    pub fn is_std(&self) -> bool {
        match self.scope() {
            Some(root) if self.is_rust => rust::is_standard_crate(root),
            root => matches!(root, Some(b"std" | b"__gnu_cxx")),
        }
    }

    pub(super) fn push(&mut self, part: &'a [u8]) {
        if let Some(slot) = self.parts.get_mut(self.len) {
            *slot = part;
            self.len += 1;
        }
    }

    /// Reads the `<name>` at the start of `rest`.
    pub(super) fn read(mut rest: &'a [u8], is_type: bool) -> Self {
        let mut name = Self::default();
        let nested = rest.first() == Some(&b'N');
        if nested {
            let qualifiers = rest[1..].iter().take_while(|byte| b"rVKROH".contains(byte));
            rest = &rest[1 + qualifiers.count()..];
        }
        name.scoped = nested || is_type;
        if let [b'S', short, tail @ ..] = rest {
            let class: &[u8] = match short {
                b't' => b"",
                b'a' => b"allocator",
                b'b' | b's' => b"basic_string",
                b'i' => b"basic_istream",
                b'o' => b"basic_ostream",
                b'd' => b"basic_iostream",
                _ => return name,
            };
            name.scoped = true;
            name.push(b"std");
            if !class.is_empty() {
                name.push(class);
                return name;
            }
            rest = tail;
        }
        while let Some((part, tail)) = source_name(rest.strip_prefix(b"L").unwrap_or(rest)) {
            name.push(part);
            rest = tail;
            while let Some((_, tail)) = rest.strip_prefix(b"B").and_then(source_name) {
                rest = tail;
            }
            if !nested || name.len == Self::DEPTH {
                break;
            }
        }
        Self {
            is_template: rest.first() == Some(&b'I'),
            ..name
        }
    }
}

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
