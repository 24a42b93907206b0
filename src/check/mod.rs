//! What is wrong in a process, and which cure ends it.
//!
//! Each scenario is played through the model of the loader, and a few judges look at the
//! result. Of a command that failed, its symptoms are judged too. The findings are merged, ranked and grouped by cause, and each then gets its cures.

mod absent;
mod allocators;
mod baseline;
mod blamed;
mod builds;
mod capture;
mod checker;
mod cure;
mod deep;
mod exports;
mod files;
mod finding;
mod gravity;
mod imposed;
mod nearest;
mod optional;
mod order;
mod overwritten;
mod platform;
mod plugins;
mod prescribe;
mod problem;
mod python;
mod rank;
mod recorded;
mod refusals;
mod registry;
mod relink;
mod replay;
mod runtime;
mod searched;
mod selection;
mod sides;
mod sought;
mod static_tls;
mod stock;
mod string_abi;
mod symptoms;
mod unresolved;

pub use baseline::Baseline;
pub use blamed::crashed_in;
pub use checker::Checker;
pub use cure::{Change, Cure, CureIdentity, Isolate, Relink, Selection, Setting, Verb};
pub use exports::forbidden_exports;
pub use files::{File, Files};
pub use finding::{Detail, Difference, Finding, Kind, Misdirection, Nearest, Severity, When};
pub use gravity::Confidence;
pub use order::{Roots, reversed, supposing};
pub use platform::untrue_tags;
pub use problem::{Note, Problem};
pub use recorded::{Recorded, gap_notes};

use std::cmp::Reverse;

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::error::Result;
use crate::text::{Text, show};
use crate::world::Scenario;
use replay::Replay;

impl Checker<'_> {
    /// The findings of all the load orders with their cures, each once, the gravest first. `others` need no load
    /// order, and are ranked with them.
    pub fn findings(&self, orders: &[Scenario], others: Vec<Finding>) -> Result<Vec<Finding>> {
        let mut found = self.examine_all(orders)?;
        found.extend(others);
        if let Some(symptoms) = &self.symptoms {
            found.extend(refusals::find(self, symptoms, &found));
            found.extend(absent::find(self, symptoms));
            found.extend(searched::find(self, symptoms));
            found.extend(plugins::find(symptoms));
            found.extend(imposed::find(self, symptoms));
            found.extend(overwritten::find(self, symptoms));
            found.extend(blamed::find(self, symptoms, &found));
            for finding in &mut found {
                // Every crash has the runtime and the program on its stack.
                let is_implicated = finding.files().any(|file| {
                    !file.image.is_program()
                        && !self.catalogue.is_runtime_library(&file.image)
                        && symptoms.point_at(file)
                });
                finding.is_implicated = is_implicated;
            }
        } else {
            found.retain(|finding| !finding.is_remote());
        }
        let ending = self.symptoms.as_ref().map(|symptoms| symptoms.ending);
        let mut findings = rank::rank(found, ending);
        prescribe::prescribe(self, &mut findings);
        Ok(findings)
    }

    /// All that crosses, however unlikely to do harm, with no cures.
    pub fn suspicions(&self, orders: &[Scenario]) -> Result<Vec<Finding>> {
        Ok(rank::rank(self.examine_all(orders)?, None))
    }

    fn examine_all(&self, orders: &[Scenario]) -> Result<Vec<Finding>> {
        // Orders have most files in common, so the others wait until the longest has read those.
        let Some(longest) = (0..orders.len()).min_by_key(|&it| Reverse(orders[it].opens.len()))
        else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        let mut examine_others = || {
            let others = orders[..longest].par_iter().chain(&orders[longest + 1..]);
            found = others.map(|order| self.examine(order, || {})).collect();
        };
        let own = rayon::scope(|scope| {
            self.examine(&orders[longest], || scope.spawn(move |_| examine_others()))
        })?;
        found.insert(longest, Ok(own));
        let found: Vec<Vec<Finding>> = found.into_iter().collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Calls `on_read` once the files' references and origins are known.
    fn examine(&self, order: &Scenario, on_read: impl FnOnce()) -> Result<Vec<Finding>> {
        let pinned = replay::pinned_loader(self.loader, order)?;
        let replay = Replay::of(self, order, pinned.as_ref().unwrap_or(self.loader))?;
        let crossings = replay.crossings();
        let groups = capture::group(&replay, &crossings);
        on_read();
        let mut findings = capture::find(&replay, &groups);
        findings.extend(runtime::find(&replay, &crossings));
        findings.extend(allocators::find(&replay));
        findings.extend(deep::find(&replay));
        findings.extend(builds::find(&replay));
        findings.extend(registry::find(&replay));
        findings.extend(unresolved::find(&replay));
        findings.extend(python::find(&replay));
        Ok(findings)
    }

    /// Every distinct binding of a load order, as requester, provider and symbol.
    pub fn bindings(&self, order: &Scenario) -> Result<Vec<[Text; 3]>> {
        let replay = Replay::new(self, order, order.play(self.loader)?);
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
}
