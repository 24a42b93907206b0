//! The relocations of all parts.
//!
//! What resolves within the file needs no lookup, and becomes RELATIVE. Lazy calls go into a second
//! table. Other calls stay calls in the first: as an address, `getenv` could lead to the PLT of a program that is
//! not relocated yet. IFUNCs come last, since a resolver may use any other relocation.
//!
//! Thread-local variables are reached by an offset in their file's block, and each part's block now
//! starts somewhere within the one. Where the linker knew an offset, it wrote it into the GOT, after
//! the word for the file's number. That word gains a relocation, and local-dynamic code follows.

use std::ops::Range;

use foldhash::HashSet;
use object::elf;
use object::write::elf::Rel;

use super::dynamic::{self, Placed};
use super::obstacle::refuse;
use super::stream::{Sink, Stream};
use super::{Layout, Obstacle, data, own_dynamic, plt};
use crate::edit::{GlobalId, Part, PartId, PartSymbol, Target};
use crate::elf::{Action, Extent, RelocationTable, SymbolId, Use, without};
use crate::error::Result;

const ENTRY: u64 = 24;

pub(super) struct Relocations {
    pub placed: Placed,
    /// Words whose value is known now, with their offsets in the file.
    pub constants: Vec<(u64, Vec<u8>)>,
}

/// What a word gets in the fused file.
#[derive(Clone, Copy)]
enum Value {
    /// With no symbol.
    Local(Action, i64),
    Lookup(Action, GlobalId, i64),
    Lazy(GlobalId, i64),
    Constant(u64),
}

struct Table<'a> {
    layout: &'a Layout<'a>,
    stream: Stream<'a>,
    relative: u64,
    constants: Vec<(u64, Vec<u8>)>,
    /// Those that are not RELATIVE.
    others: Vec<Rel>,
    /// Those that may call a resolver of this file.
    indirect: Vec<Rel>,
    lazy: Vec<Rel>,
}

/// What the relocations of one part are read against.
struct Source<'a> {
    id: PartId,
    part: &'a Part,
    writable: Vec<Range<u64>>,
    template: Range<u64>,
    /// What `own_dynamic` fills anew.
    dynamic: Vec<Range<u64>>,
    /// The slots of its initialisers and finalisers that a relocation has filled.
    slots: HashSet<u64>,
}

/// Writes the two tables one after the other, from `start` on.
pub(super) fn translate<'a>(
    layout: &'a Layout,
    sink: Sink<'a>,
    start: Extent,
) -> Result<Relocations> {
    let fusion = layout.fusion;
    let mut table = Table {
        layout,
        stream: Stream::new(sink, start.offset),
        relative: 0,
        constants: Vec::new(),
        others: Vec::new(),
        indirect: Vec::new(),
        lazy: Vec::new(),
    };
    let own = layout.places.reorder.iter().chain([&layout.places.guard]);
    for (routine, slot) in own.zip((layout.data.initialisers.extent.address..).step_by(8)) {
        table.add_address(slot, routine.code);
    }
    // A dependency's resolvers ran before its user's, and the user's may call them.
    for &id in &fusion.start_order {
        table.add_part(id)?;
    }
    table.finish(start)
}

impl Table<'_> {
    fn add_part(&mut self, id: PartId) -> Result<()> {
        let layout = self.layout;
        let part = &layout.fusion.parts[id];
        let image = &*part.image;
        let writable = image
            .loads()
            .filter(|load| load.p_flags.contains(elf::PF_W));
        let mut source = Source {
            id,
            part,
            writable: writable
                .map(|load| load.p_vaddr..load.p_vaddr + load.p_memsz)
                .collect(),
            template: data::template_of(image).unwrap_or_default().addresses(),
            dynamic: own_dynamic::addresses(image),
            slots: HashSet::default(),
        };
        let packed = image.packed_relocations(layout.fusion.actions.r_type(Action::Relative));
        for relocation in packed.map_err(|why| why.about(&part.label))? {
            self.add_relocation(&mut source, &relocation)?;
        }
        // The PLT's table is listed first, and applied last.
        for table in image.relocations.iter().rev() {
            self.add_table(&mut source, table)?;
        }
        for relocation in implied_tls_offsets(layout, part)? {
            self.add_relocation(&mut source, &relocation)?;
        }

        let mut slots = 0;
        for calls in layout.data.arrays() {
            let own = &calls.parts[id];
            slots += (own.array.end - own.array.start) / 8;
            if let Some((function, slot)) = own.function {
                self.add_address(slot, function.wrapping_add(layout.places.shifts[id]));
            }
        }
        if source.slots.len() as u64 != slots {
            return Err(refuse(part, Obstacle::FixedInitialiser));
        }
        image.file.release();
        Ok(())
    }

    /// Nine in ten are RELATIVE, in plain data, and need only the shift.
    fn add_table(&mut self, source: &mut Source, table: &RelocationTable) -> Result<()> {
        let layout = self.layout;
        let shift = layout.places.shifts[source.id];
        let relative = layout.fusion.actions.r_type(Action::Relative);
        let mut special = source.dynamic.clone();
        special.push(source.template.clone());
        special.extend(
            layout
                .data
                .arrays()
                .map(|calls| calls.parts[source.id].array.clone()),
        );
        let plain = without(source.writable.clone(), &special);
        let mut current = 0..0;
        for relocation in source.part.image.rela_entries(table.extent) {
            let at = relocation.r_offset;
            if !current.contains(&at) {
                current = plain
                    .iter()
                    .find(|range| range.contains(&at))
                    .cloned()
                    .unwrap_or_default();
            }
            if relocation.r_type == relative && current.contains(&at) {
                self.add_relative(&Rel {
                    r_offset: at + shift,
                    r_sym: 0,
                    r_type: relative,
                    r_addend: relocation.r_addend.wrapping_add_unsigned(shift),
                });
            } else {
                self.add_relocation(source, &relocation)?;
            }
        }
        Ok(())
    }

    fn add_relocation(&mut self, source: &mut Source, relocation: &Rel) -> Result<()> {
        let layout = self.layout;
        let at = relocation.r_offset;
        // Type 0 does nothing, on every machine.
        if relocation.r_type.0 == 0 || source.dynamic.iter().any(|table| table.contains(&at)) {
            return Ok(());
        }
        if !source.writable.iter().any(|load| load.contains(&at)) {
            return Err(refuse(source.part, Obstacle::TextRelocation(at)));
        }
        let value = value_of(layout, source, relocation)?;
        match &layout.data.tls {
            Some(tls) if source.template.contains(&at) => {
                let offset = layout.places.tls[source.id] + (at - source.template.start);
                self.add(tls.template.address + offset, value);
            }
            _ => self.add(at + layout.places.shifts[source.id], value),
        }
        for calls in layout.data.arrays() {
            let own = &calls.parts[source.id];
            if own.array.contains(&at) {
                let slot = own.first_slot + (at - own.array.start);
                source.slots.insert(slot);
                self.add(slot, value);
            }
        }
        Ok(())
    }

    #[inline]
    fn add_relative(&mut self, relocation: &Rel) {
        self.stream.push(encode(relocation).as_flattened());
        self.relative += 1;
    }

    fn add_address(&mut self, at: u64, address: u64) {
        self.add(at, Value::Local(Action::Relative, address as i64));
    }

    #[inline]
    fn add(&mut self, r_offset: u64, value: Value) {
        let fusion = self.layout.fusion;
        match value {
            Value::Local(action, r_addend) => {
                let r_type = fusion.actions.r_type(action);
                let relocation = Rel {
                    r_offset,
                    r_sym: 0,
                    r_type,
                    r_addend,
                };
                match action {
                    Action::Relative => self.add_relative(&relocation),
                    Action::Indirect => self.indirect.push(relocation),
                    _ => self.others.push(relocation),
                }
            }
            Value::Lookup(action, global, r_addend) => {
                let r_sym = self.layout.symbols.indices[global];
                let r_type = fusion.actions.r_type(action);
                let relocation = Rel {
                    r_offset,
                    r_sym,
                    r_type,
                    r_addend,
                };
                if is_indirect(self.layout, global) {
                    self.indirect.push(relocation);
                } else {
                    self.others.push(relocation);
                }
            }
            Value::Lazy(global, r_addend) => self.lazy.push(Rel {
                r_offset,
                r_sym: self.layout.symbols.indices[global],
                r_type: fusion.actions.r_type(Action::Call),
                r_addend,
            }),
            Value::Constant(word) => {
                if let Some(offset) = self.layout.space.offset_of(r_offset) {
                    self.constants.push((offset, word.to_le_bytes().to_vec()));
                }
            }
        }
    }

    /// Sorts the lazy calls, and leads each one's slot to its stub.
    fn number_lazy_calls(&mut self) {
        let layout = self.layout;
        let mut lazy = std::mem::take(&mut self.lazy);
        // Under LD_BIND_NOW, a call to an IFUNC runs its resolver, which may make any other call.
        lazy.sort_by_key(|call| is_indirect(layout, layout.symbols.order[call.r_sym as usize - 1]));
        for (number, call) in (0..).zip(&lazy) {
            let stub = layout.code.plt.address + plt::stub(number);
            self.add(call.r_offset, Value::Constant(stub));
        }
        // That table can hold no other lookup. With one, `Fusion::needed_early` serves the resolvers.
        if !lazy.is_empty() && self.indirect.iter().all(|relocation| relocation.r_sym == 0) {
            lazy.append(&mut self.indirect);
        }
        self.lazy = lazy;
    }

    fn finish(mut self, start: Extent) -> Result<Relocations> {
        let layout = self.layout;
        self.number_lazy_calls();
        // The parts' dynamic tables tell the size of this one, and need relocations in it.
        let fill = |placed| own_dynamic::fill(layout, &dynamic::entries(layout, placed));
        let relative = self.relative + fill(Placed::default()).pointers.len() as u64;
        let size = ENTRY * (relative + (self.others.len() + self.indirect.len()) as u64);
        let placed = Placed {
            eager: Extent { size, ..start },
            relative,
            lazy: Extent {
                offset: start.offset + size,
                address: start.address + size,
                size: ENTRY * self.lazy.len() as u64,
            },
        };
        let tables = fill(placed);
        for (word, address) in tables.pointers {
            self.add_address(word, address);
        }
        self.constants.extend(tables.writes);

        // The loader remembers its last lookup.
        self.others.sort_by_key(|relocation| relocation.r_sym);
        for relocation in self.others.iter().chain(&self.indirect).chain(&self.lazy) {
            self.stream.push(encode(relocation).as_flattened());
        }
        self.stream.finish()?;
        Ok(Relocations {
            placed,
            constants: self.constants,
        })
    }
}

fn is_indirect(layout: &Layout, global: GlobalId) -> bool {
    let global = &layout.fusion.globals[global];
    global.is_defined() && global.entry.st_info.st_type() == elf::STT_GNU_IFUNC
}

/// Both machines that can be fused are 64-bit and little-endian.
#[inline]
fn encode(relocation: &Rel) -> [[u8; 8]; 3] {
    let info = u64::from(relocation.r_sym) << 32 | u64::from(relocation.r_type.0);
    [relocation.r_offset, info, relocation.r_addend as u64].map(u64::to_le_bytes)
}

#[inline]
fn value_of(layout: &Layout, source: &Source, relocation: &Rel) -> Result<Value> {
    let fusion = layout.fusion;
    let Some(action) = fusion.actions.of(relocation.r_type) else {
        return Err(refuse(source.part, Obstacle::Relocation(relocation.r_type)));
    };
    let addend = fusion.actions.addend(action, relocation.r_addend);
    if matches!(action, Action::Relative | Action::Indirect) {
        return Ok(Value::Local(
            action,
            addend.wrapping_add_unsigned(layout.places.shifts[source.id]),
        ));
    }
    let symbol = SymbolId::of(relocation);
    // Entries that DT_RELACOUNT calls relative were not checked when the part was read.
    if symbol >= source.part.targets.len() {
        return Err(refuse(source.part, Obstacle::Relocation(relocation.r_type)));
    }
    if let Some(global) = fusion.lazy_call(source.id, relocation) {
        return Ok(Value::Lazy(global, addend));
    }
    let usage = if action == Action::Call {
        Use::Call
    } else {
        Use::Address
    };
    let definition = match fusion.target(
        PartSymbol {
            part: source.id,
            symbol,
        },
        usage,
    ) {
        Target::Within(definition) => definition,
        Target::Null => return Ok(Value::Constant(addend as u64)),
        Target::Global(global) => return Ok(Value::Lookup(action, global, addend)),
    };
    let entry = fusion.entry(definition);
    let offset = addend.wrapping_add_unsigned(entry.st_value);
    let address = offset.wrapping_add_unsigned(layout.places.shifts[definition.part]);
    Ok(match action {
        Action::TlsModule => Value::Local(action, 0),
        Action::TlsOffset | Action::TlsStatic | Action::TlsDescriptor => Value::Local(
            action,
            offset.wrapping_add_unsigned(layout.places.tls[definition.part]),
        ),
        _ if entry.st_shndx == elf::SHN_ABS => Value::Constant(offset as u64),
        _ if entry.st_info.st_type() != elf::STT_GNU_IFUNC => {
            Value::Local(Action::Relative, address)
        }
        _ if addend == 0 => Value::Local(Action::Indirect, address),
        _ => {
            return Err(refuse(
                source.part,
                Obstacle::OffsetFromIndirect(relocation.r_offset),
            ));
        }
    })
}

/// The relocations that a part would have, had its linker left every TLS offset to the loader.
fn implied_tls_offsets(layout: &Layout, part: &Part) -> Result<Vec<Rel>> {
    let actions = layout.fusion.actions;
    let image = &*part.image;
    let mut pairs = Vec::new();
    let mut relocated = HashSet::default();
    for table in &image.relocations {
        for relocation in image.decode_relocations(image.symbolic_part(table), table.is_rela) {
            let symbol = image.unnamed_symbol(SymbolId::of(&relocation));
            match actions.of(relocation.r_type) {
                Some(Action::TlsModule) if !symbol.is_import() => pairs.push(relocation.r_offset),
                Some(Action::TlsOffset) => _ = relocated.insert(relocation.r_offset),
                _ => {}
            }
        }
    }
    let mut implied = Vec::new();
    for r_offset in pairs.into_iter().map(|pair| pair.wrapping_add(8)) {
        if relocated.insert(r_offset) {
            let r_addend = image
                .word_at(r_offset)
                .map_err(|why| why.about(&part.label))? as i64;
            let r_type = actions.r_type(Action::TlsOffset);
            implied.push(Rel {
                r_offset,
                r_sym: 0,
                r_type,
                r_addend,
            });
        }
    }
    Ok(implied)
}
