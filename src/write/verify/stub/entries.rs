//! Each function of a stub begins with a landing pad, and takes the address of a slot that is its own and starts as 0.

use foldhash::HashSet;
use object::elf;

use crate::elf::Image;
use crate::text::show;
use crate::write::verify::Fault;

pub(super) fn check(output: &Image) -> Result<(), Fault> {
    let mut slots = HashSet::default();
    for function in output.exports() {
        let slot = slot_of(output, function.entry.st_value);
        if !slot.is_some_and(|slot| is_zeroed_word(output, slot) && slots.insert(slot)) {
            return Err(Fault::Symbol(show(function.name)));
        }
    }
    Ok(())
}

fn slot_of(output: &Image, address: u64) -> Option<u64> {
    output
        .load_at(address)
        .filter(|load| load.p_flags.contains(elf::PF_X))?;
    let code = output.read(output.mapped(address, 12)?);
    if output.machine.e_machine == elf::EM_X86_64 {
        // endbr64; lea r11, [rip + distance]
        let distance = code.strip_prefix(&[0xf3, 0x0f, 0x1e, 0xfa, 0x4c, 0x8d, 0x1d])?;
        let distance = i32::from_le_bytes(*distance.first_chunk()?);
        return (address + 11).checked_add_signed(distance.into());
    }
    // bti c; adrp x16, page; add x16, x16, offset
    let [pad, adrp, add] = code.as_chunks().0 else {
        return None;
    };
    let [pad, adrp, add] = [pad, adrp, add].map(|word| u64::from(u32::from_le_bytes(*word)));
    let is_entry =
        (pad, adrp & 0x9f00_001f, add & 0xffc0_03ff) == (0xd503_245f, 0x9000_0010, 0x9100_0210);
    let pages = (adrp >> 5 & 0x7_ffff) << 2 | adrp >> 29 & 3;
    is_entry.then(|| ((address + 4) & !0xfff) + (pages << 12) + (add >> 10 & 0xfff))
}

fn is_zeroed_word(output: &Image, address: u64) -> bool {
    let is_protected = output.relro().is_some_and(|relro| relro.contains(&address));
    let mut writable = output
        .loads()
        .filter(|load| load.p_flags.contains(elf::PF_W));
    address.is_multiple_of(8)
        && !is_protected
        && writable.any(|load| {
            address >= load.p_vaddr + load.p_filesz && address + 8 <= load.p_vaddr + load.p_memsz
        })
}
