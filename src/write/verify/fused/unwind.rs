//! The unwinder finds the same record for each function, and each record points at the same things.

use super::{Fault, Fused, ensure};
use crate::elf::{Extent, FramePointer, IndexEntry, frame_pointers};

impl Fused<'_> {
    pub(super) fn check_unwind(&self) -> Result<(), Fault> {
        let written = self.output.unwind()?.ok_or(Fault::Unwind)?;
        ensure(written.header.is_some(), Fault::Unwind)?;
        let mut index = written.index.iter();
        let mut address = written.frames.address;
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let Some(old) = part.image.unwind()? else {
                continue;
            };
            let shift = self.places.shifts[id];
            for entry in &old.index {
                let expected = IndexEntry {
                    function: entry.function.wrapping_add(shift),
                    record: address + (entry.record - old.frames.address),
                };
                ensure(index.next() == Some(&expected), Fault::Unwind)?;
            }
            let new = self
                .output
                .mapped(address, old.frames.size)
                .ok_or(Fault::Unwind)?;
            let shifted = Extent {
                address: old.frames.address + shift,
                ..old.frames
            };
            compare_records(
                part.image.read(old.frames),
                shifted,
                self.output.read(new),
                new,
            )?;
            address += new.size;
            part.image.file.release();
            self.output.file.release();
        }
        // gdb and `__register_frame` read on until they meet the terminator.
        let end = self.output.mapped(address, 4).ok_or(Fault::Unwind)?;
        ensure(
            index.next().is_none() && self.output.read(end) == [0; 4],
            Fault::Unwind,
        )
    }
}

/// Every byte is the same but for the addresses, which lead where they led.
fn compare_records(
    old: &[u8],
    old_place: Extent,
    new: &[u8],
    new_place: Extent,
) -> Result<(), Fault> {
    let mut is_same = true;
    let mut compared = 0;
    frame_pointers(
        old,
        |FramePointer {
             at,
             width,
             distance,
             ..
         }| {
            let expected = match distance {
                0 => 0,
                _ => distance
                    .wrapping_add_unsigned(old_place.address.wrapping_sub(new_place.address)),
            };
            is_same &=
                old[compared..at] == new[compared..at] && signed(&new[at..at + width]) == expected;
            compared = at + width;
        },
    )?;
    ensure(is_same && old[compared..] == new[compared..], Fault::Unwind)
}

fn signed(bytes: &[u8]) -> i64 {
    match *bytes {
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes
            .first_chunk()
            .map_or(0, |bytes| i64::from_le_bytes(*bytes)),
    }
}
