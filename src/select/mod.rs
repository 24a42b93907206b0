//! Which symbols of a file the selectors name.

mod choice;
mod companions;
mod patterns;
mod remarks;
mod request;

pub use choice::Choice;
pub use remarks::{Note, Nothing, OriginCount, Problem, Warning};
pub use request::Select;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use oxc_index::IndexVec;

use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::error::{Error, Result};
use crate::name::{self, Name};
use crate::origin::{self, Catalogue, Class, Evidence, Marks, Origin, OriginId};
use crate::remark::Remark;
use crate::text::{quote, show};
use patterns::{Match, Patterns};

/// How much of a file is selected.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// What the selectors name, `--all` aside: the file only follows one that was asked for.
    Named,
    AsAsked,
    /// Every export: it is a private library.
    Whole,
}

/// How closely the selectors name a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// By its origin, a prefix, a glob or `--like`.
    Broad,
    /// `--against` or a cure lists it, as one that crosses.
    Listed,
    /// `--match` gives its very name.
    Exact,
}

/// A `--prefix` that is not a whole origin.
struct Prefix {
    text: String,
    /// Empty for the start of a mangled name, which is compared as it is.
    marks: Marks,
}

impl Prefix {
    fn new(text: &str, catalogue: &Catalogue) -> Result<Self> {
        let mut typed = Origin::default();
        if text.contains("::") {
            typed.namespaces.push(text.into());
        } else if !text.starts_with("_Z") {
            typed.prefixes.push(text.into());
        }
        typed
            .tidy()
            .map_err(|why| Error::of(Problem::UnusablePrefix(why)))?;
        let mut marks = Marks::default();
        marks.add(catalogue.spare_id(), &typed);
        Ok(Self {
            text: text.into(),
            marks,
        })
    }

    fn takes(&self, symbol: &Symbol) -> bool {
        if self.marks.is_empty() {
            symbol.name.starts_with(self.text.as_bytes())
        } else {
            self.marks.classify(symbol).is_some()
        }
    }
}

pub struct Selector<'a> {
    catalogue: &'a Catalogue,
    /// The origins that are selected whole, and their marks.
    pub origins: Vec<OriginId>,
    marks: Marks,
    prefixes: Vec<Prefix>,
    matches: Patterns,
    /// From `--like` and `--against`.
    names: HashSet<&'a [u8]>,
    keep: Patterns,
    select: &'a Select,
    pub notes: Vec<Remark>,
}

/// What is known of one file while its symbols are judged.
struct Subject<'i> {
    image: &'i Image,
    extent: Extent,
    /// Empty unless a selected origin may have unmarked symbols here.
    classes: IndexVec<SymbolId, Option<Class>>,
    copied_addresses: Vec<u64>,
    /// The C and C++ runtime libraries that it needs.
    runtimes: Vec<&'i Image>,
    /// It has a C++ runtime linked in, which is not selected.
    keeps_runtime: bool,
}

impl<'a> Selector<'a> {
    /// The files that `select` names have been read: see `Select::read_files`.
    pub fn new(select: &'a Select, catalogue: &'a Catalogue) -> Result<Self> {
        let mut selector = Self {
            catalogue,
            origins: Vec::new(),
            marks: Marks::default(),
            prefixes: Vec::new(),
            matches: Patterns::new("--match", &select.globs),
            names: select.names.iter().map(Vec::as_slice).collect(),
            keep: Patterns::new("--keep", &select.keep),
            select,
            notes: select.notes.clone(),
        };
        for name in &select.origins {
            selector.origins.push(catalogue.require(name)?);
        }
        for prefix in &select.prefixes {
            let whole = prefix
                .strip_suffix("::")
                .and_then(|scope| catalogue.with_root_namespace(scope));
            match whole.filter(|_| !select.exact) {
                Some(origin) => {
                    selector.origins.push(origin);
                    let origin = catalogue.name(origin).to_owned();
                    selector.notes.push(Remark::of(Note::WholeOrigin {
                        prefix: prefix.clone(),
                        origin,
                    }));
                }
                None => selector.prefixes.push(Prefix::new(prefix, catalogue)?),
            }
        }
        for &origin in &selector.origins {
            selector.marks.add(origin, catalogue.get(origin));
        }
        for (path, lines) in select.keep_files.iter().zip(&select.keep_lists) {
            selector.keep.add_file("--keep-file", path, lines);
        }
        Ok(selector)
    }

    /// What is selected, in a form that does not depend on the order or spelling of the flags.
    pub fn terms(&self) -> Vec<Vec<u8>> {
        let term = |flag: &str, value: &[u8]| [flag.as_bytes(), b"=", value].concat();
        let mut terms = BTreeSet::from_iter(self.select.all.then(|| term("all", b"")));
        for &origin in &self.origins {
            terms.insert(term("origin", self.catalogue.name(origin).as_bytes()));
        }
        for prefix in &self.prefixes {
            terms.insert(term("prefix", prefix.text.as_bytes()));
        }
        let Select { globs, names, .. } = self.select;
        terms.extend(globs.iter().chain(names).map(|name| term("match", name)));
        terms.extend(self.select.private.iter().map(|glob| term("private", glob)));
        terms.into_iter().collect()
    }

    /// Whether a selector other than `--all` and `--match` names it: it then belongs to something bundled.
    pub fn is_marked(&self, symbol: &Symbol) -> bool {
        !self.marks.is_empty() && self.marks.classify(symbol).is_some()
            || self.prefixes.iter().any(|prefix| prefix.takes(symbol))
            || self.is_listed(symbol)
    }

    pub fn naming(&self, image: &Image, symbol: SymbolId) -> Naming {
        if self.matches.is_empty() && self.names.is_empty() {
            return Naming::Broad;
        }
        let symbol = image.symbol(symbol);
        if self.matches.has_exactly(&Name::new(symbol.name)) {
            Naming::Exact
        } else if self.is_listed(&symbol) && self.select.like.is_empty() {
            Naming::Listed
        } else {
            Naming::Broad
        }
    }

    fn is_listed(&self, symbol: &Symbol) -> bool {
        !self.names.is_empty() && self.names.contains(symbol.name)
    }

    /// Whether an import is selected, short of the rules that need the rest of its file.
    pub fn takes_import(&self, symbol: &Symbol) -> bool {
        let name = Name::new(symbol.name);
        (self.is_marked(symbol) || self.matches.find(&name).is_some())
            && !self.catalogue.is_left_alone(symbol.name)
            && self.keep.find(&name).is_none()
    }

    /// The choice for each symbol, by index. `scope` is what the file needs that stays public.
    pub fn choose<'i>(
        &self,
        image: &'i Image,
        scope: impl Iterator<Item = &'i Image>,
        extent: Extent,
    ) -> IndexVec<SymbolId, Choice> {
        let subject = self.subject(image, scope, extent);
        let mut choices = image.judge_symbols(|symbol| self.judge(&subject, &symbol));
        // Where every export is selected, so is every companion.
        if choices.contains(&Choice::Spared)
            || extent != Extent::Whole && choices.contains(&Choice::Yes)
        {
            self.unite_companions(image, &mut choices);
        }
        choices
    }

    /// Gives a variable, its guard and its aliases one choice.
    pub fn unite_companions(&self, image: &Image, choices: &mut IndexVec<SymbolId, Choice>) {
        companions::unite(image, choices, |symbol| {
            self.keep.find(&Name::new(symbol.name)).is_some()
        });
    }

    fn subject<'i>(
        &self,
        image: &'i Image,
        scope: impl Iterator<Item = &'i Image>,
        extent: Extent,
    ) -> Subject<'i> {
        let catalogue = self.catalogue;
        // Names are matched one by one, so only placement calls for the whole catalogue.
        let may_place = extent != Extent::Whole
            && self
                .origins
                .iter()
                .any(|&id| origin::may_have_body(catalogue.get(id), image));
        let wants_runtime = self
            .origins
            .iter()
            .any(|&id| catalogue.is_runtime_origin(id));
        Subject {
            image,
            extent,
            classes: if may_place {
                origin::classify(catalogue, image)
            } else {
                IndexVec::new()
            },
            copied_addresses: image.copied_addresses(),
            runtimes: scope
                .filter(|other| catalogue.is_runtime_library(other))
                .collect(),
            keeps_runtime: !wants_runtime
                && !catalogue.is_runtime_library(image)
                && origin::holds_static_runtime(image),
        }
    }

    fn judge(&self, subject: &Subject, symbol: &Symbol) -> Choice {
        if !subject.image.is_linkable(symbol) {
            return Choice::No;
        }
        let name = Name::new(symbol.name);
        let matched = self.matches.find(&name);
        let takes_all =
            subject.extent == Extent::Whole || subject.extent == Extent::AsAsked && self.select.all;
        let is_wanted = takes_all && subject.owns(symbol)
            || matched.is_some()
            || self.is_placed(subject, symbol)
            || self.is_marked(symbol);
        if !is_wanted {
            return Choice::No;
        }
        // `--like` lists exact names, but an import of one is not what the archive defined.
        let is_exact =
            matched == Some(Match::Exact) || symbol.is_defined() && self.is_listed(symbol);
        if !is_exact && self.is_left_alone(subject, symbol) {
            Choice::No
        } else if self.keep.find(&name).is_some() {
            Choice::Spared
        } else {
            Choice::Yes
        }
    }

    fn is_placed(&self, subject: &Subject, symbol: &Symbol) -> bool {
        let class = subject.classes.get(symbol.index).copied().flatten();
        class.is_some_and(|class| {
            class.evidence == Evidence::Placement && self.origins.contains(&class.origin)
        })
    }

    /// Whether only its exact name can select it.
    fn is_left_alone(&self, subject: &Subject, symbol: &Symbol) -> bool {
        let catalogue = self.catalogue;
        // Nobody looks into a private copy by name, and another LLVM would bind to its
        // `__jit_debug_descriptor`.
        if catalogue.is_left_alone(symbol.name)
            && !(subject.extent == Extent::Whole && catalogue.is_entry_point(symbol.name))
        {
            return true;
        }
        let scope = name::outermost_scope(symbol.name);
        if scope.is_some_and(|scope| scope != b"std" && !scope.starts_with(b"__")) {
            return false;
        }
        let key = Key::new(symbol.name);
        subject.runtimes.iter().any(|runtime| runtime.defines(&key))
            || subject.keeps_runtime && catalogue.is_plain_runtime(symbol)
    }

    /// Once all of `images` are chosen from: a warning for each argument that had no effect on them.
    pub fn idle_arguments(&self, images: &[&Image]) -> Vec<Remark> {
        let mut warnings = Vec::new();
        for prefix in &self.prefixes {
            let mut symbols = images.iter().flat_map(|image| image.symbols_by_name());
            if !symbols.any(|symbol| prefix.takes(&symbol)) {
                warnings.push(Warning::MatchesNothing(format!(
                    "--prefix {}",
                    quote(&prefix.text)
                )));
            }
        }
        warnings.extend(self.matches.unmatched().map(Warning::MatchesNothing));
        warnings.extend(self.keep.unmatched().map(Warning::SparesNothing));
        warnings.into_iter().map(Remark::of).collect()
    }

    /// What there was to select, when nothing is.
    pub fn explain_nothing(&self, images: &[&Image]) -> Nothing {
        let mut counts: BTreeMap<OriginId, OriginCount> = BTreeMap::new();
        for image in images {
            for (index, class) in origin::classify(self.catalogue, image).into_iter_enumerated() {
                let Some(class) = class else { continue };
                let count = counts.entry(class.origin).or_insert_with(|| OriginCount {
                    origin: self.catalogue.name(class.origin).to_owned(),
                    exports: 0,
                    imports: 0,
                });
                if image.unnamed_symbol(index).is_defined() {
                    count.exports += 1;
                } else {
                    count.imports += 1;
                }
            }
        }
        let mut exports = images.iter().flat_map(|image| image.exports());
        Nothing {
            origins: counts.into_values().collect(),
            has_keep: !self.keep.is_empty(),
            left_alone: exports
                .find(|symbol| self.is_matched_runtime(symbol))
                .map(|symbol| show(symbol.name)),
        }
    }

    fn is_matched_runtime(&self, symbol: &Symbol) -> bool {
        let name = Name::new(symbol.name);
        let is_matched = self.matches.find(&name).is_some()
            || self.prefixes.iter().any(|prefix| prefix.takes(symbol));
        let is_runtime =
            self.catalogue.is_left_alone(symbol.name) || self.catalogue.is_plain_runtime(symbol);
        is_matched && is_runtime && self.keep.find(&name).is_none()
    }
}

impl Subject<'_> {
    /// A program's copy of `stdout` is defined in it, but is libc's.
    fn owns(&self, symbol: &Symbol) -> bool {
        symbol.is_defined()
            && self
                .copied_addresses
                .binary_search(&symbol.entry.st_value)
                .is_err()
    }
}
