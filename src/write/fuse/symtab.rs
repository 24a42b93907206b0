//! .symtab, which names the frames of a backtrace in a debugger.
//!
//! A part that has one keeps its names. With `--keep-names`, a stripped part's dynamic symbols
//! serve. All become local, and the fused file's own symbols follow. The string tables are copied
//! whole, one after another.

use std::ops::Range;

use foldhash::HashSet;
use object::elf;
use object::write::elf::Sym;

use super::sections::{self, Sections};
use super::{Contents, Layout, Transfer, symbols};
use crate::edit::PartId;
use crate::elf::{Extent, Image, Table, string_at};

/// The offsets of a symbol table and of its strings.
struct Names {
    symbols: Range<u64>,
    strings: Range<u64>,
}

pub(super) fn append(layout: &Layout, sections: &mut Sections, contents: &mut Contents) {
    let fusion = layout.fusion;
    let mut sources = Vec::new();
    for (id, part) in fusion.parts.iter_enumerated() {
        if let Some(names) = own_symtab(&part.image) {
            sources.push((id, names));
        } else if layout.edits.keep_names {
            sources.push((id, dynamic_names(&part.image)));
        }
    }
    if sources.is_empty() {
        return;
    }
    let encoder = fusion.user().image.encoder;
    let globals = fusion
        .globals
        .iter()
        .map(|global| &global.name[..])
        .collect();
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
        let size = names.strings.end - names.strings.start;
        // A name's offset has 32 bits.
        if strings.size + size > u32::MAX.into() {
            continue;
        }
        for mut sym in locals(layout, sections, part, &names, &globals) {
            sym.st_name += strings.size as u32;
            encoder.symbol(&mut bytes, &sym);
        }
        contents.transfers.push(Transfer {
            part,
            from: names.strings,
            to: strings.range().end,
        });
        strings.size += size;
    }
    let first_global = bytes.len() as u64 / encoder.sym_size();
    for &id in &layout.symbols.order {
        encoder.symbol(&mut bytes, &layout.symbols.entry(id, layout, sections));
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
}

fn own_symtab(image: &Image) -> Option<Names> {
    let table = image.symtab()?;
    let strings = image.sections.get(table.sh_link as usize)?;
    Some(Names {
        symbols: Image::section_range(table),
        strings: Image::section_range(strings),
    })
}

fn dynamic_names(image: &Image) -> Names {
    Names {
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
    let table = image.slice(names.symbols.clone());
    let strings = image.slice(names.strings.clone());
    let mut locals = Vec::new();
    for index in 1..table.len() / image.encoder.sym_size() as usize {
        let old = image.decode_symbol(table, index);
        let kind = old.st_info.st_type();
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
        let mut new = symbols::moved(&old, part, layout, sections);
        new.st_info = elf::STB_LOCAL | kind;
        locals.push(new);
    }
    image.file.release();
    locals
}
