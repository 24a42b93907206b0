//! The section headers describe what they described, wherever that now lies.

use object::elf;
use object::write::elf::SectionHeader;

use super::{Fault, ensure};
use crate::edit::Attributes;
use crate::elf::{Image, Table};
use crate::text::show;

pub(super) fn check(input: &Image, attributes: &Attributes, output: &Image) -> Result<(), Fault> {
    ensure(
        output.sections.len() >= input.sections.len(),
        Fault::SectionCount,
    )?;
    let tables = Table::ALL.map(|table| input.section_of(table));
    for (index, (old, new)) in input
        .sections
        .iter()
        .zip(&output.sections)
        .enumerate()
        .skip(1)
    {
        let is_sound = if tables.contains(&Some(index)) {
            is_same_kind(old, new) || new.sh_type == elf::SHT_NULL
        } else if index == input.header_layout.shstrtab_index as usize {
            is_same_kind(old, new) && content(output, new).starts_with(content(input, old))
        } else if attributes.interpreter.is_some() && input.interpreter_section() == Some(index) {
            is_same_kind(old, new)
                && output.interpreter_section() == Some(index)
                && output.is_loaded_at(new.sh_addr, Image::section_range(new))
        } else {
            is_same_kind(old, new) && has_followed(input, old, output, new)
        };
        if !is_sound {
            return Err(Fault::Section(show(input.section_name(old))));
        }
    }
    if output.section_of(Table::Symbols).is_none() {
        return ensure(
            input.section_of(Table::Symbols).is_none(),
            Fault::TableSection(Table::Symbols),
        );
    }
    for table in Table::ALL {
        let had_no_header = input.table(table).is_some() && input.section_of(table).is_none();
        ensure(
            had_no_header || is_described(output, table),
            Fault::TableSection(table),
        )?;
    }
    Ok(())
}

fn content<'a>(image: &'a Image, section: &SectionHeader) -> &'a [u8] {
    image.slice(Image::section_range(section))
}

fn is_same_kind(a: &SectionHeader, b: &SectionHeader) -> bool {
    a.sh_name == b.sh_name
        && a.sh_type == b.sh_type
        && a.sh_link == b.sh_link
        && a.sh_entsize == b.sh_entsize
        && a.sh_addralign == b.sh_addralign
}

fn has_followed(input: &Image, old: &SectionHeader, output: &Image, new: &SectionHeader) -> bool {
    if old.sh_type == elf::SHT_NOBITS && output.program_headers_range().contains(&old.sh_offset) {
        return true;
    }
    if old.sh_flags != new.sh_flags || old.sh_size != new.sh_size || old.sh_info != new.sh_info {
        return false;
    }
    if old.sh_addr == new.sh_addr && old.sh_offset == new.sh_offset {
        return true;
    }
    // `bytes` reads a moved .symtab entry by entry.
    let is_whole = old.sh_type == elf::SHT_SYMTAB || content(input, old) == content(output, new);
    if !old.sh_flags.contains(elf::SHF_ALLOC) {
        return is_whole && old.sh_addr == new.sh_addr;
    }
    is_whole
        && (old.sh_type == elf::SHT_NOTE || !old.sh_flags.contains(elf::SHF_EXECINSTR))
        && output.is_loaded_at(new.sh_addr, Image::section_range(new))
}

fn is_described(output: &Image, table: Table) -> bool {
    let Some(extent) = output.table(table) else {
        return true;
    };
    let Some(index) = output.section_of(table) else {
        return false;
    };
    let section = &output.sections[index];
    let links_to = |other| output.section_of(other) == Some(section.sh_link as usize);
    let count = section.sh_info as usize;
    let is_linked = match table {
        Table::Verdef => links_to(Table::Strings) && count == output.linkage.definitions.len(),
        Table::Verneed => links_to(Table::Strings) && count == output.linkage.needs.len(),
        Table::Versym => links_to(Table::Symbols),
        _ => true,
    };
    // A hash table may be longer than its last chain.
    is_linked
        && (section.sh_size == extent.size
            || table == Table::GnuHash && section.sh_size > extent.size)
}
