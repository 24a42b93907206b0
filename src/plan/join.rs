//! Putting the plan for some of a set's members back among the others.

use oxc_index::IndexVec;

use super::{FilePlan, Plan};
use crate::edit::FileId;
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
        self.kept.extend(part.kept);
        self.notes.extend(part.notes);
        self.warnings.extend(part.warnings);
        ids
    }
}
