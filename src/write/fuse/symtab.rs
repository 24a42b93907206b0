//! .symtab, which names the frames of a backtrace in a debugger.
//!
//! A part that has one keeps its names. With `--keep-names`, a stripped part's dynamic symbols
//! serve. Fedora's libraries keep all other functions' names in .gnu_debugdata, a compressed ELF
//! file, and then both serve. All become local, and the fused file's own symbols follow. The string
//! tables are copied whole, one after another.

use std::io::Read;
use std::ops::Range;

use foldhash::HashSet;
use object::elf::{self, SymbolSection};
use object::read::elf::ElfFile64;
use object::write::elf::Sym;
use object::{LittleEndian, Object, ObjectSection};

use super::obstacle::refuse;
use super::sections::{self, Sections};
use super::{Contents, Layout, Obstacle, symbols};
use crate::edit::PartId;
use crate::elf::{Extent, Image, Table, string_at};
use crate::error::Result;
use crate::write::Transfer;

const MINI: &str = ".gnu_debugdata";

/// A symbol table and its strings.
enum Names {
    /// At these offsets of the part.
    Stored {
        symbols: Range<u64>,
        strings: Range<u64>,
    },
    Unpacked {
        symbols: Vec<u8>,
        strings: Vec<u8>,
    },
}

impl Names {
    fn tables<'a>(&'a self, image: &'a Image) -> (&'a [u8], &'a [u8]) {
        match self {
            Self::Stored { symbols, strings } => {
                (image.slice(symbols.clone()), image.slice(strings.clone()))
            }
            Self::Unpacked { symbols, strings } => (symbols, strings),
        }
    }
}

pub(super) fn append(
    layout: &Layout,
    sections: &mut Sections,
    contents: &mut Contents,
) -> Result<()> {
    let fusion = layout.fusion;
    let mut sources = Vec::new();
    for (id, part) in fusion.parts.iter_enumerated() {
        if let Some(names) = own_symtab(&part.image) {
            sources.push((id, names));
        } else if let Some(section) = part.image.section_named(MINI) {
            let names = unpack(part.image.slice(Image::section_range(section)));
            let names = names.ok_or_else(|| refuse(part, Obstacle::Unreadable(MINI.into())))?;
            sources.extend([(id, names), (id, dynamic_names(&part.image))]);
        } else if layout.edits.keep_names {
            sources.push((id, dynamic_names(&part.image)));
        }
    }
    if sources.is_empty() {
        return Ok(());
    }
    let encoder = fusion.user().image.encoder;
    let globals = fusion.public().map(|global| &global.name[..]).collect();
    let mut strings = Extent {
        offset: contents.len,
        ..Extent::default()
    };
    contents
        .writes
        .push((strings.offset, layout.symbols.strings.bytes.clone()));
    strings.size = layout.symbols.strings.bytes.len() as u64;
    let mut bytes = Vec::new();
    encoder.null_symbol(&mut bytes);
    for (part, names) in sources {
        let size = names.tables(&fusion.parts[part].image).1.len() as u64;
        // A name's offset has 32 bits.
        if strings.size + size > u32::MAX.into() {
            continue;
        }
        for mut sym in locals(layout, sections, part, &names, &globals) {
            sym.st_name += strings.size as u32;
            encoder.symbol(&mut bytes, &sym);
        }
        let to = strings.range().end;
        match names {
            Names::Stored { strings: from, .. } => {
                contents.transfers.push(Transfer { part, from, to })
            }
            Names::Unpacked { strings, .. } => contents.writes.push((to, strings)),
        }
        strings.size += size;
    }
    let first_global = bytes.len() as u64 / encoder.sym_size();
    for &id in &layout.symbols.order[fusion.local_entries.len()..] {
        encoder.symbol(
            &mut bytes,
            &layout
                .symbols
                .entry(id, layout.fusion, &layout.places, sections),
        );
    }
    let table = Extent {
        offset: strings.range().end.next_multiple_of(8),
        address: 0,
        size: bytes.len() as u64,
    };
    contents.writes.push((table.offset, bytes));
    contents.len = table.range().end;
    let link = sections.add(
        b".strtab",
        sections::at(strings, encoder.strtab_section_header()),
    );
    let header = encoder.symtab_section_header(link.into(), first_global as u32);
    sections.add(b".symtab", sections::at(table, header));
    Ok(())
}

fn unpack(packed: &[u8]) -> Option<Names> {
    let mut bytes = Vec::new();
    liblzma::bufread::XzDecoder::new(packed)
        .read_to_end(&mut bytes)
        .ok()?;
    let file = ElfFile64::<LittleEndian>::parse(&*bytes).ok()?;
    let table = |name| match file.section_by_name(name) {
        Some(section) => section.data().ok().map(<[u8]>::to_vec),
        None => Some(Vec::new()),
    };
    Some(Names::Unpacked {
        symbols: table(".symtab")?,
        strings: table(".strtab")?,
    })
}

/// An unpacked table numbers the sections of its own file.
fn section_at(image: &Image, address: u64) -> SymbolSection {
    let index = image.sections.iter().position(|section| {
        section.sh_flags.contains(elf::SHF_ALLOC)
            && !section.sh_flags.contains(elf::SHF_TLS)
            && address.wrapping_sub(section.sh_addr) < section.sh_size
    });
    SymbolSection(index.unwrap_or(0) as u16)
}

fn own_symtab(image: &Image) -> Option<Names> {
    let table = image.symtab()?;
    let strings = image.sections.get(table.sh_link as usize)?;
    Some(Names::Stored {
        symbols: Image::section_range(table),
        strings: Image::section_range(strings),
    })
}

fn dynamic_names(image: &Image) -> Names {
    Names::Stored {
        symbols: image.table(Table::Symbols).unwrap_or_default().range(),
        strings: image.table(Table::Strings).unwrap_or_default().range(),
    }
}

/// The definitions of a part that name something which the fused file has, and does not export.
fn locals(
    layout: &Layout,
    sections: &Sections,
    part: PartId,
    names: &Names,
    globals: &HashSet<&[u8]>,
) -> Vec<Sym> {
    let image = &*layout.fusion.parts[part].image;
    let (table, strings) = names.tables(image);
    let mut locals = Vec::new();
    for index in 1..table.len() / image.encoder.sym_size() as usize {
        let mut old = image.decode_symbol(table, index);
        let kind = old.st_info.st_type();
        if matches!(names, Names::Unpacked { .. }) && kind != elf::STT_TLS {
            old.st_shndx = section_at(image, old.st_value);
        }
        let has_place = kind == elf::STT_TLS
            || kind == elf::STT_FILE
            || image.sections.is_empty() && old.st_shndx != elf::SHN_ABS
            || sections.successor(part, old.st_shndx).is_some();
        if old.st_shndx == elf::SHN_UNDEF
            || kind == elf::STT_SECTION
            || !has_place
            || old.st_name as usize >= strings.len()
        {
            continue;
        }
        // Only a global can be exported, and only these two kinds are marks of the linker's.
        if old.st_info.st_bind() != elf::STB_LOCAL || old.st_size == 0 || kind == elf::STT_OBJECT {
            let name = string_at(strings, old.st_name.into()).unwrap_or_default();
            let is_exported = old.st_info.st_bind() != elf::STB_LOCAL && globals.contains(name);
            if is_exported || matches!(name, b"_DYNAMIC" | b"_GLOBAL_OFFSET_TABLE_") {
                continue;
            }
        }
        let mut new = symbols::moved(&old, part, &layout.places, sections);
        new.st_info = elf::STB_LOCAL | kind;
        locals.push(new);
    }
    image.file.release();
    locals
}
