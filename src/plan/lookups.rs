//! The warning about `dlsym`, which no edit of the symbol table can follow.

use foldhash::HashSet;
use object::elf;

use super::draft::Draft;
use crate::edit::Fate;
use crate::elf::Image;
use crate::text::show;

/// A warning is not worth more reading than this: a larger .rodata is mostly tables or GPU code.
const MOST_READ: u64 = 16 << 20;

/// Warns if a file imports `dlsym` and holds, as a string, a name that it is about to lose.
pub(super) fn warn(draft: &mut Draft, file: usize) {
    let (image, edits) = (draft.image(file), &draft.files[file].edits);
    // LLVM's own lookups are of its users' symbols, and reading its constants would cost more than the edit.
    if !edits.reorders()
        || draft.catalogue.origin_of_library(image).is_some()
        || !image
            .imports()
            .any(|symbol| matches!(symbol.name, b"dlsym" | b"dlvsym"))
    {
        return;
    }
    let lost = image
        .symbols_by_name()
        .filter(|symbol| image.is_export(symbol) && edits.symbol(symbol.index).fate != Fate::Keep);
    let lost: HashSet<&[u8]> = lost.map(|symbol| symbol.name).collect();
    if lost.is_empty() {
        return;
    }
    let constants = constants(image)
        .map(|range| image.slice(range.start..range.end.min(range.start + MOST_READ)));
    let is_lost = |string: &&[u8]| string.len() > 2 && lost.contains(string);
    let held = constants
        .flat_map(|bytes| bytes.split(|&byte| byte == 0))
        .find(is_lost)
        .map(show);
    if let Some(name) = held {
        draft.warn(
            file,
            format!("it imports dlsym and holds the string \"{name}\"; if it looks that up, spare it with --keep"),
        );
    }
}

/// Where the string constants are. Without section headers, that is any read-only segment, less the symbol names.
pub(super) fn constants(image: &Image) -> impl Iterator<Item = std::ops::Range<u64>> {
    let sections = image
        .sections
        .iter()
        .filter(|section| image.section_name(section).starts_with(b".rodata"));
    let names = image
        .table(crate::elf::Table::Strings)
        .unwrap_or_default()
        .range();
    let segments = image
        .loads()
        .filter(|load| image.sections.is_empty() && !load.p_flags.contains(elf::PF_W));
    let after_names = move |range: std::ops::Range<u64>| {
        if range.contains(&names.start) {
            names.end..range.end
        } else {
            range
        }
    };
    sections
        .map(Image::section_range)
        .chain(segments.map(Image::segment_range).map(after_names))
}
