//! What `diff` reports. The field names are those of its JSON.

use std::io;

use serde::Serialize;

use super::pairing::{Item, Nature, Pair};
use super::{Comparison, OriginDiff, PartDiff, SymbolChange};
use crate::command::Facts;
use crate::elf::Image;
use crate::package::sha256_of;
use crate::text::{Text, show};

#[derive(Debug, Serialize)]
pub struct DiffReport {
    pub(super) schema: u32,
    pub(super) command: &'static str,
    pub before: Text,
    pub after: Text,
    pub same: bool,
    /// How many members have the same name and content on both sides.
    pub unchanged: usize,
    /// The dynamically linked ELF files that differ.
    pub files: Vec<ElfDiff>,
    pub others: Vec<OtherDiff>,
    /// A dynamically linked file is gone, and its bytes are in no other.
    #[serde(skip)]
    pub(super) loses_file: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    Removed,
    Changed,
    /// It has another name, and the same content.
    Renamed,
}

#[derive(Debug, Serialize)]
pub struct ElfDiff {
    pub status: Status,
    pub before: Option<Side>,
    pub after: Option<Side>,
    /// `None` if the file is on one side only.
    pub code: Option<Comparison>,
    pub data: Option<Comparison>,
    /// Of a file that has been fused, or is a new private copy. `code` and `data` are then the sums of these.
    pub parts: Vec<PartDiff>,
    /// The executable bytes that fusing has added.
    pub added_code: Option<u64>,
    #[serde(flatten)]
    pub access: Access,
    pub origins: Vec<OriginDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbols: Option<Vec<SymbolChange>>,
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub file: Text,
    pub sha256: String,
    #[serde(flatten)]
    pub facts: Facts,
    /// Each is `NODE of FILE`.
    pub needed_versions: Vec<Text>,
}

#[derive(Debug, Serialize)]
pub struct OtherDiff {
    pub status: Status,
    pub before: Option<Text>,
    pub after: Option<Text>,
    /// Where it leads now, if it is a link.
    pub target: Option<Text>,
    pub old_target: Option<Text>,
    #[serde(flatten)]
    pub access: Access,
}

/// Each is before and after, and `None` unless those are known and differ.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Access {
    /// In octal.
    pub mode: Option<[String; 2]>,
    /// How many names it has within its side.
    pub hard_links: Option<[usize; 2]>,
}

impl Access {
    pub(super) fn new(pair: &Pair) -> Self {
        fn change<T: PartialEq>(old: Option<T>, new: Option<T>) -> Option<[T; 2]> {
            Some([old?, new?]).filter(|[old, new]| old != new)
        }
        let Some((old, new)) = pair.before.as_ref().zip(pair.after.as_ref()) else {
            return Self::default();
        };
        Self {
            mode: change(old.mode, new.mode).map(|modes| modes.map(|mode| format!("{mode:04o}"))),
            hard_links: change(old.hard_links, new.hard_links),
        }
    }
}

impl Side {
    pub(super) fn new(item: &Item, image: &Image) -> io::Result<Self> {
        let mut needed_versions = Vec::new();
        for need in &image.linkage.needs {
            for version in &need.versions {
                needed_versions.push(Text([&version.name[..], b" of ", &need.file].concat()));
            }
        }
        Ok(Self {
            file: show(&item.name),
            sha256: sha256_of(&image.file.path)?,
            facts: Facts::of(image),
            needed_versions,
        })
    }
}

impl OtherDiff {
    pub(super) fn new(status: Status, pair: &Pair, access: Access) -> Self {
        let target = |item: &Option<Item>| match item.as_ref()?.nature {
            Nature::Link(target) => Some(show(target)),
            _ => None,
        };
        Self {
            status,
            before: pair.before.as_ref().map(|item| show(&item.name)),
            after: pair.after.as_ref().map(|item| show(&item.name)),
            target: target(&pair.after),
            old_target: target(&pair.before),
            access,
        }
    }
}

impl DiffReport {
    /// Whether all the code and data that is there now is known to come from BEFORE or its libraries, and none
    /// is lost.
    pub fn has_same_content(&self) -> bool {
        let mut files = self.files.iter().filter(|file| file.after.is_some());
        !self.loses_file
            && files.all(|file| {
                file.has_same_content() == Some(true)
                    && file.parts.iter().all(|part| part.source.is_some())
            })
    }
}

impl ElfDiff {
    /// `None` if there is nothing to compare it with.
    pub fn has_same_content(&self) -> Option<bool> {
        let parts = self.parts.iter().flat_map(|part| [&part.code, &part.data]);
        let all = [&self.code, &self.data].into_iter().chain(parts).flatten();
        all.map(|comparison| comparison.same)
            .reduce(|one, other| one && other)
    }
}
