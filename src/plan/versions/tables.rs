//! Adding to one file's version definitions and needs, and taking from them.

use crate::edit::FileId;
use crate::error::{Error, Result};
use crate::loader::{RELR_VERSION, View, lacks_relr_version};
use crate::plan::draft::Draft;
use crate::plan::remarks::Problem;

/// The index of a node of `file`, which is added if it is new.
pub(super) fn define(draft: &mut Draft, file: FileId, node: &[u8]) -> Result<u16> {
    if let Some(known) = draft.file(file).edits.linkage.index_of_node(node) {
        return Ok(known);
    }
    let index = draft.file(file).edits.free_index(draft.image(file));
    let index = index.ok_or_else(|| too_many(draft, file))?;
    let file_name = draft.image(file).name();
    draft.edits(file).linkage.add_node(index, node, file_name);
    Ok(index)
}

pub(super) fn need(draft: &mut Draft, file: FileId, library: &[u8], node: &[u8]) -> Result<u16> {
    let image = draft.image(file);
    let index = draft.edits(file).need(image, library, node);
    index.ok_or_else(|| too_many(draft, file))
}

fn too_many(draft: &Draft, file: FileId) -> Error {
    Error::about(draft.label(file), Problem::TooManyVersions)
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
