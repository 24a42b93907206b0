//! What is wrong in a process, and which cure ends it.
//!
//! Each load order is replayed through the model of the loader, and a few judges look at the
//! result. Their findings are merged, ranked and grouped by cause, and each then gets its cures.

mod baseline;
mod builds;
mod capture;
mod crossing;
mod ctypes;
mod cure;
mod exports;
mod files;
mod finding;
mod named;
mod nearest;
mod optional;
mod order;
mod problem;
mod python;
mod rank;
mod recorded;
mod registry;
mod relatives;
mod replay;
mod runtime;
mod selection;
mod sides;
mod unresolved;

pub use baseline::Baseline;
pub use crossing::Route;
pub use cure::{Cure, Isolate, Verb};
pub use exports::forbidden_exports;
pub use files::{File, Files};
pub use finding::{Attribution, Confidence, Detail, Finding, Kind, Misdirection, Severity, When};
pub use nearest::{Difference, Nearest};
pub use order::{Basis, LoadOrder, Open, Root, Roots};
pub use problem::{Note, Problem};
pub use recorded::Recorded;
pub use selection::Selection;

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use oxc_index::IndexVec;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::elf::{Image, Inode, SymbolId};
use crate::error::Result;
use crate::loader::Loader;
use crate::origin::{self, Catalogue, Class, OriginId};
use crate::record::Ending;
use crate::text::{Text, show};
use replay::Replay;

type Classes = IndexVec<SymbolId, Option<Class>>;

pub struct Checker<'a> {
    pub loader: &'a Loader,
    pub catalogue: &'a Catalogue,
    pub files: Files<'a>,
    /// How the command ended, if the load orders come from its trace.
    pub ending: Option<Ending>,
    classes: Mutex<HashMap<Inode, Arc<Classes>>>,
    held_names: named::HeldNames,
    words_in_code: ctypes::WordsInCode,
}

impl<'a> Checker<'a> {
    pub fn new(loader: &'a Loader, catalogue: &'a Catalogue, files: Files<'a>) -> Self {
        Self {
            loader,
            catalogue,
            files,
            ending: None,
            classes: Mutex::default(),
            held_names: named::HeldNames::default(),
            words_in_code: ctypes::WordsInCode::default(),
        }
    }

    /// The findings of all the load orders with their cures, each once, the gravest first.
    pub fn findings(&self, orders: &[LoadOrder]) -> Result<Vec<Finding>> {
        self.findings_with(orders, Vec::new())
    }

    /// The same, ranked together with some that need no load order.
    pub fn findings_with(
        &self,
        orders: &[LoadOrder],
        others: Vec<Finding>,
    ) -> Result<Vec<Finding>> {
        let mut found = self.examine_all(orders)?;
        found.extend(others);
        found.retain(|finding| self.has_command_failed() || !finding.is_remote());
        let mut findings = rank::rank(found, self.ending);
        cure::prescribe(self, &mut findings);
        Ok(findings)
    }

    /// All that crosses, however unlikely to do harm, with no cures.
    pub fn suspicions(&self, orders: &[LoadOrder]) -> Result<Vec<Finding>> {
        Ok(rank::rank(self.examine_all(orders)?, self.ending))
    }

    fn examine_all(&self, orders: &[LoadOrder]) -> Result<Vec<Finding>> {
        let found = orders.par_iter().map(|order| self.examine(order));
        let found: Vec<Vec<Finding>> = found.collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    fn examine(&self, order: &LoadOrder) -> Result<Vec<Finding>> {
        let pinned = replay::pinned_loader(self.loader, order)?;
        let replay = Replay::of(self, order, pinned.as_ref().unwrap_or(self.loader))?;
        let crossings = crossing::find(&replay);
        let mut findings = capture::find(&replay, &crossings);
        findings.extend(runtime::find(&replay, &crossings));
        findings.extend(builds::find(&replay));
        findings.extend(registry::find(&replay));
        findings.extend(unresolved::find(&replay));
        findings.extend(python::find(&replay));
        Ok(findings)
    }

    /// Every distinct binding of a load order, as requester, provider and symbol.
    pub fn bindings(&self, order: &LoadOrder) -> Result<Vec<[Text; 3]>> {
        let replay = Replay::without_named(self, order)?;
        let mut lines = IndexSet::new();
        for binding in &replay.bindings {
            let Some(provider) = binding.provider else {
                continue;
            };
            let image = replay.image(binding.requester);
            lines.insert([
                replay.path_in_trace(binding.requester),
                replay.path_in_trace(provider.object),
                show(image.symbol(binding.reference.symbol).name),
            ]);
        }
        Ok(lines.into_iter().collect())
    }

    /// The catalogued origin of a definition, by every kind of evidence.
    fn origin(&self, image: &Image, symbol: SymbolId) -> Option<OriginId> {
        let by_name = self.catalogue.marks().classify(&image.symbol(symbol));
        let class = by_name.or_else(|| self.classes(image)[symbol]);
        class.map(|class| class.origin)
    }

    fn classes(&self, image: &Image) -> Arc<Classes> {
        let inode = image.file.inode();
        if let Some(known) = self.classes.lock().get(&inode) {
            return Arc::clone(known);
        }
        // Not under the lock: classifying runs on the pool, whose threads may come here too.
        let classes = Arc::new(origin::classify(self.catalogue, image));
        self.classes.lock().insert(inode, Arc::clone(&classes));
        classes
    }

    fn has_command_failed(&self) -> bool {
        self.ending.is_some_and(|ending| !ending.is_success())
    }
}
