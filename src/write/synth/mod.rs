//! A small shared library, from nothing.
//!
//! Code and tables hold addresses, and addresses follow from sizes. No size depends on an address, so the library is
//! described twice: once to measure it, and once with its addresses.
//!
//! There are three segments: read-only, code and writable. They follow each other in the file with no padding, and
//! each lies one page further on in memory. .bss starts a page, so all before it can be made read-only.

mod library;
mod tables;
mod unwind;

use object::elf;
use object::write::elf::{FileHeaderLayout, ProgramHeader, SectionHeader};
use sha2::{Digest, Sha256};

use library::Spot;
pub use library::{Built, Export, GotWord, Library, Note, Piece, Spots};
pub use unwind::{Convention, Frame, unwind_tables};

const BUILD_ID_SIZE: usize = 20;

pub fn build<'a>(describe: impl Fn(&Spots) -> Library<'a>) -> Built {
    let measured = with_build_id(describe(&Spots::default()));
    let spots = place(&measured, &pieces(&measured, &Spots::default()));
    let library = with_build_id(describe(&spots));
    let pieces = pieces(&library, &spots);
    debug_assert!(place(&library, &pieces) == spots);

    let segments = segments(&library, &spots);
    let mut bytes = Vec::new();
    for (piece, content) in &pieces {
        bytes.resize(spots.of(*piece).offset as usize, 0);
        bytes.extend(content);
    }
    let e_shoff = add_section_headers(&library, &spots, &mut bytes);
    let layout = FileHeaderLayout {
        e_phoff: library.encoder.file_header_size(),
        segment_num: segments.len() as u32,
        e_shoff,
        section_num: spots.0.len() as u32 + 2,
        shstrtab_index: spots.0.len() as u32 + 1,
    };
    let mut headers = Vec::new();
    let written = (library.encoder).file_header(&mut headers, &library.header, &layout);
    written.expect("there are few headers");
    for segment in &segments {
        library.encoder.program_header(&mut headers, segment);
    }
    bytes[..headers.len()].copy_from_slice(&headers);

    let id = spots.of(Piece::Note(library.notes.len() - 1));
    let end = (id.offset + id.size) as usize;
    let digest = Sha256::digest(&bytes);
    bytes[end - BUILD_ID_SIZE..end].copy_from_slice(&digest[..BUILD_ID_SIZE]);
    Built {
        bytes,
        spots,
        segments,
    }
}

fn with_build_id(mut library: Library) -> Library {
    library.notes.push(Note {
        section: ".note.gnu.build-id",
        owner: b"GNU",
        kind: elf::NT_GNU_BUILD_ID,
        content: vec![0; BUILD_ID_SIZE],
    });
    library
}

fn pieces(library: &Library, spots: &Spots) -> Vec<(Piece, Vec<u8>)> {
    let notes = library.notes.iter().enumerate();
    let mut pieces: Vec<_> = notes
        .map(|(n, note)| (Piece::Note(n), note.encode(library.encoder)))
        .collect();
    let mut tables = tables::encode(library, spots);
    let dynamic = tables.pop();
    pieces.extend(tables);
    pieces.extend([
        (Piece::Rodata, library.rodata.clone()),
        (Piece::EhFrameHdr, library.eh_frame_hdr.clone()),
        (Piece::EhFrame, library.eh_frame.clone()),
        (Piece::Text, library.text.clone()),
    ]);
    pieces.extend(dynamic);
    pieces.push((Piece::Got, vec![0; 8 * library.got.len()]));
    pieces.retain(|(_, content)| !content.is_empty());
    pieces
}

fn place(library: &Library, pieces: &[(Piece, Vec<u8>)]) -> Spots {
    let mut spots = Spots::default();
    let headers = segments(library, &spots).len() as u64 * library.encoder.program_header_size();
    let mut offset = library.encoder.file_header_size() + headers;
    let mut shift = 0;
    for (piece, content) in pieces {
        if matches!(piece, Piece::Text | Piece::Dynamic) {
            shift += library.page;
        }
        offset = offset.next_multiple_of(section(library, *piece, &spots).1.sh_addralign);
        let spot = Spot {
            index: spots.0.len() as u32 + 1,
            offset,
            address: offset + shift,
            size: content.len() as u64,
        };
        spots.0.push((*piece, spot));
        offset += spot.size;
    }
    if library.bss_size > 0 {
        let spot = Spot {
            index: spots.0.len() as u32 + 1,
            offset,
            address: (offset + shift).next_multiple_of(library.page),
            size: library.bss_size,
        };
        spots.0.push((Piece::Bss, spot));
    }
    spots
}

fn segments(library: &Library, spots: &Spots) -> Vec<ProgramHeader> {
    let span = |p_type, p_flags, first: Spot, last: Spot, p_align| ProgramHeader {
        p_type,
        p_flags,
        p_offset: first.offset,
        p_vaddr: first.address,
        p_paddr: first.address,
        p_filesz: last.offset + last.size - first.offset,
        p_memsz: last.offset + last.size - first.offset,
        p_align,
    };
    let one = |p_type, p_flags, piece, align| {
        span(p_type, p_flags, spots.of(piece), spots.of(piece), align)
    };
    let (read, write, page) = (elf::PF_R, elf::PF_R | elf::PF_W, library.page);
    let nowhere = Spot::default();
    let [dynamic, got, bss] = [Piece::Dynamic, Piece::Got, Piece::Bss].map(|piece| spots.of(piece));
    let mut data = span(elf::PT_LOAD, write, dynamic, got, page);
    if bss.size > 0 {
        data.p_memsz = bss.address + bss.size - dynamic.address;
    }
    let mut segments = vec![
        span(elf::PT_LOAD, read, nowhere, spots.of(Piece::EhFrame), page),
        one(elf::PT_LOAD, read | elf::PF_X, Piece::Text, page),
        data,
        one(elf::PT_DYNAMIC, write, Piece::Dynamic, 8),
    ];
    for (position, note) in library.notes.iter().enumerate() {
        let piece = Piece::Note(position);
        let align = section(library, piece, spots).1.sh_addralign;
        segments.push(one(elf::PT_NOTE, read, piece, align));
        if note.is_property() {
            segments.push(one(elf::PT_GNU_PROPERTY, read, piece, align));
        }
    }
    if library.tls_size > 0 {
        let mut tls = one(elf::PT_TLS, read, Piece::Got, 8);
        (tls.p_filesz, tls.p_memsz) = (0, library.tls_size);
        segments.push(tls);
    }
    segments.push(one(elf::PT_GNU_EH_FRAME, read, Piece::EhFrameHdr, 4));
    let stack = match library.has_executable_stack {
        true => write | elf::PF_X,
        false => write,
    };
    segments.push(span(elf::PT_GNU_STACK, stack, nowhere, nowhere, 16));
    if library.spare_entries == 0 {
        let mut relro = span(elf::PT_GNU_RELRO, read, dynamic, got, 1);
        relro.p_memsz = (got.address + got.size).next_multiple_of(page) - dynamic.address;
        segments.push(relro);
    }
    segments
}

/// A piece's name, and its header but for its place.
fn section(library: &Library, piece: Piece, spots: &Spots) -> (&'static str, SectionHeader) {
    let encoder = library.encoder;
    let [symbols, strings] = [Piece::Symbols, Piece::Strings].map(|table| spots.of(table).index);
    let plain = |sh_type, sh_flags, sh_addralign| SectionHeader {
        sh_type,
        sh_flags,
        sh_addralign,
        ..SectionHeader::default()
    };
    let (read, bits) = (elf::SHF_ALLOC, elf::SHT_PROGBITS);
    match piece {
        Piece::Note(position) => {
            let note = &library.notes[position];
            let align = if note.is_property() { 8 } else { 4 };
            (note.section, plain(elf::SHT_NOTE, read, align))
        }
        Piece::GnuHash => (".gnu.hash", encoder.gnu_hash_section_header(symbols)),
        Piece::Symbols => (".dynsym", encoder.dynsym_section_header(strings, 1)),
        Piece::Strings => (".dynstr", encoder.dynstr_section_header()),
        Piece::Versym => (".gnu.version", encoder.gnu_versym_section_header(symbols)),
        Piece::Verdef => {
            let count = library.linkage.definitions.len() as u16;
            let header = encoder.gnu_verdef_section_header(strings, count);
            (".gnu.version_d", header)
        }
        Piece::Relocations => {
            let mut header = encoder.relocation_section_header(true);
            (header.sh_flags, header.sh_link) = (read, symbols);
            (".rela.dyn", header)
        }
        Piece::Rodata => (".rodata", plain(bits, read, 8)),
        Piece::EhFrameHdr => (".eh_frame_hdr", plain(bits, read, 4)),
        Piece::EhFrame => (".eh_frame", plain(bits, read, 8)),
        Piece::Text => (".text", plain(bits, read | elf::SHF_EXECINSTR, 32)),
        Piece::Dynamic => (".dynamic", encoder.dynamic_section_header(strings)),
        Piece::Got => (".got", plain(bits, read | elf::SHF_WRITE, 8)),
        Piece::Bss => (".bss", plain(elf::SHT_NOBITS, read | elf::SHF_WRITE, 8)),
    }
}

/// Appends the sections' names and their headers, and returns the offset of those.
fn add_section_headers(library: &Library, spots: &Spots, bytes: &mut Vec<u8>) -> u64 {
    let mut names = b"\0.shstrtab\0".to_vec();
    let mut headers = vec![SectionHeader::default()];
    for (piece, spot) in &spots.0 {
        let (name, header) = section(library, *piece, spots);
        headers.push(SectionHeader {
            sh_name: names.len() as u32,
            sh_addr: spot.address,
            sh_offset: spot.offset,
            sh_size: spot.size,
            ..header
        });
        names.extend(name.bytes().chain([0]));
    }
    headers.push(SectionHeader {
        sh_name: 1,
        sh_offset: bytes.len() as u64,
        sh_size: names.len() as u64,
        ..library.encoder.strtab_section_header()
    });
    bytes.extend(names);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    let offset = bytes.len() as u64;
    for header in &headers {
        library.encoder.section_header(bytes, header);
    }
    offset
}
