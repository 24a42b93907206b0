//! From a plan to all that changes in one package: the names first, and then the texts and metadata that follow.

use super::links::Links;
use super::naming::{Arrangement, Tree};
use super::{Distributions, Entries, Package, credits, gains, originals, prefixes, texts};
use crate::error::Result;
use crate::plan::{Plan, Request};
use crate::world::Lookups;

/// How much of an arrangement is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// All that the loader sees, for the proof.
    Names,
    /// Also the text files that follow, which takes reading them all.
    Contents,
}

/// What all the arrangements of one edit go by.
pub struct Arranging<'a> {
    pub plan: &'a Plan,
    pub request: &'a Request,
    pub lookups: &'a Lookups<'a>,
    pub distributions: &'a Distributions,
    pub depth: Depth,
}

impl Arranging<'_> {
    pub fn arrange(&self, entries: &Entries, package: Option<&Package>) -> Result<Arrangement> {
        let plan = self.plan;
        let tree = Tree {
            entries,
            package,
            links: Links::new(entries, package.map(|package| &*package.root)),
            plan,
            distributions: self.distributions,
            request: self.request,
            lookups: self.lookups,
        };
        let mut arrangement = Arrangement::of_names(&tree)?;
        if self.depth == Depth::Contents {
            texts::follow(&tree, &mut arrangement)?;
            prefixes::carry(&tree, &mut arrangement)?;
            gains::follow(&tree, &mut arrangement)?;
            credits::add(&tree, &mut arrangement)?;
            originals::drop_unused(&tree, &mut arrangement);
            arrangement.note_exports(&tree);
        }
        Ok(arrangement)
    }
}
