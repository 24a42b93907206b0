//! One load, before and after: does each name still lead to the same file, with the same versions?

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexSet;
use oxc_index::{IndexVec, index_vec};

use super::differences::{Change, Difference, Fault, Loss, Party, Weight};
use super::hosted::Hosting;
use super::{Claim, routes};
use crate::edit::{DistributionId, FileId};
use crate::error::Result;
use crate::loader::{Binary, Dependency, LoadFault, Mode, ObjectId, Process, Via};
use crate::paths;
use crate::plan::{Load, Member, Route, Setting, Way};
use crate::text::{Text, file_name, path_of, show};

pub(super) struct Comparison<'a> {
    pub claim: Claim<'a>,
    before: Before<'a>,
    pub after: Process<'a>,
    /// What each object of today becomes.
    pub counterparts: IndexVec<ObjectId, Option<ObjectId>>,
    /// The root, if it is no member.
    pub bystander: Option<&'a Member>,
    distribution: Option<DistributionId>,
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

/// One DT_NEEDED entry that is answered today.
#[derive(Clone, Copy)]
pub(super) struct Need<'n> {
    pub requester: Pair,
    pub before: &'n Dependency,
    pub after: &'n Dependency,
    /// What it gets today, and the file of the plan that should take that one's place.
    pub target: ObjectId,
    pub successor: Option<FileId>,
}

impl Need<'_> {
    fn pair(&self) -> Option<Pair> {
        Some(Pair {
            before: self.target,
            after: self.after.object?,
        })
    }
}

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

    /// Follows the dependencies of both processes in step.
    fn walk(&self) -> Findings {
        let mut findings = Findings::default();
        for (before, after) in self.before().loads.iter().zip(&self.after.loads) {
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
                findings
                    .pairs
                    .extend(self.needs(pair).iter().filter_map(Need::pair));
                continue;
            }
            for need in self.needs(pair) {
                self.judge(need, &mut findings);
            }
            self.compare_faults(pair, &mut findings);
            if self.claim.request.sets_needed() && !self.is_hosted() {
                self.find_added(pair, &mut findings);
            }
        }
        findings
    }

    /// What `set-needed` removes or replaces is left out: that was asked for.
    fn needs(&self, requester: Pair) -> Vec<Need<'_>> {
        let old = self.before().view(requester.before).linkage().libraries();
        let new: Vec<&Vec<u8>> = self
            .after
            .view(requester.after)
            .linkage()
            .libraries()
            .collect();
        let mut needs = Vec::new();
        for (position, name) in old.enumerate() {
            let new_name = if self.claim.request.sets_needed() {
                Some(name)
            } else {
                new.get(position).copied()
            };
            if let Some(before) = dependency(self.before(), requester.before, position, name)
                && let Some(target) = before.object
                && !self.is_replaced_loader(target)
                && let Some(after) = new_name
                    .and_then(|name| dependency(&self.after, requester.after, position, name))
            {
                let successor = self.successor(requester, target);
                needs.push(Need {
                    requester,
                    before,
                    after,
                    target,
                    successor,
                });
            }
        }
        needs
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
            None => plan
                .file_of(image, None)
                .filter(|&file| plan.files[file].beside.is_none()),
        }
    }

    fn outcome(&self, need: Need) -> Outcome {
        let Some(object) = need.after.object else {
            return Outcome::Lost;
        };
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
        let requester = need.requester.after;
        if let Some(library) = self.doubled_library(need) {
            return findings.differences.push(self.difference(
                requester,
                Weight::Refusal,
                Change::TwoCopies { library },
            ));
        }
        if outcome == Outcome::Same && !routes::is_left_behind(self, need) {
            return;
        }
        let route = routes::find(self, need);
        if outcome == Outcome::Same {
            return findings.routes.extend(route.ok());
        }
        if let Some(change) = self.needs_original(need, outcome, route.is_ok()) {
            return findings
                .differences
                .push(self.difference(requester, Weight::Refusal, change));
        }
        let library = show(&need.after.name);
        let difference = match need.after.object.filter(|_| outcome == Outcome::Other) {
            Some(other) => {
                let now = self.label(other);
                self.difference(
                    requester,
                    Weight::Warning,
                    Change::OtherLibrary { library, now },
                )
            }
            None => {
                let why = why_lost(&route);
                self.difference(
                    requester,
                    self.weight_of_loss(need, outcome),
                    Change::LosesLibrary { library, why },
                )
            }
        };
        findings.differences.push(difference);
        // `set-soname` on loose files says where they will be, but need not know where they will run.
        if outcome != Outcome::NotBySearch
            || self.claim.request.isolates()
            || routes::had_a_path(need)
        {
            findings.routes.extend(route.ok());
        }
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
        let is_private = need
            .successor
            .is_some_and(|file| claim.plan.files[file].private);
        let is_asked_for = claim.request.sets_search_path() || claim.plan.changes_nothing();
        if is_asked_for || outcome == Outcome::NotBySearch && !is_private {
            Weight::Warning
        } else {
            Weight::Refusal
        }
    }

    /// A library outside the set needs libLLVM too, so one program would get it twice. In the load of
    /// a bystander only the root counts: a program may use both comgr and Mesa, which is the point.
    fn doubled_library(&self, need: Need) -> Option<Text> {
        let requester = need.requester.after;
        if self.file(requester).is_some()
            || self.claim.request.allows_two_copies
            || self.is_hosted()
        {
            return None;
        }
        let plan = self.claim.plan;
        let image = self.before().image(need.target);
        let is_doubled = if self.bystander.is_some() {
            let is_copy = |object: ObjectId| {
                self.file(object)
                    .is_some_and(|file| plan.files[file].beside.is_some())
            };
            let mut namesakes = self
                .after
                .objects
                .iter_enumerated()
                .filter(|(_, object)| std::ptr::eq(&*object.image, image));
            requester == ObjectId::FIRST && namesakes.any(|(object, _)| is_copy(object))
        } else {
            plan.file_of(image, self.distribution)
                .is_some_and(|file| plan.files[file].private)
        };
        is_doubled.then(|| show(image.name()))
    }

    fn compare_faults(&self, pair: Pair, findings: &mut Findings) {
        let faults = self.after.faults_of(pair.after);
        if faults.is_empty() || self.is_hosted() {
            return;
        }
        let known: HashSet<_> = self
            .before()
            .faults_of(pair.before)
            .iter()
            .map(kind_of)
            .collect();
        for fault in faults
            .iter()
            .filter(|fault| !known.contains(&kind_of(fault)))
        {
            let fault = match fault {
                LoadFault::MissingVersion { provider, node } => Fault::MissingVersion {
                    node: show(node),
                    library: show(file_name(&self.after.objects[*provider].path)),
                },
                LoadFault::VersionsOfUnloaded { library } => Fault::VersionsOfUnloaded {
                    library: show(library),
                },
                _ => Fault::Refused,
            };
            findings.differences.push(self.difference(
                pair.after,
                self.weight_of_breakage(),
                Change::Fault(fault),
            ));
        }
    }

    /// Whoever changes DT_NEEDED or the search path may be one step from making it right again.
    pub fn weight_of_breakage(&self) -> Weight {
        let request = self.claim.request;
        let is_asked_for =
            request.sets_needed() || request.sets_search_path() && !request.isolates();
        if is_asked_for || self.claim.plan.changes_nothing() {
            Weight::Warning
        } else {
            Weight::Refusal
        }
    }

    fn find_added(&self, pair: Pair, findings: &mut Findings) {
        let old = &self.before().view(pair.before).linkage().needed;
        for dependency in &self.after.objects[pair.after].dependencies {
            // A member answers to its name, but only in the model.
            let is_by_name_alone = dependency
                .found
                .as_ref()
                .is_some_and(|found| found.via == Via::Input);
            let is_first_to_ask = dependency
                .object
                .is_none_or(|object| self.after.objects[object].loaded_by == Some(pair.after));
            let is_missing = dependency.object.is_none() || is_by_name_alone && is_first_to_ask;
            if is_missing && !old.contains(&dependency.name) {
                let change = Change::MissingLibrary {
                    library: show(&dependency.name),
                };
                findings
                    .differences
                    .push(self.difference(pair.after, Weight::Warning, change));
            }
        }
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
            Some(_) => Party::Excluded,
            None => Party::Dependency,
        }
    }
}

#[derive(Default)]
struct Findings {
    pairs: IndexSet<Pair, foldhash::fast::RandomState>,
    differences: Vec<Difference>,
    routes: Vec<Route>,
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

/// For a loss that is still there once all corrections are made.
fn why_lost(route: &Result<Route, Loss>) -> Loss {
    match route.as_ref().map(|route| &route.way) {
        Ok(Way::Entry { entry, .. }) => Loss::NotCorrected(Some(show(entry))),
        Ok(Way::Name(_)) => Loss::NotCorrected(None),
        Err(why) => why.clone(),
    }
}

pub(super) fn shown(path: &Path) -> Text {
    show(&paths::for_display(&paths::normalize(path)))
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

/// A fault, less what differs between two processes.
fn kind_of(fault: &LoadFault) -> (std::mem::Discriminant<LoadFault>, Option<Vec<u8>>) {
    let node = match fault {
        LoadFault::MissingVersion { node, .. } => Some(node.clone()),
        _ => None,
    };
    (std::mem::discriminant(fault), node)
}
