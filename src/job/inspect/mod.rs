//! `inspect`: what a file exports and imports, by origin, and what to do about it.

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;

use super::report::Facts;
use super::{Common, SCHEMA, against};
use crate::elf::{Image, Key, Mapped, Symbol, Use};
use crate::error::{Context, Result};
use crate::loader::{Loader, Process};
use crate::name::demangle;
use crate::origin::{self, Catalogue, Evidence, OriginId};
use crate::package::{InputFile, Inputs};
use crate::plan::{Choice, Edit, Isolation, Request, Select, Selector};
use crate::progress::Progress;
use crate::text::{Text, count, quote, quote_path, show};

#[derive(Debug, Clone, Default)]
pub struct InspectJob {
    pub common: Common,
    pub select: Select,
    pub list: bool,
}

#[derive(Debug, Serialize)]
pub struct InspectReport {
    schema: u32,
    command: &'static str,
    pub files: Vec<Inspection>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub file: Text,
    pub machine: &'static str,
    /// "library" or "program".
    pub kind: &'static str,
    #[serde(flatten)]
    pub facts: Facts,
    pub version_needs: Vec<VersionNeed>,
    pub origins: Vec<OriginRow>,
    /// What the selectors take, if there are any.
    pub selected: Option<Counts>,
    pub hazards: Vec<String>,
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<SymbolRow>>,
}

#[derive(Debug, Serialize)]
pub struct VersionNeed {
    pub file: Text,
    pub nodes: Vec<Text>,
}

#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub exports: usize,
    pub imports: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct OriginRow {
    /// `None` is what stays unclassified.
    pub origin: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
    /// The exports, by evidence.
    pub owner: usize,
    pub instantiation: usize,
    pub placement: usize,
    pub unique: usize,
    /// The libraries that provide the imports, the busiest first.
    pub providers: Vec<Text>,
}

#[derive(Debug, Serialize)]
pub struct SymbolRow {
    pub name: Text,
    pub demangled: Option<String>,
    /// "export" or "import".
    pub direction: &'static str,
    pub version: Option<Text>,
    pub origin: Option<String>,
    pub evidence: Option<Evidence>,
    pub provider: Option<Text>,
}

impl InspectJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<InspectReport> {
        let (catalogue, loader) = (Catalogue::load(&self.common.origins)?, Loader::new(&self.common.search)?);
        let inputs = Inputs::open(&self.common.inputs, &self.common.filter, &[], progress)?;
        inputs.introduce_to(&loader);
        let edits = vec![Edit::Hide(Isolation { select: self.select.clone(), ..Isolation::default() })];
        let request = Request { edits, allow_empty: true, ..Request::default() };
        let (request, _rivals) = against::resolve(&request, &inputs, &loader, &catalogue, progress)?;
        let selector = match &request.edits[..] {
            [Edit::Hide(options)] if self.select.has_selector() || !self.select.against.is_empty() => {
                Some(Selector::new(&options.select, &catalogue)?)
            }
            _ => None,
        };
        let inspect = |file: &InputFile| {
            let typed = file.package.map_or(&file.path, |package| &inputs.packages[package].path);
            self.inspect(file, typed, &loader, &catalogue, selector.as_ref())
        };
        let files = inputs.files.par_iter().map(inspect).collect::<Result<_>>()?;
        let passed = inputs.passed.iter().map(|(file, what)| format!("{}: it is {what}", show(file)));
        let notes = selector.into_iter().flat_map(|selector| selector.notes).chain(passed).collect();
        Ok(InspectReport { schema: SCHEMA, command: "inspect", files, notes })
    }

    fn inspect(
        &self,
        file: &InputFile,
        typed: &Path,
        loader: &Loader,
        catalogue: &Catalogue,
        selector: Option<&Selector>,
    ) -> Result<Inspection> {
        let image = &*file.image;
        let (classes, process) =
            rayon::join(|| origin::classify(catalogue, image), || Process::of(loader, &[], &file.path, &file.image));
        let process = &process?;
        let scope = process.closure(0);
        let choices = selector.map(|selector| selector.choose(image, scope.iter().map(|&id| process.image(id)), false));
        let provider = |symbol: &Symbol| {
            let found =
                (!symbol.is_defined()).then(|| process.lookup(0, symbol, &Key::new(symbol.name), Use::Call, &scope));
            found.flatten().map(|found| found.object)
        };
        let mut rows: BTreeMap<Option<OriginId>, (OriginRow, IndexMap<usize, usize>)> = BTreeMap::new();
        let (mut selected, mut listed) = (Counts::default(), Vec::new());
        // Counting needs no export's name.
        let symbols = (0..image.symbol_count()).map(|index| image.unnamed_symbol(index));
        for symbol in symbols.filter(|symbol| symbol.is_import() || image.is_export(symbol)) {
            let symbol = if self.list || symbol.is_import() { image.symbol(symbol.index) } else { symbol };
            let (class, is_export, provider) = (classes[symbol.index], symbol.is_defined(), provider(&symbol));
            let (row, providers) = rows.entry(class.map(|class| class.origin)).or_default();
            row.counts.add(is_export);
            row.unique += usize::from(symbol.is_unique());
            match class.map(|class| class.evidence).filter(|_| is_export) {
                Some(Evidence::Owner) => row.owner += 1,
                Some(Evidence::Instantiation) => row.instantiation += 1,
                Some(Evidence::Placement) => row.placement += 1,
                None => provider.into_iter().for_each(|id| *providers.entry(id).or_default() += 1),
            }
            if choices.as_ref().is_none_or(|choices| choices[symbol.index] == Choice::Yes) {
                selected.add(is_export);
                listed.extend(self.list.then_some((symbol, class, provider)));
            }
        }
        let name_of = |origin: Option<OriginId>| origin.map(|id| catalogue.name(id).to_owned());
        // A name with a tag is isolated already.
        let is_untagged = |id| {
            (0..classes.len()).any(|index| {
                classes[index].is_some_and(|class| class.origin == id) && !image.symbol(index).name.contains(&b'.')
            })
        };
        let bundled: Vec<OriginId> = rows
            .iter()
            .filter(|row| is_bundled(catalogue, process, image, row.0, &row.1.0, &row.1.1))
            .filter_map(|row| *row.0)
            .filter(|&id| is_untagged(id))
            .collect();
        let origins = rows.into_iter().map(|(origin, (row, mut providers))| {
            providers.sort_by(|_, a, _, b| b.cmp(a));
            OriginRow {
                origin: name_of(origin),
                providers: providers.keys().map(|&id| show(process.image(id).name())).collect(),
                ..row
            }
        });
        let mut origins: Vec<OriginRow> = origins.collect();
        origins.sort_by_key(|row| (row.origin.is_none(), std::cmp::Reverse(row.counts.exports + row.counts.imports)));
        let symbols = listed.into_par_iter().map(|(symbol, class, provider)| SymbolRow {
            name: show(symbol.name),
            demangled: demangle(symbol.name),
            direction: if symbol.is_defined() { "export" } else { "import" },
            version: image.version(symbol.versym).node().map(show),
            origin: name_of(class.map(|class| class.origin)),
            evidence: class.map(|class| class.evidence),
            provider: provider.map(|id| show(process.image(id).name())),
        });
        let selection: String = bundled.iter().map(|&id| format!(" --origin {}", quote(catalogue.name(id)))).collect();
        let needs = image.linkage.needs.iter();
        Ok(Inspection {
            file: show(&file.label),
            machine: image.machine.name,
            kind: if image.is_program() { "program" } else { "library" },
            facts: Facts::new(&image.linkage, image.bytes().len() as u64),
            version_needs: needs
                .map(|need| VersionNeed {
                    file: show(&need.file),
                    nodes: need.versions.iter().map(|v| show(&v.name)).collect(),
                })
                .collect(),
            hazards: hazards(catalogue, process, &origins, &bundled),
            origins,
            selected: selector.map(|_| selected),
            next: (!bundled.is_empty())
                .then(|| format!("elfisolate hide{selection}{} {}", self.common.repeated_flags(), quote_path(typed))),
            symbols: self.list.then(|| symbols.collect()),
        })
    }
}

/// The names and paths of one file, with no look at its symbols or dependencies.
pub fn facts_of(path: &Path) -> Result<Facts> {
    let image = Image::parse(Mapped::open(path).at(path, "open it")?).map_err(|why| why.about(path))?;
    Ok(Facts::new(&image.linkage, image.bytes().len() as u64))
}

impl Counts {
    fn add(&mut self, is_export: bool) {
        *if is_export { &mut self.exports } else { &mut self.imports } += 1;
    }
}

/// Whether the file brings its own copy of an origin into a process, so that hiding it is the thing to do.
fn is_bundled(
    catalogue: &Catalogue,
    process: &Process,
    image: &Image,
    origin: &Option<OriginId>,
    row: &OriginRow,
    providers: &IndexMap<usize, usize>,
) -> bool {
    let is_unstable_copy = |&id: &usize| {
        catalogue.origin_of_library(process.image(id)) == *origin && !catalogue.is_stable_library(process.image(id))
    };
    origin.is_some_and(|id| !catalogue.is_runtime_origin(id) && catalogue.origin_of_library(image) != *origin)
        && if providers.is_empty() { row.counts.exports > 0 } else { providers.keys().all(is_unstable_copy) }
}

fn hazards(catalogue: &Catalogue, process: &Process, origins: &[OriginRow], bundled: &[OriginId]) -> Vec<String> {
    let mut hazards = Vec::new();
    for (name, row) in origins.iter().filter_map(|row| Some((row.origin.as_deref()?, row))) {
        if bundled.iter().any(|&id| catalogue.name(id) == name) {
            hazards.push(match row.providers.first() {
                Some(library) => format!(
                    "it takes {name} from {library}: another {name} in the process can capture that, or share it"
                ),
                None => {
                    format!("it exports its own {name}: that and another {name} in the process can capture each other")
                }
            });
        }
    }
    let unique: usize = origins.iter().map(|row| row.unique).sum();
    if unique > 0 {
        hazards.push(format!(
            "{}: shared by the whole process, even under RTLD_LOCAL or a version node",
            count(unique, "STB_GNU_UNIQUE symbol")
        ));
    }
    let missing = process
        .missing()
        .map(|(_, name)| format!("its dependency {} is not found; try --library-path DIR", show(name)));
    hazards.extend(missing.collect::<indexmap::IndexSet<_>>());
    hazards.extend(process.image(0).validate_for_editing().err().map(|why| format!("it {}", why.about("").cause())));
    hazards
}
