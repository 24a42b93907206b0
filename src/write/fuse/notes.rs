//! The notes that speak for the whole file: its properties, and its build ID.

use std::collections::BTreeMap;

use object::elf::{self, NoteType};
use sha2::{Digest, Sha256};

use crate::edit::Fusion;
use crate::elf::{Scope, Table};

const ID_SIZE: usize = 20;
pub(super) const BUILD_ID_SIZE: u64 = 16 + ID_SIZE as u64;

fn note(kind: NoteType, content: &[u8]) -> Vec<u8> {
    let header = [4, content.len() as u32, kind.0].map(u32::to_le_bytes);
    [header.as_flattened(), b"GNU\0", content].concat()
}

/// CET and BTI hold only if every part has them.
pub(super) fn property(fusion: &Fusion) -> Option<Vec<u8>> {
    let machine = fusion.user().image.machine;
    let mut values: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for part in &fusion.parts {
        for (kind, value) in part.image.properties() {
            values.entry(kind).or_default().push(value);
        }
    }
    let mut content = Vec::new();
    for (kind, values) in values {
        let is_everywhere = values.len() == fusion.parts.len();
        let value = match machine.scope_of_property(kind) {
            Some(Scope::All) if is_everywhere => values.iter().fold(!0, |all, value| all & value),
            Some(Scope::Any) => values.iter().fold(0, |any, value| any | value),
            Some(Scope::AnyIfAllSay) if is_everywhere => {
                values.iter().fold(0, |any, value| any | value)
            }
            _ => 0,
        };
        if value != 0 {
            content.extend([kind, 4, value, 0].map(u32::to_le_bytes).as_flattened());
        }
    }
    (!content.is_empty()).then(|| note(elf::NT_GNU_PROPERTY_TYPE_0, &content))
}

/// It follows from the parts, and from what was made of them.
pub(super) fn build_id(fusion: &Fusion, tables: &[(Table, Vec<u8>)], dynamic: &[u8]) -> Vec<u8> {
    let mut hasher = Sha256::new();
    for part in &fusion.parts {
        match part.image.build_id() {
            Some(id) => hasher.update(id),
            None => hasher.update(part.image.file.xxh128().to_le_bytes()),
        }
    }
    for (_, bytes) in tables {
        hasher.update(bytes);
    }
    hasher.update(dynamic);
    note(elf::NT_GNU_BUILD_ID, &hasher.finalize()[..ID_SIZE])
}
