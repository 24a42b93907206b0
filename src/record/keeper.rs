//! The keeper's side of one run.
//!
//! The keeper starts our binary once more, as the *launcher*, which stops itself and, once it is
//! traced, becomes the command. So the command is traced from its first instruction, by an ancestor
//! as Yama demands, and is never run if tracing is refused.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{SigSet, Signal, kill, raise};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, setsid};

use super::command::{Answer, DRAIN, KEEP, OURSELVES};
use super::data::{Ending, Problem};
use super::procfs;
use super::tracer::{Progress, Tracer};

const LAUNCH: &str = "--internal-launch";
/// How long processes may outlive the command and still be recorded. A daemon never ends.
const GRACE: Duration = Duration::from_secs(1);
const TICK_MILLISECONDS: u8 = 10;

/// If these are a keeper's, a launcher's or a drain's arguments, does its work. Call it before anything that
/// changes how signals are handled: the command inherits that.
pub fn play_part(arguments: &[OsString]) -> Option<ExitCode> {
    match arguments {
        [_, part, program, arguments @ ..] if part == LAUNCH => {
            _ = raise(Signal::SIGSTOP);
            let error = Command::new(program).args(arguments).exec();
            Some((error.raw_os_error().unwrap_or(libc::EINVAL) as u8).into())
        }
        [_, part, log] if part == DRAIN => {
            _ = setsid();
            let (mut output, mut log) = (
                std::io::stdin(),
                std::fs::File::options().write(true).open(log).ok()?,
            );
            // A full disk must not cost the command a SIGPIPE.
            _ = std::io::copy(&mut output, &mut log)
                .or_else(|_| std::io::copy(&mut output, &mut std::io::sink()));
            Some(ExitCode::SUCCESS)
        }
        [_, part, path, timeout, command @ ..] if part == KEEP => {
            let timeout = Duration::try_from_secs_f64(timeout.to_str()?.parse().ok()?).ok()?;
            let parent = parent_id();
            let answer = serde_json::to_vec(&keep(command, timeout, parent)).ok()?;
            let is_done = parent_id() != parent || std::fs::write(path, answer).is_ok();
            Some(u8::from(!is_done).into())
        }
        _ => None,
    }
}

fn keep(command: &[OsString], timeout: Duration, parent: u32) -> Answer {
    _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let launcher = Command::new(OURSELVES).arg(LAUNCH).args(command).spawn();
    let root = Pid::from_raw(launcher.map_err(|_| Problem::Lost)?.id() as i32);
    // What is aimed at the command's group must not end us while it has breakpoints.
    _ = SigSet::all().thread_block();
    // A group of our own would not do. As its parent in the same session we would tie the command's group to
    // that session, and the kernel hangs up a group that loses its last tie while a member is stopped.
    _ = setsid();
    _ = waitpid(root, Some(WaitPidFlag::WUNTRACED));
    // We hold a descriptor for each of its processes.
    let mut limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    limit.current = limit.maximum;
    _ = rustix::process::setrlimit(rustix::process::Resource::Nofile, limit);
    let answer = Keeper::new(root, timeout, parent).and_then(Keeper::run);
    if matches!(answer, Err(_) | Ok((Ending::TimedOut(_), _))) {
        procfs::end_descendants(&[]);
    }
    answer
}

struct Keeper {
    tracer: Tracer,
    /// Readable when a child has news.
    bell: SignalFd,
    root: Pid,
    parent: u32,
    timeout: Duration,
    started: Instant,
    ended: Option<Instant>,
}

impl Keeper {
    fn new(root: Pid, timeout: Duration, parent: u32) -> Result<Self, Problem> {
        let bell = SignalFd::with_flags(&Signal::SIGCHLD.into(), SfdFlags::SFD_NONBLOCK);
        Ok(Self {
            tracer: Tracer::new(root),
            bell: bell.map_err(|_| Problem::Lost)?,
            root,
            parent,
            timeout,
            started: Instant::now(),
            ended: None,
        })
    }

    /// Each shift is a thread, whose end lets go of all that it traced: see `Tracer::leave`.
    fn run(mut self) -> Answer {
        let mut is_first = true;
        loop {
            let shift = std::thread::scope(|scope| {
                let thread =
                    std::thread::Builder::new().spawn_scoped(scope, || self.shift(is_first));
                thread.ok()?.join().ok()
            });
            match shift.ok_or(Problem::Lost)? {
                Ok(Progress::MustLeave) => is_first = false,
                Ok(_) => break,
                Err(error) => return Err(Problem::NotPermitted(error as i32)),
            }
        }
        let ending = self.tracer.ending.unwrap_or(Ending::TimedOut(self.timeout));
        let record = self.tracer.into_record();
        match ending {
            Ending::Exited(error) if record.processes.is_empty() => Err(Problem::CannotRun(error)),
            // Nobody waits for it any more. It goes on, as any child of a killed parent does.
            Ending::TimedOut(_) if parent_id() != self.parent => Ok((Ending::Exited(0), record)),
            _ => Ok((ending, record)),
        }
    }

    fn shift(&mut self, is_first: bool) -> Result<Progress, Errno> {
        if is_first {
            self.tracer.begin()?;
            kill(self.root, Signal::SIGCONT)?;
        } else {
            self.tracer.rejoin();
        }
        let mut tick = Instant::now();
        let progress = loop {
            let progress = self.tracer.advance();
            if progress == Progress::Idle {
                let bell = PollFd::new(std::os::fd::AsFd::as_fd(&self.bell), PollFlags::POLLIN);
                _ = poll(&mut [bell], TICK_MILLISECONDS);
                _ = self.bell.read_signal();
            }
            if tick.elapsed().as_millis() >= TICK_MILLISECONDS.into() {
                if self.tracer.has_suspended() && self.is_job_stopped() {
                    self.started += tick.elapsed();
                }
                tick = Instant::now();
                self.tracer.wake_continued();
                if self.is_time_up() {
                    break Progress::Over;
                }
            }
            if matches!(progress, Progress::MustLeave | Progress::Over) {
                break progress;
            }
        };
        self.tracer.leave();
        Ok(if self.is_time_up() {
            Progress::Over
        } else {
            progress
        })
    }

    /// After Ctrl-Z the clock stands still. A command that stops itself alone is hanging.
    fn is_job_stopped(&self) -> bool {
        let state = procfs::status(Pid::from_raw(self.parent as i32), "State");
        state.is_some_and(|state| state.starts_with('T'))
    }

    fn is_time_up(&mut self) -> bool {
        let is_late = match self.tracer.ending {
            Some(_) => self.ended.get_or_insert_with(Instant::now).elapsed() > GRACE,
            None => self.started.elapsed() > self.timeout,
        };
        is_late || parent_id() != self.parent
    }
}
