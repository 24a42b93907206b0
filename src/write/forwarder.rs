//! A library that stands in for a symbolic link, where there can be none.
//!
//! It has no symbols and no SONAME, and needs the real library, which lies beside it. `dlsym` on its handle searches
//! what it needs too, so whoever opens it gets the one real library.

use super::synth::{self, GotWord, Library, Piece};
use crate::elf::{Image, Linkage};

/// The largest of any supported machine.
const PAGE: u64 = 1 << 16;

/// `name` is that of the real library, and `model` a file for its machine.
pub fn forwarder(model: &Image, name: &[u8]) -> Vec<u8> {
    let linkage = Linkage {
        needed: vec![name.to_vec()],
        runpath: Some(b"$ORIGIN".to_vec()),
        ..Linkage::default()
    };
    let built = synth::build(|spots| {
        let distance = spots
            .address(Piece::EhFrame)
            .wrapping_sub(spots.address(Piece::EhFrameHdr) + 4) as u32;
        let distance = match model.machine.big_endian {
            true => distance.to_be_bytes(),
            false => distance.to_le_bytes(),
        };
        Library {
            // No segment may be empty. The unwind tables list nothing, and the code is never run.
            eh_frame_hdr: [[1, 0x1b, 0x03, 0x3b], distance, [0; 4]].concat(),
            eh_frame: vec![0; 4],
            text: vec![0; 4],
            got: vec![GotWord::Zero],
            // It leaves out PT_GNU_RELRO, which would reach past so small a file.
            spare_entries: 1,
            is_searched: true,
            ..Library::empty(model, PAGE, &linkage)
        }
    });
    built.bytes
}
