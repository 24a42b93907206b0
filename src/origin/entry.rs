//! One entry of the catalogue: the marks by which a project's symbols are known.

use serde::Deserialize;

use super::BadMark;
use crate::error::Result;
use crate::name::{Glob, Qualified};
use crate::text::show;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OriginId(pub(super) usize);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    /// The first is the root namespace, which stands for the whole origin in `--prefix`.
    pub namespaces: Vec<String>,
    pub prefixes: Vec<String>,
    pub symbols: Vec<String>,
    /// Prefixes that look like the origin's, and are someone else's.
    pub except: Vec<String>,
    pub libraries: Vec<Glob>,
    /// If there are any, placement applies only in a file that defines one.
    pub landmarks: Vec<String>,
    /// Prefixes of others' code that it bundles. They are its own only where placement applies.
    pub guests: Vec<String>,
    /// Functions that enter their caller in a table of the process, and abort on a duplicate.
    pub registries: Vec<String>,
    /// Names that it finds in itself with `dlsym`, and that must therefore stay exported.
    pub looked_up: Vec<Glob>,
    /// The functions by which a user comes to those lookups.
    pub looked_up_for: Vec<Glob>,
}

impl Origin {
    pub(super) fn extend(&mut self, new: Self) {
        self.namespaces.extend(new.namespaces);
        self.prefixes.extend(new.prefixes);
        self.symbols.extend(new.symbols);
        self.except.extend(new.except);
        self.libraries.extend(new.libraries);
        self.landmarks.extend(new.landmarks);
        self.guests.extend(new.guests);
        self.registries.extend(new.registries);
        self.looked_up.extend(new.looked_up);
        self.looked_up_for.extend(new.looked_up_for);
    }

    /// Forgives stray spaces and `::`, and refuses a mark that would match everything.
    pub fn tidy(&mut self) -> Result<(), BadMark> {
        for namespace in &mut self.namespaces {
            *namespace = namespace.trim().trim_matches(':').to_owned();
            let mut parts = namespace.split("::");
            if parts.clone().count() > Qualified::DEPTH || !parts.all(is_identifier) {
                return Err(BadMark::Scope(show(&*namespace)));
            }
        }
        let lists = [
            &mut self.prefixes,
            &mut self.symbols,
            &mut self.except,
            &mut self.guests,
        ];
        for mark in lists.into_iter().flatten() {
            *mark = mark.trim().to_owned();
            if mark.is_empty() {
                return Err(BadMark::Empty);
            }
        }
        Ok(())
    }
}

fn is_identifier(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_$".contains(c))
}
