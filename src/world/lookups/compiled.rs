//! Python code that Cython, mypyc or Nuitka has made an extension module of, as vendors do to a whole package.
//!
//! It calls ctypes as the script did, and imports neither `dlopen` nor `dlsym`. Its names lie end to end
//! among the constants, and since Cython 3.2 they are compressed.

use std::io::Read;

use indexmap::IndexSet;
use memchr::memmem;

use super::pieces::Literals;
use crate::elf::{Image, strings};
use crate::limits;

/// Cython packs no shorter one.
const SHORTEST_TABLE: usize = 200;

/// Each compiler makes frames for its tracebacks, as hand-written modules seldom do.
pub(super) fn is_compiled_python(image: &Image) -> bool {
    image.is_python_module()
        && image
            .imports()
            .any(|it| it.name.starts_with(b"PyFrame_") || it.name.starts_with(b"PyCode_New"))
}

/// NumPy's modules mention ctypes too, but only for a pointer's sake.
pub(super) fn opens_libraries(image: &Image) -> bool {
    let mut opens = false;
    each_text(image, |text| {
        let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
        opens |= has("ctypes") && (has("CDLL") || has("cdll")) || has("cffi") && has("dlopen");
    });
    opens
}

pub(super) fn holds<'a>(image: &Image, literals: &Literals<'a>) -> IndexSet<&'a [u8]> {
    let mut held = IndexSet::new();
    each_text(image, |text| {
        held.extend(literals.starting_in(text, 0..text.len()))
    });
    held
}

/// Calls `visit` with each section of constants, and with what can be unpacked from it.
fn each_text(image: &Image, mut visit: impl FnMut(&[u8])) {
    let is_packed = strings::holds(image, b"CYTHON_COMPRESS_STRINGS")
        || strings::holds(image, b"LZSS string data");
    strings::in_constants(image, |bytes, stretch| {
        if stretch.start > 0 {
            return;
        }
        visit(bytes);
        // Nothing shows where the table starts, but a wrong start fails within a few bytes.
        let mut at = 0;
        while is_packed && at < bytes.len() {
            let mut rest = &bytes[at..];
            let text = match rest {
                [0x78, 0xda, ..] => inflate(&mut rest),
                _ if at % 8 == 0 || bytes[at - 1] == 0 => unpack(&mut rest),
                _ => Vec::new(),
            };
            if text.len() < SHORTEST_TABLE {
                at += 1;
            } else {
                visit(&text);
                at = bytes.len() - rest.len();
            }
        }
    });
}

fn inflate(packed: &mut &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut stream = flate2::bufread::ZlibDecoder::new(packed).take(limits::TEXT_BYTES);
    _ = stream.read_to_end(&mut text);
    text
}

/// Cython's LZSS. Each bit of a byte says what one of the next eight items is: a letter, or a repeat of earlier ones.
/// This goes on past the table's end, until a repeat makes no sense.
fn unpack(packed: &mut &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut eight_items = || {
        let are_letters = *packed.split_off_first()?;
        for item in 0..8 {
            if are_letters >> item & 1 == 1 {
                text.push(*packed.split_off_first()?);
                continue;
            }
            let (gap, len) = repeat(packed)?;
            let start = text.len().checked_sub(gap + len)?;
            text.extend_from_within(start..start + len);
        }
        (text.len() < limits::TEXT_BYTES as usize).then_some(())
    };
    while eight_items().is_some() {}
    text
}

/// How far back a repeat ends, and its length. The top bits of its first two bytes say how those are stored.
fn repeat(packed: &mut &[u8]) -> Option<(usize, usize)> {
    const SHORTEST: usize = 3;
    const FAR: usize = 128;
    let mut next = || packed.split_off_first().map(|&byte| usize::from(byte));
    let (first, second) = (next()?, next()?);
    let (gap, len) = match (first.checked_sub(128), second.checked_sub(128)) {
        (None, _) => (first, second),
        (Some(low), None) => (FAR + (second >> 5) * 128 + low, second & 31),
        (Some(low), Some(high)) => (FAR + high * 128 + low, next()?),
    };
    Some((gap, len + SHORTEST))
}
