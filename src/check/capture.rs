//! References that bind elsewhere than they would with their library alone, and which of those are faults.
//!
//! Most are ordinary, and a checker that reports them gets switched off. So single bindings are first sifted for what
//! may always interpose: the runtimes, plain `std::` code, allocators, a program's copies, preloads. The rest is
//! grouped by origin and pair of libraries, and `is_fault` judges each group whole.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use oxc_index::IndexVec;

use super::{Finding, Kind, Run, Severity, cure, python};
use crate::elf::{Key, Symbol, Use};
use crate::loader::{Binding, Definition, Mode, ObjectId, When};
use crate::name;
use crate::origin::{OriginId, WHOLE_COPY, has_vague_linkage};
use crate::text::{count, quote};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    kind: Kind,
    origin: Option<OriginId>,
    /// `std::` code over types of no known origin. Two types of one name may well be one type, so it is only suspect.
    is_std: bool,
    /// Who would provide the symbols, and who does.
    loser: ObjectId,
    winner: ObjectId,
}

struct Capture<'a> {
    lost: Symbol<'a>,
    won: Symbol<'a>,
    /// Only a call that is first made after the winner was opened goes astray.
    is_lazy: bool,
}

impl Capture<'_> {
    fn is_strong(&self) -> bool {
        !has_vague_linkage(&self.lost) && !has_vague_linkage(&self.won)
    }
}

pub(super) fn find(run: &Run) -> Vec<Finding> {
    let (sieve, mut seen) = (Sieve::new(run), HashSet::default());
    let mut groups: IndexMap<Group, Vec<Capture>> = IndexMap::new();
    for binding in &run.bindings {
        let Some((loser, winner, capture)) = sieve.capture(binding) else {
            continue;
        };
        if !seen.insert((loser, winner, capture.lost.index)) {
            continue;
        }

        let origin = run.checker.origin(run.image(winner), capture.won.index);
        let is_std = origin.is_some_and(|id| run.checker.catalogue.is_runtime_origin(id))
            && name::first_own_type(capture.won.name).is_some();
        let origin = origin.filter(|_| !is_std);
        if !sieve.may_interpose(winner, &capture.won, origin) {
            let kind = if binding.by_unique {
                Kind::Unique
            } else {
                Kind::Captured
            };
            groups
                .entry(Group {
                    kind,
                    origin,
                    is_std,
                    loser,
                    winner,
                })
                .or_default()
                .push(capture);
        }
    }
    groups.retain(|group, captures| is_fault(run, group, captures));
    groups
        .into_iter()
        .map(|(group, captures)| report(run, &group, captures))
        .collect()
}

/// What it takes to judge single bindings.
struct Sieve<'a> {
    run: &'a Run<'a>,
    /// The addresses of the program's COPY relocations, and by name the definition that each copies.
    copies: Vec<u64>,
    sources: HashMap<&'a [u8], Definition>,
    late_scopes: IndexVec<ObjectId, Option<Vec<ObjectId>>>,
}

impl<'a> Sieve<'a> {
    fn new(run: &'a Run<'a>) -> Self {
        let copied = run
            .bindings
            .iter()
            .filter(|binding| binding.reference.usage == Use::Copy);
        let source = |copy: &Binding| {
            Some((
                run.image(copy.requester).symbol(copy.reference.symbol).name,
                copy.provider?,
            ))
        };
        Self {
            run,
            copies: run
                .process
                .program
                .map(|id| run.image(id).copied_addresses())
                .unwrap_or_default(),
            sources: copied.filter_map(source).collect(),
            late_scopes: run
                .process
                .objects
                .indices()
                .map(|id| late_scope(run, id))
                .collect(),
        }
    }

    /// If one library takes the binding from another: the loser, the winner, and their definitions.
    fn capture(&self, binding: &Binding) -> Option<(ObjectId, ObjectId, Capture<'a>)> {
        let (run, process) = (self.run, &self.run.process);
        let (requester, usage, eager) = (
            binding.requester,
            binding.reference.usage,
            binding.provider?,
        );
        let late_scope = self.late_scopes[requester]
            .as_ref()
            .filter(|_| usage == Use::Call);
        let is_settled =
            eager.object == requester && late_scope.is_none() || run.is_runtime[eager.object];
        if is_settled || run.is_runtime[requester] || Some(requester) == process.program {
            return None;
        }
        let (wanted, key) = run.image(requester).referent(binding.reference);
        let lookup = |scope: &[ObjectId]| process.lookup(requester, &wanted, &key, usage, scope);
        let alone = lookup(&run.closures[requester])?;
        let mut actual = late_scope
            .filter(|_| eager == alone)
            .and_then(|scope| lookup(scope))
            .unwrap_or(eager);
        // A program's copy stands for the variable of the library that it was copied from.
        if Some(actual.object) == process.program {
            actual = self.sources.get(wanted.name).copied().unwrap_or(actual);
        }
        let (loser, winner) = (alone.object, actual.object);
        let is_ordinary =
            run.is_runtime[loser] || run.is_runtime[winner] || process.preloads.contains(&winner);
        let named = |found: Definition| Symbol {
            name: wanted.name,
            ..run.image(found.object).unnamed_symbol(found.symbol)
        };
        (loser != winner && !is_ordinary).then(|| {
            (
                loser,
                winner,
                Capture {
                    lost: named(alone),
                    won: named(actual),
                    is_lazy: eager == alone,
                },
            )
        })
    }

    /// Whether a definition may serve in another's place, whatever the libraries are to each other.
    fn may_interpose(&self, winner: ObjectId, won: &Symbol, origin: Option<OriginId>) -> bool {
        let (run, catalogue) = (self.run, self.run.checker.catalogue);
        let is_copy = Some(winner) == run.process.program
            && self.copies.binary_search(&won.entry.st_value).is_ok();
        let is_runtime_name = || {
            let key = Key::new(won.name);
            run.process
                .objects
                .indices()
                .any(|id| run.is_runtime[id] && run.image(id).defines(&key))
        };
        // The typeinfo of a type such as `void (*)(int)` is the same everywhere.
        let is_nobodys = || won.name.starts_with(b"_ZT") && name::owner(won.name).root().is_none();
        !won.is_defined()
            || is_copy
            || catalogue.is_left_alone(won.name)
            || origin.map_or_else(
                || is_nobodys() || is_runtime_name(),
                |origin| catalogue.is_runtime_origin(origin),
            )
    }
}

/// The scope of an object's lazy calls, if libraries opened after it can come first in that.
fn late_scope(run: &Run, id: ObjectId) -> Option<Vec<ObjectId>> {
    let (early, late) = (
        run.process.scope(id, When::AtLoad),
        run.process.scope(id, When::Late),
    );
    (!run.process.musl && !run.image(id).binds_now() && !late.starts_with(&early)).then_some(late)
}

fn is_fault(run: &Run, group: &Group, captures: &[Capture]) -> bool {
    let (
        &Group {
            origin,
            loser,
            winner,
            ..
        },
        catalogue,
    ) = (group, run.checker.catalogue);
    let (lost, won) = (run.image(loser), run.image(winner));
    let (linked, kin) = (run.are_linked(loser, winner), run.are_kin(loser, winner));
    let strong = || captures.iter().filter(|capture| capture.is_strong());
    // C has no constructors, and C programs have always set a library's variables by defining them.
    let has_cxx_data = || {
        strong().any(|capture| {
            capture.won.is_variable() && (origin.is_some() || capture.won.name.starts_with(b"_Z"))
        })
    };
    let has_data = || strong().any(|capture| capture.won.is_variable());
    // A project may build the same functions into two of its libraries, as protobuf does with utf8_range.
    let is_same_code = |capture: &Capture| {
        capture.won.is_function() && capture.lost.entry.st_size == capture.won.entry.st_size
    };
    let are_its_own = origin.is_some()
        && [lost, won]
            .iter()
            .all(|image| catalogue.origin_of_library(image) == origin);

    if kin && are_its_own && captures.iter().all(is_same_code)
        || catalogue.is_stable_library(lost) && (kin || lost.name() == won.name())
        || python::ship_as_tested(run, loser, winner)
    {
        return false;
    } else if Some(winner) == run.process.program {
        // A program overrides functions on purpose, and shares its headers' inline code with its plugins.
        let is_copy = origin.is_some() && strong().count() >= WHOLE_COPY;
        return is_copy
            || has_cxx_data()
            || !kin
                && (has_data() || origin.is_some() && !has_common_source(run, group, captures));
    } else if strong().next().is_some() && (!linked || origin.is_some() || has_cxx_data()) {
        return true;
    }
    // Vague linkage. Libraries that load together may still have seen different headers, which the sizes betray.
    let differs = |capture: &Capture| {
        capture.lost.entry.st_size != capture.won.entry.st_size
            && (origin.is_some() || capture.won.is_data())
    };
    !linked && (!kin || captures.iter().any(differs)) && !has_common_source(run, group, captures)
}

/// Whether both got these definitions from the headers of a library that both need.
fn has_common_source(run: &Run, group: &Group, captures: &[Capture]) -> bool {
    let shared = run.closures[group.loser]
        .iter()
        .filter(|id| run.closures[group.winner].contains(id) && !run.is_runtime[**id]);
    let shared: Vec<_> = shared.map(|&id| run.image(id)).collect();
    let is_origin = shared.iter().any(|image| {
        group.origin.is_some() && run.checker.catalogue.origin_of_library(image) == group.origin
    });
    let scopes = || -> HashSet<&[u8]> {
        shared
            .iter()
            .flat_map(|image| image.exports())
            .filter_map(|symbol| name::owner(symbol.name).scope())
            .collect()
    };
    let is_from = |scopes: HashSet<&[u8]>| {
        captures.iter().all(|capture| {
            let owner = name::owner(capture.won.name);
            let scope = if owner.is_std() {
                name::first_own_type(capture.won.name)
            } else {
                owner.scope()
            };
            let in_scope = scope.is_some_and(|scope| scopes.contains(scope));
            group.origin.is_none() && in_scope
                || shared
                    .iter()
                    .any(|image| image.defines(&Key::new(capture.won.name)))
        })
    };
    is_origin || is_from(scopes())
}

fn report(run: &Run, group: &Group, mut captures: Vec<Capture>) -> Finding {
    let &Group {
        kind,
        origin,
        is_std,
        loser,
        winner,
    } = group;
    // Variables do the harm, and short names make better examples.
    captures.sort_by_key(|capture| {
        (
            !capture.won.is_variable(),
            capture.won.is_vague(),
            capture.won.name.len(),
            capture.won.name,
        )
    });
    let names: Vec<&[u8]> = captures.iter().map(|capture| capture.won.name).collect();
    let data = captures
        .iter()
        .filter(|capture| capture.won.is_variable())
        .count();
    let (number, from, to) = (
        count(names.len(), "symbol"),
        run.name(loser),
        run.name(winner),
    );
    let twice = if data > 0 {
        format!(
            "; {} would be constructed and destroyed twice, or shared",
            count(data, "variable")
        )
    } else {
        String::new()
    };
    let load = &run.process.loads[run.load_of(winner)];
    let why = match kind {
        Kind::Unique => {
            "the loader keeps one STB_GNU_UNIQUE symbol of a name for the whole process, whatever the scope or version"
                .into()
        }
        _ if Some(winner) == run.process.program => "the program comes first in every scope".into(),
        _ if captures.iter().all(|capture| capture.is_lazy) => {
            format!("a lazy call made after {to} is opened with RTLD_GLOBAL finds that first")
        }
        _ if run.load_of(winner) == run.load_of(loser) || load.mode != Mode::Global => {
            format!("{to} comes before {from} in the order in which their user needs them")
        }
        _ => format!("{to} is in the global scope, which is searched before the library's own"),
    };
    let finding = Finding {
        origin: origin.map(|origin| run.checker.catalogue.name(origin).to_owned()),
        summary: format!("{to} captures {number} of {from}{twice}"),
        data,
        why,
        severity: if is_std {
            Severity::Warning
        } else {
            Severity::Fault
        },
        ..Finding::new(kind, run.label(loser), Some(run.label(winner))).with_symbols(&names)
    };
    if [loser, winner]
        .iter()
        .all(|&id| run.checker.catalogue.is_stable_library(run.image(id)))
    {
        let next = format!(
            "if that matters, give one user its own: elfisolate hide --private {}",
            quote(run.image(winner).name())
        );
        return Finding {
            severity: Severity::Note,
            next: next + " USER",
            ..finding
        };
    }
    let is_inline = !captures.iter().any(Capture::is_strong);
    cure::isolate(run, finding, loser, winner, is_inline)
}
