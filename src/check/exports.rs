//! `--forbid-exports`: a gate for CI, which needs no second library to clash with.

use std::sync::Arc;

use foldhash::HashSet;
use oxc_index::IndexVec;

use super::checker::Checker;
use super::cure::{Cure, Isolate, Selection, Verb};
use super::finding::{Attribution, Detail, Finding};
use super::gravity::Confidence;
use crate::error::Result;
use crate::origin;
use crate::select::{Choice, Extent, Select, Selector};
use crate::world::{Stake, World};

/// A fault for each input that exports what `hide` would take of an origin. Besides one of the
/// catalogue, that may be a namespace (`xla::`) or a C prefix (`hwloc_`).
pub fn forbidden_exports(checker: &Checker, world: &World, origin: &str) -> Result<Vec<Finding>> {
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
    let mut stakes = IndexVec::new();
    for input in &world.set.members {
        let image = &*input.image;
        let choices = selector.choose(image, std::iter::empty(), Extent::AsAsked);
        let taken = image.exports().filter(|symbol| {
            choices[symbol.index] == Choice::Yes && !origin::is_tagged(symbol.name)
        });
        stakes.push(Stake {
            image,
            label: &input.label,
            distribution: input.distribution,
            is_copy: false,
            symbols: taken.map(|symbol| symbol.index).collect(),
        });
    }
    // `hide` keeps what is looked up, such as the helpers that LLVM's JIT finds in itself.
    let kept = world.lookups.of_symbols(&stakes, &world.seekers());
    let kept: HashSet<Vec<u8>> = kept.into_iter().map(|(_, lookup)| lookup.name).collect();

    let mut findings = Vec::new();
    for (input, stake) in world.set.members.iter().zip(&stakes) {
        let image = &input.image;
        let mut names = Vec::from_iter(image.symbols_at(&stake.symbols).map(|symbol| symbol.name));
        names.retain(|&name| !kept.contains(name));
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
