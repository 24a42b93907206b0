//! One plan from several requests, each for files of its own.
//!
//! `fix` may hide LLVM in one package and give another a private libstdc++. Each is planned with
//! all other files as bystanders, which it must not break, and the plans are then joined, so that
//! the result is written whole or not at all.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::edit::FileId;
use crate::error::Result;
use crate::paths;
use crate::plan::{Edit, FilePlan, Plan, Request, Set};

#[derive(Debug, Clone)]
pub struct Part {
    /// As a report calls them. No file is in two parts.
    pub files: Vec<PathBuf>,
    pub edits: Vec<Edit>,
}

/// `request` has the flags for all parts, and the edits for the files that are in none.
pub(super) fn plan(
    parts: &[Part],
    request: &Request,
    set: &Set,
    plan_one: impl Fn(&Request, &Set) -> Result<Plan>,
) -> Result<Plan> {
    if parts.is_empty() {
        return plan_one(request, set);
    }
    let mut joined = plan_one(request, set)?;
    let mut by_label = HashMap::default();
    for (id, member) in set.members.iter_enumerated() {
        by_label.insert(paths::resolve(&member.label), id);
    }
    for part in parts {
        let ids = part
            .files
            .iter()
            .filter_map(|file| by_label.remove(&paths::resolve(file)));
        let mut ids: Vec<FileId> = ids.collect();
        ids.sort_unstable();
        let request = Request {
            edits: part.edits.clone(),
            ..request.clone()
        };
        join(&mut joined, plan_one(&request, &subset(set, &ids))?, &ids);
    }
    Ok(joined)
}

fn subset(set: &Set, ids: &[FileId]) -> Set {
    let mut subset = Set {
        trees: set.trees.clone(),
        islands: set.islands.clone(),
        bystanders: set.bystanders.clone(),
        ..Set::default()
    };
    for (id, member) in set.members.iter_enumerated() {
        if ids.binary_search(&id).is_ok() {
            subset.members.push(member.clone());
        } else {
            subset.bystanders.push(member.clone());
        }
    }
    subset
}

/// `ids` are the places in `joined` of the part's members. Its private copies are added at the end.
fn join(joined: &mut Plan, part: Plan, ids: &[FileId]) {
    let first_copy = joined.files.len();
    let place = |own: FileId| match ids.get(own.index()) {
        Some(&id) => id,
        None => FileId::new(first_copy + own.index() - ids.len()),
    };
    for (own, mut file) in part.files.into_iter_enumerated() {
        file.beside = file.beside.map(place);
        put(joined, place(own), file);
    }
    joined.tag = joined.tag.take().or(part.tag);
    joined.notes.extend(part.notes);
    joined.warnings.extend(part.warnings);
}

fn put(joined: &mut Plan, id: FileId, file: FilePlan) {
    match joined.files.get_mut(id) {
        Some(unedited) => *unedited = file,
        None => _ = joined.files.push(file),
    }
}
