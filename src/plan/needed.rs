//! DT_NEEDED.

use std::sync::Arc;

use super::draft::Draft;
use super::{FilePlan, NeededChange, versions};
use crate::elf::{Image, Key, Linkage, NeededVersion, Symbol, VersionNeed};
use crate::error::Result;
use crate::loader::{ObjectId, Process};
use crate::name::readable;
use crate::text::{count, show};

pub(super) fn set(draft: &mut Draft, change: &NeededChange) {
    let mut absent = match change {
        NeededChange::Remove(name) => vec![name],
        NeededChange::Replace(pairs) => pairs.iter().map(|(old, _)| old).collect(),
        _ => Vec::new(),
    };
    for file in 0..draft.files.len() {
        let own_name = draft.image(file).name().to_vec();
        let linkage = &mut draft.files[file].edits.linkage;
        absent.retain(|name| !linkage.needed.contains(name));
        match change {
            NeededChange::Prepend(name) => linkage.needed.insert(0, name.clone()),
            NeededChange::Append(name) if linkage.needed.contains(name) || *name == own_name => {}
            NeededChange::Append(name) => linkage.needed.push(name.clone()),
            NeededChange::Replace(pairs) => replace(linkage, pairs),
            NeededChange::Remove(name) => linkage.needed.retain(|needed| needed != name),
        }
    }
    for name in absent {
        draft.warnings.push(format!(
            "no input needs {}, so nothing changes for it",
            show(name)
        ));
    }
}

/// Renames dependencies, all at once, wherever they are named.
pub(super) fn replace(linkage: &mut Linkage, renames: &[(Vec<u8>, Vec<u8>)]) {
    let Linkage {
        needed,
        filtees,
        auxiliaries,
        needs,
        ..
    } = linkage;
    for name in [needed, filtees, auxiliaries]
        .into_iter()
        .flatten()
        .chain(needs.iter_mut().map(|need| &mut need.file))
    {
        if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
            name.clone_from(new);
        }
    }
}

/// Drops the version needs that ld.so would assert on: those on a library that is gone, or was replaced by one with
/// no versions. But with no need, an import gets its oldest version, so one that matters stays if it can.
pub(super) fn settle_version_needs(draft: &mut Draft) -> Result<()> {
    for file in 0..draft.files.len() {
        let FilePlan { member, edits, .. } = &draft.files[file];
        let (image, old, new) = (
            &member.image,
            &member.image.linkage.needed,
            &edits.linkage.needed,
        );
        let changed = edits
            .linkage
            .needs
            .iter()
            .filter(|need| old.contains(&need.file) != new.contains(&need.file));
        if changed.clone().next().is_none() {
            continue;
        }
        let process = Process::of(draft.loader, &member.path, image)?;
        let loaded: Vec<_> = new
            .iter()
            .filter_map(|name| process.named(ObjectId::FIRST, name))
            .flat_map(|id| process.closure(id))
            .collect();
        let goes = |need: &&VersionNeed| {
            if new.contains(&need.file) {
                let found = process
                    .search(ObjectId::FIRST, &need.file)
                    .filter(|_| !draft.request.verbatim);
                return found.is_some_and(|found| found.image.linkage.definitions.is_empty());
            }
            let provider = process
                .named(ObjectId::FIRST, &need.file)
                .filter(|id| loaded.contains(id))
                .map(|id| process.image(id));
            let has_older = |provider: &Image| {
                image.imports().any(|import| {
                    provider
                        .find(&Key::new(import.name), Symbol::is_compat)
                        .is_some()
                })
            };
            !provider.is_some_and(has_older)
        };
        let gone: Vec<_> = changed.filter(goes).map(|need| need.file.clone()).collect();
        versions::drop_needs(draft, file, |library, _| {
            gone.iter().any(|name| name == library)
        });
    }
    Ok(())
}

/// Warns of a new dependency that is not found or lacks a version, and of imports that only a dropped one provided.
pub(super) fn warn_of_lost_symbols(draft: &mut Draft) {
    if !draft
        .request
        .edits
        .iter()
        .any(|edit| matches!(edit, super::Edit::Needed(_)))
    {
        return;
    }
    for file in 0..draft.files.len() {
        let (image, view) = (
            Arc::clone(&draft.files[file].member.image),
            &draft.views[file],
        );
        let (process, mut warnings) = (Arc::clone(&view.process), Vec::new());
        let (mut kept, mut added): (Vec<ObjectId>, Vec<Process>) = (Vec::new(), Vec::new());
        for name in &draft.files[file].edits.linkage.needed {
            if image.linkage.needed.contains(name) {
                kept.extend(
                    process
                        .named(view.id, name)
                        .into_iter()
                        .flat_map(|id| process.closure(id)),
                );
            } else if let Some(found) = process.search(view.id, name) {
                let needs = draft.files[file]
                    .edits
                    .linkage
                    .needs
                    .iter()
                    .filter(|need| need.file == *name);
                let lacks = |version: &&NeededVersion| {
                    found
                        .image
                        .linkage
                        .nodes()
                        .all(|node| node.name != version.name)
                };
                if let Some(version) = needs.flat_map(|need| &need.versions).find(lacks) {
                    warnings.push(format!(
                        "it needs version {}, which {} lacks, and so will not load",
                        show(&version.name),
                        show(name)
                    ));
                }
                added.extend(Process::of(draft.loader, &found.path, &found.image).ok());
            } else {
                warnings.push(format!(
                    "its new dependency {} is not found; `set-runpath --add DIR` gives it a path",
                    show(name)
                ));
            }
        }
        let remaining = || {
            kept.iter()
                .map(|&id| process.image(id))
                .chain(added.iter().flat_map(|p| &p.objects).map(|o| &*o.image))
        };
        let lost: Vec<_> = view
            .imports()
            .iter()
            .filter_map(|import| {
                let (provider, name) = (import.provider?.object, image.symbol(import.symbol).name);
                let key = Key::new(name);
                (!kept.contains(&provider) && !remaining().any(|other| other.defines(&key)))
                    .then_some((provider, name))
            })
            .collect();
        if let Some(&(provider, name)) = lost.first() {
            let (number, library) = (
                count(lost.len(), "import"),
                show(process.image(provider).name()),
            );
            warnings.push(format!(
                "it loses {library}, and with it the provider of {number}, such as {}",
                readable(name)
            ));
        }
        warnings
            .into_iter()
            .for_each(|warning| draft.warn(file, warning));
    }
}
