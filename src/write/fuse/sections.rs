//! The section headers. The loader reads none, but `strip` keeps only what they describe.
//!
//! A part's sections keep their names, since tools look for `.hip_fatbin` or `.text`. What only one
//! section of a file may be, such as .dynamic, stays as plain data under the name `.old.dynamic`.
//! Valgrind gives up on a file with two of `.text` or `.data`, so the second is `.text.2`.
//! Loaded bytes that no section describes get one named `.gap`.

use std::ops::Range;

use object::elf::{self, SectionFlags, SectionType, SymbolSection};
use object::write::elf::SectionHeader;
use oxc_index::IndexVec;

use super::dynamic::Placed;
use super::obstacle::refuse;
use super::outline::Piece;
use super::{Layout, Obstacle, probes, roster, unwind};
use crate::edit::{Fusion, PartId};
use crate::elf::{Extent, Table, overlap};
use crate::error::Result;

/// Leaves room for .symtab and the like below SHN_LORESERVE.
pub(super) const MOST_SECTIONS: usize = 0xfe00;
/// Rust's is loaded. gdb reads only the first, so the parts' are joined in a new one.
pub(super) const GDB_SCRIPTS: &[u8] = b".debug_gdb_scripts";

const SINGLE: [&[u8]; 7] = [
    b".text",
    b".plt",
    b".rodata",
    b".got",
    b".got.plt",
    b".data",
    b".bss",
];

pub(super) struct Sections {
    pub headers: Vec<SectionHeader>,
    pub names: Vec<u8>,
    /// The new index of each section of each part, if it has one.
    successors: IndexVec<PartId, Vec<Option<u16>>>,
    /// .tdata and .tbss, as far as the file has them.
    tls: Vec<u16>,
    /// How many there are so far of each of `SINGLE`.
    counts: [usize; SINGLE.len()],
}

impl Sections {
    pub fn new(layout: &Layout, unwind: &unwind::Tables, relocations: Placed) -> Result<Self> {
        let mut sections = Self {
            headers: vec![SectionHeader::default()],
            names: vec![0],
            successors: IndexVec::new(),
            tls: Vec::new(),
            counts: [0; _],
        };
        let symbols = sections.add_head(layout);
        if layout.code.lazy_calls > 0 {
            // On aarch64, binutils names the entries of the first .plt after those of .rela.plt.
            // On x86-64 it reads the code, so the user's keeps its names.
            let is_x86 = layout.fusion.user().image.machine.e_machine == elf::EM_X86_64;
            let name: &[u8] = if is_x86 { b".plt.lazy" } else { b".plt" };
            let stubs = header(elf::SHT_PROGBITS, elf::SHF_EXECINSTR, layout.code.plt, 16);
            sections.add(name, stubs);
        }
        for (id, part) in layout.fusion.parts.iter_enumerated() {
            sections
                .successors
                .push(vec![None; part.image.sections.len()]);
            for piece in &layout.outlines[id].pieces {
                sections.add_piece(layout, id, piece);
            }
            if sections.headers.len() > MOST_SECTIONS {
                return Err(refuse(part, Obstacle::TooManySections));
            }
        }
        let code = header(elf::SHT_PROGBITS, elf::SHF_EXECINSTR, layout.code.guard, 16);
        sections.add(b".guard", code);
        let strings = sections.headers[symbols as usize].sh_link;
        sections.add_data(layout, strings);

        let read_only = SectionFlags::default();
        sections.add(
            b".eh_frame_hdr",
            header(elf::SHT_PROGBITS, read_only, unwind.header, 4),
        );
        sections.add(
            b".eh_frame",
            header(elf::SHT_PROGBITS, read_only, unwind.frames, 8),
        );
        for (name, extent) in [
            (b".rela.dyn", relocations.eager),
            (b".rela.plt", relocations.lazy),
        ] {
            let table = SectionHeader {
                sh_link: symbols,
                sh_entsize: layout.fusion.user().image.encoder.rel_size(true),
                ..header(elf::SHT_RELA, read_only, extent, 8)
            };
            if extent.size > 0 {
                sections.add(name, table);
            }
        }
        Ok(sections)
    }

    /// Returns its index.
    pub fn add(&mut self, name: &[u8], header: SectionHeader) -> u16 {
        let sh_name = self.names.len() as u32;
        self.names.extend_from_slice(name);
        if let Some(kind) = SINGLE.iter().position(|it| *it == name) {
            self.counts[kind] += 1;
            if self.counts[kind] > 1 {
                self.names.extend(format!(".{}", self.counts[kind]).bytes());
            }
        }
        self.names.push(0);
        self.headers.push(SectionHeader { sh_name, ..header });
        (self.headers.len() - 1) as u16
    }

    /// Returns the index of .dynsym.
    fn add_head(&mut self, layout: &Layout) -> u32 {
        let read_only = SectionFlags::default();
        if let Some(property) = layout.head.property {
            self.add(
                b".note.gnu.property",
                header(elf::SHT_NOTE, read_only, property, 8),
            );
        }
        self.add(
            b".note.gnu.build-id",
            header(elf::SHT_NOTE, read_only, layout.head.build_id, 4),
        );
        self.add(
            roster::SECTION.as_bytes(),
            header(elf::SHT_NOTE, read_only, layout.head.roster, 4),
        );
        // .dynsym is the first of the tables, and .dynstr the last.
        let symbols = self.headers.len() as u32;
        let strings = symbols + layout.head.tables.len() as u32 - 1;
        let encoder = layout.fusion.user().image.encoder;
        let linkage = &layout.edits.linkage;
        for &(table, extent) in &layout.head.tables {
            let kind = match table {
                Table::Symbols => encoder
                    .dynsym_section_header(strings, 1 + layout.fusion.local_entries.len() as u32),
                Table::GnuHash => encoder.gnu_hash_section_header(symbols),
                Table::SysvHash => encoder.hash_section_header(symbols),
                Table::Verdef => {
                    encoder.gnu_verdef_section_header(strings, linkage.definitions.len() as u16)
                }
                Table::Verneed => {
                    encoder.gnu_verneed_section_header(strings, linkage.needs.len() as u16)
                }
                Table::Versym => encoder.gnu_versym_section_header(symbols),
                Table::Strings => encoder.dynstr_section_header(),
                Table::Dynamic => encoder.dynamic_section_header(strings),
            };
            self.add(table.name().as_bytes(), at(extent, kind));
        }
        symbols
    }

    fn add_piece(&mut self, layout: &Layout, id: PartId, piece: &Piece) {
        let image = &*layout.fusion.parts[id].image;
        let outline = &layout.outlines[id];
        let shift = layout.places.shifts[id];
        let mut within: Vec<usize> = (0..image.sections.len()).collect();
        within.retain(|&index| lies_in(&image.sections[index], piece, &outline.dead));
        within.sort_by_key(|&index| image.sections[index].sh_addr);

        let mut covered = piece.content.start;
        for index in within {
            let old = &image.sections[index];
            if old.sh_addr < covered {
                continue;
            }
            if covered == piece.content.start || old.sh_addr - covered >= old.sh_addralign.max(16) {
                self.add_gap(piece, covered..old.sh_addr, shift);
            }
            covered = old.sh_addr + old.sh_size;
            let kept_flags = elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR;
            let extent = extent_in(piece, old.sh_addr..covered, shift);
            let mut new = header(
                old.sh_type,
                old.sh_flags & kept_flags,
                extent,
                old.sh_addralign,
            );
            let mut name = image.section_name(old).to_vec();
            let is_second_base = name == probes::BASE.as_bytes()
                && probes::base(layout).is_some_and(|base| base.0 != id);
            let keeps_its_job =
                outline.notes.contains(&index) || id == PartId::USER && name == b".interp";
            if is_second_base || !keeps_its_job && !is_plain(old, &name) {
                new.sh_type = elf::SHT_PROGBITS;
                name.splice(0..0, *b".old");
            }
            self.successors[id][index] = Some(self.add(&name, new));
        }
        self.add_gap(piece, covered..piece.end, shift);
    }

    fn add_gap(&mut self, piece: &Piece, gap: Range<u64>, shift: u64) {
        let mut flags = SectionFlags::default();
        if piece.flags.contains(elf::PF_W) {
            flags |= elf::SHF_WRITE;
        }
        if piece.flags.contains(elf::PF_X) {
            flags |= elf::SHF_EXECINSTR;
        }
        let content = gap.start..gap.end.min(piece.content.end);
        let zeros = gap.start.max(piece.content.end)..gap.end;
        for (kind, range) in [(elf::SHT_PROGBITS, content), (elf::SHT_NOBITS, zeros)] {
            if !range.is_empty() {
                self.add(
                    b".gap",
                    header(kind, flags, extent_in(piece, range, shift), 1),
                );
            }
        }
    }

    fn add_data(&mut self, layout: &Layout, strings: u32) {
        let data = &layout.data;
        if let Some(tls) = &data.tls {
            let flags = elf::SHF_WRITE | elf::SHF_TLS;
            let template = tls.template;
            let mut alignment = tls.alignment;
            if template.size > 0 {
                let index = self.add(
                    b".tdata",
                    header(elf::SHT_PROGBITS, flags, template, alignment),
                );
                self.tls.push(index);
                alignment = 1;
            }
            if tls.size > template.size {
                let zeros = after(template, tls.size - template.size);
                let index = self.add(b".tbss", header(elf::SHT_NOBITS, flags, zeros, alignment));
                self.tls.push(index);
            }
        }
        let plain = |extent| header(elf::SHT_PROGBITS, elf::SHF_WRITE, extent, 8);
        let array = |kind, extent| SectionHeader {
            sh_entsize: 8,
            ..header(kind, elf::SHF_WRITE, extent, 8)
        };
        let padding = |last: Extent, pages: Extent| {
            plain(after(last, pages.addresses().end - last.addresses().end))
        };
        let encoder = layout.fusion.user().image.encoder;
        let finalisers = data.finalisers.extent;
        let mut rest = vec![
            (
                ".init_array",
                array(elf::SHT_INIT_ARRAY, data.initialisers.extent),
            ),
            (".fini_array", array(elf::SHT_FINI_ARRAY, finalisers)),
            (".got.lazy", plain(data.got)),
            (
                ".dynamic",
                at(data.dynamic, encoder.dynamic_section_header(strings)),
            ),
            (".padding", padding(data.dynamic, data.relro)),
        ];
        if let Some((opened, pages)) = data.opened_finalisers.as_ref().zip(data.late_relro) {
            rest.push((Fusion::OPENED_FINI_ARRAY, plain(opened.extent)));
            rest.push((".padding", padding(finalisers, pages)));
        }
        rest.retain(|(_, header)| header.sh_size > 0);
        rest.sort_by_key(|(_, header)| header.sh_addr);
        for (name, header) in rest {
            self.add(name.as_bytes(), header);
        }
    }

    pub fn successor(&self, part: PartId, old: SymbolSection) -> Option<SymbolSection> {
        let index = self.successors[part].get(usize::from(old.0))?;
        index.map(SymbolSection)
    }

    /// For a symbol whose own section is gone, or that never had one.
    pub fn of_address(&self, address: u64) -> SymbolSection {
        let index = self.headers.iter().rposition(|section| {
            section.sh_flags.contains(elf::SHF_ALLOC) && section.sh_addr <= address
        });
        SymbolSection(index.unwrap_or(1) as u16)
    }

    pub fn of_tls_offset(&self, offset: u64) -> SymbolSection {
        SymbolSection(match self.tls[..] {
            [template, zeros] if offset >= self.headers[usize::from(template)].sh_size => zeros,
            [first, ..] => first,
            [] => 1,
        })
    }
}

/// Whether a part's section takes addresses in a piece, and is no old table.
fn lies_in(section: &SectionHeader, piece: &Piece, dead: &[Range<u64>]) -> bool {
    let range = section.sh_addr..section.sh_addr.saturating_add(section.sh_size);
    let is_zeros = section.sh_type == elf::SHT_NOBITS;
    let end = if is_zeros {
        piece.end
    } else {
        piece.content.end
    };
    // .tbss has addresses in each thread, and none in the file's image.
    let is_loaded = section.sh_flags.contains(elf::SHF_ALLOC)
        && !(is_zeros && section.sh_flags.contains(elf::SHF_TLS));
    is_loaded
        && !range.is_empty()
        && piece.content.start <= range.start
        && range.end <= end
        && !dead.iter().any(|table| overlap(table, &range))
}

/// Whether it can keep its type and name beside another part's.
fn is_plain(section: &SectionHeader, name: &[u8]) -> bool {
    let is_sought = matches!(
        name,
        b".eh_frame" | b".eh_frame_hdr" | b".interp" | b".sframe" | GDB_SCRIPTS
    );
    matches!(section.sh_type, elf::SHT_PROGBITS | elf::SHT_NOBITS)
        && !section.sh_flags.contains(elf::SHF_TLS)
        && !is_sought
}

pub(super) fn extent_in(piece: &Piece, range: Range<u64>, shift: u64) -> Extent {
    Extent {
        offset: piece.offset + (range.start - piece.content.start),
        address: range.start + shift,
        size: range.end - range.start,
    }
}

fn after(extent: Extent, size: u64) -> Extent {
    Extent {
        offset: extent.range().end,
        address: extent.addresses().end,
        size,
    }
}

pub(super) fn at(extent: Extent, header: SectionHeader) -> SectionHeader {
    SectionHeader {
        sh_offset: extent.offset,
        sh_addr: extent.address,
        sh_size: extent.size,
        ..header
    }
}

fn header(
    sh_type: SectionType,
    flags: SectionFlags,
    extent: Extent,
    sh_addralign: u64,
) -> SectionHeader {
    let sh_flags = flags | elf::SHF_ALLOC;
    at(
        extent,
        SectionHeader {
            sh_type,
            sh_flags,
            sh_addralign,
            ..SectionHeader::default()
        },
    )
}
