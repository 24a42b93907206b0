//! The code that we add for lazy calls and for the order of finalisers leads where it should.

use std::ops::Range;

use object::elf;

use super::{Fault, Fused, ensure};
use crate::elf::Image;

impl Fused<'_> {
    /// Each lazy slot starts at a stub that hands the loader that slot's number. Returns the slots.
    pub(super) fn check_lazy_calls(&self) -> Result<Vec<Range<u64>>, Fault> {
        let output = self.output;
        let mut slots = Vec::new();
        if output.tag(elf::DT_JMPREL).is_none() {
            return Ok(slots);
        }
        ensure(!output.binds_now(), Fault::Flags)?;
        let got = output.tag(elf::DT_PLTGOT).ok_or(Fault::RelocationTable)?;
        // glibc takes a second word that is not zero for a prelinked file's.
        ensure(output.word_at(got + 8)? == 0, Fault::RelocationTable)?;
        let table = output.relocations.first().ok_or(Fault::RelocationTable)?;
        for (number, relocation) in output.rela_entries(table.extent).enumerate() {
            if relocation.r_type != output.machine.r_jump_slot {
                continue;
            }
            let slot = relocation.r_offset;
            let stub = output.word_at(slot)?;
            let read = if output.machine.e_machine == elf::EM_X86_64 {
                read_x86_64(output, stub)
            } else {
                read_aarch64(output, stub)
            };
            ensure(read == Some((number as u64, got)), Fault::Relocation(slot))?;
            slots.push(slot..slot + 8);
        }
        Ok(slots)
    }

    /// The finalisers that are copied over `finalisers` after `dlopen`, if the file has such.
    pub(super) fn opened_finalisers(&self, finalisers: &Range<u64>) -> Result<Option<u64>, Fault> {
        let is_needed = self.fusion.opened_order.is_some() && !finalisers.is_empty();
        ensure(
            is_needed == self.places.reorder.is_some(),
            Fault::Initialisers,
        )?;
        let Some(reorder) = self.places.reorder else {
            return Ok(None);
        };
        let word = |index: u64| self.output.word_at(reorder.table + 8 * index);
        let to = reorder.table.wrapping_add(word(1)?);
        let copied = to..to.wrapping_add(word(2)?.wrapping_mul(8));
        ensure(copied == *finalisers, Fault::Initialisers)?;
        Ok(Some(reorder.table.wrapping_add(word(0)?)))
    }
}

fn code(image: &Image, address: u64) -> Option<[u8; 4]> {
    image
        .load_at(address)
        .filter(|load| load.p_flags.contains(elf::PF_X))?;
    image.read(image.mapped(address, 4)?).try_into().ok()
}

/// The number that a stub passes, and the GOT whose resolver it enters.
fn read_x86_64(image: &Image, stub: u64) -> Option<(u64, u64)> {
    let operand = |address: u64, opcode: &[u8]| {
        let is_there = image.read(image.mapped(address, opcode.len() as u64)?) == opcode;
        let operand = i32::from_le_bytes(code(image, address + opcode.len() as u64)?);
        is_there.then_some(i64::from(operand))
    };
    let number = operand(stub, &[0xf3, 0x0f, 0x1e, 0xfa, 0x68])?;
    let header = (stub + 14).wrapping_add_signed(operand(stub + 9, &[0xe9])?);
    let pushed = operand(header, &[0xff, 0x35])?;
    let handle = (header + 6).wrapping_add_signed(pushed);
    let resolver = (header + 12).wrapping_add_signed(operand(header + 6, &[0xff, 0x25])?);
    (resolver == handle.wrapping_add(8)).then_some((number as u64, handle.wrapping_sub(8)))
}

fn read_aarch64(image: &Image, stub: u64) -> Option<(u64, u64)> {
    let field = |address: u64, opcode: u32, shift: u32, bits: u32| {
        let word = u32::from_le_bytes(code(image, address)?);
        let mask = ((1 << bits) - 1) << shift;
        (word & !mask == opcode).then_some(u64::from((word & mask) >> shift))
    };
    field(stub, 0xd503_245f, 0, 0)?;
    let number = field(stub + 4, 0xd280_0010, 5, 16)? | field(stub + 8, 0xf2a0_0010, 5, 16)? << 16;
    let back = (1 << 26) - field(stub + 12, 0x1400_0000, 0, 26)?;
    let header = (stub + 12).wrapping_sub(4 * back);
    let adrp = u64::from(u32::from_le_bytes(code(image, header)?));
    let page = (header >> 12) + (adrp >> 29 & 3 | (adrp >> 5 & 0x7_ffff) << 2);
    Some((number, page << 12 | field(header + 4, 0x9100_0231, 10, 12)?))
}
