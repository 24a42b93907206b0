//! The writable segment: the TLS template, the arrays of initialisers and finalisers, and .dynamic.
//!
//! A file has one block of thread-local storage, so the parts' blocks are laid end to end in it.

use std::ops::Range;

use object::elf::{self, DynamicTag};
use oxc_index::IndexVec;

use super::obstacle::refuse;
use super::space::Space;
use super::{Obstacle, dynamic, plt};
use crate::edit::{Fusion, PartId};
use crate::elf::{Extent, Image, Linkage};
use crate::error::Result;
use crate::write::Places;

const LARGEST_BLOCK: u64 = 1 << 30;
const LARGEST_ALIGNMENT: u64 = 1 << 21;

const INITIALISERS: [DynamicTag; 3] = [elf::DT_INIT, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ];
const FINALISERS: [DynamicTag; 3] = [elf::DT_FINI, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ];

pub(super) struct Data {
    pub tls: Option<Tls>,
    pub initialisers: Calls,
    pub finalisers: Calls,
    /// The same in the order for a file that was opened, if that is another.
    pub opened_finalisers: Option<Calls>,
    /// DT_PLTGOT. It is empty if no call is lazy.
    pub got: Extent,
    pub dynamic: Extent,
    /// Up to the end of a page.
    pub relro: Extent,
    /// The pages of the finalisers, if they are reordered. The guard protects them after that.
    pub late_relro: Option<Extent>,
}

pub(super) struct Tls {
    pub template: Extent,
    /// With the zeros that follow the template.
    pub size: u64,
    pub alignment: u64,
}

/// An array of functions for the loader to call. Its entries are relocations, not bytes.
pub(super) struct Calls {
    pub extent: Extent,
    pub parts: IndexVec<PartId, PartCalls>,
}

#[derive(Clone, Default)]
pub(super) struct PartCalls {
    /// DT_INIT or DT_FINI, and its new slot.
    pub function: Option<(u64, u64)>,
    /// The part's own array, and the new address of its first slot.
    pub array: Range<u64>,
    pub first_slot: u64,
}

impl Data {
    pub fn place(
        fusion: &Fusion,
        linkage: &Linkage,
        has_lazy_calls: bool,
        page: u64,
        space: &mut Space,
        places: &mut Places,
    ) -> Result<Self> {
        let mut tls = lay_out_tls(fusion, places)?;
        space.begin(elf::PF_R | elf::PF_W, page);
        let start = space.take(0, 1);
        if let Some(tls) = &mut tls {
            tls.template = space.take(tls.template.size, tls.alignment);
        }
        // Our own initialisers come first. Finalisers run last to first, so DT_FINI also goes before
        // its part's array.
        let opened_order = places.reorder.and(fusion.opened_order.as_deref());
        let order = &fusion.start_order;
        let own = 1 + u64::from(opened_order.is_some());
        let initialisers = Calls::place(fusion, order, INITIALISERS, own, space)?;
        let mut finalisers =
            Calls::place(fusion, opened_order.unwrap_or(order), FINALISERS, 0, space)?;
        let got = space.take(if has_lazy_calls { plt::GOT_SIZE } else { 0 }, 8);
        let dynamic = space.take(dynamic::size(linkage), 8);
        let relro = to_end_of_page(start, page, space);
        let mut opened_finalisers = None;
        let mut late_relro = None;
        if opened_order.is_some() {
            let linked = Calls::place(fusion, order, FINALISERS, 0, space)?;
            late_relro = Some(to_end_of_page(linked.extent, page, space));
            opened_finalisers = Some(std::mem::replace(&mut finalisers, linked));
        }
        Ok(Self {
            tls,
            initialisers,
            finalisers,
            opened_finalisers,
            got,
            dynamic,
            relro,
            late_relro,
        })
    }

    pub fn arrays(&self) -> impl Iterator<Item = &Calls> {
        [&self.initialisers, &self.finalisers]
            .into_iter()
            .chain(&self.opened_finalisers)
    }

    /// Each part's template, with its offset in the file.
    pub fn tls_template(&self, fusion: &Fusion, places: &Places) -> Vec<(u64, Vec<u8>)> {
        let mut writes = Vec::new();
        for (id, part) in fusion.parts.iter_enumerated() {
            if let Some((tls, own)) = self.tls.as_ref().zip(template_of(&part.image)) {
                writes.push((
                    tls.template.offset + places.tls[id],
                    part.image.read(own).to_vec(),
                ));
            }
        }
        writes
    }
}

pub(super) fn has_two_endings(fusion: &Fusion) -> bool {
    let [function, array, size] = FINALISERS;
    let has_finalisers = |image: &Image| {
        image.tag(function).is_some() || image.tag(array).and(image.tag(size)) >= Some(8)
    };
    fusion.opened_order.is_some() && fusion.parts.iter().any(|part| has_finalisers(&part.image))
}

/// Fills the segment's last page, and returns all from `start` on.
fn to_end_of_page(start: Extent, page: u64, space: &mut Space) -> Extent {
    let size = space.take(0, page).address - start.address;
    Extent { size, ..start }
}

pub(super) fn template_of(image: &Image) -> Option<Extent> {
    let block = image.tls().filter(|block| block.p_filesz > 0)?;
    image.mapped(block.p_vaddr, block.p_filesz)
}

/// Gives each part's block its offset. Blocks of zeros come last, where they take no room in the file.
fn lay_out_tls(fusion: &Fusion, places: &mut Places) -> Result<Option<Tls>> {
    places.tls = oxc_index::index_vec![0; fusion.parts.len()];
    let mut blocks = Vec::new();
    for (id, part) in fusion.parts.iter_enumerated() {
        let Some(block) = part.image.tls() else {
            continue;
        };
        if block.p_memsz.max(block.p_filesz) > LARGEST_BLOCK || block.p_align > LARGEST_ALIGNMENT {
            return Err(refuse(part, Obstacle::TooLarge));
        }
        if block.p_filesz > 0 {
            let template = part.image.extent(block.p_vaddr, block.p_filesz, ".tdata");
            template.map_err(|why| why.about(&part.label))?;
        }
        blocks.push((id, block));
    }
    blocks.sort_by_key(|(_, block)| (block.p_filesz == 0, block.p_memsz));
    let mut tls = Tls {
        template: Extent::default(),
        size: 0,
        alignment: 1,
    };
    for &(id, block) in &blocks {
        let alignment = block.p_align.next_power_of_two();
        let offset = tls.size + block.p_vaddr.wrapping_sub(tls.size) % alignment;
        places.tls[id] = offset;
        if block.p_filesz > 0 {
            tls.template.size = offset + block.p_filesz;
        }
        tls.size = offset + block.p_memsz.max(block.p_filesz);
        tls.alignment = tls.alignment.max(alignment);
    }
    Ok((!blocks.is_empty()).then_some(tls))
}

impl Calls {
    fn place(
        fusion: &Fusion,
        order: &[PartId],
        [function, array, size]: [DynamicTag; 3],
        reserved: u64,
        space: &mut Space,
    ) -> Result<Self> {
        let mut extent = space.take(8 * reserved, 8);
        let mut parts = oxc_index::index_vec![PartCalls::default(); fusion.parts.len()];
        for &id in order {
            let part = &fusion.parts[id];
            if let Some(address) = part.image.tag(function) {
                parts[id].function = Some((address, space.take(8, 8).address));
            }
            if let (Some(address), Some(size @ 8..)) = (part.image.tag(array), part.image.tag(size))
            {
                let own = part
                    .image
                    .extent(address, size / 8 * 8, "an array of initialisers");
                let own = own.map_err(|why| why.about(&part.label))?;
                parts[id].array = own.addresses();
                parts[id].first_slot = space.take(own.size, 8).address;
            }
        }
        extent.size = space.take(0, 8).address - extent.address;
        Ok(Self { extent, parts })
    }
}
