//! `--run`: one run of the user's command, and what is wrong in its processes.

use std::sync::Arc;

use crate::check::{self, Checker, File, Files, Finding, Recorded};
use crate::command::Common;
use crate::command::rerun::{Rerun, Run};
use crate::error::Result;
use crate::loader::Loader;
use crate::origin::Catalogue;
use crate::record::Ending;
use crate::remark::Remark;

#[derive(Clone)]
pub struct Observation {
    pub ending: Ending,
    pub findings: Vec<Finding>,
    pub crashed_in: Option<Arc<File>>,
    /// How many libraries it opened: a measure of how far it got.
    pub opened: usize,
    pub last_output: Vec<u8>,
    pub load_orders: usize,
    pub notes: Vec<Remark>,
}

impl Rerun {
    pub fn observe(&self, common: &Common) -> Result<Observation> {
        let catalogue = Catalogue::load(&common.origins)?;
        let Run {
            ending,
            record,
            last_output,
        } = self.record()?;

        // A new loader each time: `fix` replaces files between runs.
        let loader = Loader::new(&common.search)?;
        let recorded = Recorded::of(&record, &self.command, (ending, &last_output), &loader)?;
        let mut checker = Checker::new(&loader, &catalogue, Files::default());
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
            findings: checker.findings(&orders)?,
            crashed_in: (checker.symptoms.as_ref()).and_then(|it| check::crashed_in(&checker, it)),
            opened: recorded.opened,
            last_output,
            load_orders,
            notes: recorded.notes,
        })
    }
}
