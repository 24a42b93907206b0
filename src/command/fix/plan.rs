//! `fix INPUT...`: all of `check`'s cures, as one plan.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::groups;
use super::outcome::Cured;
use crate::check::{Checker, Cure, File, Files, Finding, Problem, Severity, When};
use crate::command::check::Typed;
use crate::command::destination::{Destination, Target};
use crate::command::{EditJob, Part};
use crate::elf::Inode;
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode};
use crate::origin::Catalogue;
use crate::package::Inputs;
use crate::progress::Progress;
use crate::text::Text;
use crate::world::Scenario;

#[derive(Debug)]
pub enum FixProblem {
    /// The command took this file in the place of the one that was edited.
    NewCopy(Text),
    NothingToCure {
        /// How many warnings were passed over as mere suppositions.
        supposed: usize,
    },
    /// With the fault in words.
    Incurable {
        summary: String,
        next: String,
    },
    ResultHasFault {
        summary: String,
    },
}

pub struct FixPlan {
    pub cured: Vec<Cured>,
    /// The faults that no edit of the inputs ends.
    pub incurable: Vec<Finding>,
    pub(super) supposed: usize,
    pub job: EditJob,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    All,
    /// The inputs are a result, and only its faults count.
    Faults,
    /// The same for copies, beside which nothing else may change, and which may be moved yet.
    ClashesOfCopies,
}

impl FixPlan {
    /// The job's request has the flags, and no edits.
    pub fn new(job: EditJob, progress: &dyn Progress) -> Result<Self> {
        Self::aiming(Aim::All, job, progress)
    }

    pub(super) fn aiming(aim: Aim, mut job: EditJob, progress: &dyn Progress) -> Result<Self> {
        let common = &job.common;
        let catalogue = Catalogue::load(&common.origins)?;
        let loader = Loader::new(&common.search)?;
        let skipped = Target::new(&job.destination, &common.inputs)?.own_paths();
        let inputs = Inputs::open(&common.inputs, &common.filter, &skipped, progress)?;
        inputs.introduce_to(&loader);
        let typed = Typed::new(inputs);
        let orders = typed.load_orders(&loader)?;
        if orders.is_empty() {
            return Err(Error::about(&common.inputs[0], Problem::NothingToCheck));
        }
        let checker = Checker::new(&loader, &catalogue, Files::of(typed.all_inputs()));
        let mut chooser = Chooser::new(&checker, &typed.inputs, &job.destination, aim);
        chooser.examine(orders)?;

        let cures = chooser.cured.iter().map(|cured| &cured.cure);
        let groups = groups::of(cures);
        for group in &groups {
            job.common
                .search
                .library_path
                .extend(group.library_path.clone());
            let outsiders = group.files.iter().filter(|file| !chooser.is_input(file));
            job.common
                .inputs
                .extend(outsiders.map(|file| file.label.clone()));
            job.parts.push(Part {
                files: group.files.iter().map(|file| chooser.label(file)).collect(),
                edits: group.edits(),
            });
        }
        job.keeps_originals =
            matches!(job.destination, Destination::InPlace) && aim != Aim::ClashesOfCopies;
        Ok(Self {
            cured: chooser.cured,
            incurable: chooser.incurable,
            supposed: chooser.supposed,
            job,
        })
    }
}

struct Chooser<'a> {
    checker: &'a Checker<'a>,
    /// What the inputs' files are called.
    labels: HashMap<Inode, &'a PathBuf>,
    excluded: HashSet<Inode>,
    is_in_place: bool,
    aim: Aim,
    cured: Vec<Cured>,
    incurable: Vec<Finding>,
    supposed: usize,
}

impl<'a> Chooser<'a> {
    fn new(
        checker: &'a Checker<'a>,
        inputs: &'a Inputs,
        destination: &Destination,
        aim: Aim,
    ) -> Self {
        let files = inputs.files.iter();
        Self {
            checker,
            labels: files
                .map(|file| (file.image.file.inode(), &file.label))
                .collect(),
            excluded: inputs
                .excluded
                .iter()
                .map(|file| file.image.file.inode())
                .collect(),
            is_in_place: matches!(destination, Destination::InPlace),
            aim,
            cured: Vec::new(),
            incurable: Vec::new(),
            supposed: 0,
        }
    }

    fn is_input(&self, file: &File) -> bool {
        self.labels.contains_key(&file.image.file.inode())
    }

    fn label(&self, file: &File) -> PathBuf {
        let own = self.labels.get(&file.image.file.inode());
        own.map_or(&file.label, |label| label).clone()
    }

    /// Of four libraries with an LLVM each, the first in a load order captures the other three. If
    /// that one is cured, the next takes its place, so the orders are examined again without it.
    fn examine(&mut self, mut orders: Vec<Scenario>) -> Result<()> {
        let mut known = HashSet::default();
        // Each round but the last finds something new, so this ends.
        for round in 0usize.. {
            let mut silenced = HashSet::default();
            for finding in self.checker.findings(&orders, Vec::new())? {
                if !known.insert(finding.identity()) || round > 0 && finding.parties().is_none() {
                    continue;
                }
                let is_passed_over = match self.aim {
                    Aim::All => false,
                    Aim::ClashesOfCopies if finding.is_load_failure() => true,
                    Aim::Faults | Aim::ClashesOfCopies => finding.severity != Severity::Fault,
                };
                if is_passed_over {
                    continue;
                }
                if is_mere_supposition(&finding) {
                    self.supposed += usize::from(!finding.cures.is_empty());
                    continue;
                }
                let Some(cure) = self.choose(&finding, round > 0) else {
                    self.incurable
                        .extend((finding.severity == Severity::Fault).then_some(finding));
                    continue;
                };
                if !cure.touches(&finding.library) {
                    silenced.extend(cure.files().iter().map(|file| file.image.file.inode()));
                }
                self.cured.push(Cured { finding, cure });
            }
            if silenced.is_empty() {
                break;
            }
            for order in &mut orders {
                order
                    .opens
                    .retain(|open| !silenced.contains(&open.root.image.file.inode()));
            }
        }
        // A missing symbol often follows from a wrong file, which has a cure.
        let causes: HashSet<usize> = self.cured.iter().map(|cured| cured.finding.cause).collect();
        self.incurable
            .retain(|finding| !finding.is_load_failure() || !causes.contains(&finding.cause));
        Ok(())
    }

    /// The best cure within the inputs, or else the best that may be applied at all.
    fn choose(&self, finding: &Finding, prefers_loser: bool) -> Option<Arc<Cure>> {
        let allowed = finding.cures.iter().filter(|cure| self.may_apply(cure));
        let best = allowed.min_by_key(|cure| {
            let is_within = cure.files().iter().all(|file| self.is_input(file));
            (!is_within, prefers_loser && !cure.touches(&finding.library))
        });
        best.cloned()
    }

    fn may_apply(&self, cure: &Cure) -> bool {
        cure.files().iter().all(|file| {
            // A copy elsewhere would have another folder to look in.
            let would_move = cure.depends_on_place() && file.bundle.is_none();
            let is_protected = !self.is_input(file)
                && (self.aim == Aim::ClashesOfCopies || file.is_systems(self.checker.loader));
            let is_barred = if self.is_in_place {
                is_protected
            } else {
                would_move
            };
            !is_barred && !self.excluded.contains(&file.image.file.inode())
        })
    }
}

/// A warning that holds only if an installed package opened a library in a way that few do. To cure
/// all those would edit most of an environment that works.
fn is_mere_supposition(finding: &Finding) -> bool {
    finding.severity != Severity::Fault
        && finding.when.iter().any(|when| {
            matches!(
                when,
                When::OpenedFirst(_, Mode::Global) | When::OpenedLater(_, Mode::Global)
            )
        })
        && finding.files().any(|file| file.is_installed())
}
