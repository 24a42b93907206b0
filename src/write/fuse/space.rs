//! Handing out offsets and addresses, one loaded segment after another.

use object::elf::{self, ProgramFlags};
use object::write::elf::ProgramHeader;

use crate::elf::Extent;

const SMALLEST_PAGE: u64 = 4096;
const LARGEST_PADDING: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct Space {
    /// `take` adds to the last.
    pub loads: Vec<ProgramHeader>,
    alignment: u64,
    /// No later segment starts below this address.
    reserved: u64,
    /// Nor below this offset.
    skipped: u64,
}

impl Space {
    /// It starts with an empty, read-only segment.
    pub fn new(alignment: u64) -> Self {
        let first = segment(elf::PT_LOAD, elf::PF_R, Extent::default(), alignment);
        Self {
            loads: vec![first],
            alignment,
            reserved: 0,
            skipped: 0,
        }
    }

    fn last(&mut self) -> &mut ProgramHeader {
        let last = self.loads.len() - 1;
        &mut self.loads[last]
    }

    /// The length of the file so far.
    pub fn end(&self) -> u64 {
        let last = self.loads.last();
        last.map_or(0, |load| load.p_offset + load.p_filesz)
            .max(self.skipped)
    }

    /// Leaves the offsets and the addresses below this unused.
    pub fn skip_to(&mut self, place: u64) {
        self.skipped = place;
        self.reserve_up_to(place);
    }

    /// The first aligned address above everything.
    pub fn next_free(&self) -> u64 {
        let top = self
            .loads
            .last()
            .map_or(0, |load| load.p_vaddr + load.p_memsz);
        top.max(self.reserved).next_multiple_of(self.alignment)
    }

    pub fn reserve_up_to(&mut self, address: u64) {
        self.reserved = self.reserved.max(address);
    }

    /// Adds a segment at a given address, with `zeros` after its bytes. Returns its offset.
    pub fn add(&mut self, flags: ProgramFlags, address: u64, size: u64, zeros: u64) -> u64 {
        let mut offset = self.first_offset_for(address, self.end());
        // eu-elflint finds a bss's segment by its offset, and faults one that starts within an
        // earlier segment's zeros and ends beyond them.
        for load in &self.loads {
            let end = load.p_offset + load.p_memsz;
            let overhang = end.saturating_sub(offset + size);
            if overhang < zeros.min(LARGEST_PADDING) {
                offset = self.first_offset_for(address, offset + overhang);
            }
        }
        let extent = Extent {
            offset,
            address,
            size,
        };
        let load = segment(elf::PT_LOAD, flags, extent, self.alignment);
        self.loads.push(ProgramHeader {
            p_memsz: size + zeros,
            ..load
        });
        offset
    }

    fn first_offset_for(&self, address: u64, from: u64) -> u64 {
        from + address.wrapping_sub(from) % self.alignment
    }

    /// Starts a segment of our own. It shares no page of the file with the one before, so that no
    /// data becomes executable.
    pub fn begin(&mut self, flags: ProgramFlags, alignment: u64) {
        let offset = (self.end() + 1).next_multiple_of(alignment.max(SMALLEST_PAGE));
        self.add(flags, self.next_free() + offset % self.alignment, 0, 0);
    }

    /// Extends the last segment.
    pub fn take(&mut self, size: u64, alignment: u64) -> Extent {
        let load = self.last();
        let address = (load.p_vaddr + load.p_filesz).next_multiple_of(alignment);
        let within = address - load.p_vaddr;
        load.p_filesz = within + size;
        load.p_memsz = load.p_filesz;
        Extent {
            offset: load.p_offset + within,
            address,
            size,
        }
    }

    pub fn offset_of(&self, address: u64) -> Option<u64> {
        let mut loads = self.loads.iter();
        let load =
            loads.find(|load| (load.p_vaddr..load.p_vaddr + load.p_filesz).contains(&address))?;
        Some(load.p_offset + (address - load.p_vaddr))
    }
}

pub(super) fn segment(
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
    extent: Extent,
    p_align: u64,
) -> ProgramHeader {
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: extent.offset,
        p_vaddr: extent.address,
        p_paddr: extent.address,
        p_filesz: extent.size,
        p_memsz: extent.size,
        p_align,
    }
}
