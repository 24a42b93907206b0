//! Edits become new tables, the tables find their places, and the result is a patch over a copy of the input.
//! Code and data are never read or moved.

mod changes;
mod dynamic;
mod hash;
mod headers;
mod movable;
mod order;
mod pinned;
mod relocations;
mod room;
mod strings;
mod symbols;

pub use changes::Patch;

use super::versions;
use crate::edit::Edits;
use crate::elf::{Image, Table, Unreadable};
use dynamic::Dynamic;
use movable::Part;
use order::Order;
use strings::Strings;

pub fn lay_out(image: &Image, edits: &Edits) -> Result<Patch, Unreadable> {
    let len = image.bytes().len() as u64;
    let mut patch = Patch {
        keep: len,
        len,
        ..Patch::default()
    };
    if edits.is_empty(image) {
        return Ok(patch);
    }

    // The order of the symbols decides every other table. The strings are finished last, since
    // each table adds some.
    let census = relocations::census(image, edits);
    let order = Order::new(image, edits, &census);
    let mut kept = order.old_names(image, edits);
    let mut strings = Strings::new(image, edits, &mut kept);
    let names = order.name_offsets(image, edits, kept, &mut strings);
    let versyms = order.versyms(image, edits);
    let mut contents = versions::tables(image.encoder, &edits.linkage, versyms, |text| {
        strings.add(text)
    });
    let mut dynamic = Dynamic::new(image, edits, census.made_relative, &mut strings);
    dynamic.keep_in_place_if_read(image)?;
    if let Some(record) = edits.record(image) {
        strings.add(record);
    }
    contents.push((Table::Strings, strings.finish()?));
    contents.extend(hash::tables(image, edits, &order));

    // These two hold addresses, so only their sizes are known before everything has a place.
    let mut sizes = vec![
        (Table::Dynamic, dynamic.size(image)),
        (Table::Symbols, order.size(image)),
    ];
    sizes.extend(
        contents
            .iter()
            .map(|(table, bytes)| (*table, bytes.len() as u64)),
    );
    let mut blocks = movable::blocks(image, &sizes);
    let interpreter = edits
        .attributes
        .interpreter
        .as_ref()
        .map(|path| [path, &b"\0"[..]].concat());
    if let Some(path) = &interpreter {
        movable::resize_interpreter(&mut blocks, path.len() as u64)?;
    }
    let room = room::arrange(image, blocks, edits)?;
    contents.push((Table::Dynamic, dynamic.encode(image, &room)?));
    contents.push((Table::Symbols, order.encode(image, edits, &names, &room)));

    patch.keep = room.keep;
    for block in &room.blocks {
        // Code may hold the address of .dynamic, so its old copy stays.
        let is_cleared =
            block.is_plain_table() || block.part == Part::Interpreter && interpreter.is_some();
        if is_cleared && !edits.keeps_old_tables {
            patch.vacate(block);
        }
    }
    for (table, bytes) in contents {
        patch.write(image, room.place_of(table).offset, bytes);
    }
    for block in &room.blocks {
        if let (Part::Notes | Part::Interpreter, Some(old), Some(new)) =
            (block.part, block.old, block.new)
        {
            let changed = interpreter
                .as_deref()
                .filter(|_| block.part == Part::Interpreter);
            patch.write(
                image,
                new.offset,
                changed.unwrap_or(image.read(old)).to_vec(),
            );
        }
    }
    relocations::rewrite(image, edits, &order, &mut patch);
    headers::rewrite(image, edits, order.first_global, &room, &mut patch)?;
    Ok(patch)
}
