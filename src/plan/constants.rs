//! A file's string constants, where a name may wait for `dlopen` or `dlsym`.

use object::elf;

use crate::elf::{Image, Table};

/// Without section headers, that is any read-only segment, less the symbol names.
pub(super) fn of(image: &Image) -> Vec<&[u8]> {
    let mut ranges = Vec::new();
    for section in &image.sections {
        if image.section_name(section).starts_with(b".rodata") {
            ranges.push(Image::section_range(section));
        }
    }
    if image.sections.is_empty() {
        let names = image.table(Table::Strings).unwrap_or_default().range();
        for load in image
            .loads()
            .filter(|load| !load.p_flags.contains(elf::PF_W))
        {
            let range = Image::segment_range(load);
            ranges.push(if range.contains(&names.start) {
                names.end..range.end
            } else {
                range
            });
        }
    }
    ranges.into_iter().map(|range| image.slice(range)).collect()
}
