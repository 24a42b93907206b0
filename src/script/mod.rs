//! GNU ld's version scripts: reading one, and what it says of a library's exports.

mod flaw;
mod parse;
mod patterns;
mod tokens;
mod verdicts;

pub use flaw::{BadScript, Flaw, Found, Wanted};
pub use patterns::Fit;
pub use verdicts::Verdict;

use foldhash::HashMap;

use crate::name;
use patterns::Patterns;

#[derive(Debug, Clone)]
pub struct Script {
    pub nodes: Vec<Node>,
    pub source: Vec<u8>,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// `None` for the anonymous node, which stands alone.
    pub name: Option<Vec<u8>>,
    pub parents: Vec<Vec<u8>>,
    global: Patterns,
    local: Patterns,
}

impl Script {
    /// Whether it has any pattern but `*`.
    pub fn has_names(&self) -> bool {
        let scopes = self
            .nodes
            .iter()
            .flat_map(|node| [&node.global, &node.local]);
        let mut lists = scopes.flat_map(|scope| [&scope.c, &scope.cxx]);
        lists.any(|list| {
            !list.literals.is_empty() || !list.globs.iter().all(name::Glob::matches_everything)
        })
    }

    /// The exact C++ names under `global:` that are none of these, in the script's order.
    pub fn absent_cxx_names<'a>(&self, names: impl Iterator<Item = &'a [u8]>) -> Vec<&[u8]> {
        let mut absent: HashMap<&[u8], usize> = HashMap::default();
        for node in &self.nodes {
            for (text, &offset) in &node.global.cxx.literals {
                absent.insert(text, offset);
            }
        }
        for name in names {
            if absent.is_empty() {
                break;
            }
            let demangled = name::demangle_as_ld(name);
            absent.remove(demangled.as_ref().map_or(name, String::as_bytes));
        }
        let mut names: Vec<&[u8]> = absent.keys().copied().collect();
        names.sort_by_key(|name| absent[name]);
        names
    }
}
