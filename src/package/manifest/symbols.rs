//! `DEBIAN/symbols`: each library's exports, with the version of the package that first had each.
//!
//! ```text
//! libfoo.so.1 libfoo1 #MINVER#
//!  foo@Base 1.2
//! ```
//!
//! An export under a new name, version node or SONAME is first had by the version that is being edited.

use std::collections::BTreeSet;
use std::path::Path;

use super::deb;
use super::rows::{lines, push_line};
use crate::package::exports::Exports;
use crate::package::revision::Revision;

pub(super) fn update(text: &[u8], root: &Path, revision: &Revision) -> Vec<u8> {
    let version = deb::deb_supplier(root).map(|package| package.version);
    let version = version.as_deref().unwrap_or("0").as_bytes();
    let mut out = Vec::new();
    let mut exports: Option<&Exports> = None;
    let mut is_renamed = false;
    let mut pending = BTreeSet::new();
    for (line, ending) in lines(text) {
        let mut words = line
            .split(u8::is_ascii_whitespace)
            .filter(|it| !it.is_empty());
        let first = words.next().unwrap_or_default();
        if line.first().is_some_and(|byte| !b" \t|*#".contains(byte)) {
            exports = revision.exports.get(first);
            pending = exports.map(|it| it.added.clone()).unwrap_or_default();
            is_renamed = revision.sonames.contains_key(first);
            let new = revision.sonames.get(first).map_or(first, Vec::as_slice);
            push_line(&mut out, &[new, &line[first.len()..]], ending);
            continue;
        }
        if line.starts_with(b" ") {
            for marker in std::mem::take(&mut pending) {
                push_line(&mut out, &[b" ", &marker, b" ", version], b"\n");
            }
        }
        let changed = exports.and_then(|exports| exports.changed.get(first));
        let is_moved = is_renamed && line.starts_with(b" ") && !first.is_empty();
        match (changed.map(Option::as_deref)).or(is_moved.then_some(Some(first))) {
            None => push_line(&mut out, &[line], ending),
            Some(None) => {}
            Some(Some(new)) => {
                // A third word picks another of the library's dependency templates.
                let words: Vec<&[u8]> = [new, version].into_iter().chain(words.skip(1)).collect();
                push_line(&mut out, &[b" ", &words.join(&b' ')], ending);
            }
        }
    }
    out
}
