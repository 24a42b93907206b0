//! A second opinion from goblin, which shares no code with our reader or our writer.

use goblin::container::Ctx;
use goblin::elf::{
    Dynamic, Elf, ProgramHeader, SectionHeader, Symtab, VerdefSection, VerneedSection,
};
use goblin::strtab::Strtab;

use super::{CrossCheck, Fault, ensure};
use crate::elf::{Image, Table};

pub(super) fn check(output: &Image) -> Result<CrossCheck, Fault> {
    if std::str::from_utf8(output.table_bytes(Table::Strings)).is_err() {
        return Ok(CrossCheck::Skipped(
            "a name is not UTF-8, which the second parser cannot read",
        ));
    }
    let differs = |what: &str| format!("a second parser reads {what} differently");
    let (bytes, rejects) = (output.bytes(), |error| {
        format!("a second parser rejects it: {error}")
    });
    // Piece by piece: `Elf::parse` would also read .symtab and every relocation.
    let header = Elf::parse_header(bytes).map_err(rejects)?;
    let context = Ctx::new(
        header.container().map_err(rejects)?,
        header.endianness().map_err(rejects)?,
    );
    let segments = ProgramHeader::parse(
        bytes,
        header.e_phoff as usize,
        header.e_phnum.into(),
        context,
    )
    .map_err(rejects)?;
    let dynamic = Dynamic::parse(bytes, &segments, context)
        .map_err(rejects)?
        .ok_or_else(|| differs("PT_DYNAMIC"))?;
    let strings =
        Strtab::parse(bytes, dynamic.info.strtab, dynamic.info.strsz, 0).map_err(rejects)?;
    let text = |offset: usize| strings.get_at(offset).map(str::as_bytes);

    let linkage = &output.linkage;
    ensure(
        dynamic
            .get_libraries(&strings)
            .iter()
            .map(|name| name.as_bytes())
            .eq(&linkage.needed),
        || differs("DT_NEEDED"),
    )?;
    ensure(
        linkage
            .soname
            .as_deref()
            .is_none_or(|name| text(dynamic.info.soname) == Some(name)),
        || differs("the SONAME"),
    )?;
    let symbols = Symtab::parse(bytes, dynamic.info.symtab, output.symbol_count(), context)
        .map_err(rejects)?;
    for ours in output.symbols_by_name() {
        let theirs = symbols
            .get(ours.index.index())
            .ok_or_else(|| differs("the number of symbols"))?;
        let entry = &ours.entry;
        let is_same = (theirs.st_value, theirs.st_size, theirs.st_info)
            == (entry.st_value, entry.st_size, entry.st_info.0)
            && (theirs.st_name == 0 && ours.name.is_empty()
                || text(theirs.st_name) == Some(ours.name));
        ensure(is_same, || differs("a symbol"))?;
    }

    let versions = [Table::Verdef, Table::Verneed];
    if versions
        .iter()
        .any(|&table| output.table(table).is_some() && output.section_of(table).is_none())
    {
        return Ok(CrossCheck::Skipped(
            "the second parser finds versions only through section headers",
        ));
    }
    let sections = SectionHeader::parse(
        bytes,
        header.e_shoff as usize,
        header.e_shnum.into(),
        context,
    )
    .map_err(rejects)?;
    let (definitions, needs) = (
        VerdefSection::parse(bytes, &sections, context).map_err(rejects)?,
        VerneedSection::parse(bytes, &sections, context).map_err(rejects)?,
    );
    let theirs = definitions.iter().flatten().map(|node| {
        (
            node.vd_ndx,
            node.iter().next().and_then(|aux| text(aux.vda_name)),
        )
    });
    ensure(
        theirs.eq(linkage
            .definitions
            .iter()
            .map(|node| (node.index, Some(&node.name[..])))),
        || differs("the version nodes"),
    )?;
    let theirs = needs.iter().flatten().flat_map(|need| {
        need.iter()
            .map(|aux| (text(need.vn_file), aux.vna_other, text(aux.vna_name)))
            .collect::<Vec<_>>()
    });
    let ours = linkage.needs.iter().flat_map(|need| {
        need.versions
            .iter()
            .map(|node| (Some(&need.file[..]), node.index, Some(&node.name[..])))
    });
    ensure(theirs.eq(ours), || differs("the version needs"))?;
    Ok(CrossCheck::Passed)
}
