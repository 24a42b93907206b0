//! A `.deb` file: an ar archive of `debian-binary`, `control.tar.*` and `data.tar.*`.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use object::read::ReadCache;
use object::read::archive::ArchiveFile;

use super::Extension;
use super::tar::Tar;
use super::unpack::{Failure, Opened, Reported, Unpacker};
use crate::error::Result;
use crate::package::content::BUFFER;
use crate::package::problem::{PackageProblem, PackageWarning};
use crate::package::{Format, Writing};
use crate::remark::Remark;
use crate::text::{path_of, show};

/// Where a member's header has its size, as ten decimal characters.
const SIZE_FIELD: u64 = 48;
const LARGEST_MEMBER: u64 = 9_999_999_999;

struct Deb {
    parts: Vec<Part>,
}

struct Part {
    name: Vec<u8>,
    header: Vec<u8>,
    content: Range<u64>,
    tar: Option<Tar>,
}

impl Part {
    /// As debsigs and dpkg-sig name theirs.
    fn is_signature(&self) -> bool {
        self.name.starts_with(b"_gpg")
    }

    fn read<'a>(&self, mut file: &'a File) -> io::Result<impl Read + use<'a>> {
        file.seek(SeekFrom::Start(self.content.start))?;
        Ok(file.take(self.content.end - self.content.start))
    }
}

pub(super) fn open(unpacker: &mut Unpacker) -> Opened {
    let file = File::open(unpacker.path)?;
    let mut parts = list(&file)?;
    if parts.iter().any(|part| part.content.end > unpacker.size) {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    unpacker.progress.begin("unpacking", unpacker.size);
    // The control files go where `dpkg-deb --raw-extract` puts them.
    for (stem, folder) in [("control.tar", "DEBIAN"), ("data.tar", "")] {
        let mut candidates = parts.iter_mut();
        let Some(part) = candidates.find(|part| part.name.starts_with(stem.as_bytes())) else {
            return Err(io::Error::other(format!("it has no {stem}")).into());
        };
        let Some(Extension::Tar(compression)) = Extension::of(path_of(&part.name)) else {
            let problem = PackageProblem::UnknownCompression(show(&part.name));
            return Err(Failure::Problem(problem));
        };
        let source = Reported(part.read(&file)?, unpacker.progress);
        part.tar = Some(Tar::unpack(unpacker, source, compression, folder)?);
    }
    Ok(Box::new(Deb { parts }))
}

fn list(file: &File) -> io::Result<Vec<Part>> {
    let cache = ReadCache::new(file);
    let archive = ArchiveFile::parse(&cache).map_err(io::Error::other)?;
    let mut parts = Vec::new();
    for member in archive.members() {
        let member = member.map_err(io::Error::other)?;
        let (offset, size) = member.file_range();
        parts.push(Part {
            name: member.name().to_vec(),
            header: (member.header().map(object::pod::bytes_of))
                .unwrap_or_default()
                .to_vec(),
            content: offset..offset.saturating_add(size),
            tar: None,
        });
    }
    Ok(parts)
}

impl Deb {
    fn pack(&self, job: &Writing, file: File) -> io::Result<()> {
        let source = File::open(&job.package.path)?;
        let progress = job.staging.progress;
        progress.begin("packing", source.metadata()?.len());
        let mut out = BufWriter::with_capacity(BUFFER, &file);
        out.write_all(&object::archive::MAGIC)?;
        for part in self.parts.iter().filter(|part| !part.is_signature()) {
            let header = out.stream_position()?;
            out.write_all(&part.header)?;
            let start = out.stream_position()?;
            let mut content = Reported(part.read(&source)?, progress);
            match part.tar.as_ref().filter(|tar| tar.is_changed(job)) {
                Some(tar) => tar.write(job, content, tar.compression, &mut out)?,
                None => _ = io::copy(&mut content, &mut out)?,
            }
            let size = out.stream_position()? - start;
            if size > LARGEST_MEMBER {
                return Err(io::Error::other("a .deb holds no more than 9.3 GiB"));
            }
            file.write_all_at(format!("{size:<10}").as_bytes(), header + SIZE_FIELD)?;
            if size % 2 == 1 {
                out.write_all(b"\n")?;
            }
        }
        out.flush()
    }
}

impl Format for Deb {
    fn writes(&self, extension: Extension) -> bool {
        extension == Extension::Deb
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        job.stage_archive(true, |file| self.pack(job, file))?;
        let mut warnings = Vec::new();
        for part in &self.parts {
            if part.is_signature() && !job.revision.is_empty() {
                let warning = PackageWarning::SignatureDropped(show(&part.name));
                warnings.push(Remark::about(&job.package.path, warning));
            }
        }
        Ok(warnings)
    }
}
