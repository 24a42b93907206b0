//! The catalogue: `catalogue.toml`, and the user's additions to it.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::Marks;
use crate::elf::{Image, Symbol};
use crate::error::{Error, Result};
use crate::name::{Glob, Qualified};
use crate::text::{self, list, show};

const FORMAT: u32 = 1;
const RUNTIME_ORIGIN: &str = "cxx-runtime";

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
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Runtime {
    libraries: Vec<Glob>,
    symbols: Vec<Glob>,
    entry_points: Vec<Glob>,
    stable: Vec<Glob>,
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
        catalogue.add(
            Path::new("the built-in catalogue"),
            include_str!("catalogue.toml"),
        )?;
        for path in additions {
            catalogue.add(path, &String::from_utf8_lossy(&text::read_typed(path)?))?;
        }
        let scoped =
            |glob: &Glob| (b'A'..=b'Z').any(|third| glob.may_start_with(&[b'_', b'Z', third]));
        catalogue.leaves_scoped_names = catalogue.runtime.symbols.iter().any(scoped);
        let mut marks = Marks::new(catalogue.find(RUNTIME_ORIGIN));
        catalogue
            .iter()
            .for_each(|(id, origin)| marks.add(id, origin));
        Ok(Self { marks, ..catalogue })
    }

    fn add(&mut self, path: &Path, source: &str) -> Result<()> {
        let example = "write a table for each origin, as in: [origins.foo] and below it namespaces = [\"foo\"]";
        let file: File = toml::from_str(source).map_err(|error| {
            let line = source
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|&b| b == b'\n')
                .count();
            Error::input(
                path,
                format!("line {}: {}", line + 1, show(error.message().trim())),
                example,
            )
        })?;
        if let Some(format) = file.format.filter(|&format| format != FORMAT) {
            return Err(Error::input(
                path,
                format!("has format {format}, not {FORMAT}"),
                "upgrade elfisolate",
            ));
        }
        for (name, mut new) in file.origins {
            new.tidy().map_err(|cause| {
                Error::input(path, format!("origin {}: {cause}", show(&name)), example)
            })?;
            if name.is_empty()
                || !name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"_-+.".contains(&byte))
            {
                let cause = format!("'{}' cannot name an origin", show(&name));
                return Err(Error::input(
                    path,
                    cause,
                    "use letters, digits and _-+. alone",
                ));
            }
            let origin = self.origins.entry(name).or_default();
            origin.namespaces.extend(new.namespaces);
            origin.prefixes.extend(new.prefixes);
            origin.symbols.extend(new.symbols);
            origin.except.extend(new.except);
            origin.libraries.extend(new.libraries);
            origin.landmarks.extend(new.landmarks);
            origin.guests.extend(new.guests);
            origin.registries.extend(new.registries);
        }
        self.runtime.libraries.extend(file.runtime.libraries);
        self.runtime.symbols.extend(
            file.runtime
                .symbols
                .into_iter()
                .chain(file.runtime.entry_points.clone()),
        );
        self.runtime.entry_points.extend(file.runtime.entry_points);
        self.runtime.stable.extend(file.runtime.stable);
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
            let next = format!(
                "name one of {}, or add it with --origins FILE",
                list(self.origins.keys())
            );
            Error::usage(format!("there is no origin '{}'", show(name)), next)
        })
    }

    pub fn with_root_namespace(&self, namespace: &str) -> Option<OriginId> {
        self.iter()
            .find(|(_, origin)| {
                origin
                    .namespaces
                    .first()
                    .is_some_and(|root| root == namespace)
            })
            .map(|row| row.0)
    }

    /// The origin whose own library this is.
    pub fn origin_of_library(&self, image: &Image) -> Option<OriginId> {
        self.iter()
            .find(|(_, origin)| is_named(image, &origin.libraries))
            .map(|row| row.0)
    }

    pub fn is_runtime_origin(&self, id: OriginId) -> bool {
        self.name(id) == RUNTIME_ORIGIN
    }

    /// Whether it is `std::` code over no other origin's types.
    pub fn is_plain_runtime(&self, symbol: &Symbol) -> bool {
        self.marks
            .classify(symbol)
            .is_some_and(|class| self.is_runtime_origin(class.origin))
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

    /// Whether another build of this library can stand in for it.
    pub fn is_stable_library(&self, image: &Image) -> bool {
        self.is_runtime_library(image) || is_named(image, &self.runtime.stable)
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

impl Origin {
    /// Forgives stray spaces and `::`, and refuses a mark that would match everything.
    pub fn tidy(&mut self) -> Result<(), String> {
        for namespace in &mut self.namespaces {
            *namespace = namespace.trim().trim_matches(':').to_owned();
            let is_identifier = |part: &str| {
                !part.is_empty()
                    && part
                        .chars()
                        .all(|c| c.is_alphanumeric() || "_$".contains(c))
            };
            if !namespace.split("::").all(is_identifier)
                || namespace.split("::").count() > Qualified::DEPTH
            {
                return Err(format!(
                    "'{}' is no C++ scope of up to {} plain names",
                    show(&*namespace),
                    Qualified::DEPTH
                ));
            }
        }
        for mark in self
            .prefixes
            .iter_mut()
            .chain(&mut self.symbols)
            .chain(&mut self.except)
            .chain(&mut self.guests)
        {
            *mark = mark.trim().to_owned();
            if mark.is_empty() {
                return Err("an empty prefix or name would match everything".into());
            }
        }
        Ok(())
    }
}
