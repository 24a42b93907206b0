//! Within one load: does each name still lead to the same file, with the same versions?

use std::sync::Arc;

use indexmap::IndexSet;

use super::comparison::{Comparison, Pair};
use super::differences::{Change, Difference, Loss, Weight};
use super::need::Need;
use super::{plugins, routes};
use crate::edit::FileId;
use crate::elf::Linkage;
use crate::loader::{Dependency, ObjectId, Process, Via};
use crate::plan::{Route, Way};
use crate::text::show;

/// What the planned search makes of a need.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Same,
    /// The right file, but only if someone tells the loader where it is.
    NotBySearch,
    /// The unedited file of a member.
    Original,
    Other,
    Lost,
}

impl Comparison<'_> {
    /// Follows the dependencies of both processes in step.
    pub fn walk(&self) -> Findings {
        let mut findings = Findings::default();
        let loads = self.before().loads.iter().zip(&self.after.loads);
        for (before, after) in loads.take(self.roots) {
            findings.pairs.insert(Pair {
                before: before.root,
                after: after.root,
            });
        }
        let preloads = self.before().preloads.iter().zip(&self.after.preloads);
        findings
            .pairs
            .extend(preloads.map(|(&before, &after)| Pair { before, after }));
        let mut next = 0;
        while let Some(&pair) = findings.pairs.get_index(next) {
            next += 1;
            if self.is_of_host(pair.before) {
                findings.pairs.extend(self.parts(pair));
                findings
                    .pairs
                    .extend(self.needs(pair).iter().filter_map(Need::pair));
                continue;
            }
            findings.pairs.extend(self.parts(pair));
            for need in self.needs(pair) {
                self.judge(need, &mut findings);
            }
            self.compare_faults(pair, &mut findings);
            if self.claim.request.sets_needed() && !self.is_hosted() {
                self.find_added(pair, &mut findings);
            }
        }
        findings
            .differences
            .extend(self.doubled_parts(&findings.pairs));
        findings
    }

    /// The libraries that are linked into an object, each with what it is today.
    fn parts(&self, fused: Pair) -> impl Iterator<Item = Pair> {
        let parts = self.after.objects[fused.after].parts.iter().skip(1);
        parts.filter_map(|&after| {
            let before = self.before().object_of(self.after.image(after))?;
            Some(Pair { before, after })
        })
    }

    /// What `set-needed` removes or replaces is left out: that was asked for. A part's needs are the
    /// fused file's.
    fn needs(&self, pair: Pair) -> Vec<Need<'_>> {
        let today = self.before();
        let requester = Pair {
            after: self.after.whole(pair.after),
            ..pair
        };
        let mut entries = Vec::new();
        let new = self.planned_names(pair.after);
        for (position, name) in today.view(pair.before).linkage().libraries().enumerate() {
            let before = dependency(today, pair.before, position, name);
            let new_name = if self.claim.request.sets_needed() {
                let successor = before.and_then(|before| self.successor(requester, before.object?));
                let renamed = successor.and_then(|file| self.claim.plan.files[file].new_soname());
                renamed
                    .filter(|_| self.file(requester.after).is_some())
                    .or(Some(name))
            } else {
                new.get(position).map(|name| &name[..])
            };
            let after =
                new_name.and_then(|name| dependency(&self.after, requester.after, position, name));
            entries.extend(before.zip(after).map(|both| (both, false)));
        }
        // A fused file may name a library that only its dependencies did, to keep the order of lookup.
        if !self.after.objects[pair.after].parts.is_empty() {
            for after in &self.after.objects[pair.after].dependencies {
                let closure = today.closure(pair.before).iter().copied();
                let mut befores = closure.filter_map(|user| today.dependency(user, &after.name));
                entries.extend(befores.next().map(|before| ((before, after), false)));
            }
        }
        if std::ptr::eq(today.image(pair.before), self.after.image(pair.after)) {
            let opened = today.objects[pair.before].opened.iter();
            let opened = opened.zip(&self.after.objects[pair.after].opened);
            entries.extend(opened.map(|both| (both, true)));
        }
        let needs = entries
            .into_iter()
            .filter_map(|((before, after), is_opened)| {
                let target = before
                    .object
                    .filter(|&target| !self.is_replaced_loader(target))?;
                Some(Need {
                    requester,
                    before,
                    after,
                    target,
                    successor: self.successor(requester, target),
                    is_opened,
                })
            });
        needs.collect()
    }

    /// The names that take the places of an object's own, in their order.
    fn planned_names(&self, after: ObjectId) -> Vec<&Vec<u8>> {
        let linkage = match self.after.objects[after].fused_into {
            Some((user, part)) => {
                let fusion = self
                    .after
                    .view(user)
                    .edits
                    .and_then(|edits| edits.fusion.as_deref());
                fusion.map(|fusion| &fusion.parts[part].edits.linkage)
            }
            None => Some(self.after.view(after).linkage()),
        };
        linkage.into_iter().flat_map(Linkage::libraries).collect()
    }

    /// Whether it is today's ld.so, and the program is given another.
    fn is_replaced_loader(&self, before: ObjectId) -> bool {
        let edits = self.after.view(ObjectId::FIRST).edits;
        edits.is_some_and(|edits| edits.attributes.interpreter.is_some())
            && self.before().image(before).relocates_itself()
    }

    /// A file that is not edited knows nothing of private copies from outside.
    fn successor(&self, requester: Pair, target: ObjectId) -> Option<FileId> {
        let plan = self.claim.plan;
        let image = self.before().image(target);
        match self.file(requester.after) {
            Some(file) => plan.file_of(image, plan.files[file].member.distribution),
            None => plan.file_of(image, None).filter(|&file| {
                plan.files[file].beside.is_none() && !plan.files[file].is_linked_in
            }),
        }
    }

    fn outcome(&self, need: Need) -> Outcome {
        let Some(object) = need.after.object else {
            return Outcome::Lost;
        };
        // A package's other files answer to their names, but only in the model.
        let via = need.after.found.as_ref().map(|found| &found.via);
        let is_first_to_ask = self.after.objects[object].loaded_by == Some(need.requester.after);
        if self.file(object).is_none()
            && via == Some(&Via::Input)
            && is_first_to_ask
            && routes::had_a_path(need)
        {
            return Outcome::Lost;
        }
        let is_same_image = Arc::ptr_eq(
            &self.after.objects[object].image,
            &self.before().objects[need.target].image,
        );
        match (need.successor, self.file(object)) {
            (Some(wanted), Some(file)) if wanted == file && self.must_be_searched(need, object) => {
                Outcome::NotBySearch
            }
            (Some(wanted), Some(file)) if wanted == file => Outcome::Same,
            (Some(wanted), None)
                if is_same_image && self.claim.plan.files[wanted].is_unchanged() =>
            {
                Outcome::Same
            }
            (Some(_), None) if is_same_image => Outcome::Original,
            (None, None) if is_same_image => Outcome::Same,
            _ => Outcome::Other,
        }
    }

    /// Whether a member is found by its name alone, or in a system folder, where that is not enough.
    fn must_be_searched(&self, need: Need, object: ObjectId) -> bool {
        let via = need.after.found.as_ref().map(|found| &found.via);
        let is_first_to_ask = self.after.objects[object].loaded_by == Some(need.requester.after);
        let Some(target) = need.successor.filter(|_| is_first_to_ask) else {
            return false;
        };
        if matches!(via, Some(Via::SearchPath { .. } | Via::Path)) {
            return false;
        }
        let target = &self.claim.plan.files[target];
        let had_a_path = routes::had_a_path(need);
        let Some(requester) = self.file(need.requester.after) else {
            return had_a_path && via == Some(&Via::Input) && !target.is_unchanged();
        };
        // torchvision relies on `import torch` to have loaded torch's libraries, and may go on so.
        let distribution = self.claim.plan.files[requester].member.distribution;
        let is_foreign = distribution.is_some()
            && distribution != target.member.distribution
            && target.member.distribution.is_some();
        if is_foreign && !had_a_path {
            return false;
        }
        if target.private || via != Some(&Via::Input) {
            return target.private;
        }
        // The original would not do for a user whose imports are renamed. Any other member that
        // was found by its name alone loses nothing.
        let has_new_imports =
            self.claim.plan.files[requester].edits.renames() && target.edits.renames();
        let was_found = need
            .before
            .found
            .as_ref()
            .is_some_and(|found| found.via != Via::Input);
        let has_new_name =
            target.new_soname().is_some() && (was_found || self.claim.request.isolates());
        had_a_path || has_new_imports || has_new_name
    }

    fn judge(&self, need: Need, findings: &mut Findings) {
        let outcome = self.outcome(need);
        findings
            .pairs
            .extend(need.pair().filter(|_| outcome != Outcome::Original));
        if outcome == Outcome::Original && routes::has_link_to_copy(self, need) {
            return findings.routes.extend(routes::find(self, need).ok());
        }
        if self.is_doubled(need) {
            if let Some(difference) = plugins::left_in_package(self, need) {
                return findings.differences.push(difference);
            }
            return self.record(need, Weight::Refusal, self.two_copies(need), findings);
        }
        if outcome == Outcome::Same && !routes::is_left_behind(self, need) {
            return;
        }
        let route = routes::find(self, need);
        if outcome == Outcome::Same {
            return findings.routes.extend(route.ok());
        }
        if let Some(change) = self.needs_original(need, outcome, route.is_ok()) {
            return self.record(need, Weight::Refusal, change, findings);
        }
        let library = show(&need.after.name);
        let change = match need.after.object.filter(|_| outcome == Outcome::Other) {
            Some(other) => Change::OtherLibrary {
                library,
                now: self.label(other),
            },
            None if need.is_opened
                && route.is_ok()
                && need
                    .successor
                    .is_some_and(|it| self.claim.plan.files[it].is_added()) =>
            {
                Change::LosesLibrary {
                    library,
                    why: Loss::NameTaken,
                }
            }
            None => Change::LosesLibrary {
                library,
                why: why_lost(&route),
            },
        };
        self.record(need, self.weight_of_loss(need, outcome), change, findings);
        // `set-soname` on loose files says where they will be, but need not know where they will run.
        if outcome != Outcome::NotBySearch
            || self.claim.request.isolates()
            || routes::had_a_path(need)
        {
            findings.routes.extend(route.ok());
        }
    }

    /// A string is a guess. It refuses a plan only where that moves or renames a file that the set
    /// itself names, and not even then if that is a library which the catalogue describes.
    fn record(&self, need: Need, weight: Weight, change: Change, findings: &mut Findings) {
        let lookups = self.claim.world.lookups;
        let Pair { before, after } = need.requester;
        let is_described = |object| lookups.is_described(self.before().image(object));
        let is_guess = need.is_opened || self.is_guessed(before) && self.file(after).is_none();
        let weight = if is_guess && (is_described(need.target) || !self.is_opened_by_set(before)) {
            weight.min(Weight::Warning)
        } else {
            weight
        };
        findings
            .differences
            .push(self.difference(after, weight, change));
    }

    /// Whether the nearest file that is not only guessed at is one of the plan's, or one that `fuse` leaves.
    fn is_opened_by_set(&self, before: ObjectId) -> bool {
        let mut chain = self.before().chain(before);
        let opener = chain.find(|&object| !self.is_guessed(object));
        let image = self.before().image(opener.unwrap_or(before));
        let mut left = self
            .claim
            .world
            .set
            .excluded()
            .filter(|_| self.claim.request.fuses());
        self.claim.plan.file_of(image, self.distribution).is_some()
            || left.any(|file| std::ptr::eq(&*file.image, image))
    }

    /// A file that is not edited cannot ask for a member's new name, and only its loader's RPATH can
    /// lead it to a new place.
    fn needs_original(&self, need: Need, outcome: Outcome, has_route: bool) -> Option<Change> {
        if outcome == Outcome::Other || self.file(need.requester.after).is_some() {
            return None;
        }
        let is_renamed = self.claim.plan.files[need.successor?]
            .new_soname()
            .is_some();
        let library = show(&need.after.name);
        (is_renamed || !has_route).then_some(Change::NeedsOriginal {
            library,
            is_renamed,
        })
    }

    fn weight_of_loss(&self, need: Need, outcome: Outcome) -> Weight {
        let claim = self.claim;
        let taken = need
            .after
            .object
            .map(|object| &self.after.objects[object].path);
        if taken.is_some_and(|path| claim.request.loads_first(path)) {
            return Weight::Note;
        }
        let is_private = need
            .successor
            .is_some_and(|file| claim.plan.files[file].private);
        let is_asked_for = !claim.request.takes_corrections()
            || claim.request.sets_needed()
                && !claim.request.changes_names()
                && outcome == Outcome::Other
            || claim.plan.is_plain_copy();
        if is_asked_for || outcome == Outcome::NotBySearch && !is_private {
            Weight::Warning
        } else {
            Weight::Refusal
        }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub pairs: IndexSet<Pair, foldhash::fast::RandomState>,
    pub differences: Vec<Difference>,
    pub routes: Vec<Route>,
}

/// For a loss that is still there once all corrections are made.
fn why_lost(route: &Result<Route, Loss>) -> Loss {
    match route.as_ref().map(|route| &route.way) {
        Ok(Way::Entry { entry, .. }) => Loss::NotCorrected(Some(show(entry))),
        Ok(Way::Name(_) | Way::Ahead(_)) => Loss::NotCorrected(None),
        Err(why) => why.clone(),
    }
}

/// A name is nearly always at its own position, which spares a program with thousands the search.
fn dependency<'p>(
    process: &'p Process,
    requester: ObjectId,
    position: usize,
    name: &[u8],
) -> Option<&'p Dependency> {
    let likely = process.objects[requester].dependencies.get(position);
    likely
        .filter(|dependency| dependency.name == name)
        .or_else(|| process.dependency(requester, name))
}
