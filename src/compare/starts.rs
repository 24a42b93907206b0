//! The order in which libraries start.
//!
//! A fused file starts after all that it needs. A dependency that uses a part without naming it, as an
//! underlinked library does, may have started after that part until now, and ended before it. So may one
//! that reads the environment, which the part sets, and one that does either through a library of its own.

use oxc_index::{IndexVec, index_vec};

use super::cast::Cast;
use super::comparison::Comparison;
use super::differences::{Change, Difference, Weight};
use crate::elf::{Image, Use};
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
    let catalogue = cast.claim.world.catalogue();
    let is_part = |id: ObjectId| {
        load.counterparts[id].is_some_and(|it| planned.objects[it].fused_into.is_some())
    };
    let parts = Vec::from_iter(today.objects.indices().filter(|&id| is_part(id)));
    for (before, &after) in load.counterparts.iter_enumerated() {
        let image = today.image(before);
        let Some(after) =
            after.filter(|_| !is_part(before) && !catalogue.is_runtime_library(image))
        else {
            continue;
        };
        let (starts, ends) = (image.has_constructor(), image.has_destructor());
        for &giver in parts.iter().filter(|_| starts || ends) {
            let Some(part) = load.counterparts[giver] else {
                continue;
            };
            let is_overtaken = old_turns[giver] < old_turns[before]
                && new_turns[after] < new_turns[planned.whole(part)];
            if !is_overtaken || !(ends || today.image(giver).has_constructor()) {
                continue;
            }
            let may_read = starts && sets_environment(today.image(giver));
            let change = Change::StartsFirst {
                part: load.label(part),
            };
            let mut difference = load.difference(after, Weight::Refusal, change);
            let callers = today.closure(before).iter();
            for &caller in callers
                .filter(|&&id| !is_part(id) && !catalogue.is_runtime_library(today.image(id)))
            {
                for import in today.image(caller).imports() {
                    let found = today.bind(caller, import.index, Use::Call);
                    let reads = may_read && matches!(import.name, b"getenv" | b"secure_getenv");
                    if reads || found.is_some_and(|it| it.object == giver) {
                        difference.names.insert(import.name.to_vec());
                    }
                }
            }
            differences.extend((!difference.names.is_empty()).then_some(difference));
        }
    }
}

fn sets_environment(image: &Image) -> bool {
    image.has_constructor()
        && image
            .imports()
            .any(|it| matches!(it.name, b"setenv" | b"putenv"))
}

fn turns(process: &Process) -> IndexVec<ObjectId, usize> {
    let mut turns = index_vec![0; process.objects.len()];
    for (turn, object) in process.start_order().into_iter().enumerate() {
        turns[object] = turn;
    }
    turns
}
