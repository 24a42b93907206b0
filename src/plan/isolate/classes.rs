//! Dividing the places of one name into classes, each of which goes on binding within itself.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::Choices;
use super::copies::Copies;
use crate::edit::Fate;
use crate::plan::distributions::{Distributions, Owner};
use crate::plan::draft::{Draft, Provider};
use crate::plan::{Cause, Separation};
use crate::select::Choice;
use crate::world::{Namesakes, Place};

/// What sets a class apart from the others of its name. Each side has a tag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Side {
    pub owner: Owner,
    pub copy: u32,
}

#[derive(Default)]
pub(super) struct Class {
    pub definitions: Vec<Place>,
    pub imports: Vec<Import>,
}

pub(super) struct Import {
    pub place: Place,
    /// `None` for a plugin's import, which any definition of the class may answer.
    pub provider: Option<Place>,
}

/// The classes of one name.
#[derive(Default)]
pub(super) struct Division {
    pub classes: IndexMap<Side, Class, foldhash::fast::RandomState>,
    /// Imports that a file outside the set provides.
    pub from_outside: Vec<Place>,
    cause: Option<Cause>,
}

pub(super) struct Classes<'n, 'a> {
    pub namesakes: &'n Namesakes,
    /// One for each list of namesakes that has a selected place.
    pub divisions: Vec<Option<Division>>,
    /// The position of each place's list.
    positions: HashMap<Place, usize>,
    copies: Copies<'a>,
    distributions: Distributions,
}

impl<'n, 'a> Classes<'n, 'a> {
    pub fn new(draft: &Draft<'a>, namesakes: &'n Namesakes, choices: &Choices) -> Self {
        let mut positions = HashMap::default();
        for (position, places) in namesakes.lists.iter().enumerate() {
            positions.extend(places.iter().map(|&place| (place, position)));
        }
        Self {
            namesakes,
            divisions: namesakes.lists.iter().map(|_| None).collect(),
            positions,
            copies: Copies::new(draft, namesakes, choices),
            distributions: distributions(draft, namesakes),
        }
    }

    /// Divides the names that have been selected since the last call.
    pub fn divide_selected(&mut self, draft: &Draft<'a>, choices: &Choices) {
        for (position, places) in self.namesakes.lists.iter().enumerate() {
            if self.divisions[position].is_none()
                && places.iter().any(|&place| choices.of(place) != Choice::No)
            {
                self.divisions[position] = Some(self.divide(draft, places));
            }
        }
    }

    fn divide(&mut self, draft: &Draft<'a>, places: &[Place]) -> Division {
        let library = self.copies.library_of(draft, places);
        let leaders = self
            .distributions
            .leaders(draft, places.iter().map(|place| place.file));
        let mut side_of = |place: Place| Side {
            owner: leaders[&draft.file(place.file).member.distribution],
            copy: library.map_or(0, |library| self.copies.copy_of(draft, library, place.file)),
        };
        let mut division = Division::default();
        for &place in places.iter().filter(|&&place| !draft.is_import(place)) {
            division
                .classes
                .entry(side_of(place))
                .or_default()
                .definitions
                .push(place);
        }
        for &place in places.iter().filter(|&&place| draft.is_import(place)) {
            let provider = match draft.provider(place) {
                Provider::Member(definition) => Some(definition),
                Provider::Nobody => None,
                Provider::Outside(_) => {
                    division.from_outside.push(place);
                    continue;
                }
            };
            let own = division
                .classes
                .get_index_of(&side_of(provider.unwrap_or(place)));
            // A weak import can do without a definition, and must not get another copy's.
            let fallback = (!draft.symbol(place).is_vague()).then_some(0);
            match own
                .or(fallback)
                .and_then(|position| division.classes.get_index_mut(position))
            {
                Some((_, class)) => class.imports.push(Import { place, provider }),
                None => division.from_outside.push(place),
            }
        }
        let mut sides = division.classes.keys();
        if let Some(first) = sides.next()
            && division.classes.len() > 1
        {
            let copies = library.filter(|_| sides.any(|side| side.copy != first.copy));
            division.cause = Some(match copies {
                Some(library) => Cause::Copies(library.name(draft.catalogue)),
                None => Cause::Distributions,
            });
        }
        division
    }

    /// Whether another file has this name too.
    pub fn is_shared(&self, place: Place) -> bool {
        self.positions.contains_key(&place)
    }

    /// The position of a place's list of namesakes, and of its division.
    pub fn position(&self, place: Place) -> Option<usize> {
        self.positions.get(&place).copied()
    }

    /// The divisions, gathered by their causes. One whose places all stay as they are parts nothing.
    pub fn separations(&self, draft: &Draft) -> Vec<Separation> {
        let mut causes: IndexMap<&Cause, IndexMap<Side, Vec<Place>>> = IndexMap::new();
        for (division, places) in self.divisions.iter().zip(&self.namesakes.lists) {
            let is_edited = |place: &Place| {
                draft.file(place.file).edits.symbol(place.symbol).fate != Fate::Keep
            };
            if let Some(division) = division
                && let Some(cause) = &division.cause
                && places.iter().any(is_edited)
            {
                let sides = causes.entry(cause).or_default();
                for (&side, class) in &division.classes {
                    sides.entry(side).or_default().extend(class.places());
                }
            }
        }
        let separations = causes.into_iter().map(|(cause, sides)| Separation {
            cause: cause.clone(),
            sides: sides.into_values().collect(),
        });
        separations.collect()
    }
}

impl Class {
    pub fn places(&self) -> impl Iterator<Item = Place> {
        let imports = self.imports.iter().map(|import| import.place);
        self.definitions.iter().copied().chain(imports)
    }
}

/// Besides sharing a load, distributions work together through twins, and as a program and its plugin.
fn distributions(draft: &Draft, namesakes: &Namesakes) -> Distributions {
    let mut distributions = Distributions::new(draft);
    if draft
        .plan
        .files
        .iter()
        .all(|file| file.member.distribution.is_none())
    {
        return distributions;
    }
    for file in draft.ids() {
        distributions.join(draft, [file, draft.plan.library(file)].into_iter());
    }
    for places in &namesakes.lists {
        let (imports, definitions): (Vec<Place>, Vec<Place>) =
            places.iter().partition(|&&place| draft.is_import(place));
        let hosts = definitions.iter().map(|place| place.file);
        let Some(program) = hosts.clone().find(|&file| draft.image(file).is_program()) else {
            continue;
        };
        for import in imports {
            let distribution = draft.file(import.file).member.distribution;
            if hosts
                .clone()
                .all(|host| draft.file(host).member.distribution != distribution)
                && !draft.symbol(import).is_vague()
                && draft.provider(import) == Provider::Nobody
            {
                distributions.join(draft, [import.file, program].into_iter());
            }
        }
    }
    distributions
}
