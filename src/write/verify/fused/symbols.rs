//! The fused file has the planned exports and imports, and no other.

use foldhash::HashMap;
use object::elf;
use oxc_index::IndexVec;

use super::{Fault, Fused, ensure};
use crate::edit::{Global, GlobalId};
use crate::elf::{Key, Symbol, SymbolId, VERSYM_HIDDEN};
use crate::text::show;

impl Fused<'_> {
    /// Returns the index that each has.
    pub(super) fn check_symbols(&self) -> Result<IndexVec<GlobalId, SymbolId>, Fault> {
        let output = self.output;
        ensure(
            output.symbol_count() == self.fusion.globals.len() + 1,
            Fault::SymbolCount,
        )?;
        let mut unclaimed: HashMap<_, Vec<SymbolId>> = HashMap::default();
        for symbol in output.symbols().skip(1) {
            let key = (
                symbol.name,
                output.version(symbol.versym),
                symbol.is_compat(),
                symbol.is_defined(),
            );
            unclaimed.entry(key).or_default().insert(0, symbol.index);
        }
        let versions = self.edits.linkage.versions();
        let mut indices = IndexVec::new();
        for global in &self.fusion.globals {
            let version = versions[usize::from(global.versym & !VERSYM_HIDDEN)];
            let is_defined = global.entry.st_shndx != elf::SHN_UNDEF;
            let key = (
                &global.name[..],
                version,
                global.versym & VERSYM_HIDDEN != 0,
                is_defined,
            );
            let Some(index) = unclaimed.get_mut(&key).and_then(Vec::pop) else {
                return Err(Fault::SymbolGone(show(&global.name)));
            };
            if !self.is_as_planned(global, &output.symbol(index)) {
                return Err(Fault::Symbol(show(&global.name)));
            }
            for kind in output
                .hash_kinds()
                .filter(|_| is_defined && !global.is_local())
            {
                if output
                    .find_through(kind, &Key::new(&global.name), |found| found.index == index)
                    .is_none()
                {
                    return Err(Fault::NotFound(show(&global.name)));
                }
            }
            indices.push(index);
        }
        Ok(indices)
    }

    fn is_as_planned(&self, global: &Global, written: &Symbol) -> bool {
        let planned = &global.entry;
        let shift = if matches!(planned.st_shndx, elf::SHN_UNDEF | elf::SHN_ABS) {
            0
        } else if written.kind() == elf::STT_TLS {
            self.places.tls[global.source.part]
        } else {
            self.places.shifts[global.source.part]
        };
        let written = &written.entry;
        written.st_value == planned.st_value.wrapping_add(shift)
            && written.st_size == planned.st_size
            && written.st_info == planned.st_info
            && written.st_other == planned.st_other
            && (written.st_shndx == elf::SHN_ABS) == (planned.st_shndx == elf::SHN_ABS)
    }
}
