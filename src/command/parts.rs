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
use crate::plan::{Edit, Request, Set};
use crate::prove::{PlanAndProve, Proven};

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
        let Proven { plan, proof } = plan_one(&request, &set.subset(&ids))?;
        joined.plan.absorb(plan);
        joined.proof.add(proof);
    }
    Ok(joined)
}
