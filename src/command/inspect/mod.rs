//! `inspect`: what a file exports and imports, by origin, and what to do about it.

mod census;
mod report;

pub use report::{InspectReport, Inspection, OriginRow};

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Common, Facts, SCHEMA, against};
use crate::edit::FileId;
use crate::elf::{Image, Mapped, Symbol};
use crate::error::{Context, Result};
use crate::loader::{Loader, Process};
use crate::origin::{self, Catalogue, OriginId};
use crate::package::{InputFile, Inputs};
use crate::plan::{Edit, Isolation, Request};
use crate::progress::Progress;
use crate::select::{Choice, Select, Selector};
use crate::text::{quote, quote_path, show};
use census::Census;
use report::VersionNeed;

#[derive(Debug, Clone, Default)]
pub struct InspectJob {
    pub common: Common,
    pub select: Select,
    pub list: bool,
}

impl InspectJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<InspectReport> {
        let (catalogue, loader) = (
            Catalogue::load(&self.common.origins)?,
            Loader::new(&self.common.search)?,
        );
        let inputs = Inputs::open(&self.common.inputs, &self.common.filter, &[], progress)?;
        inputs.introduce_to(&loader);
        let edits = vec![Edit::Hide(Isolation {
            select: self.select.clone(),
            ..Isolation::default()
        })];
        let request = Request {
            edits,
            allow_empty: true,
            ..Request::default()
        };
        let (request, _rivals) =
            against::resolve(&request, &inputs, &loader, &catalogue, progress)?;
        let selector = match &request.edits[..] {
            [Edit::Hide(options)]
                if self.select.has_selector() || !self.select.against.is_empty() =>
            {
                Some(Selector::new(&options.select, &catalogue)?)
            }
            _ => None,
        };
        let inspect = |file| self.inspect(file, &loader, &catalogue, selector.as_ref());
        let (mut files, bundled): (Vec<Inspection>, Vec<Vec<OriginId>>) = inputs
            .files
            .raw
            .par_iter()
            .map(inspect)
            .collect::<Result<_>>()?;
        // A package is edited whole, so one command serves all its files.
        let typed = |file: usize| {
            let file = FileId::new(file);
            inputs.files[file]
                .package
                .map_or(&inputs.files[file].path, |package| {
                    &inputs.packages[package].path
                })
        };
        let mut origins: HashMap<&PathBuf, BTreeSet<OriginId>> = HashMap::default();
        bundled
            .iter()
            .enumerate()
            .for_each(|(file, own)| origins.entry(typed(file)).or_default().extend(own));
        for file in (0..files.len()).filter(|&file| !bundled[file].is_empty()) {
            let selection: String = origins[typed(file)]
                .iter()
                .map(|&id| format!(" --origin {}", quote(catalogue.name(id))))
                .collect();
            files[file].next = Some(format!(
                "elfisolate hide{selection}{} {}",
                self.common.repeated_flags(),
                quote_path(typed(file))
            ));
        }
        let passed = inputs
            .passed
            .iter()
            .map(|(file, what)| format!("{}: {what}", show(file)));
        let images = inputs.files.iter().map(|file| &*file.image);
        let remarks = selector
            .map(|selector| [selector.notes.clone(), selector.idle_arguments(images)].concat());
        let notes = remarks.into_iter().flatten().chain(passed).collect();
        Ok(InspectReport {
            schema: SCHEMA,
            command: "inspect",
            files,
            notes,
        })
    }

    /// Also returns the origins that the file bundles.
    fn inspect(
        &self,
        file: &InputFile,
        loader: &Loader,
        catalogue: &Catalogue,
        selector: Option<&Selector>,
    ) -> Result<(Inspection, Vec<OriginId>)> {
        let image = &*file.image;
        let (classes, process) = rayon::join(
            || origin::classify(catalogue, image),
            || Process::of(loader, &[], &file.path, &file.image),
        );
        let process = process?;
        let census = Census::take(catalogue, &process, classes);
        let choices = selector.map(|selector| selector.choose(image, census.scope(), false));
        let is_chosen = |symbol: &Symbol| {
            choices
                .as_ref()
                .is_none_or(|choices| choices[symbol.index] == Choice::Yes)
        };
        let bundled = census.bundled();
        let needs = image.linkage.needs.iter();
        let inspection = Inspection {
            file: show(&file.label),
            machine: image.machine.name,
            kind: if image.is_program() {
                "program"
            } else {
                "library"
            },
            facts: Facts::new(&image.linkage, image.bytes().len() as u64),
            version_needs: needs
                .map(|need| VersionNeed {
                    file: show(&need.file),
                    nodes: need.versions.iter().map(|v| show(&v.name)).collect(),
                })
                .collect(),
            origins: census.rows(),
            selected: selector.map(|_| census.count(is_chosen)),
            hazards: census.hazards(&bundled),
            next: None,
            symbols: self.list.then(|| census.list(is_chosen)),
        };
        Ok((inspection, bundled))
    }
}

/// The names and paths of one file, with no look at its symbols or dependencies.
pub fn facts_of(path: &Path) -> Result<Facts> {
    let image =
        Image::parse(Mapped::open(path).at(path, "open it")?).map_err(|why| why.about(path))?;
    Ok(Facts::new(&image.linkage, image.bytes().len() as u64))
}
