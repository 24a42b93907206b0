//! What a package's entries are called once libraries have new SONAMEs, and where links then point.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{Entry, Finished, Kind};
use crate::elf::FileId;
use crate::error::{Error, Result};
use crate::paths;
use crate::plan::Plan;
use crate::text::{file_name, path_of, show};

#[derive(Default)]
pub struct Arrangement {
    /// New file names, by entry.
    pub names: HashMap<usize, PathBuf>,
    /// New targets of symbolic links, by entry.
    pub targets: HashMap<usize, PathBuf>,
    pub added: Vec<Addition>,
}

/// A private copy from outside.
pub struct Addition {
    /// The entry beside which it lands.
    pub beside: usize,
    pub name: PathBuf,
    pub file: usize,
}

impl Arrangement {
    pub fn path(&self, entries: &[Entry], index: usize) -> PathBuf {
        let path = &entries[index].path;
        self.names.get(&index).map_or(path.clone(), |name| path.with_file_name(name))
    }

    /// Where each file of the plan will be among these entries. Of several places, the first comes last.
    pub fn files(&self, entries: &[Entry]) -> impl Iterator<Item = (usize, PathBuf)> {
        let own = (0..entries.len()).rev().filter_map(|index| Some((entries[index].file?, self.path(entries, index))));
        own.chain(self.added.iter().map(|added| (added.file, entries[added.beside].path.with_file_name(&added.name))))
    }

    pub(super) fn is_idle(&self, entries: &[Entry], finished: &Finished) -> bool {
        self.names.is_empty()
            && self.added.is_empty()
            && !entries.iter().filter_map(|entry| entry.file).any(|f| finished.contains_key(&f))
    }
}

/// With `libfoo.so.1` renamed, so is `libfoo.so.1.2`. Other names stay, such as the linker's `libfoo.so`.
/// `label` says what to call a path in a message.
pub fn arrange(entries: &[Entry], plan: &Plan, label: impl Fn(&Path) -> PathBuf) -> Result<Arrangement> {
    let mut arrangement = Arrangement::default();
    let renamed = |entry: &Entry| entry.file.filter(|&file| plan.files[file].new_name().is_some());
    let by_id: HashMap<FileId, usize> = entries
        .iter()
        .filter_map(|entry| Some((FileId::at(renamed(entry).map(|_| &entry.path)?)?, entry.file?)))
        .collect();
    let mut holders: HashMap<usize, Vec<usize>> = HashMap::default();
    for (index, entry) in entries.iter().enumerate().filter(|_| !by_id.is_empty()) {
        let linked =
            || matches!(entry.kind, Kind::Link(_)).then(|| by_id.get(&FileId::at(&entry.path)?).copied()).flatten();
        if let Some(file) = renamed(entry).or_else(linked) {
            holders.entry(file).or_default().push(index);
        }
    }
    for (file, holders) in holders {
        let (old, new) = (plan.files[file].member.image.name(), plan.files[file].new_name().unwrap_or_default());
        for &index in &holders {
            let rest = file_name(&entries[index].path)
                .strip_prefix(old)
                .filter(|rest| rest.is_empty() || rest.starts_with(b"."));
            arrangement.names.extend(rest.map(|rest| (index, path_of(&[new, rest].concat()).to_owned())));
        }
        // The loader looks for the SONAME, so something beside the file must bear it.
        let Some(&real) = holders.iter().find(|&&index| entries[index].file.is_some()) else { continue };
        let wanted = entries[real].path.with_file_name(path_of(new));
        if !holders.iter().any(|&index| arrangement.path(entries, index) == wanted) {
            arrangement.names.insert(real, path_of(new).to_owned());
        }
    }
    arrangement.names.retain(|&index, name| file_name(&entries[index].path) != file_name(name));

    let new_names: HashMap<&Path, &PathBuf> =
        arrangement.names.iter().map(|(&index, name)| (&*entries[index].path, name)).collect();
    for (index, entry) in entries.iter().enumerate().filter(|_| !new_names.is_empty()) {
        if let Kind::Link(target) = &entry.kind
            && let Some(name) = new_names.get(&*paths::resolve_folder(&paths::folder(&entry.path).join(target)))
        {
            arrangement.targets.insert(index, target.with_file_name(name));
        }
    }
    for (file, copy) in plan.files.iter().enumerate() {
        let beside = copy.beside.and_then(|user| entries.iter().position(|entry| entry.file == Some(user)));
        let name = path_of(copy.new_name().unwrap_or(file_name(&copy.member.path))).to_owned();
        arrangement.added.extend(beside.map(|beside| Addition { beside, name, file }));
    }

    let mut taken: HashSet<PathBuf> =
        (0..entries.len()).filter(|i| !arrangement.names.contains_key(i)).map(|i| entries[i].path.clone()).collect();
    let moved = arrangement.names.keys().map(|&index| arrangement.path(entries, index));
    let added = arrangement.added.iter().map(|addition| entries[addition.beside].path.with_file_name(&addition.name));
    match moved.chain(added).find(|path| !taken.insert(path.clone())) {
        Some(path) => {
            let cause = format!("exists already, and a renamed library would replace it as {}", show(file_name(&path)));
            Err(Error::refusal(&label(&path), cause, "remove it, or choose another suffix, name or --tag"))
        }
        None => Ok(arrangement),
    }
}
