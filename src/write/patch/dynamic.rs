//! The new .dynamic. Entries keep their order, and those that we do not know keep their values.

use object::elf::{self, DynamicTag};

use super::pinned;
use super::room::Room;
use super::strings::Strings;

use crate::edit::Edits;
use crate::elf::{Feature, Image, LINKAGE_TAGS, OTHER_STRING_TAGS, Table, Unreadable};

/// Entries to spare in a table that has to move, so that it need not move again.
const SPARE: u64 = 8;

pub(super) struct Dynamic(Vec<(DynamicTag, u64)>);

impl Dynamic {
    pub fn new(image: &Image, edits: &Edits, made_relative: u64, strings: &mut Strings) -> Self {
        let mut dynamic = Self(image.dynamic.clone());
        let linkage = &edits.linkage;
        for entry in dynamic
            .0
            .iter_mut()
            .filter(|entry| OTHER_STRING_TAGS.contains(&entry.0))
        {
            entry.1 = strings
                .add(image.string(entry.1).unwrap_or_default())
                .into();
        }
        for (tag, texts) in linkage.entries() {
            dynamic.set(
                tag,
                texts.iter().map(|text| strings.add(text).into()).collect(),
            );
        }
        let nodes = linkage.definitions.len() as u64;
        let needs = linkage.needs.len() as u64;
        // The addresses are filled in once the tables have their places.
        for (tag, value, is_wanted) in [
            (elf::DT_VERSYM, 0, nodes + needs > 0),
            (elf::DT_VERDEF, 0, nodes > 0),
            (elf::DT_VERDEFNUM, nodes, nodes > 0),
            (elf::DT_VERNEED, 0, needs > 0),
            (elf::DT_VERNEEDNUM, needs, needs > 0),
        ] {
            dynamic.set(tag, Vec::from_iter(is_wanted.then_some(value)));
        }
        if let Some(count) = image.tag(elf::DT_RELACOUNT).filter(|_| made_relative > 0) {
            dynamic.set(elf::DT_RELACOUNT, vec![count + made_relative]);
        }
        if edits.flags_1(image) != image.tag(elf::DT_FLAGS_1) {
            dynamic.set(elf::DT_FLAGS_1, Vec::from_iter(edits.flags_1(image)));
        }
        if edits.attributes.has_debug_entry {
            dynamic.set(elf::DT_DEBUG, vec![0]);
        }
        dynamic
    }

    /// The loader fills in only the table that PT_DYNAMIC names, so one that code reads cannot move. lld leaves no
    /// spare entry, but DT_RELACOUNT only saves the loader time.
    pub fn keep_in_place_if_read(&mut self, image: &Image) -> Result<(), Unreadable> {
        let old = image.table(Table::Dynamic).unwrap_or_default().size;
        if self.size(image) > old && pinned::reads_its_dynamic(image) {
            self.set(elf::DT_RELACOUNT, Vec::new());
            if self.size(image) > old {
                return Err(Feature::PinnedDynamic.into());
            }
        }
        Ok(())
    }

    /// Gives a tag these values, in the slots that it has. Further ones follow its last, or the other names.
    fn set(&mut self, tag: DynamicTag, values: Vec<u64>) {
        let mut values = values.into_iter();
        self.0.retain_mut(|entry| {
            entry.0 != tag || values.next().map(|value| entry.1 = value).is_some()
        });
        let last = |tag| {
            self.0
                .iter()
                .rposition(|entry| entry.0 == tag)
                .map(|position| position + 1)
        };
        let fallback = if LINKAGE_TAGS.contains(&tag) {
            last(elf::DT_NEEDED).unwrap_or(0)
        } else {
            self.0.len()
        };
        let position = last(tag).unwrap_or(fallback);
        self.0
            .splice(position..position, values.map(|value| (tag, value)));
    }

    pub fn size(&self, image: &Image) -> u64 {
        let each = image.encoder.dyn_size();
        let old = image.table(Table::Dynamic).unwrap_or_default().size;
        let needed = (self.0.len() as u64 + 1) * each;
        if needed <= old {
            old
        } else {
            needed + SPARE * each
        }
    }

    pub fn encode(&self, image: &Image, room: &Room) -> Result<Vec<u8>, Unreadable> {
        let mut bytes = Vec::new();
        for &(tag, value) in &self.0 {
            let value = match Table::ALL
                .into_iter()
                .find(|table| table.tag() == Some(tag))
            {
                Some(table) => room.place_of(table).address,
                None if tag == elf::DT_STRSZ => room.place_of(Table::Strings).size,
                None => value,
            };
            image
                .encoder
                .dynamic(&mut bytes, tag, value)
                .map_err(Feature::Unwritable)?;
        }
        bytes.resize(self.size(image) as usize, 0);
        Ok(bytes)
    }
}
