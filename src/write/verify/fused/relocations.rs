//! Each word gets in the fused file what it got in its part, and no other word gets anything.
//!
//! comgr and libLLVM have half a million relocations, in another order than the result's. So each
//! side is summed up in a hash that ignores order. Only if the sums differ are the two lists made,
//! to name the first difference.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use object::elf::{self, DynamicTag};
use object::write::elf::Rel;
use oxc_index::IndexVec;

use super::{Fault, Fused, ensure, own_dynamic};
use crate::edit::{GlobalId, PartId, PartSymbol, Target};
use crate::elf::{Action, Image, SymbolId};

const INITIALISERS: [DynamicTag; 3] = [elf::DT_INIT, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ];
const FINALISERS: [DynamicTag; 3] = [elf::DT_FINI, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ];

/// A relocation of the fused file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Effect {
    address: u64,
    action: Action,
    is_lazy: bool,
    symbol: u32,
    addend: u64,
}

/// A word that needs no relocation any more, such as the address of a weak import that is null.
pub(super) struct Constant {
    pub address: u64,
    pub word: u64,
}

/// Addresses of a part whose words the fused file has at another place.
struct Moved {
    from: Range<u64>,
    to: u64,
}

struct Expectation<'a, F> {
    fused: &'a Fused<'a>,
    indices: &'a IndexVec<GlobalId, SymbolId>,
    visit: F,
    constants: Vec<Constant>,
}

impl Fused<'_> {
    pub(super) fn check_relocations(
        &self,
        indices: &IndexVec<GlobalId, SymbolId>,
    ) -> Result<Vec<Constant>, Fault> {
        let mut balance = 0u64;
        let constants = self.expected(indices, |effect| {
            balance = balance.wrapping_add(effect.digest())
        })?;
        self.written(|effect| balance = balance.wrapping_sub(effect.digest()))?;
        if balance == 0 {
            return Ok(constants);
        }
        let mut expected = Vec::new();
        let mut written = Vec::new();
        self.expected(indices, |effect| expected.push(effect))?;
        self.written(|effect| written.push(effect))?;
        expected.sort_unstable();
        written.sort_unstable();
        let same = expected
            .iter()
            .zip(&written)
            .take_while(|(a, b)| a == b)
            .count();
        let differing = expected.get(same).into_iter().chain(written.get(same));
        Err(Fault::Relocation(
            differing.map(|effect| effect.address).min().unwrap_or(0),
        ))
    }

    /// The loader applies those that DT_RELACOUNT counts without a look at their type, and an
    /// IFUNC's resolver may read any word that a lookup fills.
    fn written(&self, mut visit: impl FnMut(Effect)) -> Result<(), Fault> {
        let output = self.output;
        let (eager, lazy) = match output.relocations[..] {
            [eager] => (eager, None),
            [lazy, eager] => (eager, Some(lazy)),
            _ => return Err(Fault::RelocationTable),
        };
        ensure(output.tag(elf::DT_RELR).is_none(), Fault::RelocationTable)?;
        for (table, is_lazy) in [(eager, false)].into_iter().chain(lazy.map(|t| (t, true))) {
            ensure(table.is_rela, Fault::RelocationTable)?;
            let mut has_resolved = false;
            for (position, relocation) in output.rela_entries(table.extent).enumerate() {
                let address = relocation.r_offset;
                let Some(action) = self.fusion.actions.of(relocation.r_type) else {
                    return Err(Fault::Relocation(address));
                };
                let is_in_order = (position < table.relative) == (action == Action::Relative)
                    && (!is_lazy || matches!(action, Action::Indirect | Action::Call))
                    && (!has_resolved || self.calls_resolver(action, &relocation));
                if !is_in_order {
                    return Err(Fault::Relocation(address));
                }
                has_resolved |= self.calls_resolver(action, &relocation);
                visit(Effect {
                    address,
                    action,
                    is_lazy: is_lazy && action == Action::Call,
                    symbol: relocation.r_sym,
                    addend: relocation.r_addend as u64,
                });
            }
            // Lazy slots lead nowhere until the loader has come to their table.
            let is_prepared = is_lazy || lazy.is_none() || !self.fusion.needed_early.is_empty();
            ensure(!has_resolved || is_prepared, Fault::RelocationTable)?;
        }
        output.file.release();
        Ok(())
    }

    #[inline]
    fn calls_resolver(&self, action: Action, relocation: &Rel) -> bool {
        if relocation.r_sym == 0 {
            return action == Action::Indirect;
        }
        let symbol = self.output.unnamed_symbol(SymbolId::of(relocation));
        symbol.is_defined() && symbol.kind() == elf::STT_GNU_IFUNC
    }

    fn expected(
        &self,
        indices: &IndexVec<GlobalId, SymbolId>,
        visit: impl FnMut(Effect),
    ) -> Result<Vec<Constant>, Fault> {
        let mut expectation = Expectation {
            fused: self,
            indices,
            visit,
            constants: Vec::new(),
        };
        let initialisers = array(self.output, INITIALISERS);
        let finalisers = array(self.output, FINALISERS);
        for (word, value) in self.check_own_dynamic()? {
            expectation.address(word, value);
        }
        let mut next_initialiser = initialisers.start;
        for routine in self.places.reorder.iter().chain([&self.places.guard]) {
            expectation.address(next_initialiser, routine.code);
            next_initialiser += 8;
        }
        let mut calls: IndexVec<PartId, Vec<Moved>> =
            self.fusion.parts.iter().map(|_| Vec::new()).collect();
        if let Some(mut next) = self.opened_finalisers(&finalisers)? {
            for &part in self.fusion.opened_order.iter().flatten() {
                calls[part].push(expectation.calls(part, FINALISERS, &mut next));
            }
        }
        let mut next_finaliser = finalisers.start;
        for &part in &self.fusion.start_order {
            calls[part].push(expectation.calls(part, INITIALISERS, &mut next_initialiser));
            calls[part].push(expectation.calls(part, FINALISERS, &mut next_finaliser));
            expectation.part(part, &calls[part])?;
        }
        let is_full = next_initialiser == initialisers.end && next_finaliser == finalisers.end;
        let has_no_other = self
            .output
            .tag(elf::DT_INIT)
            .or(self.output.tag(elf::DT_FINI))
            .is_none();
        ensure(is_full && has_no_other, Fault::Initialisers)?;
        Ok(expectation.constants)
    }
}

fn array(image: &Image, [_, start, size]: [DynamicTag; 3]) -> Range<u64> {
    let Some(start) = image.tag(start) else {
        return 0..0;
    };
    start..start.saturating_add(image.tag(size).unwrap_or(0) / 8 * 8)
}

impl<F: FnMut(Effect)> Expectation<'_, F> {
    #[inline]
    fn address(&mut self, address: u64, addend: u64) {
        (self.visit)(Effect {
            address,
            action: Action::Relative,
            is_lazy: false,
            symbol: 0,
            addend,
        });
    }

    /// A part's DT_INIT and then its array take the next slots, and the same for its finalisers.
    fn calls(&mut self, part: PartId, tags: [DynamicTag; 3], next: &mut u64) -> Moved {
        let image = &self.fused.fusion.parts[part].image;
        if let Some(function) = image.tag(tags[0]) {
            self.address(*next, function.wrapping_add(self.fused.places.shifts[part]));
            *next += 8;
        }
        let moved = Moved {
            from: array(image, tags),
            to: *next,
        };
        *next += moved.from.end - moved.from.start;
        moved
    }

    fn part(&mut self, part: PartId, calls: &[Moved]) -> Result<(), Fault> {
        let Fused {
            fusion,
            places,
            output,
            ..
        } = *self.fused;
        let image = &*fusion.parts[part].image;
        let template = Moved {
            from: image
                .tls()
                .map_or(0..0, |tls| tls.p_vaddr..tls.p_vaddr + tls.p_filesz),
            to: output.tls().map_or(0, |tls| tls.p_vaddr + places.tls[part]),
        };
        let shift = places.shifts[part];
        let relative = fusion.actions.r_type(Action::Relative);
        for relocation in image.packed_relocations(relative)? {
            self.relocation(part, &relocation, &template, calls)?;
        }
        let mut offsets_to_imply = HashSet::default();
        let mut offsets_stated = HashSet::default();
        let dynamic = own_dynamic::tables(image);
        for table in &image.relocations {
            for relocation in image.rela_entries(table.extent) {
                if dynamic
                    .iter()
                    .any(|table| table.contains(&relocation.r_offset))
                {
                    continue;
                }
                let is_moved = template.from.contains(&relocation.r_offset)
                    || calls
                        .iter()
                        .any(|array| array.from.contains(&relocation.r_offset));
                if relocation.r_type == relative && !is_moved {
                    self.address(
                        relocation.r_offset.wrapping_add(shift),
                        shift.wrapping_add_signed(relocation.r_addend),
                    );
                    continue;
                }
                match self.relocation(part, &relocation, &template, calls)? {
                    Some(Action::TlsModule)
                        if !image.unnamed_symbol(SymbolId::of(&relocation)).is_import() =>
                    {
                        offsets_to_imply.insert(relocation.r_offset.wrapping_add(8));
                    }
                    Some(Action::TlsOffset) => _ = offsets_stated.insert(relocation.r_offset),
                    _ => {}
                }
            }
        }
        // The linker wrote these offsets into the GOT. They count from the start of the part's block.
        for &word in offsets_to_imply.difference(&offsets_stated) {
            (self.visit)(Effect {
                address: word + shift,
                action: Action::TlsOffset,
                is_lazy: false,
                symbol: 0,
                addend: image.word_at(word)?.wrapping_add(places.tls[part]),
            });
        }
        image.file.release();
        Ok(())
    }

    #[inline]
    fn relocation(
        &mut self,
        part: PartId,
        old: &Rel,
        template: &Moved,
        calls: &[Moved],
    ) -> Result<Option<Action>, Fault> {
        let Some(action) = self.fused.fusion.actions.of(old.r_type) else {
            ensure(old.r_type.0 == 0, Fault::Relocation(old.r_offset))?;
            return Ok(None);
        };
        let address = template
            .of(old.r_offset)
            .unwrap_or(old.r_offset.wrapping_add(self.fused.places.shifts[part]));
        self.word(address, part, action, old);
        for slot in calls.iter().filter_map(|array| array.of(old.r_offset)) {
            self.word(slot, part, action, old);
        }
        Ok(Some(action))
    }

    #[inline]
    fn word(&mut self, address: u64, part: PartId, action: Action, old: &Rel) {
        let Fused { fusion, places, .. } = *self.fused;
        let addend = fusion.actions.addend(action, old.r_addend) as u64;
        let mut effect = Effect {
            address,
            action,
            is_lazy: false,
            symbol: 0,
            addend,
        };
        if matches!(action, Action::Relative | Action::Indirect) {
            effect.addend = addend.wrapping_add(places.shifts[part]);
            return (self.visit)(effect);
        }
        if let Some(callee) = fusion.lazy_call(part, old) {
            effect.symbol = self.indices[callee].raw();
            effect.is_lazy = true;
            return (self.visit)(effect);
        }
        let usage = fusion.parts[part].image.usage(old.r_type);
        match fusion.target(
            PartSymbol {
                part,
                symbol: SymbolId::of(old),
            },
            usage,
        ) {
            Target::Null => {
                return self.constants.push(Constant {
                    address,
                    word: addend,
                });
            }
            Target::Global(global) => effect.symbol = self.indices[global].raw(),
            Target::Within(definition) => {
                let entry = fusion.entry(definition);
                let value = entry.st_value.wrapping_add(addend);
                if action == Action::TlsModule {
                    effect.addend = 0;
                } else if action.is_thread_local() {
                    effect.addend = value.wrapping_add(places.tls[definition.part]);
                } else if entry.st_shndx == elf::SHN_ABS {
                    return self.constants.push(Constant {
                        address,
                        word: value,
                    });
                } else {
                    let is_indirect = entry.st_info.st_type() == elf::STT_GNU_IFUNC;
                    effect.action = if is_indirect {
                        Action::Indirect
                    } else {
                        Action::Relative
                    };
                    effect.addend = value.wrapping_add(places.shifts[definition.part]);
                }
            }
        }
        (self.visit)(effect);
    }
}

impl Effect {
    #[inline]
    fn digest(self) -> u64 {
        let words = FixedState::default()
            .hash_one(u128::from(self.address) << 64 | u128::from(self.addend));
        let kind = (self.action as u64) << 1 | u64::from(self.is_lazy);
        words.wrapping_mul(u64::from(self.symbol) << 8 | kind << 1 | 1)
    }
}

impl Moved {
    #[inline]
    fn of(&self, address: u64) -> Option<u64> {
        self.from
            .contains(&address)
            .then(|| self.to + (address - self.from.start))
    }
}
