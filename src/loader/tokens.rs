//! `$ORIGIN`, `$LIB` and `$PLATFORM` in search paths and library names.

use std::path::{Path, PathBuf};

use crate::elf::Linkage;
use crate::text::{bytes_of, path_of};

/// The entries of a search path that the loader tries. musl drops a whole list that has any token
/// but `$ORIGIN`, and passes over an empty entry, which to glibc is the working folder.
pub fn live_entries(linkage: &Linkage, musl: bool) -> impl Iterator<Item = &[u8]> {
    let list = linkage.search_path().unwrap_or_default();
    let is_dropped = musl && substitute(&as_musl_reads(list), "ORIGIN", b"").contains(&b'$');
    linkage
        .search_entries()
        .filter(move |entry| !(is_dropped || musl && entry.is_empty()))
}

/// To musl a token needs no end: `$ORIGIN_libs` is `${ORIGIN}_libs`.
pub(super) fn as_musl_reads(mut entry: &[u8]) -> Vec<u8> {
    let mut braced = Vec::new();
    while let Some(start) = memchr::memmem::find(entry, b"$ORIGIN") {
        braced.extend_from_slice(&entry[..start]);
        braced.extend_from_slice(b"${ORIGIN}");
        entry = &entry[start + b"$ORIGIN".len()..];
    }
    [&braced, entry].concat()
}

/// An entry with `$ORIGIN` filled in. The empty entry is the working folder.
pub fn expand(entry: &[u8], origin: &Path) -> PathBuf {
    if entry.is_empty() {
        return PathBuf::from(".");
    }
    path_of(&substitute(entry, "ORIGIN", bytes_of(origin))).to_owned()
}

pub fn mentions_origin(entry: &[u8]) -> bool {
    entry.contains(&b'$') && substitute(entry, "ORIGIN", b"") != entry
}

/// Whether `$ORIGIN` is the entry's first component, and stands nowhere else.
pub(super) fn starts_at_origin(entry: &[u8]) -> bool {
    let rest = entry
        .strip_prefix(b"$")
        .and_then(|text| after_token(text, "ORIGIN"));
    rest.is_some_and(|rest| (rest.is_empty() || rest.starts_with(b"/")) && !mentions_origin(rest))
}

/// Replaces `$TOKEN` and `${TOKEN}`.
pub(super) fn substitute(mut text: &[u8], token: &str, value: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        text = rest;
        if byte == b'$'
            && let Some(after) = after_token(rest, token)
        {
            out.extend_from_slice(value);
            text = after;
        } else {
            out.push(byte);
        }
    }
    out
}

/// What follows the token, if `text`, which comes after a `$`, starts with it. `$LIBS` is no `$LIB`.
fn after_token<'a>(text: &'a [u8], token: &str) -> Option<&'a [u8]> {
    if let Some(braced) = text.strip_prefix(b"{") {
        return braced.strip_prefix(token.as_bytes())?.strip_prefix(b"}");
    }
    let rest = text.strip_prefix(token.as_bytes())?;
    let word_goes_on = rest
        .first()
        .is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_');
    (!word_goes_on).then_some(rest)
}
