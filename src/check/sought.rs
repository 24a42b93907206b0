//! The selected names that something looks up, as Python does in `lib.zz_version()`.
//!
//! An edit keeps those by itself, unless it is given the very name. So a cure must not spell one
//! out, and a side that has none is the better one to edit.

use std::path::PathBuf;

use foldhash::HashMap;
use oxc_index::index_vec;
use rayon::prelude::*;

use super::checker::{Checker, NOTHING_SEEN};
use super::cure::Selection;
use super::files::File;
use crate::package::Distribution;
use crate::world::{Lookup, Lookups, NoTexts, Script, Seeker, Stake, Texts};

pub struct Sought<'a> {
    checker: &'a Checker<'a>,
    /// Each cure asks again, and TensorFlow has thousands of scripts.
    lookups: HashMap<PathBuf, Lookups<'a>>,
}

impl<'a> Sought<'a> {
    pub fn new(checker: &'a Checker<'a>) -> Self {
        Self {
            checker,
            lookups: HashMap::default(),
        }
    }

    /// Leaves such names exported, and binds them to their own file. Returns whether there is any.
    pub fn spare(
        &mut self,
        selection: &mut Selection,
        files: impl Iterator<Item = &'a File>,
    ) -> bool {
        let checker = self.checker;
        let mut seen = foldhash::HashSet::default();
        let mut has_any = false;
        for file in files.filter(|file| seen.insert(&file.path)) {
            let image = &*file.image;
            // Of a whole origin, only the C names are worth the search.
            let at_stake = image.symbols_by_name().filter(|symbol| {
                // A JIT's table of library functions has `_Znwm`, which the runtime can answer for.
                image.is_export(symbol)
                    && !checker.catalogue.is_left_alone(symbol.name)
                    && (selection.names.contains(symbol.name)
                        || !symbol.name.starts_with(b"_Z")
                            && selection.takes(checker, image, symbol))
            });
            let stakes = index_vec![Stake {
                image,
                label: &file.label,
                distribution: file.distribution.as_ref().map(|own| own.id),
                is_copy: false,
                symbols: at_stake.map(|symbol| symbol.index).collect(),
            }];
            let mut seekers = vec![Seeker::new(checker.catalogue, &file.label, image)];
            seekers.retain(|seeker| seeker.is_near_dlsym && !selection.names.is_empty());
            for (_, lookup) in self.around(file).of_symbols(&stakes, &seekers) {
                selection.binds_self |= selection.names.remove(&lookup.name);
                selection.words.remove(&lookup.name);
                has_any = true;
            }
        }
        has_any
    }

    fn around(&mut self, file: &'a File) -> &Lookups<'a> {
        let checker = self.checker;
        let (key, texts): (PathBuf, &dyn Texts) = match &file.distribution {
            Some(own) if file.is_installed() => (file.unit(), &**own),
            _ => match checker.files.inputs_with(file) {
                Some((root, inputs)) => (root.to_owned(), inputs),
                None => (PathBuf::new(), &NoTexts),
            },
        };
        let new = || Lookups::new(checker.catalogue, texts, &NOTHING_SEEN);
        self.lookups.entry(key).or_insert_with(new)
    }
}

/// An installed package that a run has loaded, and that is no input.
impl Texts for Distribution {
    fn each_script(&self, visit: &(dyn Fn(Script) + Sync)) {
        self.files.par_iter().for_each(|path| {
            if path.extension().is_some_and(|it| it == "py") && path.is_file() {
                visit(Script {
                    label: path,
                    distribution: Some(self.id),
                    code: &std::fs::read(path).unwrap_or_default(),
                    needed: &[],
                });
            }
        });
    }

    fn library_names(&self) -> Vec<Lookup> {
        Vec::new()
    }
}
