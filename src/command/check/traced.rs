//! `--run`: one run of the user's command, and what is wrong in its processes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{self, Checker, File, Files, Finding, Recorded};
use crate::command::Common;
use crate::command::rerun::{Rerun, Run};
use crate::error::Result;
use crate::loader::Loader;
use crate::origin::Catalogue;
use crate::paths;
use crate::record::Ending;
use crate::remark::Remark;

#[derive(Clone)]
pub struct Observation {
    pub ending: Ending,
    pub findings: Vec<Finding>,
    pub crashed_in: Option<Arc<File>>,
    /// How many libraries it opened: a measure of how far it got.
    pub opened: usize,
    /// The files that it loaded or asked for, as it spelled them.
    pub paths: Vec<PathBuf>,
    pub last_output: Vec<u8>,
    pub load_orders: usize,
    pub notes: Vec<Remark>,
}

impl Observation {
    /// A namesake that the next run took in a file's place, to fail in the same way.
    pub(in crate::command) fn file_replaced_in(&self, next: &Self, file: &Path) -> Option<PathBuf> {
        let namesakes = |run: &Self| -> Vec<PathBuf> {
            let named = run
                .paths
                .iter()
                .filter(|path| path.file_name() == file.file_name());
            named.map(|path| paths::resolve_folder(path)).collect()
        };
        let (before, after) = (namesakes(self), namesakes(next));
        let is_gone =
            before.iter().any(|path| path == file) && after.iter().all(|path| path != file);
        let is_same_failure =
            !next.ending.is_success() && (next.ending, next.opened) == (self.ending, self.opened);
        after
            .into_iter()
            .find(|path| is_gone && is_same_failure && !before.contains(path))
    }
}

impl Rerun {
    pub fn observe(&self, common: &Common) -> Result<Observation> {
        self.examine(common, Self::record)
    }

    /// For a run that may edit what it finds.
    pub(in crate::command) fn observe_settled(&self, common: &Common) -> Result<Observation> {
        self.examine(common, Self::record_settled)
    }

    fn examine(&self, common: &Common, run: fn(&Self) -> Result<Run>) -> Result<Observation> {
        let catalogue = Catalogue::load(&common.origins)?;
        let Run {
            ending,
            record,
            last_output,
        } = run(self)?;

        // A new loader each time: `fix` replaces files between runs.
        let loader = Loader::new(&common.search)?;
        let files = Files::default();
        let recorded = Recorded::of(
            &record,
            &self.command,
            (ending, &last_output),
            &loader,
            &files,
        )?;
        let mut checker = Checker::new(&loader, &catalogue, files);
        checker.symptoms = recorded.symptoms;
        let mut orders = recorded.orders;
        let load_orders = orders.len();
        // A command that fails has an order to explain already.
        if ending.is_success() {
            let reversed = orders
                .iter()
                .filter_map(|order| check::reversed(order, &checker.files));
            orders.extend(Vec::from_iter(reversed));
        }
        Ok(Observation {
            ending,
            findings: checker.findings(&orders, Vec::new())?,
            crashed_in: (checker.symptoms.as_ref()).and_then(|it| check::crashed_in(&checker, it)),
            opened: recorded.opened,
            paths: record.paths().map(PathBuf::from).collect(),
            last_output,
            load_orders,
            notes: recorded.notes,
        })
    }
}
