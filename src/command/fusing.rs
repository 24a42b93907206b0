//! `fuse`, which edits only the files that take libraries in, and a recipe's other edits, which are for all.
//!
//! A folder's libLLVM is then two files: a part of comgr, and a library that stays for clang. No world has
//! both, so each gets a plan of its own, and the two are joined.

use std::any::Any;

use foldhash::HashSet;

use super::planning::{Planning, Share};
use crate::compare::{Difference, Party, Proven};
use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::plan::{
    self, Draft, Edit, FilePlan, Holds, Keeper, Note, Plan, Problem, Request, Takers,
};
use crate::remark::Remark;
use crate::text::{Text, show};
use crate::world::{Member, Set};

impl plan::Planner for Planning<'_> {
    fn sketch(&self, request: &Request, set: &Set) -> Result<Plan> {
        plan::sketch(request, set, self.loader, self.lookups)
    }

    fn are_alternatives(&self, one: &Member, other: &Member) -> bool {
        let alternatives = self.inputs.distributions.alternatives_to(one.distribution);
        other
            .distribution
            .is_some_and(|it| alternatives.contains(&it))
    }

    fn would_fuse(&self, request: &Request) -> bool {
        self.run_fuse(request, |_| {}).is_ok()
    }
}

impl Planning<'_> {
    pub fn run_fuse(&self, request: &Request, gathered: impl Fn(&Draft)) -> Result<Proven> {
        let takers = plan::takers(request, self.whole, self.lookups.catalogue, self)?;
        let mut others: Vec<FileId> = self.whole.members.indices().collect();
        others.retain(|file| !takers.files.contains(file));
        let rest = request.without_fuse().filter(|_| !others.is_empty());
        let is_followed = |edit: &Edit| {
            matches!(
                edit,
                Edit::Soname { .. } | Edit::AddVersion { .. } | Edit::Script(_)
            )
        };
        if let Some(rest) = rest.as_ref().filter(|it| it.edits.iter().any(is_followed)) {
            return self.fuse_among_renamed(takers, rest, gathered);
        }

        let mut proofs = vec![self.run(&takers.request, &takers.set(self.whole), gathered)?];
        if let Some(mut rest) = rest {
            rest.allow_empty = true;
            proofs.push(self.run(&rest, &self.whole.subset(&others), |_| {})?);
        }
        Ok(self.join(proofs))
    }

    /// comgr and the libLLVM that stays must both follow libz to its new SONAME. So three things are proved:
    /// that fusing harms no other file, that the other edits harm none, and that the takers survive both.
    fn fuse_among_renamed(
        &self,
        mut takers: Takers,
        rest: &Request,
        gathered: impl Fn(&Draft),
    ) -> Result<Proven> {
        let whole = self.whole;
        let alone = self.run(&takers.request.fuse_alone(), &takers.set(whole), |_| {})?;

        let of_takers = labels(whole, &takers.files);
        let share = Share {
            holds: Holds::new(),
            is_judged_elsewhere: &|difference| of_takers.contains(&difference.file),
        };
        let mut unfused = self.run_share(rest, whole, share, |_| {})?;
        if self.target.is_in_place() && !unfused.plan.leftovers.is_empty() {
            return Ok(self.join(vec![unfused]));
        }

        let mut others: Vec<FileId> = whole.members.indices().collect();
        others.retain(|&file| !unfused.plan.files[file].is_unchanged());
        for file in loaded_by(&alone.plan, whole) {
            if others.contains(&file) {
                takers.add_follower(whole, file);
            }
        }
        others.retain(|file| !takers.files.contains(file));
        let of_others = labels(whole, &others);
        let share = Share {
            holds: holds_of(&alone.plan),
            // A part has the label of its original.
            is_judged_elsewhere: &|difference: &Difference| {
                difference.party != Party::Member && of_others.contains(&difference.file)
            },
        };
        takers.request.allow_empty = true;
        let mut fused = self.run_share(&takers.request, &takers.set(whole), share, gathered)?;

        for (&id, file) in takers.files.iter().zip(&fused.plan.files) {
            let has_other_user = || {
                others
                    .iter()
                    .any(|&it| whole.members[it].image.needs(&file.member.image))
            };
            if !file.is_linked_in
                && !offers_the_same(file, &unfused.plan.files[id])
                && has_other_user()
            {
                return Err(Error::refused(&file.member.label, Problem::FuseApart));
            }
        }
        unfused.plan.forget(&takers.files);
        // An edit or an argument may be idle among the takers, and not among all the files.
        fused.plan.notes.retain(|it| !is_of_idle_edit(it));
        (fused.plan.notes).extend(alone.plan.notes.into_iter().filter(is_of_idle_edit));
        fused.plan.warnings.retain(|it| it.file.is_some());
        let is_new = |it: &Remark| it.file.as_ref().is_none_or(|file| of_others.contains(file));
        (fused.plan.warnings).extend(alone.plan.warnings.into_iter().filter(is_new));
        Ok(self.join(vec![unfused, fused]))
    }

    fn join(&self, parts: Vec<Proven>) -> Proven {
        let mut joined = Proven {
            plan: Plan::unchanged(self.whole),
            proof: Default::default(),
        };
        for Proven { plan, proof } in parts {
            joined.plan.absorb(plan);
            joined.proof.add(proof);
        }
        for remarks in [&mut joined.plan.warnings, &mut joined.plan.notes] {
            let mut seen = HashSet::default();
            remarks.retain(|remark| seen.insert(remark.to_string()));
        }
        joined
    }
}

fn is_of_idle_edit(note: &Remark) -> bool {
    let subject: &dyn Any = &*note.subject;
    matches!(subject.downcast_ref(), Some(Note::NothingSelected(_)))
}

fn labels(set: &Set, files: &[FileId]) -> HashSet<Text> {
    files
        .iter()
        .map(|&file| show(&set.members[file].label))
        .collect()
}

/// The members that a plan's files load, directly or not, and that are none of them.
fn loaded_by(plan: &Plan, whole: &Set) -> Vec<FileId> {
    let mut pending = plan.images().raw;
    let mut seen: HashSet<_> = pending.iter().map(|image| image.file.inode()).collect();
    let mut loaded = Vec::new();
    while let Some(user) = pending.pop() {
        for (file, member) in whole.members.iter_enumerated() {
            if user.needs(&member.image) && seen.insert(member.image.file.inode()) {
                pending.push(&member.image);
                loaded.push(file);
            }
        }
    }
    loaded
}

/// The names that a plan keeps for the sake of other files.
fn holds_of(plan: &Plan) -> Holds {
    let mut holds = Holds::new();
    for kept in &plan.kept {
        if let Keeper::Sharer(sharer) = &kept.keeper {
            holds.extend(kept.names.iter().map(|name| (name.clone(), sharer.clone())));
        }
    }
    holds
}

/// Whether the users of a library can tell two plans for it apart.
fn offers_the_same(one: &FilePlan, other: &FilePlan) -> bool {
    let mut exports = one.member.image.exports();
    let (one, other) = (&one.edits, &other.edits);
    one.linkage.soname == other.linkage.soname
        && one.linkage.definitions == other.linkage.definitions
        && exports.all(|symbol| one.symbol(symbol.index) == other.symbol(symbol.index))
}
