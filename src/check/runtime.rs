//! Clashes in the code that everyone shares: the C and C++ runtimes, `std::` templates, OpenMP.
//!
//! Nearly all such interposition is harmless, since the standard library keeps its ABI. These are
//! the exceptions:
//!
//! - A wheel that was built with a newer compiler than its base carries its own copies of a few
//!   libstdc++ functions. decord's `std::random_device::_M_init` then sets up an object that the
//!   system's `_M_getval` reads.
//! - An old wheel that loads libstdc++ exports `std::__once_callable`, which libstdc++ then takes for
//!   its own. The next library sets the real one, and `__once_proxy` calls a null pointer.
//! - Old linkers export a weak function that they did not find as the absolute address 0. osmium's
//!   `std::ctype<char>::do_widen` so becomes a null pointer in libstdc++'s vtable.
//! - `std::regex` has the same names under both string ABIs, and other layouts.
//! - A second runtime, as a file or linked in, has a second set of locales, pools and threads.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::finding::{Attribution, Detail, Finding};
use super::gravity::Shared;
use super::replay::Replay;
use super::{relink, sides};
use crate::compare::Crossing;
use crate::elf::{Key, Symbol};
use crate::loader::ObjectId;
use crate::name;
use crate::origin::{self, RUNTIME_ORIGIN, is_strong_function};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// `captor` provides functions that `victim` would take from `runtime`.
    Functions {
        victim: ObjectId,
        captor: ObjectId,
        runtime: ObjectId,
    },
    /// `holder` has a runtime linked in, part of which is shared with `other`.
    Static {
        holder: ObjectId,
        other: ObjectId,
    },
    Templates {
        loser: ObjectId,
        winner: ObjectId,
    },
}

pub(super) fn find(replay: &Replay, crossings: &[Crossing]) -> Vec<Finding> {
    let mut groups: IndexMap<Group, Vec<&Crossing>> = IndexMap::new();
    for crossing in crossings {
        if let Some(group) = group_of(replay, crossing) {
            groups.entry(group).or_default().push(crossing);
        }
    }
    let mut findings = second_files(replay);
    for (group, crossings) in &groups {
        let finding = match *group {
            Group::Functions {
                victim,
                captor,
                runtime,
            } => Some(captured_functions(
                replay,
                crossings,
                [victim, captor, runtime],
            )),
            Group::Static { holder, other } => static_runtime(replay, crossings, holder, other),
            Group::Templates { loser, winner } => templates(replay, crossings, loser, winner),
        };
        findings.extend(finding);
    }
    findings
}

fn group_of(replay: &Replay, crossing: &Crossing) -> Option<Group> {
    let &Crossing {
        requester,
        loser,
        winner,
        ..
    } = crossing;
    // A program's own `getenv` or `operator<<` is meant for all. Two runtime files are judged whole.
    if replay.is_program(winner) || replay.is_runtime(loser) && replay.is_runtime(winner) {
        return None;
    }
    for (holder, other) in [(winner, loser), (loser, winner)] {
        if replay.runtime_holders.contains(&holder)
            && replay.checker.catalogue.is_plain_std(&crossing.won)
        {
            return Some(Group::Static { holder, other });
        }
    }
    if requester == loser && replay.is_runtime(loser) && is_state(replay, crossing) {
        return Some(Group::Functions {
            victim: loser,
            captor: winner,
            runtime: loser,
        });
    }
    if replay.is_runtime(winner) {
        return None;
    }
    if replay.is_runtime(loser) {
        let is_strong = is_strong_function(&crossing.won)
            || is_state(replay, crossing)
            || is_null(&crossing.won);
        let is_foreign = is_strong && !replay.needs(requester, winner);
        return is_foreign.then_some(Group::Functions {
            victim: requester,
            captor: winner,
            runtime: loser,
        });
    }
    let is_foreign = !replay.load_together(loser, winner)
        && replay.checker.catalogue.is_plain_std(&crossing.won);
    is_foreign.then_some(Group::Templates { loser, winner })
}

pub(super) fn is_null(symbol: &Symbol) -> bool {
    symbol.entry.st_shndx == object::elf::SHN_ABS && symbol.entry.st_value == 0
}

/// A variable that the runtime's functions work on.
fn is_state(replay: &Replay, crossing: &Crossing) -> bool {
    crossing.is_strong()
        && crossing.won.is_variable()
        && replay.image(crossing.winner).is_writable(&crossing.won)
}

/// Whether some library uses the runtime's own variable, where the victim has the captor's.
fn splits_state(replay: &Replay, crossings: &[&Crossing]) -> bool {
    let variables = crossings
        .iter()
        .filter(|crossing| is_state(replay, crossing));
    let own: HashSet<_> = variables
        .map(|crossing| (crossing.loser, crossing.lost.index))
        .collect();
    let mut providers = replay
        .bindings
        .iter()
        .filter_map(|binding| binding.provider);
    !own.is_empty() && providers.any(|found| own.contains(&(found.object, found.symbol)))
}

fn attributed(mut finding: Finding, crossings: &[&Crossing]) -> Finding {
    finding.symbols = Crossing::names_of(crossings);
    finding.origin = Some(Attribution::Known(RUNTIME_ORIGIN.into()));
    finding
}

fn captured_functions(
    replay: &Replay,
    crossings: &[&Crossing],
    [victim, captor, runtime]: [ObjectId; 3],
) -> Finding {
    let is_c_library = replay.checker.catalogue.is_c_library(replay.image(runtime));
    let differing = crossings
        .iter()
        .filter(|crossing| crossing.differs_in_size());
    let classes: HashSet<_> = differing
        .filter_map(|crossing| class_of(crossing.won.name))
        .collect();
    // "random_device could not be read" is libstdc++'s, over an object that datatable's code set up.
    let mut symptoms = replay.checker.symptoms.iter();
    let is_blamed = symptoms.any(|it| classes.iter().any(|class| it.complains_of(class)));
    let shared = if is_c_library {
        Shared::RuntimeCode
    } else if is_blamed
        || splits_state(replay, crossings)
        || crossings.iter().any(|it| is_null(&it.won))
    {
        Shared::RuntimeState
    } else if replay.load_together(victim, captor) {
        Shared::RuntimeCode
    } else if splits_class(replay, victim, captor, &classes) {
        Shared::RuntimeState
    } else if !classes.is_empty() {
        Shared::UnlikeRuntimeCode
    } else {
        // A function of no class, such as `std::__throw_bad_array_new_length`, has no layout to get wrong.
        Shared::RuntimeCode
    };
    let detail = Detail::RuntimeCaptured(Arc::clone(replay.file(runtime)));
    let mut finding = attributed(replay.clash(detail, shared, victim, captor), crossings);
    finding.data = crossings
        .iter()
        .filter(|crossing| crossing.won.is_variable())
        .count();
    finding.origin.take_if(|_| is_c_library);
    finding.sides = vec![sides::of_definer(replay, captor, victim)];
    finding
}

/// `random_device` in `std::random_device::_M_init`.
fn class_of(name: &[u8]) -> Option<&[u8]> {
    match name::owner(name).parts() {
        [.., _, class, _] => Some(class),
        _ => None,
    }
}

/// Whether the victim also calls a member of one of these classes that the captor lacks.
fn splits_class(
    replay: &Replay,
    victim: ObjectId,
    captor: ObjectId,
    classes: &HashSet<&[u8]>,
) -> bool {
    replay.image(victim).imports().any(|import| {
        class_of(import.name).is_some_and(|class| classes.contains(class))
            && !replay.image(captor).defines(&Key::new(import.name))
    })
}

fn static_runtime(
    replay: &Replay,
    crossings: &[&Crossing],
    holder: ObjectId,
    other: ObjectId,
) -> Option<Finding> {
    // Its users are meant to take the runtime from it, and inline code alone is as good as anyone's.
    let mut shared = crossings.iter();
    if replay.are_linked(other, holder) && !replay.is_runtime(other)
        || !shared.any(|crossing| crossing.is_strong() || is_facet_id(&crossing.won))
    {
        return None;
    }
    let finding = replay.clash(Detail::StaticRuntime, Shared::RuntimeState, holder, other);
    let mut finding = attributed(finding, crossings);
    finding.sides = vec![sides::of_definer(replay, holder, other)];
    if replay.is_runtime(other) && replay.checker.symptoms.is_some() {
        finding.cures = relink::serve_all(replay, other);
    }
    Some(finding)
}

/// `std::numpunct<char>::id` is UNIQUE, and numbers the facet in whichever runtime asks first.
fn is_facet_id(symbol: &Symbol) -> bool {
    symbol.is_unique() && symbol.name.ends_with(b"2idE")
}

fn templates(
    replay: &Replay,
    crossings: &[&Crossing],
    loser: ObjectId,
    winner: ObjectId,
) -> Option<Finding> {
    let catalogue = replay.checker.catalogue;
    let mut differing = crossings
        .iter()
        .filter(|crossing| crossing.differs_in_size());
    let is_fragile = crossings
        .iter()
        .any(|crossing| catalogue.is_fragile(crossing.won.name));
    let abis = [loser, winner].map(|id| replay.string_abi(id));
    let is_other_abi = matches!(abis, [Some(ours), Some(theirs)] if ours != theirs);
    let shared = if is_fragile && is_other_abi {
        Shared::RuntimeLayout
    } else if differing
        .clone()
        .any(|crossing| crossing.won.is_data() || catalogue.is_fragile(crossing.won.name))
    {
        Shared::RuntimeState
    } else {
        differing.next().map(|_| Shared::RuntimeCode)?
    };
    let detail = Detail::StdCode {
        precedence: Crossing::precedence_of(crossings),
        is_other_abi,
    };
    let mut finding = attributed(replay.clash(detail, shared, loser, winner), crossings);
    finding
        .symbols
        .sort_by_key(|name| !catalogue.is_fragile(name));
    finding.sides = vec![
        sides::of_definer(replay, loser, winner),
        sides::of_definer(replay, winner, loser),
    ];
    Some(finding)
}

/// Two files of a runtime of which a process should have one.
fn second_files(replay: &Replay) -> Vec<Finding> {
    let mut firsts: IndexMap<&str, ObjectId> = IndexMap::new();
    let mut findings = Vec::new();
    for id in replay.ids() {
        let image = replay.image(id);
        let Some(family) = replay.checker.catalogue.runtime_family(image) else {
            continue;
        };
        if image.exports().any(|symbol| origin::is_tagged(symbol.name)) {
            continue;
        }
        let first = *firsts.entry(family).or_insert(id);
        if first == id || replay.are_linked(id, first) {
            continue;
        }
        // A private copy parts two C++ runtimes. Two OpenMPs would still fight over the processors.
        let is_cxx = replay.checker.catalogue.origin_of_library(image).is_some();
        let detail = Detail::SecondRuntime(family.to_owned());
        let shared = if is_cxx {
            Shared::CxxRuntime
        } else {
            Shared::Job
        };
        let mut finding = replay.clash(detail, shared, id, first);
        finding.when.clear();
        if is_cxx {
            finding.sides = sides::of_second_file(replay, id, first);
        } else if replay.checker.symptoms.is_some() {
            finding.cures = relink::share_one(replay, id, first);
        }
        findings.push(finding);
    }
    findings
}
