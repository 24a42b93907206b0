//! Folders: finding their ELF files by content, and writing the same tree again.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry as Slot;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use rustix::fs::{CWD, FileType, Mode};
use walkdir::WalkDir;

use super::{Entry, Form, Kind, Package, Rewrite};
use crate::edit::FileId;
use crate::elf::{self, Inode};
use crate::error::{Context, Result};
use crate::output::{self, Replica};
use crate::paths;
use crate::plan::Plan;

pub(super) fn open(path: &Path, skip: &[PathBuf]) -> Result<Package> {
    let mut package = Package {
        path: path.to_owned(),
        root: paths::resolve(path),
        entries: Vec::new(),
        form: Form::Folder,
    };
    let is_content = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !output::is_stage_name(entry.file_name())
                && !skip.iter().any(|skipped| skipped == entry.path())
    };
    let mut names: HashMap<Inode, usize> = HashMap::default();
    for found in WalkDir::new(&package.root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_content)
    {
        let place = found
            .as_ref()
            .map_or_else(|error| error.path().unwrap_or(path), |found| found.path());
        let label = package.label(place);
        let found = found.map_err(io::Error::from).at(&label, "read it")?;
        let kind = match found.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => {
                Kind::Link(fs::read_link(found.path()).at(&label, "read it")?)
            }
            kind if kind.is_file() => {
                match names.entry(Inode::of(&found.path().metadata().at(&label, "read it")?)) {
                    Slot::Occupied(first) => Kind::HardLink(*first.get()),
                    Slot::Vacant(slot) => {
                        slot.insert(package.entries.len());
                        if elf::is_elf(found.path()).at(&label, "read it")? {
                            Kind::Elf
                        } else {
                            Kind::File
                        }
                    }
                }
            }
            _ => Kind::Special,
        };
        package.entries.push(Entry {
            path: found.into_path(),
            kind,
            file: None,
        });
    }
    Ok(package)
}

/// The entries of one folder, without those of its subfolders. No file is read, so none counts as ELF.
pub fn neighbours(folder: &Path) -> Vec<Entry> {
    let entry = |found: fs::DirEntry| {
        let kind = match found.file_type().ok()? {
            kind if kind.is_symlink() => Kind::Link(fs::read_link(found.path()).ok()?),
            kind if kind.is_file() => Kind::File,
            _ => Kind::Special,
        };
        Some(Entry {
            path: found.path(),
            kind,
            file: None,
        })
    };
    let mut entries: Vec<Entry> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(entry)
        .collect();
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    entries
}

/// Loose files as entries, with their neighbours if a name changes, since links among those must follow.
pub fn surroundings(loose: &[(PathBuf, FileId)], plan: &Plan) -> Vec<Entry> {
    let mut entries: BTreeMap<PathBuf, Entry> = BTreeMap::new();
    for (typed, _) in loose
        .iter()
        .filter(|(_, file)| plan.files[*file].new_name().is_some())
    {
        let folders = [
            paths::resolve(paths::folder(typed)),
            paths::folder(&paths::resolve(typed)).to_owned(),
        ];
        entries.extend(
            folders
                .iter()
                .flat_map(|folder| neighbours(folder))
                .map(|entry| (entry.path.clone(), entry)),
        );
    }
    for (path, file) in loose
        .iter()
        .map(|(typed, file)| (paths::resolve(typed), Some(*file)))
    {
        entries.insert(
            path.clone(),
            Entry {
                path,
                kind: Kind::Elf,
                file,
            },
        );
    }
    entries.into_values().collect()
}

/// Stages a copy of the whole tree.
pub(super) fn write(package: &Package, job: &Rewrite, destination: &Path) -> Result<()> {
    let entries = &package.entries;
    let place = |index| package.rebase(&job.arrangement.path(entries, index), destination);
    for (index, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.kind == Kind::Folder)
    {
        fs::create_dir_all(job.output.claim(&place(index))?).at(&place(index), "create it")?;
        job.output.finish_folder(
            &place(index),
            &entry.path,
            entry.path.metadata().at(&entry.path, "read it")?,
        );
    }
    let is_plain = |entry: &&Entry| {
        matches!(entry.kind, Kind::Elf | Kind::File)
            && entry.file.is_none_or(|f| !job.finished.contains_key(&f))
    };
    job.progress.begin(
        "copying",
        entries
            .iter()
            .filter(is_plain)
            .filter_map(|entry| entry.path.metadata().ok())
            .map(|m| m.len())
            .sum(),
    );
    stage(
        entries,
        job,
        |path| package.rebase(path, destination),
        |_| true,
        true,
    )
}

/// Stages only what changes, and marks the old names for removal.
pub fn write_in_place(entries: &[Entry], job: &Rewrite, keep_times: bool) -> Result<()> {
    let changes = |index: usize| {
        job.arrangement.names.contains_key(&index)
            || job.arrangement.targets.contains_key(&index)
            || entries[index]
                .file
                .is_some_and(|file| job.finished.contains_key(&file))
    };
    job.arrangement
        .names
        .keys()
        .for_each(|&index| job.output.remove(&entries[index].path));
    stage(entries, job, Path::to_owned, changes, keep_times)
}

fn stage(
    entries: &[Entry],
    job: &Rewrite,
    place: impl Fn(&Path) -> PathBuf + Sync,
    is_wanted: impl Fn(usize) -> bool + Sync,
    keep_times: bool,
) -> Result<()> {
    let destination = |index| place(&job.arrangement.path(entries, index));
    let failed = |index| paths::for_display(&destination(index));
    let mut first_of: HashMap<FileId, usize> = HashMap::default();
    for (index, file) in entries
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, entry)| Some((index, entry.file?)))
    {
        first_of.insert(file, index);
    }
    let is_second = |index: usize| matches!(entries[index].kind, Kind::HardLink(_));
    let wanted = || {
        (0..entries.len())
            .into_par_iter()
            .with_max_len(1)
            .filter(|&index| entries[index].kind != Kind::Folder && is_wanted(index))
    };
    wanted()
        .filter(|&index| !is_second(index))
        .try_for_each(|index| {
            let (entry, staged) = (&entries[index], job.output.claim(&destination(index))?);
            let finished = entry.file.and_then(|file| {
                Some((job.finished.get(&file)?.as_path(), first_of[&file] == index))
            });
            let target = job.arrangement.targets.get(&index);
            stage_entry(entry, finished, target, staged, job, keep_times)
                .at(&failed(index), "write it")
        })?;
    wanted().try_for_each(|index| match entries[index].kind {
        Kind::HardLink(first) => fs::hard_link(
            job.output.staged(&destination(first))?,
            job.output.claim(&destination(index))?,
        )
        .at(&failed(index), "link it"),
        _ => Ok(()),
    })?;
    for addition in &job.arrangement.added {
        let path = place(&entries[addition.beside].path.with_file_name(&addition.name));
        fs::rename(&job.finished[&addition.file], job.output.claim(&path)?)
            .at(&paths::for_display(&path), "write it")?;
    }
    Ok(())
}

/// `finished` is the edited file, and whether this entry may have that very file and not a copy.
fn stage_entry(
    entry: &Entry,
    finished: Option<(&Path, bool)>,
    target: Option<&PathBuf>,
    staged: PathBuf,
    job: &Rewrite,
    keep_times: bool,
) -> io::Result<()> {
    let metadata = entry.path.symlink_metadata()?;
    let file = match (&entry.kind, finished) {
        (Kind::Link(old), _) => {
            std::os::unix::fs::symlink(target.unwrap_or(old), &staged)?;
            output::copy_link_metadata(&staged, &metadata);
            return Ok(());
        }
        (Kind::Special, _) => {
            let mode = metadata.mode();
            rustix::fs::mknodat(
                CWD,
                &staged,
                FileType::from_raw_mode(mode),
                Mode::from_raw_mode(mode),
                metadata.rdev(),
            )?;
            output::copy_link_metadata(&staged, &metadata);
            return fs::set_permissions(&staged, metadata.permissions());
        }
        (_, Some((path, true))) if fs::hard_link(path, &staged).is_ok() => File::open(&staged)?,
        (_, Some((path, _))) => Replica::copy(path, staged)?.file,
        (_, None) => {
            job.progress.advance(metadata.len());
            Replica::copy(&entry.path, staged)?.file
        }
    };
    output::copy_metadata(&file, &entry.path, &metadata, keep_times)
}
