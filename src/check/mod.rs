//! Findings from bindings: what would go wrong if these files met in one process.

mod builds;
mod capture;
mod cure;
mod finding;
mod nearest;
mod python;
mod run;
mod scene;
mod unresolved;

pub use finding::{Finding, Kind, Severity};
pub use python::is_module;
pub use scene::{Root, Scene};

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use oxc_index::IndexVec;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::elf::{Image, Inode, SymbolId};
use crate::error::Result;
use crate::loader::{Binding, Loader};
use crate::origin::{self, Catalogue, Class, OriginId};
use crate::text::{Text, show};
use run::Run;

type Classes = IndexVec<SymbolId, Option<Class>>;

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
    classes: Mutex<HashMap<Inode, Arc<Classes>>>,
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

    /// The findings of all the scenes, each once, the gravest first.
    pub fn findings(&'a self, scenes: &[Scene]) -> Result<Vec<Finding>> {
        let examine = |scene| {
            let run = Run::of(self, scene)?;
            let found = [
                capture::find(&run),
                builds::find(&run),
                unresolved::find(&run),
                python::find(&run),
            ];
            Ok(found.into_iter().flatten().collect::<Vec<_>>())
        };
        let found: Vec<Vec<Finding>> = scenes.par_iter().map(examine).collect::<Result<_>>()?;
        let mut merged: IndexMap<_, Finding> = IndexMap::new();
        for (scene, findings) in scenes.iter().zip(found) {
            for mut finding in findings {
                let known = merged
                    .entry(finding.key())
                    .or_insert_with(|| finding.clone());
                known
                    .when
                    .extend(scene.when.clone().filter(|when| !known.when.contains(when)));
                known.names.append(&mut finding.names);
            }
        }
        let mut findings: Vec<Finding> = merged.into_values().collect();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.when.len() >= 4)
        {
            finding.when = vec!["they are opened in any order and scope".into()];
        }
        findings.sort_by_key(|finding| {
            (
                finding.severity,
                finding.data == 0,
                finding.kind,
                std::cmp::Reverse(finding.count),
            )
        });
        Ok(findings)
    }

    /// Every distinct (requester, provider, symbol) of a scene.
    pub fn bindings(&'a self, scene: &Scene) -> Result<Vec<[Text; 3]>> {
        let run = Run::of(self, scene)?;
        // Spelled as the loader's own trace spells it.
        let path = |id| {
            if self.bundle_of(run.path(id)).is_some() {
                run.label(id)
            } else {
                show(run.path(id))
            }
        };
        let line = |binding: &Binding| {
            let name = run
                .image(binding.requester)
                .symbol(binding.reference.symbol)
                .name;
            Some([
                path(binding.requester),
                path(binding.provider?.object),
                name.into(),
            ])
        };
        Ok(run
            .bindings
            .iter()
            .filter_map(line)
            .collect::<indexmap::IndexSet<_>>()
            .into_iter()
            .collect())
    }

    fn bundle_of(&self, path: &Path) -> Option<usize> {
        let path = (!self.bundles.is_empty()).then(|| crate::paths::resolve_folder(path))?;
        self.bundles
            .iter()
            .position(|bundle| path.starts_with(&bundle.root))
    }

    fn label(&self, path: &Path) -> Text {
        let Some(bundle) = self.bundle_of(path).map(|index| &self.bundles[index]) else {
            return show(&path.components().collect::<PathBuf>());
        };
        show(&bundle.path.join(crate::paths::relative(
            &bundle.root,
            &crate::paths::resolve_folder(path),
        )))
    }

    /// The origin of a definition, by every kind of evidence.
    fn origin(&self, image: &Image, symbol: SymbolId) -> Option<OriginId> {
        let by_placement = || {
            let cache = || self.classes.lock();
            // Not under the lock: classifying runs on the pool, whose threads may come here for another scene.
            let known = cache().get(&image.file.inode()).cloned();
            let classes =
                known.unwrap_or_else(|| Arc::new(origin::classify(self.catalogue, image)));
            cache().entry(image.file.inode()).or_insert(classes)[symbol]
        };
        self.catalogue
            .marks()
            .classify(&image.symbol(symbol))
            .or_else(by_placement)
            .map(|class| class.origin)
    }
}
