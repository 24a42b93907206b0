//! Which library lies where. A separate debug file knows its library by build ID, and by the
//! addresses that it had, so each part gets a note with both:
//!
//! ```text
//! elfisolate-part 1 0x000000000001a000 5f0c…9e libLLVM-15.so.1
//! ```
//!
//! The 1 is the version of this form, and `-` stands for no build ID. The text is the name of an
//! NT_VERSION note, since `readelf -n` prints that, and eu-elflint faults a type that it does not know.
//! Where each part came from is in the file's record of edits, which survives every stripper.

use object::elf;

use crate::edit::{Fusion, PartId};
use crate::elf::Image;

pub(super) const SECTION: &str = ".note.elfisolate.parts";
const START: &str = "elfisolate-part 1 0x";
const NT_VERSION: u32 = 1;

/// A library within a fused file.
#[derive(Debug, Clone)]
pub struct Resident {
    /// Its SONAME, or else its file's name.
    pub name: Vec<u8>,
    /// In hexadecimal.
    pub build_id: Option<String>,
    pub shift: u64,
}

/// A part that is itself fused is followed by its own parts.
pub(super) fn of(fusion: &Fusion, shift_of: impl Fn(PartId) -> u64) -> Vec<Resident> {
    let mut residents = Vec::new();
    for (id, part) in fusion.parts.iter_enumerated() {
        let shift = shift_of(id);
        residents.push(Resident {
            name: part.image.name().to_vec(),
            build_id: part.image.build_id_text(),
            shift,
        });
        for mut inner in residents_of(&part.image) {
            inner.shift = inner.shift.wrapping_add(shift);
            residents.push(inner);
        }
    }
    residents
}

/// Nothing, unless the file is fused.
pub fn residents_of(image: &Image) -> Vec<Resident> {
    let parse = |text: &[u8]| {
        let mut fields = text
            .strip_prefix(START.as_bytes())?
            .splitn(3, |&byte| byte == b' ');
        let shift = u64::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok()?;
        let id = str::from_utf8(fields.next()?).ok()?;
        Some(Resident {
            name: fields.next()?.to_vec(),
            build_id: (id != "-").then(|| id.to_owned()),
            shift,
        })
    };
    let groups = image
        .segments
        .iter()
        .filter(|segment| segment.p_type == elf::PT_NOTE);
    let notes = groups.flat_map(|group| image.notes(Image::segment_range(group), group.p_align));
    notes.filter_map(|note| parse(note.0)).collect()
}

/// Its size does not depend on the shifts.
pub(super) fn encode(residents: &[Resident]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for resident in residents {
        let id = resident.build_id.as_deref().unwrap_or("-");
        let fields = format!("{START}{:016x} {id} ", resident.shift);
        let text = [fields.as_bytes(), &resident.name, b"\0"].concat();
        bytes.extend(
            [text.len() as u32, 0, NT_VERSION]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        bytes.extend(text);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}
