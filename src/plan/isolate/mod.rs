//! `hide` and `rename`: from a selection to each symbol's fate.
//!
//! The loader gives all the files that have a name one definition of it. So those files form a
//! *class*, and a class changes as one: it is renamed with a tag, or hidden if it is a single
//! library's own. A name has several classes only where the files hold separate copies of a
//! library (`copies`), or belong to distributions that never work together.

mod bind;
mod choices;
mod classes;
mod copies;
mod fates;
mod imports;
mod needed;
mod node;
mod private;
mod spread;
mod tag;

pub(super) use choices::{Choices, Verb};
pub(super) use fates::keep_loaded;
pub(super) use private::gather as gather_private;

use std::sync::Arc;

use super::draft::Draft;
use super::remarks::{Problem, Warning};
use super::{Isolation, SonameChange, linkage, twins};
use crate::edit::{Edits, Fate, FileId};
use crate::error::Result;
use crate::select::Selector;
use crate::world::Namesakes;
use classes::Classes;
use needed::Needed;

pub(super) fn run(draft: &mut Draft, options: &Isolation, verb: Verb) -> Result<()> {
    let selector = Selector::new(&options.select, draft.catalogue)?;
    draft.plan.notes.extend(selector.notes.iter().cloned());

    let done_before = Done::of(draft);

    // The selectors are tried on each file alone.
    twins::find(draft);
    let mut choices = Choices::new(draft, &selector);
    tag::pass_over_tagged(draft, options, verb, &mut choices);
    let images: Vec<_> = (draft
        .plan
        .files
        .iter()
        .map(|file| Arc::clone(&file.member.image)))
    .collect();
    let (needed, namesakes) = rayon::join(
        || Needed::of(draft, &selector, &choices),
        || Namesakes::of(&images.iter().map(Arc::as_ref).collect()),
    );

    // What must stay exported is spared, held, or marked for an alias.
    let mut aliased = needed.keep(draft, &selector, &namesakes, &mut choices);

    // A new SONAME parts twins, so it is settled before anyone asks who shares what.
    if options.soname_suffix.is_none() {
        let may_privatise = verb == Verb::Hide && !options.no_follow;
        private::guard_common_sonames(draft, &namesakes, &choices, may_privatise);
    }

    // Then the choices are made to agree within each class, and each class gets its fate.
    let mut classes = Classes::new(draft, &namesakes, &choices);
    spread::settle(draft, &selector, &mut classes, &mut choices, &mut aliased);
    let mut sides = fates::assign(draft, &classes, &choices, &aliased, verb)?;
    imports::settle_outside(draft, options, &classes, &choices, &mut sides)?;
    refuse_if_idle(draft, options, &selector, &done_before)?;
    let suffixes = tag::apply(draft, options, &sides);
    let separations = classes.separations(draft);
    draft.plan.separations.extend(separations);

    // What stays exported is kept from capture where that splits nothing.
    bind::spared(draft, &selector, &classes, &choices, &needed.looked_up);
    bind::entry_points(draft, &classes);
    if options.bind_self {
        bind::functions(draft, &classes);
    }

    if let Some(suffix) = &options.soname_suffix {
        linkage::set_sonames(draft, &SonameChange::Suffix(suffix.clone()), &options.only)?;
    }
    linkage::name_private(draft, &suffixes);
    if let Some(node) = &options.node {
        node::put_under(draft, node, &namesakes, &choices, verb)?;
    }
    for file in draft.ids() {
        draft.edits(file).keep_names |= options.keep_names;
        warn_if_emptied(draft, file);
        draft
            .settled
            .extend(draft.file(file).private.then_some(file));
    }
    Ok(())
}

/// What a recipe's earlier edits have done. This one may hide just the symbol that they gave a version.
struct Done {
    edits: Vec<Edits>,
    lists_of_kept: usize,
}

impl Done {
    fn of(draft: &Draft) -> Self {
        Self {
            edits: draft
                .plan
                .files
                .iter()
                .map(|file| file.edits.clone())
                .collect(),
            lists_of_kept: draft.plan.kept.len(),
        }
    }

    fn has_grown(&self, draft: &Draft) -> bool {
        let mut files = draft.plan.files.iter().zip(&self.edits);
        draft.plan.kept.len() > self.lists_of_kept
            || files.any(|(file, old)| !file.edits.has_same_symbols(old))
    }
}

fn refuse_if_idle(
    draft: &mut Draft,
    options: &Isolation,
    selector: &Selector,
    done_before: &Done,
) -> Result<()> {
    let images = draft.images();
    let binds_only = options.bind_self && !options.select.has_selector();
    let is_new_copy = |file: FileId| draft.file(file).private && !draft.settled.contains(&file);
    if binds_only || done_before.has_grown(draft) || draft.ids().any(is_new_copy) {
        if !draft.is_repeated() {
            let idle = selector.idle_arguments(&images.raw);
            draft.plan.warnings.extend(idle);
        }
        return Ok(());
    }
    draft.nothing_selected(Problem::NoSymbol(selector.explain_nothing(&images.raw)))
}

fn warn_if_emptied(draft: &mut Draft, file: FileId) {
    let image = draft.image(file);
    let plan = draft.file(file);
    if plan.private || image.is_program() || !plan.edits.reorders() {
        return;
    }
    let mut fates = image
        .exports()
        .map(|symbol| plan.edits.symbol(symbol.index).fate)
        .peekable();
    if fates.peek().is_some() && fates.all(|fate| fate == Fate::Hide) {
        draft.warn(file, Warning::NoExportLeft);
    }
}
