//! The debug information says of each part what it said before, at the new addresses.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use gimli::{Dwarf, LittleEndian, SectionId as Id, UnitHeader};
use object::elf;

use super::facts::{self, Bytes, Fact};
use super::{Fault, Fused, ensure};
use crate::elf::Image;

/// They hold no address and no offset.
const VERBATIM: [Id; 4] = [
    Id::DebugAbbrev,
    Id::DebugStr,
    Id::DebugLineStr,
    Id::DebugMacinfo,
];
const THROUGH_UNITS: [Id; 10] = [
    Id::DebugInfo,
    Id::DebugTypes,
    Id::DebugLine,
    Id::DebugAddr,
    Id::DebugStrOffsets,
    Id::DebugRanges,
    Id::DebugRngLists,
    Id::DebugLoc,
    Id::DebugLocLists,
    Id::DebugMacro,
];

struct Sections<'a>(HashMap<Id, Cow<'a, [u8]>>);

/// A part's debug information, and how it should have changed.
struct Source<'a> {
    sections: Sections<'a>,
    starts: HashMap<Id, usize>,
    shift: u64,
    tls: u64,
    /// The ends of its code and data.
    bottom: u64,
    top: u64,
}

pub(super) fn ids() -> impl Iterator<Item = Id> {
    VERBATIM
        .into_iter()
        .chain(THROUGH_UNITS)
        .chain(facts::TABLES)
}

fn bottom(image: &Image) -> u64 {
    let mut bottom = u64::MAX;
    for section in &image.sections {
        if section.sh_type == elf::SHT_PROGBITS && section.sh_flags.contains(elf::SHF_ALLOC) {
            bottom = bottom.min(section.sh_addr);
        }
    }
    if bottom == u64::MAX { 2 } else { bottom.max(2) }
}

fn wrong(id: Id) -> Fault {
    Fault::Carried(id.name().into())
}

impl Fused<'_> {
    pub(super) fn check_debug_information(&self) -> Result<(), Fault> {
        let new = Sections::of(self.output)?;
        let mut starts: HashMap<Id, usize> = ids().map(|id| (id, 0)).collect();
        let mut sources = Vec::new();
        for (id, part) in self.fusion.parts.iter_enumerated() {
            let ends = part.image.loads().map(|load| load.p_vaddr + load.p_memsz);
            let source = Source {
                sections: Sections::of(&part.image)?,
                starts: starts.clone(),
                shift: self.places.shifts[id],
                tls: self.places.tls[id],
                bottom: bottom(&part.image),
                top: ends.max().unwrap_or(0),
            };
            for (&id, start) in &mut starts {
                *start += source.sections.get(id).len();
            }
            sources.push(source);
        }
        let has = |source: &Source, id| !source.sections.get(id).is_empty();
        let is_indexed = |source| has(source, Id::DebugNames) || !has(source, Id::DebugInfo);
        for id in ids() {
            let written = new.get(id);
            if id == Id::DebugNames && !sources.iter().all(is_indexed) {
                ensure(written.is_empty(), wrong(id))?;
                continue;
            }
            let is_copy = |source: &Source| {
                written[source.starts[&id]..].starts_with(&source.sections.get(id))
            };
            let is_right = written.len() == starts[&id]
                && (!VERBATIM.contains(&id) || sources.iter().all(is_copy))
                && (!facts::TABLES.contains(&id)
                    || has_same_table(&sources, id, written) == Ok(true));
            ensure(is_right, wrong(id))?;
        }
        for id in [Id::DebugInfo, Id::DebugTypes] {
            ensure(has_same_units(&sources, id, &new) == Ok(true), wrong(id))?;
        }
        ensure(
            self.has_same_gdb_index(&sources) == Some(true),
            Fault::Carried(".gdb_index".into()),
        )
    }

    fn has_same_gdb_index(&self, sources: &[Source]) -> Option<bool> {
        let read = |image: &Image| {
            facts::of_gdb_index(&image.contents(image.section_named(".gdb_index")?)?)
        };
        if self.output.section_named(".gdb_index").is_none() {
            return Some(true);
        }
        let mut written = read(self.output)?.map(Vec::into_iter);
        for (part, source) in self.fusion.parts.iter().zip(sources) {
            if source.sections.get(Id::DebugInfo).is_empty() {
                continue;
            }
            for (old, new) in read(&part.image)?.iter().zip(&mut written) {
                if !source.became(old, new) {
                    return Some(false);
                }
            }
        }
        Some(written.iter().all(|rest| rest.len() == 0))
    }
}

fn has_same_table(sources: &[Source], id: Id, written: Bytes) -> gimli::Result<bool> {
    let mut new = facts::of_table(id, written)?.into_iter();
    for source in sources {
        if !source.became(&facts::of_table(id, source.sections.get(id))?, &mut new) {
            return Ok(false);
        }
    }
    Ok(new.next().is_none())
}

fn has_same_units(sources: &[Source], id: Id, written: &Sections) -> gimli::Result<bool> {
    let new = written.dwarf()?;
    let mut new_headers = headers(&new, id)?.into_iter();
    for source in sources {
        let old = source.sections.dwarf()?;
        let [mut old_macros, mut new_macros] = [HashSet::default(), HashSet::default()];
        for header in headers(&old, id)? {
            let Some(new_header) = new_headers.next() else {
                return Ok(false);
            };
            let (before, after) = rayon::join(
                || facts::of_unit(&old, header, &mut old_macros),
                || facts::of_unit(&new, new_header, &mut new_macros),
            );
            let mut after = after?.into_iter();
            if !source.became(&before?, &mut after) || after.next().is_some() {
                return Ok(false);
            }
        }
    }
    Ok(new_headers.next().is_none())
}

fn headers<'a>(dwarf: &Dwarf<Bytes<'a>>, id: Id) -> gimli::Result<Vec<UnitHeader<Bytes<'a>>>> {
    if id == Id::DebugInfo {
        dwarf.units().collect()
    } else {
        dwarf.type_units().collect()
    }
}

impl<'a> Sections<'a> {
    fn of(image: &'a Image) -> Result<Self, Fault> {
        let mut sections = HashMap::default();
        for id in ids() {
            if let Some(section) = image.section_named(id.name()) {
                sections.insert(id, image.contents(section).ok_or_else(|| wrong(id))?);
            }
        }
        Ok(Self(sections))
    }

    fn get(&self, id: Id) -> Bytes<'_> {
        Bytes::new(self.0.get(&id).map_or(&[], |bytes| bytes), LittleEndian)
    }

    fn dwarf(&self) -> gimli::Result<Dwarf<Bytes<'_>>> {
        Dwarf::load(|id| Ok(self.get(id)))
    }
}

impl Source<'_> {
    /// Takes one new fact for each old one.
    fn became<'a>(&self, old: &[Fact<'a>], new: &mut impl Iterator<Item = Fact<'a>>) -> bool {
        old.iter()
            .all(|old| new.next().is_some_and(|new| self.is_moved(old, &new)))
    }

    fn is_moved<'a>(&self, old: &Fact<'a>, new: &Fact<'a>) -> bool {
        match (old, new) {
            (&Fact::Address(old), &Fact::Address(new)) => new == self.moved(old),
            (Fact::ZeroBase(true), _) => *new == Fact::Address(self.shift),
            (
                &Fact::FromBase { base, offset },
                &Fact::FromBase {
                    base: new_base,
                    offset: new_offset,
                },
            ) => {
                let (old, new) = (base.wrapping_add(offset), new_base.wrapping_add(new_offset));
                let is_discarded = self.moved(base) == base && base != 0 || self.moved(old) == old;
                new == old.wrapping_add(self.shift) || is_discarded && new == old
            }
            (&Fact::ThreadLocal(old), &Fact::ThreadLocal(new)) => new == old.wrapping_add(self.tls),
            (Fact::Offset(id, old), _) => {
                *new == Fact::Offset(*id, old.wrapping_add(self.starts[id]))
            }
            _ => old == new,
        }
    }

    /// The marks of discarded code stay.
    fn moved(&self, address: u64) -> u64 {
        if address < self.bottom || address > self.top {
            address
        } else {
            address + self.shift
        }
    }
}
