//! The symbols of several files that have one name. Only those can bind from file to file.

use foldhash::HashMap;
use oxc_index::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::edit::FileId;
use crate::elf::{Image, Key, Symbol, SymbolId, Use};

/// A symbol of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub file: FileId,
    pub symbol: SymbolId,
}

/// A list of places for each name that two files of one machine have, and that one of them defines.
/// The lists and their places are in the order of the files.
pub struct Namesakes {
    pub lists: Vec<Vec<Place>>,
}

type PlacesByName<'a> = HashMap<&'a [u8], SmallVec<[Place; 1]>>;

impl Namesakes {
    pub fn of(images: &IndexVec<FileId, &Image>) -> Self {
        let mut by_machine: HashMap<&str, Vec<FileId>> = HashMap::default();
        for (file, image) in images.iter_enumerated() {
            by_machine.entry(image.machine.name).or_default().push(file);
        }
        let mut lists = Vec::new();
        for files in by_machine.into_values().filter(|files| files.len() > 1) {
            for mut places in places_by_name(images, files).into_values() {
                let is_shared = places.iter().any(|place| place.file != places[0].file);
                let is_defined =
                    |place: &Place| images[place.file].unnamed_symbol(place.symbol).is_defined();
                if is_shared && places.iter().any(is_defined) {
                    places.sort_unstable();
                    lists.push(places.into_vec());
                }
            }
        }
        lists.sort_unstable_by_key(|places| places[0]);
        Self { lists }
    }
}

/// The largest file is only asked for the others' names, so a small user of libLLVM costs little.
fn places_by_name<'a>(
    images: &IndexVec<FileId, &'a Image>,
    mut files: Vec<FileId>,
) -> PlacesByName<'a> {
    files.sort_by_key(|&file| images[file].symbol_count());
    let mut names = PlacesByName::default();
    let Some(largest) = files.pop() else {
        return names;
    };
    names.reserve(
        files
            .last()
            .map_or(0, |&file| 2 * images[file].symbol_count()),
    );
    for file in files {
        let image = images[file];
        for symbol in image.symbols().filter(|symbol| image.is_linkable(symbol)) {
            names
                .entry(symbol.name)
                .or_default()
                .push(Place::of(file, &symbol));
        }
    }
    let image = images[largest];
    for (name, places) in &mut names {
        image.find(&Key::new(name), |symbol| {
            if image.is_export(symbol) {
                places.push(Place::of(largest, symbol));
            }
            false
        });
    }
    for import in image.imports() {
        if let Some(places) = names.get_mut(import.name) {
            places.push(Place::of(largest, &import));
        }
    }
    names
}

impl Place {
    pub fn of(file: FileId, symbol: &Symbol) -> Self {
        Self {
            file,
            symbol: symbol.index,
        }
    }
}

/// How a file's relocations use each of its symbols.
pub struct Uses(IndexVec<SymbolId, u8>);

impl Uses {
    pub fn of(image: &Image) -> Self {
        let mut bits = index_vec![0; image.symbol_count()];
        for relocation in image.symbolic_relocations() {
            if let Some(bits) = bits.get_mut(SymbolId::of(&relocation)) {
                *bits |= 1 << image.usage(relocation.r_type) as u8;
            }
        }
        Self(bits)
    }

    pub fn has_any(&self, symbol: SymbolId) -> bool {
        self.0[symbol] != 0
    }

    pub fn list(&self, symbol: SymbolId) -> SmallVec<[Use; 3]> {
        let kinds = [Use::Call, Use::Address, Use::Copy].into_iter();
        kinds
            .filter(|&usage| self.0[symbol] >> usage as u8 & 1 == 1)
            .collect()
    }
}
