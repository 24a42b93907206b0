//! The parts of a file that can move, because only headers and dynamic entries point at them.

use object::elf;

use crate::elf::{Extent, Image, Table, overlap};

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

/// The owners of notes that are known to hold no address. Crashpad's, for one, holds an offset from itself.
const PLAIN_NOTES: [&[u8]; 7] = [
    b"GNU", b"Go", b"FDO", b"Android", b"FreeBSD", b"NetBSD", b"LLVM",
];

/// Every movable part. `sizes` lists the tables of the output.
pub(super) fn blocks(image: &Image, sizes: &[(Table, u64)]) -> Vec<Block> {
    let word = image.encoder.address_size();
    let table = |table| {
        let (old, size) = (
            image.table(table),
            sizes.iter().find(|row| row.0 == table).map(|row| row.1),
        );
        let new = size.map(|size| Extent {
            size,
            ..old.unwrap_or_default()
        });
        let stated = image
            .section_of(table)
            .map_or(1, |index| image.sections[index].sh_addralign);
        old.or(new).map(|_| Block {
            part: Part::Table(table),
            align: sane(stated).max(word),
            old,
            new,
        })
    };
    let mut blocks: Vec<Block> = Table::ALL.into_iter().filter_map(table).collect();

    let segments = image.segments.iter().filter_map(|segment| {
        let part = match segment.p_type {
            elf::PT_NOTE | elf::PT_GNU_PROPERTY => Part::Notes,
            elf::PT_INTERP => Part::Interpreter,
            _ => return None,
        };
        Some((
            part,
            Extent {
                offset: segment.p_offset,
                address: segment.p_vaddr,
                size: segment.p_filesz,
            },
            segment.p_align,
        ))
    });
    let sections = image.sections.iter().filter(|section| {
        section.sh_type == elf::SHT_NOTE && section.sh_flags.contains(elf::SHF_ALLOC)
    });
    let sections = sections.map(|s| {
        (
            Part::Notes,
            Extent {
                offset: s.sh_offset,
                address: s.sh_addr,
                size: s.sh_size,
            },
            s.sh_addralign,
        )
    });
    let mut pieces: Vec<_> = segments
        .chain(sections)
        .filter(|piece| image.extent(piece.1.address, piece.1.size, "").ok() == Some(piece.1))
        .collect();
    pieces.sort_by_key(|piece| piece.1.offset);

    let mut groups: Vec<(Block, bool)> = Vec::new();
    for (part, extent, align) in pieces.into_iter().filter(|piece| piece.1.size > 0) {
        let notes = if part == Part::Notes {
            image.notes(extent.range(), align)
        } else {
            Vec::new()
        };
        let is_plain = notes.iter().all(|note| PLAIN_NOTES.contains(&note.0));
        match groups.last_mut() {
            Some((
                Block {
                    old: Some(old),
                    align: widest,
                    part: kind,
                    ..
                },
                plain,
            )) if overlap(&old.range(), &extent.range()) => {
                old.size = old.size.max(extent.range().end - old.offset);
                (*widest, *plain) = (
                    sane(align).max(*widest),
                    *plain && is_plain && *kind == part,
                );
            }
            _ => groups.push((
                Block {
                    part,
                    align: sane(align),
                    old: Some(extent),
                    new: None,
                },
                is_plain,
            )),
        }
    }
    let is_free = |block: &Block| {
        blocks
            .iter()
            .all(|table| !overlap(&table.old_range(), &block.old_range()))
    };
    let groups: Vec<_> = groups
        .into_iter()
        .filter(|(block, plain)| *plain && is_free(block))
        .collect();
    blocks.extend(groups.into_iter().map(|(block, _)| Block {
        new: block.old,
        ..block
    }));
    blocks.sort_by_key(|block| block.part);
    blocks
}

fn sane(align: u64) -> u64 {
    if align.is_power_of_two() && align <= 4096 {
        align
    } else {
        1
    }
}

impl Block {
    pub fn old_range(&self) -> std::ops::Range<u64> {
        self.old.unwrap_or_default().range()
    }

    pub fn has_outgrown(&self) -> bool {
        self.new
            .is_some_and(|new| new.size > self.old.unwrap_or_default().size)
    }

    /// Whether only a dynamic entry points at it, and no program header.
    pub fn is_plain_table(&self) -> bool {
        matches!(self.part, Part::Table(table) if table != Table::Dynamic)
    }

    /// Whether something of the input starts within it.
    pub fn holds(&self, offset: u64) -> bool {
        self.old_range().contains(&offset)
    }

    /// Whether a section header describes it, or one of its notes.
    pub fn owns_section(&self, image: &Image, index: usize) -> bool {
        let (section, own) = (
            Image::section_range(&image.sections[index]),
            self.old_range(),
        );
        match self.part {
            Part::Table(table) => image.section_of(table) == Some(index),
            _ => !section.is_empty() && own.start <= section.start && section.end <= own.end,
        }
    }
}
