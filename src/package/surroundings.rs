//! Files that are edited in place without their tree, and what around them must follow.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{Entries, Entry, Form, Inputs, Kind, Places};
use crate::edit::FileId;
use crate::elf::Inode;
use crate::output::Stamp;
use crate::paths;
use crate::plan::Plan;

/// The entries of one folder, without those of its subfolders. No file is read, so none counts as ELF.
pub fn neighbours(folder: &Path) -> Vec<Entry> {
    let children = paths::children(folder).into_iter();
    children.filter_map(entry_at).collect()
}

fn entry_at(path: PathBuf) -> Option<Entry> {
    let stamp = Stamp::at(&path);
    let metadata = path.symlink_metadata().ok()?;
    let kind = if metadata.is_symlink() {
        Kind::Link(fs::read_link(&path).ok()?)
    } else if metadata.is_file() {
        Kind::File
    } else {
        Kind::Special
    };
    Some(Entry::on_disk(path, kind, stamp))
}

/// The files that were named or brought in. Where one gets a new name, also its neighbours and the rest of its
/// distribution, since the links and development files among those must follow. conda lists a hash for each
/// link too, so there the links come along with any edit.
pub fn surroundings(inputs: &Inputs, places: &Places, plan: &Plan) -> Entries {
    let mut files = Vec::new();
    for (typed, file) in &inputs.loose {
        files.push((typed, places.of(typed), *file));
    }
    for (path, file) in &inputs.brought_in {
        files.push((path, path.clone(), *file));
    }
    let mut folders = HashSet::default();
    let mut distributions = HashSet::default();
    let mut around = Vec::new();
    for (typed, place, file) in &files {
        let is_renamed = plan.files[*file].new_name().is_some();
        if is_renamed {
            folders.insert(paths::resolve(paths::folder(typed)));
            folders.insert(paths::folder(place).to_owned());
        }
        if is_renamed
            && let Some(distribution) = inputs.distributions.owner(place)
            && distributions.insert(distribution.id)
        {
            // What pip put beside site-packages is out of the stage's reach.
            let files = distribution.files.iter();
            let inside = files.filter(|path| path.starts_with(&distribution.root));
            around.extend(inside.cloned().filter_map(entry_at));
        }
    }
    around.extend(conda_links(inputs, plan, &files));
    around.extend(folders.iter().flat_map(|folder| neighbours(folder)));

    let mut entries: BTreeMap<PathBuf, Entry> = BTreeMap::new();
    for mut entry in around {
        if inputs.distributions.is_linked_file(&entry.path) {
            entry.kind = Kind::File;
        }
        entries.insert(entry.path.clone(), entry);
    }
    for (_, place, file) in files {
        let mut entry = Entry::new(place, Kind::Elf);
        entry.file = Some(file);
        entries.insert(entry.path.clone(), entry);
    }
    let mut entries: Entries = entries.into_values().collect();
    join_links(&mut entries);
    entries
}

/// The links of the edited files' conda packages, and those beside them, which may be another package's.
fn conda_links(inputs: &Inputs, plan: &Plan, files: &[(&PathBuf, PathBuf, FileId)]) -> Vec<Entry> {
    let mut folders = HashSet::default();
    let mut owners = HashSet::default();
    let mut candidates = Vec::new();
    for (_, place, file) in files {
        let owner = inputs.distributions.owner(place);
        let owner = owner.filter(|it| it.form == Form::Conda && !plan.files[*file].is_unchanged());
        let Some(owner) = owner else { continue };
        if owners.insert(owner.id) {
            candidates.extend(owner.files.iter().cloned());
        }
        if folders.insert(paths::folder(place)) {
            candidates.extend(paths::children(paths::folder(place)));
        }
    }
    candidates.retain(|path| path.is_symlink());
    candidates.into_iter().filter_map(entry_at).collect()
}

/// Two links to one library become two names of one file, or a process could load it twice.
fn join_links(entries: &mut Entries) {
    let mut firsts = HashMap::default();
    for (id, entry) in entries.iter_mut_enumerated() {
        if entry.file.is_some() && entry.path.is_symlink() {
            let first = *firsts
                .entry((
                    Inode::at(&entry.path),
                    paths::folder(&entry.path).to_owned(),
                ))
                .or_insert(id);
            if first != id {
                entry.kind = Kind::HardLink(first);
            }
        }
    }
}
