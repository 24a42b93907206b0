//! Wheels and plain zip files. A member that does not change is copied still compressed.

mod archive;
mod member;
mod records;
mod write;

pub(super) use archive::Archive;
pub(super) use member::Body;
pub(super) use records::Writer;

use std::io::{self, Read};
use std::path::Path;

use rayon::prelude::*;
use zip::CompressionMethod;

use super::Extension;
use super::unpack::{self, Failure, Opened, Reported, Unpacker};
use crate::error::{Context, Result};
use crate::limits;
use crate::package::problem::PackageProblem;
use crate::package::texts::{self, Mentions, Names};
use crate::package::{Entry, EntryId, Form, Format, Kind, Package, Writing, manifest};
use crate::paths;
use crate::remark::Remark;
use crate::text::{path_of, show};

/// Linux takes no longer target for a link.
const LINK_BYTES: u64 = 4096;

/// Entry N is member N.
struct Zip {
    archive: Archive,
    is_wheel: bool,
    prepared: write::Prepared,
}

/// What to call a zip file that cannot be read.
pub(super) fn guess_form(path: &Path) -> Form {
    match Extension::of(path) {
        Some(Extension::Conda) => Form::Conda,
        Some(Extension::Wheel) => Form::Wheel,
        _ => Form::Zip,
    }
}

pub(super) fn open(unpacker: &mut Unpacker, archive: Archive) -> Opened {
    let names = archive.zip.file_names_raw();
    let records = names.filter(|name| manifest::is_record(name)).count();
    // A zip of site-packages has a RECORD for each distribution in it.
    let is_installed = archive
        .zip
        .file_names_raw()
        .any(|name| name.ends_with(b".dist-info/INSTALLER"));
    let is_wheel = unpacker.form == Form::Wheel || records == 1 && !is_installed;
    unpacker.form = if is_wheel { Form::Wheel } else { Form::Zip };
    if is_wheel && records == 0 {
        return Err(Failure::Problem(PackageProblem::NoRecord));
    }
    let sizes = list(unpacker, archive.clone())?;
    unpack_all(unpacker, &archive, sizes)?;
    Ok(Box::new(Zip {
        archive,
        is_wheel,
        prepared: write::Prepared::default(),
    }))
}

/// Makes an entry for each member. Returns the files among them, with their sizes.
fn list(
    unpacker: &mut Unpacker,
    Archive { mut zip, .. }: Archive,
) -> Result<Vec<(u64, EntryId)>, Failure> {
    let mut files = Vec::new();
    let mut stored = 0u64;
    let mut expanded = 0u64;
    for index in 0..zip.len() {
        let member = zip.by_index_data(index)?;
        if !matches!(
            member.compression(),
            CompressionMethod::Stored | CompressionMethod::Deflated
        ) {
            let problem = PackageProblem::NotDeflated(show(member.name_raw()));
            return Err(Failure::Problem(problem));
        }
        stored = stored.saturating_add(member.compressed_size());
        expanded = expanded.saturating_add(member.size());
        let name = member.name()?.into_owned();
        let place = unpacker.place(name.as_bytes())?;
        let mode = member.unix_mode();
        let mut kind = Kind::Packed;
        if member.is_dir() {
            kind = Kind::Folder;
        } else if !member.is_symlink() {
            files.push((member.size(), unpacker.entries.next_idx()));
        } else if unpacker.form == Form::Wheel {
            // pip makes no links, but other unpackers do. So any way through one counts as a way out.
            unpacker.add_link(place.clone(), Path::new("/"));
        } else {
            let mut target = Vec::new();
            let mut link = zip.by_index(index)?.take(LINK_BYTES);
            link.read_to_end(&mut target)?;
            unpacker.add_link(place.clone(), path_of(&target));
            kind = Kind::Link(path_of(&target).to_owned());
        }
        let path = unpacker.root.join(place);
        unpacker.entries.push(Entry {
            mode,
            ..Entry::new(path, kind)
        });
    }
    // Members that overlap store more than the file holds.
    let is_bomb = stored > unpacker.size || expanded > unpacker.limit();
    if is_bomb || zip.len() > limits::ARCHIVE_MEMBERS {
        return Err(Failure::Problem(PackageProblem::ExpandsTooFar));
    }
    Ok(files)
}

fn unpack_all(
    unpacker: &mut Unpacker,
    archive: &Archive,
    mut files: Vec<(u64, EntryId)>,
) -> Result<(), Failure> {
    let total = files.iter().map(|(size, _)| size).sum();
    unpacker.progress.begin("unpacking", total);
    // One member is one core's work, so the largest must start first.
    files.sort_unstable_by(|a, b| b.cmp(a));
    let shared = &*unpacker;
    let kinds: Vec<(EntryId, Kind)> = (files.into_iter().par_bridge())
        .map_init(
            || archive.clone(),
            |archive, (_, id)| Ok((id, unpack_member(shared, archive, id)?)),
        )
        .collect::<io::Result<_>>()?;
    for (id, kind) in kinds {
        unpacker.entries[id].kind = kind;
    }
    Ok(())
}

fn unpack_member(unpacker: &Unpacker, archive: &mut Archive, id: EntryId) -> io::Result<Kind> {
    let member = archive.zip.by_index(id.index())?;
    // One byte more, so that the end is reached and the checksum compared.
    let limit = member.size().saturating_add(1);
    let mut member = Reported(member.take(limit), unpacker.progress);
    let (kind, _) = unpack::unpack(&mut member, &unpacker.entries[id].path, unpacker.unpacking)?;
    // A member that is only copied is read too, or its damage would ship under our name.
    io::copy(&mut member, &mut io::sink())?;
    if member.0.limit() != 1 {
        return Err(io::Error::other(
            "a member is not as long as its header says",
        ));
    }
    Ok(kind)
}

fn names_in(archive: &mut Archive, id: EntryId) -> io::Result<Names> {
    let member = archive.zip.by_index(id.index())?;
    let size = member.size();
    texts::library_names(member.take(size))
}

impl Format for Zip {
    fn writes(&self, extension: Extension) -> bool {
        extension == Extension::Zip || extension == Extension::Wheel && self.is_wheel
    }

    fn mentions(&self, package: &Package) -> Mentions {
        let mut files: Vec<EntryId> = package.entries.indices().collect();
        files.retain(|&id| matches!(package.entries[id].kind, Kind::File | Kind::Packed));
        (files.into_par_iter())
            .map_init(
                || self.archive.clone(),
                |archive, id| Ok((id, names_in(archive, id)?)),
            )
            .collect::<io::Result<_>>()
            .unwrap_or_default()
    }

    fn read_packed(&self, id: EntryId) -> Option<Vec<u8>> {
        let Archive { mut zip, .. } = self.archive.clone();
        let mut member = zip.by_index(id.index()).ok()?.take(limits::TEXT_BYTES);
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn prepare(&self, job: &Writing) -> Result<()> {
        write::prepare(&self.archive, &self.prepared, job)
            .at(&paths::for_display(job.destination), "write it")
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        job.stage_archive(true, |file| {
            write::write(&self.archive, &self.prepared, job, file)
        })?;
        Ok(Vec::new())
    }
}
