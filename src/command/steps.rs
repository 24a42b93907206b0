//! A recipe's edits as one job: one plan, one comparison, one repack.

use super::edit::EditJob;
use super::usage::UsageProblem;
use crate::error::{Error, Result};
use crate::plan::{Edit, Step};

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
        request.fuse = request.fuse.take().or(added.fuse);
        request.risks.force |= added.risks.force;
        request.depends.extend(added.depends);
        request.risks.strict |= added.risks.strict;
        request.risks.allowed.extend(added.risks.allowed);
        request.edits.push(Edit::Step(Step {
            filter: next.common.filter,
            allow_empty: added.allow_empty,
        }));
        request.edits.extend(added.edits);

        let (common, search) = (&mut self.common, next.common.search);
        common.origins.extend(next.common.origins);
        common.search.library_path.extend(search.library_path);
        common.search.sysroot = common.search.sysroot.take().or(search.sysroot);
        Ok(())
    }
}
