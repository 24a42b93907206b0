//! One load as it is and as it is planned, and which object of the one is which of the other.

use std::path::Path;

use oxc_index::{IndexVec, index_vec};

use super::bystanders::party_of;
use super::claim::Claim;
use super::differences::{Change, Difference, Party, Weight};
use crate::edit::{DistributionId, FileId};
use crate::error::Result;
use crate::loader::{ObjectId, Process};
use crate::paths;
use crate::plan::Route;
use crate::text::{Text, show};
use crate::world::{Load, Member, Root, Scenario};

pub(super) struct Comparison<'a> {
    pub claim: Claim<'a>,
    before: Before<'a>,
    pub after: Process<'a>,
    /// How many files the scenario starts or opens. The loads after theirs are opened by name.
    pub roots: usize,
    /// What each object of today becomes.
    pub counterparts: IndexVec<ObjectId, Option<ObjectId>>,
    /// The root, if it is no member.
    pub bystander: Option<&'a Member>,
    pub distribution: Option<DistributionId>,
    /// Its root is linked into another file, so nothing will load it alone.
    pub is_gone: bool,
    pub differences: Vec<Difference>,
    pub routes: Vec<Route>,
}

enum Before<'a> {
    Surveyed(&'a Process<'a>),
    Own(Box<Process<'a>>),
}

impl<'a> Before<'a> {
    fn process(&self) -> &Process<'a> {
        match self {
            Self::Surveyed(process) => process,
            Self::Own(process) => process,
        }
    }
}

/// One object, in the process of today and in the planned one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pair {
    pub before: ObjectId,
    pub after: ObjectId,
}

impl<'a> Comparison<'a> {
    pub fn of_member(claim: Claim<'a>, load: &'a Load<'a>) -> Result<Self> {
        let root = &claim.plan.files[load.root].member;
        let before = Before::Surveyed(&load.process);
        let mut comparison = Self::new(claim, &load.scenario, before, root, None)?;
        if claim.plan.files[load.root].is_linked_in {
            comparison.is_gone = true;
            comparison.differences.clear();
            comparison.routes.clear();
        }
        Ok(comparison)
    }

    pub fn of_bystander(claim: Claim<'a>, member: &'a Member) -> Result<Self> {
        let scenario = Scenario::alone(Root::new(&member.path, &member.image));
        let before = Before::Own(Box::new(claim.world.play(&scenario)?));
        Self::new(claim, &scenario, before, member, Some(member))
    }

    /// Whether it is a plugin within a program.
    pub fn is_hosted(&self) -> bool {
        self.roots > 1
    }

    /// Whether an object of today is here only because a file holds its name, or its user's.
    pub fn is_guessed(&self, before: ObjectId) -> bool {
        self.before().objects[before].load >= self.roots
    }

    /// Whether an object of today is here only as a plugin's program, or as one of that's libraries.
    /// Those have a load of their own.
    pub fn is_of_host(&self, before: ObjectId) -> bool {
        self.is_hosted() && self.before().objects[before].load == 0
    }

    fn new(
        claim: Claim<'a>,
        scenario: &Scenario,
        before: Before<'a>,
        root: &Member,
        bystander: Option<&'a Member>,
    ) -> Result<Self> {
        let mut after = scenario.play_with(claim.planned, |root| claim.successor(root))?;
        after.open_by_names(|after, object| {
            let today = before.process();
            let same = today.object_of(after.image(object));
            let opened = same.iter().flat_map(|&same| &today.objects[same].opened);
            opened.map(|library| library.name.clone()).collect()
        })?;
        let mut comparison = Self {
            claim,
            before,
            after,
            roots: scenario.roots().count(),
            counterparts: IndexVec::new(),
            bystander,
            distribution: root.distribution,
            is_gone: false,
            differences: Vec::new(),
            routes: Vec::new(),
        };
        let findings = comparison.walk();
        comparison.counterparts = index_vec![None; comparison.before().objects.len()];
        for pair in findings.pairs {
            comparison.counterparts[pair.before].get_or_insert(pair.after);
        }
        comparison.differences = findings.differences;
        comparison.routes = findings.routes;
        Ok(comparison)
    }

    pub fn before(&self) -> &Process<'a> {
        self.before.process()
    }

    /// The file of the plan that a planned object is.
    pub fn file(&self, after: ObjectId) -> Option<FileId> {
        Some(self.after.objects[after].edited.as_ref()?.file)
    }

    pub fn has_a_fused_file(&self) -> bool {
        let mut objects = self.after.objects.iter();
        !self.is_gone && objects.any(|object| object.fused_into.is_some())
    }

    /// Whether a library that today's load needs is missing from the planned one, or may as well be.
    pub fn lacks_a_library(&self) -> bool {
        let has_fewer = || self.after.missing().count() > self.before().missing().count();
        self.differences.iter().any(|difference| {
            difference.change.is_of_lost_library()
                && (difference.weight == Weight::Refusal || has_fewer())
        })
    }

    /// Whether every object has its counterpart, in the same order, and there is no other.
    pub fn has_same_order(&self) -> bool {
        let before = self.before().loads.iter().flat_map(|load| &load.list);
        let after = self.after.loads.iter().flat_map(|load| &load.list);
        before
            .map(|&object| self.counterparts[object])
            .eq(after.copied().map(Some))
    }

    pub fn difference(&self, after: ObjectId, weight: Weight, change: Change) -> Difference {
        Difference::new(self.label(after), self.party(after), weight, change)
    }

    fn bystander_at(&self, after: ObjectId) -> Option<&'a Member> {
        let inode = self.after.image(after).file.inode();
        let mut bystanders = self.claim.world.set.bystanders.iter();
        bystanders.find(|member| member.image.file.inode() == inode)
    }

    pub fn label(&self, after: ObjectId) -> Text {
        let member = self
            .file(after)
            .map(|file| &self.claim.plan.files[file].member);
        match member.or_else(|| self.bystander_at(after)) {
            Some(member) => show(&member.label),
            None => shown(&self.after.objects[after].path),
        }
    }

    pub fn party(&self, after: ObjectId) -> Party {
        if self.file(after).is_some() {
            return Party::Member;
        }
        self.bystander_at(after)
            .map_or(Party::Dependency, |member| party_of(self.claim, member))
    }
}

pub(super) fn shown(path: &Path) -> Text {
    show(&paths::for_display(&paths::normalize(path)))
}
