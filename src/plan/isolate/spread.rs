//! Making the choices agree: within each class, and within each family of a file.
//!
//! A private library is selected whole, so its user may define the same name unselected. If only
//! one of them changed, each would have its own OpenTelemetry singleton. So the other goes along,
//! and takes its guard variable with it, which a third file may have too. Where it cannot go along,
//! the name stays public in all of them: as an alias if it can, or else it is held. Choices only ever
//! move towards `Yes` and then `Held`, so the spreading ends.

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use super::classes::{Class, Classes};
use super::{Choices, needed};
use crate::edit::{Fate, FileId};
use crate::paths;
use crate::plan::draft::Draft;
use crate::plan::{Keeper, kept};
use crate::select::{Choice, Selector};
use crate::text::file_name;
use crate::world::{Member, Place};

struct Spreading<'s, 'a> {
    draft: &'s Draft<'a>,
    choices: &'s mut Choices,
    aliased: &'s mut HashSet<Place>,
    changed: IndexSet<FileId>,
    /// Definitions that stay public for the sake of an override, each with the other file.
    overrides: IndexMap<Place, FileId>,
}

/// What an unselected definition does about a selected one of its class.
enum Answer {
    GoAlong,
    /// Each may have its own.
    Part,
    Hold,
    /// It is its file's own API.
    KeepName,
}

pub(super) fn settle<'a>(
    draft: &mut Draft<'a>,
    selector: &Selector,
    classes: &mut Classes<'_, 'a>,
    choices: &mut Choices,
    aliased: &mut HashSet<Place>,
) {
    let mut spreading = Spreading {
        draft,
        choices,
        aliased,
        changed: IndexSet::new(),
        overrides: IndexMap::new(),
    };
    loop {
        classes.divide_selected(draft, spreading.choices);
        for division in classes.divisions.iter().flatten() {
            for class in division.classes.values() {
                spreading.within(class);
            }
        }
        if spreading.changed.is_empty() {
            break;
        }
        for file in std::mem::take(&mut spreading.changed) {
            selector.unite_companions(draft.image(file), &mut spreading.choices.0[file]);
        }
    }
    let overrides = spreading.overrides.into_iter();
    let kept = overrides.map(|(place, other)| (place, Keeper::Sharer(draft.label(other))));
    kept::list(draft, kept.collect());
}

impl Spreading<'_, '_> {
    fn set(&mut self, place: Place, choice: Choice) {
        self.choices.set(place, choice);
        self.changed.insert(place.file);
    }

    fn within(&mut self, class: &Class) {
        let with = |wanted: Choice| -> Vec<Place> {
            let definitions = class.definitions.iter().copied();
            definitions
                .filter(|&place| self.choices.of(place) == wanted)
                .collect()
        };
        let selected = with(Choice::Yes);
        if selected.is_empty() || selected.len() == class.definitions.len() {
            return;
        }
        let unselected = with(Choice::No);
        let mut is_held = selected.len() + unselected.len() < class.definitions.len();
        let mut followers = Vec::new();
        let mut keeps_name = false;
        for other in unselected {
            match self.answer(other, &selected) {
                Answer::GoAlong => followers.push(other),
                Answer::Part => {}
                Answer::Hold => is_held = true,
                Answer::KeepName => {
                    self.overrides.insert(selected[0], other.file);
                    is_held |= !self.allows_alias(class, other);
                    keeps_name = true;
                    followers.push(other);
                }
            }
        }
        if keeps_name && !is_held {
            self.aliased.extend(&class.definitions);
        }
        let (places, choice) = if is_held {
            (selected, Choice::Held)
        } else {
            (followers, Choice::Yes)
        };
        for place in places {
            self.set(place, choice);
        }
    }

    /// netCDF's plugins define `H5Z_DEFLATE` as HDF5 does. Were the name held, a private HDF5
    /// would run a stranger's filter. But a library that a program may link to must go on seeing that program's
    /// override or copy, so its own references keep the plain name.
    fn allows_alias(&self, class: &Class, api: Place) -> bool {
        let (draft, symbol) = (self.draft, self.draft.symbol(api));
        let Member { image, path, .. } = &draft.file(api.file).member;
        let may_be_linked = file_name(path).starts_with(b"lib")
            && path
                .ancestors()
                .skip(1)
                .all(|it| paths::python_package(it).is_none());
        if may_be_linked && draft.uses(api.file).has_any(api.symbol) {
            return false;
        }
        // An import that its own libraries do not answer may be meant for that API, or for any program's.
        let may_be_a_strangers =
            |place| draft.is_import(place) && draft.definition(place, symbol.name).is_none();
        !draft.catalogue.is_left_alone(symbol.name)
            && !draft.catalogue.is_runtime_library(image)
            && class
                .places()
                .all(|place| needed::allows_alias(draft, place) && !may_be_a_strangers(place))
    }

    fn answer(&self, other: Place, selected: &[Place]) -> Answer {
        let draft = self.draft;
        let symbol = draft.symbol(other);
        // An earlier edit of a recipe has seen to it.
        if draft.file(other.file).edits.symbol(other.symbol).fate == Fate::Hide {
            return Answer::Part;
        }
        if draft.catalogue.is_plain_std(&symbol) {
            // Any `std::vector<int>::push_back` will do, but `make_shared` compares a tag's address.
            return if symbol.is_function() {
                Answer::Part
            } else {
                Answer::Hold
            };
        }
        // As from an excluded file. If the two must share the name, the comparison holds it.
        if draft.is_passed_over(other.file) {
            return Answer::Part;
        }
        let image = draft.image(other.file);
        // libbsd keeps `MD5Data@LIBBSD_0.0` for old programs, and it never met libmd's
        // `MD5Data@LIBMD_0.0`.
        if let Some(node) = image
            .version(symbol.versym)
            .node()
            .filter(|_| symbol.is_function())
        {
            let node_of = |place: &Place| {
                draft
                    .image(place.file)
                    .version(draft.symbol(*place).versym)
                    .node()
            };
            if selected
                .iter()
                .all(|place| node_of(place).is_some_and(|theirs| theirs != node))
            {
                return Answer::Part;
            }
        }
        let is_twin = selected
            .iter()
            .any(|place| draft.plan.library(place.file) == draft.plan.library(other.file));
        // Link-time optimisation leaves inline code strong, so a C++ name counts as inline. A strong
        // C name is the file's own API.
        let is_inline = symbol.is_vague() || symbol.name.starts_with(b"_Z");
        let may_change = !draft.catalogue.is_left_alone(symbol.name)
            && !draft.catalogue.is_runtime_library(image);
        if is_twin || is_inline && may_change {
            Answer::GoAlong
        } else {
            Answer::KeepName
        }
    }
}
