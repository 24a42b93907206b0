//! A `.conda` file: a zip file that stores `info-NAME.tar.zst`, `pkg-NAME.tar.zst` and `metadata.json`.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use zip::ZipWriter;

use super::compression::Compression;
use super::tar::Tar;
use super::unpack::{Failure, Reported, Unpacker};
use super::zip::Archive;
use super::{Extension, Format, Writing};
use crate::error::Result;
use crate::package::content::BUFFER;
use crate::package::revision::Revision;
use crate::package::texts::Mentions;
use crate::package::{Form, Package};
use crate::remark::Remark;

const PARTS: [&str; 2] = ["info-", "pkg-"];
const SUFFIX: &str = ".tar.zst";

struct Conda {
    archive: Archive,
    parts: Vec<Part>,
}

struct Part {
    /// In the zip file.
    index: usize,
    prefix: &'static str,
    tar: Tar,
}

fn prefix_of(name: &[u8]) -> Option<&'static str> {
    let stem = name.strip_suffix(SUFFIX.as_bytes())?;
    let mut prefixes = PARTS.into_iter();
    prefixes.find(|prefix| stem.starts_with(prefix.as_bytes()) && !stem.contains(&b'/'))
}

pub(super) fn is_conda(archive: &Archive) -> bool {
    let prefixes: Vec<_> = archive.0.file_names_raw().filter_map(prefix_of).collect();
    prefixes.len() == PARTS.len() && PARTS.iter().all(|part| prefixes.contains(part))
}

pub(super) fn open(mut unpacker: Unpacker, archive: Archive) -> Result<Package> {
    let parts = unpack(&mut unpacker, archive.clone())
        .map_err(|failure| unpacker.failure(Form::Conda, failure))?;
    unpacker.finish(Conda { archive, parts })
}

fn unpack(unpacker: &mut Unpacker, Archive(mut zip): Archive) -> Result<Vec<Part>, Failure> {
    unpacker.progress.begin("unpacking", unpacker.size);
    let mut parts = Vec::new();
    for index in 0..zip.len() {
        let member = zip.by_index(index)?;
        if let Some(prefix) = prefix_of(member.name_raw()) {
            let source = Reported(member, unpacker.progress);
            let tar = Tar::unpack(unpacker, source, Compression::Zstd, "")?;
            parts.push(Part { index, prefix, tar });
        }
    }
    Ok(parts)
}

impl Conda {
    fn pack(&self, job: &Writing, file: File) -> io::Result<()> {
        let Archive(mut zip) = self.archive.clone();
        let progress = job.staging.progress;
        progress.begin("packing", job.package.path.metadata()?.len());
        let mut writer = ZipWriter::new(BufWriter::with_capacity(BUFFER, file));
        for index in 0..zip.len() {
            let Some(part) = self.parts.iter().find(|part| part.index == index) else {
                writer.raw_copy_file(zip.by_index_raw(index)?)?;
                continue;
            };
            let name = match new_stem(job) {
                Some(stem) => format!("{}{stem}{SUFFIX}", part.prefix),
                None => zip.by_index_raw(index)?.name()?.into_owned(),
            };
            if !part.tar.is_changed(job) {
                writer.raw_copy_file_rename(zip.by_index_raw(index)?, name)?;
                continue;
            }
            let member = zip.by_index(index)?;
            let is_large = may_pass_4_gib(member.size(), job.revision)?;
            writer.start_file(name, member.options().large_file(is_large))?;
            (part.tar).write(
                job,
                Reported(member, progress),
                Compression::Zstd,
                &mut writer,
            )?;
        }
        writer.finish()?.flush()
    }
}

/// conda finds the two parts by the name of the file that holds them.
fn new_stem<'a>(job: &Writing<'a>) -> Option<&'a str> {
    let name = job.destination.file_name();
    let name = name.filter(|&name| Some(name) != job.package.path.file_name())?;
    name.to_str()?.strip_suffix(".conda")
}

/// A member's header comes before its size is known. We may compress less tightly than the builder did.
fn may_pass_4_gib(old_size: u64, revision: &Revision) -> io::Result<bool> {
    let mut bound = old_size.saturating_mul(4);
    for (_, change) in revision.changes() {
        for added in &change.added {
            bound = bound.saturating_add(added.content.size()?);
        }
    }
    Ok(bound >= u32::MAX.into())
}

impl Format for Conda {
    fn form(&self) -> Form {
        Form::Conda
    }

    fn writes(&self, extension: Extension) -> bool {
        extension == Extension::Conda
    }

    fn mentions(&self, _: &Package) -> io::Result<Mentions> {
        let parts = self.parts.iter();
        Ok(parts.flat_map(|part| part.tar.mentions.clone()).collect())
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        job.stage_archive(new_stem(job).is_none(), |file| self.pack(job, file))?;
        Ok(Vec::new())
    }
}
