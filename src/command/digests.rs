//! `--sha256`: the hashes of what an edit read and what it staged.

use std::path::Path;

use rayon::prelude::*;

use super::destination::Target;
use super::report::{Digests, EditReport};
use crate::edit::FileId;
use crate::error::{Context, Result};
use crate::output::Output;
use crate::package::{Finished, Inputs, sha256_of};
use crate::plan::Plan;

/// It must come before the finished files take their names.
pub(super) fn of_files(report: &mut EditReport, plan: &Plan, finished: &Finished) -> Result<()> {
    let rows = report.files.par_iter_mut().enumerate();
    rows.try_for_each(|(index, row)| {
        let id = FileId::new(index);
        let before = hash(&plan.files[id].member.image.file.path)?;
        let after = match finished.get(&id) {
            _ if !row.changed => Some(before.clone()),
            Some(path) => Some(hash(path)?),
            None => None,
        };
        row.sha256 = Some(Digests { before, after });
        Ok(())
    })
}

/// It must come between staging and the commit. `output` is `None` in a dry run.
pub(super) fn of_archives(
    report: &mut EditReport,
    inputs: &Inputs,
    target: &Target,
    output: Option<&Output>,
) -> Result<()> {
    for (row, package) in report.packages.iter_mut().zip(&inputs.packages) {
        if !package.is_archive() {
            continue;
        }
        let before = hash(&package.path)?;
        let mut after = None;
        if let Some(output) = output {
            // In place, an archive in which nothing changes is not staged.
            let staged = output.staged(&target.path_for(&package.path))?;
            after = Some(if staged.exists() {
                hash(&staged)?
            } else {
                before.clone()
            });
        }
        row.sha256 = Some(Digests { before, after });
    }
    Ok(())
}

fn hash(path: &Path) -> Result<String> {
    sha256_of(path).at(path, "read it")
}
