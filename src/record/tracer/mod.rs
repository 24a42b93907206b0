//! Threads, forks, execs and signals: each stop is handled, and the thread sent on its way.
//!
//! A stop at a signal is only peeked at, never collected, so the kernel still has its signal if we leave.

mod handover;
mod lineage;

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use nix::errno::Errno;
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::sys::wait::{self, Id, WaitPidFlag};
use nix::unistd::Pid;
use parking_lot::Mutex;
use rustix::process::{self, WaitId, WaitIdOptions};

use super::calls::{Calls, Space, Stop};
use super::cpu::{OVERSHOOT, Registers};
use super::data::{Crash, Ending, Gap, Record};
use super::memory::{Hook, TRAP};
use super::objects::Images;
use super::procfs;

const OPTIONS: Options = Options::PTRACE_O_TRACECLONE
    .union(Options::PTRACE_O_TRACEFORK)
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACEVFORKDONE)
    .union(Options::PTRACE_O_TRACEEXEC)
    .union(Options::PTRACE_O_TRACEEXIT);
/// How long a thread may take to do what takes it microseconds.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Busy,
    Idle,
    /// Something needs us gone for an instant.
    MustLeave,
    Over,
}

#[derive(Clone, Copy)]
enum News {
    Ended(Ending),
    /// With a signal, and the number of a ptrace event or 0.
    Stopped(i32, i32),
}

struct Thread {
    group: Pid,
    /// In the record. The launcher is not there.
    process: Option<usize>,
    /// `None` if there is no loader to watch.
    space: Option<Arc<Mutex<Space>>>,
    calls: Calls,
    /// It waits in the kernel for its child of vfork.
    is_in_vfork: bool,
    /// Where it last got a signal that may be fatal, and whether an instruction caused that.
    fault: Option<(i32, Registers, bool)>,
}

pub struct Tracer {
    root: Pid,
    pub ending: Option<Ending>,
    record: Record,
    images: Images,
    threads: HashMap<Pid, Thread>,
    /// New threads that stopped before their parents told of them.
    newborn: HashSet<Pid>,
    /// Threads that job control has stopped, with their processes.
    suspended: HashMap<Pid, Pid>,
    /// The processes that we have let go for good.
    free: HashSet<Pid>,
    is_leaving: bool,
}

fn wait_for(thread: Pid, options: WaitIdOptions) -> Option<News> {
    let id = WaitId::Pid(process::Pid::from_raw(thread.as_raw())?);
    let status =
        process::waitid(id, options | WaitIdOptions::EXITED | WaitIdOptions::NOHANG).ok()??;
    let stopped = status
        .trapping_signal()
        .map(|code| News::Stopped(code & 0xff, code >> 8));
    let exited = status.exit_status().map(Ending::Exited);
    stopped.or(exited
        .or(status.terminating_signal().map(Ending::Killed))
        .map(News::Ended))
}

fn peek(thread: Pid) -> Option<News> {
    wait_for(thread, WaitIdOptions::NOWAIT)
}

fn collect(thread: Pid) {
    wait_for(thread, WaitIdOptions::empty());
}

fn resume(thread: Pid) {
    _ = ptrace::cont(thread, None);
}

/// Whether this call is one that a traced process cannot make, and whom else it concerns.
fn reason_to_go(hook: Hook, registers: &Registers) -> Option<(Gap, Option<Pid>)> {
    let [request, target, ..] = registers.arguments().map(|argument| argument as i32);
    match hook {
        // A process can have only one tracer. Request 0, PTRACE_TRACEME, has no target.
        Hook::Ptrace => Some((
            Gap::UsesPtrace,
            (request != 0).then_some(Pid::from_raw(target)),
        )),
        Hook::LeakCheck => Some((Gap::UsesPtrace, None)),
        // ssh-agent closes its memory to us so. Its forks would have breakpoints out of our reach.
        Hook::Prctl if (request, target) == (libc::PR_SET_DUMPABLE, 0) => {
            (!procfs::may_trace_anyone()).then_some((Gap::Unreadable, None))
        }
        // So does a server that gives up root, where we are root as in Docker.
        Hook::SetIds(count) if process::geteuid().is_root() => {
            let mut ids = registers.arguments().into_iter().take(count);
            let leaves_root = ids.any(|id| !matches!(id as i32, 0 | -1));
            (leaves_root && !procfs::may_trace_anyone()).then_some((Gap::Unreadable, None))
        }
        _ => None,
    }
}

impl Tracer {
    pub fn new(root: Pid) -> Self {
        Self {
            root,
            ending: None,
            record: Record::default(),
            images: Images::default(),
            threads: HashMap::default(),
            newborn: HashSet::default(),
            suspended: HashMap::default(),
            free: HashSet::default(),
            is_leaving: false,
        }
    }

    pub fn begin(&mut self) -> Result<(), Errno> {
        self.threads
            .insert(self.root, Thread::new(self.root, None, None));
        ptrace::seize(self.root, OPTIONS)
    }

    pub fn into_record(mut self) -> Record {
        if self.ending.is_some() {
            self.mark_all(Gap::Outlived);
        }
        self.record
    }

    fn mark_all(&mut self, gap: Gap) {
        for process in self.threads.values().filter_map(|thread| thread.process) {
            self.record.processes[process].gap.get_or_insert(gap);
        }
    }

    /// Handles one piece of news, if there is any.
    pub fn advance(&mut self) -> Progress {
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        let ids = match wait::waitid(Id::All, flags) {
            Ok(status) => Vec::from_iter(status.pid()),
            // nix has no name for a real-time signal, and then does not say whose it is.
            Err(Errno::EINVAL) => self
                .threads
                .keys()
                .copied()
                .chain(procfs::children(Pid::this()))
                .collect(),
            Err(_) => return Progress::Over,
        };
        let Some((id, news)) = ids.into_iter().find_map(|id| Some((id, peek(id)?))) else {
            return Progress::Idle;
        };
        self.handle(id, news);
        if self.is_leaving {
            Progress::MustLeave
        } else {
            Progress::Busy
        }
    }

    fn handle(&mut self, id: Pid, news: News) {
        let (signal, event) = match news {
            News::Stopped(signal, event) => (signal, event),
            News::Ended(ending) => {
                collect(id);
                self.threads.remove(&id);
                self.suspended.remove(&id);
                self.newborn.remove(&id);
                self.ending = self.ending.or((id == self.root).then_some(ending));
                return;
            }
        };
        if let Some(thread) = self.threads.get_mut(&id) {
            thread.is_in_vfork = event == libc::PTRACE_EVENT_VFORK;
        }
        match event {
            0 => return self.deliver(id, signal),
            libc::PTRACE_EVENT_STOP => {
                let Some(thread) = self.threads.get(&id) else {
                    self.newborn.insert(id);
                    return collect(id);
                };
                if signal != libc::SIGTRAP {
                    self.suspended.insert(id, thread.group);
                    return collect(id);
                }
            }
            libc::PTRACE_EVENT_VFORK_DONE => {}
            libc::PTRACE_EVENT_EXEC => {
                // After an exec in another thread than the first, the kernel takes no request until then.
                collect(id);
                self.exec(id);
            }
            libc::PTRACE_EVENT_EXIT => _ = self.exit(id),
            _ => _ = self.fork(id, event == libc::PTRACE_EVENT_VFORK),
        }
        resume(id);
    }

    pub fn has_suspended(&self) -> bool {
        !self.suspended.is_empty()
    }

    /// A thread that job control stopped stays in our hands, until SIGCONT waits for its process.
    pub fn wake_continued(&mut self) {
        let mut groups: HashSet<Pid> = self.suspended.values().copied().collect();
        groups.retain(|&group| procfs::has_signal(group, "ShdPnd", Signal::SIGCONT));
        for (id, _) in self.suspended.extract_if(|_, group| groups.contains(group)) {
            resume(id);
        }
    }

    fn deliver(&mut self, id: Pid, number: i32) {
        if number == libc::SIGTRAP && self.trap(id).is_some() {
            return;
        }
        let Ok(signal) = Signal::try_from(number) else {
            self.is_leaving = true;
            return;
        };
        if let Some(thread) = self.threads.get_mut(&id) {
            if Crash::SIGNALS.contains(&number) {
                let is_fault = ptrace::getsiginfo(id).is_ok_and(|info| info.si_code > 0);
                // A handler such as Python's faulthandler raises the signal again, from libc.
                if is_fault
                    || !matches!(thread.fault, Some((earlier, _, true)) if earlier == number)
                {
                    thread.fault = Registers::of(id).map(|registers| (number, registers, is_fault));
                }
            } else if signal == Signal::SIGCONT {
                for (other, _) in self.suspended.extract_if(|_, group| *group == thread.group) {
                    resume(other);
                }
            }
        }
        _ = ptrace::cont(id, signal);
    }

    fn with_stop<T>(&mut self, id: Pid, work: impl FnOnce(&mut Stop) -> T) -> Option<T> {
        let thread = self.threads.get_mut(&id)?;
        Some(work(&mut Stop {
            thread: id,
            calls: &mut thread.calls,
            space: &mut thread.space.as_ref()?.lock(),
            record: &mut self.record,
            process: thread.process?,
            images: &mut self.images,
        }))
    }

    fn exit(&mut self, id: Pid) -> Option<()> {
        let status = ptrace::getevent(id).ok()? as i32;
        let fault = self.threads.get(&id)?.fault;
        self.with_stop(id, |stop| {
            if let Some((signal, registers, _)) =
                fault.filter(|(signal, ..)| *signal == status & 0x7f)
            {
                stop.record.processes[stop.process].crash = Some(stop.crash(signal, &registers));
            }
            stop.exit(status);
        })
    }

    /// `None` if the SIGTRAP is the program's own.
    fn trap(&mut self, id: Pid) -> Option<()> {
        ptrace::getsiginfo(id)
            .ok()
            .filter(|info| info.si_code > 0)?;
        let mut registers = Registers::of(id)?;
        let address = registers.pc().wrapping_sub(OVERSHOOT);
        registers.set_pc(address);
        let hook = self.with_stop(id, |stop| {
            let memory = &stop.space.memory;
            let breakpoint = memory.breakpoints.get(&address)?;
            if !breakpoint.is_wanted() && memory.up_to(address, TRAP.len()) == TRAP {
                return None;
            }
            let hook = breakpoint.hook;
            stop.come_back(&registers);
            hook.and_then(|hook| stop.enter(hook, &registers));
            Some(hook)
        })??;
        if let Some((gap, target)) = hook.and_then(|hook| reason_to_go(hook, &registers)) {
            registers.store(id);
            self.make_way(id, gap, target);
        } else {
            self.with_stop(id, |stop| pass(id, registers, stop.space));
        }
        Some(())
    }
}

/// Sends a thread past the breakpoint that it stands at.
///
/// To take a breakpoint out for one step would let other threads slip by unseen. So a function's
/// first instruction is emulated where it can be, and those who wait to return here are halted.
fn pass(id: Pid, mut registers: Registers, space: &Space) {
    let (address, memory) = (registers.pc(), &space.memory);
    let breakpoint = memory.breakpoints.get(&address).filter(|breakpoint| {
        breakpoint.is_wanted()
            && (breakpoint.hook.is_none() || registers.emulate(breakpoint.code, memory).is_none())
    });
    registers.store(id);
    let Some(breakpoint) = breakpoint else {
        return resume(id);
    };
    for &waiter in breakpoint.waiters.iter().filter(|&&waiter| waiter != id) {
        if peek(waiter).is_none() {
            _ = ptrace::interrupt(waiter);
        }
    }
    memory.set(address, false);
    let started = Instant::now();
    let mut is_stepping = ptrace::step(id, None).is_ok();
    while is_stepping && started.elapsed() < PATIENCE {
        match peek(id) {
            None => std::thread::yield_now(),
            // An earlier halt of ours.
            Some(News::Stopped(libc::SIGTRAP, libc::PTRACE_EVENT_STOP)) => {
                _ = ptrace::step(id, None)
            }
            Some(_) => is_stepping = false,
        }
    }
    memory.restore(address);
    // Any other news is left for the main loop. The thread may then come here once more.
    if matches!(peek(id), Some(News::Stopped(libc::SIGTRAP, 0))) {
        resume(id);
    }
}

impl Thread {
    fn new(group: Pid, process: Option<usize>, space: Option<Arc<Mutex<Space>>>) -> Self {
        Self {
            group,
            process,
            space,
            calls: Calls::default(),
            is_in_vfork: false,
            fault: None,
        }
    }
}
