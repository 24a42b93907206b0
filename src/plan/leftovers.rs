//! `make install` is run again into a folder that was edited in place, and so is the edit.
//!
//! The installer overwrites libuser.so, but knows nothing of the libdep-TAG.so that the first edit left
//! beside it. That file stands where the new one is to go, and may be replaced.

use foldhash::HashMap;

use super::FilePlan;
use super::draft::Draft;
use crate::elf::{Image, Inode};
use crate::world::Setting;

/// The earlier outputs whose names the plan gives to other files. There are none while one of them has a
/// user that stays, which the new file might not serve.
pub(super) fn find(draft: &Draft) -> Vec<Inode> {
    let mut by_new_name = HashMap::default();
    for file in &draft.plan.files {
        if let Some(name) = file.new_name() {
            by_new_name.insert((file.member.folders.first(), name), file);
        }
    }
    let (mut leftovers, mut others) = (Vec::new(), Vec::new());
    for (member, plan) in draft.set.members.iter().zip(&draft.plan.files) {
        let successor = by_new_name.get(&(member.folders.first(), member.image.name()));
        // One that a manifest still lists belongs to its package.
        let is_stray = member.setting == Setting::Folder
            && !member.is_brought_in
            && member.distribution.is_none();
        if successor.is_some_and(|new| is_earlier_output(draft, &member.image, new))
            && is_stray
            && plan.new_name().is_none()
        {
            leftovers.push(&member.image);
        } else {
            others.push(member);
        }
    }
    others.extend(&draft.set.bystanders);
    let has_user = |old: &Image| others.iter().any(|other| other.image.needs(old));
    if leftovers.iter().any(|old| has_user(old)) {
        return Vec::new();
    }
    leftovers.iter().map(|old| old.file.inode()).collect()
}

/// `set-soname` alone leaves no record, but keeps the build ID.
fn is_earlier_output(draft: &Draft, old: &Image, new: &FilePlan) -> bool {
    draft.request.has_made(old)
        || new.private && draft.is_made_by_this_edit(old)
        || old.is_same_build(&new.member.image)
}
