//! What differs between the loads that are expected and the actual ones? For `check` that is each library alone
//! against all together (`crossings`). For an edit it is today against the plan, of which two rules must hold:
//!
//! 1. Nothing crosses: what the plan separates no longer binds, in any load order or scope.
//! 2. Nothing else changes: each load gets the same files and versions, and what bound together
//!    still does.
//!
//! The proof reads the planned files as the loader would, in their planned places, and compares with
//! today. From the plan it takes the edits and the list of separations, and none of the reasoning.
//!
//! Files are compared load by load (`libraries`), and a library that would be lost suggests its own
//! correction (`routes`). Symbols are compared in two ways. Among members, every reference is held
//! against every definition of its name, which covers all load orders at once (`members`). With
//! files outside the set only the real loads count, since parting from strangers is the point
//! (`outsiders`). `places` follows the paths that no loader searches, and `plugins` and `sharers` the users that no load has.
//! `fused`, `rivals` and `starts` see to the files that `fuse` links in, and `unedited` to those that an edit leaves.

mod breakage;
mod bystanders;
mod cast;
mod claim;
mod comparison;
mod crossings;
mod differences;
mod doubles;
mod fused;
mod libraries;
mod members;
mod need;
mod outsiders;
mod places;
mod plugins;
mod rivals;
mod routes;
mod sharers;
mod starts;
mod unedited;

pub use claim::Claim;
pub use crossings::{Crossing, Precedence, SymbolNames, Together};
pub use differences::{Change, Difference, Fault, Gone, Loss, Party, Sharing, Weight};

use std::mem::discriminant;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::error::Result;
use crate::plan::{Holds, Plan, Request, Route};
use crate::remark::Remark;
use crate::world::Set;
use cast::Cast;
use comparison::Comparison;
use differences::Differences;

/// A plan whose loads have been played, before and after.
pub struct Trial<'a> {
    claim: Claim<'a>,
    /// The world's loads, in its order, and then those of bystanders.
    loads: Vec<Comparison<'a>>,
}

#[derive(Debug, Clone, Default)]
pub struct Proof {
    pub loads: usize,
    /// The changed names that several files have.
    pub names: usize,
    pub differences: Vec<Difference>,
}

#[derive(Clone)]
pub struct Proven {
    pub plan: Plan,
    pub proof: Proof,
}

/// Plans a request for a set, corrects the plan, and proves it.
pub type PlanAndProve<'a> = &'a dyn Fn(&Request, &Set) -> Result<Proven>;

impl<'a> Trial<'a> {
    pub fn new(claim: Claim<'a>) -> Result<Self> {
        let of_members = claim.world.loads.raw.par_iter();
        let mut loads: Vec<Comparison> = of_members
            .map(|load| Comparison::of_member(claim, load))
            .collect::<Result<_>>()?;
        let of_bystanders = bystanders::at_risk(claim).into_par_iter();
        let more = of_bystanders.map(|bystander| Comparison::of_bystander(claim, bystander));
        loads.extend(more.collect::<Result<Vec<_>>>()?);
        Ok(Self { claim, loads })
    }

    /// The corrections that have not been tried yet. A search path that the user sets gets none, nor
    /// does a plain copy, which has the bytes of its input.
    pub fn new_routes(&self, tried: &mut HashSet<Route>) -> Vec<Route> {
        if !self.claim.request.takes_corrections() || self.claim.plan.is_plain_copy() {
            return Vec::new();
        }
        let mut routes: Vec<Route> = self
            .loads
            .iter()
            .flat_map(|load| load.routes.iter().cloned())
            .collect();
        routes.retain(|route| tried.insert(route.clone()));
        routes
    }

    pub fn finish(self) -> Proof {
        let mut differences = Differences::default();
        for load in &self.loads {
            differences.extend(load.differences.iter().cloned());
        }
        let cast = Cast::new(self.claim, &self.loads);
        let comparisons: [fn(&Cast) -> Vec<Difference>; _] = [
            members::compare,
            outsiders::compare,
            fused::compare,
            rivals::compare,
            starts::compare,
            unedited::compare,
        ];
        let found = comparisons
            .par_iter()
            .flat_map_iter(|compare| compare(&cast));
        differences.extend(found.collect::<Vec<_>>());
        differences.extend(places::compare(self.claim));
        differences.extend(plugins::compare(self.claim));
        differences.extend(sharers::compare(self.claim));
        Proof {
            loads: self.loads.len(),
            names: cast.changed_names.len(),
            differences: differences.into_list(),
        }
    }
}

impl Proof {
    /// The corrections that its differences suggest, and that have not been tried yet.
    pub fn new_routes(&self, tried: &mut HashSet<Route>) -> Vec<Route> {
        let routes = self
            .differences
            .iter()
            .filter_map(|difference| difference.route.clone());
        routes.filter(|route| tried.insert(route.clone())).collect()
    }

    /// A later `set-runpath` answers for what it loses itself, but not for a private copy that `hide`
    /// could not reach before it either. And where it loses a library, only the earlier proof has seen the symbols.
    pub fn keep_refusals_of(&mut self, earlier: &Self) {
        let refusals = earlier
            .differences
            .iter()
            .filter(|it| it.weight == Weight::Refusal);
        let refused: HashSet<_> = refusals
            .clone()
            .map(|it| (&it.file, discriminant(&it.change)))
            .collect();
        for difference in &mut self.differences {
            if difference.weight == Weight::Warning
                && refused.contains(&(&difference.file, discriminant(&difference.change)))
            {
                difference.weight = Weight::Refusal;
            }
        }
        if self
            .differences
            .iter()
            .any(|it| it.change.is_of_lost_library())
        {
            let mut all = Differences::default();
            all.extend(self.differences.drain(..));
            all.extend(refusals.filter(|it| !it.names.is_empty()).cloned());
            self.differences = all.into_list();
        }
    }

    /// Adds the names that a better plan would leave as they are. Returns whether any is new.
    pub fn add_holds(&self, holds: &mut Holds) -> bool {
        let known = holds.len();
        for difference in &self.differences {
            if let Some(sharer) = difference.sharer() {
                for name in &difference.names {
                    holds.entry(name.clone()).or_insert_with(|| sharer.clone());
                }
            }
        }
        holds.len() > known
    }

    /// Refuses a plan after which something would no longer load, unless it is forced. All other
    /// differences go into the plan's report.
    pub fn judge(&self, request: &Request, plan: &mut Plan) -> Result<()> {
        for difference in &self.differences {
            let file = &difference.file;
            match difference.weight {
                Weight::Refusal => plan
                    .warnings
                    .push(request.risks.judge(file, difference.clone())?),
                Weight::Warning => plan.warnings.push(Remark::about(file, difference.clone())),
                Weight::Note => plan.notes.push(Remark::about(file, difference.clone())),
            }
        }
        let kept = plan.kept.iter();
        plan.notes
            .extend(kept.map(|kept| Remark::about(&kept.file, kept.clone())));
        Ok(())
    }

    /// Takes in the proof of another part of one plan.
    pub fn add(&mut self, other: Self) {
        self.loads += other.loads;
        self.names += other.names;
        self.differences.extend(other.differences);
    }
}

#[cfg(test)]
mod tests;
