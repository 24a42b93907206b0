//! What a package's entries are called once libraries have new SONAMEs, and where links then point.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::{Entry, Finished, Kind};
use crate::edit::FileId;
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
    pub file: FileId,
}

impl Arrangement {
    pub fn path(&self, entries: &[Entry], index: usize) -> PathBuf {
        let path = &entries[index].path;
        self.names
            .get(&index)
            .map_or(path.clone(), |name| path.with_file_name(name))
    }

    /// Where each file of the plan will be among these entries. Of several places, the first comes last.
    pub fn files(&self, entries: &[Entry]) -> impl Iterator<Item = (FileId, PathBuf)> {
        let own = (0..entries.len())
            .rev()
            .filter_map(|index| Some((entries[index].file?, self.path(entries, index))));
        own.chain(self.added.iter().map(|added| {
            (
                added.file,
                entries[added.beside].path.with_file_name(&added.name),
            )
        }))
    }

    pub(super) fn is_idle(&self, entries: &[Entry], finished: &Finished) -> bool {
        self.names.is_empty()
            && self.added.is_empty()
            && !entries
                .iter()
                .filter_map(|entry| entry.file)
                .any(|f| finished.contains_key(&f))
    }

    /// With `libfoo.so.1` renamed, so is `libfoo.so.1.2`. Other names stay, such as the linker's `libfoo.so`.
    fn rename(&mut self, links: &Links, plan: &Plan) {
        let entries = links.entries;
        let mut holders: HashMap<FileId, Vec<usize>> = HashMap::default();
        for index in 0..entries.len() {
            if let Some(file) = links
                .file_behind(index)
                .filter(|&file| plan.files[file].new_name().is_some())
            {
                holders.entry(file).or_default().push(index);
            }
        }
        for (file, holders) in holders {
            let (old, new) = (
                plan.files[file].member.image.name(),
                plan.files[file].new_name().unwrap_or_default(),
            );
            for &index in &holders {
                let rest = file_name(&entries[index].path)
                    .strip_prefix(old)
                    .filter(|rest| rest.is_empty() || rest.starts_with(b"."));
                self.names
                    .extend(rest.map(|rest| (index, path_of(&[new, rest].concat()).to_owned())));
            }
            // The loader looks for the SONAME, so something beside the file must bear it.
            let Some(&real) = holders.iter().find(|&&index| entries[index].file.is_some()) else {
                continue;
            };
            let wanted = entries[real].path.with_file_name(path_of(new));
            if !holders
                .iter()
                .any(|&index| self.path(entries, index) == wanted)
            {
                self.names.insert(real, path_of(new).to_owned());
            }
        }
        self.names
            .retain(|&index, name| file_name(&entries[index].path) != file_name(name));
    }

    fn retarget(&mut self, links: &Links, plan: &Plan) {
        for (index, entry) in links.entries.iter().enumerate() {
            let (Kind::Link(target), Some((next, is_absolute))) = (&entry.kind, links.next(index))
            else {
                continue;
            };
            let is_edited = |file: FileId| !plan.files[file].is_unchanged();
            let holds_edited = |folder: &Entry| {
                let mut inside = links
                    .entries
                    .iter()
                    .filter(|entry| entry.path.starts_with(&folder.path));
                folder.kind == Kind::Folder && inside.any(|entry| entry.file.is_some_and(is_edited))
            };
            let leads_to_edit = || {
                links.file_behind(index).is_some_and(is_edited)
                    || holds_edited(&links.entries[next])
            };
            // In a copy of the tree, an absolute link would still lead to the original.
            if is_absolute && links.root.is_some() && leads_to_edit() {
                let way =
                    paths::relative(paths::folder(&entry.path), &self.path(links.entries, next));
                self.targets.insert(
                    index,
                    if way.as_os_str().is_empty() {
                        ".".into()
                    } else {
                        way
                    },
                );
            } else if let Some(name) = self.names.get(&next) {
                self.targets.insert(index, target.with_file_name(name));
            }
        }
    }

    /// A new path that something else has too.
    fn collision(&self, entries: &[Entry]) -> Option<PathBuf> {
        let staying = (0..entries.len()).filter(|index| !self.names.contains_key(index));
        let mut taken: HashSet<PathBuf> =
            staying.map(|index| entries[index].path.clone()).collect();
        let moved = self.names.keys().map(|&index| self.path(entries, index));
        let added = self
            .added
            .iter()
            .map(|addition| entries[addition.beside].path.with_file_name(&addition.name));
        moved.chain(added).find(|path| !taken.insert(path.clone()))
    }
}

/// `label` says what to call a path in a message.
pub fn arrange(
    entries: &[Entry],
    root: Option<&Path>,
    plan: &Plan,
    label: impl Fn(&Path) -> PathBuf,
) -> Result<Arrangement> {
    let by_path = entries
        .iter()
        .enumerate()
        .map(|(index, entry)| (&*entry.path, index))
        .collect();
    let (links, mut arrangement) = (
        Links {
            entries,
            root,
            by_path,
        },
        Arrangement::default(),
    );
    arrangement.rename(&links, plan);
    arrangement.retarget(&links, plan);
    for (file, copy) in plan.files.iter_enumerated() {
        let beside = copy
            .beside
            .and_then(|user| entries.iter().position(|entry| entry.file == Some(user)));
        let name = path_of(copy.new_name().unwrap_or(file_name(&copy.member.path))).to_owned();
        arrangement
            .added
            .extend(beside.map(|beside| Addition { beside, name, file }));
    }
    let Some(path) = arrangement.collision(entries) else {
        return Ok(arrangement);
    };
    let cause = format!(
        "exists already, and a renamed library would replace it as {}",
        show(file_name(&path))
    );
    Err(Error::refusal(
        &label(&path),
        cause,
        "remove it, or choose another suffix, name or --tag",
    ))
}

/// Follows symbolic links among entries.
struct Links<'a> {
    entries: &'a [Entry],
    /// An absolute link that leads nowhere else is read from here, as in a staged install.
    root: Option<&'a Path>,
    by_path: HashMap<&'a Path, usize>,
}

impl Links<'_> {
    /// The entry that a link names, and whether it names it by this machine's absolute path.
    fn next(&self, index: usize) -> Option<(usize, bool)> {
        let Entry {
            kind: Kind::Link(target),
            path,
            ..
        } = &self.entries[index]
        else {
            return None;
        };
        let entry_at = |path: PathBuf| self.by_path.get(&*paths::resolve_folder(&path)).copied();
        let staged = || entry_at(self.root?.join(target.strip_prefix("/").ok()?));
        let direct = entry_at(paths::folder(path).join(target));
        direct
            .map(|next| (next, target.is_absolute()))
            .or_else(|| Some((staged()?, false)))
    }

    /// The input file that an entry holds or leads to.
    fn file_behind(&self, index: usize) -> Option<FileId> {
        let chain = std::iter::successors(Some(index), |&at| Some(self.next(at)?.0));
        chain
            .take(paths::MAX_LINKS)
            .find_map(|at| self.entries[at].file)
    }
}
