//! One load as it is and as it is planned, and which object of the one is which of the other.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use oxc_index::{IndexVec, index_vec};

use super::Claim;
use super::differences::{Change, Difference, Party, Weight};
use super::hosted::Hosting;
use crate::edit::{DistributionId, FileId};
use crate::error::Result;
use crate::loader::{Binary, Mode, ObjectId, Process};
use crate::paths;
use crate::plan::{Load, Member, Route, Setting};
use crate::text::{Text, file_name, path_of, show};

pub(super) struct Comparison<'a> {
    pub claim: Claim<'a>,
    before: Before<'a>,
    pub after: Process<'a>,
    /// What each object of today becomes.
    pub counterparts: IndexVec<ObjectId, Option<ObjectId>>,
    /// The root, if it is no member.
    pub bystander: Option<&'a Member>,
    pub distribution: Option<DistributionId>,
    pub differences: Vec<Difference>,
    pub routes: Vec<Route>,
}

enum Before<'a> {
    Surveyed(&'a Process<'a>),
    Own(Box<Process<'a>>),
}

/// One object, in the process of today and in the planned one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pair {
    pub before: ObjectId,
    pub after: ObjectId,
}

impl<'a> Comparison<'a> {
    pub fn of_member(claim: Claim<'a>, load: &'a Load<'a>) -> Result<Self> {
        let member = &claim.plan.files[load.root].member;
        Ok(Self::new(
            claim,
            Before::Surveyed(&load.process),
            planned_process(claim, load)?,
            member,
            None,
        ))
    }

    pub fn of_bystander(claim: Claim<'a>, member: &'a Member) -> Result<Self> {
        let before = Process::of(claim.survey.loader, &member.path, &member.image)?;
        let path = planned_path_of_bystander(claim, member);
        let after = Process::of_binary(claim.planned, &path, Binary::as_it_is(&member.image))?;
        Ok(Self::new(
            claim,
            Before::Own(Box::new(before)),
            after,
            member,
            Some(member),
        ))
    }

    pub fn of_plugin(claim: Claim<'a>, hosting: Hosting<'a>) -> Result<Self> {
        let Hosting {
            host,
            plugin,
            binary,
            own,
        } = hosting;
        let program = &host.process.objects[ObjectId::FIRST];
        let mut before = Process::of(claim.survey.loader, &program.path, &program.image)?;
        let mut after = planned_process(claim, host)?;
        let today = own.map_or(&plugin.path, |own| {
            &own.process.objects[ObjectId::FIRST].path
        });
        let planned = own.map_or_else(
            || planned_path_of_bystander(claim, plugin),
            |own| planned_path(claim, own),
        );
        before.open(today, &plugin.image, Mode::Local)?;
        after.open_binary(&planned, binary, Mode::Local)?;
        Ok(Self::new(
            claim,
            Before::Own(Box::new(before)),
            after,
            plugin,
            None,
        ))
    }

    /// Whether it is a plugin within a program.
    pub fn is_hosted(&self) -> bool {
        self.before().loads.len() > 1
    }

    /// Whether an object of today is here only as a plugin's program, or as one of that's libraries.
    /// Those have a load of their own.
    pub fn is_of_host(&self, before: ObjectId) -> bool {
        self.is_hosted() && self.before().objects[before].load == 0
    }

    fn new(
        claim: Claim<'a>,
        before: Before<'a>,
        after: Process<'a>,
        root: &Member,
        bystander: Option<&'a Member>,
    ) -> Self {
        let mut comparison = Self {
            claim,
            before,
            after,
            counterparts: IndexVec::new(),
            bystander,
            distribution: root.distribution,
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
        comparison
    }

    pub fn before(&self) -> &Process<'a> {
        match &self.before {
            Before::Surveyed(process) => process,
            Before::Own(process) => process,
        }
    }

    /// The file of the plan that a planned object is.
    pub fn file(&self, after: ObjectId) -> Option<FileId> {
        Some(self.after.objects[after].edited.as_ref()?.file)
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
        Difference {
            file: self.label(after),
            party: self.party(after),
            weight: if self.is_hosted() {
                weight.min(Weight::Warning)
            } else {
                weight
            },
            change,
            names: IndexSet::new(),
        }
    }

    fn bystander_at(&self, after: ObjectId) -> Option<&'a Member> {
        let inode = self.after.image(after).file.inode();
        let mut bystanders = self.claim.set.bystanders.iter();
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
        match self.bystander_at(after).map(|member| member.setting) {
            Some(Setting::Loose) => Party::Neighbour,
            Some(_) if self.claim.request.allows_two_copies => Party::NotFused,
            Some(_) => Party::Excluded,
            None => Party::Dependency,
        }
    }
}

fn planned_path(claim: Claim, load: &Load) -> PathBuf {
    let name = file_name(&claim.plan.files[load.root].member.path);
    load.planned_folder.join(path_of(name))
}

fn planned_process<'a>(claim: Claim<'a>, load: &Load) -> Result<Process<'a>> {
    Process::of_binary(
        claim.planned,
        &planned_path(claim, load),
        claim.binaries[load.root].clone(),
    )
}

fn planned_path_of_bystander(claim: Claim, member: &Member) -> PathBuf {
    let folder = claim.survey.loader.real_folder(paths::folder(&member.path));
    claim
        .planned
        .moved(folder)
        .join(path_of(file_name(&member.path)))
}

pub(super) fn shown(path: &Path) -> Text {
    show(&paths::for_display(&paths::normalize(path)))
}
