//! .eh_frame and its index, for new code.

use std::ops::Range;

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, Register, constants};

use super::library::{Piece, Spots};

/// What holds at a function's first instruction.
pub struct Convention {
    pub return_address: Register,
    pub at_entry: Vec<CallFrameInstruction>,
}

pub struct Frame {
    pub code: Range<u64>,
    /// Each with the distance from the start of the code at which it takes effect.
    pub changes: Vec<(u32, CallFrameInstruction)>,
}

/// .eh_frame and .eh_frame_hdr. `frames` are in the order of their code.
pub fn unwind_tables(convention: &Convention, frames: &[Frame], spots: &Spots) -> [Vec<u8>; 2] {
    let relative = DwEhPe(constants::DW_EH_PE_pcrel.0 | constants::DW_EH_PE_sdata4.0);
    let encoding = Encoding {
        address_size: 8,
        format: Format::Dwarf32,
        version: 1,
    };
    let mut common = CommonInformationEntry::new(encoding, 1, -8, convention.return_address);
    common.fde_address_encoding = relative;
    for instruction in &convention.at_entry {
        common.add_instruction(instruction.clone());
    }
    let mut table = FrameTable::default();
    let common = table.add_cie(common);
    let start = spots.address(Piece::EhFrame);
    for frame in frames {
        // gimli takes the section to lie at 0.
        let address = Address::Constant(frame.code.start.wrapping_sub(start));
        let size = (frame.code.end - frame.code.start) as u32;
        let mut entry = FrameDescriptionEntry::new(address, size);
        for (offset, instruction) in &frame.changes {
            entry.add_instruction(*offset, instruction.clone());
        }
        table.add_fde(common, entry);
    }
    let mut section = EhFrame(EndianVec::new(LittleEndian));
    let written = table.write_eh_frame(&mut section);
    written.expect("our own frames can be encoded");
    let mut eh_frame = section.0.into_vec();

    let base = spots.address(Piece::EhFrameHdr);
    let from_index = constants::DW_EH_PE_datarel.0 | constants::DW_EH_PE_sdata4.0;
    let mut index = vec![1, relative.0, constants::DW_EH_PE_udata4.0, from_index];
    let mut words = vec![start.wrapping_sub(base + 4), frames.len() as u64];
    let after = |record: usize| {
        let length = eh_frame[record..].first_chunk().copied();
        record + 4 + u32::from_le_bytes(length.unwrap_or_default()) as usize
    };
    let mut record = 0;
    for frame in frames {
        record = after(record);
        words.extend([frame.code.start, start + record as u64].map(|at| at.wrapping_sub(base)));
    }
    index.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
    eh_frame.extend([0; 4]);
    [eh_frame, index]
}
