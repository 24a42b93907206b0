//! A library that is opened with RTLD_DEEPBIND, and so passes by what the rest of the process uses.
//!
//! Python's program has a copy of `environ`, and libc fills in that one. libgomp's constructor then reads
//! libc's own, which is null. A preloaded `malloc` is passed by in the same way. So are the copies of
//! `stderr`, which does no harm, so it counts only if the library is on the stack of a crash.

use indexmap::IndexMap;

use super::cure::Cure;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::replay::Replay;
use crate::compare::SymbolNames;
use crate::loader::Mode;

pub(super) fn find(replay: &Replay) -> Vec<Finding> {
    let Some(symptoms) = &replay.checker.symptoms else {
        return Vec::new();
    };
    let mut passed: IndexMap<_, SymbolNames> = IndexMap::new();
    for binding in &replay.bindings {
        let user = binding.requester;
        let Some(provider) = binding.provider.map(|found| found.object) else {
            continue;
        };
        if replay.load(user).mode != Mode::Deep
            || replay.load_number(provider) != 0
            || !symptoms.is_on_stack(replay.file(user))
        {
            continue;
        }
        let (wanted, key) = replay.image(user).referent(binding.reference);
        let start = &replay.load(provider).list;
        let usage = binding.reference.usage;
        let usual = replay.process.lookup(user, &wanted, &key, usage, start);
        if let Some(usual) = usual.filter(|usual| usual.object != provider) {
            let names = passed.entry((user, usual.object)).or_default();
            names.insert(wanted.name.to_vec());
        }
    }
    let findings = passed.into_iter().map(|((user, other), symbols)| Finding {
        other: Some(replay.file(other).clone()),
        symbols,
        cures: vec![Cure::preload(replay.file(user))],
        ..replay.finding(Detail::DeepBound, Confidence::Likely, user)
    });
    findings.collect()
}
