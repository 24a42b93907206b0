//! Making room.
//!
//! A table that shrinks or stays is rewritten where it lies. One that grows needs mapped space, so
//! it goes to a new PT_LOAD at the end of the file, above the end of bss. That takes one more
//! program header, and there lies the difficulty. Moving the headers to the end works until someone
//! runs `strip`, and reusing PT_NOTE's slot costs the build ID. So the headers grow where they are.
//! The notes after them slide along, since a core dump holds only a file's first page, and the
//! table that the notes then run into moves to the new segment too.
//!
//! Where code follows the headers, or a note that code reads, no header is added. The last segment
//! grows instead: its bss becomes zeros in the file, and the tables follow that. They are then
//! writable, so this is the second choice.
//!
//! Last segments that hold nothing but movable blocks are earlier edits', ours or another tool's.
//! They are built anew as one, so any number of edits leave one segment. Offset and address need
//! only be congruent, so the file is never padded to a page.

use std::ops::Range;

use object::elf;
use object::write::elf::ProgramHeader;

use super::movable::{Block, Part};
use super::pinned::{self, names_section};
use crate::edit::Edits;
use crate::elf::{Extent, Feature, Image, Table, Unreadable, overlap};

/// No more bss than this is written out as zeros.
const LARGEST_BSS: u64 = 256 << 20;

pub(super) struct Room {
    pub blocks: Vec<Block>,
    /// How much of the input stays in place.
    pub keep: u64,
    pub segment: Option<NewSegment>,
}

pub(super) struct NewSegment {
    pub header: ProgramHeader,
    /// The indices of the program headers that it makes needless, last to first.
    pub replaces: Vec<usize>,
}

/// A section at a new address.
#[derive(Clone, Copy)]
pub(super) struct MovedSection {
    pub index: usize,
    /// What is added to its address, and to its offset. Both wrap.
    pub by_address: u64,
    pub by_offset: u64,
}

pub(super) fn arrange(
    image: &Image,
    mut blocks: Vec<Block>,
    edits: &Edits,
) -> Result<Room, Unreadable> {
    let adds_stack_header = edits.attributes.adds_stack_header(image);
    if !adds_stack_header && !blocks.iter().any(Block::has_outgrown) {
        return Ok(Room {
            blocks,
            keep: image.bytes().len() as u64,
            segment: None,
        });
    }
    let mut replaces = earlier_segments(image, &blocks);
    let mut vacated: Vec<_> = replaces
        .iter()
        .map(|&index| Image::segment_range(&image.segments[index]))
        .collect();
    let keep = end_of_what_stays(image, &vacated);

    let wanted = 1 + usize::from(adds_stack_header);
    let spares =
        (0..image.segments.len()).filter(|&index| image.segments[index].p_type == elf::PT_NULL);
    replaces.extend(spares.take(wanted.saturating_sub(replaces.len())));
    replaces.sort_by_key(|&index| std::cmp::Reverse(index));
    let room = if replaces.len() >= wanted {
        add_segment(image, blocks, &vacated, keep, replaces, edits.page_size)
    } else if let Some(taken) = grow_headers(image, &mut blocks, wanted - replaces.len()) {
        let keep = keep.max(taken.end);
        vacated.push(taken);
        add_segment(image, blocks, &vacated, keep, replaces, edits.page_size)
    } else if adds_stack_header {
        return Err(Feature::NoRoom.into());
    } else {
        lengthen_last_segment(image, blocks).ok_or(Feature::NoRoom)?
    };
    let end = room
        .segment
        .as_ref()
        .map_or(0, |NewSegment { header, .. }| {
            header.p_vaddr.max(header.p_offset) + header.p_memsz
        });
    if !image.machine.is_64 && end >= 1 << 32 {
        return Err(Feature::AddressesOverflow.into());
    }
    Ok(room)
}

/// Slides the notes and the interpreter's path out of the way of more program headers. Returns
/// the bytes that those and they now take, unless something there cannot move.
fn grow_headers(image: &Image, blocks: &mut Vec<Block>, count: usize) -> Option<Range<u64>> {
    let headers = image.program_headers_range();
    let mut taken = headers.end..headers.end + count as u64 * image.encoder.program_header_size();
    let holder = image
        .loads()
        .find(|load| Image::segment_range(load).contains(&headers.start))?;

    let mut slid = blocks.clone();
    let mut sliding: Vec<&mut Block> = slid.iter_mut().filter(|block| block.can_slide()).collect();
    sliding.sort_by_key(|block| block.old_range().start);
    for block in sliding {
        let old = block.old?;
        if overlap(&old.range(), &taken) {
            let offset = block.first_offset_from(taken.end);
            block.new = Some(Extent {
                offset,
                address: old.address + (offset - old.offset),
                ..block.new?
            });
            taken.end = block.new?.range().end;
        }
    }

    // Where another tool has put the headers in a last segment of their own, that grows with them.
    let has_slid = slid.iter().any(Block::has_moved);
    let grows_with_them = !has_slid && is_last(image, holder) && holder.p_filesz == holder.p_memsz;
    let fits = taken.end <= Image::segment_range(holder).end || grows_with_them;
    let within_content = taken.start..taken.end.min(image.trailer().start);
    let mut displaced = blocks
        .iter()
        .filter(|block| overlap(&block.old_range(), &taken));
    if !fits
        || !pinned::is_free(image, blocks, &within_content)
        || displaced.any(|block| pinned::is_read_by_code(image, block))
    {
        return None;
    }
    *blocks = slid;
    Some(taken)
}

fn is_last(image: &Image, load: &ProgramHeader) -> bool {
    image
        .loads()
        .all(|other| other.p_vaddr <= load.p_vaddr && other.p_offset <= load.p_offset)
}

fn add_segment(
    image: &Image,
    mut blocks: Vec<Block>,
    vacated: &[Range<u64>],
    keep: u64,
    replaces: Vec<usize>,
    page_size: u64,
) -> Room {
    let mut page = page_size.max(4096);
    let mut top = 0;
    for (index, load) in image.segments.iter().enumerate() {
        if load.p_type == elf::PT_LOAD && !replaces.contains(&index) {
            page = page.max(load.p_align);
            top = top.max(load.p_vaddr + load.p_memsz);
        }
    }
    // The segment that holds the headers may grow by one of them.
    let top = (top + image.encoder.program_header_size()).max(image.reach_of_relocations());
    // Right at the end of the data, eu-elflint would take the first table for part of bss.
    let alignment = blocks.iter().map(|block| block.align).max().unwrap_or(1);
    let start = (keep + 1).next_multiple_of(alignment);
    let address = top.next_multiple_of(page) + start % page;

    let mut moves = moving(&blocks, vacated);
    lead_with_a_table(&blocks, &mut moves);
    let mut header = ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R,
        p_offset: start,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: 0,
        p_memsz: 0,
        p_align: page,
    };
    append(&mut header, &mut blocks, &moves);
    Room {
        blocks,
        keep,
        segment: Some(NewSegment { header, replaces }),
    }
}

/// The sections that follow it in the file, which are not loaded, are written anew.
fn lengthen_last_segment(image: &Image, mut blocks: Vec<Block>) -> Option<Room> {
    let index = image
        .segments
        .iter()
        .rposition(|segment| segment.p_type == elf::PT_LOAD)?;
    let old = &image.segments[index];
    let content = Image::segment_range(old);
    let loaded = image
        .sections
        .iter()
        .filter(|section| section.sh_flags.contains(elf::SHF_ALLOC));
    let mut staying = image
        .segments
        .iter()
        .filter(|segment| !pinned::is_unloaded(image, segment))
        .map(Image::segment_range)
        .chain(loaded.map(Image::section_range))
        .chain([image.program_headers_range()]);
    let is_apart = image
        .sections
        .iter()
        .map(Image::section_range)
        .all(|range| range.end <= content.end || range.start >= content.end);
    if content.is_empty()
        || old.p_memsz - old.p_filesz > LARGEST_BSS
        || !is_apart
        || staying.any(|range| range.end > content.end)
    {
        return None;
    }
    let mut keep = content.end;
    if old.p_memsz == old.p_filesz {
        keep = start_of_last_tables(image, &blocks, &content);
    }
    let mut header = ProgramHeader {
        p_memsz: old.p_memsz - (content.end - keep),
        ..old.clone()
    };
    // eu-elflint would take a table right at the end of the data for part of an empty bss.
    header.p_memsz += u64::from(keep == content.end);
    let vacated = keep..content.end;
    let moves = moving(&blocks, &[vacated]);
    append(&mut header, &mut blocks, &moves);
    // A moved .dynamic must be writable, and must not make anything else so.
    let segment = NewSegment {
        header,
        replaces: vec![index],
    };
    (segment.header.p_flags == old.p_flags).then_some(Room {
        blocks,
        keep,
        segment: Some(segment),
    })
}

/// Where the tables start that an earlier edit put at the end of a segment.
fn start_of_last_tables(image: &Image, blocks: &[Block], content: &Range<u64>) -> u64 {
    let mut tables: Vec<&Block> = blocks
        .iter()
        .filter(|block| block.is_plain_table())
        .collect();
    tables.sort_by_key(|table| std::cmp::Reverse(table.old_range().start));
    let mut start = content.end;
    for table in tables.iter().map(|table| table.old_range()) {
        let padding = table.end..start;
        if table.start > content.start
            && table.end <= start
            && start - table.end < 8
            && pinned::is_padding(image, padding)
        {
            start = table.start;
        }
    }
    start
}

/// Whether each block goes to the end of the last segment.
fn moving(blocks: &[Block], vacated: &[Range<u64>]) -> Vec<bool> {
    let mut moves = Vec::new();
    for block in blocks {
        let is_in_the_way = vacated
            .iter()
            .any(|range| overlap(&block.old_range(), range));
        moves.push(block.has_outgrown() || is_in_the_way && !block.has_moved());
    }
    moves
}

/// llvm-strip 14 misplaces a PT_LOAD that starts where an earlier program header does, so a plain
/// table must lead: the smallest, if none moves anyway.
fn lead_with_a_table(blocks: &[Block], moves: &mut [bool]) {
    let tables = (0..blocks.len())
        .filter(|&index| blocks[index].is_plain_table() && blocks[index].new.is_some());
    if let Some(leader) =
        tables.min_by_key(|&index| (!moves[index], blocks[index].new.map(|new| new.size)))
    {
        moves[leader] = true;
    }
}

/// Puts the blocks that move after all that a segment has, and extends it over them.
fn append(segment: &mut ProgramHeader, blocks: &mut [Block], moves: &[bool]) {
    for (block, &moves) in blocks.iter_mut().zip(moves) {
        let Some(new) = block.new.filter(|_| moves) else {
            continue;
        };
        let offset = block.first_offset_from(segment.p_offset + segment.p_memsz);
        let within = offset - segment.p_offset;
        block.new = Some(Extent {
            offset,
            address: segment.p_vaddr + within,
            ..new
        });
        segment.p_memsz = within + new.size;
        if block.part == Part::Table(Table::Dynamic) {
            segment.p_flags |= elf::PF_W;
        }
    }
    segment.p_filesz = segment.p_memsz;
}

/// The section headers and their names are written anew after the segment, so they do not count.
fn end_of_what_stays(image: &Image, vacated: &[Range<u64>]) -> u64 {
    let mut ranges: Vec<_> = image.segments.iter().map(Image::segment_range).collect();
    for (index, section) in image.sections.iter().enumerate() {
        if Some(index) != names_section(image) {
            ranges.push(Image::section_range(section));
        }
    }
    ranges.retain(|range| !vacated.iter().any(|gone| overlap(range, gone)));
    ranges.push(image.program_headers_range());
    ranges.iter().map(|range| range.end).max().unwrap_or(0)
}

/// The indices of the last PT_LOADs, as far as earlier edits made them. `strip` breaks one that is
/// left empty.
fn earlier_segments(image: &Image, blocks: &[Block]) -> Vec<usize> {
    let indices = (0..image.segments.len()).rev();
    indices
        .filter(|&index| image.segments[index].p_type == elf::PT_LOAD)
        .take_while(|&index| is_an_edits(image, blocks, &image.segments[index]))
        .collect()
}

fn is_an_edits(image: &Image, blocks: &[Block], segment: &ProgramHeader) -> bool {
    let range = Image::segment_range(segment);
    // A linker may leave .dynamic alone in the last segment, and code may point at that one.
    let mut others = blocks
        .iter()
        .filter(|block| block.part != Part::Table(Table::Dynamic));
    let has_table = others.any(|block| overlap(&block.old_range(), &range));
    let is_plain = segment.p_filesz == segment.p_memsz
        && !segment.p_flags.contains(elf::PF_X)
        && range.start > 0;
    let sharers = image
        .loads()
        .filter(|load| overlap(&Image::segment_range(load), &range));
    let is_apart = sharers.count() == 1 && !overlap(&image.program_headers_range(), &range);
    has_table && is_plain && is_apart && pinned::is_free(image, blocks, &range)
}

impl Room {
    pub fn place_of(&self, table: Table) -> Extent {
        let block = self
            .blocks
            .iter()
            .find(|block| block.part == Part::Table(table));
        block.and_then(|block| block.new).unwrap_or_default()
    }

    pub fn moved_sections(&self, image: &Image) -> Vec<MovedSection> {
        let mut moved = Vec::new();
        for block in self.blocks.iter().filter(|block| block.has_moved()) {
            let (Some(old), Some(new)) = (block.old, block.new) else {
                continue;
            };
            for index in (0..image.sections.len()).filter(|&index| block.owns_section(image, index))
            {
                // Its bytes decide: a note's header may state an address where the note never was.
                let section = &image.sections[index];
                let within = section.sh_offset.wrapping_sub(old.offset);
                let address = if section.sh_flags.contains(elf::SHF_ALLOC) {
                    new.address.wrapping_add(within)
                } else {
                    section.sh_addr
                };
                moved.push(MovedSection {
                    index,
                    by_address: address.wrapping_sub(section.sh_addr),
                    by_offset: new.offset.wrapping_sub(old.offset),
                });
            }
        }
        moved
    }
}

/// What is added to a symbol's value, if its section moves.
pub(super) fn shift_of(moved: &[MovedSection], section: elf::SymbolSection) -> Option<u64> {
    let found = moved
        .iter()
        .find(|moved| moved.index == usize::from(section.0))?;
    Some(found.by_address)
}
