//! From the record of a command to load orders.
//!
//! A process's libraries come and go: a failed dlopen is undone, and dlclose unloads. Each time
//! that something is about to go, the state is kept as a `Snapshot`, so that every pair of
//! libraries that ever met is in one of them, and no pair that never did. To the model, each
//! namespace is a process of its own.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::files::{File, Files};
use super::imposed;
use super::problem::{Note, Problem};
use super::symptoms::{Refusal, Symptoms};
use crate::elf::{Image, Inode, Mapped};
use crate::error::{Error, Result};
use crate::loader::{self, Loader, Mode};
use crate::record::{self, Ending, Event, FileId, Gap, Outcome, Process, Record, UserCommand};
use crate::remark::Remark;
use crate::text::path_of;
use crate::world::{Basis, LastCall, Open, Root, Scenario};

pub struct Recorded {
    pub orders: Vec<Scenario>,
    /// How many libraries were opened with dlopen, in all processes.
    pub opened: usize,
    pub notes: Vec<Remark>,
    /// If the command failed.
    pub symptoms: Option<Symptoms>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Snapshot {
    program: Option<FileId>,
    preloads: Vec<Vec<u8>>,
    binds_now: bool,
    /// Every library that is loaded.
    files: Vec<FileId>,
    calls: Vec<Call>,
    last_call: LastCall,
}

/// A call of dlopen that loaded something, or that made something global.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Call {
    file: FileId,
    is_global: bool,
    is_deep: bool,
    binds_now: bool,
}

#[derive(Default)]
struct Namespace {
    now: Snapshot,
    /// Whether the latest load is in no snapshot yet.
    has_news: bool,
    /// The latest failure, until it is known whether the process got over it.
    failure: Option<Snapshot>,
}

struct Reader<'a> {
    record: &'a Record,
    loader: &'a Loader,
    files: &'a Files<'a>,
    snapshots: IndexSet<Snapshot>,
    images: HashMap<Inode, Arc<Image>>,
    lost: IndexSet<FileId>,
}

/// What the recorder could not see.
pub fn gap_notes(record: &Record, command: &UserCommand) -> Vec<Remark> {
    let mut gaps = IndexSet::new();
    for process in &record.processes {
        gaps.extend(process.gap.map(|gap| match gap {
            // A pause is for all processes at once.
            Gap::Paused => (Path::new(&command.program), gap),
            _ => (record.path(process.program), gap),
        }));
    }
    let notes = gaps.into_iter();
    notes
        .map(|(program, gap)| Remark::about(program, Note::Gap(gap)))
        .collect()
}

impl Recorded {
    pub fn of(
        record: &Record,
        command: &UserCommand,
        (ending, output): (Ending, &[u8]),
        loader: &Loader,
        files: &Files,
    ) -> Result<Self> {
        let mut reader = Reader {
            record,
            loader,
            files,
            snapshots: IndexSet::new(),
            images: HashMap::default(),
            lost: IndexSet::new(),
        };
        for process in &record.processes {
            reader.follow(process);
        }
        let snapshots = std::mem::take(&mut reader.snapshots);
        if snapshots.is_empty() {
            let gap = record.processes.iter().find_map(|process| process.gap);
            return Err(Error::about(
                &command.program,
                Problem::NothingRecorded(gap),
            ));
        }
        let orders = snapshots
            .iter()
            .map(|snapshot| reader.order(snapshot))
            .collect();
        let loaded = snapshots
            .iter()
            .filter(|snapshot| snapshot.last_call == LastCall::Succeeded);
        let opened: HashSet<_> = loaded
            .flat_map(|snapshot| &snapshot.calls)
            .map(|call| call.file)
            .collect();
        let mut notes = Vec::new();
        for &file in &reader.lost {
            notes.push(Remark::about(record.path(file), Note::TracedFileIsLost));
        }
        notes.extend(gap_notes(record, command));
        Ok(Self {
            orders,
            opened: opened.len(),
            symptoms: (!ending.is_success()).then(|| reader.symptoms(ending, output)),
            notes,
        })
    }
}

impl Reader<'_> {
    fn follow(&mut self, process: &Process) {
        // A static program, or one that we could not watch.
        if process.libraries.is_empty() && !matches!(process.start, Outcome::Failed(_)) {
            return;
        }
        let is_fork = process.parent.is_some_and(|parent| parent.is_fork);
        if is_fork && process.events.is_empty() {
            return;
        }
        let now = Snapshot {
            program: Some(process.program),
            preloads: self.preloads(process),
            files: process.libraries.clone(),
            binds_now: process.binds_now,
            ..Snapshot::default()
        };
        let mut namespaces = IndexMap::from([(
            0,
            Namespace {
                now,
                has_news: true,
                failure: None,
            },
        )]);
        // The parent answers for what it did itself.
        let known = self.snapshots.len();
        for event in self.record.inherited(process) {
            self.take(event, &mut namespaces);
        }
        self.snapshots.truncate(known);
        for namespace in namespaces.values_mut().filter(|_| is_fork) {
            (namespace.has_news, namespace.failure) = (false, None);
        }
        for event in &process.events {
            self.take(event, &mut namespaces);
        }
        for namespace in namespaces.values_mut() {
            self.keep(namespace);
            let last_call = if process.has_ended_well {
                LastCall::Tolerated
            } else {
                LastCall::Failed
            };
            self.keep_failure(namespace, last_call);
        }
    }

    fn preloads(&self, process: &Process) -> Vec<Vec<u8>> {
        let list = process.preload.as_deref().unwrap_or_default();
        let names = list
            .split(|byte| b" :".contains(byte))
            .filter(|name| !name.is_empty());
        let folder = self.record.path(process.folder);
        let located = names.map(|name| match name.contains(&b'/') {
            true => folder.join(path_of(name)).into_os_string().into_vec(),
            false => name.to_vec(),
        });
        located.collect()
    }

    fn take(&mut self, event: &Event, namespaces: &mut IndexMap<usize, Namespace>) {
        match event {
            Event::Open(open) => _ = self.open(open, namespaces.entry(open.namespace).or_default()),
            &Event::MadeGlobal { namespace, file } => {
                promote(file, namespaces.entry(namespace).or_default())
            }
            Event::Unloaded { namespace, files } => {
                self.unload(files, namespaces.entry(*namespace).or_default())
            }
            Event::Lookup(_) => {}
        }
    }

    fn open(&mut self, open: &record::Open, namespace: &mut Namespace) -> Option<()> {
        let file = open.file?;
        let has_failed = matches!(open.outcome, Outcome::Failed(_));
        // A file that is refused as it is mapped, for its executable stack say, never counts as loaded.
        let is_refused = has_failed && !open.flags.noload && self.image(file).is_some();
        if open.loaded.is_empty() && !is_refused {
            return None;
        }
        self.keep_failure(namespace, LastCall::Tolerated);
        let state = if has_failed {
            namespace.failure.insert(namespace.now.clone())
        } else {
            namespace.has_news = true;
            &mut namespace.now
        };
        state.calls.push(Call {
            file,
            // The first file of a namespace has the place of a program.
            is_global: state.program.is_none() && state.calls.is_empty(),
            is_deep: open.flags.deepbind,
            binds_now: open.flags.now || state.binds_now,
        });
        state.files.extend(&open.loaded);
        Some(())
    }

    /// What an unloaded library needed may stay, as libLLVM does, and keeps its place and scope.
    fn unload(&mut self, gone: &[FileId], namespace: &mut Namespace) {
        self.keep(namespace);
        let now = &mut namespace.now;
        now.files.retain(|file| !gone.contains(file));
        for call in std::mem::take(&mut now.calls) {
            if gone.contains(&call.file) {
                let heirs = self.needed_among(call.file, &now.files);
                now.calls
                    .extend(heirs.into_iter().map(|file| Call { file, ..call }));
            } else {
                now.calls.push(call);
            }
        }
        // A program that opens and closes in a loop would add the same heirs each time.
        now.calls = IndexSet::<Call>::from_iter(now.calls.drain(..))
            .into_iter()
            .collect();
    }

    /// Those of `files` that a library needs, directly or not.
    fn needed_among(&mut self, library: FileId, files: &[FileId]) -> Vec<FileId> {
        let alone = self
            .root(library)
            .and_then(|root| loader::Process::of(self.loader, &root.path, &root.image).ok());
        let mut names: IndexSet<Vec<u8>> = IndexSet::new();
        for object in alone.iter().flat_map(|process| &process.objects) {
            names.extend(object.image.linkage.needed.iter().cloned());
        }
        let mut needed = files.to_vec();
        needed.retain(|&file| {
            self.image(file)
                .is_some_and(|image| names.contains(image.name()))
        });
        needed
    }

    fn keep(&mut self, namespace: &mut Namespace) {
        if std::mem::take(&mut namespace.has_news) {
            self.snapshots.insert(namespace.now.clone());
        }
    }

    fn keep_failure(&mut self, namespace: &mut Namespace, last_call: LastCall) {
        if let Some(attempt) = namespace.failure.take() {
            self.snapshots.insert(Snapshot {
                last_call,
                ..attempt
            });
        }
    }

    fn order(&mut self, snapshot: &Snapshot) -> Scenario {
        let program = snapshot.program.and_then(|file| self.root(file));
        let mut traced: Vec<Root> = snapshot
            .files
            .iter()
            .filter_map(|&file| self.root(file))
            .collect();
        traced.extend(program.clone().filter(|_| traced.is_empty()));
        let mut opens = Vec::new();
        for call in &snapshot.calls {
            let mode = match (call.is_deep, call.is_global) {
                (true, _) => Mode::Deep,
                (_, true) => Mode::Global,
                _ => Mode::Local,
            };
            let (basis, binds_now) = (Basis::Given, call.binds_now);
            opens.extend(self.root(call.file).map(|root| Open {
                root,
                mode,
                basis,
                binds_now,
            }));
        }
        Scenario {
            program,
            preloads: snapshot.preloads.clone(),
            opens,
            traced,
            last_call: snapshot.last_call,
        }
    }

    fn symptoms(&mut self, ending: Ending, output: &[u8]) -> Symptoms {
        let record = self.record;
        let mut crash = IndexSet::new();
        let mut loaded = IndexSet::new();
        let mut refusals = Vec::new();
        let mut opens = IndexSet::new();
        for process in &record.processes {
            for own in process.crash.iter() {
                crash.extend(own.place.iter().chain(&own.stack).copied());
            }
            loaded.insert(process.program);
            loaded.extend(&process.libraries);
            let mut is_last = !process.has_ended_well;
            for event in process.events.iter().rev() {
                let Event::Open(open) = event else { continue };
                if let Outcome::Failed(failure) = &open.outcome {
                    let files = IndexSet::from_iter(open.file.iter().chain(&open.loaded).copied());
                    let caller = self.file(open.caller.unwrap_or(process.program));
                    refusals.extend(caller.filter(|_| !open.flags.noload).map(|caller| Refusal {
                        caller,
                        name: open.name.clone(),
                        files: self.all_of(files),
                        failure: failure.clone(),
                        is_last,
                    }));
                } else {
                    is_last &= open.loaded.is_empty();
                    loaded.extend(&open.loaded);
                    opens.extend(open.caller.zip(open.file));
                }
            }
        }
        let absent = record
            .absent
            .iter()
            .map(|&file| record.path(file).to_owned());
        let passed_on = imposed::passed_on(record).filter_map(|(setter, program, library)| {
            let library = record.path(library).to_owned();
            Some((self.file(setter)?, self.file(program)?, library))
        });
        Symptoms {
            passed_on: passed_on.collect(),
            ending,
            output: output.to_vec(),
            crash: self.all_of(crash),
            refusals,
            absent: absent.collect(),
            loaded: self.all_of(loaded),
            opens: Vec::from_iter(
                opens
                    .iter()
                    .filter_map(|&(caller, file)| self.file(caller).zip(self.file(file))),
            ),
        }
    }

    fn all_of(&mut self, ids: IndexSet<FileId>) -> Vec<Arc<File>> {
        ids.into_iter().filter_map(|id| self.file(id)).collect()
    }

    fn file(&mut self, id: FileId) -> Option<Arc<File>> {
        let root = self.root(id)?;
        Some(self.files.get(&root.path, &root.image))
    }

    fn root(&mut self, file: FileId) -> Option<Root> {
        let image = self.image(file);
        self.lost.extend(image.is_none().then_some(file));
        Some(Root::new(self.record.path(file), &image?))
    }

    fn image(&mut self, file: FileId) -> Option<Arc<Image>> {
        let path = self.record.path(file);
        let inode = Inode::at(path)?;
        if let Some(image) = self.images.get(&inode) {
            return Some(Arc::clone(image));
        }
        let image = Arc::new(Image::parse_as_loaded(Mapped::open(path).ok()?).ok()?);
        self.loader.adopt(inode, &image);
        self.images.insert(inode, Arc::clone(&image));
        Some(image)
    }
}

fn promote(file: FileId, namespace: &mut Namespace) {
    let calls = &mut namespace.now.calls;
    if calls.iter().any(|call| call.file == file && call.is_global) {
        return;
    }
    namespace.has_news = true;
    match calls.last_mut() {
        Some(last) if last.file == file && !last.is_deep => last.is_global = true,
        _ => calls.push(Call {
            file,
            is_global: true,
            is_deep: false,
            binds_now: false,
        }),
    }
}
