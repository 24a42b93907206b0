//! What all archives share: unpacking without leaving the scratch folder, and without filling the disk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;

use foldhash::HashMap;

use crate::error::{Context, Error, Result};
use crate::limits;
use crate::package::content::BUFFER;
use crate::package::problem::PackageProblem;
use crate::package::texts::{self, Mentions};
use crate::package::{Entries, Form, Format, Kind, Package, manifest};
use crate::paths::{self, MAX_LINKS};
use crate::progress::Progress;
use crate::text::{path_of, show};

const PIECES_IN_FLIGHT: usize = 8;

/// Which members of an archive reach the disk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::package) enum Unpacking {
    /// ELF files, manifests and development files.
    #[default]
    Editable,
    All,
}

pub(super) struct Unpacker<'a> {
    /// The archive, as it was typed.
    pub path: &'a Path,
    pub root: PathBuf,
    pub size: u64,
    pub unpacking: Unpacking,
    pub progress: &'a dyn Progress,
    /// What it is taken for so far, which is what an error calls it.
    pub form: Form,
    pub entries: Entries,
    pub mentions: Mentions,
    /// The symbolic links, by their place in the archive. They reach the disk last, so nothing is written through one.
    links: HashMap<PathBuf, PathBuf>,
}

/// Why unpacking stopped.
pub(super) enum Failure {
    Io(io::Error),
    Escapes(Vec<u8>),
    Problem(PackageProblem),
}

pub(super) type Opened = Result<Box<dyn Format>, Failure>;

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<zip::result::ZipError> for Failure {
    fn from(error: zip::result::ZipError) -> Self {
        Self::Io(error.into())
    }
}

impl<'a> Unpacker<'a> {
    pub fn new(
        path: &'a Path,
        root: PathBuf,
        form: Form,
        unpacking: Unpacking,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        fs::create_dir(&root).at(&root, "create it")?;
        Ok(Self {
            path,
            root,
            size: path.metadata().at(path, "open it")?.len(),
            unpacking,
            progress,
            form,
            entries: Entries::new(),
            mentions: Mentions::new(),
            links: HashMap::default(),
        })
    }

    /// The most bytes that the archive may expand to.
    pub fn limit(&self) -> u64 {
        let by_ratio = self.size.saturating_mul(limits::EXPANSION_RATIO);
        by_ratio.max(limits::EXPANSION_FLOOR)
    }

    pub fn failure(&self, failure: Failure) -> Error {
        let problem = match failure {
            Failure::Problem(problem) => problem,
            Failure::Escapes(member) => PackageProblem::Escapes(show(&member)),
            Failure::Io(error) => match error.kind() {
                io::ErrorKind::AlreadyExists => PackageProblem::DuplicateMember,
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    PackageProblem::NoRoomToUnpack(error.to_string())
                }
                _ => PackageProblem::Damaged(self.form, error.to_string()),
            },
        };
        Error::about(self.path, problem)
    }

    /// Where a member would land, from the archive's root.
    pub fn place(&self, name: &[u8]) -> Result<PathBuf, Failure> {
        let path = path_of(name);
        let mut parts = path.components();
        if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Failure::Escapes(name.to_vec()));
        }
        let Some(last) = path.file_name() else {
            return Ok(PathBuf::new());
        };
        match self.follow(paths::folder(path)) {
            Some(folder) => Ok(folder.join(last)),
            None => Err(Failure::Escapes(name.to_vec())),
        }
    }

    pub fn add_link(&mut self, place: PathBuf, target: &Path) {
        self.links.insert(place, target.to_owned());
    }

    /// Resolves every link in a path. `None` if it leaves the archive, or loops.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        let mut pending: Vec<Component> = path.components().rev().collect();
        let mut done = PathBuf::new();
        let mut links = 0;
        while let Some(part) = pending.pop() {
            match part {
                Component::CurDir => continue,
                Component::Normal(name) => done.push(name),
                Component::ParentDir if done.pop() => continue,
                _ => return None,
            }
            if let Some(target) = self.links.get(&done) {
                links += 1;
                if links > MAX_LINKS {
                    return None;
                }
                done.pop();
                pending.extend(target.components().rev());
            }
        }
        Some(done)
    }

    /// Creates the links that stay inside, and hands over the package.
    pub fn finish(self, format: Box<dyn Format>) -> Result<Package> {
        let mut inside: Vec<_> = self.links.iter().collect();
        inside.retain(|(place, _)| self.follow(place).is_some());
        for (place, _) in &inside {
            fs::create_dir_all(paths::folder(&self.root.join(place)))
                .map_err(|error| self.failure(error.into()))?;
        }
        for (place, target) in inside {
            // A name that is taken belongs to a file or folder of the archive, which matters more.
            _ = std::os::unix::fs::symlink(target, self.root.join(place));
        }
        Ok(Package {
            path: self.path.to_owned(),
            root: self.root,
            entries: self.entries,
            form: self.form,
            installation: None,
            streamed: self.mentions,
            format,
        })
    }
}

/// Writes a member to `path` if it is wanted there. Returns its kind and, if it stays in the archive, its first
/// bytes, which have been read.
pub(super) fn unpack(
    member: &mut impl Read,
    path: &Path,
    unpacking: Unpacking,
) -> io::Result<(Kind, Vec<u8>)> {
    let mut start = Vec::new();
    member.take(4).read_to_end(&mut start)?;
    let kind = if start == object::elf::ELFMAG {
        Kind::Elf
    } else if unpacking == Unpacking::All
        || manifest::is_manifest(path)
        || texts::is_development_file(path)
    {
        Kind::File
    } else {
        return Ok((Kind::Packed, start));
    };
    fs::create_dir_all(paths::folder(path))?;
    write_member(start.chain(member), &File::create_new(path)?)?;
    Ok((kind, Vec::new()))
}

/// Writing takes half as long as decompressing, so all but a small member is written on a thread of its own.
fn write_member(mut member: impl Read, file: &File) -> io::Result<()> {
    let first = next_piece(&mut member)?;
    if first.len() < BUFFER {
        return write_sparsely([first], file);
    }
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(PIECES_IN_FLIGHT);
        let writer =
            std::thread::Builder::new().spawn_scoped(scope, || write_sparsely(receiver, file))?;
        let mut piece = first;
        // Sending fails once the writer has, and that has the error.
        while !piece.is_empty() && sender.send(piece).is_ok() {
            piece = next_piece(&mut member)?;
        }
        drop(sender);
        writer.join().unwrap_or(Err(io::ErrorKind::Other.into()))
    })
}

fn next_piece(member: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut piece = Vec::with_capacity(BUFFER);
    member.take(BUFFER as u64).read_to_end(&mut piece)?;
    Ok(piece)
}

/// Runs of zeros are what a bomb is made of, and need no disk.
fn write_sparsely(pieces: impl IntoIterator<Item = Vec<u8>>, file: &File) -> io::Result<()> {
    let mut offset = 0;
    for piece in pieces {
        if piece.iter().any(|&byte| byte != 0) {
            file.write_all_at(&piece, offset)?;
        }
        offset += piece.len() as u64;
    }
    file.set_len(offset)
}

/// Tells the progress bar of what is read through it.
pub(super) struct Reported<'a, R>(pub R, pub &'a dyn Progress);

impl<R: Read> Read for Reported<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.advance(len as u64);
        Ok(len)
    }
}
