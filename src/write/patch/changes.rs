//! A patch: the few ranges in which the output differs from a copy of the input.

use std::ops::Range;

use super::movable::Block;
use crate::elf::{Image, overlap};

/// The output, as changes to the input. Apply the fields in their order.
#[derive(Debug, Default)]
pub struct Patch {
    /// How much of the input stays where it is.
    pub keep: u64,
    pub len: u64,
    /// Bytes of the input that end the output.
    pub trailer: Range<u64>,
    /// What tables have vacated. Zeros compress well, and leave no old path in the file.
    pub zeros: Vec<Range<u64>>,
    pub writes: Vec<(u64, Vec<u8>)>,
}

impl Patch {
    /// Every range of the output that is not a plain copy of the same range of the input.
    pub fn touched(&self) -> Vec<Range<u64>> {
        let mut ranges = self.zeros.clone();
        for (offset, bytes) in &self.writes {
            ranges.push(*offset..offset + bytes.len() as u64);
        }
        let trailer = self.trailer.end - self.trailer.start;
        ranges.push(self.keep.min(self.len - trailer)..self.len);
        ranges
    }

    /// Clears what a block leaves.
    pub(super) fn vacate(&mut self, block: &Block) {
        let mut vacated = block.old_range();
        if !block.has_moved() {
            vacated.start += block.new.map_or(0, |new| new.size);
        }
        vacated.end = vacated.end.min(self.keep);
        if !vacated.is_empty() {
            self.zeros.push(vacated);
        }
    }

    /// Adds a write, unless the copy has those bytes there already.
    pub(super) fn write(&mut self, image: &Image, offset: u64, bytes: Vec<u8>) {
        let range = offset..offset + bytes.len() as u64;
        let is_cleared = self.zeros.iter().any(|zeros| overlap(zeros, &range));
        if range.end > self.keep || is_cleared || image.slice(range) != bytes {
            self.writes.push((offset, bytes));
        }
    }
}
