//! A second opinion from goblin, which shares no code with our reader or our writer.

use goblin::container::Ctx;
use goblin::elf::{
    Dynamic, Elf, ProgramHeader, SectionHeader, Symtab, VerdefSection, VerneedSection,
};
use goblin::strtab::Strtab;

use super::{Fault, ensure};
use crate::elf::{Image, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CrossCheck {
    Passed,
    /// goblin reads names only as UTF-8.
    SkippedForNames,
    /// It finds the version tables only through section headers.
    SkippedForVersions,
}

/// The output as goblin reads it.
struct Second<'a> {
    ours: &'a Image,
    context: Ctx,
    dynamic: Dynamic,
    strings: Strtab<'a>,
}

pub(super) fn check(output: &Image) -> Result<CrossCheck, Fault> {
    if std::str::from_utf8(output.table_bytes(Table::Strings)).is_err() {
        return Ok(CrossCheck::SkippedForNames);
    }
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
    let strings = Strtab::parse(bytes, dynamic.info.strtab, dynamic.info.strsz, 0)?;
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
        self.strings.get_at(offset).map(str::as_bytes)
    }

    fn check_libraries(&self) -> Result<(), Fault> {
        let linkage = &self.ours.linkage;
        let needed = self.dynamic.get_libraries(&self.strings);
        let soname = linkage.soname.as_deref();
        let is_same = needed
            .iter()
            .map(|name| name.as_bytes())
            .eq(&linkage.needed)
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
        for ours in image.symbols_by_name() {
            let is_same = symbols.get(ours.index.index()).is_some_and(|theirs| {
                theirs.st_value == ours.entry.st_value
                    && theirs.st_size == ours.entry.st_size
                    && theirs.st_info == ours.entry.st_info.0
                    && (theirs.st_name == 0 && ours.name.is_empty()
                        || self.text(theirs.st_name) == Some(ours.name))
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
