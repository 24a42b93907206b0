//! The new .dynstr: the old one without its dead strings, and then the new ones.
//!
//! Linkers let a string end in another (`lib` within `my_lib`), so nothing is ever overwritten. Live bytes are
//! kept in their order, which preserves that sharing: without new strings the table cannot grow.

use foldhash::HashMap;

use super::order::Order;
use crate::edit::Edits;
use crate::elf::{Feature, Image, OTHER_STRING_TAGS, Table, Unreadable};

pub(super) struct Strings {
    bytes: Vec<u8>,
    /// Where each kept run of the old table started, and starts now.
    runs: Vec<(u32, u32)>,
    /// Strings that are asked for by their text.
    known: HashMap<Vec<u8>, u32>,
}

impl Strings {
    pub fn new(image: &Image, edits: &Edits, order: &Order) -> Self {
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
        let mut live: Vec<u32> = order
            .old_names(image, edits)
            .chain(named.iter().copied())
            .collect();
        live.sort_unstable();

        let old = image.table_bytes(Table::Strings);
        let mut strings = Self {
            bytes: Vec::with_capacity(old.len()),
            runs: Vec::new(),
            known: HashMap::default(),
        };
        let mut copied = 0;
        if old.first() != Some(&0) {
            strings.bytes.push(0);
        }
        for start in (old.first() == Some(&0))
            .then_some(0)
            .into_iter()
            .chain(live)
        {
            if start < copied {
                continue;
            } else if start > copied || strings.runs.is_empty() {
                strings.runs.push((start, strings.bytes.len() as u32));
            }
            copied = start + text(start).len() as u32 + 1;
            strings.bytes.extend_from_slice(text(start));
            strings.bytes.push(0);
        }
        strings.known = named
            .into_iter()
            .map(|offset| (text(offset).to_vec(), strings.moved(offset)))
            .collect();
        strings
    }

    /// The new offset of a live string.
    pub fn moved(&self, old: u32) -> u32 {
        let run = self.runs.partition_point(|run| run.0 <= old).checked_sub(1);
        run.map_or(0, |run| self.runs[run].1 + (old - self.runs[run].0))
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
