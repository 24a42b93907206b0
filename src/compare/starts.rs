//! The order in which libraries start.
//!
//! A fused file starts after all that it needs. A dependency that uses a part without naming it, as an
//! underlinked library does, may have started after that part until now.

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
    for (before, &after) in load.counterparts.iter_enumerated() {
        let image = today.image(before);
        let Some(after) = after.filter(|&after| planned.objects[after].fused_into.is_none()) else {
            continue;
        };
        if !image.has_constructor() || cast.claim.world.catalogue().is_runtime_library(image) {
            continue;
        }
        for import in image.imports() {
            let Some(giver) = today
                .bind(before, import.index, Use::Call)
                .map(|it| it.object)
            else {
                continue;
            };
            if let Some(part) = load.counterparts[giver]
                && old_turns[giver] < old_turns[before]
                && new_turns[after] < new_turns[planned.whole(part)]
                && planned.objects[part].fused_into.is_some()
                && today.image(giver).has_constructor()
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

fn turns(process: &Process) -> IndexVec<ObjectId, usize> {
    let mut turns = index_vec![0; process.objects.len()];
    for (turn, object) in process.start_order().into_iter().enumerate() {
        turns[object] = turn;
    }
    turns
}
