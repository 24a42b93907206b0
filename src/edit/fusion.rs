//! Several libraries that are to become one file, and what each of their symbols means in it.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use object::write::elf::{Rel, Sym};
use oxc_index::IndexVec;

use super::{Edits, FileId};
use crate::elf::{Actions, Image, Symbol, SymbolId, Use};

oxc_index::define_index_type! {
    /// One of the libraries of a fusion, in the order in which the loader searched them.
    pub struct PartId = u32;
}

impl PartId {
    /// The library that takes the others in, and whose name and exports the result has.
    pub const USER: Self = Self::from_raw_unchecked(0);
}

oxc_index::define_index_type! {
    /// An export or an import of the fused file.
    pub struct GlobalId = u32;
}

pub struct Fusion {
    pub parts: IndexVec<PartId, Part>,
    pub globals: IndexVec<GlobalId, Global>,
    /// The order of the parts' initialisers. Finalisers run the other way.
    pub start_order: Vec<PartId>,
    /// What stands for `start_order` in finalising after `dlopen`, if that differs.
    pub opened_order: Option<Vec<PartId>>,
    /// Functions that are bound at load even where a part called them lazily.
    pub needed_early: HashSet<GlobalId>,
    pub musl: bool,
    pub actions: &'static Actions,
}

pub struct Part {
    /// In the plan that made the fusion.
    pub file: FileId,
    pub image: Arc<Image>,
    /// What to call it in messages.
    pub label: PathBuf,
    /// What `hide` would do to it.
    pub edits: Edits,
    pub targets: IndexVec<SymbolId, Target>,
}

/// What a relocation against a symbol gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// A definition within the file, with no lookup.
    Within(PartSymbol),
    /// Whatever the loader finds under this name.
    Global(GlobalId),
    /// Nothing: it is a weak import of a private name that no part defines.
    Null,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartSymbol {
    pub part: PartId,
    pub symbol: SymbolId,
}

pub struct Global {
    pub name: Vec<u8>,
    /// The definition, or the first import.
    pub source: PartSymbol,
    /// Its value and section are still those of the part.
    pub entry: Sym,
    /// An index of the fused file's linkage.
    pub versym: u16,
}

impl Global {
    pub fn is_defined(&self) -> bool {
        self.entry.st_shndx != object::elf::SHN_UNDEF
    }
}

impl Fusion {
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
        let image = &self.parts[part].image;
        if image.usage(relocation.r_type) != Use::Call || image.binds_now() {
            return None;
        }
        let symbol = SymbolId::of(relocation);
        let Target::Global(global) = self.target(PartSymbol { part, symbol }, Use::Call) else {
            return None;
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

    pub fn user(&self) -> &Part {
        &self.parts[PartId::USER]
    }

    /// The definitions that no lookup finds any more.
    pub fn count_hidden(&self) -> usize {
        let exports = self.parts.iter().map(|part| part.image.count_exports());
        let kept = self.globals.iter().filter(|global| {
            self.parts[global.source.part]
                .image
                .is_export(&self.symbol(global.source))
        });
        exports.sum::<usize>() - kept.count()
    }

    /// The tagged names that are left, for other files of the run.
    pub fn count_renamed(&self) -> usize {
        let globals = self.globals.iter();
        globals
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

impl std::fmt::Debug for Fusion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let labels = self.parts.iter().map(|part| &part.label);
        f.debug_list().entries(labels).finish()
    }
}
