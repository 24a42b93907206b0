//! All that changes in a package, by the path that each member has now. Every format is written from this.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::content::Content;
use super::exports::Exports;
use super::{Arrangement, Entries, EntryId, Kind};
use crate::edit::FileId;
use crate::output::Stamp;
use crate::paths::with_last;

/// The finished file of each member of the plan that changed or was brought in.
pub type Finished = HashMap<FileId, PathBuf>;

#[derive(Default, Clone)]
pub struct Revision {
    pub(super) changes: BTreeMap<PathBuf, Change>,
    /// Copies of files that do not change, which spare a copy of the tree from making them again.
    copies: HashMap<PathBuf, Arc<Content>>,
    /// From old to new, for the libraries that the package had already.
    pub(super) sonames: BTreeMap<Vec<u8>, Vec<u8>>,
    pub(super) exports: BTreeMap<Vec<u8>, Exports>,
}

#[derive(Default, Clone)]
pub(super) struct Change {
    /// A new file name, in the same folder.
    pub name: Option<PathBuf>,
    /// New bytes. For a link they are those of the file that it leads to, whose hash manifests record.
    pub content: Option<Arc<Content>>,
    /// A conda build's prefix, which the new bytes hold and the installer must replace.
    pub placeholder: Option<PathBuf>,
    pub is_link: bool,
    pub target: Option<PathBuf>,
    /// The earlier name of the same file.
    pub hard_link_to: Option<PathBuf>,
    pub is_removed: bool,
    /// What the package gains beside this member.
    pub added: Vec<Added>,
    pub times: Times,
    /// How the member was on disk before it was read.
    pub stamp: Option<Stamp>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Times {
    /// The members of a package keep their times, so that a build stays reproducible.
    #[default]
    Kept,
    /// A file that is named alone gets the present time, as from a linker.
    Renewed,
}

#[derive(Clone)]
pub(super) struct Added {
    /// From the folder of its neighbour.
    pub name: PathBuf,
    pub content: Arc<Content>,
    pub kind: AddedKind,
}

#[derive(Clone)]
pub(super) enum AddedKind {
    Copy {
        mode: u32,
        /// A conda build's prefix, which the copy holds and the installer must replace.
        placeholder: Option<PathBuf>,
    },
    Link {
        target: PathBuf,
    },
    Folder,
}

impl Added {
    fn file(name: &Path, content: Arc<Content>, mode: u32, placeholder: Option<PathBuf>) -> Self {
        Self {
            name: name.to_owned(),
            content,
            kind: AddedKind::Copy { mode, placeholder },
        }
    }

    /// Its name in an archive or a manifest, spelled as its neighbour's is.
    pub fn name_beside(&self, mut neighbour: &[u8]) -> Vec<u8> {
        let mut name = self.name.as_path();
        while let Ok(rest) = name.strip_prefix("..") {
            neighbour = &neighbour[..memchr::memrchr(b'/', neighbour).unwrap_or(0)];
            name = rest;
        }
        with_last(neighbour, name)
    }
}

impl Change {
    /// A member's name with its new last component, and otherwise spelled as it was.
    pub fn rename(&self, name: &[u8]) -> Vec<u8> {
        match &self.name {
            Some(last) => with_last(name, last),
            None => name.to_vec(),
        }
    }

    /// Whether anything changes but its neighbours.
    pub fn alters_itself(&self) -> bool {
        self.alters_member() || self.content.is_some()
    }

    /// The same, but a link does not change with the file that it leads to.
    pub fn alters_member(&self) -> bool {
        self.name.is_some()
            || self.target.is_some()
            || self.is_removed
            || self.content.is_some() && !self.is_link
    }
}

impl Revision {
    pub(super) fn of(&self, path: &Path) -> Option<&Change> {
        self.changes.get(path)
    }

    /// What to put in the place of the file at `path`, if that has been made already.
    pub(super) fn content_of(&self, path: &Path) -> Option<&Content> {
        let new = self.of(path).and_then(|change| change.content.as_deref());
        new.or(self.copies.get(path).map(Arc::as_ref))
    }

    /// Whether two names of one file now get different texts, as two packages' RECORDs may after `jdupes -L`.
    pub(super) fn parts(&self, one: &Path, other: &Path) -> bool {
        let text = |path| self.content_of(path).and_then(Content::as_text);
        text(one) != text(other)
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = (&Path, &Change)> {
        self.changes.iter().map(|(path, change)| (&**path, change))
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub(super) fn new_path(&self, path: &Path) -> PathBuf {
        match self.of(path).and_then(|change| change.name.as_ref()) {
            Some(name) => path.with_file_name(name),
            None => path.to_owned(),
        }
    }

    /// Adds what becomes of these entries.
    pub fn add(
        &mut self,
        entries: &Entries,
        arrangement: &Arrangement,
        finished: &Finished,
        times: Times,
    ) {
        let mut contents = Contents {
            entries,
            arrangement,
            finished,
            made: HashMap::default(),
        };
        let placeholder = |file| arrangement.placeholders.get(&file)?.chosen();
        for (id, entry) in entries.iter_enumerated() {
            let change = Change {
                name: arrangement.names.get(&id).cloned(),
                content: contents.of(id),
                placeholder: entry.file.and_then(placeholder),
                is_link: matches!(entry.kind, Kind::Link(_)),
                target: arrangement.targets.get(&id).cloned(),
                hard_link_to: match entry.kind {
                    Kind::HardLink(first) => Some(entries[first].path.clone()),
                    _ => None,
                },
                is_removed: arrangement.removed.contains(&id),
                added: Vec::new(),
                times,
                stamp: entry.stamp,
            };
            if change.alters_itself() {
                self.changes.insert(entry.path.clone(), change);
            } else if let Some(copy) = entry.file.and_then(|file| contents.finished(file)) {
                self.copies.insert(entry.path.clone(), copy);
            }
        }
        for addition in &arrangement.added {
            if let Some(content) = contents.finished(addition.file) {
                let placeholder = placeholder(addition.file);
                let added = Added::file(&addition.name, content, addition.mode, placeholder);
                self.add_beside(&entries[addition.beside].path, added);
            }
        }
        for file in &arrangement.new_files {
            let content = Content::text(file.text.clone().unwrap_or_default());
            let mut added = Added::file(&file.name, content, 0o644, None);
            if file.text.is_none() {
                added.kind = AddedKind::Folder;
            }
            self.add_beside(&entries[file.beside].path, added);
        }
        for link in &arrangement.links {
            let library = &entries[link.beside].path;
            if let Some(bytes) = &link.forwarder {
                let added = Added::file(&link.name, Content::text(bytes.clone()), 0o755, None);
                self.add_beside(library, added);
                continue;
            }
            let content = match link.copy {
                Some(copy) => contents.finished(copy),
                None => contents.of(link.beside),
            };
            let added = Added {
                name: link.name.clone(),
                content: content.unwrap_or_else(|| Content::original(library)),
                kind: AddedKind::Link {
                    target: link.target.clone(),
                },
            };
            self.add_beside(library, added);
        }
        self.sonames.extend(arrangement.sonames.clone());
        self.exports.extend(arrangement.exports.clone());
    }

    fn add_beside(&mut self, path: &Path, added: Added) {
        let change = self.changes.entry(path.to_owned()).or_default();
        change.added.push(added);
    }
}

/// One `Content` for all the names of a file, so that it is hashed and compressed once.
struct Contents<'a> {
    entries: &'a Entries,
    arrangement: &'a Arrangement,
    finished: &'a Finished,
    made: HashMap<&'a Path, Arc<Content>>,
}

impl Contents<'_> {
    fn of(&mut self, id: EntryId) -> Option<Arc<Content>> {
        let mut id = self.arrangement.leads_to.get(&id).copied().unwrap_or(id);
        if let Some(text) = self.arrangement.texts.get(&id) {
            return Some(Content::text(text.clone()));
        }
        if let Kind::HardLink(first) = self.entries[id].kind {
            id = first;
        }
        let file = self.entries[id].file?;
        if self.arrangement.unchanged.contains(&file) {
            return None;
        }
        self.finished(file)
    }

    fn finished(&mut self, file: FileId) -> Option<Arc<Content>> {
        let path = self.finished.get(&file)?;
        let content = self.made.entry(path).or_insert_with(|| Content::made(path));
        Some(Arc::clone(content))
    }
}
