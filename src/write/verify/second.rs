//! A second opinion from goblin, which shares no code with our reader or our writer.

use goblin::container::Ctx;
use goblin::elf::dynamic::DT_NEEDED;
use goblin::elf::{
    Dynamic, Elf, ProgramHeader, SectionHeader, Symtab, VerdefSection, VerneedSection,
};

use super::{Fault, ensure};
use crate::elf::{Image, Table, string_at};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CrossCheck {
    Passed,
    /// It finds the version tables only through section headers.
    SkippedForVersions,
}

/// The output as goblin reads it.
struct Second<'a> {
    ours: &'a Image,
    context: Ctx,
    dynamic: Dynamic,
    strings: &'a [u8],
}

pub(super) fn check(output: &Image) -> Result<CrossCheck, Fault> {
    // Piece by piece: `Elf::parse` would also read .symtab and every relocation.
    let bytes = output.bytes();
    let header = Elf::parse_header(bytes)?;
    let context = Ctx::new(header.container()?, header.endianness()?);
    let segments = ProgramHeader::parse(
        bytes,
        header.e_phoff as usize,
        header.e_phnum.into(),
        context,
    )?;
    let dynamic = Dynamic::parse(bytes, &segments, context)?
        .ok_or(Fault::SecondParserDiffers(Table::Dynamic))?;
    // Where both find the same table, one offset is one name.
    let start = dynamic.info.strtab as u64;
    let ours = output.table(Table::Strings).unwrap_or_default();
    ensure(
        (ours.offset, ours.size) == (start, dynamic.info.strsz as u64),
        Fault::SecondParserDiffers(Table::Strings),
    )?;
    let strings = output.read(ours);
    let second = Second {
        ours: output,
        context,
        dynamic,
        strings,
    };
    second.check_libraries()?;
    second.check_symbols()?;

    for table in [Table::Verdef, Table::Verneed] {
        if output.table(table).is_some() && output.section_of(table).is_none() {
            return Ok(CrossCheck::SkippedForVersions);
        }
    }
    let sections = SectionHeader::parse(
        bytes,
        header.e_shoff as usize,
        header.e_shnum.into(),
        context,
    )?;
    second.check_nodes(&sections)?;
    second.check_needs(&sections)?;
    Ok(CrossCheck::Passed)
}

impl Second<'_> {
    fn text(&self, offset: usize) -> Option<&[u8]> {
        string_at(self.strings, offset as u64)
    }

    fn check_libraries(&self) -> Result<(), Fault> {
        let linkage = &self.ours.linkage;
        let entries = self.dynamic.dyns.iter();
        let needed = entries.filter(|entry| entry.d_tag == DT_NEEDED);
        let soname = linkage.soname.as_deref();
        let is_same = needed
            .map(|entry| self.text(entry.d_val as usize))
            .eq(linkage.needed.iter().map(|name| Some(&name[..])))
            && (soname.is_none() || soname == self.text(self.dynamic.info.soname));
        ensure(is_same, Fault::SecondParserDiffers(Table::Dynamic))
    }

    fn check_symbols(&self) -> Result<(), Fault> {
        let image = self.ours;
        let symbols = Symtab::parse(
            image.bytes(),
            self.dynamic.info.symtab,
            image.symbol_count(),
            self.context,
        )?;
        for ours in image.unnamed_symbols() {
            let is_same = symbols.get(ours.index.index()).is_some_and(|theirs| {
                theirs.st_value == ours.entry.st_value
                    && theirs.st_size == ours.entry.st_size
                    && theirs.st_info == ours.entry.st_info.0
                    && theirs.st_name == ours.entry.st_name as usize
            });
            if !is_same {
                return Err(Fault::SecondParserDiffers(Table::Symbols));
            }
        }
        Ok(())
    }

    fn check_nodes(&self, sections: &[SectionHeader]) -> Result<(), Fault> {
        let mut theirs = Vec::new();
        for node in VerdefSection::parse(self.ours.bytes(), sections, self.context)?
            .iter()
            .flatten()
        {
            let name = node.iter().next().and_then(|aux| self.text(aux.vda_name));
            theirs.push((node.vd_ndx, name));
        }
        let nodes = self.ours.linkage.definitions.iter();
        let is_same = nodes
            .map(|node| (node.index, Some(&node.name[..])))
            .eq(theirs);
        ensure(is_same, Fault::SecondParserDiffers(Table::Verdef))
    }

    fn check_needs(&self, sections: &[SectionHeader]) -> Result<(), Fault> {
        let mut theirs = Vec::new();
        for need in VerneedSection::parse(self.ours.bytes(), sections, self.context)?
            .iter()
            .flatten()
        {
            for aux in need.iter() {
                theirs.push((
                    self.text(need.vn_file),
                    aux.vna_other,
                    self.text(aux.vna_name),
                ));
            }
        }
        let mut ours = Vec::new();
        for need in &self.ours.linkage.needs {
            for node in &need.versions {
                ours.push((Some(&need.file[..]), node.index, Some(&node.name[..])));
            }
        }
        ensure(ours == theirs, Fault::SecondParserDiffers(Table::Verneed))
    }
}
