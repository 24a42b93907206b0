//! A plan: what becomes of each file.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;

use super::remarks::Problem;

use crate::edit::{DistributionId, Edits, FileId};
use crate::elf::{Image, Inode};
use crate::error::{Error, Result};
use crate::loader::{Binary, Edited};
use crate::name;
use crate::remark::Remark;
use crate::text::Text;
use crate::world::{Evidence, Home, Member, Place, Setting};

/// The dry run.
#[derive(Clone, Default)]
pub struct Plan {
    /// The set's members, in their order, and then the private copies from outside.
    pub files: IndexVec<FileId, FilePlan>,
    /// Every tag that is in use. Each distribution has one, and each further copy of a library.
    pub tags: Vec<String>,
    pub separations: Vec<Separation>,
    pub kept: Vec<Kept>,
    pub notes: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// Outputs of an earlier run that stand where this one's are to go.
    pub leftovers: Vec<Inode>,
    /// The families of the names that the request gives one by one.
    pub(super) spelled_out: HashSet<Vec<u8>>,
    pub(super) members: HashMap<Inode, FileId>,
    /// By its original, and by the distribution that it serves.
    pub(super) copies: HashMap<(Inode, Option<DistributionId>), FileId>,
}

#[derive(Clone)]
pub struct FilePlan {
    pub member: Member,
    pub edits: Edits,
    /// Its SONAME takes the tag, so that nothing outside the set gets it.
    pub private: bool,
    /// `fuse` made it part of its users. It has no output, and its original stays as it is.
    pub is_linked_in: bool,
    /// For a copy from outside: the member beside which it lands.
    pub beside: Option<FileId>,
    /// An earlier file that the loader takes for the same library. No process has both.
    pub twin_of: Option<FileId>,
    /// `None` once it is joined to a plan of another world.
    pub home: Option<Home>,
    /// The names by which other members needed it.
    pub needed_as: Vec<Vec<u8>>,
    /// The names that it loses, and by which members may open it with `dlopen`.
    pub opened_as: Vec<OpenedAs>,
    /// Whether its file name stays, even under a new SONAME.
    pub keeps_name: bool,
    /// Why it is edited, where the request alone does not say.
    pub reasons: Vec<Remark>,
    pub(super) marks: Vec<Mark>,
}

/// What a file may have to record of a request, so that a second run leaves it alone.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Mark {
    /// The request has edited this aspect of it.
    Done(Aspect),
    /// The step that has this word left it out.
    LeftOut(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aspect {
    Soname,
    Versions,
    Needed,
    SearchPath,
}

/// hiprtc does not need comgr, but calls `dlopen("libamd_comgr.so.2")`.
#[derive(Debug, Clone)]
pub struct OpenedAs {
    /// A file name, with no folder.
    pub name: Vec<u8>,
    /// The label of a file that holds it.
    pub holder: PathBuf,
}

/// By name, the file that must go on sharing it.
pub type Holds = indexmap::IndexMap<Vec<u8>, Text>;

/// Selected names of one file that stay exported.
#[derive(Debug, Clone)]
pub struct Kept {
    pub file: Text,
    pub keeper: Keeper,
    pub names: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Keeper {
    Lookup {
        from: Text,
        evidence: Evidence,
    },
    /// This file shares or overrides them, and cannot take a new name along.
    Sharer(Text),
}

/// Names that members have in common, and that are to stop binding between them.
#[derive(Clone)]
pub struct Separation {
    pub cause: Cause,
    /// Each side goes on sharing within itself.
    pub sides: Vec<Vec<Place>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Cause {
    /// The files hold separate copies of this library, or of one that has no name.
    Copies(Option<Text>),
    Distributions,
}

impl Plan {
    /// The first fused file that has this library among its parts.
    pub fn holder_of(&self, library: &Image) -> Option<&FilePlan> {
        self.files.iter().find(|file| file.holds(library))
    }

    /// The file that stands for a loaded object, in a load of that distribution.
    pub fn file_of(&self, image: &Image, distribution: Option<DistributionId>) -> Option<FileId> {
        let inode = image.file.inode();
        let copy = || self.copies.get(&(inode, distribution));
        self.members.get(&inode).or_else(copy).copied()
    }

    /// Whether it keeps this name for a lookup.
    pub fn is_looked_up(&self, name: &[u8]) -> bool {
        let mut lists = self
            .kept
            .iter()
            .filter(|it| matches!(it.keeper, Keeper::Lookup { .. }));
        lists.any(|list| list.names.binary_search_by(|it| it[..].cmp(name)).is_ok())
    }

    /// Whoever names a symbol exactly has asked for all that follows from its edit.
    pub fn is_spelled_out(&self, name: &[u8]) -> bool {
        !self.spelled_out.is_empty() && self.spelled_out.contains(name::family(name).name())
    }

    pub(super) fn spell_out(&mut self, name: &[u8]) {
        self.spelled_out.insert(name::family(name).name().to_vec());
    }

    /// The first of a file's twins, which may be itself.
    pub fn library(&self, file: FileId) -> FileId {
        self.files[file].twin_of.unwrap_or(file)
    }

    pub fn images(&self) -> IndexVec<FileId, &Image> {
        self.files.iter().map(|file| &*file.member.image).collect()
    }

    /// Each file with its edits, as the loader's model reads it.
    pub fn binaries(&self) -> IndexVec<FileId, Binary> {
        let files = self.files.iter_enumerated();
        let binaries = files.map(|(file, plan)| {
            // What is linked in stays as it is, for its other users.
            let edited = || Arc::new(Edited::new(file, plan.edits.clone()));
            Binary {
                image: Arc::clone(&plan.member.image),
                edited: (!plan.is_linked_in).then(edited),
            }
        });
        binaries.collect()
    }

    pub(super) fn id_of(&self, file: &FilePlan) -> FileId {
        let position = self.files.position(|other| std::ptr::eq(other, file));
        position.expect("it is one of this plan's files")
    }

    /// Whether the request comes to nothing, so that the outputs are to have their inputs' bytes.
    pub fn is_plain_copy(&self) -> bool {
        self.kept.is_empty() && self.files.iter().all(FilePlan::is_unchanged)
    }

    /// What cannot be edited may stay in a tree, but whoever names such a file should hear of it.
    pub fn refuse_uneditable(&self) -> Result<()> {
        for file in &self.files {
            let member = &file.member;
            let is_named = member.setting == Setting::Loose;
            if file.is_unchanged() && !is_named {
                continue;
            }
            match member.image.validate_for_editing() {
                Ok(()) => {}
                Err(why) if is_named => return Err(why.about(&member.label)),
                Err(why) => {
                    let cause = why.about(&member.label).explain().cause;
                    let problem = Problem::UneditableMember { cause };
                    return Err(Error::about(&member.label, problem));
                }
            }
        }
        Ok(())
    }
}

impl FilePlan {
    pub fn unchanged(member: Member) -> Self {
        Self {
            edits: Edits::none(&member.image),
            member,
            private: false,
            is_linked_in: false,
            beside: None,
            twin_of: None,
            home: None,
            needed_as: Vec::new(),
            opened_as: Vec::new(),
            keeps_name: false,
            reasons: Vec::new(),
            marks: Vec::new(),
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.edits.is_empty(&self.member.image)
    }

    /// Whether it is a copy from outside that becomes a file.
    pub fn is_added(&self) -> bool {
        self.beside.is_some() && !self.is_linked_in
    }

    /// Whether it is fused, and has this library among its parts.
    pub fn holds(&self, library: &Image) -> bool {
        let mut parts = self.edits.fusion.iter().flat_map(|fusion| &fusion.parts);
        parts.any(|part| std::ptr::eq(&*part.image, library))
    }

    /// Whether nothing outside the set can come to use it.
    pub fn is_for_set_alone(&self) -> bool {
        self.private || self.beside.is_some()
    }

    /// The name by which others will need it.
    pub fn name(&self) -> &[u8] {
        self.new_soname().unwrap_or(self.member.image.name())
    }

    /// The name that its file must take, if that changes.
    pub fn new_name(&self) -> Option<&[u8]> {
        self.new_soname()
            .filter(|_| !self.keeps_name && !self.is_linked_in)
    }

    /// The new SONAME, if it changes.
    pub fn new_soname(&self) -> Option<&[u8]> {
        let soname = &self.edits.linkage.soname;
        soname
            .as_deref()
            .filter(|_| *soname != self.member.image.linkage.soname)
    }
}
