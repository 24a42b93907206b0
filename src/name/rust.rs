//! Rust's two manglings.
//!
//! The legacy one looks like a C++ name that ends in a hash, with punctuation escaped within each component:
//! `<app::S as Display>::fmt` is `_ZN..._$LT$app..S$u20$as$u20$core..fmt..Display$GT$3fmt17h0123456789abcdefE`.
//! The newer one, v0, starts with `_R` and has a grammar of its own, in which the outermost name comes first.

use std::fmt::{self, Write};

use super::{Qualified, source_name};
use crate::limits;

pub(super) fn is_rust(name: &[u8]) -> bool {
    matches!(name, [b'_', b'R', b'N' | b'I' | b'M' | b'X' | b'Y', ..]) || is_legacy(name)
}

fn is_legacy(name: &[u8]) -> bool {
    if !name.starts_with(b"_ZN") {
        return false;
    }
    // A suffix, such as `.llvm.123` or a tag, may follow. Looking at the end first keeps C++ names cheap.
    let tail = &name[name.len().saturating_sub(64)..];
    let mut ends = memchr::memchr_iter(b'.', tail).chain([tail.len()]);
    ends.any(|end| ends_in_hash(&tail[..end]))
}

/// As for binutils, a hash has at least five different digits.
fn ends_in_hash(text: &[u8]) -> bool {
    let Some([b'1', b'7', b'h', hash @ .., b'E']) = text.last_chunk::<20>() else {
        return false;
    };
    let mut digits = 0u16;
    for &byte in hash {
        match char::from(byte).to_digit(16) {
            Some(digit) => digits |= 1 << digit,
            None => return false,
        }
    }
    digits.count_ones() >= 5
}

/// A short v0 name can expand exponentially.
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES / 2 {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

/// Without the hashes, as ld has it.
pub(super) fn demangle(name: &[u8]) -> Option<String> {
    let parsed = rustc_demangle::try_demangle(std::str::from_utf8(name).ok()?).ok()?;
    let mut text = Capped(String::new());
    write!(text, "{parsed:#}").ok()?;
    // The crate checks what a reference leads to only as it writes, and then puts its complaint in the text.
    let complaints = ["{invalid syntax}", "{recursion limit reached}"];
    let is_sound = !complaints
        .iter()
        .any(|complaint| text.0.contains(complaint));
    is_sound.then_some(text.0)
}

/// A method of an `impl` belongs to its type. If that is the language's, as in `<u32 as app::Trait>::f`, it belongs to
/// the crate that has the `impl`.
pub(super) fn owner(name: &[u8]) -> Qualified<'_> {
    let mut owner = Qualified::of_rust();
    if let Some(symbol) = name.strip_prefix(b"_R") {
        Path {
            symbol,
            position: 0,
            steps_left: limits::NESTING,
        }
        .read(&mut owner);
        return owner;
    }
    let components = legacy_components(name);
    if let Some(header) = components.first().filter(|first| first.starts_with(b"_$")) {
        let own = legacy_paths(header).find(|path| !path.is_std());
        return own.or(legacy_paths(header).next()).unwrap_or(owner);
    }
    for component in components {
        let end = memchr::memchr(b'$', component).unwrap_or(component.len());
        owner.push(&component[..end]);
    }
    owner
}

/// The types and crates that a generic function is instantiated over.
pub(super) fn mentions<'a>(
    name: &'a [u8],
    found: &mut dyn FnMut(Qualified<'a>) -> Option<()>,
) -> Option<()> {
    if !name.starts_with(b"_R") {
        let components = legacy_components(name).into_iter();
        return components.flat_map(legacy_paths).try_for_each(found);
    }
    // Every crate is spelled out once, as `Cs`, its hash and its name. The first is the owner.
    for position in memchr::memmem::find_iter(name, b"Cs").skip(1) {
        let mut root = Qualified::of_rust();
        if (Path {
            symbol: name,
            position,
            steps_left: 1,
        })
        .read(&mut root)
        .is_some()
        {
            found(root)?;
        }
    }
    Some(())
}

fn legacy_components(name: &[u8]) -> Vec<&[u8]> {
    let mut components = Vec::new();
    let mut rest = &name[b"_ZN".len()..];
    while let Some((component, tail)) = source_name(rest) {
        components.push(component);
        rest = tail;
    }
    components
}

/// The paths between a component's escapes, such as `app..S`.
fn legacy_paths(component: &[u8]) -> impl Iterator<Item = Qualified<'_>> {
    let words = component.split(|&byte| byte == b'$');
    words.filter(|word| word.contains(&b'.')).map(|word| {
        let mut path = Qualified::of_rust();
        for part in word
            .split(|&byte| byte == b'.')
            .filter(|part| !part.is_empty())
        {
            path.push(part);
        }
        path
    })
}

/// A place in a v0 name, counted from after `_R`.
struct Path<'a> {
    symbol: &'a [u8],
    position: usize,
    /// A reference can lead back to itself.
    steps_left: u32,
}

impl<'a> Path<'a> {
    /// Adds the path's components to `name`. It gives `None` at the first generic arguments, whose end it cannot find.
    fn read(&mut self, name: &mut Qualified<'a>) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.next()? {
            b'C' => name.push(self.identifier()?),
            b'N' => {
                self.next()?;
                self.read(name)?;
                name.push(self.identifier()?);
            }
            b'B' => {
                let target = self.base_62()?;
                let after = std::mem::replace(&mut self.position, target);
                self.read(name)?;
                self.position = after;
            }
            b'M' => return self.implementation(name),
            b'X' => return self.implementation(name).and(None),
            b'I' | b'Y' => return self.read(name).and(None),
            _ => return None,
        }
        Some(())
    }

    /// The module that has an `impl`, and then its type.
    fn implementation(&mut self, name: &mut Qualified<'a>) -> Option<()> {
        self.disambiguator()?;
        self.read(name)?;
        let mut of_type = Qualified::of_rust();
        let outcome = self.read(&mut of_type);
        if of_type.root() != name.root() {
            return None;
        }
        *name = of_type;
        outcome
    }

    fn identifier(&mut self) -> Option<&'a [u8]> {
        self.disambiguator()?;
        let rest = self.symbol.get(self.position..)?;
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let length: usize = std::str::from_utf8(&rest[..digits]).ok()?.parse().ok()?;
        // An underscore keeps a name that starts with one, or with a digit, apart from its length.
        let start = digits + usize::from(rest.get(digits) == Some(&b'_'));
        let text = rest.get(start..)?.get(..length)?;
        self.position += start + length;
        Some(text)
    }

    fn disambiguator(&mut self) -> Option<()> {
        if self.symbol.get(self.position) == Some(&b's') {
            self.position += 1;
            self.base_62()?;
        }
        Some(())
    }

    /// `_` is 0, and `0_` is 1. A hash has eleven digits, and may wrap.
    fn base_62(&mut self) -> Option<usize> {
        let mut value = None;
        for _ in 0..=11 {
            let digit = match self.next()? {
                b'_' => return Some(value.map_or(0, |value: usize| value.wrapping_add(1))),
                byte @ b'0'..=b'9' => byte - b'0',
                byte @ b'a'..=b'z' => byte - b'a' + 10,
                byte @ b'A'..=b'Z' => byte - b'A' + 36,
                _ => return None,
            };
            value = Some(
                value
                    .unwrap_or(0)
                    .wrapping_mul(62)
                    .wrapping_add(digit.into()),
            );
        }
        None
    }

    fn next(&mut self) -> Option<u8> {
        let byte = *self.symbol.get(self.position)?;
        self.position += 1;
        Some(byte)
    }
}
