//! The parts' debug information as one, at their new addresses.
//!
//! This does what a linker does. Sections of one name are laid end to end, and each field that holds
//! an address or an offset into such a section is adjusted. A finished library has no relocations
//! that say where those fields are, so they are found by reading it. No field changes its size, so
//! whatever is not understood to be one stays as the compiler wrote it.

mod gdb_index;
mod mover;
mod tables;
mod units;

use super::obstacle::refuse;
use super::{IndexLeftOut, Layout, Obstacle};
use crate::edit::Part;
use crate::elf::{Compression, Image};
use crate::error::Result;
use gdb_index::GdbIndex;
use mover::{Failure, Kind, Mover, PerKind};

const GDB_INDEX: &str = ".gdb_index";
/// Each names the file that dwz moved a library's shared entries to.
const SUPPLEMENTS: [&str; 2] = [".gnu_debugaltlink", ".debug_sup"];

#[derive(Default)]
pub(super) struct Merged {
    pub sections: Vec<Section>,
    pub left_out: Vec<IndexLeftOut>,
}

pub(super) struct Section {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    pub is_strings: bool,
    pub compression: Option<Compression>,
}

/// Whether `merge` sees to the section of this name.
pub(super) fn covers(name: &[u8]) -> bool {
    let names = Kind::ALL.into_iter().map(Kind::name);
    let mut names = names.chain(SUPPLEMENTS).chain([GDB_INDEX]);
    names.any(|known| known.as_bytes() == name)
}

pub(super) fn merge(layout: &Layout) -> Result<Merged> {
    let parts = &layout.fusion.parts;
    let mut merged = Merged::default();
    let mut new: PerKind<Vec<u8>> = PerKind::default();
    let mut index = Some(GdbIndex::default());
    for (id, part) in parts.iter_enumerated() {
        let mut old = PerKind::default();
        for kind in Kind::ALL {
            old[kind] = contents(part, kind.name())?;
        }
        let mut mover = Mover::append(&old, &mut new, layout, id);
        let unmovable = |Failure(kind, cause)| refuse(part, Obstacle::Dwarf(kind.name(), cause));
        units::adjust(&mut mover).map_err(unmovable)?;
        tables::adjust(&mut mover).map_err(unmovable)?;
        if has_entries(&part.image) {
            let own = contents(part, GDB_INDEX)?;
            index = index.and_then(|index| index.with(&own, &mover));
        }
        part.image.file.release();
    }

    // A debugger looks nowhere else once it has an index, so one that lacks a part would hide it.
    let described = || parts.iter().filter(|part| has_entries(&part.image));
    let has = |part: &Part, name| part.image.section_named(name).is_some();
    let names = Kind::Names.name();
    if !new[Kind::Names].is_empty() && !described().all(|part| has(part, names)) {
        new[Kind::Names].clear();
        merged.left_out.push(IndexLeftOut(names));
    }
    for kind in Kind::ALL {
        let sections = parts.iter().filter_map(|part| {
            let image = &part.image;
            image.compression(image.section_named(kind.name())?)
        });
        merged.sections.push(Section {
            name: kind.name(),
            bytes: std::mem::take(&mut new[kind]),
            is_strings: matches!(kind, Kind::Str | Kind::LineStr),
            compression: sections.max(),
        });
    }
    if described().any(|part| has(part, GDB_INDEX)) {
        match index.and_then(GdbIndex::encode) {
            Some(bytes) => merged.sections.push(plain(GDB_INDEX, bytes)),
            None => merged.left_out.push(IndexLeftOut(GDB_INDEX)),
        }
    }
    let mut supplement: Option<Section> = None;
    for part in described() {
        for name in SUPPLEMENTS.into_iter().filter(|name| has(part, name)) {
            let own = contents(part, name)?;
            if *supplement
                .get_or_insert_with(|| plain(name, own.to_vec()))
                .bytes
                != *own
            {
                return Err(refuse(part, Obstacle::SecondSupplement(name)));
            }
        }
    }
    merged.sections.extend(supplement);
    merged.sections.retain(|section| !section.bytes.is_empty());
    Ok(merged)
}

fn plain(name: &'static str, bytes: Vec<u8>) -> Section {
    Section {
        name,
        bytes,
        is_strings: false,
        compression: None,
    }
}

fn has_entries(image: &Image) -> bool {
    image.section_named(Kind::Info.name()).is_some()
}

/// It is empty if the part has no such section.
fn contents<'a>(part: &'a Part, name: &'static str) -> Result<std::borrow::Cow<'a, [u8]>> {
    let Some(section) = part.image.section_named(name) else {
        return Ok(Default::default());
    };
    let contents = part.image.contents(section);
    contents.ok_or_else(|| refuse(part, Obstacle::Unreadable(name.into())))
}
