//! Which edits carry out the request?
//!
//! A request and a set of files become edits for each file, or a refusal. No offset appears here,
//! and no file is opened: all that is known of the loader comes from a `Survey`. `prove/` then
//! judges the result, and trusts none of the reasoning.

mod attributes;
mod constants;
mod distributions;
mod draft;
mod isolate;
mod join;
mod linkage;
mod namesakes;
mod remarks;
mod repeats;
mod request;
mod set;
mod survey;
mod twins;
mod versions;

pub use crate::edit::DistributionId;
pub use attributes::SymbolChanges;
pub use draft::Draft;
pub use linkage::{Departure, Position, Route, Way};
pub use namesakes::{Namesakes, Place, Uses};
pub use remarks::{BadWord, Forcible, Note, Problem, Reason, Source, Warning, WordKind};
pub use request::{Edit, Isolation, NeededChange, PathChange, PathKind, Request, SonameChange};
pub use set::{Entrance, Member, Set, Setting, Tree};
pub use survey::{Home, Load, LoadId, Survey};

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use oxc_index::IndexVec;

use crate::edit::{Edits, FileId};
use crate::elf::{Image, Inode};
use crate::error::{Error, Result};
use crate::loader::{Binary, Edited};
use crate::origin::Catalogue;
use crate::remark::Remark;
use crate::text::Text;

/// The dry run.
#[derive(Clone, Default)]
pub struct Plan {
    /// The set's members, in their order, and then the private copies from outside.
    pub files: IndexVec<FileId, FilePlan>,
    /// Every tag that is in use. Each distribution has one, and each further copy of a library.
    pub tags: Vec<String>,
    pub separations: Vec<Separation>,
    pub notes: Vec<Remark>,
    pub warnings: Vec<Remark>,
    members: HashMap<Inode, FileId>,
    /// By its original, and by the distribution that it serves.
    copies: HashMap<(Inode, Option<DistributionId>), FileId>,
}

#[derive(Clone)]
pub struct FilePlan {
    pub member: Member,
    pub edits: Edits,
    /// Its SONAME takes the tag, so that nothing outside the set gets it.
    pub private: bool,
    /// It was named as an input, and `fuse` made it part of its users. It has no output.
    pub is_linked_in: bool,
    /// For a copy from outside: the member beside which it lands.
    pub beside: Option<FileId>,
    /// An earlier file that the loader takes for the same library. No process has both.
    pub twin_of: Option<FileId>,
    /// `None` if the request looks at no dependency.
    pub home: Option<Home>,
    /// The names by which other members needed it.
    pub needed_as: Vec<Vec<u8>>,
    /// The names that it loses, and by which members may open it with `dlopen`.
    pub opened_as: Vec<OpenedAs>,
    /// Whether its file name stays, even under a new SONAME.
    pub keeps_name: bool,
    /// Why it is edited, where the request alone does not say.
    pub reasons: Vec<Remark>,
}

/// hiprtc does not need comgr, but calls `dlopen("libamd_comgr.so.2")`.
#[derive(Clone)]
pub struct OpenedAs {
    /// A file name, with no folder.
    pub name: Vec<u8>,
    /// The label of a member that holds it as a string.
    pub holder: PathBuf,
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
    /// The file that stands for a loaded object, in a load of that distribution.
    pub fn file_of(&self, image: &Image, distribution: Option<DistributionId>) -> Option<FileId> {
        let inode = image.file.inode();
        let copy = || self.copies.get(&(inode, distribution));
        self.members.get(&inode).or_else(copy).copied()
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
        let binaries = files.map(|(file, plan)| Binary {
            image: Arc::clone(&plan.member.image),
            edited: Some(Arc::new(Edited {
                file,
                edits: plan.edits.clone(),
            })),
        });
        binaries.collect()
    }

    pub fn changes_nothing(&self) -> bool {
        self.files.iter().all(FilePlan::is_unchanged)
    }

    /// What cannot be edited may stay in a tree, but whoever names such a file should hear of it.
    pub fn refuse_uneditable(&self, request: &Request) -> Result<()> {
        for file in &self.files {
            let member = &file.member;
            let is_named = member.setting == Setting::Loose;
            if file.is_unchanged() && (!is_named || request.verbatim) {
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
        }
    }

    pub fn is_unchanged(&self) -> bool {
        self.edits.is_empty(&self.member.image)
    }

    /// The name that its file must take, if that changes.
    pub fn new_name(&self) -> Option<&[u8]> {
        self.new_soname().filter(|_| !self.keeps_name)
    }

    /// The new SONAME, if it changes.
    pub fn new_soname(&self) -> Option<&[u8]> {
        let soname = &self.edits.linkage.soname;
        soname
            .as_deref()
            .filter(|_| *soname != self.member.image.linkage.soname)
    }
}

/// The first step of planning: which files will there be? Copying them can start at once.
pub fn gather<'a>(
    request: &'a Request,
    set: &'a Set,
    survey: &'a Survey<'a>,
    catalogue: &'a Catalogue,
) -> Result<Draft<'a>> {
    let mut draft = Draft::new(request, set, survey, catalogue)?;
    for edit in &request.edits {
        if let Edit::Hide(options) = edit
            && !options.no_follow
        {
            isolate::gather_private(&mut draft, &options.select)?;
        }
    }
    Ok(draft)
}

/// The second step: what becomes of each file?
pub fn plan(mut draft: Draft) -> Result<Plan> {
    let request = draft.request;
    for edit in &request.edits {
        match edit {
            Edit::Hide(options) => isolate::run(&mut draft, options, isolate::Verb::Hide)?,
            Edit::Rename(options) => isolate::run(&mut draft, options, isolate::Verb::Rename)?,
            Edit::AddVersion { node, select } => versions::add_version(&mut draft, node, select)?,
            Edit::Script(script) => versions::apply_script(&mut draft, script)?,
            Edit::Soname { change, only } => linkage::set_sonames(&mut draft, change, only)?,
            Edit::SearchPath { change, kind } => {
                linkage::set_search_path(&mut draft, change, *kind)
            }
            Edit::Attributes(wanted) => attributes::set(&mut draft, wanted),
            Edit::Symbols(changes) => attributes::change_symbols(&mut draft, changes),
            Edit::Needed(change) => linkage::set_needed(&mut draft, change),
        }
    }
    // A version need names its library, so it must follow whatever became of that.
    if request.sets_needed() {
        linkage::settle_version_needs(&mut draft);
    }
    // patchelf gives no thought to a file's users, so neither does our stand-in.
    if !request.verbatim {
        linkage::carry_sonames(&mut draft);
        linkage::drop_local_entries(&mut draft);
        linkage::note_opened_names(&mut draft);
        versions::mark_relr(&mut draft)?;
        isolate::keep_loaded(&mut draft);
    }
    Ok(draft.finish())
}
