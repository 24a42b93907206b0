//! A tar stream: a whole tarball, or a part of a `.conda` or a `.deb`.
//!
//! It is read twice: once to unpack, and once to write the output. All but the members that change is copied byte for
//! byte, global headers and end marks included.

mod read;
mod write;

use std::fs;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use tar::EntryType;

use super::Unpacking;
use super::compression::Compression;
use super::recoder::Recoder;
use super::unpack::{self, Failure, Unpacker};
use crate::limits;
use crate::package::content::Content;
use crate::package::problem::PackageProblem;
use crate::package::revision::{Added, AddedKind, Change};
use crate::package::texts::{self, Names};
use crate::package::{Entry, EntryId, Kind, Writing, code};
use crate::paths::{self, with_last};
use crate::text::{bytes_of, path_of};
use read::{Head, Reader};
use write::Member;

pub(super) struct Tar {
    pub compression: Compression,
    /// The members that an edit may change, in their order.
    editable: Vec<Editable>,
}

struct Editable {
    entry: EntryId,
    head: Head,
    /// What follows its headers in the uncompressed stream, with the padding.
    content: Range<u64>,
}

struct Walk<'a, 'b, R> {
    unpacker: &'a mut Unpacker<'b>,
    reader: Reader<R>,
    /// Where its members go, from the package's root.
    folder: &'a str,
    /// The editable members, by their place.
    places: HashMap<PathBuf, EntryId>,
    unpacked_bytes: u64,
    tar: Tar,
}

impl Tar {
    /// Adds the members of `source` to the package, below `folder`.
    pub fn unpack(
        unpacker: &mut Unpacker,
        source: impl Read,
        compression: Compression,
        folder: &str,
    ) -> Result<Self, Failure> {
        let mut walk = Walk {
            reader: Reader::new(compression.decode(source), unpacker.limit()),
            unpacker,
            folder,
            places: HashMap::default(),
            unpacked_bytes: 0,
            tar: Self {
                compression,
                editable: Vec::new(),
            },
        };
        let outcome = walk.run();
        if walk.reader.is_at_limit() {
            return Err(Failure::Problem(PackageProblem::ExpandsTooFar));
        }
        if outcome.is_err() && walk.reader.is_no_tar() {
            return Err(Failure::Problem(PackageProblem::NotATarball));
        }
        outcome.map(|()| walk.tar)
    }

    pub fn is_changed(&self, job: &Writing) -> bool {
        (self.editable.iter()).any(|member| member.change(job).is_some())
    }

    /// Writes the stream again, from the same `source` as it was unpacked from.
    pub fn write(
        &self,
        job: &Writing,
        source: impl Read,
        compression: Compression,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        self.compression
            .recode(source, compression, out, |stream| self.edit(job, stream))
    }

    fn edit(&self, job: &Writing, stream: &mut dyn Recoder) -> io::Result<()> {
        let mut position = 0;
        let mut neighbours = HashSet::default();
        // Such a link cannot go on naming the first, which may have another name or target now.
        let parts_links = self.is_changed(job);
        for member in &self.editable {
            let is_parted = parts_links && member.target_as_hard_link(job).is_some()
                || member.gets_own_text(job);
            let Some(change) = member.change(job).or(is_parted.then(Change::default)) else {
                continue;
            };
            if change.alters_member() || member.first_name(job).is_some() || is_parted {
                copy_exactly(stream, member.head.start - position)?;
                member.write(job, &change, stream)?;
            } else {
                copy_exactly(stream, member.content.end - position)?;
            }
            position = member.content.end;
            // A path may be listed twice.
            if neighbours.insert(&job.package.entries[member.entry].path) {
                for added in &change.added {
                    write_added(added, &member.head, stream)?;
                }
            }
        }
        stream.copy(u64::MAX).map(drop)
    }
}

fn copy_exactly(stream: &mut dyn Recoder, len: u64) -> io::Result<()> {
    if stream.copy(len)? < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}

impl Editable {
    fn change(&self, job: &Writing) -> Option<Change> {
        let own = job.revision.of(&job.package.entries[self.entry].path);
        own.cloned()
            .or_else(|| self.first_name(job).map(|_| Change::default()))
    }

    /// For a symbolic link that is stored as a hard link to another.
    fn target_as_hard_link<'a>(&self, job: &Writing<'a>) -> Option<&'a Path> {
        match &job.package.entries[self.entry].kind {
            Kind::Link(target) if self.head.header.entry_type() == EntryType::Link => Some(target),
            _ => None,
        }
    }

    /// Whether it is a hard link that can no longer be one.
    fn gets_own_text(&self, job: &Writing) -> bool {
        let entries = &job.package.entries;
        let Entry { path, kind, .. } = &entries[self.entry];
        matches!(*kind, Kind::HardLink(first) if job.revision.parts(&entries[first].path, path))
    }

    /// For a hard link: the new file name of the member that it names.
    fn first_name<'a>(&self, job: &Writing<'a>) -> Option<&'a Path> {
        let entries = &job.package.entries;
        let Kind::HardLink(first) = entries[self.entry].kind else {
            return None;
        };
        job.revision.of(&entries[first].path)?.name.as_deref()
    }

    fn write(&self, job: &Writing, change: &Change, stream: &mut dyn Recoder) -> io::Result<()> {
        let Range { start, end } = self.content;
        if change.is_removed {
            return stream.replace(end - self.head.start, &mut io::empty());
        }
        let entry = &job.package.entries[self.entry];
        let original = Content::original(&entry.path);
        let mut member = Member::replacing(&self.head);
        member.name = change.rename(&self.head.name);
        if let Some(target) = self.target_as_hard_link(job) {
            member.make_symbolic(bytes_of(target));
        }
        if self.gets_own_text(job) {
            member.make_regular(change.content.as_ref().unwrap_or(&original));
        } else if let Some(last) = self.first_name(job) {
            member.link = with_last(&self.head.link, last);
        } else if let Some(target) = &change.target {
            member.link = bytes_of(target).to_vec();
        } else if matches!(entry.kind, Kind::Elf | Kind::File) {
            member.content = Some(change.content.as_ref().unwrap_or(&original));
        }
        // Content is put over content, so that what is the same in both lines up.
        let mut content = member.padded_content()?;
        stream.replace(start - self.head.start, &mut &member.headers()?[..])?;
        stream.replace(end - start, &mut content)
    }
}

fn write_added(added: &Added, neighbour: &Head, stream: &mut dyn Recoder) -> io::Result<()> {
    let mut member;
    match &added.kind {
        AddedKind::Copy { mode, .. } => {
            member = Member::beside(neighbour, EntryType::Regular, *mode);
            member.content = Some(&added.content);
        }
        AddedKind::Folder => member = Member::beside(neighbour, EntryType::Directory, 0o755),
        AddedKind::Link { target } => {
            member = Member::beside(neighbour, EntryType::Symlink, 0o777);
            member.link = bytes_of(target).to_vec();
        }
    }
    member.name = added.name_beside(&neighbour.name);
    let content = member.padded_content()?;
    stream.replace(0, &mut member.headers()?.as_slice().chain(content))
}

impl<R: Read> Walk<'_, '_, R> {
    fn run(&mut self) -> Result<(), Failure> {
        while let Some(head) = self.reader.next_member()? {
            if self.unpacker.entries.len() == limits::ARCHIVE_MEMBERS {
                return Err(Failure::Problem(PackageProblem::ExpandsTooFar));
            }
            self.add(head)?;
        }
        Ok(())
    }

    fn place(&self, name: &[u8]) -> Result<PathBuf, Failure> {
        let inner = Path::new(self.folder).join(path_of(name));
        self.unpacker.place(bytes_of(&inner))
    }

    /// Some unpackers write through a link that has the name of a later member.
    fn place_of_file(&self, name: &[u8], member: &Head) -> Result<PathBuf, Failure> {
        let place = self.place(name).ok();
        let place = place.filter(|place| self.unpacker.follow(place).is_some());
        place.ok_or_else(|| Failure::Escapes(member.name.clone()))
    }

    fn add(&mut self, head: Head) -> Result<(), Failure> {
        let target = self.target_of(&head);
        let place = match target {
            Some(_) => self.place(&head.name)?,
            None => self.place_of_file(&head.name, &head)?,
        };
        let content = self.reader.position()..self.reader.end_of_member();
        let path = self.unpacker.root.join(&place);
        let kind = match (target, head.header.entry_type()) {
            (Some(target), _) => {
                self.unpacker.add_link(place.clone(), &target);
                Kind::Link(target)
            }
            (_, EntryType::Link) => self.add_hard_link(&head, &path)?,
            (_, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) => {
                self.add_file(&head, &place, &path)?
            }
            (_, EntryType::Directory) => Kind::Folder,
            _ => Kind::Packed,
        };
        let is_editable = !matches!(kind, Kind::Folder | Kind::Packed);
        let mode = head.header.mode().ok();
        let entry = self.unpacker.entries.push(Entry {
            mode,
            ..Entry::new(path, kind)
        });
        if is_editable {
            self.tar.editable.push(Editable {
                entry,
                head,
                content,
            });
            self.places.insert(place, entry);
        }
        Ok(())
    }

    /// Where a symbolic link leads. GNU tar stores one that it meets twice as a hard link to the first.
    fn target_of(&self, head: &Head) -> Option<PathBuf> {
        match head.header.entry_type() {
            EntryType::Symlink => Some(path_of(&head.link).to_owned()),
            EntryType::Link => {
                let first = self.places.get(&self.place(&head.link).ok()?)?;
                match &self.unpacker.entries[*first].kind {
                    Kind::Link(target) => Some(target.clone()),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn add_hard_link(&mut self, head: &Head, path: &Path) -> Result<Kind, Failure> {
        let target = self.place_of_file(&head.link, head)?;
        let Some(&first) = self.places.get(&target) else {
            return Ok(Kind::Packed);
        };
        let first_entry = &self.unpacker.entries[first];

        // GNU tar makes a file a link to itself when it is named twice.
        if first_entry.path != path && first_entry.path.exists() {
            fs::create_dir_all(paths::folder(path))?;
            fs::hard_link(&first_entry.path, path)?;
        }
        Ok(Kind::HardLink(first))
    }

    fn add_file(&mut self, head: &Head, place: &Path, path: &Path) -> Result<Kind, Failure> {
        // `tar --append` adds a later version of a file, and that is the one that counts.
        if let Some(&earlier) = self.places.get(place)
            && self.unpacker.entries[earlier].kind == Kind::File
        {
            fs::remove_file(path)?;
        }
        // The holes of a sparse member are not in the stream, and so are counted here.
        let room = self.unpacker.limit() - self.unpacked_bytes;
        let mut content = (&mut self.reader).take(room);
        // A stream cannot be read again cheaply, and Python code may be asked what it looks up.
        let unpacking = if code::may_name_symbols(path) {
            Unpacking::All
        } else {
            self.unpacker.unpacking
        };
        let (kind, start) = unpack::unpack(&mut content, path, unpacking)?;
        let names = match kind {
            Kind::File => texts::library_names(fs::File::open(path)?)?,
            Kind::Packed => texts::library_names(start.chain(content))?,
            _ => Names::new(),
        };
        if !names.is_empty() {
            let entry = self.unpacker.entries.next_idx();
            self.unpacker.mentions.push((entry, names));
        }
        if kind == Kind::Packed {
            return Ok(kind);
        }
        if head.size > room {
            return Err(Failure::Problem(PackageProblem::ExpandsTooFar));
        }
        self.unpacked_bytes += head.size;
        Ok(kind)
    }
}

/// Each member that can be read is written again, and must then read back with its name and link.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    const LIMIT: u64 = 1 << 20;
    let mut reader = Reader::new(bytes, LIMIT);
    while let Ok(Some(head)) = reader.next_member() {
        _ = io::copy(&mut (&mut reader).take(LIMIT), &mut io::sink());
        // No member is unpacked whose name holds a NUL.
        if head.name.contains(&0) || head.link.contains(&0) {
            continue;
        }
        let written = Member::replacing(&head).headers().unwrap();
        let again = Reader::new(&written[..], u64::MAX).next_member();
        let again = again.unwrap().unwrap();
        assert_eq!((again.name, again.link), (head.name, head.link));
    }
}
