//! The unwind tables, as far as moving them needs: where they lie, and the addresses in them.
//!
//! .eh_frame is a run of records. An FDE describes one function, and refers back to a CIE, which
//! says how the FDE's addresses are encoded. There are three addresses: the function's start and its
//! table of handlers in the FDE, and the personality routine in the CIE. In a shared library each
//! is stored as a distance from its own place. .eh_frame_hdr, which PT_GNU_EH_FRAME points at, is a
//! sorted index of the FDEs.
//!
//! Only little-endian 64-bit files are read here.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use object::elf;

use super::values::{IndexEntry, Unwind};
use super::{Damage, Extent, Feature, Image, Parsed};

const OMITTED: u8 = 0xff;
const PC_RELATIVE: u8 = 0x10;
const SIGNED_4: u8 = 0x0b;
/// Version 1, then the encodings that every linker uses: of the address of .eh_frame, of the
/// number of entries, and of the entries.
pub const INDEX_HEADER: [u8; 4] = [1, PC_RELATIVE | SIGNED_4, 0x03, 0x30 | SIGNED_4];

/// An address within a record.
#[derive(Debug, Clone, Copy)]
pub struct FramePointer {
    /// Its offset in .eh_frame.
    pub at: usize,
    /// 4 or 8 bytes.
    pub width: usize,
    /// From its own address to its target. Zero stands for no target.
    pub distance: i64,
    /// For a function's start, the offset of the FDE.
    pub starts_function_of: Option<usize>,
}

/// What a CIE says of its FDEs.
#[derive(Clone, Copy)]
struct Encodings {
    function: u8,
    handlers: u8,
}

impl Image {
    pub fn unwind(&self) -> Parsed<Option<Arc<Unwind>>> {
        self.unwind
            .get_or_init(|| Ok(self.read_unwind()?.map(Arc::new)))
            .clone()
    }

    fn read_unwind(&self) -> Parsed<Option<Unwind>> {
        let mut segments = self.segments.iter();
        let Some(segment) = segments.find(|s| s.p_type == elf::PT_GNU_EH_FRAME && s.p_filesz > 0)
        else {
            return self.unwind_by_section();
        };
        let header = self.extent(segment.p_vaddr, segment.p_filesz, ".eh_frame_hdr")?;
        let mut reader = Reader::new(self.read(header), 0);
        let encodings = reader.take::<4>()?;
        if encodings[..2] != INDEX_HEADER[..2] {
            return Err(Feature::UnwindEncoding.into());
        }
        let start = (header.address + 4).wrapping_add_signed(reader.signed(4)?);
        let mut index = Vec::new();
        if encodings == INDEX_HEADER {
            let count = reader.word()?;
            index.reserve((count as usize).min(reader.rest().len() / 8));
            for _ in 0..count {
                index.push(IndexEntry {
                    function: header.address.wrapping_add_signed(reader.signed(4)?),
                    record: header.address.wrapping_add_signed(reader.signed(4)?),
                });
            }
        }
        // gold writes the address 0 where a library has no records.
        let rest = self
            .rest_of_segment(start)
            .filter(|_| start != 0)
            .unwrap_or_default();
        let frames = if index.is_empty() {
            self.up_to_terminator(rest)?
        } else {
            self.up_to_last_of(&index, rest)?
        };
        if index.is_empty() {
            index = self.index_of(frames)?;
        }
        Ok(Some(Unwind {
            frames,
            header: Some(header),
            index,
        }))
    }

    /// After `--no-eh-frame-hdr`, only a debugger finds the tables.
    fn unwind_by_section(&self) -> Parsed<Option<Unwind>> {
        let mut sections = self.sections.iter();
        let Some(section) =
            sections.find(|s| self.section_name(s) == b".eh_frame" && s.sh_size > 0)
        else {
            return Ok(None);
        };
        let frames = self.extent(section.sh_addr, section.sh_size, ".eh_frame")?;
        let frames = self.up_to_terminator(frames)?;
        let index = self.index_of(frames)?;
        Ok(Some(Unwind {
            frames,
            header: None,
            index,
        }))
    }

    fn up_to_last_of(&self, index: &[IndexEntry], rest: Extent) -> Parsed<Extent> {
        let mut last = 0;
        for entry in index {
            let offset = entry.record.checked_sub(rest.address);
            last = last.max(offset.ok_or(Damage::Unwind)?);
        }
        let size = record_at(self.read(rest), last as usize)?.end as u64;
        Ok(Extent { size, ..rest })
    }

    /// A library that was linked without crtend.o has no terminator, but may have a section header.
    fn up_to_terminator(&self, mut rest: Extent) -> Parsed<Extent> {
        for section in &self.sections {
            if section.sh_addr == rest.address && self.section_name(section) == b".eh_frame" {
                rest.size = rest.size.min(section.sh_size);
            }
        }
        let bytes = self.read(rest);
        let mut end = 0;
        while end + 4 <= bytes.len() {
            let record = record_at(bytes, end)?;
            if record.is_empty() {
                break;
            }
            end = record.end;
        }
        Ok(Extent {
            size: end as u64,
            ..rest
        })
    }

    fn index_of(&self, frames: Extent) -> Parsed<Vec<IndexEntry>> {
        let mut index = Vec::new();
        frame_pointers(self.read(frames), |pointer| {
            if let Some(record) = pointer.starts_function_of
                && pointer.distance != 0
            {
                let place = frames.address + pointer.at as u64;
                index.push(IndexEntry {
                    function: place.wrapping_add_signed(pointer.distance),
                    record: frames.address + record as u64,
                });
            }
        })?;
        index.sort_unstable();
        Ok(index)
    }
}

/// Calls `visit` with each address in a run of records, in order.
pub fn frame_pointers(frames: &[u8], mut visit: impl FnMut(FramePointer)) -> Parsed<()> {
    let mut cies: HashMap<usize, Encodings> = HashMap::default();
    let mut start = 0;
    while start < frames.len() {
        let body = record_at(frames, start)?;
        if !body.is_empty() {
            let mut reader = Reader::new(&frames[..body.end], body.start);
            let back = reader.word()? as usize;
            if back == 0 {
                cies.insert(start, read_cie(&mut reader, &mut visit)?);
            } else {
                let cie = body.start.checked_sub(back).and_then(|at| cies.get(&at));
                let encodings = *cie.ok_or(Damage::Unwind)?;
                read_fde(&mut reader, start, encodings, &mut visit)?;
            }
        }
        start = body.end;
    }
    Ok(())
}

/// What follows the length of the record at `start`. A terminator has nothing.
fn record_at(frames: &[u8], start: usize) -> Parsed<Range<usize>> {
    let mut reader = Reader::new(frames, start);
    let length = reader.word()? as usize;
    if length > frames.len() - reader.at {
        return Err(Damage::Unwind.into());
    }
    Ok(reader.at..reader.at + length)
}

fn read_cie(reader: &mut Reader, visit: &mut impl FnMut(FramePointer)) -> Parsed<Encodings> {
    let [version] = reader.take()?;
    let augmentation = reader.string()?;
    // The factors for code and data, and the column of the return address.
    reader.skip_number()?;
    reader.skip_number()?;
    if version == 1 {
        reader.take::<1>()?;
    } else {
        reader.skip_number()?;
    }
    let mut encodings = Encodings {
        function: 0,
        handlers: OMITTED,
    };
    for letter in augmentation {
        match letter {
            b'z' => reader.skip_number()?,
            b'R' => [encodings.function] = reader.take()?,
            b'L' => [encodings.handlers] = reader.take()?,
            b'P' => {
                let [encoding] = reader.take()?;
                visit(reader.pointer(encoding)?);
            }
            // A signal frame, and aarch64's second key and tagged stack. They have no data.
            b'S' | b'B' | b'G' => {}
            _ => return Err(Feature::UnwindEncoding.into()),
        }
    }
    Ok(encodings)
}

fn read_fde(
    reader: &mut Reader,
    start: usize,
    encodings: Encodings,
    visit: &mut impl FnMut(FramePointer),
) -> Parsed<()> {
    let function = reader.pointer(encodings.function)?;
    visit(FramePointer {
        starts_function_of: Some(start),
        ..function
    });
    if encodings.handlers != OMITTED {
        // The function's length, and that of the augmentation.
        reader.signed(function.width)?;
        reader.skip_number()?;
        visit(reader.pointer(encodings.handlers)?);
    }
    Ok(())
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let Some(&bytes) = self.rest().first_chunk() else {
            return Err(Damage::Unwind.into());
        };
        self.at += N;
        Ok(bytes)
    }

    fn word(&mut self) -> Parsed<u32> {
        Ok(u32::from_le_bytes(self.take()?))
    }

    #[inline]
    fn signed(&mut self, width: usize) -> Parsed<i64> {
        if width == 4 {
            return Ok(i32::from_le_bytes(self.take()?).into());
        }
        Ok(i64::from_le_bytes(self.take()?))
    }

    /// Passes a LEB128 number.
    fn skip_number(&mut self) -> Parsed<()> {
        while self.take::<1>()?[0] & 0x80 != 0 {}
        Ok(())
    }

    fn string(&mut self) -> Parsed<&'a [u8]> {
        let rest = self.rest();
        let end = memchr::memchr(0, rest).ok_or(Damage::Unwind)?;
        self.at += end + 1;
        Ok(&rest[..end])
    }

    /// An absolute address would need a relocation, and is refused. Bit 7 says that the target
    /// holds the address, which makes no difference to moving it.
    #[inline]
    fn pointer(&mut self, encoding: u8) -> Parsed<FramePointer> {
        let width = match (encoding & 0x70, encoding & 0x0f) {
            (PC_RELATIVE, SIGNED_4) => 4,
            (PC_RELATIVE, 0x00 | 0x04 | 0x0c) => 8,
            _ => return Err(Feature::UnwindEncoding.into()),
        };
        let at = self.at;
        let distance = self.signed(width)?;
        Ok(FramePointer {
            at,
            width,
            distance,
            starts_function_of: None,
        })
    }
}
