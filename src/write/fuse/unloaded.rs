//! The sections that only tools read. They follow the last segment.
//!
//! Debug information and known notes are moved to the new addresses. Any other section is copied as
//! it is, unless it seems to hold an address of its part: that would be wrong now, so the fusion is
//! refused. Notes and lists of strings are joined by name, since tools read the first alone.

use std::io::Write;

use indexmap::IndexMap;
use object::elf;
use object::write::elf::SectionHeader;
use rayon::prelude::*;

use super::obstacle::refuse;
use super::sections::{self, GDB_SCRIPTS, Sections};
use super::{Contents, Layout, Obstacle, dwarf, probes};
use crate::edit::PartId;
use crate::elf::{Compression, Image};
use crate::error::Result;
use crate::text::show;
use crate::write::Transfer;

/// The starts of the names of sections whose formats have no addresses: bitcode, types, and
/// records of the build.
const WITHOUT_ADDRESSES: [&str; 10] = [
    ".llvmbc",
    ".llvm.lto",
    ".llvm.offloading",
    "__llvm_cov",
    ".gnu.lto_",
    ".gnu.warning",
    ".rustc",
    ".dep-v0",
    ".BTF",
    ".ctf",
];
/// What describes the processor that the file is for. The user's speaks for all.
const ATTRIBUTES: [u32; 2] = [0x6fff_fff5, 0x7000_0003];

pub(super) fn append(
    layout: &Layout,
    sections: &mut Sections,
    contents: &mut Contents,
) -> Result<()> {
    let mut joined: IndexMap<&[u8], (SectionHeader, Vec<u8>)> = IndexMap::new();
    for (id, part) in layout.fusion.parts.iter_enumerated() {
        let image = &*part.image;
        if !image.sections.is_empty() && image.slice(image.trailer()).iter().any(|&byte| byte != 0)
        {
            return Err(refuse(part, Obstacle::Trailer));
        }
        for old in image
            .sections
            .iter()
            .filter(|old| is_carried(image, id, old))
        {
            let name = image.section_name(old);
            let header = SectionHeader {
                sh_flags: old.sh_flags & (elf::SHF_MERGE | elf::SHF_STRINGS | elf::SHF_COMPRESSED),
                sh_link: 0,
                sh_info: 0,
                sh_addr: 0,
                sh_addralign: old.sh_addralign.min(4096).next_power_of_two(),
                ..old.clone()
            };
            if let Some(bytes) = joinable(layout, id, old)? {
                let all = &mut joined.entry(name).or_insert((header, Vec::new())).1;
                if old.sh_type == elf::SHT_NOTE {
                    all.resize(all.len().next_multiple_of(4), 0);
                }
                all.extend(bytes);
                continue;
            }
            let from = Image::section_range(old);
            let to = add(sections, contents, name, header, from.end - from.start);
            contents.transfers.push(Transfer { part: id, from, to });
        }
        if sections.headers.len() + joined.len() > sections::MOST_SECTIONS {
            return Err(refuse(part, Obstacle::TooManySections));
        }
    }
    for (name, (header, bytes)) in joined {
        let offset = add(sections, contents, name, header, bytes.len() as u64);
        contents.writes.push((offset, bytes));
    }

    let merged = dwarf::merge(layout)?;
    contents.left_out = merged.left_out;
    let encoded: Vec<_> = merged.sections.into_par_iter().map(encode).collect();
    for (name, header, bytes) in encoded {
        let offset = add(
            sections,
            contents,
            name.as_bytes(),
            header,
            bytes.len() as u64,
        );
        contents.writes.push((offset, bytes));
    }
    Ok(())
}

/// Returns its offset.
fn add(
    sections: &mut Sections,
    contents: &mut Contents,
    name: &[u8],
    header: SectionHeader,
    sh_size: u64,
) -> u64 {
    let sh_offset = contents.len.next_multiple_of(header.sh_addralign);
    sections.add(
        name,
        SectionHeader {
            sh_offset,
            sh_size,
            ..header
        },
    );
    contents.len = sh_offset + sh_size;
    sh_offset
}

/// All but those that other modules make anew. The note of parts stands for .gnu_debuglink.
fn is_carried(image: &Image, part: PartId, section: &SectionHeader) -> bool {
    let name = image.plain_section_name(section);
    let is_remade = matches!(section.sh_type, elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX)
        || section.sh_type == elf::SHT_STRTAB && *name != *b".stabstr"
        || matches!(&*name, b".gnu_debuglink" | b".gnu_debugdata")
        || ATTRIBUTES.contains(&section.sh_type.0) && part != PartId::USER
        || dwarf::covers(&name);
    let is_loaded = section.sh_flags.contains(elf::SHF_ALLOC) && *name != *GDB_SCRIPTS;
    !is_remade && !is_loaded && !Image::section_range(section).is_empty()
}

/// Its new bytes, if it is to be joined with its namesakes.
fn joinable(layout: &Layout, id: PartId, section: &SectionHeader) -> Result<Option<Vec<u8>>> {
    let part = &layout.fusion.parts[id];
    let image = &*part.image;
    let name = image.section_name(section);
    let stale = || refuse(part, Obstacle::Addresses(show(name)));
    let unreadable = || refuse(part, Obstacle::Unreadable(show(name)));
    let bytes = image.contents(section).ok_or_else(unreadable)?;
    let is_plain = image.compression(section).is_none();
    if section.sh_type == elf::SHT_NOTE && is_plain {
        let moved = probes::moved(layout, id, section, |content| holds_address(image, content));
        return moved.map(Some).ok_or_else(stale);
    }
    if section.sh_flags.contains(elf::SHF_STRINGS) || matches!(name, b".comment" | GDB_SCRIPTS) {
        return Ok(is_plain.then(|| bytes.into_owned()));
    }
    let is_known = WITHOUT_ADDRESSES
        .iter()
        .any(|start| name.starts_with(start.as_bytes()));
    // One that is tied to another, as .rela.text and .llvm_bb_addr_map are, describes that one's bytes.
    if !is_known && (section.sh_link != 0 || holds_address(image, &bytes)) {
        return Err(stale());
    }
    Ok(None)
}

/// Whether any eight bytes are an address within the part's code or data.
fn holds_address(image: &Image, bytes: &[u8]) -> bool {
    let is_content = |section: &&SectionHeader| {
        section.sh_flags.contains(elf::SHF_ALLOC)
            && matches!(section.sh_type, elf::SHT_PROGBITS | elf::SHT_NOBITS)
    };
    let targets: Vec<_> = image.sections.iter().filter(is_content).collect();
    let words = bytes.windows(8).filter_map(|word| word.first_chunk());
    let mut small = words
        .map(|word| u64::from_le_bytes(*word))
        .filter(|&word| word > 0 && word >> 32 == 0);
    small.any(|word| {
        targets
            .iter()
            .any(|target| word.wrapping_sub(target.sh_addr) < target.sh_size)
    })
}

fn encode(section: dwarf::Section) -> (&'static str, SectionHeader, Vec<u8>) {
    let mut header = SectionHeader {
        sh_type: elf::SHT_PROGBITS,
        sh_addralign: 1,
        ..SectionHeader::default()
    };
    if section.is_strings {
        header.sh_flags = elf::SHF_MERGE | elf::SHF_STRINGS;
        header.sh_entsize = 1;
    }
    let compressed = section
        .compression
        .and_then(|method| compress(method, &section.bytes).ok());
    if compressed.is_some() {
        header.sh_flags |= elf::SHF_COMPRESSED;
        header.sh_addralign = 8;
    }
    (section.name, header, compressed.unwrap_or(section.bytes))
}

fn compress(method: Compression, bytes: &[u8]) -> std::io::Result<Vec<u8>> {
    let header = |kind: u64| [kind, bytes.len() as u64, 1].map(u64::to_le_bytes).concat();
    match method {
        Compression::Zlib => {
            let mut encoder =
                flate2::write::ZlibEncoder::new(header(1), flate2::Compression::new(3));
            encoder.write_all(bytes)?;
            encoder.finish()
        }
        Compression::Zstd => {
            let mut stream = header(2);
            zstd::stream::copy_encode(bytes, &mut stream, 0)?;
            Ok(stream)
        }
    }
}
