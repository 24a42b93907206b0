//! The edits that end a finding. `check` prints them as commands, and `fix` applies them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use super::files::File;
use crate::edit::Attributes;
use crate::loader::live_entries;
use crate::plan::{Edit, Isolation, PathChange, PathKind};
use crate::select::Select;

pub enum Cure {
    Isolate(Isolate),
    /// Gives a file this RPATH, which leads to the libraries that it came with.
    LookBeside {
        file: Arc<File>,
        list: Vec<u8>,
    },
    /// Makes a library stop asking for an executable stack.
    ClearStack {
        file: Arc<File>,
    },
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub origins: BTreeSet<String>,
    pub prefixes: BTreeSet<String>,
    /// The names that neither of those takes.
    pub names: BTreeSet<Vec<u8>>,
    pub private: BTreeSet<Vec<u8>>,
    pub binds_self: bool,
}

impl Cure {
    /// Makes a file look in its own folder first.
    pub(super) fn look_beside(file: &Arc<File>, musl: bool) -> Arc<Self> {
        let mut entries = IndexSet::from([&b"$ORIGIN"[..]]);
        entries.extend(live_entries(&file.image.linkage, musl));
        Arc::new(Self::LookBeside {
            file: Arc::clone(file),
            list: Vec::from_iter(entries).join(&b':'),
        })
    }

    /// Makes an RPATH of a file's RUNPATH, which LD_LIBRARY_PATH then no longer overrides.
    pub(super) fn look_along_own_path(file: &Arc<File>) -> Arc<Self> {
        let path = file.image.linkage.search_path();
        Arc::new(Self::LookBeside {
            file: Arc::clone(file),
            list: path.unwrap_or_default().to_vec(),
        })
    }

    pub fn files(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(isolate) => &isolate.files,
            Self::LookBeside { file, .. } | Self::ClearStack { file } => std::slice::from_ref(file),
        }
    }

    pub fn edits(&self, file: &File) -> bool {
        self.files().iter().any(|own| own.path == file.path)
    }

    pub fn rivals(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(isolate) => &isolate.rivals,
            Self::LookBeside { .. } | Self::ClearStack { .. } => &[],
        }
    }

    pub fn library_path(&self) -> Option<&PathBuf> {
        match self {
            Self::Isolate(isolate) => isolate.library_path.as_ref(),
            Self::LookBeside { .. } | Self::ClearStack { .. } => None,
        }
    }

    pub fn edit(&self) -> Edit {
        match self {
            Self::Isolate(isolate) => isolate.edit(),
            Self::LookBeside { list, .. } => Edit::SearchPath {
                change: PathChange::Set(list.clone()),
                kind: Some(PathKind::Rpath),
            },
            Self::ClearStack { .. } => Edit::Attributes(Attributes {
                has_executable_stack: Some(false),
                ..Attributes::default()
            }),
        }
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
        self.private.extend(other.private.iter().cloned());
        self.binds_self |= other.binds_self;
    }

    pub fn add_to(&self, select: &mut Select) {
        select.origins.extend(self.origins.iter().cloned());
        select.origins.sort_unstable();
        select.origins.dedup();
        select.prefixes.extend(self.prefixes.iter().cloned());
        select.names.extend(self.names.iter().cloned());
        select.private.extend(self.private.iter().cloned());
    }
}
