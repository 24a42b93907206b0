//! `hide` and `rename`: from a selection to each symbol's fate.
//!
//! The loader gives all the files that have a name one definition of it. So those files form a
//! *class*, and a class changes as one: it is renamed with a tag, or hidden if it is a single
//! library's own. A name has several classes only where the files hold separate copies of a
//! library (`copies`), or belong to distributions that never work together.

mod bind;
mod classes;
mod copies;
mod fates;
mod imports;
mod node;
mod private;
mod spread;
mod tag;

pub(super) use fates::keep_loaded;
pub(super) use private::gather as gather_private;

use std::collections::BTreeSet;

use foldhash::HashMap;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use super::draft::Draft;
use super::remarks::{Problem, Warning};
use super::{Isolation, SonameChange, kept, linkage, twins};
use crate::edit::{Fate, FileId};
use crate::elf::{Inode, SymbolId};
use crate::error::Result;
use crate::loader::ObjectId;
use crate::select::{Choice, Extent, Naming, Selector};
use crate::world::{LoadId, Namesakes, Place};
use classes::Classes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Hide,
    Rename,
}

/// What the selectors say of each symbol of each file.
pub(super) struct Choices(pub IndexVec<FileId, IndexVec<SymbolId, Choice>>);

impl Choices {
    pub fn new(draft: &Draft, selector: &Selector) -> Self {
        let runtimes = runtimes(draft);
        let files: Vec<FileId> = draft.ids().collect();
        let choices = files
            .into_par_iter()
            .map(|file| choose(draft, selector, &runtimes, file));
        Self(IndexVec::from_vec(choices.collect()))
    }

    pub fn of(&self, place: Place) -> Choice {
        self.0[place.file][place.symbol]
    }

    fn set(&mut self, place: Place, choice: Choice) {
        self.0[place.file][place.symbol] = choice;
    }

    /// The places of one file that have this choice.
    pub fn with(&self, file: FileId, wanted: Choice) -> impl Iterator<Item = Place> {
        let choices = self.0[file].iter_enumerated();
        let matching = choices.filter(move |&(_, &choice)| choice == wanted);
        matching.map(move |(symbol, _)| Place { file, symbol })
    }
}

fn choose(
    draft: &Draft,
    selector: &Selector,
    runtimes: &IndexVec<LoadId, Vec<ObjectId>>,
    file: FileId,
) -> IndexVec<SymbolId, Choice> {
    let plan = draft.file(file);
    if plan.member.is_brought_in && draft.request.fuses() && !plan.private {
        return index_vec![Choice::No; draft.image(file).symbol_count()];
    }
    let extent = if plan.private {
        Extent::Whole
    } else if plan.member.is_brought_in {
        Extent::Named
    } else {
        Extent::AsAsked
    };
    let process = draft.process(file);
    let is_public = |&&object: &&ObjectId| {
        draft
            .file_at(file, object)
            .is_none_or(|other| !draft.file(other).private)
    };
    let public = runtimes[draft.home(file).load].iter().filter(is_public);
    selector.choose(
        draft.image(file),
        public.map(|&object| process.image(object)),
        extent,
    )
}

/// The C and C++ runtime libraries of each load.
fn runtimes(draft: &Draft) -> IndexVec<LoadId, Vec<ObjectId>> {
    let mut known: HashMap<Inode, bool> = HashMap::default();
    let mut runtimes = IndexVec::new();
    for load in &draft.world.loads {
        let mut objects: Vec<ObjectId> = load.process.objects.indices().collect();
        objects.retain(|&object| {
            let image = load.process.image(object);
            *known
                .entry(image.file.inode())
                .or_insert_with(|| draft.catalogue.is_runtime_library(image))
        });
        runtimes.push(objects);
    }
    runtimes
}

pub(super) fn run(draft: &mut Draft, options: &Isolation, verb: Verb) -> Result<()> {
    let selector = Selector::new(&options.select, draft.catalogue)?;
    draft.plan.notes.extend(selector.notes.iter().cloned());

    // The selectors are tried on each file alone.
    twins::find(draft);
    let mut choices = Choices::new(draft, &selector);
    tag::pass_over_tagged(draft, options, verb, &mut choices);
    keep_what_is_needed(draft, &selector, &mut choices);

    // A new SONAME parts twins, so it is settled before anyone asks who shares what.
    let namesakes = Namesakes::of(&draft.images());
    if options.soname_suffix.is_none() {
        let may_privatise = verb == Verb::Hide && !options.no_follow;
        private::guard_common_sonames(draft, &namesakes, &choices, may_privatise);
    }

    // Then the choices are made to agree within each class, and each class gets its fate.
    let mut classes = Classes::new(draft, &namesakes, &choices);
    spread::settle(draft, &selector, &mut classes, &mut choices);
    let mut sides = fates::assign(draft, &classes, &choices, verb)?;
    imports::settle_outside(draft, options, &classes, &choices, &mut sides)?;
    refuse_if_idle(draft, options, &selector)?;
    let suffixes = tag::apply(draft, options, &sides);
    draft.plan.separations = classes.separations(draft);

    // What stays exported is kept from capture where that splits nothing.
    bind::spared(draft, &selector, &classes, &choices);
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
        draft.edits(file).keep_names = options.keep_names;
        warn_if_emptied(draft, file);
    }
    Ok(())
}

/// Spares what may be looked up, and holds what a file outside the set shares. A name that is given
/// exactly is neither: that is how a user overrules a guess.
fn keep_what_is_needed(draft: &mut Draft, selector: &Selector, choices: &mut Choices) {
    let mut at_stake = IndexVec::new();
    let mut unnamed = Vec::new();
    for file in draft.ids() {
        let mut symbols = Vec::new();
        for place in choices.with(file, Choice::Yes) {
            let naming = selector.naming(draft.image(file), place.symbol);
            if naming != Naming::Broad {
                draft.plan.spell_out(draft.symbol(place).name);
            }
            if !draft.is_import(place) {
                symbols.extend((naming != Naming::Exact).then_some(place.symbol));
                unnamed.extend((naming == Naming::Broad).then_some(place));
            }
        }
        at_stake.push(symbols);
    }
    let spared = kept::looked_up(draft, at_stake);
    let held = kept::shared(draft, unnamed.into_iter());
    let mut changed = BTreeSet::new();
    for (places, choice) in [(spared, Choice::Spared), (held, Choice::Held)] {
        for place in places {
            choices.set(place, choice);
            changed.insert(place.file);
        }
    }
    for file in changed {
        selector.unite_companions(draft.image(file), &mut choices.0[file]);
    }
}

fn refuse_if_idle(draft: &mut Draft, options: &Isolation, selector: &Selector) -> Result<()> {
    let images = draft.images();
    let binds_only = options.bind_self && !options.select.has_selector();
    let mut files = draft.plan.files.iter();
    let keeps_all = !draft.plan.kept.is_empty();
    if binds_only || keeps_all || files.any(|file| file.private || file.edits.touches_symbols()) {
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
