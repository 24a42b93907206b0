//! Who else would go on using a part's original, and so another copy of its state?
//!
//! The comparison sees the files that one load has. These meet in a process without any load's showing it.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::parts::Parts;
use super::remarks::FuseRefusal;
use crate::edit::PartId;
use crate::plan::draft::Draft;
use crate::plan::model::Keeper;
use crate::text::{Text, file_name, show};
use crate::world::{Evidence, Lookup, Member};

/// A file that opens a part by name, and calls into it.
pub(super) fn opener(draft: &Draft, parts: &Parts) -> Option<FuseRefusal> {
    let world = draft.world;
    let is_part = |label: &Text| parts.iter().any(|part| show(&part.member.label) == *label);
    for kept in &draft.plan.kept {
        let Keeper::Lookup { from, evidence } = &kept.keeper else {
            continue;
        };
        let mut members = parts.raw[1..].iter().map(|part| &part.member);
        let part = members.find(|part| show(&part.label) == kept.file);
        let Some(part) =
            part.filter(|part| !is_part(from) && !world.lookups.is_described(&part.image))
        else {
            continue;
        };
        let names = BTreeSet::from([part.image.name(), file_name(&part.path)]);
        // One module of a package opens a library, and others call it.
        let is_caller = |opener: &Lookup| {
            show(&opener.from) == *from || [opener.evidence, *evidence] == [Evidence::Script; 2]
        };
        let openers = world.openers(world.set.members.iter(), &names);
        if let Some(opener) = openers.into_iter().find(is_caller) {
            let (opener, part) = (show(&opener.from), show(part.image.name()));
            return Some(FuseRefusal::SecondUser { opener, part });
        }
    }
    None
}

/// Another library of a Python package that needs a part, where Python loads both it and the user. Each of them
/// may have an LLVM to itself, since they pass none of that on.
pub(super) fn sibling(draft: &Draft, parts: &Parts) -> Option<FuseRefusal> {
    let world = draft.world;
    let user = &parts[PartId::USER].member;
    let mut files = Vec::from_iter(world.set.members.iter().chain(world.set.excluded()));
    files.retain(|file| file.distribution == user.distribution && !file.image.is_program());
    // Two modules of one stem are for two Pythons.
    let stems: HashSet<&[u8]> = parts.iter().map(|part| part.member.image.stem()).collect();
    let mut shared = Vec::from_iter(parts.raw[1..].iter().map(|part| &*part.member.image));
    shared.retain(|part| !world.lookups.is_described(part));
    let others = files
        .iter()
        .filter(|file| !stems.contains(file.image.stem()));
    let siblings = others
        .filter_map(|&file| Some((file, *shared.iter().find(|part| file.image.needs(part))?)));
    let siblings = Vec::from_iter(siblings);
    if siblings.is_empty() {
        return None;
    }

    let candidates = siblings.iter().map(|&(file, _)| file).chain([user]);
    let names = candidates.flat_map(|file| [file.image.name(), file_name(&file.path)]);
    let mut opened = world.lookups.of_libraries(&[], &names.collect());
    opened.retain(|lookup| lookup.evidence == Evidence::Script);
    files.retain(|file| file.image.is_python_module());
    let is_for_python = |file: &Member| {
        let names = [file.image.name(), file_name(&file.path)];
        file.image.is_python_module()
            || opened
                .iter()
                .any(|lookup| names.contains(&&lookup.name[..]))
            || files.iter().any(|module| module.image.needs(&file.image))
    };
    let (other, part) = siblings
        .into_iter()
        .find(|(other, _)| is_for_python(other))?;
    is_for_python(user).then(|| FuseRefusal::Sibling {
        other: show(&other.label),
        part: show(part.name()),
    })
}
