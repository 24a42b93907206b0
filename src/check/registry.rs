//! Users that know nothing of each other, and enter their options in one shared library.
//!
//! comgr and pocl both register clang's options in one libLLVM, which aborts on the second. No
//! symbol is captured, and no file shows whether two options have one name.

use std::sync::Arc;

use indexmap::IndexMap;

use super::finding::{Detail, Finding};
use super::gravity::Shared;
use super::replay::Replay;
use super::sides;
use crate::loader::ObjectId;
use crate::origin::{self, OriginId};

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((origin, registry), users) in registrations(replay) {
        let first = users[0];
        for &later in users.iter().filter(|&&user| user != first) {
            if replay.are_linked(later, first) {
                continue;
            }
            let detail = Detail::SharedRegistry(Arc::clone(replay.file(registry)));
            let mut finding = replay.clash(detail, Shared::Options, later, first);
            finding.origin = Some(replay.checker.attribution(origin));
            finding.when.clear();
            finding.sides = sides::of_capture(replay, &finding, later, first);
            findings.push(finding);
        }
    }
    findings
}

/// For each library that holds a registry, the others that call into it, in load order.
fn registrations(replay: &Replay) -> IndexMap<(OriginId, ObjectId), Vec<ObjectId>> {
    let mut functions = Vec::new();
    for (id, origin) in replay.checker.catalogue.iter() {
        functions.extend(origin.registries.iter().map(|name| (id, name.as_bytes())));
    }
    let mut users: IndexMap<_, Vec<ObjectId>> = IndexMap::new();
    for binding in &replay.bindings {
        let user = binding.requester;
        let Some(registry) = binding.provider.map(|found| found.object) else {
            continue;
        };
        if registry == user || replay.is_runtime(registry) {
            continue;
        }
        let (symbol, _) = replay.image(user).referent(binding.reference);
        for &(origin, function) in &functions {
            // `hide` on both users together renames the function, and leaves them the registry.
            if symbol.name.starts_with(function)
                && origin::untagged(symbol.name) == function
                && replay.needs(user, registry)
            {
                users.entry((origin, registry)).or_default().push(user);
            }
        }
    }
    for list in users.values_mut() {
        list.sort_unstable();
        list.dedup();
    }
    users
}
