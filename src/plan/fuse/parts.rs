//! The libraries that become one file, and the order in which they start.

use oxc_index::{IndexVec, index_vec};

use crate::edit::{FileId, PartId};
use crate::plan::{FilePlan, Plan};
use crate::text::{file_name, path_of};

/// A user and its private copies, as `hide` plans them.
pub(super) type Parts<'a> = IndexVec<PartId, &'a FilePlan>;

/// `user` and the private copies that it loads through no other library, breadth first: pocl,
/// libclang-cpp, libLLVM.
pub(super) fn of<'a>(user: &'a FilePlan, plan: &'a Plan) -> Parts<'a> {
    let mut parts: Parts = index_vec![user];
    let mut next = 0;
    while let Some(&part) = parts.raw.get(next) {
        next += 1;
        for name in &part.edits.linkage.needed {
            if position(&parts, name).is_none() {
                parts.extend(private_copy(name, part, plan));
            }
        }
    }
    parts
}

/// The parts of each library that needs a private copy, and is none.
pub(super) fn of_all(plan: &Plan) -> Vec<(FileId, Parts<'_>)> {
    let mut all = Vec::new();
    if !plan.files.iter().any(|file| file.private) {
        return all;
    }
    for (id, user) in plan
        .files
        .iter_enumerated()
        .filter(|(_, file)| !file.private)
    {
        let parts = of(user, plan);
        if parts.len() > 1 {
            all.push((id, parts));
        }
    }
    all
}

/// A package may hold the same library in two folders. The one beside the user is meant.
fn private_copy<'a>(name: &[u8], user: &FilePlan, plan: &'a Plan) -> Option<&'a FilePlan> {
    let machine = user.member.image.machine;
    plan.files
        .iter()
        .filter(|file| {
            file.private && file.member.image.machine == machine && answers_to(file, name)
        })
        .min_by_key(|file| home(file) != home(user))
}

/// Whether a DT_NEEDED entry of the plan, which may be a path, means this file.
pub(super) fn answers_to(file: &FilePlan, name: &[u8]) -> bool {
    let soname = file.edits.linkage.soname.as_deref();
    soname.unwrap_or(file_name(&file.member.path)) == file_name(path_of(name))
}

pub(super) fn position(parts: &Parts, name: &[u8]) -> Option<PartId> {
    parts.position(|part| answers_to(part, name))
}

/// Each part starts after all that it needs. Of two that do not need each other, glibc starts
/// the later one first, and musl the earlier.
pub(super) fn start_order(parts: &Parts, musl: bool) -> Vec<PartId> {
    let mut order = Vec::new();
    let mut seen = index_vec![false; parts.len()];
    seen[PartId::USER] = true;
    if !musl {
        for part in parts.indices().rev() {
            if !std::mem::replace(&mut seen[part], true) {
                start(part, parts, &mut seen, &mut order);
            }
        }
    }
    start(PartId::USER, parts, &mut seen, &mut order);
    order
}

fn start(part: PartId, parts: &Parts, seen: &mut IndexVec<PartId, bool>, order: &mut Vec<PartId>) {
    for name in &parts[part].edits.linkage.needed {
        if let Some(needed) = position(parts, name)
            && !std::mem::replace(&mut seen[needed], true)
        {
            start(needed, parts, seen, order);
        }
    }
    order.push(part);
}

/// The folder that the plan puts a file in.
pub(super) fn home(file: &FilePlan) -> &std::path::Path {
    &file.member.folders[0]
}
