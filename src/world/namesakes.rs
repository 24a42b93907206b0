//! The symbols of several files that have one name. Only those can bind from file to file.

use foldhash::HashMap;
use oxc_index::IndexVec;
use rayon::prelude::*;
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
        Self::around(images, |_| true)
    }

    /// Only the lists that have a wanted place.
    pub fn around(
        images: &IndexVec<FileId, &Image>,
        is_wanted: impl Fn(Place) -> bool + Sync,
    ) -> Self {
        let mut by_machine: HashMap<&str, Vec<FileId>> = HashMap::default();
        for (file, image) in images.iter_enumerated() {
            by_machine.entry(image.machine.name).or_default().push(file);
        }
        let mut lists = Vec::new();
        for files in by_machine.into_values().filter(|files| files.len() > 1) {
            let places = places_by_hash(images, files);
            let alike = places.par_chunk_by(|one, other| one.0 == other.0);
            let alike =
                alike.filter(|places| places.len() > 1 && places.iter().any(|it| is_wanted(it.1)));
            lists.par_extend(alike.flat_map_iter(|places| by_name(images, places)));
        }
        lists.retain(|places| places.iter().any(|&place| is_wanted(place)));
        lists.sort_unstable_by_key(|places| places[0]);
        Self { lists }
    }
}

/// Places of one hash are nearly always of one name.
fn by_name(
    images: &IndexVec<FileId, &Image>,
    alike: &[(NameHash, Place)],
) -> SmallVec<[Vec<Place>; 1]> {
    let named = alike
        .iter()
        .map(|&(_, place)| (images[place.file].symbol(place.symbol).name, place));
    let mut named: SmallVec<[_; 4]> = named.collect();
    named.sort_unstable();
    let is_defined = |place: &Place| images[place.file].unnamed_symbol(place.symbol).is_defined();
    let mut lists = SmallVec::new();
    for same in named.chunk_by(|one, other| one.0 == other.0) {
        let places: Vec<Place> = same.iter().map(|&(_, place)| place).collect();
        let is_shared = places.iter().any(|place| place.file != places[0].file);
        if is_shared && places.iter().any(is_defined) {
            lists.push(places);
        }
    }
    lists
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
    let mut places: Vec<_> = files.into_par_iter().flat_map_iter(hashed).collect();
    let sieve = Sieve::of(places.iter().map(|&(hash, _)| hash));
    if let Some(file) = largest {
        places.extend(hashed(file).filter(|&(hash, _)| sieve.may_have(hash)));
    }
    places.par_sort_unstable_by_key(|&(hash, _)| hash);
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
