//! The new .dynsym, and the relocations that must follow its order.
//!
//! A hidden symbol is deleted if no relocation names it. Otherwise it becomes STB_LOCAL and STV_HIDDEN together:
//! some loaders look only at the one, and some only at the other. No relocation changes its type or place, so
//! PLT slots, every TLS model and IFUNCs work as before, lazily too. An export that is bound to itself stays, and
//! gains such a local twin for the file's own relocations.

use object::elf;
use object::write::elf::Sym;

use super::room::Room;
use super::strings::Strings;
use super::{Patch, hash};
use crate::edit::{Edits, Fate};
use crate::elf::{Image, Key, SymbolId};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// The index in the input.
    pub source: SymbolId,
    /// It was hidden, or is a twin.
    pub made_local: bool,
}

/// The new table: locals, then the symbols that no lookup finds, then the hashed ones.
pub(super) struct Order {
    pub entries: Vec<Entry>,
    /// `sh_info`, if the order is new.
    pub first_global: Option<usize>,
    /// The GNU hashes of the last entries, which are sorted by bucket.
    pub hashes: Vec<u32>,
}

impl Order {
    pub fn new(image: &Image, edits: &Edits) -> Self {
        let (count, kept) = (image.symbol_count(), |source| Entry {
            source,
            made_local: false,
        });
        if !edits.reorders() {
            return Self {
                entries: image.symbol_ids().map(kept).collect(),
                first_global: None,
                hashes: Vec::new(),
            };
        }
        let mut needs_local = oxc_index::index_vec![false; count];
        for relocation in image.symbolic_relocations() {
            let source = SymbolId::of(&relocation);
            needs_local[source] |= edits
                .symbol(source)
                .binds_locally(image.usage(relocation.r_type));
        }
        let was_hashed = image
            .gnu_shape()
            .map_or(0..0, |shape| shape.base as usize..shape.end as usize);
        let (mut entries, mut unhashed, mut hashed) =
            (vec![kept(SymbolId::new(0))], Vec::new(), Vec::new());
        for (source, needs_local) in needs_local.into_iter_enumerated().skip(1) {
            let (bare, is_hidden) = (
                image.unnamed_symbol(source),
                edits.symbol(source).fate == Fate::Hide,
            );
            if needs_local || is_hidden && edits.keep_names {
                entries.push(Entry {
                    source,
                    made_local: true,
                });
            }
            if is_hidden {
                continue;
            } else if bare.bind() == elf::STB_LOCAL {
                entries.push(kept(source));
            } else if was_hashed.contains(&source.index()) && !edits.symbol(source).defer {
                hashed.push((
                    Key::gnu_hash(&edits.name(&image.symbol(source))),
                    kept(source),
                ));
            } else {
                unhashed.push(kept(source));
            }
        }
        let (first_global, buckets) = (Some(entries.len()), hash::gnu_buckets(image, hashed.len()));
        hashed.sort_by_cached_key(|(hash, _)| hash % buckets);
        entries.extend(
            unhashed
                .into_iter()
                .chain(hashed.iter().map(|(_, entry)| *entry)),
        );
        Self {
            entries,
            first_global,
            hashes: hashed.into_iter().map(|(hash, _)| hash).collect(),
        }
    }

    pub fn size(&self, image: &Image) -> u64 {
        self.entries.len() as u64 * image.encoder.sym_size()
    }

    /// Each entry's version, as an index of the edits' linkage.
    pub fn versyms(&self, image: &Image, edits: &Edits) -> impl Iterator<Item = u16> {
        self.entries.iter().map(|entry| {
            let symbol = image.unnamed_symbol(entry.source);
            let is_local = entry.made_local || symbol.bind() == elf::STB_LOCAL;
            if is_local { 0 } else { edits.versym(&symbol) }
        })
    }

    /// The offset of its name in the old table, if that is still its name.
    fn old_name(entry: Entry, image: &Image, edits: &Edits) -> Option<u32> {
        let fate = edits.symbol(entry.source).fate;
        let stays = if entry.made_local {
            edits.keep_names && fate == Fate::Hide
        } else {
            fate == Fate::Keep
        };
        stays.then(|| image.unnamed_symbol(entry.source).entry.st_name)
    }

    pub fn old_names(&self, image: &Image, edits: &Edits) -> impl Iterator<Item = u32> {
        self.entries
            .iter()
            .filter_map(|&entry| Self::old_name(entry, image, edits))
    }

    pub fn name_offsets(&self, image: &Image, edits: &Edits, strings: &mut Strings) -> Vec<u32> {
        let offset = |&entry: &Entry| match Self::old_name(entry, image, edits) {
            Some(old) => strings.moved(old),
            None if entry.made_local => 0,
            None => strings.add(&edits.name(&image.symbol(entry.source))),
        };
        self.entries.iter().map(offset).collect()
    }

    pub fn encode(&self, image: &Image, edits: &Edits, names: &[u32], room: &Room) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size(image) as usize);
        let shifts = room.section_shifts(image);
        for (entry, &st_name) in self.entries.iter().zip(names) {
            let symbol = image.unnamed_symbol(entry.source);
            let mut sym = Sym {
                st_name,
                ..edits.outcome(&symbol).entry
            };
            if entry.made_local {
                sym.st_info = elf::STB_LOCAL | symbol.kind();
                sym.st_other = sym.st_other.with_visibility(elf::STV_HIDDEN);
            }
            // A relocation may use a section's symbol as a base for an address far outside of that section.
            if let Some(&(_, shift)) = shifts
                .iter()
                .find(|(section, _)| *section == usize::from(sym.st_shndx.0))
                && !image
                    .symbolic_relocations()
                    .any(|relocation| SymbolId::of(&relocation) == entry.source)
            {
                sym.st_value = sym.st_value.wrapping_add(shift);
            }
            image.encoder.symbol(&mut bytes, &sym);
        }
        bytes
    }

    pub fn renumber_relocations(&self, image: &Image, edits: &Edits, patch: &mut Patch) {
        if self.first_global.is_none() {
            return;
        }
        let mut indices = oxc_index::index_vec![[0; 2]; image.symbol_count()];
        for (index, entry) in self.entries.iter().enumerate() {
            indices[entry.source][usize::from(entry.made_local)] = index as u32;
        }
        for table in &image.relocations {
            let extent = image.symbolic_part(table);
            let mut bytes = Vec::with_capacity(extent.size as usize);
            for mut relocation in image.decode_relocations(extent, table.is_rela) {
                let source = SymbolId::of(&relocation);
                relocation.r_sym = indices[source][usize::from(
                    edits
                        .symbol(source)
                        .binds_locally(image.usage(relocation.r_type)),
                )];
                image
                    .encoder
                    .relocation(&mut bytes, table.is_rela, &relocation);
            }
            patch.write(image, extent.offset, bytes);
        }
    }
}
