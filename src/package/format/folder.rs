//! Folders: finding their ELF files by content, and writing the same tree again.

use std::collections::hash_map::Entry as Slot;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use walkdir::{DirEntry, WalkDir};

use super::Extension;
use crate::elf::{self, Inode};
use crate::error::{Context, Result};
use crate::output::{self, Stamp};
use crate::package::texts::{self, Mentions};
use crate::package::tree::{self, Item};
use crate::package::{
    Distributions, Entries, Entry, EntryId, Form, Format, Kind, Package, Writing, manifest, outward,
};
use crate::paths;
use crate::remark::Remark;

struct Folder;

/// `skip` are folders to leave out.
pub(in crate::package) fn open(
    path: &Path,
    skip: &[PathBuf],
    distributions: &Distributions,
) -> Result<Package> {
    let mut package = Package {
        path: path.to_owned(),
        root: paths::resolve(path),
        entries: Entries::new(),
        form: Form::Folder,
        installation: None,
        streamed: Mentions::new(),
        format: Box::new(Folder),
    };
    let mut first_names = HashMap::default();
    let mut first_links = HashMap::default();
    let walk = WalkDir::new(&package.root).sort_by_file_name().into_iter();
    for found in walk.filter_entry(|found| is_content(found, skip)) {
        let place = match &found {
            Ok(found) => found.path(),
            Err(error) => error.path().unwrap_or(path),
        };
        let label = package.label(place);
        let found = found.at(&label, "read it")?;
        let id = package.entries.next_idx();
        let stamp = Stamp::at(found.path());
        let kind = if found.path_is_symlink()
            && outward::stands_for_file(found.path(), &package.root, distributions)
        {
            distributions.stop_at(found.path());
            // Apart from the real files, since an untouched link stays a link.
            kind_of_file(found.path(), id, &mut first_links)
        } else {
            kind_of(&found, id, &mut first_names)
        };
        let kind = kind.at(&label, "read it")?;
        package
            .entries
            .push(Entry::on_disk(found.into_path(), kind, stamp));
    }
    Ok(package)
}

fn is_content(found: &DirEntry, skip: &[PathBuf]) -> bool {
    let is_ours = output::is_own_folder(found.file_name());
    found.depth() == 0 || !is_ours && !skip.iter().any(|skipped| skipped == found.path())
}

fn kind_of(
    found: &DirEntry,
    id: EntryId,
    first_names: &mut HashMap<Inode, EntryId>,
) -> io::Result<Kind> {
    let file_type = found.file_type();
    if file_type.is_dir() {
        return Ok(Kind::Folder);
    }
    if file_type.is_symlink() {
        return Ok(Kind::Link(fs::read_link(found.path())?));
    }
    if !file_type.is_file() {
        return Ok(Kind::Special);
    }
    kind_of_file(found.path(), id, first_names)
}

fn kind_of_file(
    path: &Path,
    id: EntryId,
    first_names: &mut HashMap<Inode, EntryId>,
) -> io::Result<Kind> {
    match first_names.entry(Inode::of(&path.metadata()?)) {
        Slot::Occupied(first) => return Ok(Kind::HardLink(*first.get())),
        Slot::Vacant(slot) => slot.insert(id),
    };
    if elf::is_elf(path)? {
        return Ok(Kind::Elf);
    }
    Ok(Kind::File)
}

impl Format for Folder {
    fn writes(&self, _: Extension) -> bool {
        false
    }

    fn mentions(&self, package: &Package) -> Mentions {
        texts::mentions_on_disk(&package.entries)
    }

    /// All but the manifests is copied while the edited files are hashed for those.
    fn prepare(&self, job: &Writing) -> Result<()> {
        let output = job.staging.output;
        for entry in &job.package.entries {
            if entry.kind == Kind::Folder {
                let folder = job.package.rebase(&entry.path, job.destination);
                fs::create_dir_all(output.claim(&folder)?).at(&folder, "create it")?;
                let metadata = entry.path.metadata().at(&entry.path, "read it")?;
                output.finish_folder(&folder, &entry.path, metadata);
            }
        }
        let mut items = items(job.package);
        items.retain(|item| !comes_last(item));
        tree::stage(&items, job.revision, job.staging, &place(job))
    }

    fn write(&self, job: &Writing) -> Result<Vec<Remark>> {
        let mut items = items(job.package);
        items.retain(comes_last);
        tree::stage(&items, job.revision, job.staging, &place(job))?;
        tree::stage_additions(job.revision, job.staging, &place(job))?;
        Ok(Vec::new())
    }
}

fn items(package: &Package) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for entry in &package.entries {
        let hard_link_to = match entry.kind {
            Kind::Folder => continue,
            Kind::HardLink(first) => Some(&*package.entries[first].path),
            _ => None,
        };
        let path = &entry.path;
        let is_link = matches!(entry.kind, Kind::Link(_));
        items.push(Item {
            path,
            hard_link_to,
            is_link,
        });
    }
    items
}

/// A hard link may be to a manifest.
fn comes_last(item: &Item) -> bool {
    item.hard_link_to.is_some() || manifest::is_manifest(item.path)
}

fn place(job: &Writing) -> impl Fn(&Path) -> PathBuf + Sync {
    |path| job.package.rebase(path, job.destination)
}
