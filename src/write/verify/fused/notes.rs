//! Each probe leads a tracer to the same place, each part is on record, and no section that only
//! tools read is lost.

use std::borrow::Cow;

use foldhash::HashMap;
use object::elf;
use object::write::elf::SectionHeader;

use super::{Fault, Fused, debug, ensure};
use crate::elf::Image;
use crate::text::show;

const PROBES: &str = ".note.stapsdt";
const PARTS: &str = ".note.elfisolate.parts";

type SectionsByName<'a> = HashMap<Cow<'a, [u8]>, Vec<&'a SectionHeader>>;

/// As a tracer reads it.
#[derive(PartialEq)]
struct Probe<'a> {
    address: u64,
    semaphore: Option<u64>,
    /// Its provider, name and arguments.
    text: &'a [u8],
}

impl Fused<'_> {
    pub(super) fn check_notes(&self) -> Result<(), Fault> {
        let output = self.output;
        let records = notes(output, PARTS);
        let mut sections = SectionsByName::default();
        for section in &output.sections {
            sections
                .entry(output.plain_section_name(section))
                .or_default()
                .push(section);
        }
        let mut expected = Vec::new();
        for (part, &shift) in self.fusion.parts.iter().zip(&self.places.shifts) {
            let image = &*part.image;
            expected.extend(probes(image, shift));
            let mut record = format!("elfisolate-part 1 {shift:#018x} ");
            match image.build_id() {
                None | Some([]) => record.push('-'),
                Some(id) => record.extend(id.iter().map(|byte| format!("{byte:02x}"))),
            }
            let record = [record.as_bytes(), b" ", image.name()].concat();
            ensure(
                records.iter().any(|note| note.0 == record),
                Fault::Carried(PARTS.into()),
            )?;
            for section in &image.sections {
                let name = image.section_name(section);
                ensure(
                    self.has_kept(image, section, &sections),
                    Fault::Carried(show(name)),
                )?;
            }
        }
        ensure(probes(output, 0) == expected, Fault::Carried(PROBES.into()))
    }

    fn has_kept(&self, image: &Image, section: &SectionHeader, written: &SectionsByName) -> bool {
        let name = image.plain_section_name(section);
        let has_own_rule = debug::ids().any(|id| *id.name().as_bytes() == *name)
            || matches!(
                &*name,
                b".gdb_index" | b".gnu_debuglink" | b".gnu_debugdata"
            )
            || matches!(&*name, b".gnu_debugaltlink" | b".debug_sup")
                && image.section_named(".debug_info").is_none();
        let is_for_tools =
            !section.sh_flags.contains(elf::SHF_ALLOC) || *name == *b".debug_gdb_scripts";
        let old = image.slice(Image::section_range(section));
        if has_own_rule || !is_for_tools || old.is_empty() {
            return true;
        }
        let output = self.output;
        let mut namesakes = written.get(&*name).into_iter().flatten();
        match section.sh_type {
            elf::SHT_NOTE => namesakes.any(|new| new.sh_size >= section.sh_size),
            elf::SHT_PROGBITS => namesakes.any(|new| {
                memchr::memmem::find(output.slice(Image::section_range(new)), old).is_some()
            }),
            _ => true,
        }
    }
}

fn notes<'a>(image: &'a Image, name: &str) -> Vec<(&'a [u8], elf::NoteType, &'a [u8])> {
    let sections = image.sections.iter();
    let named = sections.filter(|section| image.section_name(section) == name.as_bytes());
    named
        .flat_map(|section| image.notes(Image::section_range(section), section.sh_addralign))
        .collect()
}

fn probes(image: &Image, shift: u64) -> Vec<Probe<'_>> {
    let base = image
        .section_named(".stapsdt.base")
        .map(|base| base.sh_addr);
    let mut probes = Vec::new();
    for (_, _, content) in notes(image, PROBES) {
        let Some((&[address, stated, semaphore], _)) = content.as_chunks().0.split_first_chunk()
        else {
            continue;
        };
        let [address, stated, semaphore] = [address, stated, semaphore].map(u64::from_le_bytes);
        let moved_by = base
            .map_or(0, |base| base.wrapping_sub(stated))
            .wrapping_add(shift);
        probes.push(Probe {
            address: address.wrapping_add(moved_by),
            semaphore: (semaphore != 0).then(|| semaphore.wrapping_add(moved_by)),
            text: &content[24..],
        });
    }
    probes
}
