//! A recipe's edits as one job: one plan, one comparison, one repack.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::edit::EditJob;
use super::make::Maker;
use super::planning::Planning;
use super::usage::UsageProblem;
use super::{against, parts};
use crate::compare::Proven;
use crate::edit::FileId;
use crate::elf::Inode;
use crate::error::{Error, Result};
use crate::package::{Filter, Inputs};
use crate::paths;
use crate::plan::{self, Draft, Edit, Request, Step};
use crate::world::Set;

impl EditJob {
    /// Adds the edits of another job, to follow this one's. What that reads and accepts goes for
    /// both, but its `--include`, `--exclude` and `--allow-empty` only for its own edits.
    pub fn then(&mut self, next: Self) -> Result<()> {
        let (request, added) = (&mut self.request, next.request);
        // `fuse` links in every private copy, and those of `hide` are meant to stay files.
        if request.isolates() && added.isolates() && (request.fuses() || added.fuses()) {
            return Err(Error::of(UsageProblem::FuseWithHide));
        }
        // Symbols and versions are planned from the files' needs as they are today.
        let drops_a_need =
            |edit: &Edit| matches!(edit, Edit::Needed(change) if change.names_an_entry());
        let edits_symbols = |edit: &Edit| {
            matches!(
                edit,
                Edit::Hide(_) | Edit::Rename(_) | Edit::AddVersion { .. } | Edit::Script(_)
            )
        };
        if request.edits.iter().any(drops_a_need) && added.edits.iter().any(edits_symbols) {
            return Err(Error::of(UsageProblem::SymbolsAfterNeeds));
        }
        // In the Rust API, the first edit is a job of its own.
        if !request.edits.is_empty() && !matches!(request.edits[0], Edit::Step(_)) {
            let first = Step {
                fuses: request.fuses(),
                ..Step::default()
            };
            request.edits.insert(0, Edit::Step(first));
        }
        let fuses = added.fuses();
        request.fuse = request.fuse.take().or(added.fuse);
        request.risks.force |= added.risks.force;
        request.depends.extend(added.depends);
        request.risks.strict |= added.risks.strict;
        request.risks.allowed.extend(added.risks.allowed);
        request.edits.push(Edit::Step(Step {
            filter: next.common.filter,
            allow_empty: added.allow_empty,
            fuses,
            is_resumed: false,
        }));
        request.edits.extend(added.edits);

        let (common, search) = (&mut self.common, next.common.search);
        common.origins.extend(next.common.origins);
        common.search.library_path.extend(search.library_path);
        common.search.sysroot = common.search.sysroot.take().or(search.sysroot);
        Ok(())
    }

    /// What is read at all. A damaged file, for one, may stay only if every step leaves it out.
    pub(super) fn filter_of_all(&self) -> Filter {
        let steps = self.request.steps().map(|(step, _)| step.filter.clone());
        Filter {
            steps: steps.collect(),
            ..self.common.filter.clone()
        }
    }

    pub(super) fn plan(&self, planning: &Planning, maker: &Maker) -> Result<Proven> {
        let Planning {
            inputs,
            whole,
            loader,
            lookups,
            ..
        } = *planning;
        let (mut request, _rivals) = against::resolve(
            &self.request,
            inputs,
            loader,
            lookups.catalogue,
            maker.progress,
        )?;
        request.paths = Arc::new(self.paths_to_filter(inputs));
        request.word = plan::word_of_request(&request, &self.common.filter, lookups.catalogue)?;
        let mut proven = if request.fuses() {
            planning.run_fuse(&request, |draft| {
                if let Some(parts) = plan::sole_fusion(draft.plan()) {
                    maker.start_fusing(parts, inputs);
                }
                maker.start_hashes(draft);
            })?
        } else {
            let start_copies = |draft: &Draft| {
                draft
                    .copies()
                    .for_each(|member| maker.start_copy(member, true));
                maker.start_hashes(draft);
            };
            let plan_one = |request: &Request, set: &Set| planning.run(request, set, start_copies);
            parts::plan(&self.parts, &request, whole, &plan_one)?
        };
        plan::record_request(&request, &mut proven.plan);
        Ok(proven)
    }

    /// The paths that `--include` and `--exclude` are tried on, if a step has either.
    fn paths_to_filter(&self, inputs: &Inputs) -> HashMap<Inode, Vec<PathBuf>> {
        let mut paths: HashMap<Inode, Vec<PathBuf>> = HashMap::default();
        if self.request.steps().all(|(step, _)| step.filter.is_empty()) {
            return paths;
        }
        let mut add = |file: FileId, path: &Path| {
            let inode = inputs.files[file].image.file.inode();
            paths.entry(inode).or_default().push(path.to_owned());
        };
        for package in &inputs.packages {
            for entry in &package.entries {
                if let Some(file) = entry.file {
                    add(file, &package.rebase(&entry.path, Path::new("")));
                }
            }
        }
        for (file, input) in inputs
            .files
            .iter_enumerated()
            .filter(|(_, it)| it.package.is_none())
        {
            let owner = inputs.distribution_of(input);
            let path = paths::resolve_folder(&input.path);
            let inner = owner.and_then(|owner| path.strip_prefix(&owner.root).ok());
            add(file, inner.unwrap_or(&input.label));
        }
        paths
    }
}
