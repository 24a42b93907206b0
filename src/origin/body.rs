//! Where an origin's strong symbols, its anchors, lie in a file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rayon::slice::ParallelSliceMut;

use crate::elf::Symbol;

/// The addresses of the anchors, by section.
#[derive(Default)]
pub(super) struct Body(BTreeMap<u16, Vec<u64>>);

/// The stretch between two neighbouring anchors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Gap {
    pub section: u16,
    /// How many anchors lie below it.
    pub below: usize,
}

impl Gap {
    /// The gaps that at most so many anchors separate from this one.
    pub fn within(self, anchors: usize) -> RangeInclusive<Self> {
        let ends = [self.below.saturating_sub(anchors), self.below + anchors];
        let [first, last] = ends.map(|below| Self { below, ..self });
        first..=last
    }
}

impl Body {
    pub fn add(&mut self, anchor: &Symbol) {
        let addresses = self.0.entry(anchor.entry.st_shndx.0).or_default();
        addresses.push(anchor.entry.st_value);
    }

    /// Once all anchors are added.
    pub fn sort(&mut self) {
        for addresses in self.0.values_mut() {
            addresses.par_sort_unstable();
        }
    }

    pub fn size(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    pub fn anchors_in(&self, section: u16) -> usize {
        self.0.get(&section).map_or(0, Vec::len)
    }

    pub fn gap(&self, symbol: &Symbol) -> Gap {
        self.gap_at(symbol.entry.st_shndx.0, symbol.entry.st_value)
    }

    fn gap_at(&self, section: u16, address: u64) -> Gap {
        let anchors = self.0.get(&section).map_or(&[][..], Vec::as_slice);
        let below = anchors.partition_point(|&anchor| anchor < address);
        Gap { section, below }
    }

    /// The gaps that hold the anchors of another body.
    pub fn gaps_holding(&self, other: &Self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (&section, addresses) in &other.0 {
            gaps.extend(
                addresses
                    .iter()
                    .map(|&address| self.gap_at(section, address)),
            );
        }
        gaps
    }

    /// Whether there are anchors on both sides of it.
    pub fn is_inner(&self, gap: Gap) -> bool {
        gap.below > 0 && gap.below < self.anchors_in(gap.section)
    }
}
