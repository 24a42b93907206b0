//! The strings that code hands to a function such as `dlsym`, or to a small function of its own that calls that.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into a register a few instructions before the call.

mod aarch64;
mod code;
mod x86_64;

use std::ops::Range;

use foldhash::HashSet;
use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use self::code::{Cpu, bytes_at};
use crate::elf::{Image, SymbolId, Use, string_at};

/// A larger function does more with its arguments than look one up.
const LARGEST_WRAPPER: u64 = 512;

pub(super) const DLSYM: &[&[u8]] = &[b"dlsym", b"dlvsym"];
pub(super) const COMPARISONS: &[&[u8]] =
    &[b"strstr", b"strcasestr", b"strcmp", b"strncmp", b"memmem"];

fn cpu_of(image: &Image) -> Option<Cpu> {
    match image.machine.e_machine {
        elf::EM_X86_64 => Some(x86_64::CPU),
        elf::EM_AARCH64 => Some(aarch64::CPU),
        _ => None,
    }
}

pub(super) fn strings_for<'i>(image: &'i Image, functions: &[&[u8]]) -> IndexSet<&'i [u8]> {
    let mut names = IndexSet::new();
    let mut callees = slots(image, |symbol| {
        functions.contains(&image.symbol(symbol).name)
    });
    let Some(cpu) = cpu_of(image).filter(|_| !callees.is_empty()) else {
        return names;
    };
    let mut wrappers = callers(image, &cpu, &callees).unwrap_or_default();
    wrappers.retain(|function| function.end - function.start <= LARGEST_WRAPPER);
    callees.extend(ways_into(image, &wrappers));

    (cpu.each_argument)(image, &mut |text, callee| {
        if callees.contains(&callee) {
            names.extend(string_at(bytes_at(image, text), 0));
        }
    });
    image.file.release();
    names
}

/// Whether -1 becomes the first argument in a function that calls `dlsym`, or that calls such a function.
/// Elsewhere it is a descriptor or a length, as in any libcrypto.
pub(super) fn may_pass_rtld_next(image: &Image) -> bool {
    let Some(cpu) = cpu_of(image) else {
        return true;
    };
    let has_it = |code: &[u8]| {
        cpu.rtld_next
            .iter()
            .any(|it| memmem::find(code, it).is_some())
    };
    let mut code = image.code_loads().map(Image::segment_range);
    if !code.any(|range| has_it(image.slice(range))) {
        return false;
    }
    near_dlsym(image, &cpu).is_none_or(|functions| {
        functions.iter().any(|function| {
            let code = bytes_at(image, function.start);
            has_it(&code[..code.len().min((function.end - function.start) as usize)])
        })
    })
}

/// `None` if they cannot be told, as when the code has `dlsym`'s address and may call it from a register.
fn near_dlsym(image: &Image, cpu: &Cpu) -> Option<HashSet<Range<u64>>> {
    let mut references = image.references().iter();
    if references.any(|it| it.usage != Use::Call && is_dlsym(image, it.symbol)) {
        return None;
    }
    let mut functions = callers(image, cpu, &slots(image, |symbol| is_dlsym(image, symbol)))?;
    functions.extend(callers(image, cpu, &ways_into(image, &functions))?);
    Some(functions)
}

fn is_dlsym(image: &Image, symbol: SymbolId) -> bool {
    DLSYM.contains(&image.symbol(symbol).name)
}

/// The GOT's words for some symbols.
fn slots(image: &Image, is_wanted: impl Fn(SymbolId) -> bool) -> HashSet<u64> {
    let relocations = image
        .symbolic_relocations()
        .filter(|it| is_wanted(SymbolId::of(it)));
    relocations.map(|it| it.r_offset).collect()
}

/// The callees that stand for these functions: their starts, and the slots of those that are exported.
fn ways_into(image: &Image, functions: &HashSet<Range<u64>>) -> HashSet<u64> {
    let starts: HashSet<u64> = functions.iter().map(|function| function.start).collect();
    let mut callees = slots(image, |symbol| {
        starts.contains(&image.unnamed_symbol(symbol).entry.st_value)
    });
    callees.extend(starts);
    callees
}

/// The functions that have one of these callees. Only the unwind tables tell where functions start.
fn callers(image: &Image, cpu: &Cpu, callees: &HashSet<u64>) -> Option<HashSet<Range<u64>>> {
    let unwind = image.unwind().ok()??;
    let mut callers = HashSet::default();
    (cpu.each_call)(image, &mut |address, callee| {
        if callees.contains(&callee) {
            let (before, after) = unwind
                .index
                .split_at(unwind.index.partition_point(|it| it.function <= address));
            let start = before.last().map_or(address, |own| own.function);
            callers.insert(start..after.first().map_or(address, |next| next.function));
        }
    });
    (!unwind.index.is_empty()).then_some(callers)
}
