//! The debug sections that can be read from start to end by themselves.

use gimli::{Reader, constants as dw};

use super::mover::{Failure, Input, Kind, Moved, Mover};
use crate::write::fuse::DwarfCause;

/// Adjusts one table of a section. It gets what follows the length, and the size of an offset.
type Adjust = fn(&mut Mover, Kind, Input, u8) -> Moved;

const SECTIONS: [(Kind, Adjust); 9] = [
    (Kind::Line, lines),
    (Kind::Aranges, address_ranges),
    (Kind::StrOffsets, string_offsets),
    (Kind::Frame, frame),
    (Kind::Names, names),
    (Kind::PubNames, public_names),
    (Kind::PubTypes, public_names),
    (Kind::GnuPubNames, public_names),
    (Kind::GnuPubTypes, public_names),
];

pub(super) fn adjust(mover: &mut Mover) -> Result<(), Failure> {
    for (kind, adjust) in SECTIONS {
        each_table(mover, kind, adjust).map_err(|cause| Failure(kind, cause))?;
    }
    macros(mover).map_err(|cause| Failure(Kind::Macro, cause))
}

fn each_table(mover: &mut Mover, kind: Kind, adjust: Adjust) -> Moved {
    let mut input = mover.section(kind);
    while !input.is_empty() {
        let (length, format) = input.read_initial_length()?;
        if length > 0 {
            adjust(mover, kind, input.split(length)?, format.word_size())?;
        }
    }
    Ok(())
}

fn lines(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    let version = input.read_u16()?;
    if version >= 5 {
        input.skip(2)?;
    }
    let length = input.read_address(width)?;
    let mut header = input.split(length as usize)?;
    header.skip(if version >= 4 { 5 } else { 4 })?;
    let standard = header.read_u8()?.saturating_sub(1);
    let operands = header.split(standard.into())?;
    if version >= 5 {
        // The folders, then the files.
        paths(mover, &mut header, width)?;
        paths(mover, &mut header, width)?;
    }
    while !input.is_empty() {
        match input.read_u8()? {
            0 => {
                let length = input.read_uleb128()?;
                let mut extended = input.split(length as usize)?;
                if extended.read_u8() == Ok(dw::DW_LNE_set_address.0) {
                    mover.address(kind, &mut extended)?;
                }
            }
            opcode if opcode > standard => {}
            opcode if opcode == dw::DW_LNS_fixed_advance_pc.0 => input.skip(2)?,
            opcode => skip_numbers(&mut input, operands[usize::from(opcode) - 1])?,
        }
    }
    Ok(())
}

fn skip_numbers(input: &mut Input, count: u8) -> Moved {
    Ok((0..count).try_for_each(|_| input.skip_leb128())?)
}

fn paths(mover: &mut Mover, input: &mut Input, width: u8) -> Moved {
    let mut forms = Vec::new();
    for _ in 0..input.read_u8()? {
        input.skip_leb128()?;
        forms.push(dw::DwForm(input.read_uleb128_u16()?));
    }
    let count = input.read_uleb128()?;
    for &form in forms
        .iter()
        .cycle()
        .take((count as usize).saturating_mul(forms.len()))
    {
        match form {
            dw::DW_FORM_line_strp => mover.offset(Kind::Line, input, width, Kind::LineStr)?,
            dw::DW_FORM_strp => mover.offset(Kind::Line, input, width, Kind::Str)?,
            dw::DW_FORM_strp_sup | dw::DW_FORM_GNU_strp_alt => input.skip(width.into())?,
            dw::DW_FORM_string => _ = input.read_null_terminated_slice()?,
            dw::DW_FORM_udata | dw::DW_FORM_strx => input.skip_leb128()?,
            dw::DW_FORM_data1 | dw::DW_FORM_strx1 => input.skip(1)?,
            dw::DW_FORM_data2 | dw::DW_FORM_strx2 => input.skip(2)?,
            dw::DW_FORM_data4 | dw::DW_FORM_strx4 => input.skip(4)?,
            dw::DW_FORM_data8 => input.skip(8)?,
            dw::DW_FORM_data16 => input.skip(16)?,
            dw::DW_FORM_block => {
                let length = input.read_uleb128()?;
                input.skip(length as usize)?;
            }
            _ => return Err(DwarfCause::Unknown),
        }
    }
    Ok(())
}

fn address_ranges(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    input.skip(2)?;
    mover.offset(kind, &mut input, width, Kind::Info)?;
    if input.read_u16()? != 8 {
        return Err(DwarfCause::Unknown);
    }
    // The header is padded to 16 or 32 bytes.
    input.skip(width.into())?;
    while input.len() >= 16 {
        mover.address(kind, &mut input)?;
        input.skip(8)?;
    }
    Ok(())
}

fn string_offsets(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    input.skip(4)?;
    while !input.is_empty() {
        mover.offset(kind, &mut input, width, Kind::Str)?;
    }
    Ok(())
}

fn frame(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    let is_common = input.iter().take(width.into()).all(|&byte| byte == 0xff);
    if !is_common {
        mover.offset(kind, &mut input, width, kind)?;
        mover.address(kind, &mut input)?;
    }
    Ok(())
}

fn public_names(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    input.skip(2)?;
    mover.offset(kind, &mut input, width, Kind::Info)
}

fn names(mover: &mut Mover, kind: Kind, mut input: Input, width: u8) -> Moved {
    input.skip(4)?;
    let mut counts = [0; 7];
    for count in &mut counts {
        *count = input.read_u32()? as usize;
    }
    let [units, types, foreign_types, buckets, names, _, augmentation] = counts;
    input.skip(augmentation.next_multiple_of(4))?;
    for _ in 0..units + types {
        mover.offset(kind, &mut input, width, Kind::Info)?;
    }
    let hashes = if buckets > 0 { names } else { 0 };
    input.skip(8 * foreign_types + 4 * (buckets + hashes))?;
    (0..names).try_for_each(|_| mover.offset(kind, &mut input, width, Kind::Str))
}

fn macros(mover: &mut Mover) -> Moved {
    let kind = Kind::Macro;
    let input = &mut mover.section(kind);
    while !input.is_empty() {
        input.skip(2)?;
        let flags = input.read_u8()?;
        let width = if flags & 1 == 0 { 4 } else { 8 };
        if flags & 2 != 0 {
            mover.offset(kind, input, width, Kind::Line)?;
        }
        // A vendor's own operations.
        if flags & 4 != 0 {
            return Err(DwarfCause::Unknown);
        }
        loop {
            match dw::DwMacro(input.read_u8()?) {
                dw::DwMacro(0) => break,
                dw::DW_MACRO_define | dw::DW_MACRO_undef => {
                    input.skip_leb128()?;
                    input.read_null_terminated_slice()?;
                }
                dw::DW_MACRO_define_strp | dw::DW_MACRO_undef_strp => {
                    input.skip_leb128()?;
                    mover.offset(kind, input, width, Kind::Str)?;
                }
                dw::DW_MACRO_define_sup | dw::DW_MACRO_undef_sup => {
                    input.skip_leb128()?;
                    input.skip(width.into())?;
                }
                dw::DW_MACRO_start_file | dw::DW_MACRO_define_strx | dw::DW_MACRO_undef_strx => {
                    skip_numbers(input, 2)?;
                }
                dw::DW_MACRO_end_file => {}
                dw::DW_MACRO_import => mover.offset(kind, input, width, kind)?,
                dw::DW_MACRO_import_sup => input.skip(width.into())?,
                _ => return Err(DwarfCause::Unknown),
            }
        }
    }
    Ok(())
}
