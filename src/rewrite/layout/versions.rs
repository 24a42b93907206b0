//! The three version tables.
//!
//! .gnu.version gives each symbol an index, .gnu.version_d defines some indices, and .gnu.version_r borrows the
//! others from dependencies. Definitions and needs share that one range, and tools expect the definitions to come
//! first with no hole. So one new node renumbers every need, and the three are always written together. glibc
//! crashes on a .gnu.version without either of the others, so they also go together.

use object::elf::{self, VersionIndex, VersymIndex};
use object::write::elf::{Verdef, Vernaux, Verneed};

use super::strings::Strings;
use super::symbols::Order;
use crate::edit::Edits;
use crate::elf::{Image, Table, VERSYM_HIDDEN};

pub(super) struct Versions {
    pub tables: Vec<(Table, Vec<u8>)>,
}

impl Versions {
    pub fn new(image: &Image, edits: &Edits, order: &Order, strings: &mut Strings) -> Self {
        let (encoder, linkage) = (image.encoder, &edits.linkage);
        let mut renumbered: Vec<u16> = (0..linkage.versions().len())
            .map(|index| index.min(1) as u16)
            .collect();
        let mut last = 1;
        let mut renumber = |old: u16| {
            last += 1;
            renumbered[usize::from(old & !VERSYM_HIDDEN)] = last;
            VersionIndex(last | old & VERSYM_HIDDEN)
        };

        let mut definitions = Vec::new();
        for (position, node) in linkage.definitions.iter().enumerate() {
            let record = Verdef {
                version: elf::VER_DEF_CURRENT,
                flags: node.flags,
                index: if node.is_base() {
                    VersionIndex(1)
                } else {
                    renumber(node.index)
                },
                aux_count: 1 + node.parents.len() as u16,
                name: strings.add(&node.name),
                hash: elf::hash(&node.name),
            };
            let next = linkage.definitions.get(position + 1);
            // Under --default-symver, ld lets the base share a record with its namesake.
            if node.parents.is_empty()
                && next.is_some_and(|next| node.is_base() && next.name == node.name)
            {
                encoder.gnu_verdef_shared(&mut definitions, &record);
                continue;
            }
            encoder.gnu_verdef(&mut definitions, next.is_some(), &record);
            for (position, parent) in node.parents.iter().enumerate() {
                encoder.gnu_verdaux(
                    &mut definitions,
                    position + 1 < node.parents.len(),
                    strings.add(parent),
                );
            }
        }

        let mut needs = Vec::new();
        for (position, need) in linkage.needs.iter().enumerate() {
            let record = Verneed {
                version: elf::VER_NEED_CURRENT,
                aux_count: need.versions.len() as u16,
                file: strings.add(&need.file),
            };
            encoder.gnu_verneed(&mut needs, position + 1 < linkage.needs.len(), &record);
            for (position, node) in need.versions.iter().enumerate() {
                let (index, name, hash) = (
                    renumber(node.index),
                    strings.add(&node.name),
                    elf::hash(&node.name),
                );
                encoder.gnu_vernaux(
                    &mut needs,
                    position + 1 < need.versions.len(),
                    &Vernaux {
                        flags: node.flags,
                        index,
                        name,
                        hash,
                    },
                );
            }
        }

        let mut symbols = Vec::new();
        for entry in order
            .entries
            .iter()
            .filter(|_| !definitions.is_empty() || !needs.is_empty())
        {
            let symbol = image.unnamed_symbol(entry.source);
            let old = if entry.made_local || symbol.bind() == elf::STB_LOCAL {
                0
            } else {
                edits.versym(&symbol)
            };
            let new = renumbered
                .get(usize::from(old & !VERSYM_HIDDEN))
                .map_or(1, |index| index | old & VERSYM_HIDDEN);
            encoder.gnu_versym(&mut symbols, VersymIndex(new));
        }
        let tables = [
            (Table::Verdef, definitions),
            (Table::Verneed, needs),
            (Table::Versym, symbols),
        ];
        Self {
            tables: tables
                .into_iter()
                .filter(|(_, bytes)| !bytes.is_empty())
                .collect(),
        }
    }

    pub fn has(&self, wanted: Table) -> bool {
        self.tables.iter().any(|(table, _)| *table == wanted)
    }
}
