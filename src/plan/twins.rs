//! Twins: members that are one library to the loader.
//!
//! Two folders each have a libdep.so, or one has builds for several processors under glibc-hwcaps.
//! A process gets one of them, and which is not known until it runs. So they never meet, and all
//! must come out with the same names.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::draft::Draft;
use crate::edit::FileId;
use crate::elf::Inode;
use crate::text::{file_name, path_of};
use crate::world::Member;

/// A build that no load takes, and the one in whose place the loader may: under glibc-hwcaps, or in a gpu/
/// that LD_LIBRARY_PATH chooses.
struct Variant {
    file: FileId,
    baseline: FileId,
}

/// Sets each file's `twin_of`. A variant is private if its baseline is.
pub(super) fn find(draft: &mut Draft) {
    let mut namesakes: HashMap<_, Vec<FileId>> = HashMap::default();
    let needed = needed_by_name(draft);
    for file in draft.ids() {
        let image = draft.image(file);
        let private = draft.file(file).private;
        // A file that nothing needs is opened by its path, whatever else has its SONAME.
        let mut twin = None;
        let has_name = image.linkage.soname.is_some() || needed.contains_key(image.name());
        if has_name && draft.world.is_needed(image) {
            let earlier = namesakes
                .entry((image.machine.name, image.name(), private))
                .or_default();
            twin = earlier
                .iter()
                .copied()
                .find(|&other| !private || will_share_a_soname(draft, file, other));
            earlier.extend(twin.is_none().then_some(file));
        }
        draft.plan.files[file].twin_of = twin;
    }
    for Variant { file, baseline } in variants(draft, &needed) {
        draft.plan.files[file].twin_of = Some(draft.plan.library(baseline));
        draft.plan.files[file].private = draft.file(baseline).private;
    }
}

/// By the name in DT_NEEDED, the members that answer to it.
type Needed<'a> = HashMap<&'a [u8], IndexSet<FileId>>;

fn needed_by_name<'a>(draft: &Draft<'a>) -> Needed<'a> {
    let mut needed = Needed::default();
    for user in draft.ids() {
        for dependency in draft.dependencies(user) {
            let file = dependency
                .object
                .and_then(|object| draft.file_at(user, object));
            if let Some(file) = file.filter(|&file| draft.file(file).beside.is_none()) {
                needed.entry(&dependency.name).or_default().insert(file);
            }
        }
    }
    needed
}

/// Private libraries get different SONAMEs, unless they are one build in one distribution.
fn will_share_a_soname(draft: &Draft, one: FileId, other: FileId) -> bool {
    draft.file(one).member.distribution == draft.file(other).member.distribution
        && draft.image(one).is_same_build(draft.image(other))
}

fn variants(draft: &Draft, needed: &Needed) -> Vec<Variant> {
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
        } else if let Some(baseline) = namesake_in_use(draft, member, needed) {
            variants.push(Variant { file, baseline });
        }
    }
    variants
}

fn namesake_in_use(draft: &Draft, member: &Member, needed: &Needed) -> Option<FileId> {
    let image = &member.image;
    let mut namesakes = needed.get(image.name())?.iter().copied();
    let found_as = member.path.with_file_name(path_of(image.name()));
    let can_be_found =
        file_name(&member.path) == image.name() || Inode::at(&found_as) == Some(image.file.inode());
    // Two files called plugin.so are rather opened by their paths, and both.
    if !can_be_found || !image.name().starts_with(b"lib") || draft.world.is_needed(image) {
        return None;
    }
    namesakes.find(|&other| {
        let other = &draft.file(other).member;
        other.distribution == member.distribution && other.image.machine == image.machine
    })
}
