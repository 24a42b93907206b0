//! Our side of one run: start the keeper, wait for it, and read the record that it leaves.

use std::ffi::OsString;
use std::io::{PipeReader, PipeWriter};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rustix::process;

use super::data::{Ending, Problem, Record};
use super::procfs;
use crate::error::{Context, Error, Result};

/// Our own binary, even if it has been replaced since. A keeper is thus called `exe`, and is spared
/// when we are killed by name.
pub(super) const OURSELVES: &str = "/proc/self/exe";
/// The first argument of a keeper. Then come the record's path, the timeout and the command.
pub(super) const KEEP: &str = "--internal-keep-record";

/// The first argument of a drain, which copies its input to the file that follows.
pub(super) const DRAIN: &str = "--internal-drain";
/// How long a command has to end by a signal to its whole job, and then by our SIGTERM.
const GRACES: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(2)];

/// The keeper's id while it runs, and else 0.
static KEEPER: AtomicI32 = AtomicI32::new(0);
/// A shell leaves us its children in `server & exec elfisolate`, and in `> >(tee log)`.
static INHERITED: LazyLock<Vec<Pid>> = LazyLock::new(|| procfs::children(Pid::this()));
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub(super) type Answer = Result<(Ending, Record), Problem>;

#[derive(Debug, Clone)]
pub struct UserCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub timeout: Duration,
}

impl UserCommand {
    /// Runs it, with both of its outputs going to the file `log`, which must exist. The record passes through `spare_path`.
    pub fn record(&self, spare_path: &Path, input: Stdio, log: &Path) -> Result<(Ending, Record)> {
        let fail = |problem| Error::about(&self.program, problem);
        if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return Err(fail(Problem::OtherHost));
        }
        // If the keeper dies, the command's processes come to us, and can be ended.
        _ = process::set_child_subreaper(Some(process::getpid()));
        LazyLock::force(&INHERITED);
        let (mut drain, output) = Drain::start(log).at(&self.program, "keep its output")?;
        let keeper = Command::new(OURSELVES)
            .arg(KEEP)
            .arg(spare_path)
            .arg(self.timeout.as_secs_f64().to_string())
            .arg(&self.program)
            .args(&self.arguments)
            .stdin(input)
            .stdout(output.try_clone().at(&self.program, "run it")?)
            .stderr(output)
            .spawn();
        let mut keeper = keeper.at(&self.program, "record it")?;
        KEEPER.store(keeper.id() as i32, Ordering::SeqCst);
        let is_interrupted = || IS_INTERRUPTED.load(Ordering::SeqCst);
        if is_interrupted()
            || !keeper.wait().is_ok_and(|status| status.success())
            || is_interrupted()
        {
            // They may still hold breakpoints.
            procfs::end_descendants(&INHERITED);
        }
        KEEPER.store(0, Ordering::SeqCst);
        drain.catch_up();
        if is_interrupted() {
            return Err(fail(Problem::Interrupted));
        }
        let bytes = fs::read(spare_path).unwrap_or_default();
        let answer: Answer = serde_json::from_slice(&bytes).unwrap_or(Err(Problem::Lost));
        answer.map_err(fail)
    }
}

/// A process that takes the command's output from a pipe for as long as anyone writes to it. In a file,
/// `echo >/dev/stderr` would wipe out what came before, and a pipe that ended with us would kill a daemon.
struct Drain {
    process: Child,
    pipe: PipeReader,
}

impl Drain {
    fn start(log: &Path) -> io::Result<(Self, PipeWriter)> {
        let (pipe, output) = io::pipe()?;
        let process = Command::new(OURSELVES)
            .args([DRAIN.as_ref(), log.as_os_str()])
            .stdin(pipe.try_clone()?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok((Self { process, pipe }, output))
    }

    /// Returns once all that the command wrote is in the file. What outlives it may write for ever.
    fn catch_up(&mut self) {
        let started = Instant::now();
        wait_until(Duration::from_secs(1), || {
            let is_empty = rustix::io::ioctl_fionread(&self.pipe).is_ok_and(|bytes| bytes == 0);
            !matches!(self.process.try_wait(), Ok(None))
                || is_empty && started.elapsed().as_millis() > 50
        });
    }
}

fn wait_until(patience: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Ends the command, if it is running, and all that it started. It first has the time to clean up.
pub fn end_command() {
    let keeper = KEEPER.load(Ordering::SeqCst);
    if keeper == 0 {
        return;
    }
    let command = || procfs::children(Pid::from_raw(keeper));
    wait_until(GRACES[0], || command().is_empty());
    for process in command() {
        _ = kill(process, Signal::SIGTERM);
    }
    wait_until(GRACES[1], || command().is_empty());
    procfs::end_descendants(&INHERITED);
}

/// Makes this run, and any later one, fail with `Problem::Interrupted`.
pub fn interrupt() {
    IS_INTERRUPTED.store(true, Ordering::SeqCst);
    end_command();
}
