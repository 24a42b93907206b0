//! A request and a set of files become edits for each file, or a refusal. No offsets appear here.

mod bind;
mod draft;
mod follow;
mod isolate;
mod lookups;
mod needed;
mod opened;
mod reach;
mod request;
mod script;
mod search_path;
mod share;
mod soname;
mod strand;
mod tag;
mod twins;
mod versions;

pub use crate::edit::DistributionId;
pub use request::{Edit, Isolation, NeededChange, PathChange, PathKind, Request, SonameChange};

use std::path::PathBuf;
use std::sync::Arc;

use oxc_index::IndexVec;

use crate::edit::{Edits, Fate, FileId};
use crate::elf::{Image, SymbolId};
use crate::error::Result;
use crate::loader::{Binary, Loader, Members};
use crate::origin::Catalogue;
use draft::Draft;

/// The files that are edited together, and where they will be.
#[derive(Clone, Default)]
pub struct Set {
    pub members: IndexVec<FileId, Member>,
    /// Folders that move whole: from where, and to where.
    pub trees: Vec<(PathBuf, PathBuf)>,
    /// Destinations that are installed apart from what is around them, so that no relative path leads in or out.
    pub islands: Vec<PathBuf>,
    /// Files that stay as they are among the edited ones, and so must not depend on what changes.
    pub bystanders: Vec<Member>,
}

#[derive(Clone)]
pub struct Member {
    pub image: Arc<Image>,
    /// Where it is read. Its folder is `$ORIGIN`.
    pub path: PathBuf,
    /// What to call it in messages.
    pub label: PathBuf,
    /// The folders that will hold it: several if it has hard links.
    pub folders: Vec<PathBuf>,
    pub setting: Setting,
    #[allow(dead_code)]
    pub distribution: Option<DistributionId>,
    /// It was not named, but uses a file that was. It follows that file's edits, and gets no others.
    #[allow(dead_code)]
    pub is_brought_in: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// Named on the command line, or brought in for a file that was.
    Loose,
    Folder,
    /// No path can lead out of an archive: nobody knows where it will be unpacked.
    Archive,
}

/// The dry run. `files` starts with the set's members, in their order; private copies from outside follow.
pub struct Plan {
    pub files: IndexVec<FileId, FilePlan>,
    pub tag: Option<String>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct FilePlan {
    pub member: Member,
    pub edits: Edits,
    pub private: bool,
    /// For a copy from outside: the member beside which it lands.
    pub beside: Option<FileId>,
    /// The names by which other members needed it.
    pub needed_as: Vec<Vec<u8>>,
    /// The names that it loses, and by which members may open it with `dlopen`.
    pub opened_as: Vec<OpenedAs>,
    /// Whether its file name stays, even under a new SONAME.
    keeps_name: bool,
    /// Why it is edited, where the request alone does not say.
    pub reasons: Vec<String>,
}

/// hiprtc does not need comgr, but calls `dlopen("libamd_comgr.so.2")`.
#[derive(Clone)]
pub struct OpenedAs {
    /// A file name, with no folder.
    pub name: Vec<u8>,
    /// The label of a member that holds it as a string.
    pub holder: PathBuf,
}

impl FilePlan {
    pub fn unchanged(member: Member) -> Self {
        Self {
            edits: Edits::none(&member.image),
            member,
            private: false,
            beside: None,
            needed_as: Vec::new(),
            opened_as: Vec::new(),
            keeps_name: false,
            reasons: Vec::new(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.edits.is_empty(&self.member.image)
    }

    /// A UNIQUE symbol that is renamed also becomes WEAK, which restores the ordinary rules of scope.
    fn set_fate(&mut self, symbol: SymbolId, fate: Fate) {
        let is_unique = self.member.image.unnamed_symbol(symbol).is_unique();
        let edit = self.edits.symbol_mut(symbol);
        (edit.fate, edit.weaken) = (fate, is_unique && matches!(fate, Fate::Rename(_)));
    }

    /// The name that its file must take, if that changes.
    pub fn new_name(&self) -> Option<&[u8]> {
        self.new_soname().filter(|_| !self.keeps_name)
    }

    /// The new SONAME, if it changes.
    pub fn new_soname(&self) -> Option<&[u8]> {
        self.edits
            .linkage
            .soname
            .as_deref()
            .filter(|&name| Some(name) != self.member.image.linkage.soname.as_deref())
    }
}

/// `on_copy` hears of each private copy as soon as it is known, so that copying can overlap the rest.
pub fn plan(
    request: &Request,
    set: &Set,
    loader: &Loader,
    catalogue: &Catalogue,
    on_copy: &dyn Fn(&Member),
) -> Result<Plan> {
    let mut members = Members::default();
    for member in &set.members {
        members.add(member.path.clone(), Binary::as_it_is(&member.image), None);
    }
    let loader = loader.with_members(members);
    let mut draft = Draft::new(request, set, &loader, catalogue)?;
    for edit in &request.edits {
        match edit {
            Edit::Hide(options) => isolate::hide(&mut draft, options, on_copy)?,
            Edit::Rename(options) => isolate::rename(&mut draft, options)?,
            Edit::AddVersion { node, select } => versions::add_version(&mut draft, node, select)?,
            Edit::Script(script) => script::apply(&mut draft, script)?,
            Edit::Soname { change, only } => soname::set(&mut draft, change, only)?,
            Edit::SearchPath { change, kind } => search_path::set(&mut draft, change, *kind),
            Edit::Needed(change) => needed::set(&mut draft, change),
        }
    }
    needed::settle_version_needs(&mut draft)?;
    if !request.verbatim {
        soname::carry(&mut draft);
        reach::keep_dependencies(&mut draft)?;
        needed::warn_of_lost_symbols(&mut draft);
        opened::note(&mut draft);
        strand::check(&mut draft)?;
    }
    draft.finish()
}
