//! Which crossings between ordinary libraries do harm.
//!
//! Most are ordinary interposition, and a checker that reports those gets switched off. So
//! crossings are grouped by origin and pair of libraries, and each group is judged whole, by what
//! crosses and by what the two libraries are to each other.

use foldhash::HashSet;
use indexmap::IndexMap;

use super::finding::{Attribution, Detail, Finding};
use super::gravity::{Confidence, Shared};
use super::replay::Replay;
use super::sides;
use crate::compare::{Crossing, Precedence};
use crate::elf::{Image, Key};
use crate::loader::ObjectId;
use crate::name;
use crate::origin::{self, Common, OriginId, is_strong_function};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Group {
    subject: Subject,
    is_unique: bool,
    loser: ObjectId,
    winner: ObjectId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Origin(OriginId),
    /// Such as `std::vector<Foo>`. Two types of one name may well be one type.
    OwnTemplates,
    Unknown,
}

pub(super) struct Groups<'c>(IndexMap<Group, Vec<&'c Crossing<'c>>>);

pub(super) fn group<'c>(replay: &Replay, crossings: &'c [Crossing]) -> Groups<'c> {
    let mut seen = HashSet::default();
    let mut distinct = Vec::from_iter(crossings);
    distinct.retain(|it| {
        let parties = [it.requester, it.loser, it.winner];
        seen.insert((it.loser, it.winner, it.lost.index))
            && !parties.iter().any(|&id| replay.is_runtime(id))
    });
    let winners = Vec::from_iter(distinct.iter().map(|it| (replay.image(it.winner), &it.won)));
    let origins = replay.checker.origins(&winners);
    let mut groups: IndexMap<Group, Vec<&Crossing>> = IndexMap::new();
    for (crossing, origin) in distinct.into_iter().zip(origins) {
        if let Some(subject) = subject(replay, crossing, origin) {
            let group = Group {
                subject,
                is_unique: crossing.precedence == Precedence::UniqueTable,
                loser: crossing.loser,
                winner: crossing.winner,
            };
            groups.entry(group).or_default().push(crossing);
        }
    }
    Groups(groups)
}

pub(super) fn find(replay: &Replay, groups: &Groups) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (&group, crossings) in &groups.0 {
        let case = Case {
            replay,
            group,
            crossings,
        };
        findings.extend(case.shared().map(|shared| case.report(shared)));
    }
    findings
}

/// Nothing for the runtimes' own names and for plain `std::` code, which `runtime.rs` judges.
fn subject(replay: &Replay, crossing: &Crossing, origin: Option<OriginId>) -> Option<Subject> {
    let parties = [crossing.requester, crossing.loser, crossing.winner];
    let name = crossing.won.name;
    let checker = replay.checker;
    match origin {
        Some(id) if checker.catalogue.is_runtime_origin(id) => {
            name::first_own_type(name).map(|_| Subject::OwnTemplates)
        }
        Some(id) => Some(Subject::Origin(id)),
        // The typeinfo of a type such as `void (*)(int)` is the same everywhere.
        None if name.starts_with(b"_ZT") && name::owner(name).root().is_none() => None,
        None if parties.iter().any(|&id| replay.runtime_defines(id, name)) => None,
        None => Some(Subject::Unknown),
    }
}

struct Case<'a> {
    replay: &'a Replay<'a>,
    group: Group,
    crossings: &'a [&'a Crossing<'a>],
}

impl Case<'_> {
    fn origin(&self) -> Option<OriginId> {
        match self.group.subject {
            Subject::Origin(id) => Some(id),
            Subject::OwnTemplates | Subject::Unknown => None,
        }
    }

    fn images(&self) -> [&Image; 2] {
        [self.group.loser, self.group.winner].map(|id| self.replay.image(id))
    }

    /// Nothing for ordinary interposition.
    fn shared(&self) -> Option<Shared> {
        let Group { loser, winner, .. } = self.group;
        if self.is_taken_over() {
            return Some(Shared::StableCode);
        }
        if self.is_interchangeable() {
            return None;
        }
        // Python is the host, also where its code lies in libpython.
        let shared = if self.replay.is_program(winner) || self.replay.file(winner).is_python() {
            self.against_program()?
        } else if self.replay.are_linked(loser, winner) {
            self.between_linked()?
        } else {
            self.between_strangers()?
        };
        let files = [loser, winner].map(|id| self.replay.file(id));
        let catalogue = self.replay.checker.catalogue;
        let is_stable = files.map(|file| catalogue.is_build_of_stable_library(&file.image));
        let is_packaged = files.iter().any(|file| file.distribution.is_some());
        Some(if is_stable == [true; 2] {
            match self.is_split() {
                true => Shared::StableCode,
                false => Shared::StableLibrary,
            }
        } else if is_stable.contains(&true) && is_packaged && !self.has_constructed_data() {
            Shared::StableCode
        } else if self.group.subject != Subject::OwnTemplates {
            shared
        } else if shared == Shared::InlineCode {
            Shared::Templates
        } else {
            Shared::UnlikeTemplates
        })
    }

    /// Whether the loser still serves the calls that the winner is too old for. libpng then gives
    /// a stream of decord's zlib 1.2.3 to the system's `inflateReset2`.
    fn is_split(&self) -> bool {
        let loser = self.group.loser;
        let users: HashSet<ObjectId> = self.crossings.iter().map(|it| it.requester).collect();
        self.replay.bindings.iter().any(|binding| {
            binding.provider.is_some_and(|found| found.object == loser)
                && binding.requester != loser
                && users.contains(&binding.requester)
        })
    }

    /// Whether a package both needs a stable library and has a copy of it linked in. The system's
    /// zlib then calls into paddle's, also when it later serves somebody else.
    fn is_taken_over(&self) -> bool {
        let Group { loser, winner, .. } = self.group;
        let (ours, theirs) = (self.replay.file(loser), self.replay.file(winner));
        let catalogue = self.replay.checker.catalogue;
        self.replay.checker.symptoms.is_some()
            && catalogue.is_stable_library(&ours.image)
            && !catalogue.is_build_of_stable_library(&theirs.image)
            && theirs.is_installed()
            && self.replay.load_together(loser, winner)
    }

    /// The worst of what crosses, where that is no mere inline code.
    fn definitions(&self) -> Shared {
        let Group { loser, winner, .. } = self.group;
        if !self.has_constructed_data() {
            return Shared::Function;
        }
        let Some(origin) = self.origin().filter(|_| self.are_separate_copies()) else {
            return Shared::Variable;
        };
        // Two LLVMs in one load abort, whoever ships them. Two abseils, as ortools has, need not.
        let registries = &self.replay.checker.catalogue.get(origin).registries;
        if registries.is_empty() || self.replay.are_linked(loser, winner) {
            Shared::State
        } else {
            Shared::Registry
        }
    }

    /// Whether either library's definitions would serve as well as the other's.
    fn is_interchangeable(&self) -> bool {
        let catalogue = self.replay.checker.catalogue;
        let [lost, won] = self.images();
        let are_kin = self.replay.are_kin(self.group.loser, self.group.winner);
        if catalogue.is_stable_library(lost) && (are_kin || lost.name() == won.name()) {
            return true;
        }
        // A project may build the same functions into two of its libraries, as protobuf does
        // with utf8_range.
        let mut crossings = self.crossings.iter();
        are_kin
            && self.origin().is_some()
            && catalogue.origin_of_library(lost) == self.origin()
            && catalogue.origin_of_library(won) == self.origin()
            && crossings.all(|crossing| crossing.won.is_function() && !crossing.differs_in_size())
    }

    /// A program overrides functions on purpose, and shares its headers' inline code with its plugins.
    fn against_program(&self) -> Option<Shared> {
        let is_plugin = !self.replay.are_kin(self.group.loser, self.group.winner);
        let is_known = self.origin().is_some();
        if self.has_constructed_data()
            || is_plugin && self.strong().any(|crossing| crossing.won.is_variable())
            || is_plugin && is_known && !self.has_common_source()
        {
            return Some(self.definitions());
        }
        self.are_separate_copies().then_some(if is_known {
            Shared::Function
        } else {
            Shared::ProgramsOverride
        })
    }

    /// A library may override a function of one that it needs, and shares inline code with it.
    fn between_linked(&self) -> Option<Shared> {
        self.strong().next()?;
        if self.origin().is_some() || self.has_constructed_data() {
            return Some(self.definitions());
        }
        self.are_separate_copies().then_some(Shared::UsersOverride)
    }

    fn between_strangers(&self) -> Option<Shared> {
        let Group { loser, winner, .. } = self.group;
        if self.strong().next().is_some() {
            return Some(self.definitions());
        }
        if self.has_common_source() {
            return None;
        }
        // Only inline code is left. Sizes betray libraries that have seen different headers.
        let any = |test: &dyn Fn(&Crossing) -> bool| self.crossings.iter().any(|it| test(it));
        let is_known = self.origin().is_some();
        if any(&|crossing| crossing.is_unlike_variable(&self.replay.process)) {
            return Some(Shared::UnlikeConstant);
        }
        let differs = any(&|it| it.differs_in_size() && (is_known || it.won.is_data()));
        let (ours, theirs) = (self.replay.file(loser), self.replay.file(winner));
        let is_one_build = self.replay.load_together(loser, winner)
            || ours.is_in_distribution_of(theirs)
            || ours.is_in_bundle_of(theirs) && !ours.is_installed();
        if is_one_build {
            differs.then_some(Shared::UnlikeInlineCode)
        } else if any(&|crossing| crossing.won.is_variable()) {
            Some(Shared::InlineVariable)
        } else if any(&|crossing| crossing.differs_in_size()) {
            Some(Shared::UnlikeInlineCode)
        } else {
            Some(Shared::InlineCode)
        }
    }

    fn strong(&self) -> impl Iterator<Item = &&Crossing<'_>> {
        self.crossings
            .iter()
            .filter(|crossing| crossing.is_strong())
    }

    /// C has no constructors, and C programs have always set a library's variables by defining them.
    fn has_constructed_data(&self) -> bool {
        let winner = self.replay.image(self.group.winner);
        self.strong().any(|crossing| {
            let won = &crossing.won;
            won.is_variable()
                && winner.is_writable(won)
                && (self.origin().is_some() || won.name.starts_with(b"_Z"))
        })
    }

    fn are_separate_copies(&self) -> bool {
        let [lost, won] = self.images();
        self.strong()
            .any(|crossing| is_strong_function(&crossing.won))
            && Common::of(self.replay.checker.catalogue, lost, won)
                .shows_separate_copies(self.origin())
    }

    /// Whether both got these definitions from the headers of a library that both need.
    fn has_common_source(&self) -> bool {
        let Group { loser, winner, .. } = self.group;
        let replay = self.replay;
        let shared = replay.common_needs(loser, winner);
        let shared: Vec<ObjectId> = shared.filter(|&id| !replay.is_runtime(id)).collect();
        let catalogue = replay.checker.catalogue;
        let mut origins = shared
            .iter()
            .map(|&id| catalogue.origin_of_library(replay.image(id)));
        if self.origin().is_some() && origins.any(|origin| origin == self.origin()) {
            return true;
        }
        self.crossings.iter().all(|crossing| {
            let name = crossing.won.name;
            let key = Key::new(name);
            let scope = origin::home_scope(name).filter(|_| self.origin().is_none());
            shared.iter().any(|&id| {
                replay.image(id).defines(&key)
                    || scope.is_some_and(|scope| replay.exported_scopes(id).contains(scope))
            })
        })
    }

    fn report(&self, shared: Shared) -> Finding {
        let Group { loser, winner, .. } = self.group;
        let replay = self.replay;
        let precedence = Crossing::precedence_of(self.crossings);
        let detail = match self.group.subject {
            Subject::OwnTemplates => Detail::OwnTemplates(precedence),
            Subject::Origin(_) | Subject::Unknown => Detail::Captured(precedence),
        };
        let mut finding = replay.clash(detail, shared, loser, winner);
        finding.symbols = Crossing::names_of(self.crossings);
        let crossings = self.crossings.iter();
        finding.data = crossings
            .filter(|crossing| crossing.won.is_variable())
            .count();
        finding.origin = match self.origin() {
            Some(id) => Some(replay.checker.attribution(id)),
            None => origin::infer_common(finding.symbols.iter().map(Vec::as_slice))
                .map(|inferred| Attribution::Inferred(inferred.to_string())),
        };
        if finding.confidence != Confidence::Harmless {
            finding.sides = sides::of_capture(replay, &finding, loser, winner);
        }
        finding
    }
}
