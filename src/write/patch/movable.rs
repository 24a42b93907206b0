//! The parts of a file that can move, because only headers and dynamic entries point at them.

use std::ops::Range;

use object::{Endian, elf};

use crate::elf::{Extent, Feature, Image, Table, overlap};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Table(Table),
    /// A whole group, since PT_NOTE spans several.
    Notes,
    Interpreter,
}

#[derive(Debug, Clone)]
pub(super) struct Block {
    pub part: Part,
    pub align: u64,
    /// `None` for a table that is new.
    pub old: Option<Extent>,
    /// `None` for a table that goes. Its place is the old one until room is made.
    pub new: Option<Extent>,
}

/// The owners of notes that are known to hold no address. Crashpad's, for one, holds an offset from
/// itself.
const PLAIN_NOTES: [&[u8]; 7] = [
    b"GNU", b"Go", b"FDO", b"Android", b"FreeBSD", b"NetBSD", b"LLVM",
];

/// What one header, or several that overlap, say of some bytes.
struct Piece {
    part: Part,
    extent: Extent,
    align: u64,
    is_movable: bool,
}

/// Every movable part. `sizes` lists the tables of the output.
pub(super) fn blocks(image: &Image, sizes: &[(Table, u64)]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for table in Table::ALL {
        let old = image.table(table);
        let size = sizes.iter().find(|(sized, _)| *sized == table);
        let new = size.map(|&(_, size)| Extent {
            size,
            ..old.unwrap_or_default()
        });
        if old.or(new).is_some() {
            let stated = image
                .section_of(table)
                .map_or(1, |index| image.sections[index].sh_addralign);
            let align = sane(stated).max(image.encoder.address_size());
            blocks.push(Block {
                part: Part::Table(table),
                align,
                old,
                new,
            });
        }
    }
    for Piece {
        part,
        extent,
        align,
        is_movable,
    } in joined(pieces(image))
    {
        let is_apart = !blocks
            .iter()
            .any(|block| overlap(&block.old_range(), &extent.range()));
        if is_movable && is_apart && (part != Part::Notes || holds_plain_notes(image, extent)) {
            blocks.push(Block {
                part,
                align,
                old: Some(extent),
                new: Some(extent),
            });
        }
    }
    blocks.sort_by_key(|block| block.part);
    blocks
}

pub(super) fn resize_interpreter(blocks: &mut [Block], size: u64) -> Result<(), Feature> {
    let block = blocks
        .iter_mut()
        .find(|block| block.part == Part::Interpreter);
    let new = block.and_then(|block| block.new.as_mut());
    new.ok_or(Feature::PinnedInterpreter)?.size = size;
    Ok(())
}

/// The loaded notes and the interpreter's path, as the program and section headers have them.
fn pieces(image: &Image) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut add = |part, offset, address, size, align| {
        let extent = Extent {
            offset,
            address,
            size,
        };
        if size > 0 && image.mapped(address, size) == Some(extent) {
            pieces.push(Piece {
                part,
                extent,
                align: sane(align),
                is_movable: true,
            });
        }
    };
    for segment in &image.segments {
        let part = match segment.p_type {
            elf::PT_NOTE | elf::PT_GNU_PROPERTY => Part::Notes,
            elf::PT_INTERP => Part::Interpreter,
            _ => continue,
        };
        add(
            part,
            segment.p_offset,
            segment.p_vaddr,
            segment.p_filesz,
            segment.p_align,
        );
    }
    for section in &image.sections {
        if section.sh_type == elf::SHT_NOTE && section.sh_flags.contains(elf::SHF_ALLOC) {
            add(
                Part::Notes,
                section.sh_offset,
                section.sh_addr,
                section.sh_size,
                section.sh_addralign,
            );
        }
    }
    pieces
}

fn joined(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by_key(|piece| piece.extent.offset);
    let mut groups: Vec<Piece> = Vec::new();
    for piece in pieces {
        match groups.last_mut() {
            Some(group) if overlap(&group.extent.range(), &piece.extent.range()) => {
                let size = piece.extent.range().end - group.extent.offset;
                group.extent.size = group.extent.size.max(size);
                group.align = group.align.max(piece.align);
                group.is_movable &= group.part == piece.part;
            }
            _ => groups.push(piece),
        }
    }
    groups
}

/// Older linkers put notes that are aligned to 4 and to 8 under one PT_NOTE, with zeros between.
fn holds_plain_notes(image: &Image, extent: Extent) -> bool {
    let endian = image.encoder.endian();
    let mut words = image.read(extent).as_chunks::<4>().0;
    loop {
        words = match words {
            [[0, 0, 0, 0], rest @ ..] => rest,
            [name_size, content_size, _kind, rest @ ..] => {
                let name_size = endian.read_u32(*name_size) as usize;
                let content_size = endian.read_u32(*content_size) as usize;
                let name = rest.as_flattened().get(..name_size).unwrap_or_default();
                let owner = name.split(|&byte| byte == 0).next().unwrap_or_default();
                if !PLAIN_NOTES.contains(&owner) {
                    return false;
                }
                rest.get(name_size.div_ceil(4) + content_size.div_ceil(4)..)
                    .unwrap_or_default()
            }
            _ => return true,
        };
    }
}

fn sane(align: u64) -> u64 {
    if align.is_power_of_two() && align <= 4096 {
        align
    } else {
        1
    }
}

impl Block {
    pub fn old_range(&self) -> Range<u64> {
        self.old.unwrap_or_default().range()
    }

    pub fn has_outgrown(&self) -> bool {
        self.new
            .is_some_and(|new| new.size > self.old.unwrap_or_default().size)
    }

    pub fn has_moved(&self) -> bool {
        matches!((self.old, self.new), (Some(old), Some(new)) if old.address != new.address)
    }

    /// Whether only a dynamic entry points at it, and no program header.
    pub fn is_plain_table(&self) -> bool {
        matches!(self.part, Part::Table(table) if table != Table::Dynamic)
    }

    /// Whether it stays near the headers when they grow.
    pub fn can_slide(&self) -> bool {
        !matches!(self.part, Part::Table(_)) && !self.has_outgrown()
    }

    /// The first place for it from an offset on. Notes within a group keep their alignment if the
    /// group keeps its remainder.
    pub fn first_offset_from(&self, offset: u64) -> u64 {
        let remainder = if self.part == Part::Notes {
            self.old_range().start
        } else {
            0
        };
        offset + remainder.wrapping_sub(offset) % self.align
    }

    /// Whether these offsets of the input lie within it.
    pub fn covers(&self, range: &Range<u64>) -> bool {
        let own = self.old_range();
        !range.is_empty() && own.start <= range.start && range.end <= own.end
    }

    /// Whether a section header describes it, or one of its notes.
    pub fn owns_section(&self, image: &Image, index: usize) -> bool {
        match self.part {
            Part::Table(table) => image.section_of(table) == Some(index),
            _ => self.covers(&Image::section_range(&image.sections[index])),
        }
    }
}
