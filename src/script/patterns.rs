//! What stands under one `global:` or `local:`.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::name::{self, Glob};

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

/// A name that is demangled when a pattern first asks for that.
pub(super) struct Name<'a> {
    raw: &'a [u8],
    demangled: OnceCell<Option<String>>,
}

impl<'a> Name<'a> {
    pub fn new(raw: &'a [u8]) -> Self {
        Self {
            raw,
            demangled: OnceCell::new(),
        }
    }

    fn demangled(&self) -> &[u8] {
        let text = self
            .demangled
            .get_or_init(|| name::demangle_as_ld(self.raw));
        text.as_ref().map_or(self.raw, String::as_bytes)
    }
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
        raw.max(self.cxx.fit(name.demangled()))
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
