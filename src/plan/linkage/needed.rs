//! DT_NEEDED, and the version needs that repeat its names.

use crate::edit::FileId;
use crate::elf::{Image, Key, Linkage, Symbol};
use crate::loader::ObjectId;
use crate::plan::draft::Draft;
use crate::plan::remarks::Warning;
use crate::plan::{NeededChange, repeats, versions};
use crate::remark::Remark;
use crate::text::show;

pub(in crate::plan) fn set(draft: &mut Draft, change: &NeededChange) {
    let mut absent = match change {
        NeededChange::Remove(name) => vec![name],
        NeededChange::Replace(pairs) => pairs.iter().map(|(old, _)| old).collect(),
        _ => Vec::new(),
    };
    let below = needed_by_added(draft, change);
    for file in draft.targets() {
        let image = draft.image(file);
        let is_front = draft.request.verbatim;
        let word =
            |needed: &[Vec<u8>]| repeats::word_of_replacement(change, needed).filter(|_| !is_front);
        let is_done =
            word(&image.linkage.needed).is_some_and(|word| image.has_had_edit(word.as_bytes()));
        if is_done {
            absent.clear();
        }
        if is_done || below.contains(&file) {
            continue;
        }
        let own_name = image.name();
        let linkage = &mut draft.edits(file).linkage;
        absent.retain(|name| !linkage.needed.contains(name));
        match change {
            NeededChange::Prepend(name) => linkage.needed.insert(0, name.clone()),
            NeededChange::Append(name) if linkage.needed.contains(name) || name == own_name => {}
            NeededChange::Append(name) => linkage.needed.push(name.clone()),
            NeededChange::Replace(pairs) => replace(linkage, pairs),
            NeededChange::Remove(name) => linkage.needed.retain(|needed| needed != name),
        }
        if let Some(word) = word(&linkage.needed) {
            draft.edits(file).new_record = Some(image.edit_record_with(word.as_bytes()));
        }
    }
    for name in absent {
        draft
            .plan
            .warnings
            .push(Remark::of(Warning::NobodyNeeds(show(name))));
    }
}

/// The members that an added member needs. Given it in turn, they would form a cycle, in which
/// constructors run in the wrong order.
fn needed_by_added(draft: &Draft, change: &NeededChange) -> Vec<FileId> {
    let NeededChange::Append(name) = change else {
        return Vec::new();
    };
    let added = draft.ids().filter(|&file| draft.image(file).name() == name);
    added.flat_map(|file| draft.all_needs(file)).collect()
}

/// Renames dependencies, all at once, wherever they are named.
pub(super) fn replace(linkage: &mut Linkage, renames: &[(Vec<u8>, Vec<u8>)]) {
    let lists = [
        &mut linkage.needed,
        &mut linkage.filtees,
        &mut linkage.auxiliaries,
    ];
    let in_needs = linkage.needs.iter_mut().map(|need| &mut need.file);
    for name in lists.into_iter().flatten().chain(in_needs) {
        if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
            name.clone_from(new);
        }
    }
}

/// What becomes of the version needs on a library that was removed or replaced.
enum Outcome {
    Keep,
    Drop,
    MoveTo(Vec<u8>),
}

/// ld.so asserts on a version need whose library is not loaded, or has no versions. But with no need
/// an import gets its oldest version, and `realpath("/", NULL)` fails: so one that matters stays if
/// it can.
pub(in crate::plan) fn settle_version_needs(draft: &mut Draft) {
    for file in draft.ids() {
        let old = &draft.image(file).linkage.needed;
        let linkage = &draft.file(file).edits.linkage;
        let mut libraries: Vec<Vec<u8>> =
            linkage.needs.iter().map(|need| need.file.clone()).collect();
        libraries.retain(|name| old.contains(name) != linkage.needed.contains(name));
        for library in libraries {
            let outcome = if old.contains(&library) {
                after_removal(draft, file, &library)
            } else {
                after_replacement(draft, file, &library)
            };
            match outcome {
                Outcome::Keep => {}
                Outcome::Drop => versions::drop_needs(draft, file, |name, _| name == library),
                Outcome::MoveTo(name) => {
                    replace(&mut draft.edits(file).linkage, &[(library, name)])
                }
            }
        }
    }
}

fn after_replacement(draft: &Draft, file: FileId, library: &[u8]) -> Outcome {
    let found = draft.process(file).search(draft.home(file).object, library);
    let has_no_nodes = found.is_some_and(|found| found.image.linkage.definitions.is_empty());
    if has_no_nodes && !draft.request.verbatim {
        Outcome::Drop
    } else {
        Outcome::Keep
    }
}

fn after_removal(draft: &Draft, file: FileId, library: &[u8]) -> Outcome {
    let process = draft.process(file);
    let user = draft.home(file).object;
    let Some(removed) = process.named(user, library) else {
        return Outcome::Drop;
    };
    let linkage = &draft.file(file).edits.linkage;
    let inode = process.image(removed).file.inode();
    let leads_to_it = |name: &&Vec<u8>| {
        let found = process.search(user, name);
        found.is_some_and(|found| found.image.file.inode() == inode)
    };
    if let Some(name) = linkage.needed.iter().find(leads_to_it) {
        return Outcome::MoveTo(name.clone());
    }
    // Whoever calls patchelf may add the library again in their next call.
    let mut kept = linkage
        .needed
        .iter()
        .filter_map(|name| process.named(user, name));
    let stays = draft.request.verbatim
        || kept.any(|kept: ObjectId| process.closure(kept).contains(&removed));
    if stays && has_older_versions(process.image(removed), draft.image(file)) {
        Outcome::Keep
    } else {
        Outcome::Drop
    }
}

fn has_older_versions(library: &Image, user: &Image) -> bool {
    let mut imports = user.imports();
    imports.any(|import| {
        library
            .find(&Key::new(import.name), Symbol::is_compat)
            .is_some()
    })
}
