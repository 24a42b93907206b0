//! `--forbid-exports`: a gate for CI, which needs no second library to clash with.

use std::sync::Arc;

use super::{Attribution, Checker, Confidence, Cure, Detail, Finding, Isolate, Selection, Verb};
use crate::error::Result;
use crate::origin;
use crate::package::Inputs;
use crate::select::{Choice, Extent, Select, Selector};

/// A fault for each input that exports what `hide` would take of an origin. Besides one of the
/// catalogue, that may be a namespace (`xla::`) or a C prefix (`hwloc_`).
pub fn forbidden_exports(checker: &Checker, inputs: &Inputs, origin: &str) -> Result<Vec<Finding>> {
    let mut selection = Selection::default();
    let attribution = if origin.ends_with("::") || origin.ends_with('_') {
        selection.prefixes.insert(origin.to_owned());
        Attribution::Inferred(origin.to_owned())
    } else {
        selection.origins.insert(origin.to_owned());
        Attribution::Known(origin.to_owned())
    };
    let mut select = Select::default();
    selection.add_to(&mut select);
    let selector = Selector::new(&select, checker.catalogue)?;
    let mut findings = Vec::new();
    for input in &inputs.files {
        let image = &input.image;
        let choices = selector.choose(image, std::iter::empty(), Extent::AsAsked);
        let mut names = Vec::new();
        for symbol in image.exports() {
            if choices[symbol.index] == Choice::Yes && !origin::is_tagged(symbol.name) {
                names.push(symbol.name);
            }
        }
        if names.is_empty() {
            continue;
        }
        names.sort_by_key(|&name| (name.len(), name));
        let file = checker.files.get(&input.path, image);
        let is_origin_library = checker.catalogue.origin_of_library(image).is_some();
        let cure = Isolate {
            verb: if is_origin_library {
                Verb::Rename
            } else {
                Verb::Hide
            },
            files: vec![Arc::clone(&file)],
            selection: selection.clone(),
            rivals: Vec::new(),
            library_path: None,
            may_take_api: false,
        };
        findings.push(Finding {
            cures: vec![Arc::new(Cure::Isolate(cure))],
            origin: Some(attribution.clone()),
            symbols: names.into_iter().map(<[u8]>::to_vec).collect(),
            ..Finding::new(Detail::ForbiddenExport, Confidence::Certain, &file)
        });
    }
    Ok(findings)
}
