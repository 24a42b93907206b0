//! Each class is hidden, renamed, or left as it is.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::classes::{Class, Classes, Division, Side};
use super::{Choices, Verb};
use crate::edit::{Bind, Fate, FileId, TagId, Tags};
use crate::error::Result;
use crate::name::readable;
use crate::plan::draft::Draft;
use crate::plan::remarks::Problem;
use crate::select::Choice;
use crate::world::Place;

/// The sides that have renamed symbols. A `TagId` is a position in this list.
pub(super) struct Sides {
    pub all: IndexSet<Side>,
    /// The tags of a recipe's earlier edits, which come before these.
    pub earlier: Arc<Tags>,
}

impl Sides {
    fn tag(&mut self, side: Side) -> TagId {
        TagId::new(self.earlier.len() + self.all.insert_full(side).0)
    }

    /// For a name that one file has alone.
    pub fn rename_alone(&mut self, draft: &Draft, file: FileId) -> Fate {
        let owner = draft.file(draft.plan.library(file)).member.distribution;
        Fate::Rename(self.tag(Side { owner, copy: 0 }))
    }
}

pub(super) fn assign(
    draft: &mut Draft,
    classes: &Classes,
    choices: &Choices,
    aliased: &HashSet<Place>,
    verb: Verb,
) -> Result<Sides> {
    let first = draft.plan.files.first();
    let mut sides = Sides {
        all: IndexSet::new(),
        earlier: first
            .map(|file| Arc::clone(&file.edits.tags))
            .unwrap_or_default(),
    };
    for file in draft.ids() {
        let mut alone: Vec<Place> = choices.with(file, Choice::Yes).collect();
        alone.retain(|&place| !classes.is_shared(place) && !draft.is_import(place));
        if !alone.is_empty() {
            let fate = if verb == Verb::Hide {
                Fate::Hide
            } else {
                sides.rename_alone(draft, file)
            };
            set_fate(draft, &alone, fate);
        }
    }
    let mut ambiguous = IndexMap::new();
    for division in classes.divisions.iter().flatten() {
        for (&side, class) in &division.classes {
            let places = changing(class, choices);
            if places.is_empty() {
                continue;
            }
            let (with_alias, others): (Vec<Place>, Vec<Place>) =
                places.iter().partition(|it| aliased.contains(it));
            if verb == Verb::Hide && with_alias.is_empty() && !binds_between_files(draft, &places) {
                set_fate(draft, &places, Fate::Hide);
            } else {
                let tag = sides.tag(side);
                set_fate(draft, &others, Fate::Rename(tag));
                set_fate(draft, &with_alias, Fate::RenameWithAlias(tag));
            }
            for import in ambiguous_imports(draft, division, side) {
                ambiguous.entry(import.file).or_insert(import);
            }
        }
    }
    for (file, import) in ambiguous {
        let name = readable(draft.symbol(import).name);
        draft.refuse(file, Problem::SeveralHosts(name))?;
    }
    Ok(sides)
}

pub(super) fn set_fate(draft: &mut Draft, places: &[Place], fate: Fate) {
    for place in places.iter().rev() {
        draft.edits(place.file).symbol_mut(place.symbol).fate = fate;
    }
}

/// The selected definitions of a class, and the imports that they answer.
fn changing(class: &Class, choices: &Choices) -> Vec<Place> {
    let mut places = class.definitions.clone();
    places.retain(|&place| choices.of(place) == Choice::Yes);
    let has_host = !places.is_empty();
    for import in &class.imports {
        if import
            .provider
            .map_or(has_host, |provider| choices.of(provider) == Choice::Yes)
        {
            places.push(import.place);
        }
    }
    places
}

/// Whether a process can have a reference among these places that another file answers.
pub(super) fn binds_between_files(draft: &Draft, places: &[Place]) -> bool {
    if places.iter().any(|&place| draft.is_import(place)) {
        return true;
    }
    let library = draft.plan.library(places[0].file);
    let is_one_library = places
        .iter()
        .all(|place| draft.plan.library(place.file) == library);
    let is_all_programs = places
        .iter()
        .all(|place| draft.image(place.file).is_program());
    !is_one_library
        && !is_all_programs
        && places
            .iter()
            .any(|place| draft.uses(place.file).has_any(place.symbol))
}

/// The imports of plugins that go with this side, though another copy of the library would do too.
fn ambiguous_imports(draft: &Draft, division: &Division, side: Side) -> Vec<Place> {
    let imports = division.classes[&side].imports.iter();
    let hostless = imports
        .filter(|import| import.provider.is_none())
        .map(|import| import.place);
    let mut ambiguous: Vec<Place> = hostless
        .filter(|&place| !draft.symbol(place).is_vague())
        .collect();
    ambiguous.retain(|place| {
        let owner = draft.file(place.file).member.distribution;
        let mut others = division.classes.keys().filter(|&&other| other != side);
        others.any(|other| other.owner == side.owner || owner != side.owner)
    });
    ambiguous
}

/// The loader never unloads a library once a lookup has returned one of its UNIQUE symbols, and
/// code relies on that: a thread's destructor may run after `dlclose`. DF_1_NODELETE takes over.
pub(in crate::plan) fn keep_loaded(draft: &mut Draft) {
    for file in draft.ids() {
        let image = draft.image(file);
        let edits = &draft.file(file).edits;
        if image.is_program() || !edits.touches_symbols() {
            continue;
        }
        let unique = image
            .unnamed_symbols()
            .filter(|symbol| symbol.is_unique() && symbol.is_defined());
        let (lost, kept): (Vec<_>, Vec<_>) =
            unique.map(|symbol| symbol.index).partition(|&symbol| {
                let edit = edits.symbol(symbol);
                edit.fate == Fate::Hide || edit.weaken || edit.bind == Bind::All
            });
        // One that stays may be another library's too, and then pins only that.
        let loses_a_pin = !lost.is_empty()
            && (kept.is_empty() || lost.iter().any(|&symbol| draft.uses(file).has_any(symbol)));
        draft.edits(file).stays_loaded |= loses_a_pin;
    }
}
