//! DT_NEEDED, and the version needs that repeat its names.

use crate::edit::{Edits, FileId};
use crate::elf::{Image, Key, Symbol, Use, Version, VersionNeed};
use crate::loader::{ObjectId, Process};
use crate::plan::NeededChange;
use crate::plan::draft::Draft;
use crate::plan::model::Aspect;
use crate::plan::remarks::Warning;
use crate::remark::Remark;
use crate::text::show;

pub(in crate::plan) fn set(draft: &mut Draft, change: &NeededChange) {
    let mut absent = match change {
        NeededChange::Remove(name) => vec![name],
        NeededChange::Replace(pairs) => pairs.iter().map(|(old, _)| old).collect(),
        _ => Vec::new(),
    };
    let below = needed_by_added(draft, change);
    if draft.is_repeated() {
        absent.clear();
    }
    for file in draft.take_up(draft.targets(), Aspect::Needed) {
        let image = draft.image(file);
        if below.contains(&file) {
            continue;
        }
        note_added(draft, file, change);
        let own_name = image.name();
        let linkage = &mut draft.edits(file).linkage;
        absent.retain(|name| !linkage.needed.contains(name));
        match change {
            NeededChange::Prepend(name) => linkage.needed.insert(0, name.clone()),
            NeededChange::Append(name) if linkage.needed.contains(name) || name == own_name => {}
            NeededChange::Append(name) => linkage.needed.push(name.clone()),
            NeededChange::Replace(pairs) => linkage.replace_needed(pairs),
            NeededChange::Remove(name) => linkage.needed.retain(|needed| needed != name),
        }
    }
    for name in absent {
        draft
            .plan
            .warnings
            .push(Remark::of(Warning::NobodyNeeds(show(name))));
    }
}

/// A member that becomes a dependency may get a new SONAME in a later edit of the recipe.
fn note_added(draft: &mut Draft, user: FileId, change: &NeededChange) {
    let names = match change {
        NeededChange::Append(name) | NeededChange::Prepend(name) => vec![name],
        NeededChange::Replace(pairs) => pairs.iter().map(|(_, new)| new).collect(),
        NeededChange::Remove(_) => return,
    };
    for name in names {
        if let Some(found) = draft.process(user).search(draft.home(user).object, name)
            && let Some(library) = draft.plan.file_of(&found.image, None)
            && draft.file(library).new_soname().is_none()
        {
            draft
                .added_needs
                .entry(user)
                .or_default()
                .push((name.clone(), library));
        }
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

/// ld.so asserts on a version need whose library is not loaded, or has no versions. But with no need
/// an import gets its oldest version, and `realpath("/", NULL)` fails: so one that matters stays if
/// it can.
pub(in crate::plan) fn settle_version_needs(draft: &mut Draft) {
    for file in draft.ids() {
        let old = &draft.image(file).linkage;
        for need in draft.file(file).edits.linkage.needs.clone() {
            let (process, user) = (draft.process(file), draft.home(file).object);
            let (library, edits) = (need.file, draft.edits(file));
            // Its name may have changed, but not the index of a version.
            let is_same = |it: &&VersionNeed| {
                need.versions
                    .iter()
                    .any(|ours| it.versions.iter().any(|it| it.index == ours.index))
            };
            let old_name = old.needs.iter().find(is_same).map(|it| &it.file);
            let was_direct = old_name.is_none_or(|name| old.needed.contains(name));
            if was_direct && !edits.linkage.needed.contains(&library) {
                let kept = edits.linkage.needed.iter();
                let kept: Vec<ObjectId> =
                    kept.filter_map(|name| process.named(user, name)).collect();
                let is_still_loaded = |removed| {
                    kept.iter()
                        .any(|&kept| process.closure(kept).contains(&removed))
                };
                settle_removed_need(process, user, edits, &library, is_still_loaded);
            } else if old_name.is_some_and(|name| *name != library)
                && let Some(new) = process.search(user, &library)
                && new.image.linkage.definitions.is_empty()
            {
                edits.drop_needs(process.image(user), |name, _| name == library);
            }
        }
    }
}

/// Moves, keeps or drops the version needs on a library that is no longer needed by this name.
pub fn settle_removed_need(
    process: &Process,
    user: ObjectId,
    edits: &mut Edits,
    library: &[u8],
    is_still_loaded: impl Fn(ObjectId) -> bool,
) {
    let image = process.image(user);
    if let Some(removed) = process.named(user, library) {
        let inode = process.image(removed).file.inode();
        let leads_to_it = |name: &&Vec<u8>| {
            let found = process.search(user, name);
            found.is_some_and(|found| found.image.file.inode() == inode)
        };
        if let Some(name) = edits.linkage.needed.iter().find(leads_to_it).cloned() {
            return edits.linkage.replace_needed(&[(library.to_vec(), name)]);
        }
        if is_still_loaded(removed) && has_older_versions(process.image(removed), image) {
            return;
        }
    }
    follow_moved_imports(process, user, edits, library);
    edits.drop_needs(image, |name, _| name == library);
}

/// Since glibc 2.34, libc answers a need for libpthread's `pthread_cond_init@GLIBC_2.3.2`, and has an older one too.
fn follow_moved_imports(process: &Process, user: ObjectId, edits: &mut Edits, library: &[u8]) {
    let image = process.image(user);
    for import in image.imports() {
        if let Version::Needed { file, node } = image.version(import.versym)
            && file == library
            && let Some(found) = process.bind(user, import.index, Use::Call)
            && let provider = process.image(found.object)
            && provider
                .find(&Key::new(import.name), Symbol::is_compat)
                .is_some()
            && edits
                .linkage
                .needed
                .iter()
                .any(|name| name == provider.name())
            && let Some(index) = edits.need(image, provider.name(), node)
        {
            edits.symbol_mut(import.index).versym = Some(index);
        }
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
