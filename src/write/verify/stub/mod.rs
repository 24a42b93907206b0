//! Holds a stub against its library and its description.

mod entries;

use std::sync::Arc;

use object::elf;

use super::{CrossCheck, Fault, ensure, second};
use crate::edit::Stub;
use crate::elf::{Image, Key, Linkage, Mapped, Symbol};
use crate::text::show;

pub fn verify_stub(
    library: &Image,
    stub: &Stub,
    linkage: &Linkage,
    output: Arc<Mapped>,
) -> Result<CrossCheck, Fault> {
    let output = Image::parse_as_written(output)?;
    output.validate_symbols()?;
    output.validate_for_editing()?;
    ensure(
        output.machine == library.machine && !output.is_program(),
        Fault::Header,
    )?;
    ensure(
        output.linkage.entries() == linkage.entries(),
        Fault::Linkage,
    )?;
    let nodes = |image: &Image| {
        Vec::from_iter(
            image
                .linkage
                .nodes()
                .map(|it| (it.name.clone(), it.parents.clone())),
        )
    };
    ensure(
        nodes(&output) == nodes(library) && output.linkage.needs.is_empty(),
        Fault::Linkage,
    )?;
    ensure(output.stays_loaded(), Fault::Flags)?;
    ensure(
        Stub::of(&output).is_some_and(|read| read.note() == stub.note()),
        Fault::Segment(elf::PT_NOTE),
    )?;

    check_protections(library, &output)?;
    check_symbols(library, stub, &output)?;
    entries::check(&output)?;
    second::check(&output)
}

fn check_protections(library: &Image, output: &Image) -> Result<(), Fault> {
    for (index, load) in output.loads().enumerate() {
        ensure(
            !load.p_flags.contains(elf::PF_W | elf::PF_X),
            Fault::Load(index),
        )?;
    }
    let is_executable = |image: &Image| image.has_executable_stack() == Some(true);
    ensure(
        is_executable(output) == is_executable(library),
        Fault::Segment(elf::PT_GNU_STACK),
    )?;
    // IBT and shadow stacks, or BTI and PAC.
    let features = match library.machine.e_machine {
        elf::EM_X86_64 => 0xc000_0002,
        _ => 0xc000_0000,
    };
    let marks = |image: &Image| {
        image
            .properties()
            .get(&features)
            .map_or(0, |bits| bits & 0b11)
    };
    ensure(
        marks(output) == marks(library),
        Fault::Segment(elf::PT_GNU_PROPERTY),
    )?;
    let relro = output.relro().unwrap_or_default();
    for relocation in output.symbolic_relocations() {
        ensure(
            relro.contains(&relocation.r_offset),
            Fault::Relocation(relocation.r_offset),
        )?;
    }
    ensure(output.unwind()?.is_some(), Fault::Unwind)
}

fn check_symbols(library: &Image, stub: &Stub, output: &Image) -> Result<(), Fault> {
    let mut count = 0;
    for function in library
        .symbols()
        .filter(|symbol| stub.carries(library, symbol))
    {
        let is_same = |symbol: &Symbol| {
            symbol.is_defined()
                && symbol.is_function()
                && output.version(symbol.versym).node() == library.version(function.versym).node()
                && symbol.is_compat() == function.is_compat()
                && symbol.entry.st_other == function.entry.st_other
        };
        if output.find(&Key::new(function.name), is_same).is_none() {
            return Err(Fault::NotFound(show(function.name)));
        }
        count += 1;
    }
    ensure(output.count_exports() == count, Fault::SymbolCount)?;
    let allowed = [
        &Stub::IMPORTS[..],
        &Stub::LOADER_IMPORTS,
        &Stub::OPTIONAL_IMPORTS,
    ]
    .concat();
    for import in output.imports() {
        let is_allowed = allowed.iter().any(|name| name.as_bytes() == import.name);
        ensure(is_allowed, Fault::SymbolLeft(show(import.name)))?;
    }
    Ok(())
}
