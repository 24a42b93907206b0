//! One plan from several requests, each for files of its own.
//!
//! `fix` may hide LLVM in one package and give another a private libstdc++. Each is planned with
//! all other files as bystanders, which it must not break, and the plans are then joined, so that
//! the result is written whole or not at all.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};

use crate::compare::{PlanAndProve, Proven};
use crate::edit::FileId;
use crate::error::Result;
use crate::paths;
use crate::plan::{Edit, Request};
use crate::text::{Text, show};
use crate::world::Set;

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
    plan_one: PlanAndProve,
) -> Result<Proven> {
    let mut joined = plan_one(request, set)?;
    if parts.is_empty() {
        return Ok(joined);
    }
    let mut by_label = HashMap::default();
    for (id, member) in set.members.iter_enumerated() {
        by_label.insert(paths::resolve(&member.label), id);
    }
    let mut members = Vec::new();
    for part in parts {
        let ids = part
            .files
            .iter()
            .filter_map(|file| by_label.remove(&paths::resolve(file)));
        let mut ids: Vec<FileId> = ids.collect();
        ids.sort_unstable();
        members.push(ids);
    }
    forget_unedited(&mut joined, set, &members.concat());
    for (part, ids) in parts.iter().zip(members) {
        let request = Request {
            edits: part.edits.clone(),
            ..request.clone()
        };
        let Proven { plan, proof } = plan_one(&request, &set.subset(&ids))?;
        joined.plan.absorb(plan);
        joined.proof.add(proof);
    }
    Ok(joined)
}

/// A plain copy of comgr would lose its libLLVM, but the part that replaces it brings a private one.
fn forget_unedited(joined: &mut Proven, set: &Set, ids: &[FileId]) {
    let labels: HashSet<Text> = ids.iter().map(|&id| show(&set.members[id].label)).collect();
    let warnings = &mut joined.plan.warnings;
    warnings.retain(|warning| {
        warning
            .file
            .as_ref()
            .is_none_or(|file| !labels.contains(file))
    });
    joined
        .proof
        .differences
        .retain(|difference| !labels.contains(&difference.file));
}
