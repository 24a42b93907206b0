//! References that bind elsewhere than they would with their library alone. Most are harmless:
//! `capture/` and `runtime.rs` judge them.

use foldhash::{HashMap, HashSet};

use super::finding::Route;
use super::replay::Replay;
use crate::elf::{Key, Symbol, Use};
use crate::loader::{Binding, Definition, Mode, ObjectId};
use crate::origin::has_vague_linkage;

pub(super) struct Crossing<'a> {
    pub requester: ObjectId,
    /// Who would provide the symbol, and who does.
    pub loser: ObjectId,
    pub winner: ObjectId,
    pub lost: Symbol<'a>,
    pub won: Symbol<'a>,
    pub route: Route,
}

impl Crossing<'_> {
    pub fn is_strong(&self) -> bool {
        !has_vague_linkage(&self.lost) && !has_vague_linkage(&self.won)
    }

    pub fn differs_in_size(&self) -> bool {
        self.lost.entry.st_size != self.won.entry.st_size
    }

    /// Whether it is a variable that the two files define differently. Writable bytes say nothing,
    /// since they hold addresses.
    pub fn is_unlike_variable(&self, replay: &Replay) -> bool {
        let lost = replay.image(self.loser).constant_bytes(&self.lost);
        let won = replay.image(self.winner).constant_bytes(&self.won);
        self.won.is_variable()
            && (self.differs_in_size() || lost.zip(won).is_some_and(|(lost, won)| lost != won))
    }
}

/// The route of a group: a lazy call only if there is no other.
pub(super) fn route_of(crossings: &[&Crossing]) -> Route {
    let mut routes = crossings.iter().map(|crossing| crossing.route);
    let eager = routes.find(|&route| route != Route::LazyCall);
    eager.unwrap_or(Route::LazyCall)
}

/// The names of a group, with the best examples first: variables do the harm, and short names read best.
pub(super) fn names_of(crossings: &[&Crossing]) -> indexmap::IndexSet<Vec<u8>> {
    let mut symbols: Vec<&Symbol> = crossings.iter().map(|crossing| &crossing.won).collect();
    symbols
        .sort_by_cached_key(|won| (!won.is_variable(), won.is_vague(), won.name.len(), won.name));
    symbols.iter().map(|won| won.name.to_vec()).collect()
}

pub(super) fn find<'a>(replay: &'a Replay) -> Vec<Crossing<'a>> {
    let finder = Finder {
        replay,
        copies: copies(replay),
        late_definers: LateDefiners::of(replay),
        has_static_runtime: !replay.runtime_holders.is_empty(),
    };
    let bindings = replay.bindings.iter();
    bindings
        .filter_map(|binding| finder.crossing(binding))
        .collect()
}

struct Finder<'a> {
    replay: &'a Replay<'a>,
    copies: Copies<'a>,
    late_definers: LateDefiners,
    has_static_runtime: bool,
}

/// The program's COPY relocations.
#[derive(Default)]
struct Copies<'a> {
    addresses: Vec<u64>,
    sources: HashMap<&'a [u8], Definition>,
}

impl<'a> Finder<'a> {
    fn crossing(&self, binding: &Binding) -> Option<Crossing<'a>> {
        let replay = self.replay;
        let requester = binding.requester;
        let eager = binding.provider?;
        let may_be_late = may_bind_late(replay, binding);
        if eager.object == requester && !may_be_late || replay.is_program(requester) {
            return None;
        }
        let (wanted, key) = replay.image(requester).referent(binding.reference);
        let usage = binding.reference.usage;
        let process = &replay.process;
        let mut late = None;
        if may_be_late {
            let definers = self.late_definers.of_name(binding.reference.gnu_hash);
            late = process.lookup(requester, &wanted, &key, usage, definers);
        }
        // Only a second runtime could have served in the first one's place.
        let is_plain = replay.is_runtime(eager.object) && !self.has_static_runtime;
        if (eager.object == requester || is_plain) && late.is_none() {
            return None;
        }
        let alone = replay.lookup_alone(requester, &wanted, &key, usage)?;
        let mut actual = late.filter(|_| eager == alone).unwrap_or(eager);
        // A program's copy stands for the variable of the library that it was copied from.
        if replay.is_program(actual.object) {
            actual = self
                .copies
                .sources
                .get(wanted.name)
                .copied()
                .unwrap_or(actual);
        }
        if alone.object == actual.object || process.preloads.contains(&actual.object) {
            return None;
        }
        let won = self.symbol(actual, wanted.name);
        if !won.is_defined()
            || self.is_copy(actual.object, &won)
            || replay.checker.catalogue.is_left_alone(won.name)
        {
            return None;
        }
        Some(Crossing {
            requester,
            loser: alone.object,
            winner: actual.object,
            lost: self.symbol(alone, wanted.name),
            won,
            route: self.route(binding, alone, actual.object),
        })
    }

    fn symbol(&self, found: Definition, name: &'a [u8]) -> Symbol<'a> {
        let image = self.replay.image(found.object);
        Symbol {
            name,
            ..image.unnamed_symbol(found.symbol)
        }
    }

    /// An alias of a copied variable, such as `environ` of `__environ`, has no COPY of its own.
    fn is_copy(&self, winner: ObjectId, won: &Symbol) -> bool {
        let addresses = &self.copies.addresses;
        self.replay.is_program(winner) && addresses.binary_search(&won.entry.st_value).is_ok()
    }

    fn route(&self, binding: &Binding, alone: Definition, winner: ObjectId) -> Route {
        let replay = self.replay;
        let load = replay.load_number(binding.requester);
        if binding.by_unique {
            Route::UniqueTable
        } else if replay.is_program(winner) {
            Route::Program
        } else if binding.provider == Some(alone) {
            Route::LazyCall
        } else if replay
            .global_load(winner)
            .is_some_and(|global| global < load)
        {
            Route::GlobalScope
        } else {
            Route::NeededOrder
        }
    }
}

fn copies<'a>(replay: &'a Replay) -> Copies<'a> {
    let Some(program) = replay.process.program else {
        return Copies::default();
    };
    let image = replay.image(program);
    let mut sources = HashMap::default();
    for binding in &replay.bindings {
        if binding.requester == program
            && binding.reference.usage == Use::Copy
            && let Some(source) = binding.provider
        {
            sources.insert(image.symbol(binding.reference.symbol).name, source);
        }
    }
    Copies {
        addresses: image.copied_addresses(),
        sources,
    }
}

/// Whether a library that is opened later with RTLD_GLOBAL could still take this binding.
fn may_bind_late(replay: &Replay, binding: &Binding) -> bool {
    let load = replay.load_number(binding.requester);
    let provider = binding
        .provider
        .and_then(|found| replay.global_load(found.object));
    binding.reference.usage == Use::Call
        && provider.is_none_or(|global| global > load)
        && replay.load(binding.requester).mode == Mode::Local
        && !replay.process.musl
        && !replay.is_bound_at_once(binding.requester)
        && !replay.image(binding.requester).binds_now()
}

/// The objects that became global after start-up, and so may yet answer a lazy call.
enum LateDefiners {
    Few(Vec<ObjectId>),
    /// By the hash of a name. It spares each call a walk along thousands of objects.
    Indexed(HashMap<u32, Vec<ObjectId>>),
}

impl LateDefiners {
    /// Asking a file's hash table costs far less than reading all its names.
    const FEW: usize = 64;

    fn of(replay: &Replay) -> Self {
        let mut late = replay.process.global.clone();
        late.retain(|&id| replay.global_load(id) > Some(0));
        if late.len() <= Self::FEW {
            return Self::Few(late);
        }
        let mut wanted = HashSet::default();
        for binding in replay
            .bindings
            .iter()
            .filter(|binding| may_bind_late(replay, binding))
        {
            wanted.insert(binding.reference.gnu_hash);
        }
        let mut definers: HashMap<u32, Vec<ObjectId>> = HashMap::default();
        for id in late {
            for symbol in replay.image(id).exports() {
                let hash = Key::gnu_hash(symbol.name);
                if wanted.contains(&hash) {
                    definers.entry(hash).or_default().push(id);
                }
            }
        }
        Self::Indexed(definers)
    }

    fn of_name(&self, gnu_hash: u32) -> &[ObjectId] {
        match self {
            Self::Few(all) => all,
            Self::Indexed(by_hash) => by_hash.get(&gnu_hash).map_or(&[], Vec::as_slice),
        }
    }
}
