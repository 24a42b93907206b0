//! Findings from bindings: what would go wrong if these files met in one process.

mod builds;
mod capture;
mod cure;
mod finding;
mod python;
mod unresolved;

pub use finding::{Finding, Kind, Severity};
pub use python::is_module;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::elf::{FileId, Image};
use crate::error::Result;
use crate::loader::{Binding, Loader, Mode, ObjectId, Process};
use crate::origin::{self, Catalogue, Class, OriginId};
use crate::text::{Text, file_name, show};

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub image: Arc<Image>,
    /// It is known to be opened with RTLD_LOCAL, as a Python module of a package is.
    pub is_local: bool,
}

/// A program's start-up, if there is a program, and then calls of dlopen.
#[derive(Clone, Default)]
pub struct Scene {
    pub program: Option<Root>,
    pub opens: Vec<(Root, Mode)>,
    /// What sets it apart from the other scenes of a check.
    pub when: Option<String>,
}

/// A folder or an archive among the inputs.
pub struct Bundle {
    /// Where its files lie.
    pub root: PathBuf,
    /// As it was typed.
    pub path: PathBuf,
}

pub struct Checker<'a> {
    pub loader: &'a Loader,
    pub catalogue: &'a Catalogue,
    pub bundles: Vec<Bundle>,
    /// The ELF files in the bundles.
    pub shipped: Vec<Arc<Image>>,
    pub preloads: Vec<Vec<u8>>,
    /// Flags that a suggested command needs in order to see the same files.
    pub flags: String,
    classes: Mutex<HashMap<FileId, Arc<Vec<Option<Class>>>>>,
}

/// A scene, loaded.
struct Stage<'a> {
    checker: &'a Checker<'a>,
    process: Process<'a>,
    bindings: Vec<Binding>,
    /// What each object needs, itself first.
    closures: Vec<Vec<ObjectId>>,
    is_runtime: Vec<bool>,
}

impl Root {
    pub fn opened(&self, mode: Mode) -> (Self, Mode) {
        (self.clone(), if self.is_local { Mode::Local } else { mode })
    }
}

impl Scene {
    /// Scenes that between them put each library before each other one, under RTLD_LOCAL and RTLD_GLOBAL.
    /// RTLD_DEEPBIND shows nothing that RTLD_LOCAL does not.
    pub fn in_any_order(program: Option<&Root>, libraries: &[Root]) -> Vec<Self> {
        let scene = |order: Vec<&Root>, mode, when| Self {
            program: program.cloned(),
            opens: order.into_iter().map(|root| root.opened(mode)).collect(),
            when,
        };
        if libraries.len() < 2 {
            return vec![scene(libraries.iter().collect(), Mode::Local, None)];
        }
        let mut scenes = Vec::new();
        let modes = [(Mode::Global, "RTLD_GLOBAL"), (Mode::Local, "RTLD_LOCAL")];
        for (mode, flag) in modes.into_iter().skip(libraries.iter().all(|root| root.is_local).into()) {
            for order in [libraries.iter().collect::<Vec<_>>(), libraries.iter().rev().collect()] {
                let when = format!("{} is opened first, with {flag}", show(file_name(&order[0].path)));
                scenes.push(scene(order, mode, Some(when)));
            }
        }
        scenes
    }
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader, catalogue: &'a Catalogue) -> Self {
        Self {
            loader,
            catalogue,
            bundles: Vec::new(),
            shipped: Vec::new(),
            preloads: Vec::new(),
            flags: String::new(),
            classes: Mutex::default(),
        }
    }

    fn stage(&'a self, scene: &Scene) -> Result<Stage<'a>> {
        let mut process = Process::new(self.loader, &[]);
        if let Some(Root { path, image, .. }) = &scene.program {
            process.start(path, image, &self.preloads)?;
        }
        for (Root { path, image, .. }, mode) in &scene.opens {
            process.open(path, image, *mode)?;
        }
        let ids = 0..process.objects.len();
        Ok(Stage {
            checker: self,
            bindings: process.bindings(),
            closures: ids.clone().map(|id| process.closure(id)).collect(),
            is_runtime: ids.map(|id| self.catalogue.is_runtime_library(process.image(id))).collect(),
            process,
        })
    }

    /// The findings of all the scenes, each once, the gravest first.
    pub fn findings(&'a self, scenes: &[Scene]) -> Result<Vec<Finding>> {
        let examine = |scene| {
            let stage = self.stage(scene)?;
            let found = [capture::find(&stage), builds::find(&stage), unresolved::find(&stage), python::find(&stage)];
            Ok(found.into_iter().flatten().collect::<Vec<_>>())
        };
        let found: Vec<Vec<Finding>> = scenes.par_iter().map(examine).collect::<Result<_>>()?;
        let mut merged: IndexMap<_, Finding> = IndexMap::new();
        for (scene, findings) in scenes.iter().zip(found) {
            for mut finding in findings {
                let known = merged.entry(finding.key()).or_insert_with(|| finding.clone());
                known.when.extend(scene.when.clone().filter(|when| !known.when.contains(when)));
                known.names.append(&mut finding.names);
            }
        }
        let mut findings: Vec<Finding> = merged.into_values().collect();
        for finding in findings.iter_mut().filter(|finding| finding.when.len() >= 4) {
            finding.when = vec!["they are opened in any order and scope".into()];
        }
        findings.sort_by_key(|finding| {
            (finding.severity, finding.data == 0, finding.kind, std::cmp::Reverse(finding.count))
        });
        Ok(findings)
    }

    /// Every distinct (requester, provider, symbol) of a scene.
    pub fn bindings(&'a self, scene: &Scene) -> Result<Vec<[Text; 3]>> {
        let stage = self.stage(scene)?;
        // Spelled as the loader's own trace spells it.
        let path = |id| if self.bundle_of(stage.path(id)).is_some() { stage.label(id) } else { show(stage.path(id)) };
        let line = |binding: &Binding| {
            let name = stage.image(binding.requester).symbol(binding.reference.symbol).name;
            Some([path(binding.requester), path(binding.provider?.object), name.into()])
        };
        Ok(stage.bindings.iter().filter_map(line).collect::<indexmap::IndexSet<_>>().into_iter().collect())
    }

    fn bundle_of(&self, path: &Path) -> Option<usize> {
        let path = (!self.bundles.is_empty()).then(|| crate::paths::resolve_folder(path))?;
        self.bundles.iter().position(|bundle| path.starts_with(&bundle.root))
    }

    fn label(&self, path: &Path) -> Text {
        let Some(bundle) = self.bundle_of(path).map(|index| &self.bundles[index]) else {
            return show(&path.components().collect::<PathBuf>());
        };
        show(&bundle.path.join(crate::paths::relative(&bundle.root, &crate::paths::resolve_folder(path))))
    }

    /// The origin of a definition, by every kind of evidence.
    fn origin(&self, image: &Image, symbol: usize) -> Option<OriginId> {
        let by_placement = || {
            let cache = || self.classes.lock().unwrap_or_else(PoisonError::into_inner);
            // Not under the lock: classifying runs on the pool, whose threads may come here for another scene.
            let known = cache().get(&image.file.id()).cloned();
            let classes = known.unwrap_or_else(|| Arc::new(origin::classify(self.catalogue, image)));
            cache().entry(image.file.id()).or_insert(classes)[symbol]
        };
        self.catalogue.marks().classify(&image.symbol(symbol)).or_else(by_placement).map(|class| class.origin)
    }
}

impl Stage<'_> {
    fn image(&self, id: ObjectId) -> &Image {
        self.process.image(id)
    }

    fn path(&self, id: ObjectId) -> &Path {
        &self.process.objects[id].path
    }

    fn label(&self, id: ObjectId) -> Text {
        self.checker.label(self.path(id))
    }

    /// The file's name, or its path if another object has that name too.
    fn name(&self, id: ObjectId) -> Text {
        let name = file_name(self.path(id));
        let is_shared = (0..self.closures.len()).any(|other| other != id && file_name(self.path(other)) == name);
        if is_shared { self.label(id) } else { show(name) }
    }

    fn load_of(&self, id: ObjectId) -> usize {
        self.process.objects[id].load
    }

    /// Whether one of the two needs the other, directly or not.
    fn are_linked(&self, a: ObjectId, b: ObjectId) -> bool {
        self.closures[a].contains(&b) || self.closures[b].contains(&a)
    }

    /// Whether they were built to live together: they load together, or ship together.
    fn are_kin(&self, a: ObjectId, b: ObjectId) -> bool {
        let bundle = |id| self.checker.bundle_of(self.path(id));
        self.process.loads.iter().any(|load| load.list.contains(&a) && load.list.contains(&b))
            || bundle(a).is_some() && bundle(a) == bundle(b)
    }
}
