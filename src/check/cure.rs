//! The edits that end a finding. `check` prints them as commands, and `fix` applies them.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use super::files::File;
use crate::edit::Attributes;
use crate::edit::PathKind;
use crate::loader::live_entries;
use crate::plan::{Edit, Isolation, NeededChange, PathChange};
use crate::select::Select;
use crate::text::{bytes_of, file_name};

pub enum Cure {
    Isolate(Isolate),
    Relink(Relink),
    /// No edit, but a variable for the command's environment.
    Set(Setting),
}

/// An edit of what files ask of the loader.
pub struct Relink {
    pub files: Vec<Arc<File>>,
    pub change: Change,
    /// What their search paths gain, so that they find the change's library.
    pub entries: IndexSet<Vec<u8>>,
}

pub enum Change {
    /// They get this RPATH, which leads to the libraries that they came with.
    LookBeside(Vec<u8>),
    /// They stop asking for an executable stack.
    ClearStack,
    /// They find this library, which they need or open.
    Find(Arc<File>),
    /// They need this library, whose symbols they import.
    Need(Arc<File>),
    /// They load this build of a library, before anything can load an older one.
    LoadFirst(Arc<File>),
    /// They take this library, in place of the one of the `old` name.
    Share { old: Vec<u8>, library: Arc<File> },
}

/// An item for a variable that is a list with colons, as all the loader's are.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Setting {
    pub variable: String,
    pub item: Vec<u8>,
    /// Whether it is taken out of the list, and not added.
    pub is_removal: bool,
}

impl Setting {
    /// What the user has in a variable. LD_PRELOAD takes spaces for colons.
    pub fn own_items(variable: &str) -> Vec<Vec<u8>> {
        let list = std::env::var_os(variable).unwrap_or_default();
        if list.is_empty() {
            return Vec::new();
        }
        let is_separator = |&byte: &u8| byte == b':' || byte == b' ' && variable == "LD_PRELOAD";
        let items = list.as_encoded_bytes().split(is_separator);
        items.map(<[u8]>::to_vec).collect()
    }
}

/// What makes the cures of two runs one.
#[derive(PartialEq, Eq, Hash)]
pub enum CureIdentity {
    Isolate(Vec<PathBuf>, Selection),
    Relink(Vec<PathBuf>, Discriminant<Change>, Option<PathBuf>),
    Set(Setting),
}

#[derive(Clone)]
pub struct Isolate {
    pub verb: Verb,
    pub files: Vec<Arc<File>>,
    pub selection: Selection,
    pub rivals: Vec<Arc<File>>,
    /// Where the library is that becomes private, if the files' search does not lead to it.
    pub library_path: Option<PathBuf>,
    /// Whether it selects names of no known origin, some of which may be meant for export.
    pub may_take_api: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Hide,
    /// For an origin's own library with no user in sight: hiding would leave nothing of it.
    Rename,
}

impl Verb {
    pub fn command(self) -> &'static str {
        match self {
            Self::Hide => "hide",
            Self::Rename => "rename",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub origins: BTreeSet<String>,
    pub prefixes: BTreeSet<String>,
    /// The names that neither of those takes.
    pub names: BTreeSet<Vec<u8>>,
    /// Of all those, the plain words and allocators that a failed command had cross. They go even if a file
    /// holds them as strings: zlib's `deflate` would stay for the sake of FFmpeg's filter of that name.
    pub words: BTreeSet<Vec<u8>>,
    pub private: BTreeSet<Vec<u8>>,
    pub binds_self: bool,
}

impl Cure {
    /// Makes a file look in its own folder first.
    pub(super) fn look_beside(file: &Arc<File>, musl: bool) -> Arc<Self> {
        let mut entries = IndexSet::from([&b"$ORIGIN"[..]]);
        entries.extend(live_entries(&file.image.linkage, musl));
        Self::relink(
            file,
            Change::LookBeside(Vec::from_iter(entries).join(&b':')),
        )
    }

    /// Makes an RPATH of a file's RUNPATH, which LD_LIBRARY_PATH then no longer overrides.
    pub(super) fn look_along_own_path(file: &Arc<File>) -> Arc<Self> {
        let path = file.image.linkage.search_path().unwrap_or_default();
        Self::relink(file, Change::LookBeside(path.to_vec()))
    }

    pub(super) fn relink(file: &Arc<File>, change: Change) -> Arc<Self> {
        Arc::new(Self::Relink(Relink {
            files: vec![Arc::clone(file)],
            change,
            entries: IndexSet::new(),
        }))
    }

    pub(super) fn set(variable: &str, item: &[u8]) -> Arc<Self> {
        Arc::new(Self::Set(Setting {
            variable: variable.into(),
            item: item.to_vec(),
            is_removal: false,
        }))
    }

    pub(super) fn unset(variable: &str, item: &[u8]) -> Arc<Self> {
        Arc::new(Self::Set(Setting {
            variable: variable.into(),
            item: item.to_vec(),
            is_removal: true,
        }))
    }

    pub(super) fn preload(library: &File) -> Arc<Self> {
        Self::set("LD_PRELOAD", bytes_of(&library.path))
    }

    pub fn files(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(Isolate { files, .. }) | Self::Relink(Relink { files, .. }) => files,
            Self::Set(_) => &[],
        }
    }

    pub fn touches(&self, file: &File) -> bool {
        self.files().iter().any(|own| own.path == file.path)
    }

    pub fn rivals(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(isolate) => &isolate.rivals,
            Self::Relink(_) | Self::Set(_) => &[],
        }
    }

    pub fn library_path(&self) -> Option<&PathBuf> {
        match self {
            Self::Isolate(isolate) => isolate.library_path.as_ref(),
            Self::Relink(_) | Self::Set(_) => None,
        }
    }

    /// Whether it holds only for the file in its present folder.
    pub fn depends_on_place(&self) -> bool {
        matches!(self, Self::Relink(relink) if !matches!(relink.change, Change::ClearStack))
    }

    pub fn edits(&self) -> Vec<Edit> {
        match self {
            Self::Isolate(isolate) => vec![isolate.edit()],
            Self::Relink(relink) => relink.edits(),
            Self::Set(_) => Vec::new(),
        }
    }

    pub fn identity(&self) -> CureIdentity {
        let files = self.files().iter().map(|file| file.path.clone()).collect();
        match self {
            Self::Isolate(isolate) => CureIdentity::Isolate(files, isolate.selection.clone()),
            Self::Relink(Relink { change, .. }) => {
                let library = change.library().map(|library| library.path.clone());
                CureIdentity::Relink(files, discriminant(change), library)
            }
            Self::Set(setting) => CureIdentity::Set(setting.clone()),
        }
    }
}

impl Change {
    pub fn library(&self) -> Option<&Arc<File>> {
        match self {
            Self::LookBeside(_) | Self::ClearStack => None,
            Self::Find(library)
            | Self::Need(library)
            | Self::LoadFirst(library)
            | Self::Share { library, .. } => Some(library),
        }
    }
}

impl Relink {
    /// A first RUNPATH would end the use of the RPATHs that a file inherits.
    pub fn path_kind(&self) -> Option<PathKind> {
        let mut linkages = self.files.iter().map(|file| &file.image.linkage);
        linkages
            .all(|linkage| linkage.runpath.is_none())
            .then_some(PathKind::Rpath)
    }

    fn edits(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for entry in &self.entries {
            edits.push(Edit::SearchPath {
                change: PathChange::Add(entry.clone()),
                kind: self.path_kind(),
            });
        }
        edits.push(match &self.change {
            Change::Find(_) => return edits,
            Change::LookBeside(list) => Edit::SearchPath {
                change: PathChange::Set(list.clone()),
                kind: Some(PathKind::Rpath),
            },
            Change::ClearStack => Edit::Attributes(Attributes {
                has_executable_stack: Some(false),
                ..Attributes::default()
            }),
            Change::Need(library) => {
                Edit::Needed(NeededChange::Append(file_name(&library.path).to_vec()))
            }
            // By its name alone, the search would come to the older build.
            Change::LoadFirst(library) => {
                Edit::Needed(NeededChange::Prepend(bytes_of(&library.path).to_vec()))
            }
            Change::Share { old, library } => {
                let new = file_name(&library.path).to_vec();
                Edit::Needed(NeededChange::Replace(vec![(old.clone(), new)]))
            }
        });
        edits
    }
}

impl Isolate {
    pub fn edit(&self) -> Edit {
        let mut options = Isolation {
            bind_self: self.selection.binds_self,
            ..Isolation::default()
        };
        self.selection.add_to(&mut options.select);
        match self.verb {
            Verb::Hide => Edit::Hide(options),
            Verb::Rename => Edit::Rename(options),
        }
    }
}

impl Selection {
    pub fn add(&mut self, other: &Self) {
        self.origins.extend(other.origins.iter().cloned());
        self.prefixes.extend(other.prefixes.iter().cloned());
        self.names.extend(other.names.iter().cloned());
        self.words.extend(other.words.iter().cloned());
        self.private.extend(other.private.iter().cloned());
        self.binds_self |= other.binds_self;
    }

    /// The flags that take a value, each with one.
    pub fn flags(&self) -> Vec<(&'static str, &[u8])> {
        let mut flags = Vec::new();
        flags.extend(self.origins.iter().map(|it| ("origin", it.as_bytes())));
        flags.extend(self.prefixes.iter().map(|it| ("prefix", it.as_bytes())));
        flags.extend(self.names.union(&self.words).map(|it| ("match", &it[..])));
        flags.extend(self.private.iter().map(|it| ("private", &it[..])));
        flags
    }

    pub fn add_to(&self, select: &mut Select) {
        select.origins.extend(self.origins.iter().cloned());
        select.origins.sort_unstable();
        select.origins.dedup();
        select.prefixes.extend(self.prefixes.iter().cloned());
        select.names.extend(self.names.iter().cloned());
        select.globs.extend(self.words.iter().cloned());
        select.private.extend(self.private.iter().cloned());
    }
}
