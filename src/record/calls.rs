//! From a stop at a breakpoint to the record's events.
//!
//! A call is a `Frame` of its thread from its entry to its return. The files that appear meanwhile
//! are those of the innermost frame. A dlopen takes its place among the events when its first file
//! appears: that is the order of the loader's lock, and comes before what its constructors open.

use nix::unistd::Pid;
use object::elf;

use super::cpu::Registers;
use super::data::{Event, Failure, FileId, Flags, Handle, Lookup, Open, Outcome, Process, Record};
use super::memory::{Hook, Memory};
use super::objects::{Images, Object, Objects};
use super::procfs;
use crate::elf::Key;

/// glibc's value. musl has none.
const RTLD_DEEPBIND: i32 = 8;

/// An address space, which threads share, and a child of vfork with its parent.
pub struct Space {
    pub memory: Memory,
    pub objects: Objects,
    pub start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Ahead,
    Loading,
    Over,
}

/// The calls of one thread.
#[derive(Default)]
pub struct Calls {
    frames: Vec<Frame>,
    /// The event of its latest dlopen, if that failed and we do not know why.
    unexplained: Option<usize>,
}

impl Calls {
    pub fn is_within_one(&self) -> bool {
        !self.frames.is_empty()
    }
}

struct Frame {
    return_address: u64,
    /// The stack pointer after the return.
    sp: u64,
    call: Call,
}

enum Call {
    /// With its place among the events once it has one, and the loader's latest complaint.
    Open(Open, Option<usize>, Failure),
    Lookup(Lookup),
    Explain(usize),
}

/// A stopped thread, and all that its stop may change.
pub struct Stop<'a> {
    pub thread: Pid,
    pub calls: &'a mut Calls,
    pub space: &'a mut Space,
    pub record: &'a mut Record,
    pub process: usize,
    pub images: &'a mut Images,
}

impl Stop<'_> {
    fn process(&mut self) -> &mut Process {
        &mut self.record.processes[self.process]
    }

    fn add(&mut self, event: Event) -> usize {
        let events = &mut self.process().events;
        events.push(event);
        events.len() - 1
    }

    pub(super) fn file_at(&self, address: u64) -> Option<FileId> {
        self.space.objects.at(address).map(|object| object.file)
    }

    fn string(&self, address: u64) -> Option<Vec<u8>> {
        self.space.memory.string(address)
    }

    pub fn enter(&mut self, hook: Hook, registers: &Registers) -> Option<()> {
        let [first, second, third, fourth] = registers.arguments();
        let (return_address, sp) = registers.way_back(&self.space.memory)?;
        let caller = self.file_at(return_address);
        let call = match hook {
            Hook::Dlopen => self.open(caller, first, second)?,
            Hook::Dlmopen => self.open(caller, second, third)?,
            Hook::Dlsym => Call::Lookup(Lookup {
                caller,
                handle: match (first as i64, self.space.objects.by_handle(first)) {
                    (0, _) => Handle::Default,
                    (-1, _) => Handle::Next,
                    (_, Some(object)) => Handle::File(object.file),
                    (_, None) => Handle::Invalid,
                },
                name: self.string(second)?,
                answer: None,
            }),
            Hook::Dlerror => Call::Explain(self.calls.unexplained.take()?),
            Hook::SignalError => return self.complain(first, second, fourth),
            Hook::SignalException => {
                let memory = &self.space.memory;
                return self.complain(first, memory.word(second)?, memory.word(second + 8)?);
            }
            Hook::DebugState => {
                self.refresh();
                return None;
            }
            Hook::OpenFile => return self.note_if_absent(first, second),
            Hook::Ptrace | Hook::Prctl | Hook::SetIds(_) | Hook::LeakCheck => return None,
        };
        // After a signal, a thread may come to one entry twice.
        if self.calls.frames.last().is_some_and(|frame| frame.sp == sp) {
            self.pop();
        }
        let thread = self.thread;
        self.space
            .memory
            .change(return_address, |breakpoint| breakpoint.waiters.push(thread));
        self.calls.frames.push(Frame {
            return_address,
            sp,
            call,
        });
        Some(())
    }

    /// `None` for `dlopen(NULL)`, which opens nothing.
    fn open(&mut self, caller: Option<FileId>, name: u64, flags: u64) -> Option<Call> {
        let name = self.string(name)?;
        let has = |flag: i32| flags as i32 & flag != 0;
        let path = name
            .contains(&b'/')
            .then(|| procfs::absolute(self.thread, &name));
        let open = Open {
            caller,
            flags: Flags {
                now: !has(libc::RTLD_LAZY),
                global: has(libc::RTLD_GLOBAL),
                deepbind: has(RTLD_DEEPBIND),
                noload: has(libc::RTLD_NOLOAD),
            },
            file: path.map(|path| self.record.file(&path)),
            name,
            ..Open::default()
        };
        self.calls.unexplained = None;
        Some(Call::Open(open, None, Failure::default()))
    }

    /// Looking for the file ourselves spares the thread a second stop, at the call's return.
    fn note_if_absent(&mut self, name: u64, flags: u64) -> Option<()> {
        let path = procfs::absolute(self.thread, &self.string(name)?);
        if flags as i32 & libc::O_CREAT == 0 && path.try_exists().is_ok_and(|is_there| !is_there) {
            let file = self.record.file(&path);
            if self.record.absent.last() != Some(&file) {
                self.record.absent.push(file);
            }
        }
        None
    }

    /// glibc is about to give up a load, or the start.
    fn complain(&mut self, error: u64, subject: u64, words: u64) -> Option<()> {
        let (subject, words) = (
            self.string(subject).unwrap_or_default(),
            self.string(words)?,
        );
        let failure = Failure {
            message: Some([&subject[..], &words].join(&b": "[..])),
            missing: (error as i32 == libc::ENOENT).then_some(subject),
        };
        match self.calls.frames.last_mut() {
            Some(Frame {
                call: Call::Open(.., complaint),
                ..
            }) => *complaint = failure,
            None if self.space.start != Start::Over => {
                self.process().start = Outcome::Failed(failure)
            }
            _ => {}
        }
        Some(())
    }

    fn pop(&mut self) -> Option<Call> {
        let frame = self.calls.frames.pop()?;
        self.space
            .memory
            .change(frame.return_address, |breakpoint| {
                let own = breakpoint.waiters.iter().position(|&id| id == self.thread);
                own.map(|index| breakpoint.waiters.swap_remove(index));
            });
        Some(frame.call)
    }

    /// Its calls will not be seen to return.
    pub fn drop_calls(&mut self) {
        while self.pop().is_some() {}
    }

    /// Ends the call that returns here, if any does.
    pub fn come_back(&mut self, registers: &Registers) -> Option<()> {
        let place = (registers.pc(), registers.sp());
        let depth = self
            .calls
            .frames
            .iter()
            .rposition(|frame| (frame.return_address, frame.sp) == place)?;
        // An exception or a longjmp has left the inner ones.
        while self.calls.frames.len() > depth + 1 {
            self.pop();
        }
        let result = registers.result();
        if matches!(self.calls.frames[depth].call, Call::Open(..))
            && result != 0
            && self.space.objects.by_handle(result).is_none()
        {
            self.space
                .objects
                .add_namespace_of(result, &self.space.memory);
            self.refresh();
        }
        match self.pop()? {
            Call::Open(open, event, complaint) => self.end_open(open, event, complaint, result),
            Call::Lookup(mut lookup) => {
                if result != 0 {
                    lookup.answer = self.file_at(result).or_else(|| self.definer(&lookup));
                }
                self.add(Event::Lookup(lookup));
            }
            Call::Explain(event) => {
                let message = self.string(result);
                if let Event::Open(Open {
                    outcome: Outcome::Failed(failure),
                    ..
                }) = &mut self.process().events[event]
                {
                    failure.message = message;
                }
            }
        }
        Some(())
    }

    fn end_open(&mut self, mut open: Open, event: Option<usize>, complaint: Failure, handle: u64) {
        let is_explained = handle != 0 || complaint.message.is_some();
        open.outcome = if handle == 0 {
            Outcome::Failed(complaint)
        } else {
            Outcome::Succeeded
        };
        let mut promotion = None;
        if let Some(&Object {
            file, namespace, ..
        }) = self.space.objects.by_handle(handle)
        {
            (open.file, open.namespace) = (Some(file), namespace);
            promotion = open
                .flags
                .global
                .then_some(Event::MadeGlobal { namespace, file });
        }
        let event = self.place(open, event);
        self.calls.unexplained = (!is_explained).then_some(event);
        self.process().events.extend(promotion);
    }

    fn place(&mut self, open: Open, event: Option<usize>) -> usize {
        let Some(event) = event else {
            return self.add(Event::Open(open));
        };
        self.process().events[event] = Event::Open(open);
        event
    }

    /// For an address that is in no file: a thread-local variable's, or one that an IFUNC took from
    /// the vDSO. The handle's own file is asked first, and then each in load order.
    fn definer(&mut self, lookup: &Lookup) -> Option<FileId> {
        let own = match lookup.handle {
            Handle::File(file) => Some(file),
            _ => None,
        };
        let key = Key::new(&lookup.name);
        let mut files = own
            .into_iter()
            .chain(self.space.objects.list.iter().map(|object| object.file));
        files.find(|&file| {
            self.images
                .get(self.record.path(file))
                .is_some_and(|image| {
                    let kinds = [elf::STT_TLS, elf::STT_GNU_IFUNC];
                    image
                        .find(&key, |symbol| {
                            symbol.is_defined() && kinds.contains(&symbol.kind())
                        })
                        .is_some()
                })
        })
    }

    /// Records what has come and gone since the loader's lists were last read.
    pub fn refresh(&mut self) {
        let Space {
            memory,
            objects,
            start,
        } = &mut *self.space;
        if *start != Start::Over {
            // At start-up the list does not only grow at its end: glibc moves itself behind libc.
            objects.list.retain(|object| object.namespace != 0);
        }
        let changes = objects.refresh(self.thread, memory, self.record);
        objects.watch(&changes.added, memory, self.record, self.images);
        let mut added = changes.added;
        if *start != Start::Over {
            let process = &mut self.record.processes[self.process];
            added.retain(|object| object.namespace != 0);
            let mut own = objects
                .list
                .iter()
                .filter(|object| object.namespace == 0)
                .map(|object| object.file);
            process.program = own.next().unwrap_or(process.program);
            process.libraries = own.collect();
            // glibc's list is also consistent while audit libraries load, before its own begin to.
            if !changes.is_consistent {
                *start = Start::Loading;
            } else if *start == Start::Loading || objects.is_musl && !objects.list.is_empty() {
                (*start, process.start) = (Start::Over, Outcome::Succeeded);
            }
        }
        for gone in changes.removed.chunk_by(|a, b| a.namespace == b.namespace) {
            let mut files: Vec<FileId> = gone.iter().map(|object| object.file).collect();
            if let Some(Frame {
                call: Call::Open(open, ..),
                ..
            }) = self.calls.frames.last()
            {
                files.retain(|file| !open.loaded.contains(file));
            }
            if !files.is_empty() {
                self.add(Event::Unloaded {
                    namespace: gone[0].namespace,
                    files,
                });
            }
        }
        for new in added.chunk_by(|a, b| a.namespace == b.namespace) {
            self.credit(new);
        }
    }

    /// Gives new files to the call that loads them.
    fn credit(&mut self, new: &[Object]) {
        let files = new.iter().map(|object| object.file);
        let (file, namespace) = (Some(new[0].file), new[0].namespace);
        let Some(Frame {
            call: Call::Open(open, event, _),
            ..
        }) = self.calls.frames.last_mut()
        else {
            // No call was seen, so each counts as opened on its own.
            for file in files {
                let (loaded, file, outcome) = (vec![file], Some(file), Outcome::Succeeded);
                self.add(Event::Open(Open {
                    namespace,
                    file,
                    loaded,
                    outcome,
                    ..Open::default()
                }));
            }
            return;
        };
        if open.loaded.is_empty() {
            (open.file, open.namespace) = (file, namespace);
        }
        open.loaded.extend(files);
        let events = &mut self.record.processes[self.process].events;
        match *event {
            Some(event) => events[event] = Event::Open(open.clone()),
            None => {
                *event = Some(events.len());
                events.push(Event::Open(open.clone()));
            }
        }
    }

    /// The thread is about to end, with this status.
    pub fn exit(&mut self, status: i32) {
        // The last thread to end has the status of the process.
        self.process().has_ended_well = status == 0;
        if self.space.start != Start::Over && status != 0 {
            // The hook comes only after all is found, so the list tells how far the loader got.
            self.space.start = Start::Ahead;
            self.refresh();
            let process = self.process();
            if libc::WIFEXITED(status) && !matches!(process.start, Outcome::Failed(_)) {
                process.start = Outcome::Failed(Failure::default());
            }
        }
        self.drop_calls();
    }
}
