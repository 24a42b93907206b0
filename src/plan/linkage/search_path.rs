//! The edits that were asked for of RPATH and RUNPATH.

use crate::edit::PathKind;
use crate::elf::Linkage;
use crate::name::Glob;
use crate::plan::PathChange;
use crate::plan::draft::Draft;
use crate::plan::model::Aspect;
use crate::plan::remarks::{Reason, Warning};
use crate::remark::Remark;
use crate::text::{path_of, show};

pub(in crate::plan) fn set(draft: &mut Draft, change: &PathChange, kind: Option<PathKind>) {
    for file in draft.take_up(draft.targets(), Aspect::SearchPath) {
        // A RUNPATH would cut it off from the RPATH through which it finds a library today.
        let inherits =
            matches!(change, PathChange::Add(_)) && draft.world.inherits_a_path(draft.image(file));
        let usual = if inherits {
            PathKind::Rpath
        } else {
            PathKind::Runpath
        };
        let linkage = &mut draft.edits(file).linkage;
        let list = changed_list(linkage, change);
        // An entry that was empty stays, or a file that has one would change for nothing.
        let keeps_empty = !matches!(change, PathChange::Clear)
            && linkage.search_path().is_some_and(<[u8]>::is_empty);
        let list = (keeps_empty || !list.is_empty()).then_some(list);
        let kind = kind.or(linkage.path_kind()).unwrap_or(usual);
        linkage.set_search_path(list, kind);
    }
    if let PathChange::Set(list) | PathChange::Add(list) = change
        && !list.is_empty()
        && let Some(entry) = list
            .split(|&byte| byte == b':')
            .find(|entry| is_relative(entry))
    {
        draft
            .plan
            .warnings
            .push(Remark::of(Warning::RelativeEntry(show(entry))));
    }
}

/// A private copy with the RUNPATH `/home/ci/build/lib` must not take that into a package. An entry
/// stays if it can exist where the package is installed, or if the copy's user ships with it too.
pub(in crate::plan) fn drop_local_entries(draft: &mut Draft) {
    for id in draft.plan.files.indices() {
        let file = &draft.plan.files[id];
        let Some(user) = file.beside else { continue };
        if draft.set.island_of(&file.member.folders[0]).is_none() {
            continue;
        }
        let users: Vec<&[u8]> = draft.plan.files[user]
            .edits
            .linkage
            .search_entries()
            .collect();
        let entries = file.edits.linkage.search_entries();
        let (dropped, kept): (Vec<&[u8]>, Vec<&[u8]>) =
            entries.partition(|entry| is_local(entry) && !users.contains(entry));
        if dropped.is_empty() {
            continue;
        }
        let reason = Reason::LosesLocalEntries(show(&dropped.join(&b':')));
        let list = (!kept.is_empty()).then(|| kept.join(&b':'));
        let file = &mut draft.plan.files[id];
        let kind = file.edits.linkage.path_kind().unwrap_or(PathKind::Runpath);
        file.edits.linkage.set_search_path(list, kind);
        file.reasons.push(Remark::of(reason));
    }
}

fn is_local(entry: &[u8]) -> bool {
    let path = path_of(entry);
    let mut installed = ["/usr", "/opt", "/lib", "/lib32", "/lib64"].iter();
    path.is_absolute() && !installed.any(|folder| path.starts_with(folder))
}

fn is_relative(entry: &[u8]) -> bool {
    !entry.starts_with(b"/") && !entry.starts_with(b"$")
}

fn changed_list(linkage: &Linkage, change: &PathChange) -> Vec<u8> {
    let mut entries: Vec<&[u8]> = linkage.search_entries().collect();
    match change {
        PathChange::Set(list) => entries = vec![list],

        PathChange::Add(list) => {
            for entry in list.split(|&byte| byte == b':') {
                if !entry.is_empty() && !entries.contains(&entry) {
                    entries.push(entry);
                }
            }
        }
        PathChange::Remove(pattern) => {
            let glob = Glob::new(pattern);
            entries.retain(|entry| !glob.matches(entry));
        }
        PathChange::Clear => entries.clear(),
        PathChange::Keep => {}
    }
    entries.join(&b':')
}
