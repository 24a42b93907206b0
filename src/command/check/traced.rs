//! `--run`: one run of the user's command, and what is wrong in its processes.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Stdio;

use super::CheckReport;
use crate::check::{Checker, Files, Finding, Recorded};
use crate::command::Common;
use crate::error::{Context, Result};
use crate::loader::Loader;
use crate::origin::Catalogue;
use crate::output::Scratch;
use crate::record::{Ending, UserCommand};
use crate::remark::Remark;

/// How much of the end of a command's output is kept.
const TAIL_BYTES: u64 = 2000;

/// A command, and where it reads and writes each time that it runs.
#[derive(Debug)]
pub struct Rerun {
    pub command: UserCommand,
    /// `None` is our own standard input.
    pub input: Option<PathBuf>,
    /// For both of its outputs. With `None`, only their end is kept.
    pub output: Option<OwnedFd>,
}

#[derive(Clone)]
pub struct Observation {
    pub ending: Ending,
    pub findings: Vec<Finding>,
    /// How many libraries it opened: a measure of how far it got.
    pub opened: usize,
    pub last_output: Vec<u8>,
    load_orders: usize,
    pub notes: Vec<Remark>,
}

impl Rerun {
    pub fn observe(&self, common: &Common) -> Result<Observation> {
        let catalogue = Catalogue::load(&common.origins)?;
        let scratch = Scratch::new()?;
        let log = scratch.spare_path();
        let output = match &self.output {
            Some(output) => output.try_clone(),
            None => File::create(&log).map(OwnedFd::from),
        };
        let output = output.at(&self.command.program, "run it")?;
        let input = match &self.input {
            Some(path) => Stdio::from(File::open(path).at(path, "open it")?),
            None => Stdio::inherit(),
        };
        let (ending, record) = self.command.record(&scratch.spare_path(), input, output)?;

        // A new loader each time: `fix` replaces files between runs.
        let loader = Loader::new(&common.search)?;
        let recorded = Recorded::of(&record, &self.command, &loader)?;
        let mut checker = Checker::new(&loader, &catalogue, Files::default());
        checker.ending = Some(ending);
        let mut orders = recorded.orders;
        let load_orders = orders.len();
        // A command that fails has an order to explain already.
        if ending.is_success() {
            let reversed = orders
                .iter()
                .filter_map(|order| order.reversed(&checker.files));
            orders.extend(Vec::from_iter(reversed));
        }
        Ok(Observation {
            ending,
            findings: checker.findings(&orders)?,
            opened: recorded.opened,
            last_output: File::open(&log).and_then(tail).unwrap_or_default(),
            load_orders,
            notes: recorded.notes,
        })
    }
}

fn tail(mut file: File) -> std::io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Observation {
    pub(super) fn into_report(self) -> CheckReport {
        CheckReport {
            load_orders: self.load_orders,
            findings: self.findings,
            ending: Some(self.ending),
            notes: self.notes,
            ..CheckReport::default()
        }
    }
}
