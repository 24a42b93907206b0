//! The blank libraries that a stub carries, and completes at run time to furnish a namespace.
//!
//! The writable segment is the last, so that tables can be appended, and the dynamic table has room to name them.

use object::elf;

use super::common::{L_ADDR, P_FILESZ, P_MEMSZ};
use crate::elf::{Image, Linkage};
use crate::write::stub::code::*;
use crate::write::stub::cpu::{Cpu, Source};
use crate::write::synth::{self, GotWord, Library, Piece};

pub const SPARE_ENTRIES: usize = 32;
pub const TLS_SIZE: u64 = 32;

/// The words of a blank's GOT.
#[derive(Clone, Copy)]
pub enum Word {
    /// From the thread pointer to its thread-local bytes.
    Tls,
    /// The rest are the head's. These two are libc's own, whatever a sanitizer puts before them.
    Dlopen,
    Iterator,
    /// RTLD_GLOBAL, if the namespace has a global scope.
    Scope,
    /// From the thread pointer to the namespace's `std::__once_call`.
    OnceCall,
}

pub struct Blank {
    pub bytes: Vec<u8>,
    /// `relay(function, a, b)` calls `function(a, b)`. The loader tells a namespace by the return address.
    pub relay: u64,
    pub do_nothing: u64,
    got: u64,
    /// The offset of the first spare dynamic entry.
    pub spare_entry: u64,
    /// The offsets of the last segment's two sizes, and its own offset.
    pub size_fields: [u64; 2],
    pub data_offset: u64,
    /// What turns an offset in that segment into an address.
    pub data_shift: u64,
}

impl Blank {
    pub fn new(library: &Image, cpu: Cpu, has_tls: bool) -> Self {
        let routines = [
            Routine::new("relay", |r, [function, a, b]| r.ret(call!(function, a, b))),
            Routine::new("do_nothing", |r, []| r.ret(0)),
        ];
        let assemble = |start| {
            cpu.assemble(&Source {
                start,
                entries: 0,
                routines: &routines,
                address_of: &|_| 0,
            })
        };
        let linkage = Linkage::default();
        let mut got = vec![GotWord::Zero; Word::OnceCall as usize + 1];
        if has_tls {
            got[Word::Tls as usize] = GotWord::OwnTls;
        }
        let built = synth::build(|spots| {
            let text = assemble(spots.address(Piece::Text));
            let [eh_frame, eh_frame_hdr] =
                synth::unwind_tables(&text.convention, &text.frames, spots);
            Library {
                notes: cpu.property_note().into_iter().collect(),
                got: got.clone(),
                text: text.bytes,
                eh_frame,
                eh_frame_hdr,
                tls_size: if has_tls { TLS_SIZE } else { 0 },
                spare_entries: SPARE_ENTRIES,
                ..Library::empty(library, cpu.page(), &linkage)
            }
        });
        let routines = assemble(built.spots.address(Piece::Text)).routines;
        let [dynamic, got] = [Piece::Dynamic, Piece::Got].map(|piece| built.spots.of(piece));
        let loads = built.segments.iter().filter(|s| s.p_type == elf::PT_LOAD);
        let header = library.encoder.file_header_size()
            + (loads.count() as u64 - 1) * library.encoder.program_header_size();
        Self {
            bytes: built.bytes,
            relay: routines["relay"],
            do_nothing: routines["do_nothing"],
            got: got.address,
            spare_entry: dynamic.offset + dynamic.size - 16 * (SPARE_ENTRIES as u64 + 1),
            size_fields: [P_FILESZ, P_MEMSZ].map(|field| header + field as u64),
            data_offset: dynamic.offset,
            data_shift: dynamic.address - dynamic.offset,
        }
    }

    /// The address of a word in a loaded copy.
    pub fn word_in(&self, map: Local, which: Word) -> Value {
        word(map + L_ADDR) + (self.got + 8 * which as u64)
    }

    /// Calls `function(a, b)` from within a loaded copy.
    pub fn relay_in(&self, map: Local, function: Word, a: Local, b: impl Into<Value>) -> Value {
        call!(
            word(map + L_ADDR) + self.relay,
            word(self.word_in(map, function)),
            a,
            b
        )
    }
}
