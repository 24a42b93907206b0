//! Every editing command: open, plan, make each file, give them their places, commit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::destination::{Destination, Target};
use super::make::{Made, Maker};
use super::placing::Placing;
use super::report::{EditReport, FileReport};
use super::{Common, against};
use crate::edit::FileId;
use crate::elf::Mapped;
use crate::error::Result;
use crate::loader::Loader;
use crate::origin::Catalogue;
use crate::output::{self, Output};
use crate::package::{Finished, Inputs, Staging};
use crate::plan::{self, Edit, FilePlan, Member, Request, Setting};
use crate::progress::Progress;
use crate::remark::Remark;

#[derive(Debug, Clone, Default)]
pub struct EditJob {
    /// The command's name, for the report.
    pub command: &'static str,
    pub common: Common,
    pub request: Request,
    pub destination: Destination,
    pub dry_run: bool,
}

impl EditJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<EditReport> {
        self.request.validate()?;
        let target = Target::new(&self.destination, &self.common.inputs)?;
        let mut folders = target.folders(&self.common.inputs);
        let restored = if self.dry_run {
            Vec::new()
        } else {
            output::recover(&target.folders_to_recover(&self.common.inputs))?
        };
        let mut inputs = Inputs::open(
            &self.common.inputs,
            &self.common.filter,
            &target.own_paths(),
            progress,
        )?;
        if matches!(target, Target::InPlace) && !self.request.verbatim {
            if self.may_break_users() {
                inputs.bring_in_users(&self.common.filter);
            }
            folders.extend(inputs.distribution_folders());
        }
        let output = (!self.dry_run)
            .then(|| Output::new(&folders, matches!(target, Target::InPlace)))
            .transpose()?;

        let stop = AtomicBool::new(false);
        let (mut report, sources) = std::thread::scope(|scope| {
            let maker = Maker::new(scope, output.as_ref(), &stop, progress);
            let outcome = self.stage(&inputs, &target, &maker);
            stop.store(true, Ordering::Relaxed);
            // An input that changes under us shows as any kind of fault.
            outcome.map_err(|error| {
                inputs
                    .files
                    .iter()
                    .find(|file| !file.image.file.is_unchanged())
                    .map_or(error, |file| output::has_changed(&file.label))
            })
        })?;
        output.map(|output| output.commit(&sources)).transpose()?;
        report.notes.extend(
            restored
                .iter()
                .map(|path| Remark::about(path, "restored first, after an interrupted run")),
        );
        Ok(report)
    }

    /// Whether it can change a name by which other files use these.
    fn may_break_users(&self) -> bool {
        let mut edits = self.request.edits.iter();
        !self.request.verbatim
            && edits.any(|edit| !matches!(edit, Edit::SearchPath { .. } | Edit::Needed(_)))
    }

    /// Everything but the commit. Also returns the files that were read.
    fn stage(
        &self,
        inputs: &Inputs,
        target: &Target,
        maker: &Maker,
    ) -> Result<(EditReport, Vec<Arc<Mapped>>)> {
        let set = target.set(inputs, self.may_break_users());
        // These are written whether they change or not, so no copy of one is wasted.
        let is_copied = |member: &Member| {
            member.setting != Setting::Archive && !matches!(target, Target::InPlace)
        };
        let mut early: Vec<_> = set
            .members
            .iter()
            .filter(|member| is_copied(member) || member.setting == Setting::Loose)
            .collect();
        early.sort_by_key(|member| std::cmp::Reverse(member.image.bytes().len()));
        early
            .into_iter()
            .for_each(|member| maker.start_copy(member));
        let (catalogue, loader) = (
            Catalogue::load(&self.common.origins)?,
            Loader::new(&self.common.search)?.for_any_processor(),
        );
        inputs.introduce_to(&loader);
        let (request, _rivals) =
            against::resolve(&self.request, inputs, &loader, &catalogue, maker.progress)?;
        let plan = plan::plan(&request, &set, &loader, &catalogue, &|member| {
            maker.start_copy(member)
        })?;
        let placing = Placing::new(inputs, target, &plan)?;

        let is_needed = |file: &FilePlan| {
            !file.is_unchanged() || file.beside.is_some() || is_copied(&file.member)
        };
        let needed: Vec<FileId> = plan
            .files
            .indices()
            .filter(|&file| is_needed(&plan.files[file]))
            .collect();
        let made = needed
            .par_iter()
            .with_max_len(1)
            .map(|&file| Ok((file, maker.make(&plan.files[file], inputs)?)));
        let made: HashMap<FileId, Made> = made
            .collect::<Vec<Result<_>>>()
            .into_iter()
            .collect::<Result<_>>()?;

        let files = plan.files.iter_enumerated().map(|(index, file)| {
            let made = made.get(&index);
            FileReport::new(
                file,
                &placing.outputs[index],
                made.map(|made| made.len),
                made.and_then(|made| made.cross_check.clone()),
            )
        });
        let mut report = EditReport::new(self, &plan, files.collect(), inputs, &placing, target);
        if !matches!(target, Target::InPlace) && self.may_break_users() {
            report.warnings.extend(inputs.warn_of_users(&plan));
        }
        if let Some(output) = maker.output {
            let finished: Finished = made
                .into_iter()
                .filter_map(|(file, made)| Some((file, made.path?)))
                .collect();
            let staging = Staging {
                output,
                progress: maker.progress,
                distributions: (!self.request.verbatim).then_some(&inputs.distributions),
            };
            (report.warnings).extend(placing.write(inputs, target, &finished, &staging)?);
        }
        Ok((
            report,
            plan.files
                .iter()
                .map(|file| Arc::clone(&file.member.image.file))
                .collect(),
        ))
    }
}
