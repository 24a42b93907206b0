//! Which crossings between ordinary libraries do harm.
//!
//! Most are ordinary interposition, and a checker that reports those gets switched off. So
//! crossings are grouped by origin and pair of libraries, and each group is judged whole, by what
//! crosses and by what the two libraries are to each other.

mod limit;

use foldhash::HashSet;
use indexmap::IndexMap;
use object::elf;

use super::crossing::{self, Crossing};
use super::replay::Replay;
use super::{Attribution, Confidence, Detail, Finding, Route, sides};
use crate::elf::{Image, Key, Symbol};
use crate::loader::ObjectId;
use crate::name;
use crate::origin::{self, OriginId, Overlap, Relation, is_strong_function};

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

pub(super) fn find(replay: &Replay, crossings: &[Crossing]) -> Vec<Finding> {
    let mut seen = HashSet::default();
    let mut groups: IndexMap<Group, Vec<&Crossing>> = IndexMap::new();
    for crossing in crossings {
        if seen.insert((crossing.loser, crossing.winner, crossing.lost.index))
            && let Some(subject) = subject(replay, crossing)
        {
            let group = Group {
                subject,
                is_unique: crossing.route == Route::UniqueTable,
                loser: crossing.loser,
                winner: crossing.winner,
            };
            groups.entry(group).or_default().push(crossing);
        }
    }
    let mut findings = Vec::new();
    for (&group, crossings) in &groups {
        let case = Case {
            replay,
            group,
            crossings,
        };
        findings.extend(case.confidence().map(|confidence| case.report(confidence)));
    }
    findings
}

/// Nothing for the runtimes' own names and for plain `std::` code, which `runtime.rs` judges.
fn subject(replay: &Replay, crossing: &Crossing) -> Option<Subject> {
    let parties = [crossing.requester, crossing.loser, crossing.winner];
    if parties.iter().any(|&id| replay.is_runtime(id)) {
        return None;
    }
    let name = crossing.won.name;
    let checker = replay.checker;
    match checker.origin(replay.image(crossing.winner), crossing.won.index) {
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

/// A `constexpr` string is a variable too, but no constructor ever writes it.
fn is_writable(image: &Image, variable: &Symbol) -> bool {
    let address = variable.entry.st_value;
    let mut read_only = image
        .loads()
        .filter(|load| !load.p_flags.contains(elf::PF_W));
    variable.kind() == elf::STT_TLS
        || !read_only.any(|load| {
            address
                .checked_sub(load.p_vaddr)
                .is_some_and(|offset| offset < load.p_memsz)
        })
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

    fn confidence(&self) -> Option<Confidence> {
        let Group { loser, winner, .. } = self.group;
        if self.is_interchangeable() {
            return None;
        }
        let confidence = if self.replay.is_program(winner) {
            self.against_program()?
        } else if self.replay.are_linked(loser, winner) {
            self.between_linked()?
        } else {
            self.between_strangers()?
        };
        Some(confidence.at_most(self.limit()))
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
    fn against_program(&self) -> Option<Confidence> {
        let is_plugin = !self.replay.are_kin(self.group.loser, self.group.winner);
        let is_known = self.origin().is_some();
        if self.has_constructed_data()
            || is_plugin && self.strong().any(|crossing| crossing.won.is_variable())
            || is_plugin && is_known && !self.has_common_source()
        {
            return Some(Confidence::Certain);
        }
        // bash defines much of readline, and loads it too, so an unknown body is only suspect.
        self.are_separate_copies().then_some(if is_known {
            Confidence::Certain
        } else {
            Confidence::Likely
        })
    }

    /// A library may override a function of one that it needs, and shares inline code with it.
    fn between_linked(&self) -> Option<Confidence> {
        self.strong().next()?;
        if self.origin().is_some() || self.has_constructed_data() {
            return Some(Confidence::Certain);
        }
        self.are_separate_copies().then_some(Confidence::Remote)
    }

    fn between_strangers(&self) -> Option<Confidence> {
        let Group { loser, winner, .. } = self.group;
        if self.strong().next().is_some() {
            return Some(Confidence::Certain);
        }
        if self.has_common_source() {
            return None;
        }
        // Only inline code is left. Sizes betray libraries that have seen different headers.
        let differs = self.crossings.iter().any(|crossing| {
            crossing.differs_in_size() && (self.origin().is_some() || crossing.won.is_data())
        });
        let files = [loser, winner].map(|id| self.replay.file(id));
        if files.iter().all(|file| file.is_installed())
            && !files[0].is_in_distribution_of(files[1])
            && !self.replay.load_together(loser, winner)
        {
            return Some(self.between_installed());
        }
        (differs || !self.replay.are_kin(loser, winner)).then_some(Confidence::Certain)
    }

    /// Nearly every environment has two wheels that share some inline code, and works.
    fn between_installed(&self) -> Confidence {
        let mut variables = self
            .crossings
            .iter()
            .filter(|crossing| crossing.won.is_variable());
        if variables.clone().any(|crossing| crossing.differs_in_size()) {
            Confidence::Certain
        } else if variables.next().is_some() {
            Confidence::Likely
        } else if self
            .crossings
            .iter()
            .any(|crossing| crossing.differs_in_size())
        {
            Confidence::Possible
        } else {
            Confidence::Remote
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
                && is_writable(winner, won)
                && (self.origin().is_some() || won.name.starts_with(b"_Z"))
        })
    }

    fn are_separate_copies(&self) -> bool {
        let Group { loser, winner, .. } = self.group;
        let strong = self.strong();
        let functions = strong.filter(|crossing| is_strong_function(&crossing.won));
        let (cxx, c): (Vec<&Crossing>, Vec<&Crossing>) =
            functions.partition(|crossing| crossing.won.name.starts_with(b"_Z"));
        let catalogue = self.replay.checker.catalogue;
        let is_doubtful = |image: &&Image| origin::may_have_strong_inline_code(catalogue, image);
        let mut functions = c.len() + cxx.len();
        if origin::count_evidence(c.len(), cxx.len()) < functions
            && self.images().iter().all(is_doubtful)
        {
            functions = c.len();
        }
        if functions == 0 {
            return false;
        }
        let may_override = self.replay.is_program(winner) || self.replay.are_linked(loser, winner);
        let relation = if may_override {
            Relation::MayOverride {
                of: self.functions_of_origin(self.replay.image(loser)),
            }
        } else {
            Relation::Strangers
        };
        let overlap = Overlap {
            functions,
            is_known_library: self.origin().is_some(),
            relation,
        };
        overlap.shows_separate_copies()
    }

    fn functions_of_origin(&self, image: &Image) -> usize {
        let Some(origin) = self.origin() else {
            return 0;
        };
        let classes = self.replay.checker.classes(image);
        let functions = image.exports().filter(is_strong_function);
        functions
            .filter(|symbol| classes[symbol.index].is_some_and(|class| class.origin == origin))
            .count()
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

    fn report(&self, confidence: Confidence) -> Finding {
        let Group { loser, winner, .. } = self.group;
        let replay = self.replay;
        let route = crossing::route_of(self.crossings);
        let detail = match self.group.subject {
            Subject::OwnTemplates => Detail::OwnTemplates(route),
            Subject::Origin(_) | Subject::Unknown => Detail::Captured(route),
        };
        let mut finding = replay.clash(detail, confidence, loser, winner);
        finding.symbols = crossing::names_of(self.crossings);
        let crossings = self.crossings.iter();
        finding.data = crossings
            .filter(|crossing| crossing.won.is_variable())
            .count();
        finding.origin = match self.origin() {
            Some(id) => Some(Attribution::Known(
                replay.checker.catalogue.name(id).to_owned(),
            )),
            None => origin::infer_common(finding.symbols.iter().map(Vec::as_slice))
                .map(|inferred| Attribution::Inferred(inferred.to_string())),
        };
        if confidence != Confidence::Harmless {
            finding.sides = sides::of_capture(replay, &finding, loser, winner);
        }
        finding
    }
}
