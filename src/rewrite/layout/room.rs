//! Making room.
//!
//! A table that shrinks or stays is rewritten where it lies. One that grows needs mapped space, so it goes to a new
//! PT_LOAD at the end of the file, above the end of bss. That takes one more program header, and there lies the
//! difficulty. Moving the headers to the end works until someone runs `strip`, and reusing PT_NOTE's slot costs the
//! build ID. So the headers grow where they are, and whatever followed them moves to the new segment too. Linkers
//! put notes, the interpreter's path and tables there, which can all move. If it is code, we refuse.
//!
//! Last segments that hold nothing but movable parts are earlier edits', ours or another tool's. They are built
//! anew as one, so any number of edits leave one segment. Offset and address need only be congruent, so the file is
//! never padded to a page.

use std::ops::Range;

use object::elf;
use object::write::elf::ProgramHeader;

use super::movable::{Block, Part};
use crate::elf::{Extent, Feature, Image, Table, Unreadable, overlap};

pub(super) struct Room {
    pub blocks: Vec<Block>,
    /// How much of the input stays in place.
    pub keep: u64,
    pub segment: Option<NewSegment>,
}

pub(super) struct NewSegment {
    pub header: ProgramHeader,
    /// The indices of the program headers that it makes needless.
    pub replaces: Vec<usize>,
}

pub(super) fn arrange(
    image: &Image,
    mut blocks: Vec<Block>,
    page_size: u64,
) -> Result<Room, Unreadable> {
    if !blocks.iter().any(Block::has_outgrown) {
        return Ok(Room {
            blocks,
            keep: image.bytes().len() as u64,
            segment: None,
        });
    }
    let earlier = earlier_segments(image, &blocks);
    let mut vacated: Vec<_> = earlier
        .iter()
        .map(|&index| Image::segment_range(&image.segments[index]))
        .collect();
    let mut keep = end_of_what_stays(image, &vacated);
    let mut replaces = earlier.clone();
    replaces.extend(
        image
            .segments
            .iter()
            .position(|segment| segment.p_type == elf::PT_NULL && earlier.is_empty()),
    );
    if replaces.is_empty() {
        let header = room_for_a_header(image, &blocks)?;
        keep = keep.max(header.end);
        vacated.push(header);
    }
    let moves = moving(&blocks, &vacated);

    let staying = || {
        let segments = image.segments.iter().enumerate();
        segments
            .filter(|(index, segment)| segment.p_type == elf::PT_LOAD && !earlier.contains(index))
            .map(|row| row.1)
    };
    let page = staying()
        .map(|load| load.p_align)
        .max()
        .unwrap_or(0)
        .max(page_size)
        .max(4096);
    let top = staying()
        .map(|load| load.p_vaddr + load.p_memsz)
        .max()
        .unwrap_or(0);
    // The segment that holds the headers may grow by one of them.
    let top = (top + image.encoder.program_header_size()).max(image.reach_of_relocations());
    // Right at the end of the data, eu-elflint would take the first table for part of bss.
    let start =
        (keep + 1).next_multiple_of(blocks.iter().map(|block| block.align).max().unwrap_or(1));
    let address = top.next_multiple_of(page) + start % page;

    let (mut end, mut p_flags) = (start, elf::PF_R);
    for (block, _) in blocks.iter_mut().zip(moves).filter(|(_, moves)| *moves) {
        let Some(new) = &mut block.new else { continue };
        // Notes within a group keep their alignment if the group keeps its remainder.
        let remainder = if block.part == Part::Notes {
            new.offset % block.align
        } else {
            0
        };
        new.offset = end.next_multiple_of(block.align) + remainder;
        new.address = address + (new.offset - start);
        end = new.range().end;
        if block.part == Part::Table(Table::Dynamic) {
            p_flags |= elf::PF_W;
        }
    }
    let size = end - start;
    if !image.machine.is_64 && (address + size).max(end) >= 1 << 32 {
        return Err(Feature::AddressesOverflow.into());
    }
    let header = ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags,
        p_offset: start,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align: page,
    };
    Ok(Room {
        blocks,
        keep,
        segment: Some(NewSegment { header, replaces }),
    })
}

/// Whether each block goes to the new segment.
fn moving(blocks: &[Block], vacated: &[Range<u64>]) -> Vec<bool> {
    let must_move = |block: &Block| {
        block.has_outgrown() || vacated.iter().any(|gone| overlap(&block.old_range(), gone))
    };
    let mut moves: Vec<bool> = blocks.iter().map(must_move).collect();
    // llvm-strip 14 misplaces a PT_LOAD that starts where an earlier program header does, so a plain table leads.
    let sizes = blocks
        .iter()
        .enumerate()
        .filter(|(_, block)| block.is_plain_table());
    let sizes = sizes.filter_map(|(index, block)| Some((!moves[index], block.new?.size, index)));
    if let Some((_, _, leader)) = sizes.min() {
        moves[leader] = true;
    }
    moves
}

/// The section headers and their names are written anew after the segment, so they do not count.
fn end_of_what_stays(image: &Image, vacated: &[Range<u64>]) -> u64 {
    let names = names_section(image);
    let sections = image
        .sections
        .iter()
        .enumerate()
        .filter(|(index, _)| Some(*index) != names);
    let ranges = image
        .segments
        .iter()
        .map(Image::segment_range)
        .chain(sections.map(|(_, section)| Image::section_range(section)));
    ranges
        .filter(|range| !vacated.iter().any(|gone| overlap(range, gone)))
        .chain([image.program_headers_range()])
        .map(|range| range.end)
        .max()
        .unwrap_or(0)
}

/// The index of .shstrtab, unless it is loaded, and so cannot move.
pub(super) fn names_section(image: &Image) -> Option<usize> {
    let index = image.header_layout.shstrtab_index as usize;
    image
        .sections
        .get(index)
        .filter(|names| index != 0 && !names.sh_flags.contains(elf::SHF_ALLOC))
        .map(|_| index)
}

/// Whether any of these offsets is loaded into PT_GNU_RELRO.
fn touches_relro(image: &Image, range: &Range<u64>) -> bool {
    let Some(relro) = image.relro() else {
        return false;
    };
    image.loads().any(|load| {
        let start = range.start.saturating_sub(load.p_offset);
        let end = range.end.saturating_sub(load.p_offset).min(load.p_filesz);
        start < end && overlap(&(load.p_vaddr + start..load.p_vaddr + end), &relro)
    })
}

/// What in `range` can neither move nor be overwritten, if anything.
fn obstacle(image: &Image, blocks: &[Block], range: &Range<u64>) -> Option<String> {
    let mut sections = image
        .sections
        .iter()
        .enumerate()
        .filter(|(_, section)| overlap(&Image::section_range(section), range));
    if let Some((_, section)) = sections.find(|&(index, _)| {
        Some(index) != names_section(image)
            && !blocks.iter().any(|block| block.owns_section(image, index))
    }) {
        return Some(crate::text::show(image.section_name(section)).to_string());
    }
    let described = image
        .segments
        .iter()
        .filter(|s| !matches!(s.p_type, elf::PT_LOAD | elf::PT_PHDR | elf::PT_NULL));
    let is_pinned = |other: Range<u64>| {
        overlap(&other, range)
            && !blocks
                .iter()
                .any(|block| block.holds(other.start) && other.end <= block.old_range().end)
    };
    if touches_relro(image, range)
        || described
            .map(Image::segment_range)
            .chain(image.relocations.iter().map(|t| t.extent.range()))
            .any(is_pinned)
    {
        return Some("code or data".into());
    }
    // With no section headers, only padding is known to be free.
    let mut movable: Vec<_> = blocks
        .iter()
        .map(Block::old_range)
        .filter(|own| own.end > range.start)
        .collect();
    movable.sort_by_key(|own| own.start);
    let mut covered = range.start;
    for own in movable
        .into_iter()
        .filter(|_| image.section_of(Table::Symbols).is_none())
    {
        if covered >= range.end
            || image
                .slice(covered..own.start.max(covered))
                .iter()
                .any(|&byte| byte != 0)
        {
            break;
        }
        covered = own.end;
    }
    let is_padding = || {
        image
            .slice(covered..range.end)
            .iter()
            .all(|&byte| byte == 0)
            && range.end == image.trailer().start
    };
    (image.section_of(Table::Symbols).is_none() && covered < range.end && !is_padding())
        .then(|| "code or data".into())
}

/// The indices of the last PT_LOADs, as far as earlier edits made them. `strip` breaks one that is left empty.
fn earlier_segments(image: &Image, blocks: &[Block]) -> Vec<usize> {
    let loads = (0..image.segments.len())
        .rev()
        .filter(|&index| image.segments[index].p_type == elf::PT_LOAD);
    loads
        .take_while(|&index| is_an_edits(image, blocks, &image.segments[index]))
        .collect()
}

fn is_an_edits(image: &Image, blocks: &[Block], segment: &ProgramHeader) -> bool {
    let range = Image::segment_range(segment);
    // A linker may leave .dynamic alone in the last segment, and code may point at that one.
    let has_table = blocks.iter().any(|block| {
        block.part != Part::Table(Table::Dynamic) && overlap(&block.old_range(), &range)
    });
    let is_plain = segment.p_filesz == segment.p_memsz
        && !segment.p_flags.contains(elf::PF_X)
        && range.start > 0;
    let is_apart = !overlap(&image.program_headers_range(), &range)
        && image
            .loads()
            .filter(|load| overlap(&Image::segment_range(load), &range))
            .count()
            == 1;
    has_table && is_plain && is_apart && obstacle(image, blocks, &range).is_none()
}

/// The bytes that one more program header takes.
fn room_for_a_header(image: &Image, blocks: &[Block]) -> Result<Range<u64>, Unreadable> {
    let headers = image.program_headers_range();
    let wanted = headers.end..headers.end + image.encoder.program_header_size();
    let holder = image
        .loads()
        .find(|load| Image::segment_range(load).contains(&headers.start));
    // Where another tool has put them in a last segment of their own, that can grow with them.
    let has_room = |load: &ProgramHeader| {
        let is_last = image
            .loads()
            .all(|other| other.p_vaddr <= load.p_vaddr && other.p_offset <= load.p_offset);
        Image::segment_range(load).end >= wanted.end || is_last && load.p_filesz == load.p_memsz
    };
    let outside = (!holder.is_some_and(has_room)).then(|| "the end of their segment".to_owned());
    let named = || {
        image.unnamed_symbols().find(|symbol| {
            let at = image
                .extent(symbol.entry.st_value, 1, "")
                .ok()
                .filter(|_| symbol.is_data() && symbol.kind() != elf::STT_TLS);
            let is_displaced = |at: Extent| {
                blocks
                    .iter()
                    .any(|block| block.holds(at.offset) && overlap(&block.old_range(), &wanted))
            };
            image.is_export(symbol)
                && symbol.entry.st_shndx != elf::SHN_ABS
                && at.is_some_and(is_displaced)
        })
    };
    match outside
        .or_else(|| {
            obstacle(
                image,
                blocks,
                &(wanted.start..wanted.end.min(image.trailer().start)),
            )
        })
        .or_else(|| named().map(|s| crate::text::show(image.symbol(s.index).name).to_string()))
    {
        None => Ok(wanted),
        Some(_) => Err(Feature::NoRoomForHeader.into()),
    }
}

impl Room {
    pub fn place_of(&self, table: Table) -> Extent {
        self.blocks
            .iter()
            .find(|block| block.part == Part::Table(table))
            .and_then(|block| block.new)
            .unwrap_or_default()
    }

    /// Each section that moves, with the wrapping distance between its addresses.
    pub fn section_shifts(&self, image: &Image) -> Vec<(usize, u64)> {
        let mut shifts = Vec::new();
        for block in &self.blocks {
            if let Some((old, new)) = block
                .old
                .zip(block.new)
                .filter(|(old, new)| old.address != new.address)
            {
                let owned =
                    (0..image.sections.len()).filter(|&index| block.owns_section(image, index));
                shifts.extend(owned.map(|index| (index, new.address.wrapping_sub(old.address))));
            }
        }
        shifts
    }
}
