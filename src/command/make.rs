//! Making one output file: copy, patch, verify.
//!
//! Copying the bytes takes longer than all the rest. So the copies of large files start before there is a plan, and
//! go on while their tables are patched and verified.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Scope, ScopedJoinHandle};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::head_start::HeadStart;
use crate::edit::Edits;
use crate::elf::{Image, Inode, Mapped};
use crate::error::{Context, Error, Result};
use crate::output::{self, Output, Replica};
use crate::package::Inputs;
use crate::plan::{Draft, FilePlan};
use crate::progress::Progress;
use crate::world::{Member, Setting};
use crate::write::fuse::{IndexLeftOut, Resident};
use crate::write::patch::{self, Patch};
use crate::write::verify::{self, CrossCheck};

/// A smaller output is held against its input byte for byte. Of a larger one, which is verified
/// while its code is still being copied, only what the patch touches is.
const COMPARED_WHOLE: u64 = 4 << 20;

/// Copies that start before they are asked for: so many, of files that are at least this large.
const EARLY_COPIES: usize = 4;
const WORTH_A_THREAD: usize = 4 << 20;
/// Planning is one long chain, and copying can fill any gap. On two cores an equal share for each
/// leaves the end of the plan to run alone. These are values for `nice`.
#[derive(Clone, Copy)]
pub(super) enum Urgency {
    /// The tables cannot be made until it is done, as with a hash for the file's record.
    BeforeTables = 5,
    BeforeCommit = 15,
}

pub(super) const WRITING: &str = "write its copy";

/// A file that is patched and verified, but has no name yet.
#[derive(Default)]
pub(super) struct Made {
    pub len: u64,
    pub path: Option<PathBuf>,
    pub cross_check: Option<CrossCheck>,
    /// Of a fused file.
    pub residents: Vec<Resident>,
    pub left_out: Vec<IndexLeftOut>,
}

pub(super) struct Maker<'scope, 'env> {
    pub scope: &'scope Scope<'scope, 'env>,
    /// `None` in a dry run.
    pub output: Option<&'env Output>,
    stop: &'env AtomicBool,
    pub progress: &'env dyn Progress,
    started: Mutex<HashMap<Inode, Arc<Replica>>>,
    pub head_start: Mutex<Option<HeadStart<'scope>>>,
}

impl<'scope, 'env> Maker<'scope, 'env> {
    /// Setting `stop` ends the copies that nobody has asked for.
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        output: Option<&'env Output>,
        stop: &'env AtomicBool,
        progress: &'env dyn Progress,
    ) -> Self {
        Self {
            scope,
            output,
            stop,
            progress,
            started: Mutex::default(),
            head_start: Mutex::default(),
        }
    }

    /// Only a head start: if it fails, `make` meets the same error and reports it. A library from
    /// outside is hashed for its record on the way.
    pub fn start_copy(&self, member: &Member, is_from_outside: bool) {
        let file = &member.image.file;
        let mut started = self.started.lock();
        if member.setting == Setting::Archive
            || file.bytes().len() < WORTH_A_THREAD
            || started.len() >= EARLY_COPIES
        {
            return;
        }
        let Some(replica) = self.begin_early(member) else {
            return;
        };
        started.insert(file.inode(), Arc::clone(&replica));
        self.progress.begin("copying", file.bytes().len() as u64);
        let Self { stop, progress, .. } = *self;
        let go_on = move |bytes| {
            progress.advance(bytes);
            !stop.load(Ordering::Relaxed)
        };
        let file = Arc::clone(file);
        let urgency = match is_from_outside {
            true => Urgency::BeforeTables,
            false => Urgency::BeforeCommit,
        };
        self.in_background(urgency, move || {
            if is_from_outside {
                file.xxh128_with(|offset, piece| {
                    if go_on(piece.len() as u64) {
                        _ = replica.offer(offset, piece);
                    }
                });
            }
            replica.complete(&go_on)
        });
    }

    pub fn in_background<T: Send + 'scope>(
        &self,
        urgency: Urgency,
        work: impl FnOnce() -> T + Send + 'scope,
    ) -> Option<ScopedJoinHandle<'scope, T>> {
        let thread = std::thread::Builder::new().spawn_scoped(self.scope, move || {
            // On Linux it goes for this thread alone.
            _ = rustix::process::nice(urgency as i32);
            work()
        });
        thread.ok()
    }

    /// A private library with no build ID is read whole for its tag, and one from outside for its record,
    /// unless its copy sees to that.
    pub fn start_hashes(&self, draft: &Draft) {
        let files = draft.plan().files.iter();
        let large = files.filter(|file| file.member.image.bytes().len() >= WORTH_A_THREAD);
        for file in large.filter(|file| file.is_for_set_alone()) {
            let image = Arc::clone(&file.member.image);
            let is_copied = self.started.lock().contains_key(&image.file.inode())
                || self.head_start.lock().is_some();
            let is_left = file.beside.is_some() && !is_copied;
            self.in_background(Urgency::BeforeTables, move || {
                if image.build_id().is_none() {
                    image.file.checksum();
                }
                if is_left {
                    image.file.xxh128();
                }
            });
        }
    }

    fn begin_early(&self, member: &Member) -> Option<Arc<Replica>> {
        let path = self.output?.spare_path(&member.folders[0]).ok()?;
        let source = &member.image.file;
        Replica::begin(&source.path, &source.metadata, path)
            .ok()
            .map(Arc::new)
    }

    pub fn make(&self, file: &FilePlan, inputs: &Inputs) -> Result<Made> {
        if let Some(stub) = &file.edits.stub {
            return self.make_stub(file, stub, inputs);
        }
        if let Some(fusion) = &file.edits.fusion {
            return self.make_fused(file, fusion, inputs);
        }
        let member = &file.member;
        let patch = patch::lay_out(&member.image, &file.edits);
        let patch = patch.map_err(|why| why.about(&member.label))?;
        let mut made = Made {
            len: patch.len,
            ..Made::default()
        };
        let Some(output) = self.output else {
            return Ok(made);
        };
        let replica = self.replica_of(member, output, inputs)?;
        if !file.is_unchanged() {
            made.cross_check = Some(patch_and_verify(
                &member.image,
                &member.label,
                &file.edits,
                patch,
                &replica,
            )?);
        }
        member.image.file.release();
        self.finish(member, &replica).at(&member.label, WRITING)?;
        made.path = Some(replica.path.clone());
        Ok(made)
    }

    /// The copy that was started early, or else a new one.
    fn replica_of(
        &self,
        member: &Member,
        output: &Output,
        inputs: &Inputs,
    ) -> Result<Arc<Replica>> {
        let source = &member.image.file;
        if let Some(replica) = self.started.lock().remove(&source.inode()) {
            return Ok(replica);
        }
        self.progress.begin("copying", source.bytes().len() as u64);
        let path = spare_path(member, inputs, output)?;
        let replica =
            Replica::begin(&source.path, &source.metadata, path).at(&member.label, WRITING)?;
        Ok(Arc::new(replica))
    }

    fn finish(&self, member: &Member, replica: &Replica) -> io::Result<()> {
        replica.complete(&|bytes| {
            self.progress.advance(bytes);
            true
        })?;
        if member.setting == Setting::Archive {
            return Ok(());
        }
        let source = &member.image.file;
        output::copy_metadata(&replica.file, &source.path, &source.metadata, false)
    }
}

pub(super) fn patch_and_verify(
    image: &Image,
    label: &Path,
    edits: &Edits,
    patch: Patch,
    replica: &Replica,
) -> Result<CrossCheck> {
    for range in image.described_ranges() {
        replica.fetch(range).at(label, WRITING)?;
    }
    replica.apply(&patch).at(label, WRITING)?;
    let mut touched = patch.touched();
    if patch.len < COMPARED_WHOLE {
        replica.complete(&|_| true).at(label, WRITING)?;
        touched.clear();
        touched.push(0..patch.len);
    }
    drop(patch);
    let written = Mapped::open(&replica.path).at(label, WRITING)?;
    verify::verify(image, edits, written, &touched).map_err(|fault| Error::about(label, fault))
}

/// Where to write a file that has no name yet. An archive's member is never given one.
pub(super) fn spare_path(member: &Member, inputs: &Inputs, output: &Output) -> Result<PathBuf> {
    match inputs.spare_path() {
        Some(path) if member.setting == Setting::Archive => Ok(path),
        _ => output.spare_path(&member.folders[0]),
    }
}
