//! A scene, played through the model of the loader.

use std::path::Path;

use oxc_index::IndexVec;

use super::{Checker, Root, Scene};
use crate::elf::Image;
use crate::error::Result;
use crate::loader::{Binding, ObjectId, Process};
use crate::text::{Text, file_name, show};

pub(super) struct Run<'a> {
    pub checker: &'a Checker<'a>,
    pub process: Process<'a>,
    pub bindings: Vec<Binding>,
    /// What each object needs, itself first.
    pub closures: IndexVec<ObjectId, Vec<ObjectId>>,
    pub is_runtime: IndexVec<ObjectId, bool>,
}

impl<'a> Run<'a> {
    pub fn of(checker: &'a Checker<'a>, scene: &Scene) -> Result<Self> {
        let mut process = Process::new(checker.loader);
        if let Some(Root { path, image, .. }) = &scene.program {
            process.start(path, image, &checker.preloads)?;
        }
        for (Root { path, image, .. }, mode) in &scene.opens {
            process.open(path, image, *mode)?;
        }
        let ids = process.objects.indices();
        Ok(Self {
            checker,
            bindings: process.bindings(),
            closures: ids.clone().map(|id| process.closure(id)).collect(),
            is_runtime: ids
                .map(|id| checker.catalogue.is_runtime_library(process.image(id)))
                .collect(),
            process,
        })
    }

    pub fn image(&self, id: ObjectId) -> &Image {
        self.process.image(id)
    }

    pub fn path(&self, id: ObjectId) -> &Path {
        &self.process.objects[id].path
    }

    pub fn label(&self, id: ObjectId) -> Text {
        self.checker.label(self.path(id))
    }

    /// The file's name, or its path if another object has that name too.
    pub fn name(&self, id: ObjectId) -> Text {
        let name = file_name(self.path(id));
        let is_shared = self
            .closures
            .indices()
            .any(|other| other != id && file_name(self.path(other)) == name);
        if is_shared {
            self.label(id)
        } else {
            show(name)
        }
    }

    pub fn load_of(&self, id: ObjectId) -> usize {
        self.process.objects[id].load
    }

    /// Whether one of the two needs the other, directly or not.
    pub fn are_linked(&self, a: ObjectId, b: ObjectId) -> bool {
        self.closures[a].contains(&b) || self.closures[b].contains(&a)
    }

    /// Whether they were built to live together: they load together, or ship together.
    pub fn are_kin(&self, a: ObjectId, b: ObjectId) -> bool {
        let bundle = |id| self.checker.bundle_of(self.path(id));
        self.process
            .loads
            .iter()
            .any(|load| load.list.contains(&a) && load.list.contains(&b))
            || bundle(a).is_some() && bundle(a) == bundle(b)
    }
}
