//! Which libraries are linked into which, and what does each of their symbols mean then?
//!
//! `fuse` is `hide` with one more step. `hide` plans a private copy of libLLVM and gives the names
//! that it shares with comgr a tag. Here that copy becomes a *part* of comgr's file: the tagged
//! names need no lookup any more, and comgr inherits what libLLVM needs.
//!
//! The shared libLLVM of a folder must stay for clang and llvm-config. So `hide` is asked about
//! the *takers* alone, with the folder's other files as bystanders, and it plans a copy.

mod ending;
mod lazy;
mod limits;
mod linkage;
mod names;
mod parts;
mod proof;
mod state;
mod takers;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;
use object::elf::DynamicTag;
use oxc_index::IndexVec;

use crate::edit::{Fate, FileId, Fusion, Part, PartId};
use crate::elf::{Image, Symbol};
use crate::error::{Error, Result};
use crate::loader::{Binary, Loader, Process};
use crate::plan::{self, FilePlan, Plan, Request, Set, Setting};
use crate::prove::Proven;
use crate::remark::Remark;
use crate::text::Text;
use parts::Parts;

/// What `fuse` takes besides `hide`'s request.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Globs for the libraries that take the private copies.
    pub into: Vec<Vec<u8>>,
}

#[derive(Debug)]
pub enum Refusal {
    Machine(&'static str),
    Program,
    TextRelocations,
    DynamicEntry(DynamicTag),
    /// `part` reaches its thread-local variables by the initial-exec model.
    StaticTls {
        part: PathBuf,
    },
    /// A glob of `--into`.
    NoTaker(Text),
    SeveralUsers {
        library: Text,
        users: Vec<Text>,
    },
    /// The one search path of the fused file would lead to another file, or to none.
    LosesLibrary(Text),
    LosesSymbol(Vec<u8>),
    /// The file and `other` call one another, and both use `library`.
    SharedState {
        other: Text,
        library: Text,
    },
}

#[derive(Debug)]
pub enum Warning {
    /// What `--force` went past.
    Forced(Refusal),
    /// `root` loads both the file and `other`, which used one `library`.
    TwoCopies {
        other: Text,
        library: Text,
        root: Text,
    },
    /// Names that get another definition than after `hide`.
    Rebound(Vec<Vec<u8>>),
    /// The file is left as it is, and defines a name that `fused` now keeps to itself.
    KeepsItsOwn { name: Vec<u8>, fused: Text },
}

#[derive(Debug)]
pub enum Note {
    /// Members still take selected names from each other, as none is a private copy.
    NothingLinkedIn,
    /// The package's own file of a library that was linked in.
    NoLongerNeeded,
}

/// What `fuse` asks of the command, which knows where files will be written.
pub trait Planning {
    /// `hide`'s plan for a set, corrected and proven.
    fn run(&self, request: &Request, set: &Set) -> Result<Proven>;

    /// A loader that sees a plan's files as they will be written.
    fn as_planned(
        &self,
        request: &Request,
        set: &Set,
        plan: &Plan,
        binaries: &IndexVec<FileId, Binary>,
    ) -> Result<Loader>;
}

struct Planner<'a> {
    request: &'a Request,
    set: &'a Set,
    planning: &'a dyn Planning,
    /// Every member answers to its name.
    among_members: &'a Loader,
    warnings: Vec<Remark>,
}

/// A plan with one file for each member of the set, and none for a private copy.
pub fn plan(
    request: &Request,
    options: &Options,
    set: &Set,
    loader: &Loader,
    planning: &dyn Planning,
) -> Result<Proven> {
    let request = &Request {
        allows_two_copies: true,
        ..request.clone()
    };
    let among_members = &set.loader(loader);
    let mut planner = Planner {
        request,
        set,
        planning,
        among_members,
        warnings: Vec::new(),
    };
    let Proven {
        plan: hidden,
        proof,
    } = planner.hide_for_takers(options)?;
    let fusions = parts::of_all(&hidden);
    if fusions.is_empty() {
        let mut plan = hidden;
        if plan.files.iter().any(imports_tagged_name) {
            plan.notes.push(Remark::of(Note::NothingLinkedIn));
        }
        return Ok(Proven { plan, proof });
    }

    let mut plan = without_copies(&hidden, set);
    let shared = names_of_others(&hidden, &fusions);
    for (user, parts) in &fusions {
        plan.files[*user] = planner.fuse(parts, &hidden, &shared)?;
        planner.warn_of_ended_sharing(parts, &hidden);
    }
    for (id, file) in plan.files.iter_mut_enumerated() {
        let mut parts = fusions.iter().flat_map(|(_, parts)| &parts.raw[1..]);
        if parts.any(|part| std::ptr::eq(*part, &hidden.files[id])) {
            *file = FilePlan::unchanged(file.member.clone());
            file.is_linked_in = true;
        }
    }
    planner.prove(&hidden, &plan)?;
    if !plan.files.iter().any(shows_tag) {
        plan.tags.clear();
    }
    plan.notes.extend(unused_originals(&plan, &fusions));
    plan.warnings.extend(planner.warnings);
    Ok(Proven { plan, proof })
}

/// The parts, if just one library needs private copies. It is known as soon as they are gathered.
pub fn sole_fusion(plan: &Plan) -> Option<IndexVec<PartId, plan::Member>> {
    let [(_, parts)] = &parts::of_all(plan)[..] else {
        return None;
    };
    Some(parts.iter().map(|part| part.member.clone()).collect())
}

fn imports_tagged_name(file: &FilePlan) -> bool {
    let mut imports = file.member.image.imports();
    imports.any(|symbol| !symbol.is_vague() && file.edits.tag_of(symbol.index).is_some())
}

/// A wheel would ship its libLLVM twice, unless its packager is told.
fn unused_originals(plan: &Plan, fusions: &[(FileId, Parts)]) -> Vec<Remark> {
    let mut linked_in = HashSet::default();
    for (_, parts) in fusions {
        linked_in.extend(
            parts.raw[1..]
                .iter()
                .map(|part| part.member.image.file.inode()),
        );
    }
    let mut originals = Vec::new();
    let mut needed: HashSet<&[u8]> = HashSet::default();
    for file in &plan.files {
        if !linked_in.contains(&file.member.image.file.inode()) {
            needed.extend(file.edits.linkage.libraries().map(Vec::as_slice));
        } else if file.member.setting != Setting::Loose {
            originals.push(&file.member);
        }
    }
    if originals
        .iter()
        .any(|member| needed.contains(member.image.name()))
    {
        return Vec::new();
    }
    let note = |member: &plan::Member| Remark::about(&member.label, Note::NoLongerNeeded);
    originals.into_iter().map(note).collect()
}

/// A separation goes on naming the members that it parts.
fn without_copies(hidden: &Plan, set: &Set) -> Plan {
    let mut plan = Plan::unchanged(set);
    plan.files = hidden
        .files
        .iter()
        .take(set.members.len())
        .cloned()
        .collect();
    plan.tags.clone_from(&hidden.tags);
    plan.notes.clone_from(&hidden.notes);
    plan.warnings.clone_from(&hidden.warnings);
    for mut separation in hidden.separations.iter().cloned() {
        for side in &mut separation.sides {
            side.retain(|place| place.file < set.members.len());
        }
        separation.sides.retain(|side| !side.is_empty());
        if separation.sides.len() > 1 {
            plan.separations.push(separation);
        }
    }
    plan
}

/// The tagged names of the files that are no part of any fusion. A plugin that is edited in the
/// same run goes on taking them from the fused file.
fn names_of_others(hidden: &Plan, fusions: &[(FileId, Parts)]) -> HashSet<Vec<u8>> {
    let mut names = HashSet::default();
    for (id, file) in hidden.files.iter_enumerated() {
        if file.private || fusions.iter().any(|(user, _)| *user == id) {
            continue;
        }
        let image = &file.member.image;
        for index in image.symbol_ids() {
            if matches!(file.edits.symbol(index).fate, Fate::Rename(_)) {
                names.insert(file.edits.name(&image.symbol(index)).into_owned());
            }
        }
    }
    names
}

impl<'a> Planner<'a> {
    fn fuse(
        &mut self,
        parts: &Parts,
        hidden: &Plan,
        shared: &HashSet<Vec<u8>>,
    ) -> Result<FilePlan> {
        let user = parts[PartId::USER];
        let label = &user.member.label;
        let actions = limits::check(parts)?;
        if let Some(refusal) = limits::static_tls(parts, actions) {
            self.refuse(label.into(), refusal)?;
        }
        let process = self.process_of(&user.member)?;
        let linkage = linkage::merge(parts, hidden, self.set);
        let names = names::resolve(parts, &linkage, shared, &process);
        let mut fusion = Fusion {
            parts: IndexVec::new(),
            globals: names.globals,
            start_order: parts::start_order(parts, process.musl),
            opened_order: None,
            needed_early: HashSet::default(),
            musl: process.musl,
            actions,
        };
        for (file, targets) in parts.iter().zip(names.targets) {
            fusion.parts.push(Part {
                image: Arc::clone(&file.member.image),
                label: file.member.label.clone(),
                edits: file.edits.clone(),
                targets,
            });
        }
        fusion.needed_early = lazy::needed_early(&fusion, &process);
        fusion.opened_order = ending::after_dlopen(&fusion, parts);

        let mut fused = user.clone();
        fused.reasons.clear();
        fused.edits.linkage = linkage;
        fused.edits.stays_loaded = parts
            .iter()
            .any(|part| is_never_unloaded(&part.member.image));
        fused.edits.fusion = Some(Arc::new(fusion));
        Ok(fused)
    }

    /// An archive's libLLVM is read from a temporary file, whose path means nothing to the user.
    fn label_of(&self, image: &Image) -> Option<&'a PathBuf> {
        let mut members = self.set.members.iter();
        let member = members.find(|member| member.image.file.inode() == image.file.inode())?;
        Some(&member.label)
    }

    /// A member and what it loads, before any edit.
    fn process_of(&self, member: &plan::Member) -> Result<Process<'a>> {
        Process::of(self.among_members, &member.path, &member.image)
    }

    /// Refuses an unsafe plan, unless it is forced.
    fn refuse(&mut self, file: Text, refusal: Refusal) -> Result<()> {
        if !self.request.force {
            return Err(Error::refused(file, refusal));
        }
        self.warnings
            .push(Remark::about(file, Warning::Forced(refusal)));
        Ok(())
    }
}

/// Whether the tag is in the file's SONAME or in any of its symbols' names.
fn shows_tag(file: &FilePlan) -> bool {
    match &file.edits.fusion {
        Some(fusion) => fusion.count_renamed() > 0,
        None => {
            file.private
                || file
                    .edits
                    .count(|edit| matches!(edit.fate, Fate::Rename(_)))
                    > 0
        }
    }
}

/// glibc pins the owner of a UNIQUE symbol, and libLLVM's thread destructors rely on that.
fn is_never_unloaded(image: &Image) -> bool {
    let is_pin = |symbol: Symbol| symbol.is_unique() && symbol.is_defined();
    image.stays_loaded() || image.unnamed_symbols().any(is_pin)
}
