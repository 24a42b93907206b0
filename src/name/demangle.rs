//! Demangling, spelled as GNU ld and c++filt spell it, since users copy their patterns from those.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use super::mentions::nests_substitutions_within;
use super::{Subject, subject};
use crate::limits;
use crate::text::Text;

/// Substitutions let a short name expand exponentially, so the output is capped.
struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > limits::NAME_BYTES {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

/// Where it fails, cpp_demangle reads the enclosing constructs again in other ways, so its time can double with each
/// level. A name with enough brackets for that to matter must first pass our linear scanner.
fn is_tractable(mangled: &[u8]) -> bool {
    const MOST: u32 = limits::NESTED_SUBSTITUTIONS;
    let openings = mangled
        .iter()
        .filter(|byte| matches!(byte, b'I' | b'Z' | b'F' | b'J' | b'X'));
    openings.count() < MOST as usize || nests_substitutions_within(mangled, MOST)
}

fn plain(mangled: &[u8]) -> Option<String> {
    let mangled = Some(mangled).filter(|mangled| is_tractable(mangled))?;
    let symbol = Symbol::new_with_options(
        mangled,
        &ParseOptions::default().recursion_limit(limits::NESTING),
    )
    .ok()?;
    let mut out = Capped(String::new());
    let options = DemangleOptions::new().recursion_limit(limits::NESTING);
    // binutils gives no return type for the function that holds a static variable.
    let is_local = matches!(
        subject(mangled),
        Some(Subject::Entity([b'Z', ..]) | Subject::Type([b'Z', ..]))
    );
    symbol
        .structured_demangle(
            &mut out,
            &if is_local {
                options.no_return_type()
            } else {
                options
            },
        )
        .ok()?;
    Some(respell(out.0))
}

/// Mends the common places in which cpp_demangle's spelling is not binutils'.
fn respell(mut text: String) -> String {
    for (theirs, ours) in [
        (", >", ">"),
        (
            "std::basic_ostream<char, std::char_traits<char> >",
            "std::ostream",
        ),
        (
            "std::basic_istream<char, std::char_traits<char> >",
            "std::istream",
        ),
        (
            "std::basic_iostream<char, std::char_traits<char> >",
            "std::iostream",
        ),
        ("stream >", "stream>"),
        ("std::nullptr_t", "decltype(nullptr)"),
    ] {
        if text.contains(theirs) {
            text = text.replace(theirs, ours);
        }
    }
    // A constructor's or destructor's class is spelled out.
    for (short, long) in [
        (
            "std::istream::",
            "std::basic_istream<char, std::char_traits<char> >::",
        ),
        (
            "std::ostream::",
            "std::basic_ostream<char, std::char_traits<char> >::",
        ),
        (
            "std::iostream::",
            "std::basic_iostream<char, std::char_traits<char> >::",
        ),
    ] {
        if text
            .strip_prefix(short)
            .is_some_and(|member| member.trim_start_matches('~').starts_with("basic_"))
        {
            text.replace_range(..short.len(), long);
        }
    }
    for (cast, suffix) in [
        ("(unsigned int)", "u"),
        ("(long)", "l"),
        ("(unsigned long)", "ul"),
        ("(long long)", "ll"),
        ("(unsigned long long)", "ull"),
    ] {
        if !text.contains(cast) {
            continue;
        }
        let respelled = text.split(cast).enumerate().map(|(position, piece)| {
            match piece
                .bytes()
                .take_while(|byte| byte.is_ascii_digit() || *byte == b'-')
                .count()
            {
                _ if position == 0 => piece.to_owned(),
                0 => format!("{cast}{piece}"),
                digits => format!("{}{suffix}{}", &piece[..digits], &piece[digits..]),
            }
        });
        text = respelled.collect();
    }
    text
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
        Subject::Type(rest) => plain(&[b"_ZTI", rest].concat())?
            .strip_prefix("typeinfo for ")?
            .to_owned(),
        Subject::Entity(rest) => plain(&[b"_Z", rest].concat())?,
    };
    Some(format!("{special}{rest}"))
}

/// The name as people would have it: demangled if it can be.
pub fn readable(name: &[u8]) -> Text {
    demangle(name).map_or_else(|| name.into(), |text| Text(text.into_bytes()))
}
