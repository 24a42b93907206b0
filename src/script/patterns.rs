//! What stands under one `global:` or `local:`.

use foldhash::HashMap;

use crate::name::{Glob, Name};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Language {
    /// Its patterns see raw names.
    C,
    /// Its patterns see demangled names, Rust's too.
    Cxx,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Patterns {
    pub c: PatternList,
    pub cxx: PatternList,
}

#[derive(Debug, Clone, Default)]
pub(super) struct PatternList {
    /// Each with the offset at which it first stands.
    pub literals: HashMap<Vec<u8>, usize>,
    pub globs: Vec<Glob>,
}

/// How closely a pattern names a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Star,
    Glob,
    Exact,
}

impl Patterns {
    pub fn of(&mut self, language: Language) -> &mut PatternList {
        match language {
            Language::C => &mut self.c,
            Language::Cxx => &mut self.cxx,
        }
    }

    pub fn fit(&self, name: &Name) -> Option<Fit> {
        let raw = self.c.fit(name.raw);
        if self.cxx.literals.is_empty() && self.cxx.globs.is_empty() {
            return raw;
        }
        raw.max(self.cxx.fit(name.demangled().unwrap_or(name.raw)))
    }
}

impl PatternList {
    fn fit(&self, text: &[u8]) -> Option<Fit> {
        if self.literals.contains_key(text) {
            return Some(Fit::Exact);
        }
        let mut best = None;
        for glob in &self.globs {
            if glob.matches_everything() {
                best = Some(Fit::Star);
            } else if glob.matches(text) {
                return Some(Fit::Glob);
            }
        }
        best
    }
}
