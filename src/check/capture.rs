//! References that bind elsewhere than they would with their library alone, and which of those are faults.
//!
//! Most are ordinary, and a checker that reports them gets switched off. So single bindings are first sifted for what
//! may always interpose: the runtimes, plain `std::` code, allocators, a program's copies, preloads. The rest is
//! grouped by origin and pair of libraries, and `is_fault` judges each group whole.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Finding, Kind, Severity, Stage, cure, python};
use crate::elf::{Key, Symbol, Use};
use crate::loader::{Binding, Definition, Mode, ObjectId};
use crate::origin::OriginId;
use crate::text::{count, quote};

/// A program that defines this many of a catalogued origin's functions holds a copy of it, and overrides nothing.
const WHOLE_COPY: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    kind: Kind,
    origin: Option<OriginId>,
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

pub(super) fn find(stage: &Stage) -> Vec<Finding> {
    let (process, catalogue) = (&stage.process, stage.checker.catalogue);
    let copies = process.program.map(|id| stage.image(id).copied_addresses()).unwrap_or_default();
    let copied = stage.bindings.iter().filter(|binding| binding.reference.usage == Use::Copy);
    let sources: HashMap<&[u8], Definition> = copied
        .filter_map(|copy| Some((stage.image(copy.requester).referent(copy.reference).0.name, copy.provider?)))
        .collect();
    let late_scopes: Vec<_> = (0..process.objects.len()).map(|id| late_scope(stage, id)).collect();
    let mut groups: IndexMap<Group, Vec<Capture>> = IndexMap::new();
    let mut seen = HashSet::default();
    for &Binding { requester, reference, provider, by_unique } in &stage.bindings {
        let late_scope = late_scopes[requester].as_ref().filter(|_| reference.usage == Use::Call);
        let is_settled =
            |found: Definition| found.object == requester && late_scope.is_none() || stage.is_runtime[found.object];
        let Some(eager) = provider
            .filter(|&found| !is_settled(found) && !stage.is_runtime[requester] && Some(requester) != process.program)
        else {
            continue;
        };
        let (wanted, key) = stage.image(requester).referent(reference);
        let lookup = |scope: &[ObjectId]| process.lookup(requester, &wanted, &key, reference.usage, scope);
        let Some(alone) = lookup(&stage.closures[requester]) else { continue };
        let actual = if eager == alone { late_scope.and_then(|scope| lookup(scope)).unwrap_or(eager) } else { eager };
        // A program's copy stands for the variable of the library that it was copied from.
        let actual = if Some(actual.object) == process.program {
            sources.get(wanted.name).copied().unwrap_or(actual)
        } else {
            actual
        };
        let (loser, winner) = (alone.object, actual.object);
        if loser == winner || stage.is_runtime[loser] || stage.is_runtime[winner] || process.preloads.contains(&winner)
        {
            continue;
        }
        let named =
            |found: Definition| Symbol { name: wanted.name, ..stage.image(found.object).unnamed_symbol(found.symbol) };
        let (lost, won) = (named(alone), named(actual));
        let is_stand_in =
            !won.is_defined() || Some(winner) == process.program && copies.binary_search(&won.entry.st_value).is_ok();
        if is_stand_in || !seen.insert((loser, winner, lost.index)) || catalogue.is_left_alone(won.name) {
            continue;
        }
        let origin = stage.checker.origin(stage.image(winner), won.index);
        let is_runtime_name =
            || (0..process.objects.len()).any(|id| stage.is_runtime[id] && stage.image(id).defines(&key));
        // The typeinfo of a type such as `void (*)(int)` is the same everywhere.
        let is_nobodys = || won.name.starts_with(b"_ZT") && crate::name::owner(won.name).root().is_none();
        if origin.map_or_else(|| is_nobodys() || is_runtime_name(), |origin| catalogue.is_runtime_origin(origin)) {
            continue;
        }
        let group = Group { kind: if by_unique { Kind::Unique } else { Kind::Captured }, origin, loser, winner };
        groups.entry(group).or_default().push(Capture { lost, won, is_lazy: eager == alone });
    }
    groups
        .into_iter()
        .filter(|(group, captures)| is_fault(stage, group, captures))
        .map(|(g, c)| report(stage, &g, c))
        .collect()
}

/// The scope of an object's lazy calls, if libraries opened after it can come first in that.
fn late_scope(stage: &Stage, id: ObjectId) -> Option<Vec<ObjectId>> {
    let (early, late) = (stage.process.scope(id, false), stage.process.scope(id, true));
    (!stage.process.musl && !stage.image(id).binds_now() && !late.starts_with(&early)).then_some(late)
}

fn is_fault(stage: &Stage, group: &Group, captures: &[Capture]) -> bool {
    let (&Group { origin, loser, winner, .. }, catalogue) = (group, stage.checker.catalogue);
    let (lost, won) = (stage.image(loser), stage.image(winner));
    let (linked, kin) = (stage.are_linked(loser, winner), stage.are_kin(loser, winner));
    let strong = || captures.iter().filter(|capture| !capture.lost.is_vague() && !capture.won.is_vague());
    // C has no constructors, and C programs have always set a library's variables by defining them.
    let has_cxx_data = || {
        strong().any(|capture| capture.won.is_variable() && (origin.is_some() || capture.won.name.starts_with(b"_Z")))
    };
    let has_data = || strong().any(|capture| capture.won.is_variable());

    if catalogue.is_stable_library(lost) && (kin || lost.name() == won.name())
        || python::ship_as_tested(stage, loser, winner)
    {
        return false;
    } else if Some(winner) == stage.process.program {
        // A program overrides functions on purpose, and shares its headers' inline code with its plugins.
        let is_copy = origin.is_some() && strong().count() >= WHOLE_COPY;
        return is_copy
            || has_cxx_data()
            || !kin && (has_data() || origin.is_some() && !has_common_source(stage, group, captures));
    } else if strong().next().is_some() && (!linked || origin.is_some() || has_cxx_data()) {
        return true;
    }
    // Vague linkage. Libraries that load together may still have seen different headers, which the sizes betray.
    let differs = |capture: &Capture| {
        capture.lost.entry.st_size != capture.won.entry.st_size && (origin.is_some() || capture.won.is_data())
    };
    !linked && (!kin || captures.iter().any(differs)) && !has_common_source(stage, group, captures)
}

/// Whether both got these definitions from the headers of a library that both need.
fn has_common_source(stage: &Stage, group: &Group, captures: &[Capture]) -> bool {
    let shared = stage.closures[group.loser]
        .iter()
        .filter(|id| stage.closures[group.winner].contains(id) && !stage.is_runtime[**id]);
    let shared: Vec<_> = shared.map(|&id| stage.image(id)).collect();
    let is_origin = shared
        .iter()
        .any(|image| group.origin.is_some() && stage.checker.catalogue.origin_of_library(image) == group.origin);
    let scopes = || -> HashSet<&[u8]> {
        shared
            .iter()
            .flat_map(|image| image.exports())
            .filter_map(|symbol| crate::name::owner(symbol.name).scope())
            .collect()
    };
    let is_from = |scopes: HashSet<&[u8]>| {
        captures.iter().all(|capture| {
            let in_scope = crate::name::owner(capture.won.name).scope().is_some_and(|scope| scopes.contains(scope));
            group.origin.is_none() && in_scope || shared.iter().any(|image| image.defines(&Key::new(capture.won.name)))
        })
    };
    is_origin || is_from(scopes())
}

fn report(stage: &Stage, group: &Group, mut captures: Vec<Capture>) -> Finding {
    let &Group { kind, origin, loser, winner } = group;
    // Variables do the harm, and short names make better examples.

    captures.sort_by_key(|capture| {
        (!capture.won.is_variable(), capture.won.is_vague(), capture.won.name.len(), capture.won.name)
    });
    let names: Vec<&[u8]> = captures.iter().map(|capture| capture.won.name).collect();
    let data = captures.iter().filter(|capture| capture.won.is_variable()).count();
    let (number, from, to) = (count(names.len(), "symbol"), stage.name(loser), stage.name(winner));
    let twice = if data > 0 {
        format!("; {} would be constructed and destroyed twice, or shared", count(data, "variable"))
    } else {
        String::new()
    };
    let load = &stage.process.loads[stage.load_of(winner)];
    let why = match kind {
        Kind::Unique => {
            "the loader keeps one STB_GNU_UNIQUE symbol of a name for the whole process, whatever the scope or version"
                .into()
        }
        _ if Some(winner) == stage.process.program => "the program comes first in every scope".into(),
        _ if captures.iter().all(|capture| capture.is_lazy) => {
            format!("a lazy call made after {to} is opened with RTLD_GLOBAL finds that first")
        }
        _ if stage.load_of(winner) == stage.load_of(loser) || load.mode != Mode::Global => {
            format!("{to} comes before {from} in the order in which their user needs them")
        }
        _ => format!("{to} is in the global scope, which is searched before the library's own"),
    };
    let finding = Finding {
        origin: origin.map(|origin| stage.checker.catalogue.name(origin).to_owned()),
        summary: format!("{to} captures {number} of {from}{twice}"),
        data,
        why,
        ..Finding::new(kind, stage.label(loser), Some(stage.label(winner))).with_symbols(&names)
    };
    if [loser, winner].iter().all(|&id| stage.checker.catalogue.is_stable_library(stage.image(id))) {
        let next = format!(
            "if that matters, give one user its own: elfisolate hide --private {}",
            quote(stage.image(winner).name())
        );
        return Finding { severity: Severity::Note, next: next + " USER", ..finding };
    }
    cure::isolate(stage, finding, loser, winner)
}
