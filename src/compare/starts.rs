//! The order in which libraries start.
//!
//! A fused file starts after all that it needs. A dependency that uses a part without naming it, as an
//! underlinked library does, may have started after that part until now, and ended before it. So may one
//! that reads the environment, which the part sets.

use oxc_index::{IndexVec, index_vec};

use super::cast::Cast;
use super::comparison::Comparison;
use super::differences::{Change, Difference, Weight};
use crate::elf::Use;
use crate::loader::{ObjectId, Process};

pub(super) fn compare(cast: &Cast) -> Vec<Difference> {
    let mut differences = Vec::new();
    for load in cast.loads.iter().filter(|load| load.has_a_fused_file()) {
        compare_load(cast, load, &mut differences);
    }
    differences
}

fn compare_load(cast: &Cast, load: &Comparison, differences: &mut Vec<Difference>) {
    let (today, planned) = (load.before(), &load.after);
    let [old_turns, new_turns] = [today, planned].map(turns);
    let sets_environment = |&object: &ObjectId| {
        let image = today.image(object);
        let is_part =
            load.counterparts[object].is_some_and(|it| planned.objects[it].fused_into.is_some());
        is_part
            && image.has_constructor()
            && image
                .imports()
                .any(|it| matches!(it.name, b"setenv" | b"putenv"))
    };
    let setters = Vec::from_iter(today.objects.indices().filter(sets_environment));
    for (before, &after) in load.counterparts.iter_enumerated() {
        let image = today.image(before);
        let Some(after) = after.filter(|&after| planned.objects[after].fused_into.is_none()) else {
            continue;
        };
        let (starts, ends) = (image.has_constructor(), image.has_destructor());
        if !(starts || ends) || cast.claim.world.catalogue().is_runtime_library(image) {
            continue;
        }
        for import in image.imports() {
            let giver = today
                .bind(before, import.index, Use::Call)
                .map(|it| it.object);
            let reads = starts && matches!(import.name, b"getenv" | b"secure_getenv");
            for &giver in giver.iter().chain(setters.iter().filter(|_| reads)) {
                if let Some(part) = load.counterparts[giver]
                    && old_turns[giver] < old_turns[before]
                    && new_turns[after] < new_turns[planned.whole(part)]
                    && planned.objects[part].fused_into.is_some()
                    && (ends || today.image(giver).has_constructor())
                {
                    let change = Change::StartsFirst {
                        part: load.label(part),
                    };
                    let mut difference = load.difference(after, Weight::Refusal, change);
                    difference.names.insert(import.name.to_vec());
                    differences.push(difference);
                }
            }
        }
    }
}

fn turns(process: &Process) -> IndexVec<ObjectId, usize> {
    let mut turns = index_vec![0; process.objects.len()];
    for (turn, object) in process.start_order().into_iter().enumerate() {
        turns[object] = turn;
    }
    turns
}
