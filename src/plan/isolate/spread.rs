//! Making the choices agree: within each class, and within each family of a file.
//!
//! A private library is selected whole, so its user may define the same name unselected. If only
//! one of them changed, each would have its own OpenTelemetry singleton. So the other goes along,
//! and takes its guard variable with it, which a third file may have too. Where it cannot go along,
//! the name is held: it stays public in all of them. Choices only ever move towards `Yes` and then
//! `Held`, so the spreading ends.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::Choices;
use super::classes::{Class, Classes, Division};
use crate::edit::FileId;
use crate::elf::{Image, Inode, Key, Symbol, Use};
use crate::name::{self, readable};
use crate::origin::{Overlap, Relation, is_strong_function};
use crate::plan::Place;
use crate::plan::draft::{Draft, Provider};
use crate::plan::remarks::Warning;
use crate::select::{Choice, Selector};

struct Spreading<'s, 'a> {
    draft: &'s Draft<'a>,
    choices: &'s mut Choices,
    changed: IndexSet<FileId>,
    /// Definitions that are held for the sake of an override.
    overrides: IndexMap<FileId, IndexSet<Place>>,
    /// By a member and the outside library whose functions it has.
    common_functions: HashMap<(FileId, Inode), usize>,
}

/// What an unselected definition does about a selected one of its class.
enum Answer {
    GoAlong,
    /// Each may have its own.
    Part,
    Hold,
    HoldAndWarn,
}

pub(super) fn settle<'a>(
    draft: &mut Draft<'a>,
    selector: &Selector,
    classes: &mut Classes<'_, 'a>,
    choices: &mut Choices,
) {
    let mut spreading = Spreading {
        draft,
        choices,
        changed: IndexSet::new(),
        overrides: IndexMap::new(),
        common_functions: HashMap::default(),
    };
    loop {
        classes.divide_selected(draft, spreading.choices);
        for division in classes.divisions.iter().flatten() {
            for class in division.classes.values() {
                spreading.within(class);
            }
            spreading.hold_overrides_of_outsiders(division);
        }
        if spreading.changed.is_empty() {
            break;
        }
        for file in std::mem::take(&mut spreading.changed) {
            selector.unite_companions(draft.image(file), &mut spreading.choices.0[file]);
        }
    }
    for (file, places) in spreading.overrides {
        let names = places
            .iter()
            .map(|&place| readable(draft.symbol(place).name))
            .collect();
        draft.warn(file, Warning::StaysPublic(names));
    }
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
        for other in unselected {
            match self.answer(other, &selected) {
                Answer::GoAlong => followers.push(other),
                Answer::Part => {}
                Answer::Hold => is_held = true,
                Answer::HoldAndWarn => {
                    is_held = true;
                    self.overrides
                        .entry(selected[0].file)
                        .or_default()
                        .insert(selected[0]);
                }
            }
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

    fn answer(&self, other: Place, selected: &[Place]) -> Answer {
        let draft = self.draft;
        let symbol = draft.symbol(other);
        if is_plain_std(draft, &symbol) {
            // Any `std::vector<int>::push_back` will do, but `make_shared` compares a tag's address.
            return if symbol.is_function() {
                Answer::Part
            } else {
                Answer::Hold
            };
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
            Answer::HoldAndWarn
        }
    }

    /// libmid.so takes `f` from a library outside the set, but from libtop.so when that loads it.
    /// Under a new name it would no longer load alone, so libtop.so's `f` is held.
    fn hold_overrides_of_outsiders(&mut self, division: &Division) {
        let draft = self.draft;
        let mut definitions = division
            .classes
            .values()
            .flat_map(|class| &class.definitions);
        if division.from_outside.is_empty()
            || !definitions.any(|&place| self.choices.of(place) == Choice::Yes)
        {
            return;
        }
        for &import in &division.from_outside {
            let symbol = draft.symbol(import);
            let Provider::Outside(outsider) = draft.provider(import) else {
                continue;
            };
            if self.choices.of(import) == Choice::Yes || is_plain_std(draft, &symbol) {
                continue;
            }
            let outsider = draft.survey.process(outsider).image(outsider.object);
            for definition in providers_in_any_load(draft, import) {
                if self.choices.of(definition) == Choice::Yes
                    && !self.has_own_copy(definition, outsider)
                {
                    self.set(definition, Choice::Held);
                    self.overrides
                        .entry(definition.file)
                        .or_default()
                        .insert(definition);
                }
            }
        }
    }

    /// A static zlib that captures the calls meant for libz.so is what `hide` is there to end.
    fn has_own_copy(&mut self, definition: Place, outsider: &Image) -> bool {
        let draft = self.draft;
        let known = self
            .common_functions
            .entry((definition.file, outsider.file.inode()));
        let functions = *known.or_insert_with(|| {
            let strong = draft
                .image(definition.file)
                .exports()
                .filter(is_strong_function);
            strong
                .filter(|symbol| outsider.defines(&Key::new(symbol.name)))
                .count()
        });
        let overlap = Overlap {
            functions,
            is_known_library: draft
                .catalogue
                .marks()
                .classify(&draft.symbol(definition))
                .is_some(),
            relation: Relation::Strangers,
        };
        overlap.shows_separate_copies()
    }
}

fn is_plain_std(draft: &Draft, symbol: &Symbol) -> bool {
    draft.catalogue.is_plain_runtime(symbol) && name::first_own_type(symbol.name).is_none()
}

/// The members that answer an import in the loads that have its file.
fn providers_in_any_load(draft: &Draft, import: Place) -> IndexSet<Place> {
    let mut providers = IndexSet::new();
    let usage = if draft.symbol(import).is_defined() {
        Use::Copy
    } else {
        Use::Call
    };
    let distribution = draft.file(import.file).member.distribution;
    for &home in draft.survey.sightings(draft.image(import.file)) {
        let process = draft.survey.process(home);
        if let Some(found) = process.bind(home.object, import.symbol, usage)
            && let Some(file) = draft
                .plan
                .file_of(process.image(found.object), distribution)
        {
            providers.insert(Place {
                file,
                symbol: found.symbol,
            });
        }
    }
    providers
}
