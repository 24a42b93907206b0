//! The symbols of several files that have one name. Only those can bind from file to file.

use foldhash::HashMap;
use oxc_index::IndexVec;
use smallvec::SmallVec;

use super::sieve::Sieve;
use crate::edit::FileId;
use crate::elf::{Image, NameHash, Symbol, SymbolId};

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

impl Namesakes {
    pub fn of(images: &IndexVec<FileId, &Image>) -> Self {
        let mut by_machine: HashMap<&str, Vec<FileId>> = HashMap::default();
        for (file, image) in images.iter_enumerated() {
            by_machine.entry(image.machine.name).or_default().push(file);
        }
        let mut lists = Vec::new();
        for files in by_machine.into_values().filter(|files| files.len() > 1) {
            let places = places_by_hash(images, files);
            let alike = places.chunk_by(|one, other| one.0 == other.0);
            for places in alike.filter(|places| places.len() > 1) {
                let named = places
                    .iter()
                    .map(|&(_, place)| (images[place.file].symbol(place.symbol).name, place));
                let mut named: SmallVec<[_; 4]> = named.collect();
                named.sort_unstable();
                for same in named.chunk_by(|one, other| one.0 == other.0) {
                    let places: Vec<Place> = same.iter().map(|&(_, place)| place).collect();
                    let is_shared = places.iter().any(|place| place.file != places[0].file);
                    let is_defined = |place: &Place| {
                        images[place.file].unnamed_symbol(place.symbol).is_defined()
                    };
                    if is_shared && places.iter().any(is_defined) {
                        lists.push(places);
                    }
                }
            }
        }
        lists.sort_unstable_by_key(|places| places[0]);
        Self { lists }
    }
}

/// The largest file only joins the others' hashes, so a small user of libLLVM costs little.
fn places_by_hash(
    images: &IndexVec<FileId, &Image>,
    mut files: Vec<FileId>,
) -> Vec<(NameHash, Place)> {
    let hashed = |file: FileId| {
        let image = images[file];
        let linkable = image
            .unnamed_symbols()
            .filter(|symbol| image.is_linkable(symbol));
        linkable.map(move |symbol| (image.name_hash(&symbol), Place::of(file, &symbol)))
    };
    files.sort_by_key(|&file| images[file].symbol_count());
    let largest = files.pop();
    let mut places = Vec::new();
    for file in files {
        places.extend(hashed(file));
    }
    let sieve = Sieve::of(places.iter().map(|&(hash, _)| hash));
    if let Some(file) = largest {
        places.extend(hashed(file).filter(|&(hash, _)| sieve.may_have(hash)));
    }
    places.sort_unstable_by_key(|&(hash, _)| hash);
    places
}

impl Place {
    pub fn of(file: FileId, symbol: &Symbol) -> Self {
        Self {
            file,
            symbol: symbol.index,
        }
    }
}
