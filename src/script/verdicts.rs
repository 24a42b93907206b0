//! What a relink with the script would make of each export.
//!
//! A symbol gets its node either from the script or from a `.symver` in its source. In the second case ld asks that
//! node's own patterns alone whether to hide it. A linked file does not record which it was, but leaves signs: only
//! `.symver` gives a name a version that is not the default, and .symtab keeps the `name@@NODE` that it wrote.

use foldhash::HashSet;
use rayon::prelude::*;

use super::patterns::Fit;
use super::{Node, Script};
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub fit: Fit,
    /// The node under which it is global; `None` makes it local.
    pub node: Option<usize>,
}

impl Script {
    /// For each export that the script has something to say of, in the order of the symbols.
    pub fn verdicts(&self, image: &Image) -> Vec<(SymbolId, Verdict)> {
        let from_symver = names_from_symver(image);
        (0..image.symbol_count())
            .into_par_iter()
            .with_min_len(1024)
            .map(|index| image.symbol(SymbolId::new(index)))
            .filter_map(|symbol| {
                Some((symbol.index, self.verdict_on(image, &symbol, &from_symver)?))
            })
            .collect()
    }

    fn verdict_on(
        &self,
        image: &Image,
        symbol: &Symbol,
        from_symver: &HashSet<&[u8]>,
    ) -> Option<Verdict> {
        if !image.is_export(symbol) {
            return None;
        }
        if !from_symver.contains(symbol.name) {
            return self.verdict(symbol.name);
        }
        let own = image.version(symbol.versym).node();
        let node = self
            .nodes
            .iter()
            .position(|node| node.name.is_some() && node.name.as_deref() == own);
        match node {
            Some(node) if symbol.is_compat() => self.nodes[node].hides(symbol.name),
            None if symbol.is_compat() => None,
            Some(node) => self.verdict_on_default(image, symbol.name, node),
            // ld would fail for want of the node, so the script is meant to replace the old one.
            None => self.verdict(symbol.name),
        }
    }

    /// The default version of a name that has older ones may still come from the script, if that names it exactly.
    fn verdict_on_default(&self, image: &Image, name: &[u8], own: usize) -> Option<Verdict> {
        let verdict = self.verdict(name)?;
        if verdict.fit == Fit::Exact && verdict.node >= Some(own) {
            return Some(verdict);
        }
        if let Some(hidden) = self.nodes[own].hides(name) {
            return Some(hidden);
        }
        // The plan leaves a name out of a node that has an older version of it, and says so.
        let named = verdict
            .node
            .and_then(|node| self.nodes[node].name.as_deref());
        let is_older_there =
            |other: &Symbol| other.is_compat() && image.version(other.versym).node() == named;
        if image.find(&Key::new(name), is_older_there).is_some() {
            return Some(verdict);
        }
        Some(Verdict {
            node: Some(own),
            ..verdict
        })
    }

    /// ld's precedence: the first exact name wins. Failing that, a glob beats a lone `*`, then global beats local,
    /// then the last node beats the earlier ones.
    pub fn verdict(&self, name: &[u8]) -> Option<Verdict> {
        let name = Name::as_ld_reads(name);
        let mut best = None;
        for (index, node) in self.nodes.iter().enumerate() {
            for (patterns, node) in [(&node.global, Some(index)), (&node.local, None)] {
                match patterns.fit(&name) {
                    Some(fit @ Fit::Exact) => return Some(Verdict { fit, node }),
                    Some(fit) => best = best.max(Some((fit, node))),
                    None => {}
                }
            }
        }
        best.map(|(fit, node)| Verdict { fit, node })
    }
}

impl Node {
    /// The verdict on a name that `.symver` has put in this node, if that changes anything.
    fn hides(&self, name: &[u8]) -> Option<Verdict> {
        let name = Name::as_ld_reads(name);
        let is_hidden = self.global.fit(&name).is_none() && self.local.fit(&name).is_some();
        is_hidden.then_some(Verdict {
            fit: Fit::Star,
            node: None,
        })
    }
}

fn names_from_symver(image: &Image) -> HashSet<&[u8]> {
    let mut names = HashSet::default();
    if image.linkage.definitions.is_empty() {
        return names;
    }
    for symbol in image.unnamed_symbols() {
        if symbol.is_compat() {
            names.insert(image.symbol(symbol.index).name);
        }
    }
    let strings = image
        .symtab()
        .and_then(|symtab| image.sections.get(symtab.sh_link as usize));
    let strings = strings.map_or(&[][..], |section| {
        image.slice(Image::section_range(section))
    });
    let mut start = 0;
    for end in memchr::memchr_iter(0, strings) {
        let text = &strings[start..end];
        if let Some(at) = memchr::memchr(b'@', text).filter(|&at| text.get(at + 1) == Some(&b'@')) {
            names.insert(&text[..at]);
        }
        start = end + 1;
    }
    names
}
