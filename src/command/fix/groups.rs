//! Cures that edit a file in common become one edit, of all their files.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::check::{Cure, File, Isolate, Verb};
use crate::elf::Inode;
use crate::plan::Edit;

#[derive(Default)]
pub(super) struct Group {
    pub files: Vec<Arc<File>>,
    pub library_path: Vec<PathBuf>,
    cures: Vec<Arc<Cure>>,
}

impl Group {
    /// A search path or a stack is one file's own, so it is set only where the group has no other.
    pub fn edits(&self) -> Vec<Edit> {
        let mut union: Option<Isolate> = None;
        let mut edits = Vec::new();
        for cure in &self.cures {
            match (&**cure, &mut union) {
                (Cure::Isolate(isolate), None) => union = Some(isolate.clone()),
                (Cure::Isolate(isolate), Some(union)) => {
                    union.selection.add(&isolate.selection);
                    if isolate.verb == Verb::Hide {
                        union.verb = Verb::Hide;
                    }
                }
                _ if self.files.len() == 1 => edits.extend(cure.edits()),
                _ => {}
            }
        }
        edits.extend(union.as_ref().map(Isolate::edit));
        edits
    }
}

pub(super) fn of<'a>(cures: impl Iterator<Item = &'a Arc<Cure>>) -> Vec<Group> {
    let mut seen = HashSet::default();
    let cures: Vec<&Arc<Cure>> = cures
        .filter(|cure| seen.insert(Arc::as_ptr(cure)))
        .collect();
    let mut by_file: HashMap<Inode, Vec<&Arc<Cure>>> = HashMap::default();
    for &cure in &cures {
        for file in cure.files() {
            by_file
                .entry(file.image.file.inode())
                .or_default()
                .push(cure);
        }
    }
    seen.clear();
    let mut groups = Vec::new();
    for first in cures {
        let mut group = Group::default();
        let mut pending = vec![first];
        while let Some(cure) = pending.pop() {
            if !seen.insert(Arc::as_ptr(cure)) {
                continue;
            }
            group.cures.push(Arc::clone(cure));
            group.library_path.extend(cure.library_path().cloned());
            for file in cure.files() {
                if let Some(others) = by_file.remove(&file.image.file.inode()) {
                    group.files.push(Arc::clone(file));
                    pending.extend(others);
                }
            }
        }
        if !group.files.is_empty() {
            groups.push(group);
        }
    }
    groups
}
