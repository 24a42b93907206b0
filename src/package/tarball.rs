//! Tarballs. They are read twice as a stream: once to unpack, and once to write the output, into which every member
//! that does not change is copied byte for byte, headers and all.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use tar::{EntryType, Header};

use super::archive::{self, Compression, Links};
use super::{Entry, Form, Kind, Package, Rewrite};
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::progress::Progress;
use crate::text::{bytes_of, file_name, path_of, show};

const BLOCK: u64 = 512;
/// The most that one member's headers may take: they are held in memory.
const HEADER_BYTES: u64 = 1 << 20;

/// Where each entry lies in the uncompressed stream.
pub(super) struct Index {
    compression: Compression,
    /// One for each entry.
    members: Vec<Member>,
}

struct Member {
    end: u64,
    /// Kept only for what may change: ELF files and links.
    head: Option<Box<Head>>,
}

struct Head {
    header: Header,
    name: Vec<u8>,
    link: Vec<u8>,
    pax: Vec<(String, Vec<u8>)>,
}

impl Index {
    /// The compression that an output's name asks for.
    fn compression_for(&self, path: &Path) -> Compression {
        match path.extension().and_then(|end| end.to_str()) {
            Some("tar") => Compression::None,
            Some("gz" | "tgz") => Compression::Gzip,
            Some("zst" | "tzst") => Compression::Zstd,
            Some("xz" | "txz") => Compression::Xz,
            _ => self.compression,
        }
    }

    pub fn suits(&self, path: &Path) -> bool {
        self.compression_for(path) == self.compression
    }
}

/// Calls `seen` with the length of each read, which may fail it.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        (self.1)(len as u64).map(|()| len)
    }
}

fn stream<'a>(
    path: &Path,
    compression: Compression,
    phase: &str,
    progress: &'a dyn Progress,
) -> io::Result<Box<dyn Read + 'a>> {
    let file = File::open(path)?;
    progress.begin(phase, file.metadata()?.len());
    let advance = |bytes| {
        progress.advance(bytes);
        Ok(())
    };
    let file = BufReader::with_capacity(1 << 18, Watched(file, advance));
    Ok(match compression {
        Compression::None => Box::new(file),
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Compression::Zstd => Box::new(zstd::Decoder::with_buffer(file)?),
        Compression::Xz => {
            let decoder = liblzma::stream::Stream::new_stream_decoder(
                256 << 20,
                liblzma::stream::CONCATENATED,
            )?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(file, decoder))
        }
    })
}

pub(super) fn open(
    path: &Path,
    compression: Compression,
    root: PathBuf,
    progress: &dyn Progress,
    warnings: &mut Vec<String>,
) -> Result<Package> {
    let limit = archive::expansion_limit(path.metadata().at(path, "open it")?.len());
    let (position, stop) = (Cell::new(0), Cell::new(HEADER_BYTES));
    let count = |bytes| {
        position.set(position.get() + bytes);
        if position.get() > stop.get().min(limit) {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(())
        }
    };
    let failed = |error: io::Error| match error.kind() {
        _ if position.get() > stop.get().min(limit) => archive::expands_too_far(path),
        io::ErrorKind::AlreadyExists => {
            Error::input(path, "holds two members of one name", "pack it again")
        }
        io::ErrorKind::StorageFull => {
            Error::io(path, "unpack it", &error).with_next("point TMPDIR at a folder with room")
        }
        _ => Error::io(path, "read it as a tarball", &error).with_next("fetch or pack it again"),
    };
    fs::create_dir(&root).map_err(failed)?;
    let mut tarball = tar::Archive::new(Watched(
        stream(path, compression, "unpacking", progress).map_err(failed)?,
        count,
    ));
    let (mut entries, mut members, mut links) = (Vec::<Entry>::new(), Vec::new(), Links::default());
    let (mut places, mut expanded): (HashMap<PathBuf, usize>, u64) = (HashMap::default(), 0);
    for member in tarball.entries().map_err(failed)? {
        let mut member = member.map_err(failed)?;
        expanded = expanded.saturating_add(member.size());
        if expanded > limit || entries.len() == limits::ARCHIVE_MEMBERS {
            return Err(archive::expands_too_far(path));
        }
        let is_global = member.header().entry_type() == EntryType::XGlobalHeader;
        let head = read_head(&mut member, is_global).map_err(failed)?;
        stop.set(limit);
        let escapes = || archive::escapes(path, &head.name);
        let place = if is_global {
            PathBuf::new()
        } else {
            links.place(&head.name).ok_or_else(escapes)?
        };
        let on_disk = root.join(&place);
        let kind = match head.header.entry_type() {
            EntryType::Symlink => {
                links
                    .0
                    .insert(place.clone(), path_of(&head.link).to_owned());
                Kind::Link(path_of(&head.link).to_owned())
            }
            // Some unpackers write through a link of the same name.
            _ if links.follow(&place).is_none() => return Err(escapes()),
            EntryType::Link => {
                let target = links
                    .place(&head.link)
                    .filter(|target| links.follow(target).is_some())
                    .ok_or_else(escapes)?;
                match places.get(&target).copied() {
                    Some(first) if entries[first].kind != Kind::Elf => Kind::HardLink(first),
                    Some(first) => {
                        fs::create_dir_all(crate::paths::folder(&on_disk)).map_err(failed)?;
                        fs::hard_link(&entries[first].path, &on_disk)
                            .map(|()| Kind::HardLink(first))
                            .map_err(failed)?
                    }
                    None => Kind::File,
                }
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                if archive::unpack_if_elf(&mut member, &on_disk).map_err(failed)? {
                    Kind::Elf
                } else {
                    Kind::File
                }
            }
            _ => Kind::Special,
        };
        if head
            .pax
            .iter()
            .any(|(key, _)| key.starts_with("GNU.sparse"))
        {
            warnings.push(format!(
                "{}: the sparse member {} is not examined; pack it without --sparse",
                show(path),
                show(&head.name)
            ));
        }
        io::copy(&mut member, &mut io::sink()).map_err(failed)?;
        stop.set(position.get() + HEADER_BYTES);
        let may_change = matches!(kind, Kind::Elf | Kind::HardLink(_) | Kind::Link(_));
        members.push(Member {
            end: position.get().next_multiple_of(BLOCK),
            head: may_change.then(|| Box::new(head)),
        });
        places.extend(matches!(kind, Kind::Elf | Kind::Link(_)).then_some((place, entries.len())));
        entries.push(Entry {
            path: on_disk,
            kind,
            file: None,
        });
    }
    // The checksum of a compressed stream is at its very end.
    stop.set(limit);
    io::copy(&mut tarball.into_inner(), &mut io::sink()).map_err(failed)?;
    links.create(&root).map_err(failed)?;
    Ok(Package {
        path: path.to_owned(),
        root,
        entries,
        form: Form::Tarball(Index {
            compression,
            members,
        }),
    })
}

fn read_head(member: &mut tar::Entry<impl Read>, is_global: bool) -> io::Result<Head> {
    let mut pax = Vec::new();
    if !is_global {
        for record in member.pax_extensions()?.into_iter().flatten().flatten() {
            pax.push((
                String::from_utf8_lossy(record.key_bytes()).into_owned(),
                record.value_bytes().to_vec(),
            ));
        }
    }
    let (name, link) = (
        member.path_bytes().into_owned(),
        member.link_name_bytes().unwrap_or_default().into_owned(),
    );
    Ok(Head {
        header: member.header().clone(),
        name,
        link,
        pax,
    })
}

pub(super) fn write(
    package: &Package,
    index: &Index,
    job: &Rewrite,
    staged: &Path,
) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 18, File::create_new(staged)?);
    let copy = |out: &mut dyn Write| copy_members(package, index, job, out);
    match index.compression_for(staged) {
        Compression::None => copy(&mut file)?,
        Compression::Gzip => {
            let mut encoder =
                flate2::write::GzEncoder::new(&mut file, flate2::Compression::default());
            copy(&mut encoder).and_then(|()| encoder.finish().map(drop))?;
        }
        Compression::Zstd => {
            let mut encoder = zstd::Encoder::new(&mut file, 9)?;
            encoder.include_checksum(true)?;
            copy(&mut encoder).and_then(|()| encoder.finish().map(drop))?;
        }
        Compression::Xz => {
            let mut encoder = liblzma::write::XzEncoder::new(&mut file, 6);
            copy(&mut encoder).and_then(|()| encoder.finish().map(drop))?;
        }
    }
    file.flush()
}

fn copy_members(
    package: &Package,
    index: &Index,
    job: &Rewrite,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut source = stream(&package.path, index.compression, "packing", job.progress)?;
    let (mut builder, mut start) = (tar::Builder::new(BufWriter::with_capacity(1 << 18, out)), 0);
    let arrangement = job.arrangement;
    for (position, (entry, member)) in package.entries.iter().zip(&index.members).enumerate() {
        let mut original =
            (&mut source).take(member.end - std::mem::replace(&mut start, member.end));
        let Some(head) = &member.head else {
            io::copy(&mut original, builder.get_mut())?;
            continue;
        };
        let name = arrangement
            .names
            .get(&position)
            .map_or(head.name.clone(), |last| archive::renamed(&head.name, last));
        let link = match entry.kind {
            Kind::HardLink(first) => arrangement
                .names
                .get(&first)
                .map(|last| archive::renamed(&head.link, last)),
            _ => arrangement
                .targets
                .get(&position)
                .map(|target| bytes_of(target).to_vec()),
        };
        let content = entry
            .file
            .and_then(|file| job.finished.get(&file))
            .filter(|_| entry.kind == Kind::Elf);
        if content.is_none() && link.is_none() && name == head.name {
            io::copy(&mut original, builder.get_mut())?;
        } else {
            io::copy(&mut original, &mut io::sink())?;
            let content = content.or((entry.kind == Kind::Elf).then_some(&entry.path));
            append(
                &mut builder,
                head,
                &name,
                link.as_deref().unwrap_or(&head.link),
                content,
            )?;
        }
        for addition in arrangement
            .added
            .iter()
            .filter(|addition| addition.beside == position)
        {
            let name = archive::renamed(&head.name, path_of(file_name(&addition.name)));
            append(
                &mut builder,
                head,
                &name,
                b"",
                job.finished.get(&addition.file),
            )?;
        }
    }
    builder.into_inner()?.flush()
}

/// Writes a member with the metadata of `head`.
fn append(
    builder: &mut tar::Builder<impl Write>,
    head: &Head,
    name: &[u8],
    link: &[u8],
    content: Option<&PathBuf>,
) -> io::Result<()> {
    let mut header = head.header.clone();
    let is_kept = |key: &str| !["path", "linkpath", "size"].contains(&key);
    let mut pax: Vec<(&str, &[u8])> = head
        .pax
        .iter()
        .filter(|row| is_kept(&row.0))
        .map(|row| (&row.0[..], &row.1[..]))
        .collect();
    if let Some(ustar) = header.as_ustar_mut() {
        ustar.prefix.fill(0);
    }
    // Set directly: `Header::set_path` would drop a leading `./`.
    let old = header.as_old_mut();
    for (key, field, text) in [
        ("path", &mut old.name, name),
        ("linkpath", &mut old.linkname, link),
    ] {
        let len = text.len().min(field.len());
        field.fill(0);
        field[..len].copy_from_slice(&text[..len]);
        pax.extend((len < text.len()).then_some((key, text)));
    }
    builder.append_pax_extensions(pax)?;
    let file = content.map(File::open).transpose()?;
    if let Some(file) = &file {
        header.set_entry_type(EntryType::Regular);
        header.set_size(file.metadata()?.len());
    }
    header.set_cksum();
    match file {
        Some(file) => builder.append(&header, BufReader::with_capacity(1 << 18, file)),
        None => builder.append(&header, io::empty()),
    }
}
