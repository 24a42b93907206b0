//! Wheels. A member that does not change is copied still compressed, and keeps its row of RECORD.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::archive::{self, Links};
use super::{Entry, Form, Kind, Package, Rewrite};
use crate::edit::FileId;
use crate::error::{Context, Error, Result};
use crate::limits;
use crate::progress::Progress;
use crate::text::show;

type Reader = ZipArchive<BufReader<File>>;

fn reader(path: &Path) -> io::Result<Reader> {
    Ok(ZipArchive::new(BufReader::with_capacity(
        1 << 16,
        File::open(path)?,
    ))?)
}

fn names(wheel: &Reader) -> io::Result<Vec<String>> {
    wheel
        .file_names()
        .map(|name| Ok(name?.into_owned()))
        .collect()
}

/// The file of that name in the wheel's own .dist-info, and not in that of a vendored package.
fn is_metadata(name: &str, file: &str) -> bool {
    name.split_once('/')
        .is_some_and(|(folder, rest)| folder.ends_with(".dist-info") && rest == file)
}

/// Where pip puts a member, from site-packages.
fn installed(name: &str) -> &str {
    let inner = name
        .split_once(".data/")
        .filter(|(folder, _)| !folder.contains('/'))
        .map(|(_, rest)| rest);
    inner
        .and_then(|rest| {
            rest.strip_prefix("platlib/")
                .or(rest.strip_prefix("purelib/"))
        })
        .unwrap_or(name)
}

/// `x.data/scripts` or the like, if an installed path is still in one.
pub(super) fn scheme_folder(path: &Path) -> Option<PathBuf> {
    Path::new(path.iter().next()?)
        .extension()
        .filter(|end| *end == "data")
        .map(|_| path.iter().take(2).collect())
}

pub(super) fn open(path: &Path, root: PathBuf, progress: &dyn Progress) -> Result<Package> {
    let failed =
        |error| Error::io(path, "read it as a wheel", &error).with_next("fetch or build it again");
    let mut wheel = reader(path).map_err(failed)?;
    let (names, size) = (
        names(&wheel).map_err(failed)?,
        path.metadata().at(path, "open it")?.len(),
    );
    if !names.iter().any(|name| is_metadata(name, "RECORD")) {
        return Err(Error::input(
            path,
            "is a zip file with no .dist-info/RECORD, and so no wheel",
            "unpack it, and name the folder",
        ));
    } else if wheel.has_duplicate_names() {
        return Err(Error::input(
            path,
            "holds two members of one name",
            "build it again",
        ));
    }
    let (mut entries, mut links, mut stored, mut expanded) =
        (Vec::new(), Links::default(), 0u64, 0u64);
    for (index, name) in names.iter().enumerate() {
        let member = wheel
            .by_index_raw(index)
            .map_err(|error| failed(error.into()))?;
        (stored, expanded) = (
            stored.saturating_add(member.compressed_size()),
            expanded.saturating_add(member.size()),
        );
        let place = links
            .place(installed(name).as_bytes())
            .ok_or_else(|| archive::escapes(path, name.as_bytes()))?;
        // A wheel has no business with links, so any way through one counts as a way out.
        links
            .0
            .extend(member.is_symlink().then(|| (place.clone(), "/".into())));
        entries.push(Entry {
            path: root.join(place),
            kind: if member.is_file() {
                Kind::File
            } else {
                Kind::Special
            },
            file: None,
        });
    }
    // Members that overlap store more than the file holds.
    if stored > size
        || expanded > archive::expansion_limit(size)
        || names.len() > limits::ARCHIVE_MEMBERS
    {
        return Err(archive::expands_too_far(path));
    }
    // The empty .dist-info marks the folder as an unpacked wheel.
    fs::create_dir_all(root.join("wheel.dist-info")).at(&root, "create it")?;
    progress.begin("unpacking", stored);
    let unpack = |wheel: &mut io::Result<Reader>, (index, entry): (usize, &mut Entry)| {
        let member = wheel
            .as_mut()
            .map_err(|error| error.kind())?
            .by_index(index)?;
        progress.advance(member.compressed_size());
        // One byte more, so that the end is reached and the checksum compared.
        let (size, mut member) = (member.size(), member.take(0));
        member.set_limit(size + 1);
        if archive::unpack_if_elf(&mut member, &entry.path)? {
            entry.kind = Kind::Elf;
        }
        if member.limit() == 0 {
            Err(io::Error::other("a member is longer than its header says"))
        } else {
            Ok(())
        }
    };
    let files = entries
        .par_iter_mut()
        .enumerate()
        .filter(|(_, entry)| entry.kind == Kind::File);
    files
        .try_for_each_init(|| reader(path), unpack)
        .map_err(failed)?;
    Ok(Package {
        path: path.to_owned(),
        root,
        entries,
        form: Form::Wheel,
    })
}

/// A new member, compressed into a zip file of its own, so that several can be made at once.
struct Packed {
    path: PathBuf,
    /// Its hash and size, as RECORD has them.
    row: [String; 2],
}

fn pack(content: &Path, options: SimpleFileOptions, progress: &dyn Progress) -> io::Result<Packed> {
    let (mut file, path) = (File::open(content)?, content.with_extension("zip"));
    let size = file.metadata()?.len();
    let mut writer = ZipWriter::new(BufWriter::new(File::create_new(&path)?));
    // Deflate can add a little to what does not compress.
    writer.start_file(
        "member",
        options.large_file(size + size / 100 >= u32::MAX.into()),
    )?;
    let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 18]);
    while let len @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..len]);
        writer.write_all(&buffer[..len])?;
        progress.advance(len as u64);
    }
    writer.finish()?.flush()?;
    let digest = base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(hash.finalize());
    Ok(Packed {
        path,
        row: [format!("sha256={digest}"), size.to_string()],
    })
}

pub(super) fn write(
    package: &Package,
    job: &Rewrite,
    staged: &Path,
    warnings: &mut Vec<String>,
) -> io::Result<()> {
    let mut wheel = reader(&package.path)?;
    let (names, arrangement) = (names(&wheel)?, job.arrangement);
    let rename = |index: usize, last: &Path| {
        String::from_utf8(archive::renamed(names[index].as_bytes(), last)).map_err(io::Error::other)
    };

    // Each new member: the entry that it replaces or follows, its name, and its file.
    let mut fresh: Vec<(usize, String, FileId)> = Vec::new();
    for (index, entry) in package.entries.iter().enumerate() {
        let name = arrangement
            .names
            .get(&index)
            .map_or(Ok(names[index].clone()), |last| rename(index, last))?;
        fresh.extend(
            entry
                .file
                .filter(|file| job.finished.contains_key(file))
                .map(|file| (index, name, file)),
        );
    }
    let replaced: HashSet<usize> = fresh.iter().map(|member| member.0).collect();
    for addition in &arrangement.added {
        fresh.push((
            addition.beside,
            rename(addition.beside, &addition.name)?,
            addition.file,
        ));
    }
    let mut options: HashMap<FileId, SimpleFileOptions> = HashMap::default();
    for &(index, _, file) in fresh.iter().rev() {
        options.insert(file, wheel.by_index_raw(index)?.options());
    }
    job.progress.begin(
        "packing",
        options
            .keys()
            .filter_map(|file| job.finished[file].metadata().ok())
            .map(|m| m.len())
            .sum(),
    );
    let options: Vec<_> = options.into_iter().collect();
    let packed = options
        .into_par_iter()
        .with_max_len(1)
        .map(|(file, options)| Ok((file, pack(&job.finished[&file], options, job.progress)?)));
    let packed: HashMap<FileId, Packed> = packed.collect::<io::Result<_>>()?;

    let is_signature =
        |name: &str| is_metadata(name, "RECORD.jws") || is_metadata(name, "RECORD.p7s");
    let mut writer = ZipWriter::new(BufWriter::with_capacity(1 << 18, File::create_new(staged)?));
    writer.set_raw_comment(wheel.comment().into())?;
    for (index, name) in names.iter().enumerate() {
        if is_signature(name) {
            warnings.push(format!(
                "{}: the signature {} no longer holds, and was dropped",
                show(&package.path),
                show(name)
            ));
        } else if is_metadata(name, "RECORD") {
            let gone: HashSet<&str> = replaced.iter().map(|&index| &*names[index]).collect();
            let rows = fresh
                .iter()
                .map(|(_, name, file)| [name, &packed[file].row[0], &packed[file].row[1]]);
            let mut record = wheel.by_index(index)?;
            writer.start_file(name, record.options())?;
            write_record(
                &mut record,
                &mut writer,
                |name| gone.contains(name) || is_signature(name),
                rows,
            )?;
        } else if !replaced.contains(&index) {
            writer.raw_copy_file(wheel.by_index_raw(index)?)?;
        }
        for (_, name, file) in fresh.iter().filter(|member| member.0 == index) {
            writer.raw_copy_file_rename(reader(&packed[file].path)?.by_index_raw(0)?, name)?;
        }
    }
    writer.finish()?.flush()
}

fn write_record<'a>(
    old: &mut impl Read,
    out: &mut impl Write,
    is_gone: impl Fn(&str) -> bool,
    new_rows: impl Iterator<Item = [&'a String; 3]>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    new_rows
        .into_iter()
        .try_for_each(|row| writer.write_record(row))?;
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(old.take(limits::TEXT_BYTES))
        .into_records()
    {
        let row = row?;
        if !row.get(0).is_some_and(&is_gone) {
            writer.write_record(&row)?;
        }
    }
    writer.flush()
}
