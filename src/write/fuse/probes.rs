//! Notes that hold addresses and are not loaded: SDT probes, and annobin's records of build flags.
//!
//! A probe has three addresses: its own, that of .stapsdt.base, and its semaphore's or zero. A
//! tracer moves the other two by as much as that section has moved. A file has one such section, so
//! the probes of all parts are made to refer to the first part's.

use object::write::elf::SectionHeader;

use super::Layout;
use crate::edit::PartId;
use crate::elf::Image;

pub(super) const BASE: &str = ".stapsdt.base";
const PROBE: u32 = 3;
const BUILD_ATTRIBUTES: [u32; 2] = [0x100, 0x101];

fn base_of(image: &Image) -> Option<u64> {
    image.section_named(BASE).map(|section| section.sh_addr)
}

/// The part whose .stapsdt.base keeps its name, and the new address of that.
pub(super) fn base(layout: &Layout) -> Option<(PartId, u64)> {
    let mut parts = layout.fusion.parts.iter_enumerated();
    parts.find_map(|(id, part)| {
        Some((
            id,
            base_of(&part.image)?.wrapping_add(layout.places.shifts[id]),
        ))
    })
}

/// A section of notes at the part's new addresses. `None` if it has a note of another kind that
/// `is_suspect` finds an address in.
pub(super) fn moved(
    layout: &Layout,
    part: PartId,
    section: &SectionHeader,
    is_suspect: impl Fn(&[u8]) -> bool,
) -> Option<Vec<u8>> {
    let image = &layout.fusion.parts[part].image;
    let shift = layout.places.shifts[part];
    let range = Image::section_range(section);
    let old = image.slice(range.clone());
    let mut new = old.to_vec();
    for (owner, kind, content) in image.notes(range, section.sh_addralign) {
        let words = content.as_chunks().0.iter();
        let words: Vec<u64> = words
            .take(3)
            .map(|word| u64::from_le_bytes(*word))
            .collect();
        let moved = |address: u64, by: u64| {
            if address == 0 {
                0
            } else {
                address.wrapping_add(by)
            }
        };
        let words = match words[..] {
            [probe, stated, semaphore] if (owner, kind.0) == (b"stapsdt", PROBE) => {
                let by = base_of(image)
                    .unwrap_or(stated)
                    .wrapping_sub(stated)
                    .wrapping_add(shift);
                let base = base(layout).map_or(moved(stated, shift), |base| base.1);
                vec![moved(probe, by), base, moved(semaphore, by)]
            }
            [start, end] if owner.starts_with(b"GA") && BUILD_ATTRIBUTES.contains(&kind.0) => {
                vec![moved(start, shift), moved(end, shift)]
            }
            _ if is_suspect(content) => return None,
            _ => continue,
        };
        let at = content.as_ptr().addr() - old.as_ptr().addr();
        for (field, word) in new[at..].chunks_mut(8).zip(words) {
            field.copy_from_slice(&word.to_le_bytes());
        }
    }
    Some(new)
}
