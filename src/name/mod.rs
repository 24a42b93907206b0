//! What a symbol's name tells: its owner, the types that it is instantiated over, and its companions.

mod demangle;
mod filter;
mod glob;
mod itanium;
mod mentions;
mod owner;
mod qualified;
mod rust;

pub use demangle::{Name, demangle, demangle_as_ld, readable};
pub use filter::Filter;
pub use glob::Glob;
pub use mentions::{find_mention, first_own_type};
pub use owner::{evident_scope, family, is_emitted_on_use, outermost_scope, owner};
pub use qualified::Qualified;

/// Splits `3foo...` into `foo` and the rest.
#[inline]
fn source_name(mangled: &[u8]) -> Option<(&[u8], &[u8])> {
    let digits = mangled
        .iter()
        .take(8)
        .take_while(|byte| byte.is_ascii_digit());
    let mut length = 0;
    let mut start = 0;
    for digit in digits {
        length = length * 10 + usize::from(digit - b'0');
        start += 1;
    }
    if length == 0 {
        return None;
    }
    mangled[start..].split_at_checked(length)
}

/// The function of which this is a vector clone: `_ZGVbN4v_sinf` is `sinf` on four lanes of SSE.
/// A guard variable starts with `_ZGV` too, but never goes on with a lower-case letter.
pub fn scalar_of_clone(name: &[u8]) -> Option<&[u8]> {
    let [b'_', b'Z', b'G', b'V', b'a'..=b'z', b'M' | b'N', rest @ ..] = name else {
        return None;
    };
    Some(&rest[memchr::memchr(b'_', rest)? + 1..])
}

/// What follows `_Z` and any special prefix.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Entity(&'a [u8]),
    /// A vtable or typeinfo: the type that it describes.
    Type(&'a [u8]),
}

fn subject(name: &[u8]) -> Option<Subject<'_>> {
    /// Skips a thunk's adjustment, `h8_` or `v0_n24_`.
    fn offset(rest: &[u8]) -> Option<&[u8]> {
        let numbers = if rest.first()? == &b'v' { 2 } else { 1 };
        rest.splitn(numbers + 1, |&byte| byte == b'_').nth(numbers)
    }
    Some(match name.strip_prefix(b"_Z")? {
        [b'T', b'V' | b'T' | b'I' | b'S' | b'C', rest @ ..] => Subject::Type(rest),
        [b'T', b'H' | b'W', rest @ ..]
        | [b'G', b'V' | b'R' | b'A', rest @ ..]
        | [b'G', b'T', _, rest @ ..] => Subject::Entity(rest),
        [b'T', b'c', rest @ ..] => Subject::Entity(offset(offset(rest)?)?),
        [b'T', rest @ ..] if matches!(rest.first(), Some(b'h' | b'v')) => {
            Subject::Entity(offset(rest)?)
        }
        rest => Subject::Entity(rest),
    })
}

#[cfg(test)]
mod tests;
