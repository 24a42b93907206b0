//! What a fusion makes of its parts' symbols and relocations.

use foldhash::HashSet;
use object::write::elf::{Rel, Sym};

use super::target::{Global, GlobalId, PartId, PartSymbol, Target};
use super::{Fusion, Part};
use crate::elf::{Symbol, SymbolId, Use};

impl Fusion {
    /// The section of a file that ends its parts in another order when `dlopen` loaded it.
    pub const OPENED_FINI_ARRAY: &str = ".opened.fini_array";

    #[inline]
    pub fn target(&self, source: PartSymbol, usage: Use) -> Target {
        let part = &self.parts[source.part];
        if part.edits.symbol(source.symbol).binds_locally(usage) {
            return Target::Within(source);
        }
        part.targets[source.symbol]
    }

    /// The function that a part's relocation goes on looking up at its first call, if it does.
    #[inline]
    pub fn lazy_call(&self, part: PartId, relocation: &Rel) -> Option<GlobalId> {
        if !self.parts[part].is_lazy_call(relocation) {
            return None;
        }
        let symbol = SymbolId::of(relocation);
        let global = match self.target(PartSymbol { part, symbol }, Use::Call) {
            Target::Global(global) => global,
            Target::Within(callee) => *self.local_entries.get(&callee)?,
            Target::Null => return None,
        };
        // glibc's resolver would not preserve the registers of aarch64's vector calls.
        let is_vector_call = self.globals[global].entry.st_other.0 & 0x80 != 0;
        (!is_vector_call && !self.needed_early.contains(&global)).then_some(global)
    }

    #[inline]
    pub fn entry(&self, source: PartSymbol) -> Sym {
        let image = &self.parts[source.part].image;
        image.unnamed_symbol(source.symbol).entry
    }

    /// The exports and imports.
    pub fn public(&self) -> impl Iterator<Item = &Global> {
        self.globals.iter().filter(|global| !global.is_local())
    }

    pub fn user(&self) -> &Part {
        &self.parts[PartId::USER]
    }

    /// The definitions that no lookup finds any more.
    pub fn count_hidden(&self) -> usize {
        let exports = self.parts.iter().map(|part| part.image.count_exports());
        let kept = self.public().filter(|global| {
            self.parts[global.source.part]
                .image
                .is_export(&self.symbol(global.source))
        });
        exports.sum::<usize>() - HashSet::from_iter(kept.map(|global| global.source)).len()
    }

    /// The tagged names that are left, for other files of the run.
    pub fn count_renamed(&self) -> usize {
        self.public()
            .filter(|global| global.name != self.symbol(global.source).name)
            .count()
    }

    fn symbol(&self, source: PartSymbol) -> Symbol<'_> {
        self.parts[source.part].image.symbol(source.symbol)
    }

    /// The parts but the user.
    pub fn linked_in(&self) -> &[Part] {
        &self.parts.raw[1..]
    }
}

impl Part {
    #[inline]
    pub fn is_lazy_call(&self, relocation: &Rel) -> bool {
        self.image.usage(relocation.r_type) == Use::Call
            && self.lazy_slots.contains(&relocation.r_offset)
    }
}

impl std::fmt::Debug for Fusion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let labels = self.parts.iter().map(|part| &part.label);
        f.debug_list().entries(labels).finish()
    }
}
