//! A qualified name of C++ or Rust, as a few borrowed components.

use super::source_name;

/// The outermost components of a name, up to its first template arguments.
#[derive(Debug, Clone, Copy, Default)]
pub struct Qualified<'a> {
    pub(super) parts: [&'a [u8]; Qualified::DEPTH],
    pub(super) len: usize,
    /// Whether the first component is a namespace or a class, and not a global function or variable.
    pub scoped: bool,
    /// Whether template arguments follow.
    pub(super) is_template: bool,
    pub(super) is_rust: bool,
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
            Some(root) if self.is_rust => matches!(root, b"core" | b"alloc" | b"std"),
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
