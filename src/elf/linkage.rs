//! How a file names itself, its dependencies and their versions.

use object::elf::{self, DynamicTag, VersionFlags};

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

    /// The first node brings the base definition, which has the SONAME or else `file_name`.
    pub fn add_node(&mut self, index: u16, node: &[u8], file_name: &[u8]) {
        if !self.definitions.iter().any(VersionDef::is_base) {
            let base = VersionDef {
                index: VERSYM_GLOBAL,
                flags: elf::VER_FLG_BASE,
                name: self.soname.clone().unwrap_or(file_name.to_vec()),
                parents: Vec::new(),
            };
            self.definitions.insert(0, base);
        }
        self.definitions.push(VersionDef {
            index,
            flags: VersionFlags(0),
            name: node.to_vec(),
            parents: Vec::new(),
        });
    }

    pub fn index_of_node(&self, name: &[u8]) -> Option<u16> {
        self.nodes()
            .find(|node| node.name == name)
            .map(|node| node.index)
    }

    /// What each index stands for, by index.
    pub fn versions(&self) -> Vec<Version<'_>> {
        self.positions()
            .into_iter()
            .map(|position| self.version_at(position))
            .collect()
    }

    pub(super) fn positions(&self) -> Vec<Position> {
        let mut table = vec![Position::None; 2];
        let mut enter = |index: u16, position| {
            let index = usize::from(index & !VERSYM_HIDDEN);
            table.resize(table.len().max(index + 1), Position::None);
            table[index] = position;
        };
        for (need, library) in self.needs.iter().enumerate() {
            for (version, needed) in library.versions.iter().enumerate() {
                enter(needed.index, Position::Needed { need, version });
            }
        }
        for (position, node) in self.definitions.iter().enumerate() {
            if !node.is_base() {
                enter(node.index, Position::Defined(position));
            }
        }
        table
    }

    #[inline]
    pub(super) fn version_at(&self, position: Position) -> Version<'_> {
        match position {
            Position::None => Version::None,
            Position::Defined(node) => Version::Defined(&self.definitions[node].name),
            Position::Needed { need, version } => Version::Needed {
                file: &self.needs[need].file,
                node: &self.needs[need].versions[version].name,
            },
        }
    }
}

/// Where a `Linkage` has the version that an index stands for.
#[derive(Clone, Copy)]
pub(super) enum Position {
    None,
    Defined(usize),
    Needed { need: usize, version: usize },
}
