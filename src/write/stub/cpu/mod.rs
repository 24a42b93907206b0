//! The instructions, for each processor.
//!
//! The code has three parts: an entry for each exported function, the first call, and the routines.
//!
//! An entry jumps through its slot. The slots are in .bss, so a stub of 40,000 functions loads with no relocation for
//! any. While a slot is 0, the entry goes to the first call, which saves every register that can hold an argument,
//! asks the routine `resolve` for the address, restores them and jumps there. No return address is touched and the
//! stub's frame is gone by then, so shadow stacks, stack arguments and exceptions are as in a direct call.

mod aarch64;
mod text;
mod x86_64;

use object::elf;

use crate::elf::Image;
use crate::write::synth::Note;
pub use text::{ENTRY_SIZE, RESOLVE, Source, Text};

#[derive(Clone, Copy)]
pub struct Cpu {
    is_x86: bool,
    /// The library's marks for IBT and shadow stacks, or for BTI, PAC and GCS. The stub has no others: marked for
    /// shadow stacks, it would turn them on in a process that then cannot open an unmarked library.
    protections: u32,
    /// Whether a function takes arguments in more registers than usual, as SVE's do.
    has_variant_calls: bool,
}

const X86_FEATURES: u32 = 0xc000_0002;
const AARCH64_FEATURES: u32 = 0xc000_0000;

impl Cpu {
    pub fn of(library: &Image) -> Self {
        const VARIANT_PCS: u8 = 0x80;
        let is_x86 = library.machine.e_machine == elf::EM_X86_64;
        let (property, kept) = match is_x86 {
            true => (X86_FEATURES, 0b11),
            false => (AARCH64_FEATURES, 0b111),
        };
        let mut symbols = library.unnamed_symbols();
        Self {
            is_x86,
            protections: library.properties().get(&property).unwrap_or(&0) & kept,
            has_variant_calls: symbols
                .any(|symbol| symbol.is_defined() && symbol.entry.st_other.0 & VARIANT_PCS != 0),
        }
    }

    pub fn page(self) -> u64 {
        if self.is_x86 { 4 << 10 } else { 64 << 10 }
    }

    pub fn property_note(self) -> Option<Note> {
        let property = match self.is_x86 {
            true => X86_FEATURES,
            false => AARCH64_FEATURES,
        };
        (self.protections != 0).then(|| Note {
            section: ".note.gnu.property",
            owner: b"GNU",
            kind: elf::NT_GNU_PROPERTY_TYPE_0,
            content: [property, 4, self.protections, 0]
                .map(u32::to_le_bytes)
                .concat(),
        })
    }

    pub fn assemble(self, source: &Source) -> Text {
        const PAC: u32 = 0b10;
        match self.is_x86 {
            true => x86_64::assemble(source),
            false => aarch64::assemble(source, self.protections & PAC != 0, self.has_variant_calls),
        }
    }
}
