//! `DEBIAN/symbols`: each library's exports, with the version of the package that first had each.
//!
//! ```text
//! libfoo.so.1 libfoo1 #MINVER#
//!  foo@Base 1.2
//! ```
//!
//! An export under a new name or version node is first had by the version that is being edited.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::{deb, lines, push_line};
use crate::edit::{Edits, Fate};
use crate::elf::Image;
use crate::loader::View;
use crate::package::revision::Revision;

/// How the exports of one library change, each as `NAME@NODE`.
#[derive(Default, Clone)]
pub(in crate::package) struct Exports {
    /// `None` for one that goes.
    changed: HashMap<Vec<u8>, Option<Vec<u8>>>,
    /// The markers of new version nodes.
    added: BTreeSet<Vec<u8>>,
}

fn spelled(name: &[u8], node: Option<&[u8]>) -> Vec<u8> {
    [name, b"@", node.unwrap_or(b"Base")].concat()
}

impl Exports {
    pub fn new(image: &Image, edits: &Edits) -> Self {
        let after = View {
            image,
            edits: Some(edits),
        };
        let mut exports = Self::default();
        for symbol in image.exports() {
            let old = spelled(symbol.name, image.version(symbol.versym).node());
            let new = (edits.symbol(symbol.index).fate != Fate::Hide)
                .then(|| spelled(&edits.name(&symbol), after.node(edits.versym(&symbol))));
            if new.as_ref() != Some(&old) {
                exports.changed.insert(old, new);
            }
        }
        let marker = |name: &Vec<u8>| spelled(name, Some(name));
        exports
            .added
            .extend(edits.linkage.nodes().map(|node| marker(&node.name)));
        for node in image.linkage.nodes() {
            if !exports.added.remove(&marker(&node.name)) {
                exports.changed.insert(marker(&node.name), None);
            }
        }
        exports
    }
}

pub(super) fn update(text: &[u8], root: &Path, revision: &Revision) -> Vec<u8> {
    let version = deb::deb_supplier(root).map(|package| package.version);
    let version = version.as_deref().unwrap_or("0").as_bytes();
    let mut out = Vec::new();
    let mut exports: Option<&Exports> = None;
    let mut pending = BTreeSet::new();
    for (line, ending) in lines(text) {
        let mut words = line
            .split(u8::is_ascii_whitespace)
            .filter(|it| !it.is_empty());
        let first = words.next().unwrap_or_default();
        if line.first().is_some_and(|byte| !b" \t|*#".contains(byte)) {
            exports = revision.exports.get(first);
            pending = exports.map(|it| it.added.clone()).unwrap_or_default();
            let new = revision.sonames.get(first).map_or(first, Vec::as_slice);
            push_line(&mut out, &[new, &line[first.len()..]], ending);
            continue;
        }
        if line.starts_with(b" ") {
            for marker in std::mem::take(&mut pending) {
                push_line(&mut out, &[b" ", &marker, b" ", version], b"\n");
            }
        }
        match exports.and_then(|exports| exports.changed.get(first)) {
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
