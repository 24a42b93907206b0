//! The new .dynsym.
//!
//! A hidden symbol is deleted if no relocation names it any more. Otherwise it becomes STB_LOCAL and
//! STV_HIDDEN together: some loaders look only at the one, and some only at the other. So PLT slots,
//! every TLS model and IFUNCs work as before, lazily too. An export that is bound to itself stays,
//! and gains such a local entry for the file's own relocations.

use object::elf;
use object::write::elf::Sym;

use super::hash;
use super::order::{Entry, Order, Role};
use super::relocations::Census;
use super::room::{Room, shift_of};
use super::strings::Strings;
use crate::edit::{Edits, Fate};
use crate::elf::{Image, Key, SymbolId, order_of};

impl Entry {
    fn kept(source: SymbolId) -> Self {
        Self {
            source,
            role: Role::Successor,
        }
    }
}

impl Order {
    pub fn new(image: &Image, edits: &Edits, census: &Census) -> Self {
        if !edits.reorders() {
            return Self {
                entries: image.symbol_ids().map(Entry::kept).collect(),
                first_global: None,
                hashes: Vec::new(),
            };
        }
        let was_hashed = image
            .gnu_shape()
            .map_or(0..0, |shape| shape.base..shape.end);
        let mut entries = vec![Entry::kept(SymbolId::new(0))];
        let mut unhashed = Vec::new();
        let mut hashed = Vec::new();
        for source in image.symbol_ids().skip(1) {
            let is_hidden = edits.symbol(source).fate == Fate::Hide;
            if census.needs_local[source] || is_hidden && edits.keep_names {
                entries.push(Entry {
                    source,
                    role: Role::MadeLocal,
                });
            }
            if is_hidden {
                continue;
            }
            let entry = Entry::kept(source);
            let alias = edits.symbol(source).fate.has_alias().then_some(Entry {
                source,
                role: Role::Alias,
            });
            if image.unnamed_symbol(source).bind() == elf::STB_LOCAL {
                entries.push(entry);
            } else if was_hashed.contains(&source.raw()) {
                hashed.push(entry);
                hashed.extend(alias);
            } else {
                unhashed.push(entry);
                unhashed.extend(alias);
            }
        }
        let first_global = Some(entries.len());
        let buckets = hash::gnu_buckets(image, hashed.len());
        let sources = Vec::from_iter(hashed.iter().map(|entry| entry.source));
        let hashes = Vec::from_iter(
            (image.symbols_at(&sources).zip(&hashed))
                .map(|(symbol, entry)| Key::gnu_hash(&entry.name_of(&symbol, edits))),
        );
        let by_bucket = order_of(&Vec::from_iter(hashes.iter().map(|hash| hash % buckets)));
        entries.extend(unhashed);
        entries.extend(by_bucket.iter().map(|&place| hashed[place as usize]));
        let hashes = by_bucket
            .iter()
            .map(|&place| hashes[place as usize])
            .collect();
        Self {
            entries,
            first_global,
            hashes,
        }
    }

    /// Gives a place in the strings to each name that has none yet.
    pub fn name_offsets(
        &self,
        image: &Image,
        edits: &Edits,
        kept: Vec<Option<u32>>,
        strings: &mut Strings,
    ) -> Vec<u32> {
        let offset = |(entry, kept): (&Entry, Option<u32>)| match kept {
            Some(offset) => offset,
            None if entry.role == Role::MadeLocal => 0,
            None => strings.add(&entry.name(image, edits)),
        };
        self.entries.iter().zip(kept).map(offset).collect()
    }

    pub fn encode(&self, image: &Image, edits: &Edits, names: &[u32], room: &Room) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.size(image) as usize);
        let moved = room.moved_sections(image);
        for ((entry, symbol), &st_name) in self.with_symbols(image).zip(names) {
            let mut sym = Sym {
                st_name,
                ..edits.outcome(&symbol).entry
            };
            if entry.role == Role::MadeLocal {
                sym.st_info = elf::STB_LOCAL | symbol.kind();
                sym.st_other = sym.st_other.with_visibility(elf::STV_HIDDEN);
            }
            if let Some(shift) = shift_of(&moved, sym.st_shndx)
                && !is_relocated_against(image, entry.source)
            {
                sym.st_value = sym.st_value.wrapping_add(shift);
            }
            image.encoder.symbol(&mut bytes, &sym);
        }
        bytes
    }
}

/// A relocation may use a section's symbol as a base for an address far outside of that section.
fn is_relocated_against(image: &Image, symbol: SymbolId) -> bool {
    image
        .symbolic_relocations()
        .any(|relocation| SymbolId::of(&relocation) == symbol)
}
