//! Every editing command: open, plan, make each file, give them their places, commit.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::destination::{Destination, Target, each_once};
use super::make::{Made, Maker};
use super::planning::Planning;
use super::proof::ProofReport;
use super::report::{EditReport, FileReport};
use super::usage::Unaccepted;
use super::{Common, Part, digests, turns};
use crate::compare::Proven;
use crate::edit::FileId;
use crate::elf::{Image, Inode, Mapped};
use crate::error::{Error, Result};
use crate::loader::Loader;
use crate::origin::Catalogue;
use crate::output::{self, Output, Restored, Stamp, Turn};
use crate::package::{self, Depth, Finished, Inputs, PackageProblem, Places, Reach, Staging};
use crate::paths;
use crate::plan::{Edit, FilePlan, Forcible, Plan, Request};
use crate::progress::Progress;
use crate::remark::Remark;
use crate::text::show;
use crate::world::{Lookups, Member, Seen, Set, Setting};

#[derive(Debug, Clone, Default)]
pub struct EditJob {
    /// The command's name, for the report.
    pub command: &'static str,
    pub common: Common,
    pub request: Request,
    pub destination: Destination,
    pub dry_run: bool,
    /// Whether the report gives each file's SHA-256.
    pub sha256: bool,
    /// Further edits, each of some of the files alone.
    pub parts: Vec<Part>,
    /// Whether what is replaced is kept for `undo`.
    pub keeps_originals: bool,
    /// Whether the user's command has yet to approve of it.
    pub is_on_trial: bool,
    /// What a run of the user's command looked up.
    pub seen: Arc<Seen>,
}

/// A run that lacks only its commit.
struct Staged {
    report: EditReport,
    /// The files that were read.
    sources: Vec<Arc<Mapped>>,
}

/// How one attempt at an edit ends.
enum Outcome<T> {
    Done(T),
    /// The plan would rename a file that lies outside of what was named.
    RenamesOutside,
    /// These libraries become private, so their other users in the inputs' distributions must follow.
    NeedsUsers(Vec<Arc<Image>>),
    /// An earlier run has left these where this one writes. They are no inputs, and are overwritten.
    Replaces(Vec<PathBuf>),
}

impl EditJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<EditReport> {
        self.request.validate()?;
        let mut job = self.clone();
        job.common.filter = self.filter_of_all();
        if matches!(self.destination, Destination::InPlace) {
            job.common.inputs = each_once(&self.common.inputs, &job.common.filter);
        }
        job.carry_out(progress)
    }

    fn carry_out(&self, progress: &dyn Progress) -> Result<EditReport> {
        let typed = &self.common.inputs;
        let mut target = Target::new(&self.destination, typed)?;

        if target.is_in_place() {
            typed
                .iter()
                .try_for_each(|path| package::refuse_borrowed(path))?;
        }

        let mut turn = Turn::default();
        let mut restored = Vec::new();
        if !self.dry_run {
            let folders = target.folders_to_recover(typed);
            if target.is_in_place() {
                turn = turns::wait(typed, &folders, self.may_break_users())?;
            }
            // A killed run may have left the inputs half replaced, so that is undone before they are read.
            restored = output::recover(&folders)?;
        }

        let mut reach = self.reach();
        let (mut private, mut leftovers) = (Vec::new(), Vec::new());
        let mut report = loop {
            if let Target::InPlace(places) = &mut target {
                *places = Places::new(typed, reach);
            }
            match self.attempt(&target, &turn, &private, &leftovers, progress)? {
                Outcome::Done(report) => break report,
                Outcome::RenamesOutside => reach = Reach::Named,
                Outcome::NeedsUsers(libraries) => private.extend(libraries),
                Outcome::Replaces(paths) => leftovers.extend(paths),
            }
        };
        for path in &restored {
            report.notes.push(Remark::about(path, Restored));
        }
        Ok(report)
    }

    fn reach(&self) -> Reach {
        if self.keeps_originals {
            // `fix` chooses the files itself, so nobody has asked for a link's target.
            Reach::Named
        } else {
            Reach::LoneTargets
        }
    }

    fn attempt(
        &self,
        target: &Target,
        turn: &Turn,
        private: &[Arc<Image>],
        leftovers: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<Outcome<EditReport>> {
        let inputs = self.open(target, private, leftovers, progress)?;
        let output = self.output(target, &inputs, turn)?;

        let stop = AtomicBool::new(false);
        let staged = std::thread::scope(|scope| {
            let maker = Maker::new(scope, output.as_ref(), &stop, progress);
            let staged = self.stage(&inputs, target, private, &maker);
            stop.store(true, Ordering::Relaxed);
            staged
        });
        let mut staged = match staged.map_err(|error| true_cause(error, &inputs))? {
            Outcome::Done(staged) => staged,
            Outcome::RenamesOutside => return Ok(Outcome::RenamesOutside),
            Outcome::NeedsUsers(libraries) => return Ok(Outcome::NeedsUsers(libraries)),
            Outcome::Replaces(paths) => return Ok(Outcome::Replaces(paths)),
        };
        if let Some(output) = output {
            if self.keeps_originals {
                staged.report.undo_layers = output.keep_originals(self.is_on_trial)?;
            }
            output.commit(&staged.sources)?;
        }
        Ok(Outcome::Done(staged.report))
    }

    fn open(
        &self,
        target: &Target,
        private: &[Arc<Image>],
        leftovers: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<Inputs> {
        let Common { inputs, filter, .. } = &self.common;
        let mut skipped = [&target.own_paths(), leftovers].concat();
        if target.is_in_place() {
            skipped.extend(
                inputs
                    .iter()
                    .filter_map(|input| package::conda_cache_in(input)),
            );
        }
        let mut inputs = Inputs::open(inputs, filter, &skipped, progress)?;
        let Target::InPlace(places) = target else {
            return Ok(inputs);
        };
        // That an output lies among the inputs is no news here.
        let shown = Vec::from_iter(
            leftovers
                .iter()
                .map(|it| Some(show(&paths::for_display(it)))),
        );
        inputs.warnings.retain(|it| !shown.contains(&it.file));
        places.introduce_to(&inputs.distributions);
        if self.may_break_users() {
            inputs.bring_in_users(filter, private);
            for (path, _) in &inputs.brought_in {
                inputs.stamps.push((path.clone(), Stamp::at(path)));
            }
        }
        Ok(inputs)
    }

    /// `None` in a dry run.
    fn output(&self, target: &Target, inputs: &Inputs, turn: &Turn) -> Result<Option<Output>> {
        if self.dry_run {
            return Ok(None);
        }
        let mut folders = target.folders(&self.common.inputs);
        if target.is_in_place() {
            folders.extend(inputs.installation_folders());
        }
        // One layer for all of a package, so that `undo` takes back both its programs and its libraries, or neither.
        if self.keeps_originals {
            folders.extend(inputs.shared_environments());
        }
        let output = Output::new(&folders, target.is_in_place())?.during(turn);
        for (path, stamp) in &inputs.stamps {
            output.expect(path, *stamp);
        }
        Ok(Some(output))
    }

    /// Whether it can change a name by which other files use these.
    fn may_break_users(&self) -> bool {
        let of_parts = self.parts.iter().flat_map(|part| &part.edits);
        let mut edits = self.request.edits.iter().chain(of_parts);
        edits.any(Edit::changes_names)
    }

    fn stage(
        &self,
        inputs: &Inputs,
        target: &Target,
        private: &[Arc<Image>],
        maker: &Maker,
    ) -> Result<Outcome<Staged>> {
        // Copying takes longest, so it starts before there is a plan. A fused file is no copy.
        let set = target.set(inputs, self.may_break_users());
        if !self.request.fuses() {
            start_copies(&set, target, maker);
        }
        let catalogue = &Catalogue::load(&self.common.origins)?;
        let lookups = &Lookups::new(catalogue, inputs, &self.seen);
        let loader = &Loader::new(&self.common.search)?.for_any_processor();
        inputs.introduce_to(loader);
        let planning = Planning {
            inputs,
            target,
            whole: &set,
            loader,
            lookups,
        };
        let Proven { mut plan, proof } = self.plan(&planning, maker)?;
        if target.is_in_place() && !plan.leftovers.is_empty() {
            return Ok(Outcome::Replaces(paths_of(&plan.leftovers, inputs)));
        }
        let mut warnings = Vec::new();
        let left = inputs.left_on_original(&plan);
        let mut originals =
            Vec::from_iter(left.iter().map(|left| Arc::clone(&left.copy.member.image)));
        originals.retain(|new| {
            private
                .iter()
                .all(|known| known.file.inode() != new.file.inode())
        });
        if target.is_in_place() && !self.request.fuses() && !originals.is_empty() {
            return Ok(Outcome::NeedsUsers(originals));
        }
        for left in left {
            let library = &left.copy.member;
            let problem = PackageProblem::LeavesUsers {
                users: left.users,
                folder: show(&paths::for_display(&left.folder)),
            };
            // Mesa's drivers each use LLVM for themselves, and pass none of it on.
            warnings.push(if lookups.is_described(&library.image) {
                Remark::about(&library.label, Forcible(problem))
            } else {
                self.request.risks.judge(&library.label, problem)?
            });
        }
        plan.warnings.extend(warnings);
        if renames_outside(&plan, inputs, target) {
            return Ok(Outcome::RenamesOutside);
        }

        // Names come before bytes, so that a dry run refuses what a real one would.
        let placing = planning.place(&plan, &self.request, Depth::Contents)?;
        package::record_absorbed(&mut plan, &inputs.distributions);
        let made = make_files(&plan, inputs, target, maker)?;

        let mut files = Vec::new();
        for (id, file) in plan.files.iter_enumerated() {
            files.push(FileReport::new(file, &placing.outputs[id], made.get(&id)));
        }
        let mut report = EditReport::new(
            self.command,
            self.dry_run,
            &plan,
            files,
            inputs,
            &placing,
            target,
        );
        report.proof = ProofReport::new(&proof, &plan);
        if !target.is_in_place() && self.may_break_users() {
            report.warnings.extend(inputs.warn_of_users(&plan));
        }
        let finished = finished(made);
        placing.unify_placeholders(&plan, &finished)?;
        if self.sha256 {
            digests::of_files(&mut report, &plan, &finished)?;
        }
        if let Some(output) = maker.output {
            let staging = Staging {
                output,
                progress: maker.progress,
                distributions: &inputs.distributions,
            };
            let warnings = placing.write(inputs, target, &finished, &staging)?;
            report.warnings.extend(warnings);
        }
        if self.sha256 {
            digests::of_archives(&mut report, inputs, target, maker.output)?;
        }
        // A recipe may have edited a library that `fuse` then drops from its wheel.
        let packages = placing.arrangements.iter().zip(&inputs.packages);
        let dropped = Vec::from_iter(packages.flat_map(|(it, package)| it.dropped(package)));
        let files = std::mem::take(&mut report.files);
        for (made, (id, file)) in files.into_iter().zip(plan.files.iter_enumerated()) {
            let is_gone = file.is_linked_in || made.changed && dropped.contains(&id);
            report.files.extend((!is_gone).then_some(made));
        }
        self.judge_warnings(&mut report)?;
        let sources = plan.files.iter().flat_map(sources_of).collect();
        Ok(Outcome::Done(Staged { report, sources }))
    }

    fn judge_warnings(&self, report: &mut EditReport) -> Result<()> {
        let risks = &self.request.risks;
        for warning in &report.warnings {
            if risks.strict && !risks.accept(warning.code(), warning.file.as_ref()) {
                let file = warning.file.clone().unwrap_or(show("--strict"));
                return Err(Error::refused(file, Unaccepted(warning.clone())));
            }
            report.warning_codes.push(warning.code());
        }
        Ok(())
    }
}

/// An input that changes while it is read shows as any kind of fault.
fn true_cause(error: Error, inputs: &Inputs) -> Error {
    let mut files = inputs.files.iter();
    if let Some(file) = files.find(|file| !file.image.file.is_unchanged()) {
        return output::has_changed(&file.label);
    }
    match inputs
        .stamps
        .iter()
        .find(|(path, stamp)| !stamp.holds(path))
    {
        Some((path, _)) => output::has_changed(path),
        None => error,
    }
}

/// Every name that these files have in the folders, with the links to them.
fn paths_of(files: &[Inode], inputs: &Inputs) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for package in &inputs.packages {
        let entries = package.entries.iter();
        let names = entries.filter_map(|entry| Some((entry.file?, &*entry.path)));
        for (file, path) in names.chain(package.links_to_files()) {
            if files.contains(&inputs.files[file].image.file.inode()) {
                paths.push(path.to_owned());
            }
        }
    }
    paths
}

fn renames_outside(plan: &Plan, inputs: &Inputs, target: &Target) -> bool {
    let Target::InPlace(places) = target else {
        return false;
    };
    let mut loose = inputs.loose.iter();
    loose.any(|(typed, file)| places.is_outside(typed) && plan.files[*file].new_name().is_some())
}

/// Whether a member is written even if it does not change.
fn is_copied(member: &Member, target: &Target) -> bool {
    member.setting != Setting::Archive && !target.is_in_place()
}

/// Starts with the largest of the files that are sure or likely to be written.
fn start_copies(set: &Set, target: &Target, maker: &Maker) {
    let mut members: Vec<&Member> = set.members.iter().collect();
    members.retain(|member| is_copied(member, target) || member.setting == Setting::Loose);
    members.sort_by_key(|member| Reverse(member.image.bytes().len()));
    for member in members {
        maker.start_copy(member, false);
    }
}

fn is_written(file: &FilePlan, target: &Target) -> bool {
    !file.is_linked_in
        && (!file.is_unchanged() || file.beside.is_some() || is_copied(&file.member, target))
}

fn make_files(
    plan: &Plan,
    inputs: &Inputs,
    target: &Target,
    maker: &Maker,
) -> Result<HashMap<FileId, Made>> {
    let mut ids: Vec<FileId> = plan.files.indices().collect();
    ids.retain(|&id| is_written(&plan.files[id], target));
    let outcomes: Vec<Result<_>> = (ids.into_par_iter().with_max_len(1))
        .map(|id| Ok((id, maker.make(&plan.files[id], inputs)?)))
        .collect();
    // Of several errors the first file's is reported, whichever thread was faster.
    outcomes.into_iter().collect()
}

fn finished(made: HashMap<FileId, Made>) -> Finished {
    let made = made.into_iter();
    made.filter_map(|(id, made)| Some((id, made.path?)))
        .collect()
}

/// The files that an output is made from.
fn sources_of(file: &FilePlan) -> Vec<Arc<Mapped>> {
    match &file.edits.fusion {
        Some(fusion) => fusion
            .parts
            .iter()
            .map(|part| Arc::clone(&part.image.file))
            .collect(),
        None => vec![Arc::clone(&file.member.image.file)],
    }
}
