//! Which calls cannot stay lazy?
//!
//! A call that a part bound lazily stays lazy, so a library that is opened later can still provide
//! it. But the loader prepares lazy calls last. Where it must run an IFUNC's resolver of this file
//! before that, the resolver might call `getauxval` through a slot that leads nowhere yet.

use foldhash::HashSet;
use indexmap::IndexSet;
use object::elf;

use crate::edit::{Fusion, Global, GlobalId, PartSymbol, Target};
use crate::elf::{Action, Image, Key, SymbolId, VERSYM_GLOBAL};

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

/// As IRELATIVE, a call to a private IFUNC would run its resolver at load, before the constructor that it may rely
/// on. So it stays a lazy call, to an entry that no lookup finds.
pub(super) fn add_local_entries(fusion: &mut Fusion) {
    if !fusion.needed_early.is_empty() {
        return;
    }
    let mut callees = IndexSet::new();
    for (id, part) in fusion.parts.iter_enumerated() {
        let image = &part.image;
        for table in &image.relocations {
            for relocation in image.decode_relocations(image.symbolic_part(table), table.is_rela) {
                let source = PartSymbol {
                    part: id,
                    symbol: SymbolId::of(&relocation),
                };
                let usage = image.usage(relocation.r_type);
                let callee = match fusion.target(source, usage) {
                    Target::Within(it)
                        if fusion.entry(it).st_info.st_type() == elf::STT_GNU_IFUNC =>
                    {
                        Some(it)
                    }
                    _ => None,
                };
                // Under RTLD_NOW the loader resolves these calls before any IRELATIVE, which their resolvers may need.
                if fusion.actions.of(relocation.r_type) == Some(Action::Indirect)
                    || callee.is_some() && !part.is_lazy_call(&relocation)
                {
                    return;
                }
                callees.extend(callee);
            }
        }
    }
    for source in callees {
        let mut entry = fusion.entry(source);
        entry.st_info = elf::STB_LOCAL | elf::STT_GNU_IFUNC;
        entry.st_other = entry.st_other.with_visibility(elf::STV_HIDDEN);
        let global = Global {
            name: Vec::new(),
            source,
            entry,
            versym: 0,
        };
        fusion
            .local_entries
            .insert(source, fusion.globals.push(global));
    }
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
