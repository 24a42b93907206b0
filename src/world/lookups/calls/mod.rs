//! The strings that code hands to `dlsym`, or to a small function of its own that calls that.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into a register a few instructions before the call.

mod aarch64;
mod code;
mod x86_64;

use foldhash::HashSet;
use indexmap::IndexSet;
use object::elf;

use self::code::{Cpu, bytes_at};
use crate::elf::{Image, SymbolId, string_at};

/// A larger function does more with its arguments than look one up.
const LARGEST_WRAPPER: u64 = 512;

pub(super) fn names_for_dlsym(image: &Image) -> IndexSet<&[u8]> {
    let mut names = IndexSet::new();
    let cpu = match image.machine.e_machine {
        elf::EM_X86_64 => x86_64::CPU,
        elf::EM_AARCH64 => aarch64::CPU,
        _ => return names,
    };
    let mut callees = slots(image, |symbol| {
        matches!(image.symbol(symbol).name, b"dlsym" | b"dlvsym")
    });
    if callees.is_empty() {
        return names;
    }
    let wrappers = wrappers(image, &cpu, &callees);
    callees.extend(slots(image, |symbol| {
        wrappers.contains(&image.unnamed_symbol(symbol).entry.st_value)
    }));
    callees.extend(wrappers);

    (cpu.each_argument)(image, &mut |text, callee| {
        if callees.contains(&callee) {
            names.extend(string_at(bytes_at(image, text), 0));
        }
    });
    image.file.release();
    names
}

/// The GOT's words for some symbols.
fn slots(image: &Image, is_wanted: impl Fn(SymbolId) -> bool) -> HashSet<u64> {
    let relocations = image
        .symbolic_relocations()
        .filter(|it| is_wanted(SymbolId::of(it)));
    relocations.map(|it| it.r_offset).collect()
}

/// The small functions that call through one of these slots. The unwind tables tell where functions start.
fn wrappers(image: &Image, cpu: &Cpu, slots: &HashSet<u64>) -> HashSet<u64> {
    let mut wrappers = HashSet::default();
    let Ok(Some(unwind)) = image.unwind() else {
        return wrappers;
    };
    (cpu.each_call)(image, &mut |address, callee| {
        if slots.contains(&callee) {
            let (before, after) = unwind
                .index
                .split_at(unwind.index.partition_point(|it| it.function <= address));
            let end = after.first().map_or(address, |next| next.function);
            let start = before.last().map(|own| own.function);
            wrappers.extend(start.filter(|&start| end.saturating_sub(start) <= LARGEST_WRAPPER));
        }
    });
    wrappers
}
