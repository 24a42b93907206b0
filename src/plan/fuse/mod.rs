//! Which libraries are linked into which, and what does each of their symbols mean then?
//!
//! `fuse` is `hide` with one more step. `hide` plans a private copy of libLLVM and gives the names
//! that it shares with comgr a tag. Here that copy becomes a *part* of comgr's file: the tagged
//! names need no lookup any more, and comgr inherits what libLLVM needs. The parts stay in the plan,
//! though nothing is written for them, and the result is compared as any other edit's is.

mod ending;
mod lazy;
mod limits;
mod linkage;
mod names;
mod parts;
mod remarks;
mod takers;

pub use remarks::{FuseNote, FuseRefusal};
pub use takers::{Planner, Takers, takers};

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use oxc_index::IndexVec;

use super::draft::Draft;
use super::model::{FilePlan, Plan};
use crate::edit::{Edits, FileId, Fusion, Part, PartId, PartSymbol, Target};
use crate::elf::{Image, Key, Symbol, Use};
use crate::error::Result;
use crate::paths;
use crate::remark::Remark;
use crate::text::{bytes_of, file_name, path_of, show};
use crate::world::Member;
use parts::Parts;

/// Links each private copy into its users.
pub(super) fn link_in(draft: &mut Draft) -> Result<()> {
    let hidden = draft.plan.clone();
    let fusions = parts::of_all(&hidden);
    if fusions.is_empty() {
        if hidden.files.iter().any(imports_tagged_name) {
            draft.plan.notes.push(Remark::of(FuseNote::NothingLinkedIn));
        }
        return Ok(());
    }
    let shared = names_of_others(&hidden, &fusions);
    for (user, parts) in &fusions {
        let edits = fuse(draft, *user, parts, &hidden, &shared)?;
        *draft.edits(*user) = edits;
        draft.plan.files[*user].reasons.clear();
        for part in &parts.raw[1..] {
            let file = &mut draft.plan.files[hidden.id_of(part)];
            file.is_linked_in = true;
            file.member.folders = vec![parts::home(&hidden.files[*user]).to_owned()];
        }
    }
    if !draft.plan.files.iter().any(shows_tag) {
        draft.plan.tags.clear();
    }
    Ok(())
}

/// The parts, if just one library needs private copies. It is known as soon as they are gathered.
pub fn sole_fusion(plan: &Plan) -> Option<IndexVec<PartId, Member>> {
    let [(_, parts)] = &parts::of_all(plan)[..] else {
        return None;
    };
    Some(parts.iter().map(|part| part.member.clone()).collect())
}

fn fuse(
    draft: &mut Draft,
    user: FileId,
    parts: &Parts,
    hidden: &Plan,
    shared: &HashSet<Vec<u8>>,
) -> Result<Edits> {
    let actions = limits::check(parts)?;
    let refusals = [
        limits::static_tls(draft, parts, actions),
        limits::variant(draft, parts),
        limits::thread_pool(draft, parts),
    ];
    for refusal in refusals.into_iter().flatten() {
        draft.refuse(user, refusal)?;
    }
    let process = draft.process(user);
    let scope = draft.scope(user).iter();
    let scope: Vec<&Image> = scope.map(|&object| process.image(object)).collect();
    let kept = kept_names(draft, parts, &scope);
    let linkage = linkage::merge(parts, draft.world, &kept, &scope);
    let names = names::resolve(
        draft.catalogue,
        parts,
        &linkage,
        shared,
        &kept,
        &scope,
        process.musl,
    );
    let mut fusion = Fusion {
        parts: IndexVec::new(),
        globals: names.globals,
        start_order: parts::start_order(parts, process.musl),
        opened_order: None,
        needed_early: HashSet::default(),
        local_entries: HashMap::default(),
        musl: process.musl,
        actions,
    };
    for (file, targets) in parts.iter().zip(names.targets) {
        fusion.parts.push(Part {
            file: hidden.id_of(file),
            image: Arc::clone(&file.member.image),
            label: file.member.label.clone(),
            edits: file.edits.clone(),
            targets,
            lazy_slots: file
                .member
                .image
                .lazy_calls()
                .map(|it| it.r_offset)
                .collect(),
        });
    }
    fusion.needed_early = lazy::needed_early(&fusion, &scope);
    lazy::add_local_entries(&mut fusion);
    fusion.opened_order = ending::after_dlopen(&fusion, parts);

    let mut edits = parts[PartId::USER].edits.clone();
    edits.linkage = linkage;
    let pinned = fusion
        .parts
        .indices()
        .find(|&part| is_never_unloaded(&fusion, part));
    edits.stays_loaded = pinned.is_some();
    let note = pinned
        .filter(|&part| {
            part != PartId::USER
                && !fusion
                    .user()
                    .image
                    .unnamed_symbols()
                    .any(|it| it.is_unique())
        })
        .map(|part| FuseNote::StaysLoaded(show(parts[part].member.image.name())));
    for note in note.into_iter().chain(separate_debug_files(parts)) {
        draft
            .plan
            .notes
            .push(Remark::about(draft.label(user), note));
    }
    edits.fusion = Some(Arc::new(fusion));
    Ok(edits)
}

/// The parts' names that stay for the user's `--keep`, a lookup or another file, and not as the runtime's.
fn kept_names<'a>(draft: &Draft, parts: &Parts<'a>, scope: &[&Image]) -> HashSet<&'a [u8]> {
    let catalogue = draft.catalogue;
    let runtimes = Vec::from_iter(
        scope
            .iter()
            .filter(|image| catalogue.is_runtime_library(image)),
    );
    let listed: HashSet<&[u8]> = draft
        .plan
        .kept
        .iter()
        .flat_map(|kept| &kept.names)
        .map(Vec::as_slice)
        .collect();
    let mut names = HashSet::default();
    for part in &parts.raw[1..] {
        let image = &part.member.image;
        let public = image
            .symbol_ids()
            .filter(|&index| part.edits.symbol(index).fate.keeps_name());
        for symbol in public
            .map(|index| image.symbol(index))
            .filter(|symbol| image.is_export(symbol))
        {
            let is_runtimes = catalogue.is_left_alone(symbol.name)
                || catalogue.is_plain_runtime(&symbol)
                || runtimes
                    .iter()
                    .any(|runtime| runtime.defines(&Key::new(symbol.name)));
            names.extend((!is_runtimes || listed.contains(symbol.name)).then_some(symbol.name));
        }
    }
    names
}

/// A debugger finds these by a file's name or build ID, and takes their addresses as they are.
fn separate_debug_files(parts: &Parts) -> impl Iterator<Item = FuseNote> {
    let (mut linked, mut packed) = (Vec::new(), Vec::new());
    for (id, part) in parts.iter_enumerated() {
        let Member { image, path, .. } = &part.member;
        if image.section_named(".gnu_debuglink").is_some() {
            linked.push(show(image.name()));
        }
        let package = [bytes_of(&paths::resolve(path)), b".dwp"].concat();
        if id != PartId::USER && path_of(&package).exists() {
            packed.push(show(file_name(path_of(&package))));
        }
    }
    let linked = (!linked.is_empty()).then_some(FuseNote::DebugFiles(linked));
    linked
        .into_iter()
        .chain((!packed.is_empty()).then_some(FuseNote::DwarfPackages(packed)))
}

fn imports_tagged_name(file: &FilePlan) -> bool {
    let mut imports = file.member.image.imports();
    imports.any(|symbol| !symbol.is_vague() && file.edits.tag_of(symbol.index).is_some())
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
            if file.edits.tag_of(index).is_some() {
                names.insert(file.edits.name(&image.symbol(index)).into_owned());
            }
        }
    }
    names
}

/// Whether the tag is in the SONAME or in any symbol's name of a file that is written.
fn shows_tag(file: &FilePlan) -> bool {
    match &file.edits.fusion {
        Some(fusion) => fusion.count_renamed() > 0,
        None => !file.is_linked_in && (file.private || file.edits.renames()),
    }
}

/// glibc pins the owner of a UNIQUE symbol, and libLLVM's thread destructors rely on that. One that is
/// still looked up pins as it did: not at all, if it is the host's too.
fn is_never_unloaded(fusion: &Fusion, part: PartId) -> bool {
    let image = &fusion.parts[part].image;
    let loses_pin = |symbol: Symbol| {
        let source = PartSymbol {
            part,
            symbol: symbol.index,
        };
        symbol.is_unique()
            && symbol.is_defined()
            && !matches!(fusion.target(source, Use::Address), Target::Global(_))
    };
    image.stays_loaded() || image.unnamed_symbols().any(loses_pin)
}
