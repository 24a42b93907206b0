//! What the selectors say of each symbol, before the files are held against each other.

use foldhash::HashMap;
use oxc_index::{IndexVec, index_vec};
use rayon::prelude::*;

use crate::edit::{Fate, FileId};
use crate::elf::{Inode, SymbolId};
use crate::loader::ObjectId;
use crate::plan::draft::Draft;
use crate::select::{Choice, Extent, Selector};
use crate::world::{LoadId, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::plan) enum Verb {
    Hide,
    Rename,
}

/// What the selectors say of each symbol of each file.
pub(in crate::plan) struct Choices(pub IndexVec<FileId, IndexVec<SymbolId, Choice>>);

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

    pub fn set(&mut self, place: Place, choice: Choice) {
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
    let is_whole = plan.private && !draft.settled.contains(&file);
    let only_follows =
        draft.only_follows(file) && draft.request.fuses() || draft.is_passed_over(file);
    if only_follows && !is_whole {
        return index_vec![Choice::No; draft.image(file).symbol_count()];
    }
    let extent = if is_whole {
        Extent::Whole
    } else if draft.only_follows(file) {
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
    let public = public.map(|&object| process.image(object));
    let mut choices = selector.choose(draft.image(file), public, extent);
    // What an earlier edit of a recipe has hidden is no longer there to be selected.
    if plan.edits.reorders() {
        for (symbol, choice) in choices.iter_mut_enumerated() {
            if plan.edits.symbol(symbol).fate == Fate::Hide {
                *choice = Choice::No;
            }
        }
    }
    choices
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
