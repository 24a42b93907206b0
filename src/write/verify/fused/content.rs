//! Each part's code and data are there, byte for byte, with the rights that they had.
//!
//! Reading libLLVM's 100 MB of code twice more would take as long as copying it. So, as after any
//! other edit, a long copy is not read back. The output's own headers must lead to just
//! the bytes that were copied, and both ends and whatever was written over them are compared.

use std::ops::Range;

use object::elf;
use object::write::elf::ProgramHeader;
use rayon::prelude::*;

use super::relocations::Constant;
use super::{Fault, Fused, Writing, ensure, own_dynamic};
use crate::edit::PartId;
use crate::elf::{Image, Table, common, overlap, without};
use crate::write::verify::bytes::{compare, is_zero};

/// Tables are this close to one another at most, if only alignment keeps them apart.
const PADDING: u64 = 16;
/// A shorter stretch is compared whole.
const LONG: u64 = 4 << 20;
const END: u64 = 4096;

/// Bytes that the output must have from a part.
struct Stretch {
    part: PartId,
    source: u64,
    offsets: Range<u64>,
}

impl Fused<'_> {
    pub(super) fn check_content(
        &self,
        constants: &[Constant],
        lazy_slots: Vec<Range<u64>>,
        writing: &Writing,
    ) -> Result<(), Fault> {
        let mut changed = lazy_slots;
        for &Constant { address, word } in constants {
            // A word in bss is zero.
            ensure(
                self.output.word_at(address).unwrap_or(0) == word,
                Fault::Relocation(address),
            )?;
            changed.push(address..address + 8);
        }
        let mut stretches = Vec::new();
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let tables = old_tables(&part.image)?;
            for load in part.image.loads().filter(|load| load.p_memsz > 0) {
                self.check_zeros(id, load)?;
                let content = load.p_vaddr..load.p_vaddr + load.p_filesz;
                for live in without(vec![content], &tables) {
                    if !is_padding(&part.image, &live) {
                        let address = live.start + self.places.shifts[id];
                        self.check_rights(address..address + (live.end - live.start), load)?;
                        self.locate(id, live, address, &changed, &mut stretches)?;
                    }
                }
            }
        }
        self.check_tls(&changed, &mut stretches)?;
        stretches
            .par_iter()
            .try_for_each(|stretch| self.compare(stretch, writing))
    }

    fn compare(&self, stretch: &Stretch, writing: &Writing) -> Result<(), Fault> {
        let Stretch {
            part,
            source,
            ref offsets,
        } = *stretch;
        let mut copies = writing
            .copied
            .iter()
            .filter(|copy| overlap(&copy.target(), offsets));
        let is_one_copy = copies.next().is_some_and(|copy| {
            copy.part == part
                && common(&copy.target(), offsets) == *offsets
                && copy.from.start + (offsets.start - copy.to) == source
        });
        let mut ranges = vec![offsets.clone()];
        if offsets.end - offsets.start >= LONG && is_one_copy && copies.next().is_none() {
            ranges = vec![
                offsets.start..offsets.start + END,
                offsets.end - END..offsets.end,
            ];
            ranges.extend(
                writing
                    .touched
                    .iter()
                    .filter(|range| overlap(range, offsets))
                    .map(|range| common(range, offsets)),
            );
        }
        for range in ranges {
            compare(
                &self.fusion.parts[part].image,
                source + (range.start - offsets.start),
                self.output,
                range,
            )?;
        }
        Ok(())
    }

    /// Notes that the output is to have a part's `old` addresses at `new`, but for the changed words.
    fn locate(
        &self,
        part: PartId,
        old: Range<u64>,
        new: u64,
        changed: &[Range<u64>],
        stretches: &mut Vec<Stretch>,
    ) -> Result<(), Fault> {
        let image = &self.fusion.parts[part].image;
        let whole = new..new + (old.end - old.start);
        for range in without(vec![whole], changed) {
            let size = range.end - range.start;
            let source = image.mapped(old.start + (range.start - new), size);
            let (Some(source), Some(written)) = (source, self.output.mapped(range.start, size))
            else {
                return Err(Fault::NotLoaded(range.start));
            };
            stretches.push(Stretch {
                part,
                source: source.offset,
                offsets: written.range(),
            });
        }
        Ok(())
    }

    fn check_rights(&self, addresses: Range<u64>, old: &ProgramHeader) -> Result<(), Fault> {
        let is_same = |new: &ProgramHeader| {
            new.p_flags == old.p_flags && addresses.end <= new.p_vaddr + new.p_memsz
        };
        ensure(
            self.output.load_at(addresses.start).is_some_and(is_same),
            Fault::NotLoaded(addresses.start),
        )
    }

    /// bss.
    fn check_zeros(&self, part: PartId, old: &ProgramHeader) -> Result<(), Fault> {
        if old.p_memsz == old.p_filesz {
            return Ok(());
        }
        let start = self.places.shifts[part] + old.p_vaddr;
        let zeros = start + old.p_filesz..start + old.p_memsz;
        self.check_rights(zeros.clone(), old)?;
        let new = self.output.load_at(zeros.start);
        ensure(
            new.is_some_and(|new| new.p_vaddr + new.p_filesz <= zeros.start),
            Fault::NotLoaded(zeros.start),
        )
    }

    /// The blocks lie apart, each as aligned as it was, and start with what they started with.
    fn check_tls(&self, changed: &[Range<u64>], stretches: &mut Vec<Stretch>) -> Result<(), Fault> {
        let fault = Fault::Segment(elf::PT_TLS);
        let mut blocks: Vec<Range<u64>> = Vec::new();
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let Some(old) = part.image.tls() else {
                continue;
            };
            let new = self.output.tls().ok_or(fault.clone())?;
            let block = self.places.tls[id]..self.places.tls[id] + old.p_memsz;
            let alignment = old.p_align.max(1);
            let is_sound = block.end <= new.p_memsz
                && new.p_align >= alignment
                && (new.p_vaddr + block.start) % alignment == old.p_vaddr % alignment
                && (old.p_filesz == 0 || block.start + old.p_filesz <= new.p_filesz)
                && !blocks.iter().any(|other| overlap(other, &block));
            ensure(is_sound, fault.clone())?;
            if old.p_filesz > 0 {
                self.locate(
                    id,
                    old.p_vaddr..old.p_vaddr + old.p_filesz,
                    new.p_vaddr + block.start,
                    changed,
                    stretches,
                )?;
            }
            // Its .tbss may lie within the template, before another part's .tdata.
            let zeros = block.start + old.p_filesz..block.end.min(new.p_filesz);
            if !zeros.is_empty() {
                let written = self
                    .output
                    .mapped(new.p_vaddr + zeros.start, zeros.end - zeros.start);
                ensure(
                    written.is_some_and(|extent| is_zero(self.output.read(extent))),
                    fault.clone(),
                )?;
            }
            blocks.push(block);
        }
        Ok(())
    }
}

/// The addresses of what the fused file has anew. The other checks read those for their meaning.
fn old_tables(image: &Image) -> Result<Vec<Range<u64>>, Fault> {
    let mut tables: Vec<_> = image.relocations.iter().map(|table| table.extent).collect();
    tables.extend(image.packed_table()?);
    for table in Table::ALL {
        tables.extend(image.table(table));
    }
    if let Some(unwind) = image.unwind()? {
        tables.extend(unwind.header);
        tables.push(unwind.frames);
    }
    let tables = tables.iter().map(|table| table.addresses());
    Ok(tables.chain(own_dynamic::tables(image)).collect())
}

fn is_padding(image: &Image, addresses: &Range<u64>) -> bool {
    let size = addresses.end - addresses.start;
    size < PADDING
        && image
            .mapped(addresses.start, size)
            .is_some_and(|extent| is_zero(image.read(extent)))
}
