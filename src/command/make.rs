//! Making one output file: copy, patch, verify.
//!
//! Copying the bytes takes longer than all the rest. So the copies of large files start before there is a plan, and
//! go on while their tables are patched and verified.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::Scope;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::elf::{Inode, Mapped};
use crate::error::{Context, Error, Result};
use crate::output::{self, Output, Replica};
use crate::package::Inputs;
use crate::plan::{FilePlan, Member, Setting};
use crate::progress::Progress;
use crate::rewrite::layout;
use crate::rewrite::verify::{self, CrossCheck};

/// A smaller output is held against its input byte for byte. Of a larger one, which is verified
/// while its code is still being copied, only what the patch touches is.
const COMPARED_WHOLE: u64 = 4 << 20;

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
    started: Mutex<HashMap<Inode, Arc<Replica>>>,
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
        }
    }

    /// Only a head start: if it fails, `make` meets the same error and reports it.
    pub fn start_copy(&self, member: &Member) {
        const AT_ONCE: usize = 4;
        const WORTH_A_THREAD: usize = 4 << 20;
        let (file, mut started) = (&member.image.file, self.started.lock());
        let is_worthwhile = member.setting != Setting::Archive
            && file.bytes().len() >= WORTH_A_THREAD
            && started.len() < AT_ONCE;
        let begin = |output: &Output| {
            Replica::begin(&file.path, output.spare_path(&member.folders[0]).ok()?).ok()
        };
        let Some(replica) = self
            .output
            .filter(|_| is_worthwhile)
            .and_then(begin)
            .map(Arc::new)
        else {
            return;
        };
        started.insert(file.inode(), Arc::clone(&replica));
        self.progress.begin("copying", file.bytes().len() as u64);
        let (stop, progress) = (self.stop, self.progress);
        let go_on = move |bytes| {
            progress.advance(bytes);
            !stop.load(Ordering::Relaxed)
        };
        _ = std::thread::Builder::new().spawn_scoped(self.scope, move || replica.complete(&go_on));
    }

    pub fn make(&self, file: &FilePlan, inputs: &Inputs) -> Result<Made> {
        let (member, image) = (&file.member, &*file.member.image);
        let patch = layout::lay_out(image, &file.edits).map_err(|why| why.about(&member.label))?;
        let (len, Some(output)) = (patch.len, self.output) else {
            return Ok(Made {
                len: patch.len,
                path: None,
                cross_check: None,
            });
        };
        let failed = |error: io::Error| Error::io(&member.label, "write its copy", &error);
        let started = self.started.lock().remove(&image.file.inode());
        let replica = match started {
            Some(replica) => replica,
            None => {
                let scratch = inputs
                    .spare_path()
                    .filter(|_| member.setting == Setting::Archive);
                self.progress.begin("copying", len);
                let path = scratch.map_or_else(|| output.spare_path(&member.folders[0]), Ok)?;
                Arc::new(Replica::begin(&image.file.path, path).map_err(failed)?)
            }
        };
        let mut cross_check = None;
        if !file.is_unchanged() {
            image
                .described_ranges()
                .try_for_each(|range| replica.fetch(range))
                .and_then(|()| replica.apply(&patch))
                .map_err(failed)?;
            let mut touched = patch.touched();
            drop(patch);
            if len < COMPARED_WHOLE {
                replica.complete(&|_| true).map_err(failed)?;
                touched.clear();
                touched.push(0..len);
            }
            let verdict = verify::verify(
                image,
                &file.edits,
                Mapped::open(&replica.path).map_err(failed)?,
                &touched,
            );
            cross_check = Some(verdict.map_err(|fault| {
                let next =
                    "nothing was written; if the input is sound this is a bug, so please report it with that file";
                Error::input(&member.label, format!("its edited copy failed verification: {fault}"), next)
            })?);
        }
        image.file.release();
        let advance = |bytes| {
            self.progress.advance(bytes);
            true
        };
        replica.complete(&advance).map_err(failed)?;
        if member.setting != Setting::Archive {
            output::copy_metadata(&replica.file, &image.file.path, &image.file.metadata, false)
                .at(&member.label, "write its copy")?;
        }
        Ok(Made {
            len,
            path: Some(replica.path.clone()),
            cross_check,
        })
    }
}
