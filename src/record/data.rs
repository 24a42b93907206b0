//! The record: plain data, which the keeper hands over as JSON. Both ends are one binary.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub enum Problem {
    /// Each with the system's error number.
    CannotRun(i32),
    NotPermitted(i32),
    OtherHost,
    /// The keeper was killed, or could not hand the record over.
    Lost,
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Killed(i32),
    TimedOut(Duration),
}

/// An absolute path, by its place in the record. Links in it are not resolved, as for `$ORIGIN`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId(usize);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    files: IndexSet<OsString>,
    /// A parent comes before its children.
    pub processes: Vec<Process>,
    /// The files that were not there when `open` or `fopen` asked for them, the latest last.
    pub absent: Vec<FileId>,
}

/// One program in one process: a fork begins another, and so does an exec.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Process {
    pub program: FileId,
    pub parent: Option<Parent>,
    /// The working folder, LD_LIBRARY_PATH, LD_PRELOAD and LD_BIND_NOW, as the program began.
    pub folder: FileId,
    pub library_path: Option<Vec<u8>>,
    pub preload: Option<Vec<u8>>,
    pub binds_now: bool,
    /// The libraries of its start-up, in load order.
    pub libraries: Vec<FileId>,
    /// `Failed` if the loader refused to start it.
    pub start: Outcome,
    /// Its own. `Record::inherited` has those from before the fork.
    pub events: Vec<Event>,
    /// It exited with status 0, or went on as another program.
    pub has_ended_well: bool,
    pub crash: Option<Crash>,
    pub gap: Option<Gap>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Parent {
    /// An index into `Record::processes`.
    pub process: usize,
    /// How many events of its own the parent had by then.
    pub moment: usize,
    /// Otherwise it is an exec, which inherits nothing.
    pub is_fork: bool,
}

/// Namespace 0 is the program's. The others are numbered as they appear.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Event {
    Open(Open),
    /// A dlopen with RTLD_GLOBAL has returned. Until then, as in constructors, the file is local.
    MadeGlobal {
        namespace: usize,
        file: FileId,
    },
    Lookup(Lookup),
    /// These really left the process. What a failed dlopen takes back is not listed again.
    Unloaded {
        namespace: usize,
        files: Vec<FileId>,
    },
}

/// A call of dlopen or dlmopen, or a load that libc makes for itself, as of an NSS module.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Open {
    /// `None` for libc's own loads, and for code that is in no file.
    pub caller: Option<FileId>,
    pub name: Vec<u8>,
    pub flags: Flags,
    pub namespace: usize,
    /// The file that it gave, or was loading. If it came to none, the path that the name spells.
    pub file: Option<FileId>,
    /// What was not loaded before, in load order.
    pub loaded: Vec<FileId>,
    pub outcome: Outcome,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Flags {
    /// RTLD_NOW, not RTLD_LAZY.
    pub now: bool,
    pub global: bool,
    pub deepbind: bool,
    pub noload: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub enum Outcome {
    /// The process ended within it, as by a crash in a constructor.
    #[default]
    Unfinished,
    Succeeded,
    Failed(Failure),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Failure {
    /// The loader's words. On musl and old glibc, only if the program asked dlerror for them.
    pub message: Option<Vec<u8>>,
    /// The library that was not found, by the name that was searched for.
    pub missing: Option<Vec<u8>>,
}

/// A call of dlsym or dlvsym.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lookup {
    pub caller: Option<FileId>,
    pub handle: Handle,
    pub name: Vec<u8>,
    /// `None` if nothing was found.
    pub answer: Option<FileId>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Handle {
    Default,
    Next,
    /// The program, for the handle of `dlopen(NULL)`.
    File(FileId),
    Invalid,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Crash {
    pub signal: i32,
    /// The file of the instruction at which the signal came.
    pub place: Option<FileId>,
    /// The files of the return addresses on the stack, innermost first, each once. The stack is
    /// scanned, not unwound, so a call that has returned may be among them.
    pub stack: Vec<FileId>,
}

/// Why the record of a process may lack something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Gap {
    /// It was let go, with all that it starts.
    SetId,
    UsesPtrace,
    /// It is for another machine, or we may not read it.
    Unreadable,
    /// It ran unwatched for an instant.
    Paused,
    /// It was still running after the command.
    Outlived,
}

impl Ending {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// Whether it did not end of its own accord. A shell passes its child's signal on as a status.
    pub fn is_violent(self) -> bool {
        match self {
            Self::Exited(status) => Crash::SIGNALS.contains(&(status - 128)),
            Self::Killed(_) | Self::TimedOut(_) => true,
        }
    }
}

impl Crash {
    pub(super) const SIGNALS: [i32; 5] = [
        libc::SIGILL,
        libc::SIGABRT,
        libc::SIGBUS,
        libc::SIGFPE,
        libc::SIGSEGV,
    ];
}

impl Record {
    pub fn path(&self, file: FileId) -> &Path {
        Path::new(&self.files[file.0])
    }

    /// Every path that it has to do with.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(Path::new)
    }

    pub(super) fn file(&mut self, path: &Path) -> FileId {
        FileId(self.files.insert_full(path.into()).0)
    }

    /// What its forebears did before they forked it, oldest first.
    pub fn inherited<'a>(&'a self, mut process: &'a Process) -> impl Iterator<Item = &'a Event> {
        let mut parts = Vec::new();
        while let Some(parent) = process.parent.filter(|parent| parent.is_fork) {
            process = &self.processes[parent.process];
            parts.push(&process.events[..parent.moment]);
        }
        parts.into_iter().rev().flatten()
    }

    fn events(&self) -> impl Iterator<Item = &Event> {
        self.processes.iter().flat_map(|process| &process.events)
    }

    /// Each dlsym that found something, once: the caller, the name and the file that answered.
    /// A caller that is in no file, such as a JIT's code, is `None`.
    pub fn lookups(&self) -> IndexSet<(Option<&Path>, &[u8], &Path)> {
        let found = self.events().filter_map(|event| match event {
            Event::Lookup(lookup) => Some(self.triple(lookup.caller, &lookup.name, lookup.answer?)),
            _ => None,
        });
        found.collect()
    }

    /// Each dlopen that did not fail, once: the caller, the name as given and the file it gave.
    pub fn opens(&self) -> IndexSet<(Option<&Path>, &[u8], &Path)> {
        let opened = self.events().filter_map(|event| match event {
            Event::Open(open) if !matches!(open.outcome, Outcome::Failed(_)) => {
                Some(self.triple(open.caller, &open.name, open.file?))
            }
            _ => None,
        });
        opened.collect()
    }

    /// The names for which dlopen failed.
    pub fn failed_opens(&self) -> impl Iterator<Item = &[u8]> {
        self.events().filter_map(|event| match event {
            Event::Open(open) if matches!(open.outcome, Outcome::Failed(_)) => Some(&open.name[..]),
            _ => None,
        })
    }

    fn triple<'a>(
        &'a self,
        caller: Option<FileId>,
        name: &'a [u8],
        file: FileId,
    ) -> (Option<&'a Path>, &'a [u8], &'a Path) {
        (caller.map(|file| self.path(file)), name, self.path(file))
    }
}
