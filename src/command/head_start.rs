//! Copying the parts of a fused file early, to the places that the plan is likely to give them.

use std::io;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use crate::edit::Fusion;
use crate::elf::Inode;
use crate::output::Assembly;
use crate::write::Transfer;
use crate::write::fuse::Layout;

/// The parts' segments, whose copying began before there was a plan.
pub(super) struct HeadStart<'scope> {
    pub parts: Vec<Inode>,
    pub transfers: Vec<Transfer>,
    pub assembly: Arc<Assembly>,
    pub copying: ScopedJoinHandle<'scope, io::Result<()>>,
}

impl HeadStart<'_> {
    pub fn fits(&self, fusion: &Fusion, layout: &Layout) -> bool {
        let wanted = fusion.parts.iter().map(|part| part.image.file.inode());
        self.transfers == layout.transfers && wanted.eq(self.parts.iter().copied())
    }

    pub fn wait(self) -> io::Result<()> {
        self.copying
            .join()
            .unwrap_or(Err(io::ErrorKind::Other.into()))
    }
}
