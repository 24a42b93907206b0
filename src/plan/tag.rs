//! The tag: the suffix of renamed symbols and of private libraries.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::draft::Draft;
use super::{FilePlan, Isolation};
use crate::edit::Fate;
use crate::elf::Table;
use crate::origin::has_vague_linkage;

const LETTERS: usize = 8;

/// Gives the tag to each file that is private or has renamed symbols.
pub(super) fn apply(draft: &mut Draft, options: &Isolation) {
    let is_involved = |file: &FilePlan| {
        file.private
            || file
                .edits
                .count(|edit| matches!(edit.fate, Fate::Rename(_)))
                > 0
    };
    let files = draft.files.len();
    let mut involved: Vec<&mut FilePlan> = draft
        .files
        .iter_mut()
        .filter(|file| is_involved(file))
        .collect();
    if involved.is_empty() {
        return;
    }
    let tag = options
        .tag
        .clone()
        .unwrap_or_else(|| default_tag(involved.iter().map(|file| &**file)));
    let numbered = (1..files).map(|copy| format!("{tag}.{copy}"));
    let tags = Arc::new([tag.clone()].into_iter().chain(numbered).collect());
    for file in &mut involved {
        file.edits.tags = Arc::clone(&tags);
    }
    draft.tag = Some(tag);
}

/// A hash of who shares which names. Two packagers who isolate one libLLVM keep different names of it, so their
/// copies must not answer to one SONAME. It is made of letters, which every demangler takes as a suffix.
fn default_tag<'a>(files: impl Iterator<Item = &'a FilePlan>) -> String {
    let mut identities: Vec<_> = files.map(identity).collect();
    identities.sort_unstable();
    let digest = identities
        .iter()
        .fold(Sha256::new(), Digest::chain_update)
        .finalize();
    digest[..LETTERS]
        .iter()
        .map(|byte| char::from(b'a' + byte % 26))
        .collect()
}

/// Which build a file is, and which names it keeps.
fn identity(file: &FilePlan) -> [u8; 32] {
    let (image, edits, mut hash) = (&file.member.image, &file.edits, Sha256::new());
    hash.update((image.bytes().len() as u64).to_le_bytes());
    match image.build_id() {
        Some(id) => hash.update(id),
        // Reading a whole file is slow, and only a provider's code decides what the tagged names mean.
        None if is_provider(file) => hash.update(image.file.checksum().to_le_bytes()),
        None => [Table::Symbols, Table::Strings]
            .iter()
            .for_each(|&table| hash.update(image.table_bytes(table))),
    }
    for index in image
        .symbol_ids()
        .filter(|&index| edits.symbol(index).fate != Fate::Hide)
    {
        hash.update([0, u8::from(edits.symbol(index).fate == Fate::Keep)]);
        hash.update(image.symbol(index).name);
    }
    hash.finalize().into()
}

fn is_provider(file: &FilePlan) -> bool {
    let image = &file.member.image;
    let renamed = image
        .symbol_ids()
        .filter(|&index| matches!(file.edits.symbol(index).fate, Fate::Rename(_)));
    file.private
        || renamed
            .map(|index| image.symbol(index))
            .any(|symbol| symbol.is_defined() && !has_vague_linkage(&symbol))
}
