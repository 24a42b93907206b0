//! Names and paths are bytes. This is where they become text.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use os_display::Quotable;

/// Bytes that are safe to show: `\xNN` stands for what is not UTF-8 and, on a terminal, for controls.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub Vec<u8>);

macro_rules! text_from {
    ($($source:ty: $convert:expr),*) => {$(
        impl From<&$source> for Text {
            fn from(value: &$source) -> Self {
                let convert: fn(&$source) -> &[u8] = $convert;
                Self(convert(value).to_vec())
            }
        }
    )*};
}
text_from!([u8]: |b| b, Vec<u8>: |b| b, Text: |t| &t.0, str: str::as_bytes, String: String::as_bytes);
text_from!(OsStr: OsStr::as_bytes, OsString: |s| s.as_bytes(), Path: bytes_of, PathBuf: |p| bytes_of(p));

impl Text {
    fn escape(&self, out: &mut impl Write, hide: impl Fn(char) -> bool) -> fmt::Result {
        let hex = |out: &mut dyn Write, bytes: &[u8]| {
            bytes
                .iter()
                .try_for_each(|byte| write!(out, "\\x{byte:02x}"))
        };
        for chunk in self.0.utf8_chunks() {
            for c in chunk.valid().chars() {
                if hide(c) {
                    hex(out, c.encode_utf8(&mut [0; 4]).as_bytes())?
                } else {
                    out.write_char(c)?
                }
            }
            hex(out, chunk.invalid())?;
        }
        Ok(())
    }
}

/// Controls, and the marks that reorder a line.
fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.escape(f, steers_terminal)
    }
}

impl serde::Serialize for Text {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut text = String::new();
        self.escape(&mut text, |_| false)
            .map_err(serde::ser::Error::custom)?;
        serializer.serialize_str(&text)
    }
}

pub fn show(value: impl Into<Text>) -> Text {
    value.into()
}

pub fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// The last component of a path, or nothing.
pub fn file_name(path: &Path) -> &[u8] {
    path.file_name().map_or(&[], OsStr::as_bytes)
}

/// One word of a shell command. What cannot be shown takes the `$'...'` form of bash, zsh and POSIX 2024.
pub fn quote(word: impl Into<Text>) -> String {
    OsStr::from_bytes(&word.into().0).maybe_quote().to_string()
}

/// A path as one word of a command, never to be taken for a flag.
pub fn quote_path(path: &Path) -> String {
    if bytes_of(path).starts_with(b"-") {
        quote(&Path::new(".").join(path))
    } else {
        quote(path)
    }
}

/// "1 symbol", "2 symbols".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// The first few, and how many more there are.
pub fn list_some<T: fmt::Display>(items: &[T]) -> String {
    const SHOWN: usize = 4;
    if items.len() <= SHOWN + 1 {
        return list(items);
    }
    format!("{} and {} more", list(&items[..SHOWN]), items.len() - SHOWN)
}
