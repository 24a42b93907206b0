//! Calls that were bound lazily, to a function that nothing defines.
//!
//! A file has one lazy PLT at most, so the fused file binds every call as it loads. A library that
//! merely never made such a call would then fail to load. As a weak import it loads as before, and
//! still takes the function from a program that has it.

use foldhash::HashSet;
use object::elf;

use crate::edit::{Fusion, GlobalId, PartSymbol, Target};
use crate::elf::{Key, SymbolId, Use, VERSYM_GLOBAL};
use crate::loader::Process;

/// Makes such imports weak, and returns their names. `process` is the user's, as it loads today.
pub(super) fn weaken(fusion: &mut Fusion, process: &Process) -> Vec<Vec<u8>> {
    // A foreign machine's libc is often not at hand, and would define most of them.
    if process.missing().next().is_some() {
        return Vec::new();
    }
    let eager = bound_at_load(fusion);
    let mut names = Vec::new();
    for (id, global) in fusion.globals.iter_mut_enumerated() {
        let entry = &mut global.entry;
        let is_required =
            entry.st_shndx == elf::SHN_UNDEF && entry.st_info.st_bind() != elf::STB_WEAK;
        // An import with a version was defined when it was linked, even if that library is not at hand.
        if is_required
            && global.versym == VERSYM_GLOBAL
            && !eager.contains(&id)
            && !is_defined(process, &global.name)
        {
            entry.st_info = elf::STB_WEAK | entry.st_info.st_type();
            names.push(global.name.clone());
        }
    }
    names
}

fn is_defined(process: &Process, name: &[u8]) -> bool {
    let key = Key::new(name);
    process
        .objects
        .iter()
        .any(|object| object.image.defines(&key))
}

/// The imports without which a part could not load.
fn bound_at_load(fusion: &Fusion) -> HashSet<GlobalId> {
    let mut eager = HashSet::default();
    for (id, part) in fusion.parts.iter_enumerated() {
        let binds_now = part.image.binds_now();
        for relocation in part.image.symbolic_relocations() {
            let usage = part.image.usage(relocation.r_type);
            let source = PartSymbol {
                part: id,
                symbol: SymbolId::of(&relocation),
            };
            if let Target::Global(global) = fusion.target(source, usage)
                && (binds_now || usage != Use::Call)
                && !part.image.unnamed_symbol(source.symbol).is_vague()
            {
                eager.insert(global);
            }
        }
    }
    eager
}
