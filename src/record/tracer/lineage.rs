//! How processes begin: by a fork, with what the parent has, or by an exec, with nothing.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use nix::sys::ptrace;
use nix::unistd::Pid;
use parking_lot::Mutex;
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::{Thread, Tracer, resume};
use crate::record::calls::{Space, Start};
use crate::record::cpu::{self, Registers};
use crate::record::data::{Gap, Outcome, Parent, Process};
use crate::record::memory::Memory;
use crate::record::objects::{self, Objects};
use crate::record::procfs;
use crate::text::bytes_of;

impl Tracer {
    pub(super) fn fork(&mut self, id: Pid, is_vfork: bool) -> Option<()> {
        let child = Pid::from_raw(ptrace::getevent(id).ok()? as i32);
        let registers = Registers::of(id);
        let shares = self.with_stop(id, |stop| {
            Some(registers?.shares_memory(&stop.space.memory))
        });
        if !self.threads.contains_key(&child) {
            self.add_child(id, child, is_vfork || shares == Some(Some(true)));
        }
        if self.newborn.remove(&child) {
            resume(child);
        }
        Some(())
    }

    pub(super) fn add_child(&mut self, id: Pid, child: Pid, shares_memory: bool) -> Option<()> {
        let parent = self.threads.get(&id)?;
        let group = procfs::relative(child, "Tgid")?;
        let mut thread = Thread::new(group, parent.process, parent.space.clone());
        if group != parent.group {
            thread.process = parent.process.map(|process| {
                let processes = &mut self.record.processes;
                let events = std::mem::take(&mut processes[process].events);
                let parent = Some(Parent {
                    process,
                    moment: events.len(),
                    is_fork: true,
                });
                processes.push(Process {
                    parent,
                    ..processes[process].clone()
                });
                processes[process].events = events;
                processes.len() - 1
            });
            if !shares_memory {
                thread.space = parent.space.as_ref().and_then(|space| {
                    let space = space.lock();
                    let (memory, objects) = (space.memory.forked(child)?, space.objects.clone());
                    Some(Arc::new(Mutex::new(Space {
                        memory,
                        objects,
                        start: space.start,
                    })))
                });
            }
            if let Some(process) = thread
                .process
                .filter(|_| parent.space.is_some() && thread.space.is_none())
            {
                self.record.processes[process].gap = Some(Gap::Unreadable);
            }
        }
        self.threads.insert(child, thread);
        Some(())
    }

    pub(super) fn exec(&mut self, id: Pid) {
        // Whichever thread called it now has the process's id, and the others are gone.
        let earlier = self.threads.get(&id).and_then(|thread| thread.process);
        self.threads.retain(|_, thread| thread.group != id);
        let process = self.add_program(id, earlier);
        let program = procfs::path(id, "exe");
        if is_denied_rights(&program) && exec_again(id, &program).is_some() {
            self.record.processes[process].gap = Some(Gap::SetId);
            self.threads.remove(&id);
            self.free.insert(id);
            _ = ptrace::detach(id, None);
        }
    }

    /// Returns its place in the record.
    pub(super) fn add_program(&mut self, id: Pid, earlier: Option<usize>) -> usize {
        let exe = procfs::path(id, "exe");
        let name = || procfs::status(id, "Name").unwrap_or_default().into();
        let program = exe.read_link().unwrap_or_else(|_| name());
        let environment = std::fs::read(procfs::path(id, "environ")).unwrap_or_default();
        let variable = |prefix: &[u8]| {
            let mut entries = environment.split(|&byte| byte == 0);
            let value = entries.find_map(|entry| entry.strip_prefix(prefix));
            value.filter(|value| !value.is_empty()).map(<[u8]>::to_vec)
        };
        let memory = objects::span_of(&exe).and_then(|_| Memory::open(id, !self.is_leaving));
        let gap = memory.is_none().then_some(Gap::Unreadable);
        let space = memory.and_then(|mut memory| {
            let objects = Objects::new(id, &mut memory, &mut self.images)?;
            Some(Arc::new(Mutex::new(Space {
                memory,
                objects,
                start: Start::Ahead,
            })))
        });
        if let Some(earlier) = earlier {
            self.record.processes[earlier].has_ended_well = true;
        }
        let process = Process {
            program: self.record.file(&program),
            parent: earlier.map(|process| Parent {
                process,
                moment: self.record.processes[process].events.len(),
                is_fork: false,
            }),
            folder: self.record.file(&procfs::absolute(id, b"")),
            library_path: variable(b"LD_LIBRARY_PATH="),
            preload: variable(b"LD_PRELOAD="),
            binds_now: variable(b"LD_BIND_NOW=").is_some(),
            libraries: Vec::new(),
            start: if space.is_some() {
                Outcome::Unfinished
            } else {
                Outcome::Succeeded
            },
            events: Vec::new(),
            has_ended_well: false,
            crash: None,
            gap,
        };
        let index = self.record.processes.len();
        self.record.processes.push(process);
        self.threads.insert(id, Thread::new(id, Some(index), space));
        index
    }
}

/// The kernel ignores set-ID bits and file capabilities under a tracer that is not root.
fn is_denied_rights(program: &Path) -> bool {
    let mode = program.metadata().map_or(0, |metadata| metadata.mode());
    let has_capabilities = || {
        matches!(
            xattr::get_deref(program, "security.capability"),
            Ok(Some(_))
        )
    };
    !rustix::process::geteuid().is_root()
        && (mode & 0o4000 != 0 || mode & 0o2010 == 0o2010 || has_capabilities())
        && statvfs(program).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOSUID))
}

/// Makes a program that has not run yet begin with the same exec, which it will make untraced.
fn exec_again(id: Pid, program: &Path) -> Option<()> {
    let memory = Memory::open(id, false)?;
    let mut registers = objects::span_of(program).and_then(|_| Registers::of(id))?;
    // The stack has the number of arguments, then the arguments and the environment.
    let arguments = registers.sp() + 8;
    let environment = arguments + 8 * (memory.word(registers.sp())? + 1);
    let path = [bytes_of(&program.read_link().ok()?), b"\0"].concat();
    let place = registers.sp() - path.len() as u64;
    memory.write(place, &path)?;
    memory.write(registers.pc(), cpu::EXEC)?;
    registers.set_arguments([place, arguments, environment]);
    registers.store(id);
    Some(())
}
