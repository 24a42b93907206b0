//! How an edit changes a library's exports, for the manifests that list them.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::edit::{Edits, Fate};
use crate::elf::Image;
use crate::loader::View;

/// How the exports of one library change, each as `NAME@NODE`.
#[derive(Default, Clone)]
pub(super) struct Exports {
    /// `None` for one that goes.
    pub changed: HashMap<Vec<u8>, Option<Vec<u8>>>,
    /// The markers of new version nodes, and the new names of symbols that keep their old ones.
    pub added: BTreeSet<Vec<u8>>,
}

fn spelled(name: &[u8], node: Option<&[u8]>) -> Vec<u8> {
    [name, b"@", node.unwrap_or(b"Base")].concat()
}

impl Exports {
    /// Whether it has a name or a version that the library did not.
    pub fn has_new(&self) -> bool {
        !self.added.is_empty() || self.changed.values().any(Option::is_some)
    }

    pub fn new(image: &Image, edits: &Edits) -> Self {
        let after = View {
            image,
            edits: Some(edits),
        };
        let mut exports = Self::default();
        for symbol in image.exports() {
            let old = spelled(symbol.name, image.version(symbol.versym).node());
            let mut new = (edits.symbol(symbol.index).fate != Fate::Hide)
                .then(|| spelled(&edits.name(&symbol), after.node(edits.versym(&symbol))));
            if edits.symbol(symbol.index).fate.has_alias() {
                exports.added.extend(new);
                new = Some(spelled(symbol.name, after.node(edits.versym(&symbol))));
            }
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
