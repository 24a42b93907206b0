//! `--against LIB`: what `check` finds between the inputs and a library becomes the selection.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::check::{bundles, roots};
use crate::check::{Checker, Finding, Kind, Root, Scene, Severity};
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode};
use crate::name::readable;
use crate::origin::Catalogue;
use crate::package::{Filter, Inputs};
use crate::plan::{Edit, Request};
use crate::progress::Progress;
use crate::select::Select;
use crate::text::{count, list, show};

/// Also returns the opened rivals, whose files the loader may go on using.
pub(super) fn resolve(
    request: &Request,
    inputs: &Inputs,
    loader: &Loader,
    catalogue: &Catalogue,
    progress: &dyn Progress,
) -> Result<(Request, Vec<Inputs>)> {
    let (mut request, mut opened) = (request.clone(), Vec::new());
    for edit in &mut request.edits {
        let (select, bind_self) = match edit {
            Edit::Hide(options) | Edit::Rename(options) => {
                (&mut options.select, Some(&mut options.bind_self))
            }
            Edit::AddVersion { select, .. } => (select, None),
            _ => continue,
        };
        if select.against.is_empty() {
            continue;
        }
        let rivals = Inputs::open(&select.against, &Filter::default(), &[], progress)?;
        rivals.introduce_to(loader);
        let has_twin = widen(select, inputs, &rivals, loader, catalogue)?;
        if !select.has_selector() && !has_twin && !request.allow_empty {
            let cause = format!(
                "nothing is selected: no symbol would bind across with {}",
                list(select.against.iter().map(show))
            );
            let subject = inputs
                .files
                .first()
                .map_or(show("the input"), |file| show(&file.label));
            return Err(Error::refusal(
                &subject,
                cause,
                "there is nothing to cure; --allow-empty makes a plain copy",
            ));
        }
        bind_self
            .into_iter()
            .for_each(|bind_self| *bind_self |= has_twin);
        opened.push(rivals);
    }
    Ok((request, opened))
}

/// Adds what crosses to the selection. Returns whether a rival is another build of an input.
fn widen(
    select: &mut Select,
    inputs: &Inputs,
    rivals: &Inputs,
    loader: &Loader,
    catalogue: &Catalogue,
) -> Result<bool> {
    let mut checker = Checker::new(loader, catalogue);
    checker.bundles = bundles(inputs).into_iter().chain(bundles(rivals)).collect();
    let ((our_programs, ours), (their_programs, theirs)) = (roots(inputs), roots(rivals));
    let opens = |order: [&Vec<Root>; 2], mode| {
        order
            .into_iter()
            .flatten()
            .map(|root| root.opened(mode))
            .collect()
    };
    let mut scenes = Vec::new();
    for mode in [Mode::Global, Mode::Local] {
        scenes.extend([[&ours, &theirs], [&theirs, &ours]].map(|order| Scene {
            opens: opens(order, mode),
            ..Scene::default()
        }));
    }
    // What goes wrong on one side alone does not bind across.
    let alone = [
        Scene::in_any_order(None, &ours),
        Scene::in_any_order(None, &theirs),
    ]
    .concat();
    let own: HashSet<_> = checker.findings(&alone)?.iter().map(Finding::key).collect();
    for (programs, libraries) in [(our_programs, &theirs), (their_programs, &ours)] {
        let scene = |program| Scene {
            program: Some(program),
            opens: opens([libraries, &Vec::new()], Mode::Local),
            when: None,
        };
        scenes.extend(programs.into_iter().map(scene));
    }
    // What two builds of one library have in common is their API. It must stay, and be bound to itself.
    let is_twin = |image: &Image| {
        rivals
            .files
            .iter()
            .any(|rival| rival.image.stem() == image.stem())
    };
    let twins: Vec<_> = inputs
        .files
        .iter()
        .map(|file| &*file.image)
        .filter(|image| is_twin(image) && image.linkage.soname.is_some())
        .collect();
    let is_api = |name: &[u8]| {
        twins.iter().any(|twin| {
            twin.find(&crate::elf::Key::new(name), |s| {
                s.is_function() && !s.is_vague()
            })
            .is_some()
        })
    };

    let (mut binds_self, mut unclassified) = (false, BTreeSet::new());
    for finding in checker
        .findings(&scenes)?
        .into_iter()
        .filter(|finding| finding.severity != Severity::Note && !own.contains(&finding.key()))
    {
        match (finding.kind, finding.origin) {
            (Kind::SameSoname, origin) => {
                select.private.extend(finding.names);
                select.origins.extend(origin);
            }
            (Kind::Captured | Kind::Unique | Kind::SharedRegistry, Some(origin)) => {
                select.origins.push(origin);
                select.names.extend(finding.names);
            }
            (Kind::Captured | Kind::Unique, None) => {
                let (api, others): (Vec<_>, Vec<_>) =
                    finding.names.into_iter().partition(|name| is_api(name));
                binds_self |= !api.is_empty();
                unclassified.extend(others);
            }
            _ => {}
        }
    }
    if !unclassified.is_empty() {
        let (number, some) = (
            count(unclassified.len(), "name"),
            list(unclassified.iter().take(8).map(|name| readable(name))),
        );
        select.notes.push(format!(
            "--against selects {number} of no known origin; --keep spares any that is API: {some}"
        ));
    }
    select.names.extend(unclassified);
    select.origins.sort_unstable();
    select.origins.dedup();
    Ok(binds_self)
}
