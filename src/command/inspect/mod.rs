//! `inspect`: what a file exports and imports, by origin, and what to do about it.

mod census;
mod report;

pub use report::{
    Hazard, InspectNote, InspectReport, Inspection, OriginRow, Suggestion, SymbolRow,
};

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::stub_report::StubReport;
use super::{Common, Facts, SCHEMA, against};
use crate::edit::Stub;
use crate::elf::{Image, Symbol};
use crate::error::Result;
use crate::loader::{Loader, Process};
use crate::origin::{self, Catalogue, OriginId};
use crate::package::{InputFile, Inputs};
use crate::plan::{Edit, Isolation, Request};
use crate::progress::Progress;
use crate::remark::Remark;
use crate::select::{Choice, Extent, Select, Selector};
use crate::text::show;
use census::Census;
use report::VersionNeed;

#[derive(Debug, Clone, Default)]
pub struct InspectJob {
    pub common: Common,
    pub select: Select,
    pub list: bool,
}

struct Inspected {
    inspection: Inspection,
    bundled: Vec<OriginId>,
}

impl InspectJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<InspectReport> {
        let catalogue = Catalogue::load(&self.common.origins)?;
        let loader = Loader::new(&self.common.search)?;
        let inputs = Inputs::open(&self.common.inputs, &self.common.filter, &[], progress)?;
        inputs.introduce_to(&loader);
        let (request, _rivals) =
            against::resolve(&self.as_request(), &inputs, &loader, &catalogue, progress)?;
        let is_selective = self.select.has_selector() || !self.select.against.is_empty();
        let selector = match &request.edits[..] {
            [Edit::Hide(options)] if is_selective => {
                Some(Selector::new(&options.select, &catalogue)?)
            }
            _ => None,
        };
        let files = inputs.files.raw.par_iter();
        let inspected =
            files.map(|file| self.inspect(file, &loader, &catalogue, selector.as_ref()));
        let inspected: Vec<Inspected> = inspected.collect::<Result<_>>()?;
        Ok(InspectReport {
            schema: SCHEMA,
            command: "inspect",
            files: self.with_suggestions(inspected, &inputs, &catalogue),
            notes: notes(&inputs, selector.as_ref()),
        })
    }

    /// The selectors mean what they would to `hide`.
    fn as_request(&self) -> Request {
        let options = Isolation {
            select: self.select.clone(),
            ..Isolation::default()
        };
        Request {
            edits: vec![Edit::Hide(options)],
            allow_empty: true,
            ..Request::default()
        }
    }

    fn inspect(
        &self,
        file: &InputFile,
        loader: &Loader,
        catalogue: &Catalogue,
        selector: Option<&Selector>,
    ) -> Result<Inspected> {
        let image = &*file.image;
        let (classes, process) = rayon::join(
            || origin::classify(catalogue, image),
            || Process::of(loader, &file.path, &file.image),
        );
        let process = process?;
        let census = Census::take(catalogue, &process, classes);
        let choices =
            selector.map(|selector| selector.choose(image, census.scope(), Extent::AsAsked));
        let is_chosen = |symbol: &Symbol| {
            choices
                .as_ref()
                .is_none_or(|choices| choices[symbol.index] == Choice::Yes)
        };
        let bundled = census.bundled();
        let inspection = Inspection {
            file: show(&file.label),
            machine: image.machine.name,
            kind: if image.is_program() {
                "program"
            } else {
                "library"
            },
            facts: Facts::of(image),
            stub: Stub::of(image).as_ref().map(StubReport::new),
            version_needs: version_needs(image),
            absorbed: image.absorbed(),
            origins: census.rows(),
            inferred: census.inferred_rows(),
            selected: selector.map(|_| census.count(is_chosen)),
            hazards: census.hazards(&bundled),
            next: None,
            symbols: self.list.then(|| census.list(is_chosen)),
        };
        Ok(Inspected {
            inspection,
            bundled,
        })
    }

    /// A package is edited whole, so one command serves all its files.
    fn with_suggestions(
        &self,
        inspected: Vec<Inspected>,
        inputs: &Inputs,
        catalogue: &Catalogue,
    ) -> Vec<Inspection> {
        let mut origins: HashMap<&Path, BTreeSet<OriginId>> = HashMap::default();
        for (file, own) in inputs.files.iter().zip(&inspected) {
            origins
                .entry(as_typed(inputs, file))
                .or_default()
                .extend(&own.bundled);
        }
        let mut inspections = Vec::new();
        for (file, mut own) in inputs.files.iter().zip(inspected) {
            let input = as_typed(inputs, file);
            let names = origins[input]
                .iter()
                .map(|&id| catalogue.name(id).to_owned());
            own.inspection.next = (!own.bundled.is_empty()).then(|| Suggestion {
                origins: names.collect(),
                input: input.to_owned(),
                common: self.common.without_inputs(),
            });
            inspections.push(own.inspection);
        }
        inspections
    }
}

/// The argument that a file is, or is in.
fn as_typed<'a>(inputs: &'a Inputs, file: &'a InputFile) -> &'a Path {
    match file.package {
        Some(package) => &inputs.packages[package].path,
        None => &file.path,
    }
}

fn version_needs(image: &Image) -> Vec<VersionNeed> {
    let mut needs = Vec::new();
    for need in &image.linkage.needs {
        needs.push(VersionNeed {
            file: show(&need.file),
            nodes: need
                .versions
                .iter()
                .map(|version| show(&version.name))
                .collect(),
        });
    }
    needs
}

fn notes(inputs: &Inputs, selector: Option<&Selector>) -> Vec<Remark> {
    let mut notes = Vec::new();
    if let Some(selector) = selector {
        let images = inputs.files.iter().map(|file| &*file.image);
        notes.extend(selector.notes.iter().cloned());
        notes.extend(selector.idle_arguments(&images.collect::<Vec<_>>()));
    }
    for (file, what) in &inputs.passed {
        notes.push(Remark::about(
            file,
            InspectNote::PassedOver(what.to_string()),
        ));
    }
    notes
}
