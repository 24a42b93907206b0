//! A `.conda` file: a zip file that stores `info-NAME.tar.zst`, `pkg-NAME.tar.zst` and `metadata.json`.

use std::fs::File;
use std::io;

use super::Extension;
use super::compression::Compression;
use super::tar::Tar;
use super::unpack::{Opened, Reported, Unpacker};
use super::zip::{Archive, Body, Writer};
use crate::error::Result;
use crate::package::{Form, Format, Writing};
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
    let prefixes: Vec<_> = archive.zip.file_names_raw().filter_map(prefix_of).collect();
    prefixes.len() == PARTS.len() && PARTS.iter().all(|part| prefixes.contains(part))
}

pub(super) fn open(unpacker: &mut Unpacker, archive: Archive) -> Opened {
    unpacker.form = Form::Conda;
    let mut zip = archive.zip.clone();
    unpacker.progress.begin("unpacking", unpacker.size);
    let mut parts = Vec::new();
    for index in 0..zip.len() {
        let mut member = zip.by_index(index)?;
        if let Some(prefix) = prefix_of(member.name_raw()) {
            let source = Reported(&mut member, unpacker.progress);
            let tar = Tar::unpack(unpacker, source, Compression::Zstd, "")?;
            parts.push(Part { index, prefix, tar });
        }
        // Its checksum is compared at its end.
        io::copy(&mut member, &mut io::sink())?;
    }
    Ok(Box::new(Conda { archive, parts }))
}

impl Conda {
    fn pack(&self, job: &Writing, file: File) -> io::Result<()> {
        let Archive { mut zip, .. } = self.archive.clone();
        let progress = job.staging.progress;
        progress.begin("packing", job.package.path.metadata()?.len());
        let mut writer = Writer::new(file);
        for index in 0..zip.len() {
            let mut header = self.archive.header(index)?;
            let part = self.parts.iter().find(|part| part.index == index);
            if let Some((part, stem)) = part.zip(new_stem(job)) {
                header = header.for_member(format!("{}{stem}{SUFFIX}", part.prefix).into());
            }
            let Some(part) = part.filter(|part| part.tar.is_changed(job)) else {
                writer.add(&header, zip.by_index_raw(index)?)?;
                continue;
            };
            let old = Reported(zip.by_index(index)?, progress);
            let body = Body::stored(&job.package.root, |out| {
                part.tar.write(job, old, Compression::Zstd, out)
            })?;
            body.add_to(&mut writer, header.for_member(header.name.clone()))?;
        }
        writer.finish(zip.comment())
    }
}

/// conda finds the two parts by the name of the file that holds them.
fn new_stem<'a>(job: &Writing<'a>) -> Option<&'a str> {
    let name = job.destination.file_name();
    let name = name.filter(|&name| Some(name) != job.package.path.file_name())?;
    name.to_str()?.strip_suffix(".conda")
}

impl Format for Conda {
    fn writes(&self, extension: Extension) -> bool {
        extension == Extension::Conda
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        job.stage_archive(new_stem(job).is_none(), |file| self.pack(job, file))?;
        Ok(Vec::new())
    }
}
