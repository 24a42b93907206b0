//! A library with an operator new and delete of its own, which gets another's or gives others its own.
//!
//! Allocators are meant to be interposed, so the other judges leave them alone. But chdb's has its own
//! heap, and some of its calls are inlined. Once ray has made libstdc++ global, the rest go there, and
//! each frees what the other gave. Files do not show the heap, so it counts only after a crash.

use indexmap::IndexSet;

use super::finding::{Detail, Finding};
use super::gravity::Shared;
use super::replay::Replay;
use super::sides;
use super::symptoms::says;
use crate::origin::has_vague_linkage;

/// What glibc and other allocators say of a block that is not theirs.
const COMPLAINTS: [&str; 3] = ["invalid pointer", "invalid size", "double free"];

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let checker = replay.checker;
    let Some(symptoms) = checker.symptoms.as_ref() else {
        return Vec::new();
    };
    if !symptoms.ending.is_violent() {
        return Vec::new();
    }
    let is_operator = |name: &[u8]| {
        matches!(name, [b'_', b'Z', b'n' | b'd', ..]) && checker.catalogue.is_left_alone(name)
    };
    let mut pairs = IndexSet::new();
    for binding in &replay.bindings {
        let requester = binding.requester;
        let (wanted, key) = replay.image(requester).referent(binding.reference);
        let Some(won) = binding.provider.filter(|_| is_operator(wanted.name)) else {
            continue;
        };
        let alone = replay
            .process
            .lookup_alone(requester, &wanted, &key, binding.reference.usage);
        // A preloaded allocator is meant for all.
        let Some(lost) = alone.filter(|lost| {
            lost.object != won.object && !replay.process.preloads.contains(&won.object)
        }) else {
            continue;
        };
        for (own, other) in [(lost, won), (won, lost)] {
            // The operators of a linked-in runtime only call malloc.
            if !replay.is_runtime(own.object)
                && !replay.is_program(own.object)
                && !replay.runtime_holders.contains(&own.object)
                && !has_vague_linkage(&replay.image(own.object).symbol(own.symbol))
            {
                pairs.insert((own.object, other.object));
            }
        }
    }
    let shared = match says(&symptoms.output, &COMPLAINTS) {
        true => Shared::RuntimeState,
        false => Shared::RuntimeCode,
    };
    let findings = pairs.into_iter().map(|(own, other)| {
        let names = replay.image(own).exports().map(|symbol| symbol.name);
        let operators = names.filter(|name| is_operator(name));
        Finding {
            symbols: operators.map(<[u8]>::to_vec).collect(),
            sides: vec![sides::of_definer(replay, own, other)],
            ..replay.clash(Detail::OwnAllocator, shared, own, other)
        }
    });
    findings.collect()
}
