//! `fix --run`: cures are tried in place, the likeliest and smallest first, until the command works.
//!
//! The command is the judge. A cure stays if the command then works or gets further, or if it ends
//! a sure fault and does no harm. Any other is rolled back at once, and all are if the command
//! never works. Once it does, those that took it no further go too, unless it needs them.
//! Each is committed with its originals, so `undo` also serves after a kill.
//!
//! A setting is tried as a cure like any other. But it lasts only for our own runs, so if the command
//! needs one, nothing is changed and the user gets the line to run.

use std::ffi::OsString;
use std::sync::Arc;

use foldhash::HashSet;

use super::outcome::{Applied, Cured, Dismissal, Dismissed, RunFixReport, Workaround};
use super::plan::FixProblem;
use super::settings;
use crate::check::{Confidence, Cure, CureIdentity, Detail, Finding, Setting, Severity};
use crate::command::check::Observation;
use crate::command::{Common, Destination, EditJob, EditReport, Rerun};
use crate::error::{Error, Result};
use crate::loader::Loader;
use crate::name::Glob;
use crate::output::undo;
use crate::plan::{Request, Risks};
use crate::progress::Progress;
use crate::record::Ending;
use crate::text::{bytes_of, show};
use crate::{package, paths};

pub struct RunFixJob {
    pub common: Common,
    pub rerun: Rerun,
    pub dry_run: bool,
    pub risks: Risks,
}

impl RunFixJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<RunFixReport> {
        let first = match self.dry_run {
            true => self.rerun.observe(&self.common)?,
            false => self.rerun.observe_settled(&self.common)?,
        };
        let mut search = Search {
            job: self,
            progress,
            loader: Loader::new(&self.common.search)?,
            has_failed: !first.ending.is_success(),
            now: first.clone(),
            applied: Vec::new(),
            settings: Vec::new(),
            dismissed: Vec::new(),
            tried: HashSet::default(),
        };
        let outcome = if self.dry_run {
            search.plan()
        } else {
            search.cure()
        };
        let works = outcome.is_ok() && search.now.ending.is_success();
        let had_edits = !search.applied.is_empty();
        if !self.dry_run && (!works || !search.settings.is_empty()) {
            search.roll_back_all(works)?;
            search.now = first.clone();
        }
        for applied in &search.applied {
            undo::end_trial(&applied.report.undo_layers);
        }
        outcome?;
        let mut workaround = None;
        if works && !search.settings.is_empty() {
            workaround = Some(Workaround {
                variables: search.variables(),
                needs_edits: had_edits && !search.observe()?.ending.is_success(),
                cured: std::mem::take(&mut search.settings),
            });
        }
        Ok(search.into_report(first.ending, workaround))
    }
}

struct Search<'a> {
    job: &'a RunFixJob,
    progress: &'a dyn Progress,
    loader: Loader,
    /// Whether the first run did.
    has_failed: bool,
    /// The latest run, with the cures that are applied.
    now: Observation,
    applied: Vec<Applied>,
    settings: Vec<Cured>,
    dismissed: Vec<Dismissed>,
    tried: HashSet<CureIdentity>,
}

impl Search<'_> {
    fn cure(&mut self) -> Result<()> {
        let mut idle = HashSet::default();
        while let Some(cured) = self.next_cure() {
            let identity = cured.cure.identity();
            let finding = cured.finding.clone();
            let is_setting = matches!(*cured.cure, Cure::Set(_));
            if is_setting {
                self.settings.push(cured);
            } else if let Some(report) = self.apply(&cured.cure)? {
                self.applied.push(Applied { cured, report });
            } else {
                // Another run may have just made this very cure.
                if finding.files().any(|file| !file.image.file.is_unchanged()) {
                    self.now = self.observe()?;
                }
                continue;
            }
            let next = self.observe()?;
            if let Some(copy) = self.now.file_replaced_in(&next, &finding.library.path) {
                return Err(Error::refused(
                    &finding.library.label,
                    FixProblem::NewCopy(show(&copy)),
                ));
            }
            if self.has_helped(&finding, &next) {
                let is_same = next.ending == self.now.ending && next.opened == self.now.opened;
                self.now = next;
                if !self.now.ending.is_success() {
                    idle.extend((is_same && !finding.is_about_loading()).then_some(identity));
                } else if !idle.is_empty() && self.settings.is_empty() {
                    self.do_without(&std::mem::take(&mut idle))?;
                }
            } else if let Some(Cured { cure, .. }) = self.settings.pop_if(|_| is_setting) {
                let why = Dismissal::NoHelp(next.ending);
                self.dismissed.push(Dismissed { cure, why });
            } else {
                self.roll_back_last(next.ending)?;
            }
        }
        Ok(())
    }

    /// Makes the cures again without these, and with them if the command then fails.
    fn do_without(&mut self, idle: &HashSet<CureIdentity>) -> Result<()> {
        let all = Vec::from_iter(self.applied.iter().map(|applied| applied.cured.clone()));
        let mut needed = all.clone();
        needed.retain(|cured| !idle.contains(&cured.cure.identity()));
        for cures in [needed, all] {
            self.roll_back_all(true)?;
            for cured in cures {
                if let Some(report) = self.apply(&cured.cure)? {
                    self.applied.push(Applied { cured, report });
                }
            }
            self.now = self.observe()?;
            if self.now.ending.is_success() {
                break;
            }
        }
        Ok(())
    }

    fn variables(&self) -> Vec<OsString> {
        let settings = self.settings.iter().filter_map(|cured| match &*cured.cure {
            Cure::Set(setting) => Some(setting),
            _ => None,
        });
        settings::variables(&Vec::<&Setting>::from_iter(settings))
    }

    fn observe(&self) -> Result<Observation> {
        let job = self.job;
        match self.settings.is_empty() {
            true => job.rerun.observe(&job.common),
            false => settings::with(&job.rerun, self.variables()).observe(&job.common),
        }
    }

    /// What a real run would begin with: a cure for each fault, or else for the first suspect.
    fn plan(&mut self) -> Result<()> {
        while let Some(cured) = self.next_cure() {
            if !self.applied.is_empty() && cured.finding.confidence != Confidence::Certain {
                break;
            }
            if matches!(*cured.cure, Cure::Set(_)) {
                continue;
            }
            if let Some(report) = self.apply(&cured.cure)? {
                let cause = cured.finding.cause;
                self.now.findings.retain(|finding| finding.cause != cause);
                self.applied.push(Applied { cured, report });
            }
        }
        Ok(())
    }

    /// Each finding's best cure comes before any finding's second best, unless it is a sure fault.
    /// Of the likely findings, and then of the others, all edits come before any setting.
    fn next_cure(&mut self) -> Option<Cured> {
        let mut best: Option<(_, &Finding, &Arc<Cure>)> = None;
        for finding in self
            .now
            .findings
            .iter()
            .filter(|finding| self.is_wanted(finding))
        {
            let mut cures = finding.cures.iter().enumerate();
            let Some((place, cure)) =
                cures.find(|(_, cure)| !self.tried.contains(&cure.identity()))
            else {
                continue;
            };
            let is_sure = finding.confidence == Confidence::Certain;
            let place = if is_sure || !self.has_run_with(finding) {
                0
            } else {
                place
            };
            let is_setting = matches!(**cure, Cure::Set(_));
            let place = (finding.confidence > Confidence::Likely, is_setting, place);
            if best.is_none_or(|(known, ..)| place < known) {
                best = Some((place, finding, cure));
            }
        }
        let (_, finding, cure) = best?;
        let cured = Cured {
            finding: finding.clone(),
            cure: Arc::clone(cure),
        };
        self.tried.insert(cured.cure.identity());
        Some(cured)
    }

    /// Why its cures were not kept.
    fn dismissals(&self, finding: &Finding) -> impl Iterator<Item = &Dismissal> {
        let own = HashSet::from_iter(finding.cures.iter().map(|cure| cure.identity()));
        let dismissed = self.dismissed.iter();
        let dismissed = dismissed.filter(move |it| own.contains(&it.cure.identity()));
        dismissed.map(|it| &it.why)
    }

    /// Whether the command has been tried with one of its cures, and not just been denied it.
    fn has_run_with(&self, finding: &Finding) -> bool {
        self.dismissals(finding)
            .any(|why| matches!(why, Dismissal::NoHelp(_)))
    }

    /// A cure that was refused clears nobody. coriolis links Qt 4 and Qt 5, and crashes in one of them.
    fn is_untried_suspect(&self, finding: &Finding) -> bool {
        self.now.ending.is_violent()
            && finding.is_implicated
            && finding.confidence <= Confidence::Possible
            && self.dismissals(finding).next().is_some()
            && !self.has_run_with(finding)
    }

    /// While the command fails, whatever could be the cause. Then the sure faults of the cured
    /// parties, and what they would still do to each other in the opposite order. If it never failed, all sure faults.
    fn is_wanted(&self, finding: &Finding) -> bool {
        if !self.now.ending.is_success() {
            return !finding.is_reversed && self.is_suspect(finding);
        }
        if !self.settings.is_empty() {
            return false;
        }
        let applied = self.applied.iter();
        let cured = Vec::from_iter(applied.filter_map(|it| it.cured.finding.parties()));
        let own = finding.parties();
        let is_same_clash = own.as_ref().is_some_and(|own| cured.contains(own));
        let mut parties = own.iter().flatten();
        if self.has_failed && !parties.any(|party| cured.as_flattened().contains(party)) {
            return false;
        }
        match finding.confidence {
            Confidence::Certain => !finding.is_reversed || is_same_clash || self.applied.is_empty(),
            Confidence::Likely => is_same_clash,
            _ => false,
        }
    }

    /// The less likely a finding is to do harm, the more it takes to try its cure. A command that
    /// merely exits with an error has most often a fault of its own.
    fn is_suspect(&self, finding: &Finding) -> bool {
        let is_violent = self.now.ending.is_violent();
        let is_between = finding.is_between_distributions();
        // No capture makes the loader refuse a file.
        let mut sure = self
            .now
            .findings
            .iter()
            .filter(|it| it.confidence == Confidence::Certain);
        if !is_violent && !finding.is_about_loading() && sure.any(Finding::is_load_failure) {
            return false;
        }
        match finding.confidence {
            // It takes only one more run.
            _ if matches!(finding.detail, Detail::Imposed(_) | Detail::Misled(..)) => true,
            Confidence::Certain | Confidence::Likely => true,
            Confidence::Possible => is_violent || is_between || finding.is_implicated,
            Confidence::Remote => {
                let is_hang = matches!(self.now.ending, Ending::TimedOut(_));
                // Once libstdc++ has bound to a package's functions, any later user of it may crash.
                let spoils_runtime = is_violent
                    && matches!(&finding.detail, Detail::RuntimeCaptured(runtime) if runtime.path == finding.library.path);
                spoils_runtime || (finding.is_implicated || is_hang) && (is_violent || is_between)
            }
            Confidence::Harmless => false,
        }
    }

    /// Each cure that stays takes the command further or lessens what is wrong, so the search ends.
    fn has_helped(&self, cured: &Finding, next: &Observation) -> bool {
        let now = &self.now;
        let identity = cured.identity();
        let left = next.findings.iter().find(|it| it.identity() == identity);
        if now.ending.is_success() {
            let has_shrunk = left.is_none_or(|left| left.symbols.len() < cured.symbols.len());
            return next.ending.is_success() && has_shrunk;
        }
        if next.ending.is_success() || next.opened != now.opened {
            return next.ending.is_success() || next.opened > now.opened;
        }
        let is_sure = cured.confidence == Confidence::Certain;
        // A library that is found at last may lack the next.
        let has_broken = !cured.is_load_failure() && load_faults(next) > load_faults(now);
        left.is_none() && (is_sure || next.ending != now.ending) && !has_broken
    }

    /// `None` if it may not be applied, or is refused.
    fn apply(&mut self, cure: &Arc<Cure>) -> Result<Option<EditReport>> {
        let mut files = cure.files().iter();
        let why = match files.find(|file| file.is_systems(&self.loader)) {
            Some(file) => Dismissal::Systems(Arc::clone(file)),
            None => match self.edit(cure) {
                // A second `--bind-self` on one library has nothing left to do.
                Ok(report) if report.files.iter().all(|file| !file.changed) => return Ok(None),
                Ok(report) => return Ok(Some(report)),
                Err(error) => Dismissal::Refused(error),
            },
        };
        let cure = Arc::clone(cure);
        self.dismissed.push(Dismissed { cure, why });
        Ok(None)
    }

    fn edit(&self, cure: &Cure) -> Result<EditReport> {
        let files = cure.files();
        for file in files.iter() {
            let spelled = self
                .now
                .paths
                .iter()
                .filter(|path| path.file_name() == file.path.file_name());
            spelled
                .filter(|path| paths::resolve_folder(path) == file.path)
                .try_for_each(|path| package::refuse_borrowed(path))?;
        }
        let mut common = self.job.common.clone();
        common.inputs = files.iter().map(|file| file.label.clone()).collect();
        common
            .search
            .library_path
            .extend(cure.library_path().cloned());
        // A rival in the same distribution must not be brought in as a user.
        for rival in cure.rivals() {
            if let Some(own) = &rival.distribution
                && files.iter().any(|file| file.is_in_distribution_of(rival))
            {
                let inner = paths::relative(&own.root, &rival.path);
                common.filter.exclude.push(Glob::new(bytes_of(&inner)));
            }
        }
        let job = EditJob {
            command: "fix",
            common,
            request: Request {
                edits: cure.edits(),
                risks: self.job.risks.clone(),
                ..Request::default()
            },
            destination: Destination::InPlace,
            dry_run: self.job.dry_run,
            keeps_originals: true,
            is_on_trial: true,
            ..EditJob::default()
        };
        job.run(self.progress)
    }

    fn roll_back_last(&mut self, ending: Ending) -> Result<()> {
        if let Some(Applied { cured, report }) = self.applied.pop() {
            undo::roll_back(&report.undo_layers)?;
            self.dismissed.push(Dismissed {
                cure: cured.cure,
                why: Dismissal::NoHelp(ending),
            });
        }
        Ok(())
    }

    fn roll_back_all(&mut self, have_helped: bool) -> Result<()> {
        let known = self.dismissed.len();
        while !self.applied.is_empty() {
            self.roll_back_last(self.now.ending)?;
        }
        if have_helped {
            self.dismissed.truncate(known);
        }
        Ok(())
    }

    fn into_report(self, before: Ending, workaround: Option<Workaround>) -> RunFixReport {
        let mut findings = self.now.findings.clone();
        findings.retain(|finding| {
            finding.severity == Severity::Fault
                || finding.confidence == Confidence::Likely && finding.is_load_failure()
                || self.is_untried_suspect(finding)
        });
        // A clash whose cure changed nothing is not what the command fails over.
        findings.sort_by_key(|finding| !finding.is_about_loading() && self.has_run_with(finding));
        let Observation {
            ending,
            crashed_in,
            last_output,
            notes,
            ..
        } = self.now;
        let is_changed = !self.applied.is_empty();
        RunFixReport {
            ok: is_changed || ending.is_success() && findings.is_empty(),
            before,
            after: (is_changed && !self.job.dry_run).then_some(ending),
            applied: self.applied,
            dismissed: self.dismissed,
            faults: findings,
            crashed_in,
            workaround,
            last_output: if ending.is_success() {
                Vec::new()
            } else {
                last_output
            },
            notes,
        }
    }
}

/// A cure that adds to these has broken something.
fn load_faults(observation: &Observation) -> usize {
    let findings = observation.findings.iter();
    let faults = findings.filter(|finding| finding.severity == Severity::Fault);
    faults.filter(|finding| finding.is_load_failure()).count()
}
