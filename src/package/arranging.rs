//! From a plan to all that changes in one package: the names first, and then the texts and metadata that follow.

use super::links::Links;
use super::naming::{Arrangement, Tree};
use super::siblings::Siblings;
use super::{Distributions, Entries, Package, credits, gains, originals, prefixes, texts};
use crate::error::Result;
use crate::loader::Loader;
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
    pub loader: &'a Loader,
    pub distributions: &'a Distributions,
    pub depth: Depth,
}

impl<'a> Arranging<'a> {
    /// One for each package. All have their names before any follows another's.
    pub fn of_packages(&self, packages: &'a [Package]) -> Result<Vec<Arrangement>> {
        let mut siblings = Siblings::default();
        let mut named = Vec::new();
        for package in packages {
            let tree = self.tree(&package.entries, Some(package));
            let arrangement = Arrangement::of_names(&tree)?;
            siblings.add(&tree, &arrangement);
            named.push((tree, arrangement));
        }
        (named.into_iter())
            .map(|(tree, arrangement)| self.complete(&tree, &siblings, arrangement))
            .collect()
    }

    /// For files that were named alone, and what lies around them.
    pub fn of_loose(&self, entries: &'a Entries) -> Result<Arrangement> {
        let tree = self.tree(entries, None);
        self.complete(&tree, &Siblings::default(), Arrangement::of_names(&tree)?)
    }

    fn tree(&self, entries: &'a Entries, package: Option<&'a Package>) -> Tree<'a> {
        Tree {
            entries,
            package,
            links: Links::new(entries, package.map(|package| &*package.root)),
            plan: self.plan,
            distributions: self.distributions,
            request: self.request,
            lookups: self.lookups,
            loader: self.loader,
        }
    }

    fn complete(
        &self,
        tree: &Tree,
        siblings: &Siblings,
        mut arrangement: Arrangement,
    ) -> Result<Arrangement> {
        siblings.follow(tree, &mut arrangement);
        if self.depth == Depth::Contents {
            texts::follow(tree, siblings, &mut arrangement)?;
            prefixes::carry(tree, &mut arrangement)?;
            gains::follow(tree, siblings, &mut arrangement)?;
            credits::add(tree, &mut arrangement)?;
            originals::drop_unused(tree, siblings, &mut arrangement);
            arrangement.note_exports(tree);
        }
        Ok(arrangement)
    }
}
