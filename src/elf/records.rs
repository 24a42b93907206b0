//! Reading a `Linkage`: the strings of .dynamic, and the two linked lists of versions.

use object::elf::{self, Verdaux, Verdef, Vernaux, Verneed};
use object::{Endianness, Pod};

use super::problem::{Damage, Limit, past_limit};
use super::{
    Image, LINKAGE_TAGS, NeededVersion, OTHER_STRING_TAGS, Parsed, Table, VersionDef, VersionNeed,
    malformed,
};
use crate::limits;

impl Image {
    pub(super) fn read_linkage(&mut self) -> Parsed<()> {
        self.read_names()?;
        if let Some(mut records) = Records::of(self, Table::Verdef) {
            let definitions = records.definitions()?;
            let Records { end, strings, .. } = records;
            self.linkage.definitions = definitions;
            self.linkage_strings.extend(strings);
            self.locate(Table::Verdef, end as u64)?;
        }
        if let Some(mut records) = Records::of(self, Table::Verneed) {
            let needs = records.needs()?;
            let Records { end, strings, .. } = records;
            self.linkage.needs = needs;
            self.linkage_strings.extend(strings);
            self.locate(Table::Verneed, end as u64)?;
        }
        Ok(())
    }

    fn read_names(&mut self) -> Parsed<()> {
        let mut total = 0;
        for &(tag, value) in &self.dynamic {
            if !LINKAGE_TAGS.contains(&tag) && !OTHER_STRING_TAGS.contains(&tag) {
                continue;
            }
            let string = self.owned_string(value)?;
            total += string.len();
            if total > limits::NAME_BYTES {
                return Err(past_limit(Limit::LibraryNameBytes, limits::NAME_BYTES));
            }
            self.linkage_strings.push(value as u32);
            match tag {
                elf::DT_NEEDED => self.linkage.needed.push(string),
                elf::DT_FILTER => self.linkage.filtees.push(string),
                elf::DT_AUXILIARY => self.linkage.auxiliaries.push(string),
                elf::DT_SONAME => self.linkage.soname = Some(string),
                elf::DT_RPATH => self.linkage.rpath = Some(string),
                elf::DT_RUNPATH => self.linkage.runpath = Some(string),
                _ => {}
            }
        }
        if self.linkage.search_entries().count() > limits::HEADER_ENTRIES {
            return Err(past_limit(Limit::SearchEntries, limits::HEADER_ENTRIES));
        }
        Ok(())
    }

    fn owned_string(&self, offset: u64) -> Parsed<Vec<u8>> {
        Ok(self
            .string(offset)
            .ok_or(Damage::NameOutsideStrings)?
            .to_vec())
    }
}

/// Walks the linked records of a version table, and keeps count of how far they reach.
struct Records<'a> {
    image: &'a Image,
    bytes: &'a [u8],
    end: usize,
    /// Chains may share records, so their total is bounded apart from the table's size.
    budget: usize,
    strings: Vec<u32>,
}

impl<'a> Records<'a> {
    fn of(image: &'a Image, table: Table) -> Option<Self> {
        let rest = image.rest_of_segment(image.tag(table.tag()?)?);
        Some(Self {
            image,
            bytes: rest.map_or(&[], |rest| image.read(rest)),
            end: 0,
            budget: limits::VERSION_BYTES,
            strings: Vec::new(),
        })
    }

    fn definitions(&mut self) -> Parsed<Vec<VersionDef>> {
        let endian = self.image.encoder.endian();
        let mut definitions = Vec::new();
        for (offset, node) in self.chain(0, |node: &Verdef<Endianness>| node.vd_next.get(endian))? {
            let first = offset + node.vd_aux.get(endian) as usize;
            let names = self.chain(first, |aux: &Verdaux<Endianness>| aux.vda_next.get(endian))?;
            let flags = node.vd_flags.get(endian);
            // The loader never reads the base's hash.
            let hash = (!flags.contains(elf::VER_FLG_BASE)).then(|| node.vd_hash.get(endian));
            let name = self.name(names[0].1.vda_name.get(endian), hash)?;
            let mut parents = Vec::new();
            for (_, aux) in names.iter().take(node.vd_cnt.get(endian).into()).skip(1) {
                parents.push(self.name(aux.vda_name.get(endian), None)?);
            }
            definitions.push(VersionDef {
                index: node.vd_ndx.get(endian).0,
                flags,
                name,
                parents,
            });
        }
        Ok(definitions)
    }

    fn needs(&mut self) -> Parsed<Vec<VersionNeed>> {
        let endian = self.image.encoder.endian();
        let mut needs = Vec::new();
        for (offset, need) in
            self.chain(0, |need: &Verneed<Endianness>| need.vn_next.get(endian))?
        {
            let first = offset + need.vn_aux.get(endian) as usize;
            let mut versions = Vec::new();
            for (_, aux) in
                self.chain(first, |aux: &Vernaux<Endianness>| aux.vna_next.get(endian))?
            {
                versions.push(NeededVersion {
                    index: aux.vna_other.get(endian).0,
                    flags: aux.vna_flags.get(endian),
                    name: self.name(aux.vna_name.get(endian), Some(aux.vna_hash.get(endian)))?,
                });
            }
            let file = self.name(need.vn_file.get(endian), None)?;
            needs.push(VersionNeed { file, versions });
        }
        Ok(needs)
    }

    /// The records from `offset` on, each with its own offset. `next` gives the distance to the following one.
    fn chain<T: Pod>(
        &mut self,
        mut offset: usize,
        next: impl Fn(&T) -> u32,
    ) -> Parsed<Vec<(usize, &'a T)>> {
        let mut records = Vec::new();
        loop {
            let Some((record, _)) = self
                .bytes
                .get(offset..)
                .and_then(|rest| object::from_bytes::<T>(rest).ok())
            else {
                return malformed(Damage::VersionsLeaveSegment);
            };
            self.spend(256)?;
            self.end = self.end.max(offset + size_of::<T>());
            records.push((offset, record));
            match next(record) {
                0 => return Ok(records),
                step => offset = offset.saturating_add(step as usize),
            }
        }
    }

    fn spend(&mut self, bytes: usize) -> Parsed<()> {
        let left = self.budget.checked_sub(bytes);
        self.budget = left.ok_or(past_limit(Limit::VersionBytes, limits::VERSION_BYTES))?;
        Ok(())
    }

    fn name(&mut self, offset: u32, hash: Option<u32>) -> Parsed<Vec<u8>> {
        let name = self.image.owned_string(offset.into())?;
        self.spend(name.len())?;
        self.strings.push(offset);
        if hash.is_some_and(|hash| hash != elf::hash(&name)) {
            return malformed(Damage::VersionHash(crate::text::show(&name)));
        }
        Ok(name)
    }
}
