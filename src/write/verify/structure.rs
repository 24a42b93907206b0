//! The ELF header and .dynamic: what must not have changed, and the names and versions that the plan
//! gave.

use object::elf::{self, DynamicTag};

use super::{Fault, ensure, sections, segments};
use crate::edit::Edits;
use crate::elf::{Headers, Image, LINKAGE_TAGS, Linkage, OTHER_STRING_TAGS, Table, VERSYM_HIDDEN};

/// The entries that other checks read for their meaning.
const COUNTS: [DynamicTag; 5] = [
    elf::DT_STRSZ,
    elf::DT_FLAGS_1,
    elf::DT_VERDEFNUM,
    elf::DT_VERNEEDNUM,
    elf::DT_RELACOUNT,
];

#[derive(PartialEq)]
enum Value<'a> {
    Number(u64),
    Text(Option<&'a [u8]>),
}

pub(super) fn check(input: &Image, edits: &Edits, output: &Image) -> Result<(), Fault> {
    let mut identity = input.slice(0..24).to_vec();
    if let Some(abi) = edits.attributes.os_abi {
        identity[Headers::OS_ABI_AT as usize] = abi;
    }
    let is_same_header = identity == output.slice(0..24)
        && input.header.e_entry == output.header.e_entry
        && input.header.e_flags == output.header.e_flags;
    ensure(is_same_header, Fault::Header)?;
    segments::check(input, &edits.attributes, output)?;
    sections::check(input, &edits.attributes, output)?;
    check_dynamic(input, edits, output)?;
    ensure(
        without_indices(&edits.linkage) == without_indices(&output.linkage)
            && edits.record(input) == output.edit_record(),
        Fault::Linkage,
    )?;
    let before = input.trailer();
    let after = output.trailer();
    ensure(
        before.end - before.start == after.end - after.start,
        Fault::Trailer,
    )
}

/// Writing numbers the versions anew.
pub(super) fn without_indices(linkage: &Linkage) -> Linkage {
    let mut linkage = linkage.clone();
    for node in &mut linkage.definitions {
        node.index = 0;
    }
    for node in linkage.needs.iter_mut().flat_map(|need| &mut need.versions) {
        node.index &= VERSYM_HIDDEN;
    }
    linkage
}

fn check_dynamic(input: &Image, edits: &Edits, output: &Image) -> Result<(), Fault> {
    let mut expected = fixed_entries(input);
    if edits.attributes.has_debug_entry {
        expected.push((elf::DT_DEBUG, Value::Number(0)));
    }
    ensure(expected == fixed_entries(output), Fault::DynamicEntry)?;
    ensure(
        output.tag(elf::DT_FLAGS_1) == edits.flags_1(input),
        Fault::Flags,
    )?;
    ensure(
        input.hash_kinds().eq(output.hash_kinds()),
        Fault::HashTables,
    )?;

    let nodes = output.linkage.definitions.len() as u64;
    let needs = output.linkage.needs.len() as u64;
    let is_counted = output.tag(elf::DT_VERDEFNUM).unwrap_or(0) == nodes
        && output.tag(elf::DT_VERNEEDNUM).unwrap_or(0) == needs;
    ensure(
        is_counted && (nodes + needs > 0) == output.table(Table::Versym).is_some(),
        Fault::VersionTables,
    )
}

/// The entries that no edit changes.
fn fixed_entries(image: &Image) -> Vec<(DynamicTag, Value<'_>)> {
    let mut entries = Vec::new();
    for &(tag, value) in &image.dynamic {
        let is_address = Table::ALL.iter().any(|table| table.tag() == Some(tag));
        if OTHER_STRING_TAGS.contains(&tag) {
            entries.push((tag, Value::Text(image.string(value))));
        } else if !is_address && !LINKAGE_TAGS.contains(&tag) && !COUNTS.contains(&tag) {
            entries.push((tag, Value::Number(value)));
        }
    }
    entries
}
