//! A file's exports and imports, counted by origin, and what follows from the counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::report::{Counts, Hazard, InferredRow, OriginRow, SymbolRow};
use crate::elf::{Image, Key, Symbol, SymbolId, Use};
use crate::loader::{ObjectId, Process};
use crate::name::demangle;
use crate::origin::{self, Catalogue, Class, Evidence, Inferred, OriginId};
use crate::text::{Text, show};

/// Fewer symbols than this share a prefix by chance.
const LEAST_INFERRED: usize = 4;

pub(super) struct Census<'a> {
    catalogue: &'a Catalogue,
    /// The file is its first object.
    process: &'a Process<'a>,
    classes: IndexVec<SymbolId, Option<Class>>,
    tallies: BTreeMap<Option<OriginId>, Tally>,
    inferred: HashMap<Inferred<'a>, Counts>,
}

#[derive(Default)]
struct Tally {
    row: OriginRow,
    /// How many of the imports each library provides.
    providers: IndexMap<ObjectId, usize>,
}

impl<'a> Census<'a> {
    pub fn take(
        catalogue: &'a Catalogue,
        process: &'a Process,
        classes: IndexVec<SymbolId, Option<Class>>,
    ) -> Self {
        let mut census = Self {
            catalogue,
            process,
            classes,
            tallies: BTreeMap::new(),
            inferred: HashMap::default(),
        };
        for symbol in linkable(census.image()) {
            census.add(&symbol);
        }
        for tally in census.tallies.values_mut() {
            tally.providers.sort_by(|_, a, _, b| b.cmp(a));
        }
        census
    }

    fn add(&mut self, symbol: &Symbol) {
        let class = self.classes[symbol.index];
        let provider = self.provider(symbol);
        if class.is_none()
            && !provider.is_some_and(|id| self.catalogue.is_runtime_library(self.process.image(id)))
            && let Some(inferred) = self.infer(symbol.index)
        {
            self.inferred.entry(inferred).or_default().add(symbol);
        }
        let tally = self
            .tallies
            .entry(class.map(|class| class.origin))
            .or_default();
        tally.row.counts.add(symbol);
        tally.row.unique += usize::from(symbol.is_unique());
        if let Some(provider) = provider {
            *tally.providers.entry(provider).or_default() += 1;
        }
        match class
            .filter(|_| symbol.is_defined())
            .map(|class| class.evidence)
        {
            Some(Evidence::Owner) => tally.row.owner += 1,
            Some(Evidence::Instantiation) => tally.row.instantiation += 1,
            Some(Evidence::Placement) => tally.row.placement += 1,
            None => {}
        }
    }

    fn infer(&self, index: SymbolId) -> Option<Inferred<'a>> {
        let name = self.image().symbol(index).name;
        origin::infer(name).filter(|_| !self.catalogue.is_left_alone(name))
    }

    fn image(&self) -> &'a Image {
        self.process.image(ObjectId::FIRST)
    }

    pub fn scope(&self) -> impl Iterator<Item = &Image> {
        let scope = self.process.closure(ObjectId::FIRST);
        scope.iter().map(|&id| self.process.image(id))
    }

    #[inline]
    fn provider(&self, symbol: &Symbol) -> Option<ObjectId> {
        if !symbol.is_import() {
            return None;
        }
        let import = self.image().symbol(symbol.index);
        let key = Key::new(import.name);
        let found = self
            .process
            .lookup_alone(ObjectId::FIRST, &import, &key, Use::Call);
        found.map(|found| found.object)
    }

    fn name_of(&self, library: ObjectId) -> Text {
        show(self.process.image(library).name())
    }

    /// The largest origin first, and what is unclassified last.
    pub fn rows(&self) -> Vec<OriginRow> {
        let mut rows = Vec::new();
        for (origin, tally) in &self.tallies {
            rows.push(OriginRow {
                origin: origin.map(|id| self.catalogue.name(id).to_owned()),
                providers: tally.providers.keys().map(|&id| self.name_of(id)).collect(),
                ..tally.row
            });
        }
        rows.sort_by_key(|row| (row.origin.is_none(), Reverse(row.counts.total())));
        rows
    }

    /// The namespaces and C prefixes among what is unclassified, the largest first.
    pub fn inferred_rows(&self) -> Vec<InferredRow> {
        let mut rows = Vec::new();
        for (inferred, &counts) in &self.inferred {
            if counts.total() >= LEAST_INFERRED {
                let prefix = inferred.to_string();
                rows.push(InferredRow { prefix, counts });
            }
        }
        rows.sort_by_cached_key(|row| (Reverse(row.counts.total()), row.prefix.clone()));
        rows
    }

    pub fn count(&self, is_chosen: impl Fn(&Symbol) -> bool) -> Counts {
        let mut counts = Counts::default();
        for symbol in linkable(self.image()).filter(is_chosen) {
            counts.add(&symbol);
        }
        counts
    }

    pub fn list(&self, is_chosen: impl Fn(&Symbol) -> bool) -> Vec<SymbolRow> {
        let chosen = linkable(self.image()).filter(is_chosen);
        let chosen: Vec<SymbolId> = chosen.map(|symbol| symbol.index).collect();
        chosen
            .into_par_iter()
            .map(|index| self.symbol_row(index))
            .collect()
    }

    fn symbol_row(&self, index: SymbolId) -> SymbolRow {
        let symbol = self.image().symbol(index);
        let class = self.classes[index];
        SymbolRow {
            name: show(symbol.name),
            demangled: demangle(symbol.name),
            direction: if symbol.is_defined() {
                "export"
            } else {
                "import"
            },
            version: self.image().version(symbol.versym).node().map(show),
            origin: class.map(|class| self.catalogue.name(class.origin).to_owned()),
            evidence: class.map(|class| class.evidence),
            provider: self.provider(&symbol).map(|id| self.name_of(id)),
        }
    }

    /// The origins of which the file brings its own copy into a process, so that hiding them is the
    /// thing to do.
    pub fn bundled(&self) -> Vec<OriginId> {
        let origins = self.tallies.keys().flatten().copied();
        origins.filter(|&origin| self.is_bundled(origin)).collect()
    }

    fn is_bundled(&self, origin: OriginId) -> bool {
        let catalogue = self.catalogue;
        let tally = &self.tallies[&Some(origin)];
        let has_copy = if tally.providers.is_empty() {
            tally.row.counts.exports > 0
        } else {
            tally.providers.keys().all(|&id| {
                let library = self.process.image(id);
                catalogue.origin_of_library(library) == Some(origin)
                    && !catalogue.is_stable_library(library)
            })
        };
        has_copy
            && !catalogue.is_runtime_origin(origin)
            && catalogue.origin_of_library(self.image()) != Some(origin)
            && !self.is_isolated(origin)
    }

    fn is_isolated(&self, origin: OriginId) -> bool {
        self.classes.iter_enumerated().all(|(index, class)| {
            class.is_none_or(|class| class.origin != origin)
                || origin::is_tagged(self.image().symbol(index).name)
        })
    }

    pub fn hazards(&self, bundled: &[OriginId]) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        for &id in bundled {
            let origin = self.catalogue.name(id).to_owned();
            hazards.push(match self.tallies[&Some(id)].providers.keys().next() {
                Some(&provider) => Hazard::Imports {
                    origin,
                    library: self.name_of(provider),
                },
                None => Hazard::Exports { origin },
            });
        }
        let unique: usize = self.tallies.values().map(|tally| tally.row.unique).sum();
        if unique > 0 {
            hazards.push(Hazard::Unique(unique));
        }
        let missing: IndexSet<Text> = self.process.missing().map(|(_, name)| show(name)).collect();
        hazards.extend(missing.into_iter().map(Hazard::MissingLibrary));
        if let Err(why) = self.image().validate_for_editing() {
            hazards.push(Hazard::Uneditable(why.about("")));
        }
        hazards
    }
}

/// Without their names, which counting does not need.
fn linkable(image: &Image) -> impl Iterator<Item = Symbol<'_>> {
    image
        .unnamed_symbols()
        .filter(|symbol| image.is_linkable(symbol))
}
