//! A file's exports and imports, counted by origin, and what follows from the counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use oxc_index::IndexVec;
use rayon::prelude::*;

use super::report::{Counts, OriginRow, SymbolRow};
use crate::elf::{Image, Key, Symbol, SymbolId, Use};
use crate::loader::{ObjectId, Process};
use crate::name::demangle;
use crate::origin::{Catalogue, Class, Evidence, OriginId};
use crate::text::{count, show};

pub(super) struct Census<'a> {
    catalogue: &'a Catalogue,
    /// The file is its first object.
    process: &'a Process<'a>,
    scope: Vec<ObjectId>,
    classes: IndexVec<SymbolId, Option<Class>>,
    tallies: BTreeMap<Option<OriginId>, Tally>,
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
            scope: process.closure(ObjectId::FIRST),
            classes,
            tallies: BTreeMap::new(),
        };
        for symbol in linkable(process.image(ObjectId::FIRST)) {
            let (class, provider) = (census.classes[symbol.index], census.provider(&symbol));
            let Tally { row, providers } = census
                .tallies
                .entry(class.map(|class| class.origin))
                .or_default();
            row.counts.add(symbol.is_defined());
            row.unique += usize::from(symbol.is_unique());
            match class
                .map(|class| class.evidence)
                .filter(|_| symbol.is_defined())
            {
                Some(Evidence::Owner) => row.owner += 1,
                Some(Evidence::Instantiation) => row.instantiation += 1,
                Some(Evidence::Placement) => row.placement += 1,
                None => provider
                    .into_iter()
                    .for_each(|id| *providers.entry(id).or_default() += 1),
            }
        }
        census
            .tallies
            .values_mut()
            .for_each(|tally| tally.providers.sort_by(|_, a, _, b| b.cmp(a)));
        census
    }

    fn image(&self) -> &'a Image {
        self.process.image(ObjectId::FIRST)
    }

    pub fn scope(&self) -> impl Iterator<Item = &Image> {
        self.scope.iter().map(|&id| self.process.image(id))
    }

    #[inline]
    fn provider(&self, symbol: &Symbol) -> Option<ObjectId> {
        let import = symbol
            .is_import()
            .then(|| self.image().symbol(symbol.index))?;
        Some(
            self.process
                .lookup(
                    ObjectId::FIRST,
                    &import,
                    &Key::new(import.name),
                    Use::Call,
                    &self.scope,
                )?
                .object,
        )
    }

    fn name_of(&self, origin: Option<OriginId>) -> Option<String> {
        origin.map(|id| self.catalogue.name(id).to_owned())
    }

    /// The largest origin first, and what is unclassified last.
    pub fn rows(&self) -> Vec<OriginRow> {
        let row = |(&origin, tally): (&Option<OriginId>, &Tally)| OriginRow {
            origin: self.name_of(origin),
            providers: tally
                .providers
                .keys()
                .map(|&id| show(self.process.image(id).name()))
                .collect(),
            ..tally.row
        };
        let mut rows: Vec<_> = self.tallies.iter().map(row).collect();
        rows.sort_by_key(|row| {
            (
                row.origin.is_none(),
                Reverse(row.counts.exports + row.counts.imports),
            )
        });
        rows
    }

    pub fn count(&self, is_chosen: impl Fn(&Symbol) -> bool) -> Counts {
        let mut counts = Counts::default();
        linkable(self.image())
            .filter(is_chosen)
            .for_each(|symbol| counts.add(symbol.is_defined()));
        counts
    }

    pub fn list(&self, is_chosen: impl Fn(&Symbol) -> bool) -> Vec<SymbolRow> {
        let image = self.image();
        let row = |index: SymbolId| {
            let (symbol, class) = (image.symbol(index), self.classes[index]);
            SymbolRow {
                name: show(symbol.name),
                demangled: demangle(symbol.name),
                direction: if symbol.is_defined() {
                    "export"
                } else {
                    "import"
                },
                version: image.version(symbol.versym).node().map(show),
                origin: self.name_of(class.map(|class| class.origin)),
                evidence: class.map(|class| class.evidence),
                provider: self
                    .provider(&symbol)
                    .map(|id| show(self.process.image(id).name())),
            }
        };
        let chosen: Vec<SymbolId> = linkable(image)
            .filter(is_chosen)
            .map(|symbol| symbol.index)
            .collect();
        chosen.into_par_iter().map(row).collect()
    }

    /// The origins of which the file brings its own copy into a process, so that hiding them is the thing to do.
    pub fn bundled(&self) -> Vec<OriginId> {
        self.tallies
            .iter()
            .filter_map(|(origin, tally)| origin.filter(|&id| self.is_bundled(id, tally)))
            .collect()
    }

    fn is_bundled(&self, origin: OriginId, tally: &Tally) -> bool {
        let (catalogue, image) = (self.catalogue, self.image());
        let is_unstable_copy = |library| {
            catalogue.origin_of_library(library) == Some(origin)
                && !catalogue.is_stable_library(library)
        };
        let has_copy = if tally.providers.is_empty() {
            tally.row.counts.exports > 0
        } else {
            tally
                .providers
                .keys()
                .all(|&id| is_unstable_copy(self.process.image(id)))
        };
        // A name with a tag is isolated already.
        let is_untagged = |index: SymbolId| {
            self.classes[index].is_some_and(|class| class.origin == origin)
                && !image.symbol(index).name.contains(&b'.')
        };
        has_copy
            && !catalogue.is_runtime_origin(origin)
            && catalogue.origin_of_library(image) != Some(origin)
            && self.classes.indices().any(is_untagged)
    }

    pub fn hazards(&self, bundled: &[OriginId]) -> Vec<String> {
        let of_origin = |&origin: &OriginId| {
            let name = self.catalogue.name(origin);
            match self.tallies[&Some(origin)]
                .providers
                .first()
                .map(|(&id, _)| show(self.process.image(id).name()))
            {
                Some(library) => format!(
                    "it takes {name} from {library}: another {name} in the process can capture that, or share it"
                ),
                None => {
                    format!(
                        "it exports its own {name}: that and another {name} in the process can capture each other"
                    )
                }
            }
        };
        let mut hazards: IndexSet<String> = bundled.iter().map(of_origin).collect();
        let unique: usize = self.tallies.values().map(|tally| tally.row.unique).sum();
        if unique > 0 {
            let unique = count(unique, "STB_GNU_UNIQUE symbol");
            hazards.insert(format!(
                "{unique}: shared by the whole process, even under RTLD_LOCAL or a version node"
            ));
        }
        let missing = self.process.missing().map(|(_, name)| show(name));
        hazards.extend(
            missing
                .map(|name| format!("its dependency {name} is not found; try --library-path DIR")),
        );
        hazards.extend(
            self.image()
                .validate_for_editing()
                .err()
                .map(|why| format!("it {}", why.about("").cause())),
        );
        hazards.into_iter().collect()
    }
}

/// Without their names, which counting does not need.
fn linkable(image: &Image) -> impl Iterator<Item = Symbol<'_>> {
    image
        .unnamed_symbols()
        .filter(|symbol| image.is_linkable(symbol))
}
