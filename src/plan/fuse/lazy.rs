//! Which calls cannot stay lazy?
//!
//! A call that a part bound lazily stays lazy, so a library that is opened later can still provide
//! it. But the loader prepares lazy calls last. Where it must run an IFUNC's resolver of this file
//! before that, the resolver might call `getauxval` through a slot that leads nowhere yet.

use foldhash::HashSet;
use object::elf;

use crate::edit::{Fusion, Global, GlobalId, PartSymbol, Target};
use crate::elf::{Image, Key, SymbolId, VERSYM_GLOBAL};

/// The functions that such a resolver could call. `scope` is what the user loads today.
pub(super) fn needed_early(fusion: &Fusion, scope: &[&Image]) -> HashSet<GlobalId> {
    let mut early = HashSet::default();
    if !resolves_early(fusion) {
        return early;
    }
    for (id, global) in fusion.globals.iter_enumerated() {
        let key = Key::new(&global.name);
        // An import with a version was defined when it was linked, even if that library is not at hand.
        if global.is_defined()
            || global.versym != VERSYM_GLOBAL
            || scope.iter().any(|image| image.defines(&key))
        {
            early.insert(id);
        }
    }
    early
}

/// Whether anything but a lazy call looks up an IFUNC that the file exports.
fn resolves_early(fusion: &Fusion) -> bool {
    let is_indirect = |global: &Global| {
        global.is_defined() && global.entry.st_info.st_type() == elf::STT_GNU_IFUNC
    };
    if !fusion.globals.iter().any(is_indirect) {
        return false;
    }
    for (id, part) in fusion.parts.iter_enumerated() {
        for relocation in part.image.symbolic_relocations() {
            let source = PartSymbol {
                part: id,
                symbol: SymbolId::of(&relocation),
            };
            if let Target::Global(global) =
                fusion.target(source, part.image.usage(relocation.r_type))
                && is_indirect(&fusion.globals[global])
                && fusion.lazy_call(id, &relocation).is_none()
            {
                return true;
            }
        }
    }
    false
}
