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
use crate::elf::{Image, Key, SymbolId};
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
            let stakes = index_vec![Stake {
                image,
                label: &file.label,
                distribution: file.distribution.as_ref().map(|own| own.id),
                is_copy: false,
                symbols: at_stake(checker, selection, image),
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

/// The exports that are spelled out and, of a whole origin, the C names: no others are worth the search.
fn at_stake(checker: &Checker, selection: &Selection, image: &Image) -> Vec<SymbolId> {
    let mut symbols = image.unmangled(&Vec::from_iter(image.symbol_ids()));
    symbols.retain(|&index| {
        let symbol = image.symbol(index);
        image.is_export(&symbol) && selection.takes(checker, image, &symbol)
    });
    for name in selection
        .names
        .iter()
        .filter(|name| name.starts_with(b"_Z"))
    {
        // A name may have several versions.
        image.find(&Key::new(name), |symbol| {
            symbols.extend(image.is_export(symbol).then_some(symbol.index));
            false
        });
    }
    // A JIT's table of library functions has `_Znwm`, which the runtime can answer for.
    symbols.retain(|&index| !checker.catalogue.is_left_alone(image.symbol(index).name));
    symbols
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
