//! Copying the parts of a fused file early, to the places that the plan is likely to give them.

use std::io;
use std::sync::{Arc, OnceLock};
use std::thread::ScopedJoinHandle;

use oxc_index::IndexVec;

use crate::edit::{Fusion, PartId};
use crate::output::Assembly;
use crate::world::Member;
use crate::write::Transfer;
use crate::write::fuse::{self, Input, Layout};

/// What the copying thread and the writer share.
pub(super) struct EarlyCopy {
    pub parts: IndexVec<PartId, Member>,
    pub assembly: Arc<Assembly>,
    /// Empty if the parts cannot be laid out.
    pub transfers: OnceLock<Vec<Transfer>>,
}

/// The parts' segments, whose copying began before there was a plan.
pub(super) struct HeadStart<'scope> {
    pub copy: Arc<EarlyCopy>,
    pub thread: ScopedJoinHandle<'scope, io::Result<()>>,
}

impl EarlyCopy {
    fn transfers(&self) -> &[Transfer] {
        self.transfers.get_or_init(|| {
            let inputs = self.parts.iter().map(|part| Input {
                image: &part.image,
                label: &part.label,
            });
            fuse::likely_transfers(&inputs.collect::<IndexVec<PartId, _>>()).unwrap_or_default()
        })
    }

    pub fn run(&self) -> io::Result<()> {
        self.assembly.copy_and_hash(self.transfers())
    }
}

impl HeadStart<'_> {
    pub fn fits(&self, fusion: &Fusion, layout: &Layout) -> bool {
        let wanted = fusion.parts.iter().map(|part| part.image.file.inode());
        wanted.eq(self.copy.parts.iter().map(|part| part.image.file.inode()))
            && self.copy.transfers() == layout.transfers
    }

    pub fn wait(self) -> io::Result<()> {
        self.thread
            .join()
            .unwrap_or(Err(io::ErrorKind::Other.into()))
    }
}
