//! Do the two rules hold of the plan?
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
//! (`outsiders`). `hosted` adds the loads of plugins within their programs.

mod cast;
mod comparison;
mod differences;
mod hosted;
mod libraries;
mod members;
mod outsiders;
mod routes;

pub use differences::{Change, Difference, Fault, Gone, Loss, Party, Sharing, Weight};

use foldhash::HashSet;
use oxc_index::IndexVec;
use rayon::prelude::*;

use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::loader::{Binary, Loader};
use crate::origin::Catalogue;
use crate::plan::{Forcible, Plan, Request, Route, Set, Survey};
use crate::remark::Remark;
use cast::Cast;
use comparison::Comparison;
use differences::Differences;

/// What is to be proven.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub request: &'a Request,
    pub set: &'a Set,
    pub survey: &'a Survey<'a>,
    pub catalogue: &'a Catalogue,
    pub plan: &'a Plan,
    /// The files as they will be.
    pub planned: &'a Loader,
    /// `plan.binaries()`, which `planned` holds too.
    pub binaries: &'a IndexVec<FileId, Binary>,
}

/// A plan whose loads have been played, before and after.
pub struct Trial<'a> {
    claim: Claim<'a>,
    /// The survey's loads, in its order, and then those of bystanders and of plugins in programs.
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
        let of_members = claim.survey.loads.raw.par_iter();
        let mut loads: Vec<Comparison> = of_members
            .map(|load| Comparison::of_member(claim, load))
            .collect::<Result<_>>()?;
        let of_bystanders = cast::bystanders_at_risk(claim).into_par_iter();
        let more = of_bystanders.map(|bystander| Comparison::of_bystander(claim, bystander));
        loads.extend(more.collect::<Result<Vec<_>>>()?);
        let hosted = hosted::pairs(claim).into_par_iter();
        let more = hosted.map(|hosting| Comparison::of_plugin(claim, hosting));
        loads.extend(more.collect::<Result<Vec<_>>>()?);
        Ok(Self { claim, loads })
    }

    /// The corrections that have not been tried yet. A search path that the user sets gets none, nor
    /// does a plain copy, which has the bytes of its input.
    pub fn new_routes(&self, tried: &mut HashSet<Route>) -> Vec<Route> {
        if self.claim.request.sets_search_path() || self.claim.plan.changes_nothing() {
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
        differences.extend(members::compare(&cast));
        differences.extend(outsiders::compare(&cast));
        Proof {
            loads: self.loads.len(),
            names: cast.changed_names.len(),
            differences: differences.into_list(),
        }
    }
}

impl Proof {
    /// Refuses a plan after which something would no longer load, unless it is forced. All other
    /// differences go into the plan's report.
    pub fn judge(&self, request: &Request, plan: &mut Plan) -> Result<()> {
        for difference in &self.differences {
            let file = &difference.file;
            match difference.weight {
                Weight::Refusal if !request.force => {
                    return Err(Error::refused(file, Forcible(difference.clone())));
                }
                Weight::Refusal | Weight::Warning => {
                    plan.warnings.push(Remark::about(file, difference.clone()))
                }
                Weight::Note => plan.notes.push(Remark::about(file, difference.clone())),
            }
        }
        Ok(())
    }

    /// Takes in the proof of another part of one plan.
    pub fn add(&mut self, other: Self) {
        self.loads += other.loads;
        self.names += other.names;
        self.differences.extend(other.differences);
    }
}
