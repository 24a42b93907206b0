//! The bytes of one address space, and the breakpoints in them.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

use foldhash::HashMap;
use nix::unistd::Pid;
use rustix::process::{Resource, getrlimit};

use super::procfs;
use crate::limits;

/// `int3`, or `brk #0`.
pub const TRAP: &[u8] = if cfg!(target_arch = "x86_64") {
    &[0xcc]
} else {
    &[0, 0, 0x20, 0xd4]
};

/// The functions whose entries are watched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// The loader calls it before and after it changes its list of files.
    DebugState,
    Dlopen,
    Dlmopen,
    Dlsym,
    Dlerror,
    SignalError,
    SignalException,
    OpenFile,
    Ptrace,
    Prctl,
    /// `setuid` and its kin, with the number of their arguments.
    SetIds(usize),
    LeakCheck,
}

#[derive(Clone)]
pub struct Breakpoint {
    /// The code that was there. Only the first `TRAP.len()` bytes are covered.
    pub code: [u8; 8],
    pub hook: Option<Hook>,
    /// The threads that will return here, once for each call.
    pub waiters: Vec<Pid>,
}

impl Breakpoint {
    pub fn is_wanted(&self) -> bool {
        self.hook.is_some() || !self.waiters.is_empty()
    }
}

pub struct Memory {
    file: File,
    /// One that is no longer wanted stays listed: a thread may have hit it just before it went.
    pub breakpoints: HashMap<u64, Breakpoint>,
    is_armed: bool,
}

impl Memory {
    pub fn open(process: Pid, is_armed: bool) -> Option<Self> {
        Self::open_for_a_moment(process, is_armed).filter(Self::can_be_kept)
    }

    fn open_for_a_moment(process: Pid, is_armed: bool) -> Option<Self> {
        let path = procfs::path(process, "mem");
        Some(Self {
            file: File::options().read(true).write(true).open(path).ok()?,
            breakpoints: HashMap::default(),
            is_armed,
        })
    }

    /// With no descriptor left, we could not even free the next child of its breakpoints.
    fn can_be_kept(&self) -> bool {
        const SPARE: u64 = 16;
        let limit = getrlimit(Resource::Nofile).current;
        limit.is_none_or(|limit| self.file.as_raw_fd() as u64 + SPARE < limit)
    }

    /// The copy that a fork made, in which no call of ours is under way.
    pub fn forked(&self, child: Pid) -> Option<Self> {
        let mut copy = Self::open_for_a_moment(child, self.is_armed)?;
        copy.breakpoints = self.breakpoints.clone();
        for breakpoint in copy.breakpoints.values_mut() {
            breakpoint.waiters.clear();
        }
        copy.arm(self.is_armed && copy.can_be_kept());
        Some(copy).filter(Self::can_be_kept)
    }

    pub fn bytes<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact_at(&mut bytes, address).ok()?;
        Some(bytes)
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        self.bytes(address).map(u64::from_ne_bytes)
    }

    pub fn set_word(&self, address: u64, value: u64) -> Option<()> {
        self.write(address, &value.to_ne_bytes())
    }

    /// As much as is mapped.
    pub fn up_to(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let length = self.file.read_at(&mut bytes, address).unwrap_or(0);
        bytes.truncate(length);
        bytes
    }

    pub fn string(&self, address: u64) -> Option<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < limits::NAME_BYTES {
            let part = self.up_to(address.checked_add(string.len() as u64)?, 256);
            if let Some(end) = memchr::memchr(0, &part) {
                string.extend(&part[..end]);
                return Some(string);
            } else if part.is_empty() {
                break;
            }
            string.extend(part);
        }
        None
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Option<()> {
        self.file.write_all_at(bytes, address).ok()
    }

    /// Changes what a breakpoint is wanted for, and puts it in or takes it out to match.
    pub fn change(&mut self, address: u64, change: impl FnOnce(&mut Breakpoint)) {
        if !self
            .breakpoints
            .get(&address)
            .is_some_and(Breakpoint::is_wanted)
        {
            // A trap that is there already is the program's own.
            let Some(code) = self.bytes(address).filter(|code| !code.starts_with(TRAP)) else {
                return;
            };
            let (hook, waiters) = (None, Vec::new());
            self.breakpoints.insert(
                address,
                Breakpoint {
                    code,
                    hook,
                    waiters,
                },
            );
        }
        self.breakpoints.entry(address).and_modify(change);
        self.restore(address);
    }

    /// Puts all that are wanted in, or takes all out.
    pub fn arm(&mut self, is_armed: bool) {
        self.is_armed = is_armed;
        for &address in self.breakpoints.keys() {
            self.restore(address);
        }
    }

    pub fn restore(&self, address: u64) {
        let breakpoint = self.breakpoints.get(&address);
        self.set(
            address,
            self.is_armed && breakpoint.is_some_and(Breakpoint::is_wanted),
        );
    }

    /// Code that has been replaced since, as a JIT's may be, is left alone.
    pub fn set(&self, address: u64, is_in: bool) -> Option<()> {
        let code = &self.breakpoints.get(&address)?.code[..TRAP.len()];
        let (old, new) = if is_in { (code, TRAP) } else { (TRAP, code) };
        self.bytes::<8>(address)
            .filter(|now| now.starts_with(old))?;
        self.write(address, new)
    }

    /// These addresses are unmapped.
    pub fn forget(&mut self, addresses: &Range<u64>) {
        self.breakpoints
            .retain(|address, _| !addresses.contains(address));
    }
}
