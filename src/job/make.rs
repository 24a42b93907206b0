//! Making one output file: copy, patch, verify.
//!
//! Copying the bytes takes longer than all the rest, so the copies of loose files start before there is a plan.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Scope, ScopedJoinHandle};

use foldhash::HashMap;

use crate::elf::{FileId, Mapped};
use crate::error::{Context, Error, Result};
use crate::layout;
use crate::output::{self, Draft, Output};
use crate::package::Inputs;
use crate::plan::{FilePlan, Member, Setting};
use crate::progress::Progress;
use crate::verify::{self, CrossCheck};

/// A file that is patched and verified, but has no name yet.
pub(super) struct Made {
    pub len: u64,
    pub path: Option<PathBuf>,
    pub cross_check: Option<CrossCheck>,
}

pub(super) struct Maker<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    /// `None` in a dry run.
    pub output: Option<&'env Output>,
    stop: &'env AtomicBool,
    pub progress: &'env dyn Progress,
    running: Mutex<HashMap<FileId, ScopedJoinHandle<'scope, io::Result<Draft>>>>,
}

impl<'scope, 'env> Maker<'scope, 'env> {
    /// Setting `stop` ends the copies that nobody has asked for.
    pub fn new(
        scope: &'scope Scope<'scope, 'env>,
        output: Option<&'env Output>,
        stop: &'env AtomicBool,
        progress: &'env dyn Progress,
    ) -> Self {
        Self { scope, output, stop, progress, running: Mutex::default() }
    }

    pub fn start_copy(&self, member: &Member) {
        const AT_ONCE: usize = 4;
        const WORTH_A_THREAD: usize = 1 << 20;
        let (file, mut running) =
            (Arc::clone(&member.image.file), self.running.lock().unwrap_or_else(PoisonError::into_inner));
        let is_worthwhile =
            member.setting == Setting::Loose && file.bytes().len() >= WORTH_A_THREAD && running.len() < AT_ONCE;
        let Some(path) =
            self.output.filter(|_| is_worthwhile).and_then(|output| output.spare_path(&member.folders[0]).ok())
        else {
            return;
        };
        let (id, stop, progress) = (file.id(), self.stop, self.progress);
        progress.begin("copying", file.bytes().len() as u64);
        let copy =
            move || Draft::copy(&file.path, path, &|bytes| (progress.advance(bytes), !stop.load(Ordering::Relaxed)).1);
        running.extend(std::thread::Builder::new().spawn_scoped(self.scope, copy).ok().map(|thread| (id, thread)));
    }

    /// The finished copy: the one that was started, or else one made now at `path`.
    fn take(&self, file: &Mapped, path: PathBuf) -> io::Result<Draft> {
        let thread = self.running.lock().unwrap_or_else(PoisonError::into_inner).remove(&file.id());
        match thread {
            Some(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            None => Draft::copy(&file.path, path, &|bytes| (self.progress.advance(bytes), true).1),
        }
    }

    pub fn make(&self, file: &FilePlan, inputs: &Inputs) -> Result<Made> {
        let (member, image) = (&file.member, &*file.member.image);
        let patch = layout::lay_out(image, &file.edits).map_err(|why| why.about(&member.label))?;
        let (len, Some(output)) = (patch.len, self.output) else {
            return Ok(Made { len: patch.len, path: None, cross_check: None });
        };
        let path = match inputs.spare_path().filter(|_| member.setting == Setting::Archive) {
            Some(path) => path,
            None => output.spare_path(&member.folders[0])?,
        };
        let write = || {
            let draft = self.take(&image.file, path)?;
            draft.apply(&patch)?;
            Ok((Mapped::open(&draft.path)?, draft))
        };
        let (mapped, draft) = write().map_err(|error: io::Error| Error::io(&member.label, "write its copy", &error))?;
        drop(patch);
        let cross_check = (!file.is_unchanged())
            .then(|| verify::verify(image, &file.edits, mapped))
            .transpose()
            .map_err(|fault| {
                let next =
                    "nothing was written; if the input is sound this is a bug, so please report it with that file";
                Error::input(&member.label, format!("its edited copy failed verification: {fault}"), next)
            })?;
        if member.setting != Setting::Archive {
            output::copy_metadata(&draft.file, &image.file.path, &image.file.metadata, false)
                .at(&member.label, "write its copy")?;
        }
        image.file.release();
        Ok(Made { len, path: Some(draft.path), cross_check })
    }
}
