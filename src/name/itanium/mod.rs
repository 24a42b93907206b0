//! C++ names, spelled as GNU ld spells them.
//!
//! A version script's `extern "C++"` patterns are matched against ld's spelling, and users copy theirs from `nm -C`.
//! The demangling crates spell parameter packs, lambdas and expressions in other ways, and then an exact name matches
//! nothing. So we follow binutils to the letter, oddities included: `A<B<int>>` has no space if an empty pack ends it.
//!
//! `read` turns the name into a graph, in which a substitution is one more edge to an earlier node. `spell` walks it.
//! A short name can stand for an exponentially long text, so both count their steps and give up at a limit.

mod operators;
mod read;
mod spell;
mod tree;

/// `None` if it is not a whole mangled name, or is past a limit.
pub(super) fn demangle(name: &[u8]) -> Option<String> {
    let tree = read::tree(name)?;
    String::from_utf8(spell::text(&tree)?).ok()
}
