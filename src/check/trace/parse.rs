//! From the loader's trace to what each process held.
//!
//! The loader opens a file named after the process at every exec, and appends to it. So one file
//! holds several programs in turn (`env`, then a shell, then Python), and also the lines of forked
//! children, under their own process ids. A child starts with what its parent had loaded.
//!
//! A process's libraries come and go: a failed dlopen is undone, and dlclose unloads. Each time
//! that something is about to go, the state is kept as a `Snapshot`, so that every pair of
//! libraries that ever met is in one of them, and no pair that never did.

use std::hash::{Hash, Hasher};
use std::io::BufRead;

use indexmap::{IndexMap, IndexSet};

use super::line::{self, Event};
use crate::loader::Mode;

#[derive(Debug, Default)]
pub struct Trace {
    pub snapshots: IndexSet<Snapshot>,
    pub uses_other_namespaces: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Snapshot {
    /// The program's `argv[0]`, which is all that the loader tells of it.
    pub program: Vec<u8>,
    /// The names that were loaded on the program's behalf: its preloads, then its DT_NEEDED.
    pub needs: Vec<Vec<u8>>,
    /// The libraries of its start-up.
    pub files: Vec<Vec<u8>>,
    pub calls: Vec<Call>,
    pub last_call: LastCall,
}

/// A call of dlopen that loaded something, or that made something global.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub path: Vec<u8>,
    pub mode: Mode,
    /// The file, and those that it needs.
    pub files: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum LastCall {
    #[default]
    Succeeded,
    /// It failed, and the process went on to load more: numba looks for TBB in this way.
    Tolerated,
    /// It failed, and nothing was loaded after it.
    Failed,
}

impl Trace {
    /// Adds one file of the trace. A line that is cut or not understood is passed over.
    pub fn read(&mut self, mut file: impl BufRead) -> std::io::Result<()> {
        let mut processes: IndexMap<u32, Reader> = IndexMap::new();
        let mut text = Vec::new();
        while file.read_until(b'\n', &mut text)? > 0 {
            if let Some((id, event)) = text.strip_suffix(b"\n").and_then(line::read) {
                self.uses_other_namespaces |= event == Event::OtherNamespace;
                if !processes.contains_key(&id) {
                    let child = processes.first().map(|(_, parent)| parent.fork());
                    processes.insert(id, child.unwrap_or_default());
                }
                processes[&id].take(event, &mut self.snapshots);
            }
            text.clear();
        }
        for mut process in processes.into_values() {
            process.end(&mut self.snapshots);
        }
        Ok(())
    }
}

#[derive(Default)]
enum Phase {
    /// The program's libraries are being found, and then listed.
    #[default]
    Starting,
    Running,
    /// dlopen was called, and may yet find nothing.
    Searching,
    /// These files are mapped. The first is the one that was asked for.
    Loading(Vec<Vec<u8>>, Mode),
    /// That load failed, and these files are unmapped again.
    Failing(Vec<Vec<u8>>, Mode),
    /// A library has been made global, and those that it needs follow.
    Promoting,
}

/// Follows one process.
#[derive(Default)]
struct Reader {
    now: Snapshot,
    phase: Phase,
    /// What the latest dlopen was given.
    requested: Vec<u8>,
    /// Whether the latest load is in no snapshot yet.
    has_news: bool,
    /// The latest failure, until it is known whether the process got over it.
    failure: Option<Snapshot>,
}

impl Reader {
    fn fork(&self) -> Self {
        Self {
            now: self.now.clone(),
            phase: Phase::Running,
            ..Self::default()
        }
    }

    fn take(&mut self, event: Event, snapshots: &mut IndexSet<Snapshot>) {
        match (&mut self.phase, event) {
            (Phase::Starting, Event::Needed { name, by }) => self.need(name, by),
            (Phase::Starting, Event::Object(path)) => self.now.files.push(path.to_vec()),
            (Phase::Starting, Event::Mapped | Event::Started) => {}
            (Phase::Searching, Event::Mapped) => {
                self.phase = Phase::Loading(Vec::new(), Mode::Local);
            }
            (Phase::Loading(..), Event::Needed { .. } | Event::Mapped) => {}
            (Phase::Loading(files, _), Event::Object(path)) => files.push(path.to_vec()),
            (Phase::Loading(files, mode), Event::FirstScope(list)) => {
                // Under RTLD_DEEPBIND a library's own list comes before the program's.
                if matches!(&files[..], [root] if list.starts_with(root)) {
                    *mode = Mode::Deep;
                }
            }
            (Phase::Loading(_, mode), Event::Unmapped(path)) => {
                self.phase = Phase::Failing(vec![path.to_vec()], *mode);
            }
            (Phase::Failing(files, _), Event::Unmapped(path)) => files.push(path.to_vec()),
            (Phase::Promoting, Event::MadeGlobal(_)) => {}
            (_, Event::FirstScope(_) | Event::Object(_) | Event::OtherNamespace) => {}
            (_, event) => {
                self.settle(snapshots);
                self.begin(event, snapshots);
            }
        }
    }

    /// Takes an event that follows a finished phase.
    fn begin(&mut self, event: Event, snapshots: &mut IndexSet<Snapshot>) {
        match event {
            Event::Needed { name, by } => {
                self.end(snapshots);
                self.need(name, by);
            }
            Event::Requested(name) => {
                self.requested = name.to_vec();
                self.phase = Phase::Searching;
            }
            Event::MadeGlobal(path) => self.promote(path),
            Event::Unmapped(path) => self.unload(path, snapshots),
            _ => {}
        }
    }

    fn need(&mut self, name: &[u8], by: &[u8]) {
        if self.now.needs.is_empty() {
            self.now.program = by.to_vec();
            self.has_news = true;
        }
        if self.now.program == by {
            self.now.needs.push(name.to_vec());
        }
    }

    fn promote(&mut self, path: &[u8]) {
        self.phase = Phase::Promoting;
        self.has_news = true;
        match self.now.calls.last_mut() {
            Some(last) if last.path == path && last.mode == Mode::Local => last.mode = Mode::Global,
            _ => {
                let call = Call::of(vec![path.to_vec()], Mode::Global);
                self.now.calls.extend(call);
            }
        }
    }

    fn unload(&mut self, path: &[u8], snapshots: &mut IndexSet<Snapshot>) {
        self.keep(snapshots);
        self.now.calls.retain(|call| call.path != path);
    }

    /// Records the dlopen that was under way, if any was.
    fn settle(&mut self, snapshots: &mut IndexSet<Snapshot>) {
        // A file that is refused as it is mapped, for its executable stack say, is listed nowhere.
        if let Phase::Loading(files, mode) = &self.phase
            && files.is_empty()
            && self.requested.contains(&b'/')
        {
            self.phase = Phase::Failing(vec![self.requested.clone()], *mode);
        }
        match std::mem::replace(&mut self.phase, Phase::Running) {
            Phase::Loading(files, mode) => {
                self.keep_failure(LastCall::Tolerated, snapshots);
                self.now.calls.extend(Call::of(files, mode));
                self.has_news = true;
            }
            Phase::Failing(files, mode) => {
                self.keep_failure(LastCall::Tolerated, snapshots);
                let mut attempt = self.now.clone();
                attempt.calls.extend(Call::of(files, mode));
                self.failure = Some(attempt);
            }
            _ => {}
        }
    }

    fn keep_failure(&mut self, last_call: LastCall, snapshots: &mut IndexSet<Snapshot>) {
        if let Some(attempt) = self.failure.take() {
            snapshots.insert(Snapshot {
                last_call,
                ..attempt
            });
        }
    }

    fn keep(&mut self, snapshots: &mut IndexSet<Snapshot>) {
        if std::mem::take(&mut self.has_news) {
            snapshots.insert(self.now.clone());
        }
    }

    /// The program exits, dies, or gives way to another.
    fn end(&mut self, snapshots: &mut IndexSet<Snapshot>) {
        self.settle(snapshots);
        self.keep(snapshots);
        self.keep_failure(LastCall::Failed, snapshots);
        *self = Self::default();
    }
}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

impl Call {
    fn of(files: Vec<Vec<u8>>, mode: Mode) -> Option<Self> {
        let path = files.first()?.clone();
        Some(Self { path, mode, files })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str =
        "1 file=libc.so.6 [0];  needed by app [0]\n1 calling init: /lib/libc.so.6\n";

    fn open(process: u32, path: &str) -> String {
        format!(
            "{process} file={path} [0];  dynamically loaded by app [0]\n\
             {process} file={path} [0];  generating link map\n\
             {process} object={path} [0]\n{process}  scope 0: app /lib/libc.so.6\n"
        )
    }

    /// Each snapshot as its program and its calls. The lines start with a process id and a space.
    fn summary(lines: &str) -> Vec<String> {
        let mut text = String::new();
        for line in [START, lines].concat().lines() {
            text += &format!("   {}\n", line.replacen(' ', ":\t", 1));
        }
        let mut trace = Trace::default();
        trace.read(text.as_bytes()).unwrap();
        let mut summaries = Vec::new();
        for snapshot in trace.snapshots {
            let mut words = String::from_utf8(snapshot.program).unwrap();
            for call in snapshot.calls {
                words += &format!(" {}={:?}", String::from_utf8_lossy(&call.path), call.mode);
            }
            summaries.push(format!("{words} {:?}", snapshot.last_call));
        }
        summaries
    }

    #[test]
    fn a_crash_while_loading_keeps_the_library() {
        let lines = open(1, "/a b.so")
            + "1 add /a b.so [0] to global scope\n1 add /dep.so [0] to global scope\n"
            + &open(1, "/c.so");
        assert_eq!(
            summary(&lines),
            ["app /a b.so=Global /c.so=Local Succeeded"]
        );
    }

    #[test]
    fn a_failed_load_meets_nothing_that_comes_later() {
        let failure = open(1, "/a.so") + "1 file=/a.so [0];  destroying link map\n";
        assert_eq!(
            summary(&failure),
            ["app Succeeded", "app /a.so=Local Failed"]
        );
        assert_eq!(
            summary(&(failure + &open(1, "/b.so"))),
            ["app /a.so=Local Tolerated", "app /b.so=Local Succeeded"]
        );
    }

    #[test]
    fn a_child_inherits_and_an_exec_starts_afresh() {
        let lines = open(1, "/a.so")
            + "1 calling init: /a.so\n"
            + "1 file=/a.so [0];  needed by /x.so [0] (relocation dependency)\n"
            + &open(2, "/b.so")
            + "1 file=libc.so.6 [0];  needed by next [0]\n";
        let expected = [
            "app /a.so=Local Succeeded",
            "next Succeeded",
            "app /a.so=Local /b.so=Local Succeeded",
        ];
        assert_eq!(summary(&lines), expected);
    }
}
