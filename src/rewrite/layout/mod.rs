//! Edits become new tables, the tables find their places, and the result is a patch over a copy of the input.
//! Code and data are never read or moved.

mod dynamic;
mod hash;
mod headers;
mod movable;
mod room;
mod strings;
mod symbols;

use std::ops::Range;

use super::versions;
use crate::edit::Edits;
use crate::elf::{Image, Table, Unreadable};
use dynamic::Dynamic;
use movable::{Block, Part};
use strings::Strings;
use symbols::Order;

/// The output, as changes to the input. Apply the fields in their order.
#[derive(Debug, Default)]
pub struct Patch {
    /// How much of the input stays where it is.
    pub keep: u64,
    pub len: u64,
    /// Bytes of the input that end the output.
    pub trailer: Range<u64>,
    /// What tables have vacated. Zeros compress well, and leave no old path in the file.
    pub zeros: Vec<Range<u64>>,
    pub writes: Vec<(u64, Vec<u8>)>,
}

impl Patch {
    /// Every range of the output that is not the kernel's copy of the same range of the input.
    pub fn touched(&self) -> Vec<Range<u64>> {
        let mut ranges = self.zeros.clone();
        for (offset, bytes) in &self.writes {
            ranges.push(*offset..offset + bytes.len() as u64);
        }
        let trailer = self.trailer.end - self.trailer.start;
        ranges.push(self.keep.min(self.len - trailer)..self.len);
        ranges
    }

    /// Adds a write, unless the input has those bytes there already.
    fn write(&mut self, image: &Image, offset: u64, bytes: Vec<u8>) {
        let end = offset + bytes.len() as u64;
        if end > self.keep || image.slice(offset..end) != bytes {
            self.writes.push((offset, bytes));
        }
    }
}

pub fn lay_out(image: &Image, edits: &Edits) -> Result<Patch, Unreadable> {
    let len = image.bytes().len() as u64;
    if edits.is_empty(image) {
        return Ok(Patch {
            keep: len,
            len,
            ..Patch::default()
        });
    }
    let order = Order::new(image, edits);
    let mut strings = Strings::new(image, edits, &order);
    let names = order.name_offsets(image, edits, &mut strings);
    let versions = versions::tables(
        image.encoder,
        &edits.linkage,
        order.versyms(image, edits),
        |text| strings.add(text),
    );
    let dynamic = Dynamic::new(image, edits, &mut strings);

    let mut contents = vec![(Table::Strings, strings.finish()?)];
    contents.extend(hash::tables(image, edits, &order));
    contents.extend(versions);
    // These two hold addresses, so only their sizes are known before everything has a place.
    let pending = [
        (Table::Dynamic, dynamic.size(image)),
        (Table::Symbols, order.size(image)),
    ];
    let sizes: Vec<_> = contents
        .iter()
        .map(|(table, bytes)| (*table, bytes.len() as u64))
        .chain(pending)
        .collect();
    let room = room::arrange(image, movable::blocks(image, &sizes), edits.page_size)?;
    contents.push((Table::Dynamic, dynamic.encode(image, &room)?));
    contents.push((Table::Symbols, order.encode(image, edits, &names, &room)));

    let mut patch = Patch {
        keep: room.keep,
        len,
        ..Patch::default()
    };
    for block @ Block { part, old, new, .. } in &room.blocks {
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let content = contents
            .iter_mut()
            .find(|(table, _)| Part::Table(*table) == *part)
            .map(|(_, bytes)| std::mem::take(bytes));
        patch.write(
            image,
            new.offset,
            content.unwrap_or_else(|| image.read(old)[..new.size as usize].to_vec()),
        );
        // Code may hold the address of a note or of .dynamic, so the old copy of those stays.
        if block.is_plain_table() {
            let vacated = old.offset
                + if new.offset == old.offset {
                    new.size
                } else {
                    0
                }..old.range().end.min(room.keep);
            patch
                .zeros
                .extend(Some(vacated).filter(|range| !range.is_empty()));
        }
    }
    order.renumber_relocations(image, edits, &mut patch);
    headers::rewrite(image, edits, order.first_global, &room, &mut patch)?;
    Ok(patch)
}
