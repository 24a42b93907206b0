//! One .eh_frame for all parts, and one index of it.
//!
//! The unwinder would be content with an index that points into each part. gdb is not: it reads the
//! first section named .eh_frame, and no other. So the records move, and their addresses follow.

use oxc_index::IndexVec;

use super::obstacle::refuse;
use super::outline::Outline;
use super::space::Space;
use super::stream::{Sink, Stream};
use super::{Layout, Obstacle};
use crate::edit::{Part, PartId};
use crate::elf::{Extent, INDEX_HEADER, Unwind, frame_pointers};
use crate::error::Result;

const TERMINATOR: u64 = 4;

pub(super) struct Tables {
    pub header: Extent,
    pub frames: Extent,
}

impl Tables {
    pub fn place(outlines: &IndexVec<PartId, Outline>, space: &mut Space) -> Self {
        let mut header = 12;
        let mut frames = TERMINATOR;
        for unwind in outlines
            .iter()
            .filter_map(|outline| outline.unwind.as_ref())
        {
            header += 8 * unwind.index.len() as u64;
            frames += unwind.frames.size;
        }
        Self {
            header: space.take(header, 4),
            frames: space.take(frames, 8),
        }
    }

    /// The parts lie in the order of their addresses, so the joined index is sorted too.
    pub fn encode(&self, layout: &Layout, sink: Sink) -> Result<()> {
        let mut header = Stream::new(sink, self.header.offset);
        let mut frames = Stream::new(sink, self.frames.offset);
        header.push(&INDEX_HEADER);
        header.push(&((self.frames.address - (self.header.address + 4)) as u32).to_le_bytes());
        header.push(&(((self.header.size - 12) / 8) as u32).to_le_bytes());
        let mut within = 0;
        for (id, part) in layout.fusion.parts.iter_enumerated() {
            let Some(unwind) = &layout.outlines[id].unwind else {
                continue;
            };
            let shift = layout.places.shifts[id];
            let address = self.frames.address + within;
            for entry in &unwind.index {
                let record = address + (entry.record - unwind.frames.address);
                for target in [entry.function.wrapping_add(shift), record] {
                    let distance = i32::try_from(target.wrapping_sub(self.header.address) as i64);
                    let distance = distance.map_err(|_| refuse(part, Obstacle::TooLarge))?;
                    header.push(&distance.to_le_bytes());
                }
            }
            let moved_by = address - (unwind.frames.address + shift);
            move_frames(part, unwind, moved_by, &mut frames)?;
            within += unwind.frames.size;
        }
        header.finish()?;
        frames.finish()?;
        Ok(())
    }
}

/// Adds a part's records, for a place that is `moved_by` further from its code.
fn move_frames(part: &Part, unwind: &Unwind, moved_by: u64, new: &mut Stream) -> Result<()> {
    let old = part.image.read(unwind.frames);
    let mut copied = 0;
    let mut fits = true;
    let walked = frame_pointers(old, |pointer| {
        if pointer.distance != 0 {
            let distance = pointer.distance.wrapping_sub_unsigned(moved_by);
            fits &= pointer.width == 8 || i32::try_from(distance).is_ok();
            new.push(&old[copied..pointer.at]);
            new.push(&distance.to_le_bytes()[..pointer.width]);
            copied = pointer.at + pointer.width;
        }
    });
    walked.map_err(|why| why.about(&part.label))?;
    if !fits {
        return Err(refuse(part, Obstacle::TooLarge));
    }
    new.push(&old[copied..]);
    Ok(())
}
