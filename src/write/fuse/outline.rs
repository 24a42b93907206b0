//! What is kept of a part: its loaded segments, less the tables that are made anew.
//!
//! Old tables become zeros. Where they are long, as libLLVM's 14 MB are, they are cut out, and the
//! segment becomes two pieces. The part's own ELF header and notes stay, since code may read them
//! by address: LLVM's profiling runtime finds its build ID through `__ehdr_start`.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object::elf::{self, ProgramFlags};
use object::write::elf::{ProgramHeader, SectionHeader};

use super::space::Space;
use super::{Obstacle, roster};
use crate::edit::PartId;
use crate::elf::{Image, Table, Unwind, overlap, without};
use crate::error::{Error, Result};
use crate::write::Transfer;

/// A cut costs a mapping at each load, and must leave the two pieces on pages of their own.
const LEAST_CUT: u64 = 192 << 10;
/// Some start files hand the beginning of .eh_frame to `__register_frame_info`, which reads a zero
/// there and does nothing. So that much stays mapped.
const FRAMES_MARGIN: u64 = 4096;
const LARGEST_PART: u64 = 1 << 31;

/// A part, as far as its place depends on it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub image: &'a Image,
    pub label: &'a Path,
}

pub(super) struct Outline {
    /// In the part's own addresses, as is everything here.
    pub pieces: Vec<Piece>,
    /// The old tables.
    pub dead: Vec<Range<u64>>,
    pub unwind: Option<Arc<Unwind>>,
    /// The sections of notes that say nothing of the file as a whole, and so stay notes.
    pub notes: Vec<usize>,
    /// Its shift must be a multiple of this.
    pub alignment: u64,
    reach: u64,
}

pub(super) struct Piece {
    pub flags: ProgramFlags,
    /// The addresses that come from the file.
    pub content: Range<u64>,
    /// The end of the zeros after those.
    pub end: u64,
    /// Its offset in the fused file.
    pub offset: u64,
}

impl Outline {
    pub fn of(part: Input, page: u64) -> Result<Self> {
        let image = part.image;
        if image
            .loads()
            .any(|load| load.p_vaddr + load.p_memsz > LARGEST_PART)
        {
            return Err(Error::refused(part.label, Obstacle::TooLarge));
        }
        let unwind = image.unwind().map_err(|why| why.about(part.label))?;
        let packed = image.packed_table().map_err(|why| why.about(part.label))?;

        let mut tables: Vec<_> = image.relocations.iter().map(|table| table.extent).collect();
        tables.extend(packed);
        for table in Table::ALL
            .into_iter()
            .filter(|&table| table != Table::Dynamic)
        {
            tables.extend(image.table(table));
        }
        let mut margin = 0..0;
        if let Some(unwind) = &unwind {
            tables.extend(unwind.header);
            tables.push(unwind.frames);
            margin = unwind.frames.address..unwind.frames.address + FRAMES_MARGIN;
        }
        let dead = joined(
            image,
            tables.iter().map(|table| table.addresses()).collect(),
        );
        let mut cuts = without(dead.clone(), &[margin]);
        cuts.retain(|cut| cut.end - cut.start >= LEAST_CUT);

        let mut pieces = Vec::new();
        for load in image.loads().filter(|load| load.p_memsz > 0) {
            pieces.extend(cut(load, &cuts));
        }
        fill_relro_pages(&mut pieces, image, page);
        let notes = (0..image.sections.len())
            .filter(|&index| stays_a_note(image, &image.sections[index], &dead));
        Ok(Self {
            notes: notes.collect(),
            pieces,
            dead,
            unwind,
            alignment: alignment(image).max(page),
            reach: image.reach_of_relocations(),
        })
    }

    /// Puts the pieces above all that has a place, and returns their shift.
    pub fn place(&mut self, space: &mut Space) -> u64 {
        let shift = space.next_free();
        for piece in &mut self.pieces {
            let size = piece.content.end - piece.content.start;
            let zeros = piece.end - piece.content.end;
            piece.offset = space.add(piece.flags, shift + piece.content.start, size, zeros);
        }
        space.reserve_up_to(shift + self.reach.min(LARGEST_PART));
        shift
    }

    pub fn transfers(&self, part: PartId, image: &Image) -> Vec<Transfer> {
        let mut transfers = Vec::new();
        for load in image.loads() {
            for live in without(vec![content_of(load)], &self.dead) {
                let Some(piece) = self.piece_at(live.start) else {
                    continue;
                };
                let start = load.p_offset + (live.start - load.p_vaddr);
                transfers.push(Transfer {
                    part,
                    from: start..start + (live.end - live.start),
                    to: piece.offset + (live.start - piece.content.start),
                });
            }
        }
        transfers
    }

    pub fn piece_at(&self, address: u64) -> Option<&Piece> {
        let mut pieces = self.pieces.iter();
        pieces.find(|piece| (piece.content.start..piece.end).contains(&address))
    }
}

fn content_of(load: &ProgramHeader) -> Range<u64> {
    load.p_vaddr..load.p_vaddr + load.p_filesz
}

/// Joins the tables that only alignment keeps apart.
fn joined(image: &Image, mut tables: Vec<Range<u64>>) -> Vec<Range<u64>> {
    tables.sort_by_key(|table| table.start);
    let mut runs: Vec<Range<u64>> = Vec::new();
    for table in tables {
        match runs.last_mut() {
            Some(run) if is_padding(image, run.end..table.start) => {
                run.end = run.end.max(table.end)
            }
            _ => runs.push(table),
        }
    }
    runs
}

fn is_padding(image: &Image, gap: Range<u64>) -> bool {
    if gap.is_empty() {
        return true;
    }
    let size = gap.end - gap.start;
    size < 16
        && image
            .mapped(gap.start, size)
            .is_some_and(|gap| image.read(gap).iter().all(|&byte| byte == 0))
}

fn cut(load: &ProgramHeader, cuts: &[Range<u64>]) -> Vec<Piece> {
    let flags = load.p_flags;
    let content = content_of(load);
    if flags.contains(elf::PF_W) || load.p_memsz > load.p_filesz {
        let end = load.p_vaddr + load.p_memsz;
        return vec![Piece {
            flags,
            content,
            end,
            offset: 0,
        }];
    }
    let mut pieces = Vec::new();
    for content in without(vec![content], cuts) {
        pieces.push(Piece {
            flags,
            end: content.end,
            content,
            offset: 0,
        });
    }
    pieces
}

/// musl gives the rest of a writable segment's first and last page to malloc, unless PT_GNU_RELRO
/// covers it. The guard will make those pages read-only, so the segments must leave no rest there.
fn fill_relro_pages(pieces: &mut [Piece], image: &Image, page: u64) {
    let Some(relro) = image.relro() else { return };
    for index in 0..pieces.len() {
        let floor = index.checked_sub(1).map_or(0, |before| pieces[before].end);
        let ceiling = pieces
            .get(index + 1)
            .map_or(LARGEST_PART, |next| next.content.start);
        let piece = &mut pieces[index];
        if piece.flags.contains(elf::PF_W) && overlap(&relro, &(piece.content.start..piece.end)) {
            piece.content.start = floor.max(piece.content.start / page * page);
            piece.end = piece.end.max(relro.end.min(ceiling));
        }
    }
}

/// The widest alignment that anything in it relies on.
fn alignment(image: &Image) -> u64 {
    let of_segments = image.loads().map(|load| load.p_align).max().unwrap_or(1);
    let loaded = image
        .sections
        .iter()
        .filter(|s| s.sh_flags.contains(elf::SHF_ALLOC));
    let of_sections = loaded.map(|section| section.sh_addralign).max();
    of_sections
        .unwrap_or(of_segments)
        .min(of_segments)
        .next_power_of_two()
}

fn stays_a_note(image: &Image, section: &SectionHeader, dead: &[Range<u64>]) -> bool {
    if section.sh_type != elf::SHT_NOTE || !section.sh_flags.contains(elf::SHF_ALLOC) {
        return false;
    }
    let Some(extent) = image.mapped(section.sh_addr, section.sh_size) else {
        return false;
    };
    let notes = image.notes(extent.range(), section.sh_addralign);
    let is_remade = notes.iter().any(|&(owner, kind, _)| {
        owner == b"GNU" && matches!(kind, elf::NT_GNU_BUILD_ID | elf::NT_GNU_PROPERTY_TYPE_0)
    });
    let is_remade = is_remade || image.section_name(section) == roster::SECTION.as_bytes();
    !notes.is_empty() && !is_remade && !dead.iter().any(|table| overlap(table, &extent.addresses()))
}
