//! What a file reaches by a path from its own place, and not through the loader's search.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::claim::Claim;
use super::differences::{Change, Difference, Party, Weight};
use crate::elf::strings;
use crate::paths;
use crate::plan::FilePlan;
use crate::text::{file_name, path_of, show};
use crate::world::{Member, Setting};

pub(super) fn compare(claim: Claim) -> Vec<Difference> {
    let files = claim.plan.files.raw.par_iter();
    files
        .flat_map_iter(|file| {
            lost_files(claim, file)
                .into_iter()
                .chain(unedited_build(claim, file))
                .chain(lost_namesake(claim, file))
        })
        .collect()
}

/// The loads are for any processor, so they pass over `glibc-hwcaps/x86-64-v3/libdep.so`. Most processors do not.
fn unedited_build(claim: Claim, file: &FilePlan) -> Option<Difference> {
    let Member {
        image,
        folders,
        label,
        ..
    } = &file.member;
    if !file.edits.touches_symbols()
        || file.new_name().is_some()
        || file.is_linked_in
        || image.is_program()
    {
        return None;
    }
    let name = path_of(file_name(path_of(image.name())));
    let mut ways = image
        .machine
        .hwcaps
        .iter()
        .map(|(level, _)| Path::new("glibc-hwcaps").join(level).join(name));
    let way = ways.find(|way| {
        let build = claim.planned.binary_at(&folders[0].join(way));
        build.is_some_and(|it| claim.plan.file_of(&it.image, None).is_none())
    })?;
    let change = Change::LeavesBuild { way: show(&way) };
    Some(Difference::new(
        show(label),
        Party::Member,
        Weight::Refusal,
        change,
    ))
}

/// A library may add ".conf" to its own path.
fn lost_namesake(claim: Claim, file: &FilePlan) -> Option<Difference> {
    let Member {
        image, path, label, ..
    } = &file.member;
    if file.new_name().is_none()
        || !image.can_learn_its_path()
        || claim.world.lookups.is_described(image)
    {
        return None;
    }
    let siblings = paths::children(paths::folder(path));
    let sibling = siblings.iter().find(|sibling| {
        let mut endings = file
            .member
            .names()
            .into_iter()
            .filter_map(|name| file_name(sibling).strip_prefix(name));
        endings.any(|ending| {
            matches!(ending, [b'.', first, ..] if first.is_ascii_alphabetic())
                && strings::holds(image, &[ending, b"\0"].concat())
        })
    })?;
    let change = Change::LosesNamesake {
        name: show(file_name(sibling)),
    };
    Some(Difference::new(
        show(label),
        Party::Member,
        Weight::Refusal,
        change,
    ))
}

fn lost_files(claim: Claim, file: &FilePlan) -> Option<Difference> {
    let member = &file.member;
    let today = claim.world.loader;
    let from = today.real_folder(paths::folder(&member.path));
    let to = &member.folders[0];
    if member.folders.contains(&claim.planned.moved(from.clone()))
        || member.image.is_program() && !member.image.opens_libraries()
        || file.edits.stub.is_some()
    {
        return None;
    }
    let is_lost = |way: &PathBuf| {
        let was_in = today.real_folder(paths::folder(&from.join(way)));
        let is_in = claim.planned.real_folder(paths::folder(&to.join(way)));
        claim.planned.moved(was_in) != is_in && claim.planned.binary_at(&to.join(way)).is_none()
    };
    let (weight, ways) = if may_return(claim, file, &from) {
        (
            Weight::Warning,
            claim.world.likely_paths_from(&member.image, &from),
        )
    } else {
        (
            Weight::Refusal,
            claim.world.paths_from(&member.image, &from),
        )
    };
    let mut ways = ways.into_iter().chain(ways_of_users(claim, file, &from));
    let way = ways.find(is_lost)?;
    let change = Change::LosesFile {
        way: show(&way),
        folder: show(&paths::for_display(&from)),
        is_linked_in: file.is_linked_in,
    };

    Some(Difference::new(
        show(&member.label),
        Party::Member,
        weight,
        change,
    ))
}

/// A user may ask `dladdr` where a function of the library lies, and go on from there.
fn ways_of_users(claim: Claim, library: &FilePlan, from: &Path) -> Vec<PathBuf> {
    let mut ways = Vec::new();
    let has_own_files = library.private && !claim.world.lookups.is_described(&library.member.image);
    let files = claim.plan.files.iter().filter(|_| has_own_files);
    for Member { image, path, .. } in files.map(|file| &file.member) {
        if image.needs(&library.member.image) {
            let own = claim.world.loader.real_folder(paths::folder(path));
            let found = claim.world.likely_paths_from(image, from).into_iter();
            // From /usr/lib, "../share/acme" would lead to the system's own acme.
            ways.extend(found.filter(|way| !way.starts_with("..") && !own.join(way).exists()));
        }
    }
    ways
}

/// The copy of a named file may yet be installed where that was, and so may a part of one from the
/// same folder. A private copy never is.
fn may_return(claim: Claim, file: &FilePlan, from: &Path) -> bool {
    let whole = claim.plan.holder_of(&file.member.image).unwrap_or(file);
    let home = claim
        .world
        .loader
        .real_folder(paths::folder(&whole.member.path));
    whole.member.setting == Setting::Loose
        && !whole.private
        && whole.beside.is_none()
        && home == from
}
