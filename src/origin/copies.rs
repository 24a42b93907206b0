//! When two files hold separate copies of a library. `hide` and `check` both go by this.
//!
//! Files that define one name usually mean one thing by it: a header's inline variable, or a hook
//! that a program overrides. They must go on sharing it. But MIGraphX's static LLVM and comgr's
//! libLLVM are two LLVMs, and each name that they share leaves half of one calling the other.
//! Telling the two apart takes evidence of a library, and only strong functions are that.

use super::{Catalogue, has_vague_linkage};
use crate::elf::{Image, Symbol};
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
    let mut balance = 0isize;
    for symbol in image
        .exports()
        .filter(|symbol| name::is_emitted_on_use(symbol.name))
    {
        balance += if symbol.is_vague() { -1 } else { 1 };
    }
    balance > 0 && catalogue.origin_of_library(image).is_none()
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
