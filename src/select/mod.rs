//! Which symbols of a file the selectors name.

mod companions;
mod patterns;
mod request;

pub use request::Select;

use std::collections::BTreeMap;

use foldhash::HashSet;
use oxc_index::IndexVec;

use crate::elf::{self, Image, Key, Symbol, SymbolId};
use crate::error::{Error, Result};
use crate::name;
use crate::origin::{self, Catalogue, Evidence, Marks, Origin, OriginId};
use crate::text::{count, list, quote};
use patterns::{Match, Name, Patterns};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Choice {
    #[default]
    No,
    /// The selectors name it, and `--keep` spares it.
    Spared,
    Yes,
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
        let next = "give a scope such as foo::detail:: or a C prefix such as ZSTD_, or use --match";
        typed
            .tidy()
            .map_err(|cause| Error::usage(format!("--prefix is unusable: {cause}"), next))?;
        let mut marks = Marks::new(None);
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
    names: HashSet<Vec<u8>>,
    all: bool,
    keep: Patterns,
    pub notes: Vec<String>,
}

impl<'a> Selector<'a> {
    pub fn new(select: &Select, catalogue: &'a Catalogue) -> Result<Self> {
        let mut origins = select
            .origins
            .iter()
            .map(|name| catalogue.require(name))
            .collect::<Result<Vec<_>>>()?;
        let (mut prefixes, mut notes) = (Vec::new(), select.notes.clone());
        for prefix in &select.prefixes {
            let whole = prefix
                .strip_suffix("::")
                .and_then(|scope| catalogue.with_root_namespace(scope));
            if let Some(origin) = whole.filter(|_| !select.exact) {
                let name = catalogue.name(origin);
                notes.push(format!(
                    "--prefix {prefix} means the whole origin {name}; --exact takes the scope alone"
                ));
                origins.push(origin);
            } else {
                prefixes.push(Prefix::new(prefix, catalogue)?);
            }
        }
        let mut marks = Marks::new(None);
        origins
            .iter()
            .for_each(|&id| marks.add(id, catalogue.get(id)));

        let (matches, mut keep) = (
            Patterns::new("--match", &select.globs),
            Patterns::new("--keep", &select.keep),
        );
        for path in &select.keep_files {
            keep.add_file("--keep-file", path)?;
        }
        let mut names: HashSet<_> = select.names.iter().cloned().collect();
        for path in &select.like {
            names.extend(elf::defined_names(path)?);
        }
        Ok(Self {
            catalogue,
            origins,
            marks,
            prefixes,
            matches,
            names,
            all: select.all,
            keep,
            notes,
        })
    }

    /// Whether a selector other than `--all` and `--match` names it: it then belongs to something bundled.
    pub fn is_marked(&self, symbol: &Symbol) -> bool {
        !self.marks.is_empty() && self.marks.classify(symbol).is_some()
            || self.prefixes.iter().any(|prefix| prefix.takes(symbol))
            || self.is_listed(symbol)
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

    /// The choice for each symbol, by index. `scope` is what it needs that stays public; `whole` takes every export.
    pub fn choose<'i>(
        &self,
        image: &Image,
        scope: impl Iterator<Item = &'i Image>,
        whole: bool,
    ) -> IndexVec<SymbolId, Choice> {
        // Names are matched below, so only placement calls for the whole catalogue.
        let may_place = !whole
            && self
                .origins
                .iter()
                .any(|&id| origin::may_have_body(self.catalogue.get(id), image));
        let classes = if may_place {
            origin::classify(self.catalogue, image)
        } else {
            IndexVec::new()
        };
        let is_placed = |symbol: &Symbol| {
            let class = classes.get(symbol.index).copied().flatten();
            class.is_some_and(|class| {
                class.evidence == Evidence::Placement && self.origins.contains(&class.origin)
            })
        };
        let copies = image.copied_addresses();
        let is_own_export = |symbol: &Symbol| {
            symbol.is_defined() && copies.binary_search(&symbol.entry.st_value).is_err()
        };
        let is_left_alone = self.left_alone(image, scope, whole);

        let mut choices = image.judge_symbols(|symbol| {
            if !image.is_linkable(&symbol) {
                return Choice::No;
            }
            let name = Name::new(symbol.name);
            let matched = self.matches.find(&name);
            let is_wanted = (whole || self.all) && is_own_export(&symbol)
                || matched.is_some()
                || is_placed(&symbol)
                || self.is_marked(&symbol);
            // `--like` lists exact names, but an import of one is not what the archive defined.
            let is_exact =
                || matched == Some(Match::Exact) || symbol.is_defined() && self.is_listed(&symbol);
            if !is_wanted || !is_exact() && is_left_alone(&symbol) {
                Choice::No
            } else if self.keep.find(&name).is_some() {
                Choice::Spared
            } else {
                Choice::Yes
            }
        });
        if choices.contains(&Choice::Spared) || !whole && choices.contains(&Choice::Yes) {
            companions::unite(image, &mut choices, |symbol| {
                self.keep.find(&Name::new(symbol.name)).is_some()
            });
        }
        choices
    }

    /// The test for a symbol of `image` that only its exact name can select.
    fn left_alone<'i>(
        &self,
        image: &Image,
        scope: impl Iterator<Item = &'i Image>,
        whole: bool,
    ) -> impl Fn(&Symbol) -> bool {
        let catalogue = self.catalogue;
        let runtimes: Vec<_> = scope
            .filter(|other| catalogue.is_runtime_library(other))
            .collect();
        let wants_runtime = self
            .origins
            .iter()
            .any(|&id| catalogue.is_runtime_origin(id));
        let keeps_runtime =
            !wants_runtime && !catalogue.is_runtime_library(image) && holds_static_runtime(image);
        move |symbol| {
            // Nobody looks into a private copy by name, and another LLVM would bind to its `__jit_debug_descriptor`.
            if catalogue.is_left_alone(symbol.name)
                && !(whole && catalogue.is_entry_point(symbol.name))
            {
                return true;
            } else if name::owner(symbol.name)
                .scope()
                .is_some_and(|scope| scope != b"std" && !scope.starts_with(b"__"))
            {
                return false;
            }
            let key = Key::new(symbol.name);
            runtimes.iter().any(|runtime| runtime.defines(&key))
                || keeps_runtime && catalogue.is_plain_runtime(symbol)
        }
    }

    /// Once all of `images` are chosen from: a sentence for each argument that had no effect on them.
    pub fn idle_arguments<'i>(
        &self,
        images: impl Iterator<Item = &'i Image> + Clone,
    ) -> Vec<String> {
        let is_idle = |prefix: &&Prefix| {
            !images
                .clone()
                .any(|image| image.symbols_by_name().any(|symbol| prefix.takes(&symbol)))
        };
        let prefixes = self
            .prefixes
            .iter()
            .filter(is_idle)
            .map(|prefix| format!("--prefix {}", quote(&prefix.text)));
        let selectors = prefixes.chain(self.matches.unmatched().map(str::to_owned));
        let keeps = self
            .keep
            .unmatched()
            .map(|argument| format!("{argument} spares nothing that is selected"));
        selectors
            .map(|argument| format!("{argument} matches no symbol"))
            .chain(keeps)
            .collect()
    }

    /// What to say when nothing is selected: the cause, and the next step.
    pub fn explain_nothing<'i>(&self, images: impl Iterator<Item = &'i Image>) -> (String, String) {
        let mut counts: BTreeMap<OriginId, (usize, usize)> = BTreeMap::new();
        for image in images {
            for (index, class) in origin::classify(self.catalogue, image).into_iter_enumerated() {
                let Some(class) = class else { continue };
                let (exports, imports) = counts.entry(class.origin).or_default();
                *if image.unnamed_symbol(index).is_defined() {
                    exports
                } else {
                    imports
                } += 1;
            }
        }
        let describe = |(&id, &(exports, imports)): (&OriginId, &(usize, usize))| {
            format!(
                "{} ({}, {})",
                self.catalogue.name(id),
                count(exports, "export"),
                count(imports, "import")
            )
        };
        let has = if counts.is_empty() {
            "no symbol has a known origin".to_owned()
        } else {
            format!(
                "the origins present are {}",
                list(counts.iter().map(describe))
            )
        };
        let keep = if self.keep.is_empty() {
            ""
        } else {
            " that --keep does not spare"
        };
        let next =
            "select with --origin NAME, or see every symbol with `elfisolate inspect --list`"
                .to_owned();
        (format!("nothing is selected{keep}; {has}"), next)
    }
}

/// Whether a C++ runtime is linked in statically. Half of one hidden, and half bound to the system's, crashes.
fn holds_static_runtime(image: &Image) -> bool {
    [
        &b"_ZNSt6locale7classicEv"[..],
        b"_ZNSt3__16locale7classicEv",
        b"_ZTVSt9exception",
    ]
    .iter()
    .any(|name| {
        image
            .find(&Key::new(name), |symbol| {
                symbol.is_defined() && !image.is_program()
            })
            .is_some()
    })
}
