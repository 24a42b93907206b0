//! A file read together with its edits, as the loader will see it once they are written.

use std::borrow::Cow;
use std::sync::Arc;

use crate::edit::{Edits, Fate, FileId, Fusion};
use crate::elf::{Image, Inode, Key, Linkage, Symbol, SymbolId, Table, VERSYM_HIDDEN};

/// What a plan makes of one of its files.
pub struct Edited {
    pub file: FileId,
    pub edits: Edits,
    /// If it is fused: its other parts. Each is an object of its own to the model, so that a binding
    /// is told by the same file and symbol as before. But it needs nothing, searches as this file
    /// does, and lies right behind it in every scope.
    pub(super) linked_in: Vec<Binary>,
}

impl Edited {
    pub fn new(file: FileId, edits: Edits) -> Self {
        let linked_in = edits
            .fusion
            .as_deref()
            .map_or(Vec::new(), |fusion| linked_in(fusion, &edits.linkage));
        Self {
            file,
            edits,
            linked_in,
        }
    }
}

/// The parts but the user, each with just the names that the fused file exports of it.
fn linked_in(fusion: &Fusion, linkage: &Linkage) -> Vec<Binary> {
    let mut binaries = Vec::new();
    for (id, part) in fusion.parts.iter_enumerated().skip(1) {
        let mut edits = part.edits.clone();
        edits.linkage = Linkage {
            definitions: linkage.definitions.clone(),
            ..Linkage::default()
        };
        for symbol in part.image.symbol_ids() {
            edits.symbol_mut(symbol).fate = Fate::Hide;
        }
        for global in fusion.public() {
            if global.is_defined() && global.source.part == id {
                let edit = edits.symbol_mut(global.source.symbol);
                edit.fate = part.edits.symbol(global.source.symbol).fate;
                edit.versym = Some(global.versym);
            }
        }
        binaries.push(Binary {
            image: Arc::clone(&part.image),
            edited: Some(Arc::new(Edited::new(part.file, edits))),
        });
    }
    binaries
}

/// A file that can be loaded. libLLVM and its private copy are two of these, with one image.
#[derive(Clone)]
pub struct Binary {
    pub image: Arc<Image>,
    pub edited: Option<Arc<Edited>>,
}

/// What makes two paths lead to one object.
pub(super) type Identity = (Inode, Option<FileId>);

impl Binary {
    pub fn as_it_is(image: &Arc<Image>) -> Self {
        Self {
            image: Arc::clone(image),
            edited: None,
        }
    }

    pub fn view(&self) -> View<'_> {
        View::of(&self.image, &self.edited)
    }

    pub(super) fn identity(&self) -> Identity {
        (
            self.image.file.inode(),
            self.edited.as_ref().map(|edited| edited.file),
        )
    }
}

/// Symbols keep the indices that they have in the input.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub image: &'a Image,
    pub edits: Option<&'a Edits>,
}

impl<'a> View<'a> {
    #[inline]
    pub(super) fn of(image: &'a Image, edited: &'a Option<Arc<Edited>>) -> Self {
        Self {
            image,
            edits: edited.as_ref().map(|edited| &edited.edits),
        }
    }

    pub fn linkage(self) -> &'a Linkage {
        self.edits
            .map_or(&self.image.linkage, |edits| &edits.linkage)
    }

    pub(super) fn interpreter(self) -> Option<&'a [u8]> {
        let new = self
            .edits
            .and_then(|edits| edits.attributes.interpreter.as_deref());
        new.or(self.image.interpreter())
    }

    /// A symbol with its new binding and version. `name` has its new name.
    #[inline]
    pub fn symbol(self, index: SymbolId) -> Symbol<'a> {
        let symbol = self.image.unnamed_symbol(index);
        match self.edits {
            Some(edits) => edits.outcome(&symbol),
            None => symbol,
        }
    }

    pub fn name(self, index: SymbolId) -> Cow<'a, [u8]> {
        let symbol = self.image.symbol(index);
        match self.edits {
            Some(edits) => edits.name(&symbol),
            None => symbol.name.into(),
        }
    }

    /// The version node that an entry of .gnu.version stands for.
    #[inline]
    pub fn node(self, versym: u16) -> Option<&'a [u8]> {
        let Some(edits) = self.edits else {
            return self.image.version(versym).node();
        };
        let index = versym & !VERSYM_HIDDEN;
        if let Some(node) = edits.linkage.nodes().find(|node| node.index == index) {
            return Some(&node.name);
        }
        let mut needed = edits.linkage.needs.iter().flat_map(|need| &need.versions);
        let version = needed.find(|version| version.index & !VERSYM_HIDDEN == index)?;
        Some(&version.name)
    }

    #[inline]
    pub(super) fn has_versions(self) -> bool {
        match self.edits {
            Some(edits) => !edits.linkage.definitions.is_empty() || !edits.linkage.needs.is_empty(),
            None => self.image.table(Table::Versym).is_some(),
        }
    }

    /// Whether a symbol has no version, or the file's first.
    #[inline]
    pub fn has_oldest_version(self, versym: u16) -> bool {
        let index = versym & !VERSYM_HIDDEN;
        // Writing numbers the nodes anew, from 2.
        let first_node = self.edits.and_then(|edits| edits.linkage.nodes().next());
        index < 2 || index == first_node.map_or(2, |node| node.index)
    }

    /// The first symbol that has this name, or will have it, and that `accept` takes.
    #[inline]
    pub(super) fn find(
        self,
        key: &Key,
        mut accept: impl FnMut(&Symbol) -> bool,
    ) -> Option<SymbolId> {
        let Some(edits) = self.edits else {
            return self.image.find(key, accept).map(|symbol| symbol.index);
        };
        let kept = self.image.find(key, |symbol| {
            edits.symbol(symbol.index).fate.keeps_name() && accept(&edits.outcome(symbol))
        });
        if let Some(symbol) = kept {
            return Some(symbol.index);
        }
        // `f.rocm` may be the new name of `f`. A tag has one dot at most, as in `rocm.2`.
        for dot in memchr::memrchr_iter(b'.', key.name).take(2) {
            let tag = &key.name[dot + 1..];
            let renamed = self.image.find(&Key::new(&key.name[..dot]), |symbol| {
                edits.tag_of(symbol.index).map(str::as_bytes) == Some(tag)
                    && accept(&edits.outcome(symbol))
            });
            if let Some(symbol) = renamed {
                return Some(symbol.index);
            }
        }
        None
    }
}
