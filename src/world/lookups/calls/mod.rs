//! The strings that code hands to a function such as `dlsym`, or to a small function of its own that calls that.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into a register a few instructions before the call, and that of a table of names
//! earlier in the same function.

mod aarch64;
mod code;
mod pointers;
mod x86_64;

pub(super) use code::{Piece, bytes_at};
pub(super) use pointers::Pointers;

use std::ops::Range;

use foldhash::HashSet;
use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use self::code::{Callees, Cpu, Taken};
use crate::elf::{Image, Symbol, SymbolId, string_at, strings};

/// A larger function does more with its arguments than look one up. Nor is a loop over a table any longer.
const LARGEST_WRAPPER: u64 = 512;
/// The other arguments, and a tail call's epilogue, may lie between an argument and its call.
const BEFORE_CALL: u64 = 32;

struct Code<'i> {
    image: &'i Image,
    cpu: Cpu,
}

fn is_dlsym(symbol: &Symbol) -> bool {
    matches!(symbol.name, b"dlsym" | b"dlvsym")
}

/// Another file's, such as `g_module_symbol`, `lt_dlsym`, `QLibrary::resolve` and `eglGetProcAddress`.
fn is_finder(symbol: &Symbol) -> bool {
    let words = ["sym", "Sym", "resolve", "ProcAddr"];
    symbol.is_import()
        && words
            .iter()
            .any(|word| memmem::find(symbol.name, word.as_bytes()).is_some())
}

pub(super) fn names_for_dlsym(image: &Image) -> IndexSet<&[u8]> {
    let Some(code) = Code::of(image).filter(|_| image.imports().any(|it| is_finder(&it))) else {
        return IndexSet::new();
    };
    // RTLD_NEXT may reach `dlsym` through any number of helpers and pointers, so making it counts as a call.
    let nexts = if image.looks_up_symbols() {
        code.makes_rtld_next()
    } else {
        Vec::new()
    };
    let mut places = code.calls_to(&slots(image, is_dlsym));
    places.extend(&nexts);
    code.handed_to(code.calls_with_wrappers(is_finder, &places), nexts)
}

pub(super) fn names_for_dlopen(image: &Image) -> IndexSet<&[u8]> {
    let is_dlopen = |symbol: &Symbol| symbol.name == b"dlopen";
    let Some(code) = Code::of(image) else {
        return IndexSet::new();
    };
    // A function that asks for its own path opens what it makes of that.
    let asking = code.calls_to(&slots(image, |symbol| symbol.name == b"dladdr"));
    let start = |call: u64| code.function_at(call).map(|it| it.start);
    let asking: HashSet<u64> = asking.into_iter().filter_map(start).collect();
    let is_plain = |&call: &u64| start(call).is_none_or(|it| !asking.contains(&it));
    let mut direct = code.calls_to(&slots(image, is_dlopen));
    direct.retain(is_plain);
    let mut calls = code.calls_with_wrappers(is_dlopen, &direct);
    calls.retain(is_plain);
    code.handed_to(calls, Vec::new())
}

pub(super) fn compared_strings(image: &Image) -> IndexSet<&[u8]> {
    const COMPARISONS: [&[u8]; 5] = [b"strstr", b"strcasestr", b"strcmp", b"strncmp", b"memmem"];
    let callees = slots(image, |symbol| COMPARISONS.contains(&symbol.name));
    Code::of(image).map_or(IndexSet::new(), |code| {
        code.handed_to(code.calls_to(&callees), Vec::new())
    })
}

pub(super) fn pieces(image: &Image) -> Vec<Piece> {
    Code::of(image).map_or(Vec::new(), |code| (code.cpu.pieces)(image))
}

pub(super) fn may_pass_rtld_next(image: &Image) -> bool {
    Code::of(image).is_none_or(|code| !code.makes_rtld_next().is_empty())
}

/// The GOT's words for some symbols.
fn slots(image: &Image, is_wanted: impl Fn(&Symbol) -> bool) -> HashSet<u64> {
    let relocations = image
        .symbolic_relocations()
        .filter(|it| is_wanted(&image.symbol(SymbolId::of(it))));
    relocations.map(|it| it.r_offset).collect()
}

impl<'i> Code<'i> {
    fn of(image: &'i Image) -> Option<Self> {
        let cpu = match image.machine.e_machine {
            elf::EM_X86_64 => x86_64::CPU,
            elf::EM_AARCH64 => aarch64::CPU,
            _ => return None,
        };
        Some(Self { image, cpu })
    }

    fn called_at(&self, place: u64) -> Option<u64> {
        (self.cpu.called_at)(self.image, place)
    }

    fn calls_to(&self, callees: &Callees) -> Vec<u64> {
        if callees.is_empty() {
            return Vec::new();
        }
        (self.cpu.calls_to)(self.image, callees)
    }

    /// The calls of some imports, and of the small functions that hold one of these places.
    fn calls_with_wrappers(&self, is_wanted: impl Fn(&Symbol) -> bool, places: &[u64]) -> Vec<u64> {
        let functions = places.iter().filter_map(|&place| self.function_at(place));
        let wrappers = functions.filter(|it| it.end - it.start <= LARGEST_WRAPPER);
        let mut callees = HashSet::from_iter(wrappers.map(|it| it.start));
        callees.extend(slots(self.image, |it| {
            is_wanted(it) || callees.contains(&it.entry.st_value)
        }));
        self.calls_to(&callees)
    }

    /// The strings, and those of the tables, whose addresses are taken for these calls, or beside these other places.
    fn handed_to(&self, calls: Vec<u64>, places: Vec<u64>) -> IndexSet<&'i [u8]> {
        let mut names = IndexSet::new();
        let mut pointers = None;
        let mut add = |taken: Taken, is_argument: bool| {
            names.extend(is_argument.then(|| self.string(taken)).flatten());
            let pointers = pointers.get_or_insert_with(|| Pointers::of(self.image));
            names.extend(pointers.take_table(taken.address));
        };
        for call in calls {
            let start = self.function_at(call).map_or(0, |it| it.start);
            for taken in self.taken_in(start.max(call.saturating_sub(LARGEST_WRAPPER))..call) {
                add(taken, taken.is_saved || self.is_argument(taken, call));
            }
        }
        for place in places {
            for taken in self.taken_in(place.saturating_sub(BEFORE_CALL)..place + BEFORE_CALL) {
                add(taken, true);
            }
        }
        self.image.file.release();
        names
    }

    fn taken_in(&self, places: Range<u64>) -> impl Iterator<Item = Taken> {
        places.filter_map(|place| (self.cpu.address_at)(self.image, place))
    }

    fn is_argument(&self, taken: Taken, call: u64) -> bool {
        call < taken.next + BEFORE_CALL
            && (taken.next..call).all(|place| self.called_at(place).is_none())
    }

    fn string(&self, taken: Taken) -> Option<&'i [u8]> {
        string_at(bytes_at(self.image, taken.address), 0)
    }

    /// The instructions that make -1 a first argument.
    fn makes_rtld_next(&self) -> Vec<u64> {
        let mut places = Vec::new();
        for load in self.image.code_loads() {
            let found =
                strings::find_texts(self.image, Image::segment_range(load), self.cpu.rtld_next);
            places.extend(found.into_iter().map(|at| load.p_vaddr + at as u64));
        }
        places
    }

    /// The unwind tables tell where functions start.
    fn function_at(&self, place: u64) -> Option<Range<u64>> {
        let unwind = self.image.unwind().ok()??;
        let index = &unwind.index;
        let (before, after) = index.split_at(index.partition_point(|it| it.function <= place));
        let start = before.last()?.function;
        Some(start..after.first().map_or(place, |next| next.function).max(start))
    }
}
