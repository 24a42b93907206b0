//! `--against LIB`: what `check` finds between the inputs and a library becomes the selection.

use foldhash::HashSet;

use crate::check::{
    Checker, Detail, Files, Finding, Kind, Note, Problem, Roots, Selection, Severity, supposing,
};
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode};
use crate::origin::Catalogue;
use crate::package::{Filter, Inputs};
use crate::plan::{Edit, Request};
use crate::progress::Progress;
use crate::remark::Remark;
use crate::select::Select;
use crate::text::show;
use crate::world::Scenario;

/// Reads all that the selectors name. Also returns the opened rivals, whose files the loader may go on using.
pub(super) fn resolve(
    request: &Request,
    inputs: &Inputs,
    loader: &Loader,
    catalogue: &Catalogue,
    progress: &dyn Progress,
) -> Result<(Request, Vec<Inputs>)> {
    let mut resolved = request.clone();
    let mut opened = Vec::new();
    for edit in &mut resolved.edits {
        let (select, bind_self) = match edit {
            Edit::Hide(options) | Edit::Rename(options) => {
                (&mut options.select, Some(&mut options.bind_self))
            }
            Edit::AddVersion { select, .. } => (select, None),
            _ => continue,
        };
        select.read_files()?;
        if select.against.is_empty() {
            continue;
        }
        let rivals = Inputs::open(&select.against, &Filter::default(), &[], progress)?;
        rivals.introduce_to(loader);
        let checker = Checker::new(loader, catalogue, Files::of([inputs, &rivals]));
        let selection = what_crosses(&checker, inputs, &rivals)?;
        add(&selection, select, catalogue);
        if !select.has_selector() && !selection.binds_self {
            // What an earlier run selected no longer crosses, so it cannot be told which run that was.
            let mut files = inputs.files.iter();
            resolved.allow_empty |= files.any(|file| file.image.edit_record().is_some());
            if !resolved.allow_empty {
                return Err(nothing_crosses(inputs, select));
            }
        }
        if let Some(bind_self) = bind_self {
            *bind_self |= selection.binds_self;
        }
        opened.push(rivals);
    }
    Ok((resolved, opened))
}

fn add(selection: &Selection, select: &mut Select, catalogue: &Catalogue) {
    selection.add_to(select);
    let mut unknown: Vec<Vec<u8>> = selection.prefixes.iter().cloned().map(Vec::from).collect();
    let names = selection.names.iter().cloned();
    unknown.extend(names.filter(|name| !catalogue.claims(name)));
    if !unknown.is_empty() {
        select
            .notes
            .push(Remark::of(Note::UnknownNamesSelected(unknown)));
    }
}

fn nothing_crosses(inputs: &Inputs, select: &Select) -> Error {
    let first = inputs.files.iter().next();
    let subject = first.map_or(show("the input"), |file| show(&file.label));
    let rivals = select.against.iter().map(show).collect();
    Error::refused(&subject, Problem::NothingCrosses(rivals))
}

fn what_crosses(checker: &Checker, inputs: &Inputs, rivals: &Inputs) -> Result<Selection> {
    let ours = Roots::of(inputs);
    let theirs = Roots::of(rivals);
    // What goes wrong on one side alone does not bind across.
    let alone = [&ours, &theirs].map(|roots| roots.in_every_order(None));
    let alone = checker.suspicions(&alone.concat())?;
    let own: HashSet<_> = alone.iter().map(Finding::identity).collect();
    let mut findings = checker.suspicions(&orders_of_both(&ours, &theirs))?;
    findings.retain(|finding| is_crossing(finding) && !own.contains(&finding.identity()));

    let findings: Vec<&Finding> = findings.iter().collect();
    let mut selection = Selection::of(checker, &findings, &images(inputs), &images(rivals));
    for finding in findings {
        if let Detail::SameSoname { .. } = finding.detail {
            selection
                .private
                .insert(finding.library.image.name().to_vec());
        }
    }
    Ok(selection)
}

/// Each side first, under each scope.
fn orders_of_both(ours: &Roots, theirs: &Roots) -> Vec<Scenario> {
    let mut orders = Vec::new();
    for [first, second] in [[ours, theirs], [theirs, ours]] {
        for mode in [Mode::Global, Mode::Local] {
            let libraries = first.libraries.iter().chain(&second.libraries);
            orders.push(supposing(None, libraries, mode));
        }
        for program in &first.programs {
            orders.push(supposing(Some(program), &second.libraries, Mode::Local));
        }
    }
    orders
}

/// Plain `std::` code that merely differs in size crosses between any two C++ libraries.
fn is_crossing(finding: &Finding) -> bool {
    finding.severity != Severity::Note
        && !(finding.is_remote() && finding.is_about_runtime())
        && matches!(
            finding.kind(),
            Kind::Captured
                | Kind::Unique
                | Kind::SameSoname
                | Kind::SharedRegistry
                | Kind::RuntimeCaptured
        )
}

fn images(inputs: &Inputs) -> Vec<&Image> {
    inputs.files.iter().map(|file| &*file.image).collect()
}
