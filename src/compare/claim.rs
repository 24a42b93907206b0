//! What is to be proven: a world, and the same world after a plan.

use std::path::PathBuf;

use oxc_index::IndexVec;

use crate::edit::FileId;
use crate::loader::{Binary, Loader};
use crate::paths;
use crate::plan::{Plan, Request};
use crate::text::{file_name, path_of};
use crate::world::{Root, World};

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub request: &'a Request,
    pub world: &'a World<'a>,
    pub plan: &'a Plan,
    /// The files as they will be.
    pub planned: &'a Loader,
    /// `plan.binaries()`, which `planned` holds too.
    pub binaries: &'a IndexVec<FileId, Binary>,
}

impl Claim<'_> {
    /// The path and the file that take a root's place once the plan is written.
    pub(super) fn successor(&self, root: &Root) -> (PathBuf, Binary) {
        let name = path_of(file_name(&root.path));
        match (&root.planned_folder, self.plan.file_of(&root.image, None)) {
            (Some(folder), Some(file)) if !self.plan.files[file].is_linked_in => {
                (folder.join(name), self.binaries[file].clone())
            }
            _ => {
                let folder = self.world.loader.real_folder(paths::folder(&root.path));
                let path = self.planned.moved(folder).join(name);
                (path, Binary::as_it_is(&root.image))
            }
        }
    }
}
