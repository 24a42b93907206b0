//! Putting the plan for some of a set's members back among the others.

use foldhash::HashSet;
use oxc_index::IndexVec;

use super::{FilePlan, Plan};
use crate::edit::FileId;
use crate::text::{Text, show};
use crate::world::Set;

impl Plan {
    pub fn unchanged(set: &Set) -> Self {
        let mut plan = Self::default();
        for member in &set.members {
            let file = plan.files.push(FilePlan::unchanged(member.clone()));
            plan.members.insert(member.image.file.inode(), file);
        }
        plan
    }

    /// Drops what it says of these members and adds beside them, for another plan to take over.
    pub fn forget(&mut self, members: &[FileId]) {
        let labels = members.iter().map(|&id| show(&self.files[id].member.label));
        let labels: HashSet<Text> = labels.collect();
        for remarks in [&mut self.warnings, &mut self.notes] {
            remarks.retain(|remark| {
                remark
                    .file
                    .as_ref()
                    .is_none_or(|file| !labels.contains(file))
            });
        }
        self.kept.retain(|kept| !labels.contains(&kept.file));
        self.files
            .retain(|file| file.beside.is_none_or(|member| !members.contains(&member)));
    }

    /// Takes in the plan of a subset. Returns what each of its files is called here.
    pub fn absorb(&mut self, part: Self) -> IndexVec<FileId, FileId> {
        let mut ids: IndexVec<FileId, FileId> = IndexVec::new();
        let mut next_copy = self.files.next_idx();
        for file in &part.files {
            if file.beside.is_some() {
                ids.push(next_copy);
                next_copy += 1;
            } else {
                ids.push(self.members[&file.member.image.file.inode()]);
            }
        }
        for (mut file, &id) in part.files.into_iter().zip(&ids) {
            file.beside = file.beside.map(|other| ids[other]);
            file.twin_of = file.twin_of.map(|other| ids[other]);
            file.home = None;
            match self.files.get_mut(id) {
                Some(unedited) => *unedited = file,
                None => _ = self.files.push(file),
            }
        }
        for mut separation in part.separations {
            for place in separation.sides.iter_mut().flatten() {
                place.file = ids[place.file];
            }
            self.separations.push(separation);
        }
        self.tags.extend(part.tags);
        self.leftovers.extend(part.leftovers);
        self.kept.extend(part.kept);
        self.notes.extend(part.notes);
        self.warnings.extend(part.warnings);
        ids
    }
}
