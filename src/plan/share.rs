//! Which files share a selected name, and so must keep sharing it under a tag.
//!
//! An import shares the name with its provider. Files that each define it share it too, since the loader gave
//! them one definition: that is how an inline function's static variable stays one. The exception is two files
//! that each hold their own copy of a whole library. They define the same strong names, and letting them share
//! the vague ones would leave half of each copy calling the other.

use foldhash::HashMap;
use indexmap::IndexMap;
use oxc_index::IndexVec;

use super::draft::Draft;
use super::twins;
use crate::elf::{Symbol, SymbolId};
use crate::name;
use crate::origin::{OriginId, WHOLE_COPY, has_vague_linkage};
use crate::select::Choice;

/// A symbol of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub file: usize,
    pub symbol: SymbolId,
}

#[derive(Default)]
pub(super) struct Sharing {
    /// Selected definitions that no other file uses.
    pub lone: Vec<Place>,
    /// Uses of names that must change together, each with the number of its copy.
    pub shared: Vec<(Place, u16)>,
    /// UNIQUE definitions that a dependency of their file has too. As WEAK ones, two users opened with RTLD_LOCAL
    /// would each take their own, so they become imports.
    pub deferred: Vec<Place>,
    /// Selected imports that no member provides.
    pub outside: Vec<Place>,
    /// Definitions of a private library that its user overrides, and that must stay public for that.
    pub overridden: Vec<Place>,
    /// Imports that any of several libraries may provide, and that only the first will.
    pub ambiguous: Vec<Place>,
}

/// Two files, and the origin of which each holds its own copy.
type Rivals = foldhash::HashSet<(usize, usize, Option<OriginId>)>;

struct Analysis<'d, 'a> {
    draft: &'d Draft<'a>,
    choices: &'d [IndexVec<SymbolId, Choice>],
    /// For each file, the first of its twins.
    library: Vec<usize>,
}

pub(super) fn analyse(draft: &Draft, choices: &[IndexVec<SymbolId, Choice>]) -> Sharing {
    let analysis = Analysis {
        draft,
        choices,
        library: twins::firsts(draft),
    };
    let mut sharing = Sharing::default();
    let names = analysis.contested_names();
    let rivals = analysis.rivals(&names);
    let mut contested: Vec<IndexVec<SymbolId, bool>> = choices
        .iter()
        .map(|file| oxc_index::index_vec![false; file.len()])
        .collect();
    for places in names.values() {
        places
            .iter()
            .for_each(|place| contested[place.file][place.symbol] = true);
        analysis.settle(places, &rivals, &mut sharing);
    }
    for place in analysis
        .selected()
        .filter(|place| !contested[place.file][place.symbol])
    {
        if analysis.is_import(place) {
            &mut sharing.outside
        } else {
            &mut sharing.lone
        }
        .push(place);
    }
    sharing
}

impl<'d> Analysis<'d, '_> {
    fn symbol(&self, place: Place) -> Symbol<'d> {
        self.draft.image(place.file).symbol(place.symbol)
    }

    fn is_selected(&self, place: Place) -> bool {
        self.choices[place.file][place.symbol] == Choice::Yes
    }

    fn selected(&self) -> impl Iterator<Item = Place> {
        let all = self
            .choices
            .iter()
            .enumerate()
            .flat_map(|(file, all)| all.indices().map(move |symbol| Place { file, symbol }));
        all.filter(|&place| self.is_selected(place))
    }

    fn is_import(&self, place: Place) -> bool {
        let image = self.draft.image(place.file);
        !image.unnamed_symbol(place.symbol).is_defined()
            || image.is_program() && self.draft.views[place.file].import(place.symbol).is_some()
    }

    /// Every use of each selected name that several files of one machine have.
    fn contested_names(
        &self,
    ) -> IndexMap<(&'d str, &'d [u8]), Vec<Place>, foldhash::fast::RandomState> {
        let (draft, mut names) = (self.draft, IndexMap::default());
        // The largest file only probes the others' names, so a small user of a huge library costs little.
        let largest = (0..draft.files.len())
            .max_by_key(|&file| draft.image(file).symbol_count())
            .unwrap_or(0);
        let mut first: HashMap<_, (Place, Vec<Place>)> = HashMap::default();
        let mut order = Vec::new();
        for file in (0..draft.files.len())
            .filter(|&file| file != largest)
            .chain((draft.files.len() > 1).then_some(largest))
        {
            let image = draft.image(file);
            for symbol in image
                .symbols_by_name()
                .filter(|symbol| image.is_linkable(symbol))
            {
                let (key, place) = (
                    (image.machine.name, symbol.name),
                    Place {
                        file,
                        symbol: symbol.index,
                    },
                );
                if let Some((_, others)) = first.get_mut(&key) {
                    order.extend(others.is_empty().then_some(key));
                    others.push(place);
                } else if file != largest {
                    first.insert(key, (place, Vec::new()));
                }
            }
        }
        for key in order {
            let Some((place, mut places)) = first.remove(&key) else {
                continue;
            };
            places.push(place);
            places.sort_by_key(|place| (place.file, place.symbol));
            if places.iter().any(|&place| self.is_selected(place)) {
                names.insert(key, places);
            }
        }
        names
    }

    fn origin(&self, place: Place) -> Option<OriginId> {
        self.draft
            .catalogue
            .marks()
            .classify(&self.symbol(place))
            .map(|class| class.origin)
    }

    fn are_one(&self, a: Place, b: Place) -> bool {
        self.library[a.file] == self.library[b.file]
    }

    fn is_strong(&self, place: Place) -> bool {
        self.is_selected(place) && !self.is_import(place) && !has_vague_linkage(&self.symbol(place))
    }

    /// Two files are rivals if at least half of the smaller one's strong names are the other's too.
    fn rivals<K, S>(&self, names: &IndexMap<K, Vec<Place>, S>) -> Rivals {
        let mut common: HashMap<(usize, usize, Option<OriginId>), usize> = HashMap::default();
        for places in names.values() {
            let strong: Vec<Place> = places
                .iter()
                .copied()
                .filter(|&place| self.is_strong(place))
                .collect();
            for (position, a) in strong.iter().enumerate().skip(1) {
                let origin = self.origin(*a);
                for b in strong[..position].iter().filter(|b| !self.are_one(*a, **b)) {
                    *common.entry((b.file, a.file, origin)).or_default() += 1;
                }
            }
        }
        let mut totals: HashMap<(usize, Option<OriginId>), usize> = HashMap::default();
        for place in self
            .selected()
            .take_while(|_| !common.is_empty())
            .filter(|&place| self.is_strong(place))
        {
            *totals.entry((place.file, self.origin(place))).or_default() += 1;
        }
        let is_copy = |&((a, b, origin), shared): &((usize, usize, Option<OriginId>), usize)| {
            let total = |file| totals.get(&(file, origin)).copied().unwrap_or(0);
            // A program that defines a few of a library's functions overrides them on purpose. So may a library.
            let may_override = |user: usize, library: usize| {
                self.draft.image(user).is_program()
                    || origin.is_none() && self.draft.needs(user, library)
            };
            let overrides = shared < WHOLE_COPY && (may_override(a, b) || may_override(b, a));
            2 * shared >= total(a).min(total(b)) && !overrides
        };
        let mut rivals: Rivals = common
            .into_iter()
            .filter(is_copy)
            .map(|row| row.0)
            .collect();
        // What has no origin of its own goes with the copies that the two files hold.
        rivals.extend(rivals.clone().into_iter().map(|(a, b, _)| (a, b, None)));
        rivals
    }

    /// Divides the uses of one name into copies, and gives each copy its fate.
    fn settle(&self, places: &[Place], rivals: &Rivals, sharing: &mut Sharing) {
        let (imports, definitions): (Vec<Place>, Vec<Place>) =
            places.iter().partition(|&&place| self.is_import(place));
        let mut copies = self.divide(&self.changing(&definitions, sharing), rivals);
        for import in imports {
            self.attach(import, &mut copies, sharing);
        }
        let mut number = 0;
        for copy in copies {
            if copy
                .iter()
                .all(|&place| self.are_one(place, copy[0]) && !self.is_import(place))
            {
                sharing.lone.extend(copy);
            } else {
                sharing.deferred.extend(self.deferring(&copy));
                sharing
                    .shared
                    .extend(copy.into_iter().map(|place| (place, number)));
                number += 1;
            }
        }
    }

    /// The definitions that are to change. A private library is selected whole, so its users may define the same
    /// name unselected: they then either go along, or keep the name public as an override.
    fn changing(&self, definitions: &[Place], sharing: &mut Sharing) -> Vec<Place> {
        let (mut chosen, unchosen): (Vec<Place>, Vec<Place>) = definitions
            .iter()
            .partition(|&&place| self.is_selected(place));
        for other in unchosen {
            let symbol = self.symbol(other);
            let is_std = self.draft.catalogue.is_plain_runtime(&symbol)
                && name::first_own_type(symbol.name).is_none();
            let is_used = |&place: &Place| {
                self.draft.files[place.file].private && self.draft.needs(other.file, place.file)
            };
            if !chosen.iter().any(is_used) || is_std && symbol.is_function() {
                continue;
            } else if !is_std && (symbol.is_vague() || symbol.name.starts_with(b"_Z")) {
                // Link-time optimisation leaves inline functions and typeinfo strong, so a C++ name counts as vague.
                chosen.push(other);
            } else {
                sharing
                    .overridden
                    .extend(chosen.iter().filter(|place| is_used(place) && !is_std));
                chosen.retain(|place| !is_used(place));
            }
        }
        chosen
    }

    /// A copy for each file that has a rival. The others join a copy that they are linked with, or else each other.
    fn divide(&self, definitions: &[Place], rivals: &Rivals) -> Vec<Vec<Place>> {
        let origin = definitions
            .first()
            .filter(|_| !rivals.is_empty())
            .and_then(|&place| self.origin(place));
        let are_linked = |a: Place, b: Place| {
            self.draft.needs(a.file, b.file) || self.draft.needs(b.file, a.file)
        };
        let are_rivals = |&a: &Place, &b: &Place| {
            rivals.contains(&(a.file.min(b.file), a.file.max(b.file), origin))
                || self.is_strong(a)
                    && self.is_strong(b)
                    && !are_linked(a, b)
                    && !self.are_one(a, b)
        };
        let (owners, guests): (Vec<Place>, Vec<Place>) = definitions
            .iter()
            .partition(|a| definitions.iter().any(|b| are_rivals(a, b)));
        let mut copies: Vec<Vec<Place>> = Vec::new();
        for &owner in &owners {
            match copies.iter_mut().find(|copy| self.are_one(copy[0], owner)) {
                Some(copy) => copy.push(owner),
                None => copies.push(vec![owner]),
            }
        }
        let mut rest = Vec::new();
        for guest in guests {
            copies
                .iter_mut()
                .find(|copy| {
                    copy.iter()
                        .any(|&owner| owners.contains(&owner) && are_linked(guest, owner))
                })
                .unwrap_or(&mut rest)
                .push(guest);
        }
        if !rest.is_empty() {
            copies.push(rest);
        }
        copies
    }

    /// Adds an import to the copy that provides it.
    fn attach(&self, place: Place, copies: &mut Vec<Vec<Place>>, sharing: &mut Sharing) {
        let import = self.draft.views[place.file].import(place.symbol);
        let provider = import.and_then(|import| self.draft.provider(place.file, &import));
        let copy = match provider {
            Some((file, symbol)) => copies
                .iter_mut()
                .find(|copy| copy.contains(&Place { file, symbol })),
            None if import.is_some_and(|import| import.provider.is_none()) => {
                self.merge_hosts(copies);
                sharing
                    .ambiguous
                    .extend((copies.len() > 1).then_some(place));
                copies.first_mut()
            }
            None => None,
        };
        match copy {
            Some(copy) => copy.push(place),
            None if provider.is_none() && self.is_selected(place) => sharing.outside.push(place),
            None => {}
        }
    }

    /// A plugin takes a name from whoever is loaded, so its hosts become the first copy: every program, since no two
    /// meet, and one library, since two would cross.
    fn merge_hosts(&self, copies: &mut Vec<Vec<Place>>) {
        let is_program = |copy: &mut Vec<Place>| self.draft.image(copy[0].file).is_program();
        let programs: Vec<Place> = copies.extract_if(.., is_program).flatten().collect();
        match copies.first_mut() {
            Some(library) => library.extend(programs),
            None => copies.extend((!programs.is_empty()).then_some(programs)),
        }
    }

    /// The places of a copy that belong in `Sharing::deferred`.
    fn deferring(&self, copy: &[Place]) -> Vec<Place> {
        // A program reaches its own directly, and comes first for everyone.
        if copy.iter().any(|&place| {
            self.draft.image(place.file).is_program() && self.symbol(place).is_defined()
        }) {
            return Vec::new();
        }
        let unique = || {
            copy.iter()
                .copied()
                .filter(|&place| self.symbol(place).is_unique() && !self.is_import(place))
        };
        unique()
            .filter(|&user| {
                unique().any(|other| {
                    self.draft.needs(user.file, other.file)
                        && !self.draft.needs(other.file, user.file)
                })
            })
            .collect()
    }
}
