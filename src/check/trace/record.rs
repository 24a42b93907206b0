//! Running the user's command under the loader's trace. Nothing else in the crate runs anything.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};

use super::Trace;
use crate::check::Problem;
use crate::error::{Context, Error, Result};

const POLL: Duration = Duration::from_millis(5);
/// How long processes may outlive the command and still be traced. A daemon never ends.
const GRACE: Duration = Duration::from_secs(1);

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone)]
pub struct UserCommand {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Killed(i32),
    TimedOut(Duration),
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// Whether it did not end of its own accord. A shell passes its child's signal on as a status.
    pub fn is_violent(self) -> bool {
        const FATAL: [i32; 5] = [
            libc::SIGILL,
            libc::SIGABRT,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGSEGV,
        ];
        match self {
            Self::Exited(status) => FATAL.contains(&(status - 128)),
            Self::Killed(_) | Self::TimedOut(_) => true,
        }
    }
}

impl UserCommand {
    /// Runs it, with both of its outputs going to `output`. The trace is written in `folder`.
    pub fn record(&self, folder: &Path, input: Stdio, output: OwnedFd) -> Result<(Ending, Trace)> {
        fs::create_dir(folder).at(folder, "create it")?;
        // Orphans now come to us, so that all of a command that hangs can be found and ended.
        _ = process::set_child_subreaper(Some(process::getpid()));
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .env("LD_DEBUG", "files,scopes")
            .env("LD_DEBUG_OUTPUT", folder.join("trace"))
            .stdin(input)
            .stdout(output.try_clone().at(&self.program, "run it")?)
            .stderr(output)
            .spawn()
            .map_err(|error| Error::about(&self.program, Problem::CannotRun(error.kind())))?;
        IS_RUNNING.store(true, Ordering::Relaxed);
        let ending = wait(&mut child, self.timeout);
        IS_RUNNING.store(false, Ordering::Relaxed);
        let ending = ending.at(&self.program, "wait for it")?;
        Ok((ending, read(folder).at(folder, "read the trace in it")?))
    }
}

fn wait(child: &mut Child, timeout: Duration) -> io::Result<Ending> {
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > timeout {
            end_command();
            return Ok(Ending::TimedOut(timeout));
        }
        std::thread::sleep(POLL);
    };
    let ended = Instant::now();
    while reap() && ended.elapsed() < GRACE {
        std::thread::sleep(POLL);
    }
    Ok(match status.signal() {
        Some(signal) => Ending::Killed(signal),
        None => Ending::Exited(status.code().unwrap_or_default()),
    })
}

/// Collects the children that have ended. Returns whether any is left.
fn reap() -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Kills the command, if it is running, and all that it started.
///
/// It shares our process group, so that it can read the terminal and hears Ctrl-C. Its processes
/// are therefore found by descent: the children of each one that dies become ours.
pub fn end_command() {
    let started = Instant::now();
    while IS_RUNNING.load(Ordering::Relaxed) && reap() && started.elapsed() < 5 * GRACE {
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            if let Some(child) = as_own_child(&entry.path()) {
                _ = process::kill_process(child, Signal::KILL);
            }
        }
        std::thread::sleep(POLL);
    }
}

fn as_own_child(entry: &Path) -> Option<Pid> {
    let id = entry.file_name()?.to_str()?.parse().ok()?;
    let stat = fs::read(entry.join("stat")).ok()?;
    // "12 (any name) S 7 ...": the parent follows the name and the state.
    let stat = String::from_utf8_lossy(&stat);
    let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?;
    Pid::from_raw(id).filter(|_| parent.parse() == Ok(std::process::id()))
}

fn read(folder: &Path) -> io::Result<Trace> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort_unstable();
    let mut trace = Trace::default();
    for path in paths {
        trace.read(BufReader::new(File::open(path)?))?;
    }
    Ok(trace)
}
