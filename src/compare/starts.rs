//! The order in which libraries start.
//!
//! A fused file starts after all that it needs. A dependency that uses a part without naming it, as an
//! underlinked library does, may have started after that part until now, and ended before it. So may one
//! that reads the environment, which the part sets, and one that calls the part through a library of its own.

use std::cell::OnceCell;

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
    let is_other = |id: ObjectId| !is_part(id) && !catalogue.is_runtime_library(today.image(id));
    let setters = Vec::from_iter(
        today
            .objects
            .indices()
            .filter(|&id| is_part(id) && sets_environment(today.image(id))),
    );
    // What each other library takes from the parts. Few take anything.
    let takings = index_vec![OnceCell::<Vec<_>>::new(); today.objects.len()];
    let takings_of = |caller: ObjectId| {
        takings[caller].get_or_init(|| {
            let imports = today.image(caller).imports();
            let bound = imports
                .filter_map(|it| Some((today.bind(caller, it.index, Use::Call)?.object, it.name)));
            bound.filter(|&(giver, _)| is_part(giver)).collect()
        })
    };
    for (before, &after) in load.counterparts.iter_enumerated() {
        let image = today.image(before);
        let (starts, ends) = (image.has_constructor(), image.has_destructor());
        let Some(after) = after.filter(|_| (starts || ends) && is_other(before)) else {
            continue;
        };
        let callers = today.closure(before).iter().filter(|&&id| is_other(id));
        let mut uses = Vec::from_iter(callers.flat_map(|&id| takings_of(id)).copied());
        if let Some(reader) = image
            .imports()
            .find(|it| starts && matches!(it.name, b"getenv" | b"secure_getenv"))
        {
            uses.extend(setters.iter().map(|&setter| (setter, reader.name)));
        }
        // If a part's constructor opens it, glibc starts the later parts for it. It takes a fused file for started.
        let opener = today.objects[before].loaded_by.filter(|&it| {
            starts && load.is_guessed(before) && is_part(it) && today.image(it).has_constructor()
        });
        for (giver, name) in uses {
            if let Some(part) = load.counterparts[giver]
                && old_turns[giver] < old_turns[before]
                && (new_turns[after] < new_turns[planned.whole(part)]
                    || opener.is_some_and(|it| old_turns[it] < old_turns[giver]))
                && (ends || today.image(giver).has_constructor())
            {
                let change = Change::StartsFirst {
                    part: load.label(part),
                };
                let mut difference = load.difference(after, Weight::Refusal, change);
                difference.names.insert(name.to_vec());
                differences.push(difference);
            }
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
