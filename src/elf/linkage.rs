//! How a file names itself, its dependencies and their versions.

use object::elf::{self, DynamicTag, VersionFlags};
use object::{Endianness, Pod};

use super::problem::{Damage, Limit, past_limit};
use super::{Image, Parsed, Table, malformed};
use crate::limits;

/// In .gnu.version, a symbol with no version.
pub const VERSYM_GLOBAL: u16 = 1;
/// In .gnu.version, marks a version that is not the default.
pub const VERSYM_HIDDEN: u16 = elf::VERSYM_HIDDEN.0;

/// The dynamic entries whose value is a string: those that `Linkage` holds, and those that no edit changes.
pub const LINKAGE_TAGS: [DynamicTag; 6] = [
    elf::DT_NEEDED,
    elf::DT_SONAME,
    elf::DT_RPATH,
    elf::DT_RUNPATH,
    elf::DT_FILTER,
    elf::DT_AUXILIARY,
];
pub const OTHER_STRING_TAGS: [DynamicTag; 3] = [elf::DT_CONFIG, elf::DT_AUDIT, elf::DT_DEPAUDIT];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Linkage {
    pub soname: Option<Vec<u8>>,
    pub needed: Vec<Vec<u8>>,
    /// DT_FILTER and DT_AUXILIARY.
    pub filtees: Vec<Vec<u8>>,
    pub auxiliaries: Vec<Vec<u8>>,
    pub rpath: Option<Vec<u8>>,
    pub runpath: Option<Vec<u8>>,
    pub definitions: Vec<VersionDef>,
    pub needs: Vec<VersionNeed>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionDef {
    pub index: u16,
    pub flags: VersionFlags,
    pub name: Vec<u8>,
    pub parents: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionNeed {
    pub file: Vec<u8>,
    pub versions: Vec<NeededVersion>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NeededVersion {
    /// `vna_other`: the index, and in bit 15 a flag.
    pub index: u16,
    pub flags: VersionFlags,
    pub name: Vec<u8>,
}

/// What an index of .gnu.version stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Version<'a> {
    None,
    Defined(&'a [u8]),
    Needed { file: &'a [u8], node: &'a [u8] },
}

impl<'a> Version<'a> {
    pub fn node(self) -> Option<&'a [u8]> {
        match self {
            Self::None => None,
            Self::Defined(node) | Self::Needed { node, .. } => Some(node),
        }
    }
}

impl VersionDef {
    /// The base definition carries the file's name, and is no node.
    pub fn is_base(&self) -> bool {
        self.flags.contains(elf::VER_FLG_BASE)
    }
}

impl Linkage {
    /// The search path in force: a RUNPATH overrides an RPATH.
    pub fn search_path(&self) -> Option<&[u8]> {
        self.runpath.as_deref().or(self.rpath.as_deref())
    }

    pub fn search_entries(&self) -> impl Iterator<Item = &[u8]> {
        self.search_path()
            .filter(|path| !path.is_empty())
            .into_iter()
            .flat_map(|path| path.split(|&byte| byte == b':'))
    }

    /// Every library that it names to the loader.
    pub fn libraries(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.needed
            .iter()
            .chain(&self.filtees)
            .chain(&self.auxiliaries)
    }

    /// Each of `LINKAGE_TAGS`, with its values.
    pub fn entries(&self) -> [(DynamicTag, &[Vec<u8>]); 6] {
        [
            (elf::DT_NEEDED, &self.needed),
            (elf::DT_FILTER, &self.filtees),
            (elf::DT_AUXILIARY, &self.auxiliaries),
            (elf::DT_SONAME, self.soname.as_slice()),
            (elf::DT_RPATH, self.rpath.as_slice()),
            (elf::DT_RUNPATH, self.runpath.as_slice()),
        ]
    }

    /// All that it needs of .dynstr.
    pub fn strings(&self) -> Vec<&[u8]> {
        let mut strings: Vec<&[u8]> = Vec::new();
        for (_, values) in self.entries() {
            strings.extend(values.iter().map(Vec::as_slice));
        }
        for node in &self.definitions {
            strings.push(&node.name);
            strings.extend(node.parents.iter().map(Vec::as_slice));
        }
        for need in &self.needs {
            strings.push(&need.file);
            strings.extend(need.versions.iter().map(|node| &node.name[..]));
        }
        strings
    }

    pub fn nodes(&self) -> impl Iterator<Item = &VersionDef> {
        self.definitions
            .iter()
            .filter(|definition| !definition.is_base())
    }

    /// What each index stands for, by index.
    pub fn versions(&self) -> Vec<Version<'_>> {
        self.positions()
            .into_iter()
            .map(|position| self.version_at(position))
            .collect()
    }

    /// For each index: (need, version), or (`usize::MAX`, definition).
    fn positions(&self) -> Vec<Option<(usize, usize)>> {
        let mut table = vec![None; 2];
        let mut enter = |index: u16, position| {
            let index = usize::from(index & !VERSYM_HIDDEN);
            table.resize(table.len().max(index + 1), None);
            table[index] = Some(position);
        };
        for (n, need) in self.needs.iter().enumerate() {
            need.versions
                .iter()
                .enumerate()
                .for_each(|(v, version)| enter(version.index, (n, v)));
        }
        for (d, definition) in self
            .definitions
            .iter()
            .enumerate()
            .filter(|(_, definition)| !definition.is_base())
        {
            enter(definition.index, (usize::MAX, d));
        }
        table
    }

    #[inline]
    fn version_at(&self, position: Option<(usize, usize)>) -> Version<'_> {
        match position {
            None => Version::None,
            Some((usize::MAX, d)) => Version::Defined(&self.definitions[d].name),
            Some((n, v)) => Version::Needed {
                file: &self.needs[n].file,
                node: &self.needs[n].versions[v].name,
            },
        }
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

impl Image {
    #[inline]
    pub fn version(&self, versym: u16) -> Version<'_> {
        let positions = self.versions.get_or_init(|| self.linkage.positions());
        self.linkage.version_at(
            positions
                .get(usize::from(versym & !VERSYM_HIDDEN))
                .copied()
                .flatten(),
        )
    }

    fn owned_string(&self, offset: u64) -> Parsed<Vec<u8>> {
        self.string(offset).map_or_else(
            || malformed(Damage::NameOutsideStrings),
            |name| Ok(name.to_vec()),
        )
    }

    pub(super) fn read_linkage(&mut self) -> Parsed<Linkage> {
        let mut linkage = Linkage::default();
        let (mut total, mut strings) = (0, Vec::new());
        for &(tag, value) in self
            .dynamic
            .iter()
            .filter(|(tag, _)| LINKAGE_TAGS.contains(tag) || OTHER_STRING_TAGS.contains(tag))
        {
            let string = self.owned_string(value)?;
            total += string.len();
            strings.push(value as u32);
            if total > limits::NAME_BYTES {
                return Err(past_limit(Limit::LibraryNameBytes, limits::NAME_BYTES));
            }
            match tag {
                elf::DT_NEEDED => linkage.needed.push(string),
                elf::DT_FILTER => linkage.filtees.push(string),
                elf::DT_AUXILIARY => linkage.auxiliaries.push(string),
                elf::DT_SONAME => linkage.soname = Some(string),
                elf::DT_RPATH => linkage.rpath = Some(string),
                elf::DT_RUNPATH => linkage.runpath = Some(string),
                _ => {}
            }
        }
        if linkage.search_entries().count() > limits::HEADER_ENTRIES {
            return Err(past_limit(Limit::SearchEntries, limits::HEADER_ENTRIES));
        }
        let endian = self.encoder.endian();
        if let Some(mut records) = Records::of(self, Table::Verdef) {
            for (offset, def) in
                records.chain(0, |def: &elf::Verdef<Endianness>| def.vd_next.get(endian))?
            {
                let (first, flags) = (
                    offset + def.vd_aux.get(endian) as usize,
                    def.vd_flags.get(endian),
                );
                let names = records.chain(first, |aux: &elf::Verdaux<Endianness>| {
                    aux.vda_next.get(endian)
                })?;
                // The loader never reads the base's hash.
                let hash = (!flags.contains(elf::VER_FLG_BASE)).then(|| def.vd_hash.get(endian));
                let name = records.name(names[0].1.vda_name.get(endian), hash)?;
                let parents = names.iter().take(def.vd_cnt.get(endian).into()).skip(1);
                let parents = parents
                    .map(|aux| records.name(aux.1.vda_name.get(endian), None))
                    .collect::<Parsed<_>>()?;
                linkage.definitions.push(VersionDef {
                    index: def.vd_ndx.get(endian).0,
                    flags,
                    name,
                    parents,
                });
            }
            strings.append(&mut records.strings);
            self.locate(Table::Verdef, records.end as u64)?;
        }
        if let Some(mut records) = Records::of(self, Table::Verneed) {
            for (offset, need) in records.chain(0, |need: &elf::Verneed<Endianness>| {
                need.vn_next.get(endian)
            })? {
                let (first, mut versions) = (offset + need.vn_aux.get(endian) as usize, Vec::new());
                for (_, aux) in records.chain(first, |aux: &elf::Vernaux<Endianness>| {
                    aux.vna_next.get(endian)
                })? {
                    let name =
                        records.name(aux.vna_name.get(endian), Some(aux.vna_hash.get(endian)))?;
                    let (index, flags) = (aux.vna_other.get(endian).0, aux.vna_flags.get(endian));
                    versions.push(NeededVersion { index, flags, name });
                }
                linkage.needs.push(VersionNeed {
                    file: records.name(need.vn_file.get(endian), None)?,
                    versions,
                });
            }
            strings.append(&mut records.strings);
            self.locate(Table::Verneed, records.end as u64)?;
        }
        self.linkage_strings = strings;
        Ok(linkage)
    }
}
