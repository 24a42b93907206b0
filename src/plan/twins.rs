//! Twins: members that are one library to the loader.
//!
//! Two folders each have a libdep.so, or one has builds for several processors under glibc-hwcaps.
//! A process gets one of them, and which is not known until it runs. So they never meet, and all
//! must come out with the same names.

use foldhash::{HashMap, HashSet};

use super::draft::Draft;
use crate::edit::FileId;
use crate::loader::Via;

/// A build under glibc-hwcaps, and the plain one beside that folder.
struct Variant {
    file: FileId,
    baseline: FileId,
}

/// Sets each file's `twin_of`. A variant is private if its baseline is.
pub(super) fn find(draft: &mut Draft) {
    let mut namesakes: HashMap<_, Vec<FileId>> = HashMap::default();
    let pathless = names_needed_with_no_path(draft);
    for file in draft.ids() {
        let image = draft.image(file);
        let private = draft.file(file).private;
        // A file that nothing needs is opened by its path, whatever else has its SONAME.
        let mut twin = None;
        if let Some(soname) = &image.linkage.soname
            && (draft.world.is_needed(image) || pathless.contains(&soname[..]))
        {
            let earlier = namesakes
                .entry((image.machine.name, soname, private))
                .or_default();
            twin = earlier
                .iter()
                .copied()
                .find(|&other| !private || will_share_a_soname(draft, file, other));
            earlier.extend(twin.is_none().then_some(file));
        }
        draft.plan.files[file].twin_of = twin;
    }
    for Variant { file, baseline } in variants(draft) {
        draft.plan.files[file].twin_of = Some(draft.plan.library(baseline));
        draft.plan.files[file].private = draft.file(baseline).private;
    }
}

/// LD_LIBRARY_PATH may lead to any file of such a name, as it chooses between cpu/ and gpu/.
fn names_needed_with_no_path<'a>(draft: &Draft<'a>) -> HashSet<&'a [u8]> {
    let mut names = HashSet::default();
    for dependency in draft.ids().flat_map(|file| draft.dependencies(file)) {
        let via = dependency.found.as_ref().map(|found| &found.via);
        if matches!(via, Some(Via::Input | Via::LibraryPath)) {
            names.insert(&dependency.name[..]);
        }
    }
    names
}

/// Private libraries get different SONAMEs, unless they are one build in one distribution.
fn will_share_a_soname(draft: &Draft, one: FileId, other: FileId) -> bool {
    draft.file(one).member.distribution == draft.file(other).member.distribution
        && draft.image(one).is_same_build(draft.image(other))
}

fn variants(draft: &Draft) -> Vec<Variant> {
    let mut by_place = HashMap::default();
    for (file, member) in draft.set.members.iter_enumerated() {
        by_place
            .entry((member.path.parent(), member.image.name()))
            .or_insert(file);
    }
    let mut variants = Vec::new();
    for (file, member) in draft.set.members.iter_enumerated() {
        if let Some(folder) = member.path.ancestors().nth(2)
            && folder.ends_with("glibc-hwcaps")
            && let Some(&baseline) = by_place.get(&(folder.parent(), member.image.name()))
        {
            variants.push(Variant { file, baseline });
        }
    }
    variants
}
