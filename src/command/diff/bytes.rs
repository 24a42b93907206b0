//! Whether two files load the same code and data.
//!
//! Each byte that one file loads is held against the byte that the other loads at that address, and where the other
//! loads none it must be zero. Left out are the headers and the dynamic tables of both files, since an edit rewrites
//! and moves those. Code is what an executable segment holds, and data is the rest.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};
use serde::Serialize;

use crate::elf::{Image, Unwind, common, frame_pointers, overlap, without};
use crate::text::{Text, show};

/// How much of each file is in memory at once.
const STEP: u64 = 4 << 20;
/// Only 64-bit libraries are fused.
const WORD: u64 = 8;

#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    pub same: bool,
    pub differing_bytes: u64,
    /// Those that hold the differing bytes, as far as there are section headers.
    pub sections: BTreeSet<Text>,
}

pub(super) struct Loaded {
    pub code: Comparison,
    pub data: Comparison,
}

pub(super) fn compare(before: &Image, after: &Image) -> Loaded {
    let mut loaded = Loaded::same();
    let sides = Sides::new(before, after);
    loaded.compare(&sides, &Vec::from_iter(after.loads().cloned()));
    let covered: Vec<Range<u64>> = before.loads().map(addresses).collect();
    for load in after.loads() {
        for range in without(sides.content(addresses(load)), &covered) {
            loaded.of(load).compare(&sides, range, None, Some(load));
        }
    }
    loaded
}

/// The same for a library that lies `shift` bytes further on in a fused file.
pub(super) fn compare_part(part: &Image, fused: &Image, shift: u64) -> Loaded {
    let mut loaded = Loaded::same();
    let mut relocated: Vec<u64> = part.symbolic_relocations().map(|it| it.r_offset).collect();
    relocated.sort_unstable();
    let mut sides = Sides {
        before: part,
        after: fused,
        tables: tables(part),
        named: part,
        relocated,
    };
    if let Ok(Some(unwind)) = part.unwind() {
        sides.tables.extend(
            unwind
                .header
                .iter()
                .chain([&unwind.frames])
                .map(|it| it.addresses()),
        );
        let differing = differing_frames(part, &unwind, fused, shift).unwrap_or(unwind.frames.size);
        if differing > 0 {
            loaded.data.same = false;
            loaded.data.differing_bytes = differing;
            loaded.data.sections.insert(show(".eh_frame"));
        }
    }
    let moved_back = fused.loads().filter_map(|load| {
        let skipped = shift.saturating_sub(load.p_vaddr);
        Some(ProgramHeader {
            p_filesz: load.p_filesz.checked_sub(skipped)?,
            p_offset: load.p_offset + skipped,
            p_vaddr: load.p_vaddr + skipped - shift,
            ..load.clone()
        })
    });
    loaded.compare(&sides, &Vec::from_iter(moved_back));
    loaded
}

/// A part's unwind records move into the fused file's one table, and their distances to the code change by as much.
/// `None` if they are not found there.
fn differing_frames(part: &Image, own: &Unwind, fused: &Image, shift: u64) -> Option<u64> {
    let Some(first) = own.index.first() else {
        return Some(0);
    };
    let all = fused.unwind().ok()??;
    let entry = all
        .index
        .iter()
        .find(|it| it.function == first.function.wrapping_add(shift))?;
    let address = entry
        .record
        .checked_sub(first.record.checked_sub(own.frames.address)?)?;
    let moved_by = address.wrapping_sub(own.frames.address.wrapping_add(shift));
    let old = part.read(own.frames);
    let mut expected = old.to_vec();
    frame_pointers(old, |pointer| {
        if pointer.distance != 0 {
            let distance = pointer
                .distance
                .wrapping_sub_unsigned(moved_by)
                .to_le_bytes();
            expected[pointer.at..][..pointer.width].copy_from_slice(&distance[..pointer.width]);
        }
    })
    .ok()?;
    let new = fused.read(fused.mapped(address, own.frames.size)?);
    Some(expected.iter().zip(new).filter(|(a, b)| a != b).count() as u64)
}

/// How many bytes of a fused file are executable, and of none of these parts with their shifts.
pub(super) fn code_outside(fused: &Image, parts: &[(&Image, u64)]) -> u64 {
    let code = |image: &Image, shift: u64| -> Vec<Range<u64>> {
        let loads = image.code_loads();
        let moved =
            |range: Range<u64>| range.start.saturating_add(shift)..range.end.saturating_add(shift);
        loads.map(addresses).map(moved).collect()
    };
    let known: Vec<_> = parts
        .iter()
        .flat_map(|&(image, shift)| code(image, shift))
        .collect();
    let rest = without(code(fused, 0), &known);
    rest.iter().map(|range| range.end - range.start).sum()
}

impl Loaded {
    pub fn same() -> Self {
        let same = Comparison {
            same: true,
            differing_bytes: 0,
            sections: BTreeSet::new(),
        };
        Self {
            code: same.clone(),
            data: same,
        }
    }

    pub fn add(&mut self, other: Self) {
        for (sum, more) in [(&mut self.code, other.code), (&mut self.data, other.data)] {
            sum.same &= more.same;
            sum.differing_bytes += more.differing_bytes;
            sum.sections.extend(more.sections);
        }
    }

    /// Holds all that the earlier file loads against these segments of the later one.
    fn compare(&mut self, sides: &Sides, others: &[ProgramHeader]) {
        let covered: Vec<Range<u64>> = others.iter().map(addresses).collect();
        for load in sides.before.loads() {
            for other in others {
                for range in sides.content(common(&addresses(load), &addresses(other))) {
                    self.of(load).compare(sides, range, Some(load), Some(other));
                }
            }
            for range in without(sides.content(addresses(load)), &covered) {
                self.of(load).compare(sides, range, Some(load), None);
            }
        }
    }

    fn of(&mut self, load: &ProgramHeader) -> &mut Comparison {
        if load.p_flags.contains(elf::PF_X) {
            &mut self.code
        } else {
            &mut self.data
        }
    }
}

struct Sides<'a> {
    before: &'a Image,
    after: &'a Image,
    /// The addresses that are not compared.
    tables: Vec<Range<u64>>,
    /// Whose sections a difference is told by, where both load the byte.
    named: &'a Image,
    /// The sorted addresses of a part's words that the loader fills in. Fusing may fill them in itself.
    relocated: Vec<u64>,
}

impl<'a> Sides<'a> {
    fn new(before: &'a Image, after: &'a Image) -> Self {
        // A table may move into padding, but one that lands on the other file's .text is a difference.
        let mut tables = without(tables(before), &program_bits(after));
        tables.extend(without(self::tables(after), &program_bits(before)));
        Self {
            before,
            after,
            tables,
            named: after,
            relocated: Vec::new(),
        }
    }

    fn content(&self, addresses: Range<u64>) -> Vec<Range<u64>> {
        if addresses.is_empty() {
            return Vec::new();
        }
        without(vec![addresses], &self.tables)
    }

    /// `new`, with the old bytes in the relocated words.
    fn unrelocated<'b>(&self, piece: &Range<u64>, old: &[u8], new: &'b [u8]) -> Cow<'b, [u8]> {
        let mut new = Cow::Borrowed(new);
        let first = self
            .relocated
            .partition_point(|&word| word.saturating_add(WORD) <= piece.start);
        for &word in self.relocated[first..]
            .iter()
            .take_while(|&&word| word < piece.end)
        {
            let within = common(&(word..word.saturating_add(WORD)), piece);
            let within = (within.start - piece.start) as usize..(within.end - piece.start) as usize;
            new.to_mut()[within.clone()].copy_from_slice(&old[within]);
        }
        new
    }
}

impl Comparison {
    fn compare(
        &mut self,
        sides: &Sides,
        range: Range<u64>,
        before: Option<&ProgramHeader>,
        after: Option<&ProgramHeader>,
    ) {
        let zeros = vec![0; STEP.min(range.end - range.start) as usize];
        for start in range.clone().step_by(STEP as usize) {
            let piece = start..range.end.min(start + STEP);
            let zeros = &zeros[..(piece.end - start) as usize];
            let old = before.map_or(zeros, |load| read(sides.before, load, &piece));
            let new = after.map_or(zeros, |load| read(sides.after, load, &piece));
            let new = &*sides.unrelocated(&piece, old, new);
            if old != new {
                self.same = false;
                self.differing_bytes += old.iter().zip(new).filter(|(a, b)| a != b).count() as u64;
                let image = if after.is_some() {
                    sides.named
                } else {
                    sides.before
                };
                self.name_sections(image, &piece, old, new);
            }
            sides.before.file.release();
            sides.after.file.release();
        }
    }

    fn name_sections(&mut self, image: &Image, piece: &Range<u64>, old: &[u8], new: &[u8]) {
        for section in &image.sections {
            let Some(range) = loaded_at(section).filter(|range| overlap(range, piece)) else {
                continue;
            };
            let part = common(&range, piece);
            let part = (part.start - piece.start) as usize..(part.end - piece.start) as usize;
            if old.get(part.clone()) != new.get(part) {
                self.sections.insert(show(image.section_name(section)));
            }
        }
    }
}

fn addresses(load: &ProgramHeader) -> Range<u64> {
    load.p_vaddr..load.p_vaddr + load.p_filesz
}

fn read<'a>(image: &'a Image, load: &ProgramHeader, addresses: &Range<u64>) -> &'a [u8] {
    let start = load.p_offset + (addresses.start - load.p_vaddr);
    image.slice(start..start + (addresses.end - addresses.start))
}

fn loaded_at(section: &SectionHeader) -> Option<Range<u64>> {
    let is_loaded = section.sh_flags.contains(elf::SHF_ALLOC) && section.sh_type != elf::SHT_NOBITS;
    is_loaded.then(|| section.sh_addr..section.sh_addr.saturating_add(section.sh_size))
}

/// The addresses of its headers, notes, dynamic tables and relocations.
fn tables(image: &Image) -> Vec<Range<u64>> {
    let relocations = image.relocations.iter().map(|table| table.extent.range());
    let mut tables = Vec::new();
    for offsets in image.described_ranges().chain(relocations) {
        for load in image.loads() {
            let part = common(&offsets, &Image::segment_range(load));
            if !part.is_empty() {
                let start = load.p_vaddr + (part.start - load.p_offset);
                tables.push(start..start + (part.end - part.start));
            }
        }
    }
    tables
}

/// The addresses that its section headers call code or data. `.interp` is among them, but moves like a table.
fn program_bits(image: &Image) -> Vec<Range<u64>> {
    let sections = image.sections.iter();
    let sections = sections.filter(|section| section.sh_type == elf::SHT_PROGBITS);
    without(sections.filter_map(loaded_at).collect(), &tables(image))
}
