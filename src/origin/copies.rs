//! When two files hold separate copies of a library. `hide` and `check` both go by this.
//!
//! Files that define one name usually mean one thing by it: a header's inline variable, or a hook
//! that a program overrides. They must go on sharing it. But MIGraphX's static LLVM and comgr's
//! libLLVM are two LLVMs, and each name that they share leaves half of one calling the other.
//! Telling the two apart takes evidence of a library, and only strong functions are that.

use std::cell::LazyCell;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Catalogue, OriginId, has_vague_linkage};
use crate::elf::{Image, Key, Symbol, SymbolId};
use crate::name;

/// This many functions in common are a library, whatever they are called.
const LARGE_BODY: usize = 16;
/// More functions than the inline code of any header comes to.
const LARGER_THAN_A_HEADER: usize = 256;

/// Whether a definition can be evidence of a library. A variable is none, nor is inline code.
pub fn is_strong_function(symbol: &Symbol) -> bool {
    symbol.is_defined() && symbol.is_function() && !has_vague_linkage(symbol)
}

/// Whether a strong C++ function of this file may yet be a header's. GCC's link-time optimisation
/// leaves inline code GLOBAL: under mold all of it, and otherwise what has its address taken. It
/// shows in templates and local statics, which are WEAK in any other file.
pub fn may_have_strong_inline_code(catalogue: &Catalogue, image: &Image) -> bool {
    if catalogue.origin_of_library(image).is_some() {
        return false;
    }
    let (vague, strong): (Vec<SymbolId>, Vec<SymbolId>) = {
        let exports = image.unnamed_symbols().filter(|it| image.is_export(it));
        exports
            .map(|it| it.index)
            .partition(|&index| image.unnamed_symbol(index).is_vague())
    };
    let is_emitted = |symbol: &Symbol| name::is_emitted_on_use(symbol.name);
    let strong = image.par_symbols_at(&strong).filter(is_emitted).count();
    image
        .symbols_at(&vague)
        .filter(is_emitted)
        .take(strong)
        .count()
        < strong
}

/// The number of functions that count, of those that are surely no inline code and those that may be.
pub fn count_evidence(sure: usize, doubtful: usize) -> usize {
    if doubtful < LARGER_THAN_A_HEADER {
        sure
    } else {
        sure + doubtful
    }
}

/// What two files have in common of one library.
#[derive(Debug, Clone, Copy)]
pub struct Overlap {
    /// The strong functions that both define: see `count_evidence`.
    pub functions: usize,
    /// Whether these are known to be a library's: by the catalogue, or by a SONAME in common.
    pub is_known_library: bool,
    pub relation: Relation,
}

#[derive(Debug, Clone, Copy)]
pub enum Relation {
    /// Neither is a program, and neither needs the other.
    Strangers,
    /// One is a program or needs the other, and so may override it on purpose. The other has
    /// `of` strong functions of the library in all.
    MayOverride { of: usize },
}

impl Overlap {
    pub fn shows_separate_copies(self) -> bool {
        if self.functions >= LARGE_BODY {
            return true;
        }
        if !self.is_known_library {
            return false;
        }
        match self.relation {
            Relation::Strangers => self.functions > 0,
            // A program that defines `llvm::report_fatal_error` sets a hook. One that defines
            // most of what its dependency has brings its own.
            Relation::MayOverride { of } => self.functions > 1 && 2 * self.functions > of,
        }
    }
}

/// What two whole files have in common, for a comparison of just those two.
pub struct Common {
    /// The strong functions that both define, by origin, and in all under `None`.
    both: HashMap<Option<OriginId>, usize>,
    /// If one may override the other: the other's strong functions, by origin.
    overridden: Option<HashMap<Option<OriginId>, usize>>,
}

impl Common {
    pub fn of(catalogue: &Catalogue, one: &Image, other: &Image) -> Self {
        let may_override = |one: &Image, other| one.is_program() || one.needs(other);
        // Only `other` is read whole. Between strangers either will do, so it is the smaller.
        let is_swapped = may_override(other, one)
            || !may_override(one, other) && one.symbol_count() < other.symbol_count();
        let (one, other) = if is_swapped {
            (other, one)
        } else {
            (one, other)
        };
        // An origin's own library is none, which spares a look at the other file.
        let is_doubtful = LazyCell::new(|| {
            let mut both = [one, other].into_iter();
            both.clone()
                .all(|image| catalogue.origin_of_library(image).is_none())
                && both.all(|image| may_have_strong_inline_code(catalogue, image))
        });
        let mut all: HashMap<Option<OriginId>, usize> = HashMap::default();
        let mut both: HashMap<Option<OriginId>, [usize; 2]> = HashMap::default();
        let functions = other
            .unnamed_symbols()
            .filter(|it| other.is_export(it) && !it.is_vague());
        let functions = Vec::from_iter(functions.map(|symbol| symbol.index));
        for symbol in other.symbols_at(&functions).filter(is_strong_function) {
            if catalogue.is_plain_std(&symbol) || catalogue.is_left_alone(symbol.name) {
                continue;
            }
            let is_common = one
                .find(&Key::new(symbol.name), is_strong_function)
                .is_some();
            let may_be_inline = is_common && symbol.name.starts_with(b"_Z") && *is_doubtful;
            let origin = catalogue
                .marks()
                .classify(&symbol)
                .map(|class| class.origin);
            for key in origin.map(Some).into_iter().chain([None]) {
                *all.entry(key).or_default() += 1;
                both.entry(key).or_default()[usize::from(may_be_inline)] += usize::from(is_common);
            }
            // That many settle every question, and two LLVMs have tens of thousands more.
            let [sure, doubtful] = both[&None];
            if count_evidence(sure, doubtful) >= LARGE_BODY {
                break;
            }
        }
        let counts = both.into_iter();
        Self {
            both: counts
                .map(|(key, [sure, doubtful])| (key, count_evidence(sure, doubtful)))
                .collect(),
            overridden: may_override(one, other).then_some(all),
        }
    }

    /// Whether a name that both have belongs to a library of which each holds its own copy.
    pub fn shows_separate_copies(&self, origin: Option<OriginId>) -> bool {
        [None, origin].iter().any(|key| {
            let of = |counts: &HashMap<_, usize>| counts.get(key).copied().unwrap_or(0);
            let overlap = Overlap {
                functions: of(&self.both),
                is_known_library: key.is_some(),
                relation: match &self.overridden {
                    Some(all) => Relation::MayOverride { of: of(all) },
                    None => Relation::Strangers,
                },
            };
            overlap.shows_separate_copies()
        })
    }
}
