//! Names and globs that a user typed, each tried on the raw name and on the demangled one.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;

use crate::name::{Glob, Name};
use crate::text::quote;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Match {
    Glob,
    Exact,
}

/// A flag with its value. One that never matches is likely a typing error.
struct Argument {
    text: String,
    has_matched: AtomicBool,
}

/// Each pattern comes with the index of its argument.
#[derive(Default)]
pub(super) struct Patterns {
    arguments: Vec<Argument>,
    names: HashMap<Vec<u8>, Vec<usize>>,
    globs: Vec<(Glob, usize)>,
    demangles: bool,
}

impl Patterns {
    pub fn new(flag: &str, patterns: &[Vec<u8>]) -> Self {
        let mut all = Self::default();
        for pattern in patterns {
            all.add(format!("{flag} {}", quote(pattern)), [&pattern[..]]);
        }
        all
    }

    pub fn add_file(&mut self, flag: &str, path: &Path, content: &[u8]) {
        let lines = content.split(|&byte| byte == b'\n');
        self.add(
            format!("{flag} {}", quote(path)),
            lines.filter_map(pattern_on),
        );
    }

    fn add<'p>(&mut self, text: String, patterns: impl IntoIterator<Item = &'p [u8]>) {
        let argument = self.arguments.len();
        self.arguments.push(Argument {
            text,
            has_matched: AtomicBool::new(false),
        });
        for pattern in patterns {
            let glob = Glob::new(pattern);
            // Demangling is slow, and pointless for a pattern that is mangled itself or is one plain word.
            let is_word = pattern
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            self.demangles |= !pattern.starts_with(b"_Z") && !is_word && !glob.matches_everything();
            match glob.literal() {
                Some(name) => self.names.entry(name).or_default().push(argument),
                None => self.globs.push((glob, argument)),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.globs.is_empty()
    }

    /// The closest way in which a pattern matches.
    pub fn find(&self, name: &Name) -> Option<Match> {
        if self.is_empty() {
            return None;
        }
        let demangled = if self.demangles {
            name.demangled()
        } else {
            None
        };
        let spellings = || std::iter::once(name.raw).chain(demangled);
        let mut found = None;
        for &argument in spellings()
            .filter_map(|text| self.names.get(text))
            .flatten()
        {
            self.arguments[argument]
                .has_matched
                .store(true, Ordering::Relaxed);
            found = Some(Match::Exact);
        }
        for (glob, argument) in &self.globs {
            let has_matched = &self.arguments[*argument].has_matched;
            let could_tell = found.is_none() || !has_matched.load(Ordering::Relaxed);
            if could_tell && spellings().any(|text| glob.matches(text)) {
                has_matched.store(true, Ordering::Relaxed);
                found = found.or(Some(Match::Glob));
            }
        }
        found
    }

    pub fn has_exactly(&self, name: &Name) -> bool {
        !self.names.is_empty() && self.find(name) == Some(Match::Exact)
    }

    /// The arguments that `find` has not matched so far.
    pub fn unmatched(&self) -> impl Iterator<Item = String> {
        let unmatched = self
            .arguments
            .iter()
            .filter(|argument| !argument.has_matched.load(Ordering::Relaxed));
        unmatched.map(|argument| argument.text.clone())
    }
}

/// A line of a file, without its comment. A `#` within a word is part of a name: `{lambda()#1}`.
fn pattern_on(line: &[u8]) -> Option<&[u8]> {
    let comment = (0..line.len())
        .find(|&at| line[at] == b'#' && (at == 0 || line[at - 1].is_ascii_whitespace()));
    Some(line[..comment.unwrap_or(line.len())].trim_ascii()).filter(|pattern| !pattern.is_empty())
}
