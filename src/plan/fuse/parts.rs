//! The libraries that become one file, and the order in which they start.

use foldhash::{HashMap, HashSet};
use oxc_index::{IndexVec, index_vec};

use crate::edit::{FileId, PartId};
use crate::plan::{FilePlan, Plan};
use crate::text::{file_name, path_of};

/// A user and its private copies, as `hide` plans them.
pub(super) type Parts<'a> = IndexVec<PartId, &'a FilePlan>;

/// `user` and the private copies that it loads through no other library, breadth first: pocl,
/// libclang-cpp, libLLVM.
pub(super) fn of<'a>(user: &'a FilePlan, plan: &'a Plan) -> Parts<'a> {
    gather(user, &private_copies(plan))
}

/// By the name that DT_NEEDED has for them.
type Copies<'a> = HashMap<&'a [u8], Vec<&'a FilePlan>>;

fn private_copies(plan: &Plan) -> Copies<'_> {
    let mut copies = Copies::default();
    for file in plan.files.iter().filter(|file| file.private) {
        copies.entry(name_of(file)).or_default().push(file);
    }
    copies
}

fn gather<'a>(user: &'a FilePlan, copies: &Copies<'a>) -> Parts<'a> {
    let mut parts: Parts = index_vec![user];
    let mut seen = HashSet::from_iter([name_of(user)]);
    let mut next = 0;
    while let Some(&part) = parts.raw.get(next) {
        next += 1;
        for name in &part.edits.linkage.needed {
            if let Some(copy) = private_copy(name, part, copies)
                && seen.insert(name_of(copy))
            {
                parts.push(copy);
            }
        }
    }
    parts
}

/// The parts of each library that needs a private copy, and is none.
pub(super) fn of_all(plan: &Plan) -> Vec<(FileId, Parts<'_>)> {
    let mut all = Vec::new();
    let copies = private_copies(plan);
    for (id, user) in plan
        .files
        .iter_enumerated()
        .filter(|(_, file)| !file.private)
    {
        let parts = gather(user, &copies);
        if parts.len() > 1 {
            all.push((id, parts));
        }
    }
    all
}

/// A package may hold the same library in two folders. The one beside the user is meant.
fn private_copy<'a>(name: &[u8], user: &FilePlan, copies: &Copies<'a>) -> Option<&'a FilePlan> {
    let named = copies.get(file_name(path_of(name)))?.iter().copied();
    named
        .filter(|file| file.member.image.machine == user.member.image.machine)
        .min_by_key(|file| home(file) != home(user))
}

fn name_of(file: &FilePlan) -> &[u8] {
    let soname = file.edits.linkage.soname.as_deref();
    soname.unwrap_or(file_name(&file.member.path))
}

/// Which part a DT_NEEDED entry of the plan means. The entry may be a path.
pub(super) struct Positions<'a>(HashMap<&'a [u8], PartId>);

impl<'a> Positions<'a> {
    pub fn of(parts: &Parts<'a>) -> Self {
        let parts = parts.iter_enumerated();
        Self(parts.map(|(id, &part)| (name_of(part), id)).collect())
    }

    pub fn get(&self, name: &[u8]) -> Option<PartId> {
        self.0.get(file_name(path_of(name))).copied()
    }
}

/// For each part, those that it leads to.
pub(super) type Edges = IndexVec<PartId, Vec<PartId>>;

pub(super) fn needs(parts: &Parts) -> Edges {
    let positions = Positions::of(parts);
    let lists = parts.iter().map(|part| &part.edits.linkage.needed);
    lists
        .map(|names| {
            names
                .iter()
                .filter_map(|name| positions.get(name))
                .collect()
        })
        .collect()
}

/// Each part starts after all that it needs. Of two that do not need each other, glibc starts
/// the later one first, and musl the earlier.
pub(super) fn start_order(parts: &Parts, musl: bool) -> Vec<PartId> {
    let mut needs = needs(parts);
    // The user starts last, even in a cycle.
    for list in &mut needs {
        list.retain(|&part| part != PartId::USER);
    }
    if musl {
        givers_first([PartId::USER].into_iter(), &needs)
    } else {
        givers_first(parts.indices().rev(), &needs)
    }
}

/// Depth first, with each part after those that it leads to.
pub(super) fn givers_first(roots: impl Iterator<Item = PartId>, edges: &Edges) -> Vec<PartId> {
    let mut order = Vec::new();
    let mut seen = index_vec![false; edges.len()];
    for root in roots {
        visit(root, edges, &mut seen, &mut order);
    }
    order
}

fn visit(part: PartId, edges: &Edges, seen: &mut IndexVec<PartId, bool>, order: &mut Vec<PartId>) {
    if std::mem::replace(&mut seen[part], true) {
        return;
    }
    for &giver in &edges[part] {
        visit(giver, edges, seen, order);
    }
    order.push(part);
}

/// The folder that the plan puts a file in.
pub(super) fn home(file: &FilePlan) -> &std::path::Path {
    &file.member.folders[0]
}
