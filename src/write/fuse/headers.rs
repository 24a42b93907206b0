//! The ELF header, the program headers, and the table of sections at the end of the file.

use object::elf;
use object::write::elf::{FileHeader, FileHeaderLayout, ProgramHeader};
use oxc_index::IndexVec;

use super::outline::Outline;
use super::sections::{self, Sections};
use super::space::{Space, segment};
use super::{Contents, Layout, unwind};
use crate::edit::{Fusion, PartId};
use crate::elf::Extent;

/// Four PT_LOADs, three PT_NOTEs, and one each of DYNAMIC, TLS, PROPERTY, EH_FRAME, STACK and RELRO.
const OWN_SEGMENTS: usize = 13;
/// So that a later edit can add a segment, and move nothing.
const SPARE_SEGMENTS: usize = 2;

/// The bytes to keep for the ELF header and the program headers.
pub(super) fn room(fusion: &Fusion, outlines: &IndexVec<PartId, Outline>) -> u64 {
    let encoder = fusion.user().image.encoder;
    let mut segments = OWN_SEGMENTS + SPARE_SEGMENTS + 2 * usize::from(is_runnable(fusion));
    for outline in outlines {
        segments += outline.pieces.len() + outline.notes.len();
    }
    encoder.file_header_size() + segments as u64 * encoder.program_header_size()
}

/// libcap and Qt5Core print their version when they are run. That takes a PT_PHDR, a PT_INTERP and the entry point.
fn is_runnable(fusion: &Fusion) -> bool {
    fusion.user().image.interpreter().is_some()
}

pub(super) fn append(
    layout: &Layout,
    space: &Space,
    unwind: &unwind::Tables,
    mut sections: Sections,
    contents: &mut Contents,
) {
    let user = &layout.fusion.user().image;
    let encoder = user.encoder;
    let names = usize::from(sections.add(b".shstrtab", encoder.strtab_section_header()));
    sections.headers[names].sh_offset = contents.len;
    sections.headers[names].sh_size = sections.names.len() as u64;

    let segments = segments(layout, space, unwind);
    let places = FileHeaderLayout {
        e_phoff: encoder.file_header_size(),
        segment_num: segments.len() as u32,
        e_shoff: (contents.len + sections.names.len() as u64).next_multiple_of(8),
        section_num: sections.headers.len() as u32,
        shstrtab_index: names as u32,
    };
    contents.writes.push((contents.len, sections.names));
    let mut bytes = Vec::new();
    encoder.null_section_header(&mut bytes, &places);
    for section in &sections.headers[1..] {
        encoder.section_header(&mut bytes, section);
    }
    contents.len = places.e_shoff + bytes.len() as u64;
    contents.writes.push((places.e_shoff, bytes));

    let mut header = FileHeader {
        e_entry: if is_runnable(layout.fusion) {
            user.header
                .e_entry
                .wrapping_add(layout.places.shifts[PartId::USER])
        } else {
            0
        },
        ..user.header.clone()
    };
    // IFUNCs and UNIQUE symbols are GNU's extensions.
    if layout
        .fusion
        .parts
        .iter()
        .any(|part| part.image.header.os_abi == elf::ELFOSABI_GNU)
    {
        header.os_abi = elf::ELFOSABI_GNU;
    }
    let mut bytes = Vec::new();
    // This fails only for 65,535 segments in a file without sections.
    _ = encoder.file_header(&mut bytes, &header, &places);
    for segment in &segments {
        encoder.program_header(&mut bytes, segment);
    }
    contents.writes.push((0, bytes));
}

fn segments(layout: &Layout, space: &Space, unwind: &unwind::Tables) -> Vec<ProgramHeader> {
    let data = &layout.data;
    let mut segments = space.loads.clone();
    segments.push(segment(
        elf::PT_DYNAMIC,
        elf::PF_R | elf::PF_W,
        data.dynamic,
        8,
    ));
    if let Some(property) = layout.head.property {
        segments.push(segment(elf::PT_NOTE, elf::PF_R, property, 8));
        segments.push(segment(elf::PT_GNU_PROPERTY, elf::PF_R, property, 8));
    }
    for notes in [layout.head.build_id, layout.head.roster] {
        segments.push(segment(elf::PT_NOTE, elf::PF_R, notes, 4));
    }
    for (id, outline) in layout.outlines.iter_enumerated() {
        for &index in &outline.notes {
            let note = &layout.fusion.parts[id].image.sections[index];
            if let Some(piece) = outline.piece_at(note.sh_addr) {
                let range = note.sh_addr..note.sh_addr + note.sh_size;
                let extent = sections::extent_in(piece, range, layout.places.shifts[id]);
                segments.push(segment(elf::PT_NOTE, elf::PF_R, extent, note.sh_addralign));
            }
        }
    }
    if let Some(tls) = &data.tls {
        segments.push(ProgramHeader {
            p_memsz: tls.size,
            ..segment(elf::PT_TLS, elf::PF_R, tls.template, tls.alignment)
        });
    }
    segments.push(segment(elf::PT_GNU_EH_FRAME, elf::PF_R, unwind.header, 4));
    segments.extend(stack(layout.fusion));
    segments.push(segment(elf::PT_GNU_RELRO, elf::PF_R, data.relro, 1));
    if let Some(interpreter) = interpreter(layout) {
        let encoder = layout.fusion.user().image.encoder;
        let start = encoder.file_header_size();
        let size = (segments.len() as u64 + 2) * encoder.program_header_size();
        let headers = Extent {
            offset: start,
            address: start,
            size,
        };
        segments.splice(
            ..0,
            [segment(elf::PT_PHDR, elf::PF_R, headers, 8), interpreter],
        );
    }
    segments
}

fn interpreter(layout: &Layout) -> Option<ProgramHeader> {
    let own = layout
        .fusion
        .user()
        .image
        .segment(elf::PT_INTERP)
        .filter(|_| is_runnable(layout.fusion))?;
    let piece = layout.outlines[PartId::USER].piece_at(own.p_vaddr)?;
    let range = own.p_vaddr..own.p_vaddr.saturating_add(own.p_filesz);
    let extent = sections::extent_in(piece, range, layout.places.shifts[PartId::USER]);
    Some(segment(elf::PT_INTERP, elf::PF_R, extent, 1))
}

/// What any part asks of the stack. A part without the header leaves it to the loader, and so does
/// the fused file then.
fn stack(fusion: &Fusion) -> Option<ProgramHeader> {
    let mut stack = segment(
        elf::PT_GNU_STACK,
        elf::PF_R | elf::PF_W,
        Extent::default(),
        16,
    );
    for part in &fusion.parts {
        let own = part.image.segment(elf::PT_GNU_STACK)?;
        stack.p_flags |= own.p_flags;
        stack.p_memsz = stack.p_memsz.max(own.p_memsz);
    }
    Some(stack)
}
