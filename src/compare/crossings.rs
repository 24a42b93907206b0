//! Each library alone, against the libraries together: the references that bind elsewhere. Most are harmless,
//! and `check/` judges them.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use oxc_index::IndexVec;
use rayon::prelude::*;

use crate::elf::{Key, Symbol, Use};
use crate::loader::{Binding, Definition, Mode, ObjectId, Process};
use crate::origin::{Catalogue, has_vague_linkage, holds_static_runtime};
use crate::world::Scenario;

/// So many bindings are worth a thread.
const SHARE: usize = 1024;

/// The names of symbols, in an order that is kept. There may be 50,000 long ones.
pub type SymbolNames = IndexSet<Vec<u8>, foldhash::fast::RandomState>;

/// A scenario that has been played.
#[derive(Clone, Copy)]
pub struct Together<'a> {
    pub scenario: &'a Scenario,
    pub process: &'a Process<'a>,
    pub bindings: &'a [Binding],
    pub catalogue: &'a Catalogue,
}

pub struct Crossing<'a> {
    pub requester: ObjectId,
    /// Who would provide the symbol, and who does.
    pub loser: ObjectId,
    pub winner: ObjectId,
    pub lost: Symbol<'a>,
    pub won: Symbol<'a>,
    pub precedence: Precedence,
}

/// How the winner came first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    UniqueTable,
    Program,
    /// Only a call that is first made after the winner was opened goes astray.
    LazyCall,
    NeededOrder,
    GlobalScope,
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
    pub fn is_unlike_variable(&self, process: &Process) -> bool {
        let lost = process.image(self.loser).constant_bytes(&self.lost);
        let won = process.image(self.winner).constant_bytes(&self.won);
        self.won.is_variable()
            && (self.differs_in_size() || lost.zip(won).is_some_and(|(lost, won)| lost != won))
    }

    /// That of a group: a lazy call only if there is no other.
    pub fn precedence_of(crossings: &[&Crossing]) -> Precedence {
        let mut precedences = crossings.iter().map(|crossing| crossing.precedence);
        let eager = precedences.find(|&precedence| precedence != Precedence::LazyCall);
        eager.unwrap_or(Precedence::LazyCall)
    }

    /// The names of a group, with the best examples first: variables do the harm, and short names read best.
    pub fn names_of(crossings: &[&Crossing]) -> SymbolNames {
        let symbols = crossings.iter().map(|crossing| &crossing.won);
        let mut ranked = Vec::from_iter(
            symbols.map(|won| (!won.is_variable(), won.is_vague(), won.name.len(), won.name)),
        );
        ranked.par_sort_unstable();
        ranked.iter().map(|&(.., name)| name.to_vec()).collect()
    }
}

impl<'a> Together<'a> {
    pub fn crossings(self) -> Vec<Crossing<'a>> {
        let images = || self.process.objects.iter().map(|object| &*object.image);
        let is_runtime = |image| self.catalogue.is_runtime_library(image);
        let has_static_runtime =
            images().any(|image| !is_runtime(image) && holds_static_runtime(image));
        let may_call_late = self
            .process
            .objects
            .indices()
            .map(|id| self.may_call_late(id));
        let mut finder = Finder {
            process: self.process,
            catalogue: self.catalogue,
            copies: self.copies(),
            is_sole_runtime: images()
                .map(|image| is_runtime(image) && !has_static_runtime)
                .collect(),
            may_call_late: may_call_late.collect(),
            late_definers: LateDefiners::Few(Vec::new()),
        };
        let late = self
            .bindings
            .iter()
            .filter(|binding| finder.may_bind_late(binding));
        finder.late_definers = LateDefiners::of(self.process, late);
        let bindings = self.bindings.par_iter().with_min_len(SHARE);
        let strays: Vec<Stray> = bindings
            .filter_map(|binding| finder.stray(binding))
            .collect();
        let strays = strays.into_par_iter().with_min_len(SHARE);
        strays.map(|stray| finder.crossing(stray)).collect()
    }

    fn may_call_late(self, id: ObjectId) -> bool {
        let object = &self.process.objects[id];
        let open = self.scenario.open_of(object.load);
        self.process.loads[object.load].mode == Mode::Local
            && !self.process.musl
            && !open.is_some_and(|open| open.binds_now)
    }

    fn copies(self) -> Copies<'a> {
        let Some(program) = self.process.program else {
            return Copies::default();
        };
        let image = self.process.image(program);
        let mut sources = HashMap::default();
        for binding in self.bindings {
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
}

struct Finder<'a> {
    process: &'a Process<'a>,
    catalogue: &'a Catalogue,
    copies: Copies<'a>,
    /// It is of the C or C++ runtime, and no library has a second one linked in to serve in its place.
    is_sole_runtime: IndexVec<ObjectId, bool>,
    may_call_late: IndexVec<ObjectId, bool>,
    late_definers: LateDefiners,
}

/// The program's COPY relocations.
#[derive(Default)]
struct Copies<'a> {
    addresses: Vec<u64>,
    sources: HashMap<&'a [u8], Definition>,
}

/// A crossing in a quarter of the bytes, while they are being gathered.
struct Stray<'a> {
    binding: &'a Binding,
    alone: Definition,
    actual: Definition,
}

impl<'a> Finder<'a> {
    fn stray(&self, binding: &'a Binding) -> Option<Stray<'a>> {
        let process = self.process;
        let requester = binding.requester;
        let eager = binding.provider?;
        let may_be_late = self.may_bind_late(binding);
        if eager.object == requester && !may_be_late || self.is_program(requester) {
            return None;
        }
        let (wanted, key) = process.image(requester).referent(binding.reference);
        let usage = binding.reference.usage;

        let mut late = None;
        if may_be_late {
            let definers = self.late_definers.of_name(binding.reference.gnu_hash);
            late = process.lookup(requester, &wanted, &key, usage, definers);
        }

        if (eager.object == requester || self.is_sole_runtime[eager.object]) && late.is_none() {
            return None;
        }
        let alone = process.lookup_alone(requester, &wanted, &key, usage)?;
        let mut actual = late.filter(|_| eager == alone).unwrap_or(eager);
        // A program's copy stands for the variable of the library that it was copied from.
        if self.is_program(actual.object) {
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
            || self.catalogue.is_left_alone(won.name)
        {
            return None;
        }
        Some(Stray {
            binding,
            alone,
            actual,
        })
    }

    fn crossing(
        &self,
        Stray {
            binding,
            alone,
            actual,
        }: Stray,
    ) -> Crossing<'a> {
        let (wanted, _) = self
            .process
            .image(binding.requester)
            .referent(binding.reference);
        Crossing {
            requester: binding.requester,
            loser: alone.object,
            winner: actual.object,
            lost: self.symbol(alone, wanted.name),
            won: self.symbol(actual, wanted.name),
            precedence: self.precedence(binding, alone, actual.object),
        }
    }

    /// Whether a library that is opened later with RTLD_GLOBAL could still take this binding.
    fn may_bind_late(&self, binding: &Binding) -> bool {
        let objects = &self.process.objects;
        let provider = binding
            .provider
            .and_then(|found| objects[found.object].global_load);
        binding.reference.is_lazy
            && self.may_call_late[binding.requester]
            && provider.is_none_or(|global| global > objects[binding.requester].load)
    }

    fn is_program(&self, id: ObjectId) -> bool {
        self.process.program == Some(id)
    }

    fn symbol(&self, found: Definition, name: &'a [u8]) -> Symbol<'a> {
        let image = self.process.image(found.object);
        Symbol {
            name,
            ..image.unnamed_symbol(found.symbol)
        }
    }

    /// An alias of a copied variable, such as `environ` of `__environ`, has no COPY of its own.
    fn is_copy(&self, winner: ObjectId, won: &Symbol) -> bool {
        let addresses = &self.copies.addresses;
        self.is_program(winner) && addresses.binary_search(&won.entry.st_value).is_ok()
    }

    fn precedence(&self, binding: &Binding, alone: Definition, winner: ObjectId) -> Precedence {
        let objects = &self.process.objects;
        let load = objects[binding.requester].load;
        if binding.by_unique {
            Precedence::UniqueTable
        } else if self.is_program(winner) {
            Precedence::Program
        } else if binding.provider == Some(alone) {
            Precedence::LazyCall
        } else if objects[winner]
            .global_load
            .is_some_and(|global| global < load)
        {
            Precedence::GlobalScope
        } else {
            Precedence::NeededOrder
        }
    }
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

    fn of<'b>(process: &Process, calls: impl Iterator<Item = &'b Binding>) -> Self {
        let mut late = process.global.clone();
        late.retain(|&id| process.objects[id].global_load > Some(0));
        if late.len() <= Self::FEW {
            return Self::Few(late);
        }
        let wanted: HashSet<u32> = calls.map(|call| call.reference.gnu_hash).collect();
        let mut definers: HashMap<u32, Vec<ObjectId>> = HashMap::default();
        for id in late {
            for symbol in process.image(id).exports() {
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
