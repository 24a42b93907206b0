//! From a file's bytes to an `Image`. Whatever the headers describe is known to lie within the file
//! afterwards.

use std::sync::{Arc, OnceLock};

use object::elf::{self, DynamicTag};
use object::read::elf::{Dyn, FileHeader};
use object::write::elf::{self as model, Encoder, FileHeaderLayout, ProgramHeader, SectionHeader};
use object::{Endian, Endianness};

use super::image::occupies_file;
use super::problem::{Damage, Limit, OtherElf, Region, past_limit};
use super::values::HashTables;
use super::{Image, Linkage, Machine, Mapped, Parsed, Table, Unreadable, malformed, sniff};
use crate::limits;

/// Sums of an address and a size stay far from overflowing.
const ADDRESS_SPACE: u64 = 1 << 62;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sections {
    /// Those that are wrong are put right.
    Mend,
    AsTheyAre,
    Ignore,
}

/// The ELF header of either width, and the file that it describes.
struct Headers<'a, Elf> {
    raw: &'a Elf,
    endian: Endianness,
    data: &'a [u8],
}

impl Image {
    pub fn parse(file: Arc<Mapped>) -> Parsed<Self> {
        Self::parse_with(&file, Sections::Mend)
    }

    /// For our own output, in which no header may be wrong.
    pub fn parse_as_written(file: Arc<Mapped>) -> Parsed<Self> {
        Self::parse_with(&file, Sections::AsTheyAre)
    }

    /// No loader reads section headers, so a dependency whose headers `sstrip` cut off still loads.
    pub fn parse_as_loaded(file: Arc<Mapped>) -> Parsed<Self> {
        Self::parse_with(&file, Sections::Mend)
            .or_else(|_| Self::parse_with(&file, Sections::Ignore))
    }

    fn parse_with(file: &Arc<Mapped>, sections: Sections) -> Parsed<Self> {
        let mut image = match file.bytes() {
            [0x7f, b'E', b'L', b'F', 2, ..] => {
                read_headers::<elf::FileHeader64<Endianness>>(file, sections)?
            }
            [0x7f, b'E', b'L', b'F', _, ..] => {
                read_headers::<elf::FileHeader32<Endianness>>(file, sections)?
            }
            other => return Err(sniff::not_elf(other)),
        };
        if sections != Sections::AsTheyAre {
            image.mend_bounds();
        }
        let strings = image.tag(elf::DT_STRSZ).unwrap_or(0);
        image.locate(Table::Strings, strings)?;
        if strings > 1 << 31 {
            return Err(past_limit(Limit::AllNameBytes, 1 << 31));
        }
        image.relocations = image.find_relocations()?;
        image.locate_symbols()?;
        image.read_linkage()?;
        if sections == Sections::Mend {
            image.mend_sections();
        }
        Ok(image)
    }
}

fn read_headers<Elf: FileHeader<Endian = Endianness>>(
    file: &Arc<Mapped>,
    sections: Sections,
) -> Parsed<Image> {
    let data = file.bytes();
    let Some(header_bytes) = data.get(..size_of::<Elf>()) else {
        return Err(Unreadable::Truncated(Region::ElfHeader));
    };
    let mut header_bytes = header_bytes.to_vec();
    if sections == Sections::Ignore {
        // e_shoff follows e_entry and e_phoff; e_shnum and e_shstrndx end the header.
        let word = size_of::<Elf::Word>();
        header_bytes[24 + 2 * word..24 + 3 * word].fill(0);
        header_bytes[size_of::<Elf>() - 4..].fill(0);
    }
    let raw = Elf::parse(&header_bytes[..]).map_err(Damage::Header)?;
    let endian = raw.endian().map_err(Damage::Header)?;
    let header = model::FileHeader::from_raw(endian, raw);
    let machine = machine_of(&header, raw.is_class_64(), endian)?;
    let headers = Headers { raw, endian, data };

    let segments = headers.segments()?;
    let Some(dynamic) = segments
        .iter()
        .find(|segment| segment.p_type == elf::PT_DYNAMIC)
        .cloned()
    else {
        return Err(Unreadable::NotDynamic(OtherElf::StaticallyLinked));
    };
    // A debug file's segments lead out of it, which is no damage.
    let is_strict = sections == Sections::AsTheyAre;
    let sections = headers.sections();
    if is_debug_file(&dynamic, sections.as_deref().unwrap_or_default()) {
        return Err(Unreadable::NotDynamic(OtherElf::DebugFile));
    }
    headers.check_segments(&segments, is_strict)?;
    let sections = sections?;
    for section in sections
        .iter()
        .filter(|section| is_strict && occupies_file(section))
    {
        headers.check_within(section.sh_offset, section.sh_size, Region::Sections)?;
    }

    let mut image = Image {
        file: Arc::clone(file),
        machine,
        encoder: Encoder::new(endian, machine.is_64, machine.e_machine),
        header,
        header_layout: FileHeaderLayout::from_raw(endian, raw, data).map_err(Damage::Header)?,
        segments,
        sections,
        dynamic: Vec::new(),
        linkage: Linkage::default(),
        linkage_strings: Vec::new(),
        relocations: Vec::new(),
        tables: Default::default(),
        hashes: HashTables::default(),
        name_order: OnceLock::new(),
        narrowed: OnceLock::new(),
        imports: OnceLock::new(),
        loader_imports: OnceLock::new(),
        unwind: OnceLock::new(),
        references: OnceLock::new(),
        versions: OnceLock::new(),
    };
    if !is_strict {
        image.mend_load_of(&dynamic);
    }
    let extent = image.extent(dynamic.p_vaddr, dynamic.p_filesz, Table::Dynamic.name())?;
    image.dynamic = headers.dynamic_entries(image.read(extent))?;
    image.tables[Table::Dynamic as usize] = Some(extent);
    Ok(image)
}

impl<Elf: FileHeader<Endian = Endianness>> Headers<'_, Elf> {
    fn check_within(&self, offset: u64, size: u64, region: Region) -> Parsed<()> {
        match offset.checked_add(size) {
            Some(end) if size == 0 || end <= self.data.len() as u64 => Ok(()),
            _ => Err(Unreadable::Truncated(region)),
        }
    }

    fn segments(&self) -> Parsed<Vec<ProgramHeader>> {
        let Self { raw, endian, data } = *self;
        let size = u64::from(raw.e_phnum(endian)) * u64::from(raw.e_phentsize(endian));
        self.check_within(raw.e_phoff(endian).into(), size, Region::ProgramHeaders)?;
        let segments = raw.program_headers(endian, data).map_err(Damage::Header)?;
        if segments.len() > limits::HEADER_ENTRIES {
            return Err(past_limit(Limit::ProgramHeaders, limits::HEADER_ENTRIES));
        }
        Ok(segments
            .iter()
            .map(|raw| ProgramHeader::from_raw(endian, raw))
            .collect())
    }

    fn check_segments(&self, segments: &[ProgramHeader], is_strict: bool) -> Parsed<()> {
        for segment in segments {
            let is_read = matches!(
                segment.p_type,
                elf::PT_LOAD | elf::PT_DYNAMIC | elf::PT_INTERP
            );
            if is_read || is_strict && segment.p_type != elf::PT_GNU_RELRO {
                self.check_within(segment.p_offset, segment.p_filesz, Region::Segments)?;
            }
            if segment
                .p_vaddr
                .saturating_add(segment.p_memsz.max(segment.p_filesz))
                > ADDRESS_SPACE
            {
                return malformed(Damage::SegmentOutsideAddressSpace);
            }
        }
        Ok(())
    }

    fn sections(&self) -> Parsed<Vec<SectionHeader>> {
        let Self { raw, endian, data } = *self;
        let size = u64::from(raw.e_shnum(endian)) * u64::from(raw.e_shentsize(endian));
        self.check_within(raw.e_shoff(endian).into(), size, Region::SectionHeaders)?;
        let sections = raw.section_headers(endian, data).map_err(Damage::Header)?;
        Ok(sections
            .iter()
            .map(|raw| SectionHeader::from_raw(endian, raw))
            .collect())
    }

    /// Up to DT_NULL.
    fn dynamic_entries(&self, mut table: &[u8]) -> Parsed<Vec<(DynamicTag, u64)>> {
        let mut entries = Vec::new();
        while let Ok((entry, rest)) = object::from_bytes::<Elf::Dyn>(table)
            && entry.d_tag(self.endian) != elf::DT_NULL
        {
            if entries.len() == limits::HEADER_ENTRIES {
                return Err(past_limit(Limit::DynamicEntries, limits::HEADER_ENTRIES));
            }
            entries.push((entry.d_tag(self.endian), entry.d_val(self.endian).into()));
            table = rest;
        }
        Ok(entries)
    }
}

/// `objcopy --only-keep-debug` keeps the headers, and turns .dynamic into bss.
fn is_debug_file(dynamic: &ProgramHeader, sections: &[SectionHeader]) -> bool {
    let is_hollow = sections
        .iter()
        .any(|section| section.sh_type == elf::SHT_NOBITS && section.sh_addr == dynamic.p_vaddr);
    let is_real = sections
        .iter()
        .any(|section| section.sh_type == elf::SHT_DYNAMIC);
    dynamic.p_filesz == 0 || is_hollow && !is_real
}

fn machine_of(
    header: &model::FileHeader,
    is_64: bool,
    endian: Endianness,
) -> Parsed<&'static Machine> {
    let other = match (header.e_machine, header.e_type) {
        (elf::EM_AMDGPU | elf::EM_CUDA, _) => OtherElf::GpuCode,
        (_, elf::ET_REL) => OtherElf::Object,
        (_, elf::ET_CORE) => OtherElf::CoreDump,
        (e_machine, elf::ET_DYN | elf::ET_EXEC) => {
            let machine = Machine::find(e_machine, is_64, endian.is_big_endian());
            return machine.ok_or_else(|| unknown_machine(e_machine, is_64, endian));
        }
        _ => OtherElf::Unknown,
    };
    Err(Unreadable::NotDynamic(other))
}

fn unknown_machine(e_machine: elf::Machine, is_64: bool, endian: Endianness) -> Unreadable {
    let bits = if is_64 { 64 } else { 32 };
    let order = if endian.is_big_endian() {
        "big"
    } else {
        "little"
    };
    let name = format!("{e_machine:?}");
    Unreadable::Machine(format!(
        "{} ({bits}-bit, {order}-endian)",
        name.trim_start_matches("EM_")
    ))
}
