//! Within each real load: the bindings between members and the files outside the set, and each
//! member's imports.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::cast::Cast;
use super::comparison::{Comparison, Pair, shown};
use super::differences::{Change, Difference, Party, Sharing, Weight};
use super::{members, routes};
use crate::edit::{Fate, FileId, SymbolEdit};
use crate::elf::{SymbolId, Use};
use crate::loader::{Definition, ObjectId};
use crate::origin::has_vague_linkage;
use crate::text::{Text, show};
use crate::world::{Home, LoadId, Namesakes, Place};

/// A symbol whose binding may change, and the position of its name in `Cast::changed_names`.
#[derive(Clone, Copy)]
struct Watch {
    symbol: SymbolId,
    name: usize,
}

/// By file.
#[derive(Default)]
struct Watches {
    /// Changed names that a file outside the set has too, and imports that the file's own
    /// dependencies do not answer, or that another member could: they count in every load.
    border: HashMap<FileId, Vec<Watch>>,
    /// Members' other imports: once is enough, as `members` has held them against every member.
    imports: HashMap<FileId, Vec<Watch>>,
    /// The places of all changed names that several files have.
    shared: HashSet<Place>,
    /// For the loads of the files that `fuse` leaves, which may be hundreds: the names that a member has, or that two
    /// files define. No other order of lookup can change the rest.
    contested: HashMap<FileId, Vec<SymbolId>>,
}

/// One load, under comparison.
struct Bindings<'b, 'c, 'a> {
    cast: &'b Cast<'c, 'a>,
    load: &'b Comparison<'a>,
    differences: Vec<Difference>,
}

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let mut watches = Watches::default();
    for (name, places) in cast.changed_names.iter().enumerate() {
        watches.shared.extend(places);
        let is_border = places.iter().any(|place| !cast.is_member(place.file));
        let mut definitions = places
            .iter()
            .filter(|&&place| cast.symbol(place).is_defined());
        let has_rivals = definitions.nth(1).is_some();
        for &place in places {
            let is_import = !cast.symbol(place).is_defined() || cast.image(place.file).is_program();
            let watch = Watch {
                symbol: place.symbol,
                name,
            };
            if is_border || is_import && (has_rivals || members::lacks_provider(cast, place)) {
                watches.border.entry(place.file).or_default().push(watch);
            } else if is_import {
                watches.imports.entry(place.file).or_default().push(watch);
            }
        }
    }
    if cast.claim.request.fuses() && cast.loads.iter().any(|load| load.bystander.is_some()) {
        let mut lists = Namesakes::of(&cast.images().map(|(_, image)| image).collect()).lists;
        lists.retain(|places| {
            let mut definitions = places
                .iter()
                .filter(|&&place| cast.symbol(place).is_findable());
            cast.is_member(places[0].file) || definitions.nth(1).is_some()
        });
        for place in lists.into_iter().flatten() {
            watches
                .contested
                .entry(place.file)
                .or_default()
                .push(place.symbol);
        }
    }
    let loads = cast.loads.par_iter().enumerate();
    let differences = loads.flat_map_iter(|(position, load)| {
        let mut bindings = Bindings {
            cast,
            load,
            differences: Vec::new(),
        };
        bindings.compare_load(LoadId::new(position), &watches);
        bindings.differences
    });
    differences.collect()
}

impl Bindings<'_, '_, '_> {
    fn compare_load(&mut self, id: LoadId, watches: &Watches) {
        let cast = self.cast;
        let load = self.load;
        // With a library gone, any number of symbols follow, and say no more than that does.
        if load.is_gone || load.lacks_a_library() {
            return;
        }
        let has_same_files = load.has_same_order()
            && !load.has_a_fused_file()
            && load.differences.is_empty()
            && !cast.claim.request.sets_needed();
        for (before, &after) in load.counterparts.iter_enumerated() {
            let (Some(after), Some(file)) = (after, cast.file_at(load, before)) else {
                continue;
            };
            // A library that takes another's place has symbols of its own, and nothing to be held against.
            let is_swapped =
                load.before().image(before).file.inode() != load.after.image(after).file.inode();
            if load.is_of_host(before) || is_swapped {
                continue;
            }
            let pair = Pair { before, after };
            for &watch in watches.border.get(&file).into_iter().flatten() {
                self.compare_symbol(pair, file, watch.symbol);
                self.compare_unique(pair, file, watch);
                self.compare_plugin_import(pair, file, watch);
            }
            // Other files, or another order, can change any binding.
            let may_all_change = !has_same_files
                && (load.bystander.is_none() || cast.claim.request.fuses())
                && !cast
                    .claim
                    .world
                    .catalogue()
                    .is_runtime_library(cast.image(file));
            let home = cast.claim.plan.files.get(file).and_then(|file| file.home);
            if !may_all_change
                && home
                    == Some(Home {
                        load: id,
                        object: before,
                    })
            {
                for watch in watches.imports.get(&file).into_iter().flatten() {
                    self.compare_symbol(pair, file, watch.symbol);
                }
            }
            if may_all_change {
                // What the edit makes private cannot be another file's in a bystander's load.
                let symbols = match load.bystander {
                    Some(_) => watches.contested.get(&file).cloned().unwrap_or_default(),
                    None => cast.image(file).symbol_ids().collect(),
                };
                for symbol in symbols {
                    let place = Place { file, symbol };
                    let is_compared = match cast.edit(place).fate {
                        Fate::Keep => true,
                        // With no namesake it can only bind to itself, as most of libLLVM does.
                        Fate::Hide => load.bystander.is_none() && watches.shared.contains(&place),
                        Fate::Rename(_) | Fate::RenameWithAlias(_) => load.bystander.is_none(),
                    };
                    if is_compared {
                        self.compare_symbol(pair, file, symbol);
                    }
                }
            }
        }
    }

    fn compare_symbol(&mut self, pair: Pair, file: FileId, symbol: SymbolId) {
        let before = self.load.before();
        let after = &self.load.after;
        if self.cast.image(file).unnamed_symbol(symbol).is_local() {
            return;
        }
        for usage in self.cast.uses(file).list(symbol) {
            let Some(old) = before.bind(pair.before, symbol, usage) else {
                continue;
            };
            let new = after.bind(pair.after, symbol, usage);
            let is_same = new.is_some_and(|new| {
                new.symbol == old.symbol
                    && std::ptr::eq(after.image(new.object), before.image(old.object))
                    || self.are_one_in_fused_file(old, new)
            });
            let reference = Place { file, symbol };
            if !is_same
                && (self.concerns_the_root(pair, old, new)
                    || self.concerns_a_fusion(reference, old))
            {
                self.record(pair, reference, usage, old, new);
            }
        }
    }

    /// A fusion has made the choice among its parts' UNIQUE symbols that the loader made for itself.
    fn are_one_in_fused_file(&self, old: Definition, new: Definition) -> bool {
        let (before, after) = (self.load.before(), &self.load.after);
        let user = self.load.counterparts[old.object].map(|old| after.whole(old));
        after.objects[new.object].fused_into.is_some()
            && user == Some(after.whole(new.object))
            && before.is_unique(old)
            && after.is_unique(new)
    }

    /// In a bystander's load, the other outsiders are the strangers from whom the set is to be isolated.
    fn concerns_the_root(&self, pair: Pair, old: Definition, new: Option<Definition>) -> bool {
        self.load.bystander.is_none()
            || pair.before == ObjectId::FIRST
            || old.object == ObjectId::FIRST
            || new.is_none()
    }

    /// Linking a library in moves its dependencies a step forward in every program's order of
    /// lookup, which may change what one stranger gets from another.
    fn concerns_a_fusion(&self, reference: Place, old: Definition) -> bool {
        let parts_from_stranger = self.cast.edit(reference).fate != Fate::Keep
            && self.party(old.object) == Party::Dependency;
        self.cast.claim.request.fuses() && !parts_from_stranger
    }

    fn record(
        &mut self,
        pair: Pair,
        reference: Place,
        usage: Use,
        old: Definition,
        new: Option<Definition>,
    ) {
        let cast = self.cast;
        let Some(file) = cast.file_at(self.load, old.object) else {
            return;
        };
        let definition = Place {
            file,
            symbol: old.symbol,
        };
        let provider = self.label(old.object);
        let Some(new) = new else {
            return self.push(
                pair,
                reference,
                self.load.weight_of_breakage(),
                Change::LosesImports {
                    provider,
                    gone: cast.gone(definition),
                    are_weak: cast.symbol(reference).is_vague(),
                },
            );
        };
        // A program's other libraries are strangers to its plugin.
        if self.load.is_of_host(old.object) && !cast.is_member(definition.file) {
            return;
        }
        let is_among_members = cast.is_member(reference.file) && cast.is_member(definition.file);
        if is_among_members && cast.side(reference) != cast.side(definition) {
            return;
        }
        let is_edited = [reference, definition].iter().any(|&place| {
            let edit = cast.edit(place);
            edit.fate != Fate::Keep || edit.binds_locally(usage)
        });
        let is_same_file = std::ptr::eq(
            self.load.after.image(new.object),
            self.load.before().image(old.object),
        );
        // Under a node of its own, a function no longer overrides a dependency's `hook@V1`.
        let has_new_node = !is_same_file && cast.edit(definition).versym.is_some();
        if !is_edited && !has_new_node {
            // A library that was swapped, or that `set-needed` brings in, is there to be bound to.
            let is_still_there = self.load.counterparts[old.object].is_some_and(|after| {
                std::ptr::eq(
                    self.load.after.image(after),
                    self.load.before().image(old.object),
                )
            });
            let sharing = cast.sharing(reference, usage, definition);
            if is_same_file || is_still_there && sharing.is_some() {
                let change = Change::Rebinds {
                    from: provider,
                    to: self.load.label(new.object),
                };
                let weight = if !is_same_file && self.is_as_good(sharing, old, new) {
                    Weight::Note
                } else {
                    self.load.weight_of_breakage()
                };
                self.push(pair, reference, weight, change);
                if let Some(last) = self
                    .differences
                    .last_mut()
                    .filter(|_| weight != Weight::Note)
                {
                    last.route = routes::ahead(self.load, old.object, new.object);
                }
            }
            return;
        }
        // It bound to itself, and now gets a member's: they share more than before, not less.
        if old.object == pair.before {
            return;
        }
        if let Some(sharing) = cast.sharing(reference, usage, definition) {
            let file = cast.planned_file_at(self.load, new.object);
            let symbol = new.symbol;
            let new = file.map_or(reference, |file| Place { file, symbol });
            let weight = cast.weight_of_split(sharing, reference, [definition, new]);
            self.push_split([pair.before, old.object], reference, sharing, weight);
        }
    }

    /// Any copy of inline code will do. So will any of an inline variable, if the file that had it
    /// takes the new one too.
    fn is_as_good(&self, sharing: Option<Sharing>, old: Definition, new: Definition) -> bool {
        let (before, after) = (self.load.before(), &self.load.after);
        let symbols = [
            before.image(old.object).symbol(old.symbol),
            after.image(new.object).symbol(new.symbol),
        ];
        let follows = || {
            let file = self.cast.file_at(self.load, old.object)?;
            let usage = *self.cast.uses(file).list(old.symbol).first()?;
            after.bind(self.load.counterparts[old.object]?, old.symbol, usage)
        };
        sharing == Some(Sharing::Code)
            || sharing == Some(Sharing::State)
                && symbols.iter().all(has_vague_linkage)
                && (before.is_unique(old) && after.is_unique(new)
                    || !before.image(old.object).is_symbolic() && follows() == Some(new))
    }

    /// Two UNIQUE symbols are one even where each lookup finds its own, as under `-Bsymbolic`.
    fn compare_unique(&mut self, pair: Pair, file: FileId, watch: Watch) {
        let cast = self.cast;
        let place = Place {
            file,
            symbol: watch.symbol,
        };
        let edit = cast.edit(place);
        let leaves = edit.fate != Fate::Keep || edit.weaken || edit.binds_locally(Use::Address);
        if !leaves
            || !self.load.before().is_unique(Definition {
                object: pair.before,
                symbol: watch.symbol,
            })
            || !cast.uses(file).has_any(watch.symbol)
        {
            return;
        }
        let before = self.load.before();
        for &other in &cast.changed_names[watch.name] {
            if !cast.is_member(other.file)
                && cast.symbol(other).is_unique()
                && let Some(object) = before.object_of(cast.image(other.file))
                && cast.file_at(self.load, object) == Some(other.file)
                && (self.load.bystander.is_none() || object == ObjectId::FIRST)
                && !self.load.is_of_host(object)
                && let Some(sharing) = cast.sharing(place, Use::Address, other)
            {
                let weight = cast.weight_of_split(sharing, place, [other, place]);
                self.push_split([pair.before, object], place, sharing, weight);
            }
        }
    }

    /// A plugin that is not edited takes a name from whoever loads it, and that may be a member.
    fn compare_plugin_import(&mut self, pair: Pair, file: FileId, watch: Watch) {
        let cast = self.cast;
        let before = self.load.before();
        let import = Place {
            file,
            symbol: watch.symbol,
        };
        if cast.is_member(file)
            || cast.symbol(import).is_defined()
            || cast.symbol(import).is_vague()
            || cast
                .claim
                .world
                .catalogue()
                .is_runtime_library(cast.image(file))
            || before.missing().next().is_some()
            || before.bind(pair.before, watch.symbol, Use::Call).is_some()
        {
            return;
        }
        let plan = cast.claim.plan;
        let is_lost = |place: &&Place| {
            !cast.edit(**place).fate.keeps_name()
                && cast.symbol(**place).is_defined()
                && plan.files[place.file].beside.is_none()
        };
        if let Some(host) = cast.changed_names[watch.name].iter().find(is_lost) {
            let provider = show(&plan.files[host.file].member.label);
            self.push(
                pair,
                import,
                Weight::Refusal,
                Change::LosesImports {
                    provider,
                    gone: cast.gone(*host),
                    are_weak: false,
                },
            );
        }
    }

    /// It is said of the member, since that is what changes. `place` is in the first of the two.
    fn push_split(
        &mut self,
        [one, other]: [ObjectId; 2],
        place: Place,
        sharing: Sharing,
        weight: Weight,
    ) {
        let is_member = |object| self.party(object) == Party::Member;
        let is_edited = self.cast.edit(place) != SymbolEdit::default();
        let (member, other) = if is_member(one) && (is_edited || !is_member(other)) {
            (one, other)
        } else {
            (other, one)
        };
        let Some(after) = self.load.counterparts[member] else {
            return;
        };
        let change = Change::Splits {
            other: self.label(other),
            party: self.party(other),
            sharing,
        };
        self.push(
            Pair {
                before: member,
                after,
            },
            place,
            weight,
            change,
        );
    }

    fn push(&mut self, pair: Pair, place: Place, weight: Weight, change: Change) {
        let mut difference = self.load.difference(pair.after, weight, change);
        difference
            .names
            .insert(self.cast.symbol(place).name.to_vec());
        self.differences.push(difference);
    }

    fn label(&self, before: ObjectId) -> Text {
        let after = self.load.counterparts[before]
            .filter(|&after| self.load.party(after) != Party::Dependency);
        match after {
            Some(after) => self.load.label(after),
            None => shown(&self.load.before().objects[before].path),
        }
    }

    fn party(&self, before: ObjectId) -> Party {
        self.load.counterparts[before].map_or(Party::Dependency, |after| self.load.party(after))
    }
}
