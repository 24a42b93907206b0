//! The names that an archive, an object or a library defines.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, elf};

use super::{Image, Mapped, Unreadable};
use crate::error::{Context, Result};

pub fn defined_names(path: &Path) -> Result<Vec<Vec<u8>>> {
    let file = Mapped::open(path).at(path, "open it")?;
    let bytes = file.bytes();
    let mut names = Vec::new();
    let outcome = if bytes.starts_with(b"!<") {
        archive_names(bytes, &mut names)
    } else if object_names(bytes, &mut names).unwrap_or(false) {
        Ok(())
    } else {
        let image = Image::parse(file.clone()).map_err(|why| why.about(path))?;
        image.validate_symbols().map_err(|why| why.about(path))?;
        names.extend(image.exports().map(|symbol| symbol.name.to_vec()));
        Ok(())
    };
    outcome.map_err(|error| Unreadable::DamagedArchive(error).about(path))?;
    // `.symver` leaves names such as `f@@NODE` in objects.
    for name in &mut names {
        name.truncate(memchr::memchr(b'@', name).unwrap_or(name.len()));
    }
    Ok(names)
}

fn archive_names(bytes: &[u8], names: &mut Vec<Vec<u8>>) -> object::Result<()> {
    let archive = ArchiveFile::parse(bytes)?;
    // The index also covers thin archives and LTO bitcode.
    if let Some(index) = archive.symbols()? {
        return index
            .into_iter()
            .try_for_each(|symbol| symbol.map(|symbol| names.push(symbol.name().to_vec())));
    }
    archive
        .members()
        .try_for_each(|member| object_names(member?.data(bytes)?, names).map(drop))
}

/// Returns whether `bytes` is a relocatable object.
fn object_names(bytes: &[u8], names: &mut Vec<Vec<u8>>) -> object::Result<bool> {
    fn read<Elf: FileHeader<Endian = Endianness>>(
        bytes: &[u8],
        names: &mut Vec<Vec<u8>>,
    ) -> object::Result<bool> {
        let header = Elf::parse(bytes)?;
        let endian = header.endian()?;
        if header.e_type(endian) != elf::ET_REL {
            return Ok(false);
        }
        let table = header
            .sections(endian, bytes)?
            .symbols(endian, bytes, elf::SHT_SYMTAB)?;
        for symbol in table
            .iter()
            .filter(|symbol| !symbol.is_local() && !symbol.is_undefined(endian))
        {
            names.push(table.symbol_name(endian, symbol)?.to_vec());
        }
        Ok(true)
    }
    match bytes {
        [0x7f, b'E', b'L', b'F', 2, ..] => read::<elf::FileHeader64<Endianness>>(bytes, names),
        [0x7f, b'E', b'L', b'F', ..] => read::<elf::FileHeader32<Endianness>>(bytes, names),
        _ => Ok(false),
    }
}
