//! Twins: members that are one library to the loader.
//!
//! Two folders each have a libdep.so, or one has builds for several processors under glibc-hwcaps.
//! A process gets one of them, and which is not known until it runs. So they never meet, and all
//! must come out with the same names.

use foldhash::HashMap;

use super::draft::Draft;
use crate::edit::FileId;
use crate::elf::{Image, Inode, Key};
use crate::loader::Via;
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

/// A member that answers to a name in another's DT_NEEDED.
#[derive(Clone, Copy)]
struct Need {
    user: FileId,
    library: FileId,
    /// No search path of the files leads there, so LD_LIBRARY_PATH must.
    is_pathless: bool,
}

type Needed<'a> = HashMap<&'a [u8], Vec<Need>>;

fn needed_by_name<'a>(draft: &Draft<'a>) -> Needed<'a> {
    let mut needed = Needed::default();
    for user in draft.ids() {
        for dependency in draft.dependencies(user) {
            let file = dependency
                .object
                .and_then(|object| draft.file_at(user, object));
            if let Some(library) = file.filter(|&file| draft.file(file).beside.is_none()) {
                let via = dependency.found.as_ref().map(|found| &found.via);
                let is_pathless = matches!(via, Some(Via::Input | Via::LibraryPath));
                needed.entry(&dependency.name).or_default().push(Need {
                    user,
                    library,
                    is_pathless,
                });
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
    let mut needs = needed.get(image.name())?.iter();
    let found_as = member.path.with_file_name(path_of(image.name()));
    let can_be_found =
        file_name(&member.path) == image.name() || Inode::at(&found_as) == Some(image.file.inode());
    if !can_be_found || draft.world.is_needed(image) {
        return None;
    }
    let can_stand_in = |need: &&Need| {
        let Member {
            image: usual,
            distribution,
            ..
        } = &draft.file(need.library).member;
        let is_lacking = |name| usual.defines(&Key::new(name)) && !image.defines(&Key::new(name));
        // Two files called plugin.so, or two libcore.so with different C APIs, are rather loaded side by side.
        let is_alike = || {
            image.name().starts_with(b"lib")
                && (has_c_api_of(image, usual) || has_c_api_of(usual, image))
        };
        *distribution == member.distribution
            && usual.machine == image.machine
            && !draft
                .image(need.user)
                .imports()
                .any(|it| is_lacking(it.name))
            && (need.is_pathless || is_alike())
    };
    needs.find(can_stand_in).map(|need| need.library)
}

fn has_c_api_of(one: &Image, other: &Image) -> bool {
    let mut functions = other
        .exports()
        .filter(|it| it.is_function() && !it.name.starts_with(b"_"));
    functions.all(|it| one.defines(&Key::new(it.name)))
}
