//! Following symbolic links among a package's entries.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{Entries, EntryId, Kind};
use crate::paths;

pub(super) struct Links<'a> {
    entries: &'a Entries,
    hops: HashMap<EntryId, Hop>,
}

/// The entry that a link names.
#[derive(Clone, Copy)]
pub(super) struct Hop {
    pub to: EntryId,
    /// Whether it does so by this machine's absolute path.
    pub is_absolute: bool,
}

impl<'a> Links<'a> {
    /// An absolute link that leads to no entry is read from `root`, as in a staged install.
    pub fn new(entries: &'a Entries, root: Option<&Path>) -> Self {
        let by_path: HashMap<&Path, EntryId> = (entries.iter_enumerated())
            .map(|(id, entry)| (&*entry.path, id))
            .collect();
        let mut hops = HashMap::default();
        for (id, entry) in entries.iter_enumerated() {
            let Kind::Link(target) = &entry.kind else {
                continue;
            };
            let path = paths::folder(&entry.path).join(target);
            let here = by_path.get(&*paths::resolve_folder(&path)).map(|&to| Hop {
                to,
                is_absolute: target.is_absolute(),
            });
            let installed = || {
                let root = root.filter(|root| {
                    target.is_absolute() || paths::normalize(&path).starts_with(root)
                })?;
                let to = once_installed(&path, root, entries, &by_path)?;
                Some(Hop {
                    to,
                    is_absolute: false,
                })
            };
            hops.extend(here.or_else(installed).map(|hop| (id, hop)));
        }
        Self { entries, hops }
    }

    pub fn next(&self, link: EntryId) -> Option<Hop> {
        self.hops.get(&link).copied()
    }

    /// Where a chain of links ends. Anything but a link ends at itself.
    pub fn end(&self, start: EntryId) -> EntryId {
        let chain = std::iter::successors(Some(start), |&id| Some(self.next(id)?.to));
        chain.take(paths::MAX_LINKS).last().unwrap_or(start)
    }

    /// The input file that an entry holds or leads to.
    pub fn file_behind(&self, id: EntryId) -> Option<crate::edit::FileId> {
        self.entries[self.end(id)].file
    }
}

/// A path and each one that its links lead to in turn, with no link but in their last components.
pub fn hops(path: &Path) -> Vec<PathBuf> {
    let next = |link: &PathBuf| {
        let target = link.read_link().ok()?;
        Some(paths::resolve_folder(&paths::folder(link).join(target)))
    };
    let chain = std::iter::successors(Some(paths::resolve_folder(path)), next);
    chain.take(paths::MAX_LINKS + 1).collect()
}

/// The entry at a path once `root` is `/`. The way there may lead through a link such as `opt/x -> /opt/x-1`.
fn once_installed(
    path: &Path,
    root: &Path,
    entries: &Entries,
    by_path: &HashMap<&Path, EntryId>,
) -> Option<EntryId> {
    let target_of = |path: &Path| match &entries[*by_path.get(path)?].kind {
        Kind::Link(target) => Some(target.clone()),
        _ => None,
    };
    let inner = path.strip_prefix(root).or(path.strip_prefix("/")).ok()?;
    // /lib is /usr/lib on most systems.
    ["/", "/usr"].into_iter().find_map(|top| {
        let folder =
            paths::follow_within(root, paths::folder(&Path::new(top).join(inner)), target_of)?;
        by_path.get(&*folder.join(inner.file_name()?)).copied()
    })
}
