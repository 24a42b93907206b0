//! What a package's entries are called once libraries have new SONAMEs, and where links then point.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{Entry, Finished, Kind};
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
/// An absolute link that leads nowhere else is read from `root`, as in a staged install. `label` says what to call a path in a message.
pub fn arrange(
    entries: &[Entry],
    root: Option<&Path>,
    plan: &Plan,
    label: impl Fn(&Path) -> PathBuf,
) -> Result<Arrangement> {
    let mut arrangement = Arrangement::default();
    let by_path: HashMap<&Path, usize> =
        entries.iter().enumerate().map(|(index, entry)| (&*entry.path, index)).collect();
    // The entry that a link names, and whether it names it by this machine's absolute path.
    let next = |index: usize| {
        let Kind::Link(target) = &entries[index].kind else { return None };
        let entry_at = |path: PathBuf| by_path.get(&*paths::resolve_folder(&path)).copied();
        let staged = || entry_at(root?.join(target.strip_prefix("/").ok()?));
        let direct = entry_at(paths::folder(&entries[index].path).join(target));
        direct.map(|next| (next, target.is_absolute())).or_else(|| Some((staged()?, false)))
    };
    let file_behind = |index| {
        std::iter::successors(Some(index), |&at| Some(next(at)?.0))
            .take(paths::MAX_LINKS)
            .find_map(|at| entries[at].file)
    };
    let mut holders: HashMap<usize, Vec<usize>> = HashMap::default();
    for index in 0..entries.len() {
        if let Some(file) = file_behind(index).filter(|&file| plan.files[file].new_name().is_some()) {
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

    for (index, entry) in entries.iter().enumerate() {
        let (Kind::Link(target), Some((next, is_absolute))) = (&entry.kind, next(index)) else { continue };
        // In a copy of the tree, an absolute link would still lead to the original.
        if is_absolute && root.is_some() && file_behind(index).is_some_and(|file| !plan.files[file].is_unchanged()) {
            arrangement
                .targets
                .insert(index, paths::relative(paths::folder(&entry.path), &arrangement.path(entries, next)));
        } else if let Some(name) = arrangement.names.get(&next) {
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
