//! Adding to one file's version definitions and needs, and taking from them.

use object::elf::VersionFlags;

use crate::edit::FileId;
use crate::elf::{Linkage, NeededVersion, VERSYM_GLOBAL, VERSYM_HIDDEN, VersionNeed};
use crate::error::{Error, Result};
use crate::loader::{RELR_VERSION, View, lacks_relr_version};
use crate::plan::draft::Draft;
use crate::plan::remarks::Problem;

/// The index of a node of `file`, which is added if it is new.
pub(super) fn define(draft: &mut Draft, file: FileId, node: &[u8]) -> Result<u16> {
    if let Some(known) = draft.file(file).edits.linkage.index_of_node(node) {
        return Ok(known);
    }
    let index = free_index(draft, file)?;
    let file_name = draft.image(file).name();
    draft.edits(file).linkage.add_node(index, node, file_name);
    Ok(index)
}

/// The index of `file`'s need for a library's node, which is added if it is new.
pub(super) fn need(draft: &mut Draft, file: FileId, library: &[u8], node: &[u8]) -> Result<u16> {
    let needs = &draft.file(file).edits.linkage.needs;
    let position = needs.iter().position(|need| need.file == library);
    let versions = position.map_or(&[][..], |position| &needs[position].versions);
    if let Some(known) = versions.iter().find(|version| version.name == node) {
        return Ok(known.index & !VERSYM_HIDDEN);
    }
    let index = free_index(draft, file)?;
    let version = NeededVersion {
        index,
        flags: VersionFlags(0),
        name: node.to_vec(),
    };
    let needs = &mut draft.edits(file).linkage.needs;
    match position {
        Some(position) => needs[position].versions.push(version),
        None => needs.push(VersionNeed {
            file: library.to_vec(),
            versions: vec![version],
        }),
    }
    Ok(index)
}

/// An index that was dropped is not used again, since the input's symbols still have it.
fn free_index(draft: &Draft, file: FileId) -> Result<u16> {
    let highest = highest_index(&draft.file(file).edits.linkage)
        .max(highest_index(&draft.image(file).linkage));
    if highest + 1 >= VERSYM_HIDDEN {
        return Err(Error::about(draft.label(file), Problem::TooManyVersions));
    }
    Ok(highest + 1)
}

fn highest_index(linkage: &Linkage) -> u16 {
    let needed = linkage.needs.iter().flat_map(|need| &need.versions);
    let indices = needed
        .map(|version| version.index)
        .chain(linkage.definitions.iter().map(|node| node.index));
    indices
        .map(|index| index & !VERSYM_HIDDEN)
        .fold(VERSYM_GLOBAL, u16::max)
}

/// A file with DT_RELR that gets its first version need must get glibc's mark for DT_RELR too.
pub(in crate::plan) fn mark_relr(draft: &mut Draft) -> Result<()> {
    for file in draft.ids() {
        let image = draft.image(file);
        let edits = &draft.file(file).edits;
        if lacks_relr_version(View {
            image,
            edits: Some(edits),
        }) && !lacks_relr_version(View { image, edits: None })
            && let Some(libc) = edits
                .linkage
                .needed
                .iter()
                .find(|name| name.starts_with(b"libc.so."))
        {
            need(draft, file, &libc.clone(), RELR_VERSION)?;
        }
    }
    Ok(())
}
