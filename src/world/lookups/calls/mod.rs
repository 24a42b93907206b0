//! The strings that code hands to a function such as `dlsym`, or to a small function of its own that calls that.
//!
//! A library that logs `__func__` holds hundreds of its own names, and one real lookup among them looks like the
//! rest. But its address is put into a register a few instructions before the call.

mod aarch64;
mod code;
mod x86_64;

use foldhash::HashSet;
use indexmap::IndexSet;
use memchr::memmem;
use object::elf;

use self::code::{Cpu, bytes_at};
use crate::elf::{Action, Image, Symbol, SymbolId, string_at};

/// A larger function does more with its arguments than look one up.
const LARGEST_WRAPPER: u64 = 512;

fn cpu_of(image: &Image) -> Option<Cpu> {
    match image.machine.e_machine {
        elf::EM_X86_64 => Some(x86_64::CPU),
        elf::EM_AARCH64 => Some(aarch64::CPU),
        _ => None,
    }
}

fn is_dlsym(symbol: &Symbol) -> bool {
    matches!(symbol.name, b"dlsym" | b"dlvsym")
}

/// Another library's, such as `g_module_symbol`, `lt_dlsym`, `QLibrary::resolve` and `eglGetProcAddress`.
fn is_finder(symbol: &Symbol) -> bool {
    let words = ["sym", "Sym", "resolve", "ProcAddr"];
    symbol.is_import()
        && words
            .iter()
            .any(|word| memmem::find(symbol.name, word.as_bytes()).is_some())
}

pub(super) fn names_for_dlsym(image: &Image) -> IndexSet<&[u8]> {
    let mut callees = slots(image, is_dlsym);
    let wrappers = wrappers(image, &callees);
    callees.extend(slots(image, |symbol| {
        wrappers.contains(&symbol.entry.st_value)
    }));
    callees.extend(wrappers);
    callees.extend(slots(image, is_finder));
    strings_for(image, &callees)
}

/// The wanted strings that its data points at.
pub(super) fn strings_in_tables<'i>(
    image: &'i Image,
    wanted: &HashSet<&[u8]>,
) -> IndexSet<&'i [u8]> {
    let longest = wanted.iter().map(|text| text.len()).max().unwrap_or(0);
    let tables = image.relocations.iter().filter(|table| table.is_rela);
    let pointers = tables.flat_map(|table| image.decode_relocations(table.extent, true));
    let packed = image
        .machine
        .actions()
        .and_then(|it| image.packed_relocations(it.r_type(Action::Relative)).ok());
    let pointers = pointers.chain(packed.into_iter().flatten());
    let strings = pointers.filter(|it| it.r_sym == 0).filter_map(|pointer| {
        let bytes = bytes_at(image, pointer.r_addend.cast_unsigned());
        string_at(&bytes[..bytes.len().min(longest + 1)], 0)
    });
    strings.filter(|string| wanted.contains(string)).collect()
}

pub(super) fn compared_strings(image: &Image) -> IndexSet<&[u8]> {
    const COMPARISONS: [&[u8]; 5] = [b"strstr", b"strcasestr", b"strcmp", b"strncmp", b"memmem"];
    strings_for(
        image,
        &slots(image, |symbol| COMPARISONS.contains(&symbol.name)),
    )
}

fn strings_for<'i>(image: &'i Image, callees: &HashSet<u64>) -> IndexSet<&'i [u8]> {
    let mut strings = IndexSet::new();
    if let Some(cpu) = cpu_of(image).filter(|_| !callees.is_empty()) {
        (cpu.each_argument)(image, &mut |text, callee| {
            if callees.contains(&callee) {
                strings.extend(string_at(bytes_at(image, text), 0));
            }
        });
        image.file.release();
    }
    strings
}

/// Whether any instruction makes -1 a first argument. It may reach `dlsym` through any number of helpers and pointers.
pub(super) fn may_pass_rtld_next(image: &Image) -> bool {
    cpu_of(image).is_none_or(|cpu| {
        let mut code = image
            .code_loads()
            .map(|load| image.slice(Image::segment_range(load)));
        code.any(|code| {
            cpu.rtld_next
                .iter()
                .any(|it| memmem::find(code, it).is_some())
        })
    })
}

/// The GOT's words for some symbols.
fn slots(image: &Image, is_wanted: impl Fn(&Symbol) -> bool) -> HashSet<u64> {
    let relocations = image
        .symbolic_relocations()
        .filter(|it| is_wanted(&image.symbol(SymbolId::of(it))));
    relocations.map(|it| it.r_offset).collect()
}

/// The small functions that call through one of these slots. The unwind tables tell where functions start.
fn wrappers(image: &Image, slots: &HashSet<u64>) -> HashSet<u64> {
    let mut wrappers = HashSet::default();
    if slots.is_empty() {
        return wrappers;
    }
    let (Some(cpu), Ok(Some(unwind))) = (cpu_of(image), image.unwind()) else {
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
