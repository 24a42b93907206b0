//! GNU ld's version scripts: reading one, and what it says of a name.

mod parse;

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::name::{self, Glob};

#[derive(Debug, Clone)]
pub struct Script {
    pub nodes: Vec<Node>,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// `None` for the anonymous node, which stands alone.
    pub name: Option<Vec<u8>>,
    pub parents: Vec<Vec<u8>>,
    global: Patterns,
    local: Patterns,
}

/// The patterns for raw names, and those of `extern "C++"` for demangled ones.
#[derive(Debug, Clone, Default)]
struct Patterns {
    /// Each with the offset at which it stands.
    literals: [HashMap<Vec<u8>, usize>; 2],
    globs: [Vec<Glob>; 2],
}

/// How closely a pattern names a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Star,
    Glob,
    Exact,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub fit: Fit,
    /// The node under which it is global; `None` makes it local.
    pub node: Option<usize>,
}

/// A name, demangled when a pattern first asks for that.
struct Spellings<'a>(&'a [u8], OnceCell<Option<String>>);

impl Patterns {
    fn fit(&self, name: &Spellings) -> Option<Fit> {
        let used = |&language: &usize| {
            !self.literals[language].is_empty() || !self.globs[language].is_empty()
        };
        let fit = |language: usize| {
            let demangled = (language == 1)
                .then(|| name.1.get_or_init(|| name::demangle(name.0)).as_deref())
                .flatten();
            let text = demangled.map_or(name.0, str::as_bytes);
            if self.literals[language].contains_key(text) {
                return Some(Fit::Exact);
            }
            let matching = self.globs[language]
                .iter()
                .filter(|glob| glob.matches(text));
            matching
                .map(|glob| {
                    if glob.matches_everything() {
                        Fit::Star
                    } else {
                        Fit::Glob
                    }
                })
                .max()
        };
        (0..2).filter(used).filter_map(fit).max()
    }
}

impl Script {
    /// ld's precedence: the first exact name wins. Failing that, a glob beats a lone `*`, then global beats local,
    /// then the last node beats the earlier ones.
    pub fn verdict(&self, name: &[u8]) -> Option<Verdict> {
        let (name, mut best) = (Spellings(name, OnceCell::new()), None);
        for (index, node) in self.nodes.iter().enumerate() {
            for (patterns, node) in [(&node.global, Some(index)), (&node.local, None)] {
                match patterns.fit(&name) {
                    Some(Fit::Exact) => {
                        return Some(Verdict {
                            fit: Fit::Exact,
                            node,
                        });
                    }
                    fit => best = best.max(fit.map(|fit| (fit, node))),
                }
            }
        }
        best.map(|(fit, node)| Verdict { fit, node })
    }

    /// The exact C++ names under `global:` that are none of these, in the script's order.
    pub fn absent_cxx_names<'a>(&self, names: impl Iterator<Item = &'a [u8]>) -> Vec<&[u8]> {
        let literals = self.nodes.iter().flat_map(|node| &node.global.literals[1]);
        let mut absent: HashMap<&[u8], usize> = literals
            .map(|(text, &offset)| (&text[..], offset))
            .collect();
        for name in names {
            if absent.is_empty() {
                break;
            }
            absent.remove(&name::readable(name).0[..]);
        }
        let mut names: Vec<&[u8]> = absent.keys().copied().collect();
        names.sort_by_key(|name| absent[name]);
        names
    }

    /// `name@node` was bound to its node by `.symver`, so only that node's own patterns can hide it.
    pub fn hides_compat(&self, name: &[u8], node: &[u8]) -> bool {
        let name = Spellings(name, OnceCell::new());
        let node = self
            .nodes
            .iter()
            .find(|candidate| candidate.name.as_deref() == Some(node));
        node.is_some_and(|node| node.global.fit(&name).is_none() && node.local.fit(&name).is_some())
    }
}
