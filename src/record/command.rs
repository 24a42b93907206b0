//! Our side of one run: start the keeper, wait for it, and read the record that it leaves.

use std::ffi::OsString;
use std::fs;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process;

use super::data::{Ending, Problem, Record};
use super::procfs;
use crate::error::{Context, Error, Result};

/// Our own binary, even if it has been replaced since. A keeper is thus called `exe`, and is spared
/// when we are killed by name.
pub(super) const OURSELVES: &str = "/proc/self/exe";
/// The first argument of a keeper. Then come the record's path, the timeout and the command.
pub(super) const KEEP: &str = "--internal-keep-record";

static IS_RUNNING: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) type Answer = Result<(Ending, Record), Problem>;

#[derive(Debug, Clone)]
pub struct UserCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub timeout: Duration,
}

impl UserCommand {
    /// Runs it, with both of its outputs going to `output`. The record passes through `spare_path`.
    pub fn record(
        &self,
        spare_path: &Path,
        input: Stdio,
        output: OwnedFd,
    ) -> Result<(Ending, Record)> {
        let fail = |problem| Error::about(&self.program, problem);
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return Err(fail(Problem::OtherHost));
        }
        // If the keeper dies, the command's processes come to us, and can be ended.
        _ = process::set_child_subreaper(Some(process::getpid()));
        let mut keeper = Command::new(OURSELVES);
        keeper
            .arg(KEEP)
            .arg(spare_path)
            .arg(self.timeout.as_secs_f64().to_string())
            .arg(&self.program)
            .args(&self.arguments)
            .stdin(input)
            .stdout(output.try_clone().at(&self.program, "run it")?)
            .stderr(output);
        let mut keeper = keeper.spawn().at(&self.program, "record it")?;
        IS_RUNNING.store(true, Ordering::SeqCst);
        let is_interrupted = || IS_INTERRUPTED.load(Ordering::SeqCst);
        if is_interrupted() || !keeper.wait().is_ok_and(|status| status.success()) {
            // They may still hold breakpoints.
            end_command();
        }
        IS_RUNNING.store(false, Ordering::SeqCst);
        if is_interrupted() {
            return Err(fail(Problem::Interrupted));
        }
        let bytes = fs::read(spare_path).unwrap_or_default();
        let answer: Answer = serde_json::from_slice(&bytes).unwrap_or(Err(Problem::Lost));
        answer.map_err(fail)
    }
}

/// Kills the command, if it is running, and all that it started.
pub fn end_command() {
    if IS_RUNNING.load(Ordering::SeqCst) {
        procfs::end_descendants();
    }
}

/// Makes this run, and any later one, fail with `Problem::Interrupted`.
pub fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    end_command();
}
