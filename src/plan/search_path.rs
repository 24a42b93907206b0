//! The edits that were asked for of RPATH and RUNPATH.

use super::draft::Draft;
use super::{PathChange, PathKind};
use crate::elf::Linkage;
use crate::name::Glob;
use crate::text::show;

pub(super) fn set(draft: &mut Draft, change: &PathChange, kind: Option<PathKind>) {
    let verbatim = draft.request.verbatim;
    for file in &mut draft.files {
        let linkage = &mut file.edits.linkage;
        let mut entries: Vec<&[u8]> = linkage.search_entries().collect();
        match change {
            PathChange::Set(list) => entries = vec![list],
            PathChange::Add(list) if verbatim => entries.push(list),
            PathChange::Add(list) => {
                for entry in list
                    .split(|&byte| byte == b':')
                    .filter(|entry| !entry.is_empty())
                {
                    if !entries.contains(&entry) {
                        entries.push(entry);
                    }
                }
            }
            PathChange::Remove(pattern) => {
                entries.retain(|entry| !Glob::new(pattern).matches(entry))
            }
            PathChange::Clear => entries.clear(),
            PathChange::Keep => {}
        }
        let list = entries.join(&b':');
        let is_kept_empty = list.is_empty()
            && linkage
                .search_path()
                .is_some_and(|old| verbatim || old.is_empty())
            && !matches!(change, PathChange::Clear);
        let list = Some(list).filter(|list| !list.is_empty() || is_kept_empty);
        write(
            linkage,
            list,
            kind.or(kind_of(linkage)).unwrap_or(PathKind::Runpath),
        );
    }
    if let PathChange::Set(list) | PathChange::Add(list) = change
        && let Some(entry) = list
            .split(|&byte| byte == b':')
            .find(|entry| !list.is_empty() && !entry.starts_with(b"/") && !entry.starts_with(b"$"))
    {
        let entry = show(entry);
        draft.warnings.push(format!(
            "the entry '{entry}' is relative to the working folder; put '$ORIGIN' in single quotes"
        ));
    }
}

pub(super) fn kind_of(linkage: &Linkage) -> Option<PathKind> {
    linkage.search_path().map(|_| {
        if linkage.runpath.is_some() {
            PathKind::Runpath
        } else {
            PathKind::Rpath
        }
    })
}

pub(super) fn write(linkage: &mut Linkage, list: Option<Vec<u8>>, kind: PathKind) {
    if linkage.search_path() != list.as_deref() || kind_of(linkage).is_some_and(|old| old != kind) {
        (linkage.rpath, linkage.runpath) = if kind == PathKind::Rpath {
            (list, None)
        } else {
            (None, list)
        };
    }
}
