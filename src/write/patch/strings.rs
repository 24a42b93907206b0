//! The new .dynstr: the old one without its dead strings, and then the new ones.
//!
//! Linkers let a string end in another (`lib` within `my_lib`), so nothing is ever overwritten. Live bytes are
//! kept in their order, which preserves that sharing: without new strings the table cannot grow.

use foldhash::HashMap;

use crate::edit::Edits;
use crate::elf::{Feature, Image, OTHER_STRING_TAGS, Table, Unreadable, order_of};

pub(super) struct Strings {
    bytes: Vec<u8>,
    /// Strings that are asked for by their text.
    known: HashMap<Vec<u8>, u32>,
}

impl Strings {
    /// `old_names` are the offsets of the symbols' names that stay. They are changed to the new ones.
    pub fn new(image: &Image, edits: &Edits, old_names: &mut [Option<u32>]) -> Self {
        let text = |offset: u32| image.string(offset.into()).unwrap_or_default();
        let wanted: foldhash::HashSet<&[u8]> = edits.linkage.strings().into_iter().collect();
        let mut named: Vec<u32> = image
            .linkage_strings
            .iter()
            .copied()
            .filter(|&at| wanted.contains(text(at)))
            .collect();
        named.extend(
            image
                .dynamic
                .iter()
                .filter(|entry| OTHER_STRING_TAGS.contains(&entry.0))
                .map(|entry| entry.1 as u32),
        );
        let mut live = Vec::from_iter(old_names.iter().flatten().copied());
        let of_symbols = live.len();
        live.extend(&named);

        let old = image.table_bytes(Table::Strings);
        let mut bytes = Vec::with_capacity(old.len());
        bytes.push(0);
        // The last string that was copied: its place in the old table, and in the new.
        let (mut from, mut to) = (0..u32::from(old.first() == Some(&0)), 0);
        for index in order_of(&live) {
            let start = &mut live[index as usize];
            if !from.contains(start) {
                let text = text(*start);
                (from, to) = (*start..*start + text.len() as u32 + 1, bytes.len() as u32);
                bytes.extend_from_slice(text);
                bytes.push(0);
            }
            *start = to + (*start - from.start);
        }
        for (name, &moved) in old_names.iter_mut().flatten().zip(&live) {
            *name = moved;
        }
        let texts = named.into_iter().map(|offset| text(offset).to_vec());
        let known = texts.zip(live.split_off(of_symbols)).collect();
        Self { bytes, known }
    }

    pub fn add(&mut self, text: &[u8]) -> u32 {
        if let Some(&offset) = self.known.get(text) {
            return offset;
        }
        let offset = self.bytes.len() as u32;
        self.bytes.extend_from_slice(text);
        self.bytes.push(0);
        self.known.insert(text.to_vec(), offset);
        offset
    }

    pub fn finish(self) -> Result<Vec<u8>, Unreadable> {
        if u32::try_from(self.bytes.len()).is_err() {
            return Err(Feature::NamesOverflow.into());
        }
        Ok(self.bytes)
    }
}
