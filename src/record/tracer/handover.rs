//! Letting go of the command, and taking it up again.
//!
//! When a tracing thread ends, the kernel frees all that it traced, and delivers the signals that
//! they had stopped for. No sleeping thread is woken for that, as it would be for PTRACE_DETACH.
//! So we leave in one way: take the breakpoints out, see that nobody is still on the way from one,
//! and end the thread.
//!
//! That is also how a real-time signal is passed on, such as the one by which `setuid` reaches the
//! other threads: the safe calls of ptrace can name only the first 31. The next thread then takes
//! up all processes that are not to stay free. What they loaded in that instant is in the loader's
//! lists, but its caller and flags are lost, which the record says.

use std::time::{Duration, Instant};

use foldhash::HashSet;
use nix::sys::ptrace;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::{News, OPTIONS, PATIENCE, Tracer, collect, peek};
use crate::record::calls::Start;
use crate::record::data::Gap;
use crate::record::procfs;

fn is_running(id: Pid) -> bool {
    procfs::status(id, "State").is_some_and(|state| state.starts_with(['R', 'D']))
}

/// A fork that began before the thread was ours gives a child that is not. So it must be over, and
/// the child listed, before there are breakpoints to copy.
fn let_finish(id: Pid) {
    let started = Instant::now();
    while is_running(id) && started.elapsed() < PATIENCE && ptrace::interrupt(id).is_ok() {
        std::thread::yield_now();
    }
}

impl Tracer {
    /// Frees a thread's process for good. The thread stays stopped until we have left.
    pub(super) fn make_way(&mut self, id: Pid, gap: Gap, target: Option<Pid>) {
        collect(id);
        for id in target.into_iter().chain([id]) {
            let Some(thread) = self.threads.get(&id) else {
                continue;
            };
            self.free.insert(thread.group);
            // A child of vfork has its parent's breakpoints.
            let memory = thread.space.as_ref().map(std::sync::Arc::as_ptr);
            for other in self.threads.values() {
                if memory.is_some() && other.space.as_ref().map(std::sync::Arc::as_ptr) == memory {
                    self.free.insert(other.group);
                    if let Some(process) = other.process {
                        self.record.processes[process].gap = Some(gap);
                    }
                }
            }
        }
        self.is_leaving = true;
    }

    /// The calling thread must end next.
    pub fn leave(&mut self) {
        self.is_leaving = true;
        for space in self
            .threads
            .values()
            .filter_map(|thread| thread.space.as_ref())
        {
            space.lock().memory.arm(false);
        }
        // A thread that runs may have hit a breakpoint just now, or be forking a copy of them.
        let mut settled = HashSet::default();
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            let ids = self.threads.keys().copied();
            let unsettled: Vec<Pid> = ids.filter(|id| !settled.contains(id)).collect();
            if unsettled.is_empty() {
                break;
            }
            settled.extend(unsettled.into_iter().filter(|&id| self.settle(id)));
            std::thread::yield_now();
        }
        self.newborn.clear();
        self.suspended.clear();
    }

    /// Returns whether the thread is safe to leave.
    fn settle(&mut self, id: Pid) -> bool {
        let is_running = is_running(id);
        let is_in_vfork = self
            .threads
            .get(&id)
            .is_some_and(|thread| thread.is_in_vfork);
        let has_trap = procfs::has_signal(id, "SigPnd", Signal::SIGTRAP);
        match peek(id) {
            // It stays halted, and so does less while nobody watches.
            Some(News::Stopped(_, libc::PTRACE_EVENT_STOP)) if !has_trap && !is_running => true,
            Some(News::Stopped(signal, 0)) if Signal::try_from(signal).is_err() => true,
            Some(news) => {
                self.handle(id, news);
                false
            }
            // The parent of a vfork waits in the kernel for a child that we may have halted.
            None if is_running && !is_in_vfork => ptrace::interrupt(id).is_err(),
            None => true,
        }
    }

    pub fn rejoin(&mut self) {
        self.is_leaving = false;
        let mut found = HashSet::default();
        let mut pending: Vec<_> = procfs::children(Pid::this())
            .into_iter()
            .map(|id| (id, None))
            .collect();
        while let Some((group, parent)) = pending.pop() {
            // One that is ours already is a new child, of which its parent will tell.
            let is_ours = procfs::relative(group, "TracerPid") == Some(nix::unistd::gettid());
            if !is_ours && !self.free.contains(&group) && self.seize_all(group, &mut found) {
                self.recognise(group, parent);
                pending.extend(
                    procfs::children(group)
                        .into_iter()
                        .map(|id| (id, Some(group))),
                );
            }
        }
        self.threads.retain(|id, _| found.contains(id));
        self.mark_all(Gap::Paused);
        // Only now, when every thread that could hit one is ours again.
        for id in found {
            self.with_stop(id, |stop| stop.drop_calls());
        }
        let groups: HashSet<Pid> = self.threads.values().map(|thread| thread.group).collect();
        for id in groups {
            self.with_stop(id, |stop| {
                stop.space.memory.arm(true);
                stop.space.objects.may_shrink = true;
                // Its start-up may have gone by unseen.
                if stop.space.start == Start::Ahead {
                    stop.refresh();
                    if stop.record.processes[stop.process].libraries.len() > 1 {
                        stop.space.start = Start::Loading;
                    }
                }
                stop.refresh();
            });
        }
    }

    /// Returns whether all its threads are ours. If not, it must get no breakpoints.
    fn seize_all(&mut self, group: Pid, found: &mut HashSet<Pid>) -> bool {
        let started = Instant::now();
        let ourselves = nix::unistd::gettid();
        loop {
            let mut ids = procfs::threads(group);
            ids.retain(|id| !found.contains(id));
            if ids.is_empty() {
                return true;
            }
            for id in ids {
                let is_alive = || {
                    procfs::status(id, "State").is_some_and(|state| !state.starts_with(['Z', 'X']))
                };
                if ptrace::seize(id, OPTIONS).is_ok()
                    || !is_alive()
                    || procfs::relative(id, "TracerPid") == Some(ourselves)
                {
                    found.insert(id);
                    let_finish(id);
                } else if started.elapsed() > Duration::from_millis(200) {
                    // By now our last thread is surely gone: it has another tracer, or other rights.
                    self.free.insert(group);
                    for thread in self
                        .threads
                        .values_mut()
                        .filter(|thread| thread.group == group)
                    {
                        thread.space = None;
                    }
                    return false;
                }
            }
        }
    }

    /// Makes up for the forks and execs that nobody saw.
    fn recognise(&mut self, group: Pid, parent: Option<Pid>) {
        let known = self.threads.get(&group).map(|thread| thread.process);
        let random = |id| procfs::auxiliary_vector(id).get(&libc::AT_RANDOM).copied();
        let Some(place) = random(group) else {
            return;
        };
        // The kernel gives each exec bytes of its own, which a fork keeps.
        let own =
            crate::record::memory::Memory::open(group, false).and_then(|memory| memory.word(place));
        let mut has_image_of = |id| self.with_stop(id, |stop| stop.space.memory.word(place) == own);
        if known.is_some() {
            if has_image_of(group) == Some(false) {
                self.threads.retain(|_, thread| thread.group != group);
                self.add_program(group, known.flatten());
            }
        } else if let Some(parent) = parent.filter(|&parent| has_image_of(parent) == Some(true)) {
            self.add_child(parent, group, false);
        } else {
            let earlier = parent.and_then(|parent| self.threads.get(&parent)?.process);
            self.add_program(group, earlier);
        }
        for id in procfs::threads(group) {
            if !self.threads.contains_key(&id) {
                self.add_child(group, id, true);
            }
        }
    }
}
