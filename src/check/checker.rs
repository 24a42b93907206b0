//! What every judge asks about: the files, whose each symbol is, and how the command ended.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use oxc_index::IndexVec;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::files::{File, Files};
use super::finding::Attribution;
use super::stock::Stock;
use super::symptoms::Symptoms;
use crate::elf::{Image, Inode, Symbol, SymbolId};
use crate::loader::Loader;
use crate::origin::{self, Catalogue, Class, OriginId};
use crate::world::{Lookups, NoTexts, Seen};

type Classes = IndexVec<SymbolId, Option<Class>>;

/// What a run opened is in its scenarios already.
pub(super) static NOTHING_SEEN: LazyLock<Seen> = LazyLock::new(Seen::default);

pub struct Checker<'a> {
    pub loader: &'a Loader,
    pub catalogue: &'a Catalogue,
    pub files: Files<'a>,
    /// If the scenarios come from the record of a command that failed.
    pub symptoms: Option<Symptoms>,
    stock: Stock,
    pub(super) lookups: Lookups<'a>,
    classes: Mutex<HashMap<Inode, Arc<Classes>>>,
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader, catalogue: &'a Catalogue, files: Files<'a>) -> Self {
        Self {
            loader,
            catalogue,
            files,
            symptoms: None,
            stock: Stock::default(),
            lookups: Lookups::new(catalogue, &NoTexts, &NOTHING_SEEN),
            classes: Mutex::default(),
        }
    }

    /// The catalogued origin of a definition, by every kind of evidence.
    pub(super) fn origin(&self, image: &Image, symbol: SymbolId) -> Option<OriginId> {
        let by_name = self.catalogue.marks().classify(&image.symbol(symbol));
        let class = by_name.or_else(|| self.classes(image)[symbol]);
        class.map(|class| class.origin)
    }

    /// The same for many, whose names are read on all cores.
    pub(super) fn origins(&self, symbols: &[(&Image, &Symbol)]) -> Vec<Option<OriginId>> {
        let marks = self.catalogue.marks();
        let by_name = symbols.par_iter().map(|(_, symbol)| marks.classify(symbol));
        let classes = by_name.collect::<Vec<_>>().into_iter().zip(symbols);
        let classes = classes
            .map(|(class, (image, symbol))| class.or_else(|| self.classes(image)[symbol.index]));
        classes.map(|class| Some(class?.origin)).collect()
    }

    pub(super) fn attribution(&self, origin: OriginId) -> Attribution {
        Attribution::Known(self.catalogue.name(origin).to_owned())
    }

    fn classes(&self, image: &Image) -> Arc<Classes> {
        let inode = image.file.inode();
        if let Some(known) = self.classes.lock().get(&inode) {
            return Arc::clone(known);
        }
        // Not under the lock: classifying runs on the pool, whose threads may come here too.
        let classes = Arc::new(origin::classify(self.catalogue, image));
        self.classes.lock().insert(inode, Arc::clone(&classes));
        classes
    }

    /// The library at this path, if `user` could load it.
    pub(super) fn open(&self, path: &Path, user: &File) -> Option<Arc<File>> {
        let image = self.loader.open(path, user.image.machine)?;
        Some(self.files.get(path, &image))
    }

    /// The library that the system's folders have for `user` under this name.
    pub(super) fn system(&self, name: &[u8], user: &File) -> Option<Arc<File>> {
        let found = self.loader.system(name, user.image.machine, false)?;
        Some(self.files.get(&found.path, &found.image))
    }

    /// The libraries around `user` and the files that the command loaded.
    pub(super) fn stock(&self, user: &File) -> Vec<PathBuf> {
        let loaded = self.symptoms.as_ref().map_or(&[][..], |it| &it.loaded);
        self.stock.around(user, loaded)
    }
}
