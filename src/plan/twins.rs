//! Twins: members that are one library to the loader.
//!
//! Two folders each have a libdep.so, or one has builds for several processors under glibc-hwcaps.
//! A process gets one of them, and which is not known until it runs. So they never meet, and all
//! must come out with the same names.

use foldhash::HashMap;

use super::draft::Draft;
use crate::edit::FileId;

/// A build under glibc-hwcaps, and the plain one beside that folder.
struct Variant {
    file: FileId,
    baseline: FileId,
}

/// Sets each file's `twin_of`. A variant is private if its baseline is.
pub(super) fn find(draft: &mut Draft) {
    let mut namesakes: HashMap<_, Vec<FileId>> = HashMap::default();
    for file in draft.ids() {
        let image = draft.image(file);
        let private = draft.file(file).private;
        // A file that nothing needs is opened by its path, whatever else has its SONAME.
        let mut twin = None;
        if let Some(soname) = &image.linkage.soname
            && draft.survey.is_needed(image)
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
