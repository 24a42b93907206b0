//! Copying the parts of a fused file early, to the places that the plan is likely to give them.

use std::path::PathBuf;
use std::sync::Arc;

use oxc_index::IndexVec;

use crate::edit::{Fusion, PartId};
use crate::elf::Image;
use crate::output::Assembly;
use crate::world::Member;
use crate::write::fuse::{Input, Layout};
use crate::write::{Transfer, fuse};

/// The parts' segments, copied before there was a plan.
pub(super) struct HeadStart {
    images: Vec<Arc<Image>>,
    transfers: Vec<Transfer>,
    pub assembly: Assembly,
}

impl HeadStart {
    pub fn copy(parts: &IndexVec<PartId, Member>, path: PathBuf) -> Option<Self> {
        let inputs = parts.iter().map(|part| Input {
            image: &part.image,
            label: &part.label,
        });
        let transfers = fuse::likely_transfers(&inputs.collect::<IndexVec<PartId, _>>())?;
        let images: Vec<_> = parts.iter().map(|part| Arc::clone(&part.image)).collect();
        let assembly = Assembly::create(images.iter(), path).ok()?;
        assembly.copy_and_hash(&transfers).ok()?;
        Some(Self {
            images,
            transfers,
            assembly,
        })
    }

    pub fn fits(&self, fusion: &Fusion, layout: &Layout) -> bool {
        let wanted = fusion.parts.iter().map(|part| part.image.file.inode());
        self.transfers == layout.transfers
            && wanted.eq(self.images.iter().map(|image| image.file.inode()))
    }
}
