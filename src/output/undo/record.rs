//! The stored form of one edit that can be undone. Its format is a promise.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::UndoProblem;
use crate::elf::Mapped;
use crate::error::{Context, Error, Result};
use crate::paths;
use crate::text::{bytes_of, path_of};

pub(super) const FORMAT: u32 = 1;
pub(super) const RECORD: &str = "record.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub format: u32,
    /// Nanoseconds since 1970. It orders the edits of different folders.
    pub time: u64,
    pub changes: Vec<Change>,
    /// Those that the edit made, the innermost first.
    pub new_folders: Vec<StoredPath>,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Change {
    /// From the folder that holds `.elfisolate-undo`, so that an environment can be moved.
    pub path: StoredPath,
    pub before: State,
    pub after: State,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum State {
    Absent,
    File {
        size: u64,
        crc32: u32,
    },
    Link(StoredPath),
    /// A folder or a device.
    Other,
}

/// JSON has no strings that are not UTF-8.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    pub fn of(path: &Path) -> Self {
        match path.to_str() {
            Some(text) => Self::Text(text.to_owned()),
            None => Self::Bytes(bytes_of(path).to_vec()),
        }
    }

    pub fn get(&self) -> &Path {
        match self {
            Self::Text(text) => Path::new(text),
            Self::Bytes(bytes) => path_of(bytes),
        }
    }

    /// A record came with its folder, and must not lead out of that, by `..` or through a link.
    fn stays_in(&self, home: &Path) -> bool {
        let path = home.join(self.get());
        let mut parts = self.get().components();
        parts.all(|part| matches!(part, Component::Normal(_)))
            && path != home
            && paths::resolve_folder(&path) == path
    }
}

impl State {
    pub fn at(path: &Path) -> Result<Self> {
        Self::read(path).at(&paths::for_display(path), "read it")
    }

    fn read(path: &Path) -> io::Result<Self> {
        let metadata = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::Absent),
            metadata => metadata?,
        };
        Ok(if metadata.is_symlink() {
            Self::Link(StoredPath::of(&path.read_link()?))
        } else if metadata.is_file() {
            Self::File {
                size: metadata.len(),
                crc32: Mapped::open(path)?.checksum(),
            }
        } else {
            Self::Other
        })
    }
}

impl Record {
    /// The record of a layer, whose paths start at `home`.
    pub fn read(layer: &Path, home: &Path) -> Result<Self> {
        let path = layer.join(RECORD);
        let shown = paths::for_display(&path);
        let bytes = fs::read(&path).at(&shown, "read it")?;
        let record = Self::parse(&bytes).map_err(|problem| Error::about(&shown, problem))?;
        let changed = record.changes.iter().map(|change| &change.path);
        if !changed
            .chain(&record.new_folders)
            .all(|path| path.stays_in(home))
        {
            return Err(Error::about(&shown, UndoProblem::LeadsOutside));
        }
        Ok(record)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, UndoProblem> {
        let header: Header = serde_json::from_slice(bytes).map_err(|_| UndoProblem::Damaged)?;
        if header.format != FORMAT {
            return Err(UndoProblem::Format(header.format));
        }
        serde_json::from_slice(bytes).map_err(|_| UndoProblem::Damaged)
    }

    pub fn write(&self, layer: &Path) -> io::Result<()> {
        let file = fs::File::create_new(layer.join(RECORD))?;
        io::Write::write_all(&mut &file, &serde_json::to_vec_pretty(self)?)?;
        file.sync_all()
    }
}

/// Where a layer keeps what was there before its change of this number.
pub(super) fn original(layer: &Path, change: usize) -> PathBuf {
    layer.join(format!("old-{change}"))
}
