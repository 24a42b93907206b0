//! Adding version needs to a file, and taking them away.

use object::elf::VersionFlags;

use super::Edits;
use crate::elf::{
    Image, Linkage, NeededVersion, VERSYM_GLOBAL, VERSYM_HIDDEN, Version, VersionNeed,
};

impl Edits {
    /// The index of the need for a library's node, which is added if it is new. `None` if no index is left.
    pub fn need(&mut self, image: &Image, library: &[u8], node: &[u8]) -> Option<u16> {
        let position = self
            .linkage
            .needs
            .iter()
            .position(|need| need.file == library);
        let versions = position.map_or(&[][..], |position| &self.linkage.needs[position].versions);
        if let Some(known) = versions.iter().find(|version| version.name == node) {
            return Some(known.index & !VERSYM_HIDDEN);
        }
        let index = self.free_index(image)?;
        let version = NeededVersion {
            index,
            flags: VersionFlags(0),
            name: node.to_vec(),
        };
        match position {
            Some(position) => self.linkage.needs[position].versions.push(version),
            None => self.linkage.needs.push(VersionNeed {
                file: library.to_vec(),
                versions: vec![version],
            }),
        }
        Some(index)
    }

    /// An index that was dropped is not used again, since the input's symbols still have it.
    pub fn free_index(&self, image: &Image) -> Option<u16> {
        let highest = highest_index(&self.linkage).max(highest_index(&image.linkage));
        Some(highest + 1).filter(|&index| index < VERSYM_HIDDEN)
    }

    /// Removes the version needs that `goes` takes, by library and node. Symbols that still have one of
    /// them lose their version.
    pub fn drop_needs(&mut self, image: &Image, goes: impl Fn(&[u8], &[u8]) -> bool) {
        let is_gone = |version: &Version| matches!(version, Version::Needed { file, node } if goes(file, node));
        let gone: Vec<bool> = self.linkage.versions().iter().map(is_gone).collect();
        if !gone.contains(&true) {
            return;
        }
        for symbol in image.unnamed_symbols() {
            let index = usize::from(self.versym(&symbol) & !VERSYM_HIDDEN);
            if gone.get(index) == Some(&true) {
                self.symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
            }
        }
        for VersionNeed { file, versions } in &mut self.linkage.needs {
            versions.retain(|version| !goes(file, &version.name));
        }
        self.linkage.needs.retain(|need| !need.versions.is_empty());
    }
}

fn highest_index(linkage: &Linkage) -> u16 {
    let needed = linkage.needs.iter().flat_map(|need| &need.versions);
    let indices = needed
        .map(|version| version.index)
        .chain(linkage.definitions.iter().map(|node| node.index));
    indices
        .map(|index| index & !VERSYM_HIDDEN)
        .fold(VERSYM_GLOBAL, u16::max)
}
