//! What the ELF header and the program headers say of any linked file, even one that is no `Image`: a static program,
//! a debug file, or one for an unknown machine.

use object::Endianness;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};

use super::{Damage, OtherElf, Parsed, Unreadable, sniff, string_at};

pub struct Headers {
    pub os_abi: u8,
    pub e_machine: elf::Machine,
    /// A library, or a position-independent program.
    pub is_shared_object: bool,
    pub interpreter: Option<Vec<u8>>,
    pub stack: Option<StackHeader>,
}

#[derive(Clone, Copy)]
pub struct StackHeader {
    pub is_executable: bool,
    /// The offset of the byte that holds PF_X.
    pub flags_at: u64,
}

impl Headers {
    /// The offset of EI_OSABI.
    pub const OS_ABI_AT: u64 = 7;

    pub fn parse(bytes: &[u8]) -> Parsed<Self> {
        match bytes {
            [0x7f, b'E', b'L', b'F', 2, ..] => Self::parse_as::<FileHeader64<Endianness>>(bytes),
            [0x7f, b'E', b'L', b'F', _, ..] => Self::parse_as::<FileHeader32<Endianness>>(bytes),
            other => Err(sniff::not_elf(other)),
        }
    }

    fn parse_as<Elf: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Parsed<Self> {
        let header = Elf::parse(bytes).map_err(Damage::Header)?;
        let endian = header.endian().map_err(Damage::Header)?;
        match header.e_type(endian) {
            elf::ET_DYN | elf::ET_EXEC => {}
            elf::ET_REL => return Err(Unreadable::NotDynamic(OtherElf::Object)),
            elf::ET_CORE => return Err(Unreadable::NotDynamic(OtherElf::CoreDump)),
            _ => return Err(Unreadable::NotDynamic(OtherElf::Unknown)),
        }
        let mut headers = Self {
            os_abi: header.e_ident().os_abi.0,
            e_machine: header.e_machine(endian),
            is_shared_object: header.e_type(endian) == elf::ET_DYN,
            interpreter: None,
            stack: None,
        };
        let field = if header.is_class_64() { 4 } else { 24 };
        let low_byte = if header.is_big_endian() { 3 } else { 0 };
        let mut start: u64 = header.e_phoff(endian).into();
        for segment in header
            .program_headers(endian, bytes)
            .map_err(Damage::Header)?
        {
            if segment.p_type(endian) == elf::PT_INTERP {
                let content = segment.data(endian, bytes).unwrap_or_default();
                headers.interpreter = Some(string_at(content, 0).unwrap_or(content).to_vec());
            } else if segment.p_type(endian) == elf::PT_GNU_STACK {
                headers.stack = Some(StackHeader {
                    is_executable: segment.p_flags(endian).contains(elf::PF_X),
                    flags_at: start + field + low_byte,
                });
            }
            start += size_of::<Elf::ProgramHeader>() as u64;
        }
        Ok(headers)
    }
}
