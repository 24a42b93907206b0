//! The catalogue: `catalogue.toml`, and the user's additions to it.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;

use super::entry::{Origin, OriginId};
use super::{Marks, Problem};
use crate::elf::{Image, Symbol};
use crate::error::{Error, Result};
use crate::name::Glob;
use crate::text::show;

const FORMAT: u32 = 1;
pub const RUNTIME_ORIGIN: &str = "cxx-runtime";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Runtime {
    libraries: Vec<Glob>,
    symbols: Vec<Glob>,
    entry_points: Vec<Glob>,
    stable: Vec<Glob>,
    interpreters: Vec<Glob>,
    thread_pools: Vec<Glob>,
    /// `std::` templates whose layout differs between builds, under the same names.
    fragile: Vec<Glob>,
    /// By what a report calls it, the libraries of each runtime of which a process should have one.
    families: IndexMap<String, Vec<Glob>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    format: Option<u32>,
    origins: IndexMap<String, Origin>,
    runtime: Runtime,
}

#[derive(Default)]
pub struct Catalogue {
    origins: IndexMap<String, Origin>,
    runtime: Runtime,
    /// Whether a pattern of `runtime.symbols` could match a name that starts with `_Z` and a capital, as most do.
    leaves_scoped_names: bool,
    marks: Marks,
}

impl Catalogue {
    pub fn load(additions: &[PathBuf]) -> Result<Self> {
        let mut catalogue = Self::default();
        let built_in = catalogue.add(include_str!("catalogue.toml"));
        built_in.map_err(Error::of)?;
        for path in additions {
            let added = catalogue.add(&String::from_utf8_lossy(&crate::typed::read_typed(path)?));
            added.map_err(|problem| Error::about(path, problem))?;
        }
        catalogue.leaves_scoped_names = catalogue.runtime.symbols.iter().any(may_match_scoped_name);
        let mut marks = Marks::default();
        marks.runtime = catalogue.find(RUNTIME_ORIGIN);
        for (id, origin) in catalogue.iter() {
            marks.add(id, origin);
        }
        Ok(Self { marks, ..catalogue })
    }

    fn add(&mut self, source: &str) -> Result<(), Problem> {
        let file: File = toml::from_str(source).map_err(|error| syntax_problem(source, &error))?;
        if let Some(found) = file.format.filter(|&format| format != FORMAT) {
            let known = FORMAT;
            return Err(Problem::Format { found, known });
        }
        for (name, mut new) in file.origins {
            if let Err(mark) = new.tidy() {
                let origin = show(&name);
                return Err(Problem::BadMark { origin, mark });
            }
            if !is_origin_name(&name) {
                return Err(Problem::BadName(show(&name)));
            }
            self.origins.entry(name).or_default().extend(new);
        }
        self.runtime.extend(file.runtime);
        Ok(())
    }

    pub fn marks(&self) -> &Marks {
        &self.marks
    }

    pub fn iter(&self) -> impl Iterator<Item = (OriginId, &Origin)> {
        self.origins
            .values()
            .enumerate()
            .map(|(index, origin)| (OriginId(index), origin))
    }

    pub fn get(&self, id: OriginId) -> &Origin {
        &self.origins[id.0]
    }

    pub fn name(&self, id: OriginId) -> &str {
        self.origins.get_index(id.0).map_or("", |(name, _)| name)
    }

    /// An id that no origin has, for marks that come from the command line.
    pub fn spare_id(&self) -> OriginId {
        OriginId(self.origins.len())
    }

    fn find(&self, name: &str) -> Option<OriginId> {
        self.origins.get_index_of(name).map(OriginId)
    }

    pub fn require(&self, name: &str) -> Result<OriginId> {
        self.find(name).ok_or_else(|| {
            Error::of(Problem::NoSuchOrigin {
                name: show(name),
                known: self.origins.keys().cloned().collect(),
            })
        })
    }

    pub fn with_root_namespace(&self, namespace: &str) -> Option<OriginId> {
        let mut roots = self
            .origins
            .values()
            .map(|origin| origin.namespaces.first());
        let position = roots.position(|root| root.is_some_and(|root| root == namespace));
        position.map(OriginId)
    }

    /// The origin whose own library this is.
    pub fn origin_of_library(&self, image: &Image) -> Option<OriginId> {
        let mut origins = self.origins.values();
        origins
            .position(|origin| is_named(image, &origin.libraries))
            .map(OriginId)
    }

    pub fn is_runtime_origin(&self, id: OriginId) -> bool {
        self.marks.runtime == Some(id)
    }

    /// Whether it is `std::` code over no other origin's types.
    pub fn is_plain_runtime(&self, symbol: &Symbol) -> bool {
        self.marks
            .classify(symbol)
            .is_some_and(|class| self.is_runtime_origin(class.origin))
    }

    /// The same, over no type of anyone's own: any `std::vector<int>::push_back` will do.
    pub fn is_plain_std(&self, symbol: &Symbol) -> bool {
        self.is_plain_runtime(symbol) && crate::name::first_own_type(symbol.name).is_none()
    }

    /// Whether a name bears the mark of any origin.
    pub fn claims(&self, name: &[u8]) -> bool {
        self.marks.owner_of(name).is_some()
    }

    pub fn names_runtime_library(&self, name: &[u8]) -> bool {
        self.runtime.libraries.iter().any(|glob| glob.matches(name))
    }

    pub fn is_runtime_library(&self, image: &Image) -> bool {
        !image.is_program() && self.names_runtime_library(image.name())
    }

    /// The part of the runtime that a process can hold only once.
    pub fn is_c_library(&self, image: &Image) -> bool {
        self.is_runtime_library(image) && self.origin_of_library(image).is_none()
    }

    pub fn is_interpreter(&self, image: &Image) -> bool {
        is_named(image, &self.runtime.interpreters)
    }

    pub fn is_thread_pool(&self, image: &Image) -> bool {
        is_named(image, &self.runtime.thread_pools)
    }

    /// Whether another build of this library can stand in for it.
    pub fn is_stable_library(&self, image: &Image) -> bool {
        self.is_runtime_library(image) || is_named(image, &self.runtime.stable)
    }

    /// The same, also for the copy that auditwheel has put in a wheel under a name of its own.
    pub fn is_build_of_stable_library(&self, image: &Image) -> bool {
        let name = super::ungrafted(image.name());
        let mut globs = self.runtime.stable.iter();
        self.is_stable_library(image)
            || !image.is_program() && globs.any(|glob| glob.matches(&name))
    }

    /// Such as "OpenMP runtime", if this is a library of which a process should have one.
    pub fn runtime_family(&self, image: &Image) -> Option<&str> {
        let mut families = self.runtime.families.iter();
        let (name, _) = families.find(|(_, globs)| is_named(image, globs))?;
        Some(name)
    }

    pub fn is_fragile(&self, name: &[u8]) -> bool {
        self.runtime.fragile.iter().any(|glob| glob.matches(name))
    }

    pub fn is_entry_point(&self, name: &[u8]) -> bool {
        self.runtime
            .entry_points
            .iter()
            .any(|glob| glob.matches(name))
    }

    /// Allocators, OpenMP, entry points and the like.
    pub fn is_left_alone(&self, name: &[u8]) -> bool {
        let scoped = matches!(name, [b'_', b'Z', b'A'..=b'Z', ..]);
        (!scoped || self.leaves_scoped_names)
            && self.runtime.symbols.iter().any(|glob| glob.matches(name))
    }
}

fn is_named(image: &Image, globs: &[Glob]) -> bool {
    !image.is_program() && globs.iter().any(|glob| glob.matches(image.name()))
}

fn may_match_scoped_name(glob: &Glob) -> bool {
    (b'A'..=b'Z').any(|third| glob.may_start_with(&[b'_', b'Z', third]))
}

fn is_origin_name(name: &str) -> bool {
    let mut bytes = name.bytes();
    !name.is_empty() && bytes.all(|byte| byte.is_ascii_alphanumeric() || b"_-+.".contains(&byte))
}

fn syntax_problem(source: &str, error: &toml::de::Error) -> Problem {
    let before = source
        .bytes()
        .take(error.span().map_or(0, |span| span.start));
    Problem::Syntax {
        line: 1 + before.filter(|&byte| byte == b'\n').count(),
        message: show(error.message().trim()),
    }
}

impl Runtime {
    fn extend(&mut self, new: Self) {
        self.libraries.extend(new.libraries);
        self.symbols.extend(new.symbols);
        self.symbols.extend(new.entry_points.iter().cloned());
        self.entry_points.extend(new.entry_points);
        self.stable.extend(new.stable);
        self.interpreters.extend(new.interpreters);
        self.thread_pools.extend(new.thread_pools);
        self.fragile.extend(new.fragile);
        for (name, globs) in new.families {
            self.families.entry(name).or_default().extend(globs);
        }
    }
}
