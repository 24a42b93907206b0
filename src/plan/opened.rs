//! Libraries that get a new name while a member holds the old one as a string, for `dlopen`.

use super::draft::Draft;
use super::{OpenedAs, lookups};
use crate::elf::Image;
use crate::text::file_name;

pub(super) fn note(draft: &mut Draft) {
    let mut openers: Vec<usize> = (0..draft.files.len()).collect();
    openers
        .retain(|&file| draft.files[file].beside.is_none() && opens_libraries(draft.image(file)));
    for file in 0..draft.files.len() {
        let library = &draft.files[file];
        // The original of a copy from outside keeps its name.
        if library.new_name().is_none() || library.beside.is_some() {
            continue;
        }
        let mut names = vec![library.member.image.name(), file_name(&library.member.path)];
        names.dedup();
        let mut opened_as = Vec::new();
        for name in names {
            let mut others = openers.iter().filter(|&&other| other != file);
            if let Some(&holder) = others.find(|&&other| holds(draft.image(other), name)) {
                opened_as.push(OpenedAs {
                    name: name.to_vec(),
                    holder: draft.files[holder].member.label.clone(),
                });
            }
        }
        draft.files[file].opened_as = opened_as;
    }
}

fn opens_libraries(image: &Image) -> bool {
    let mut imports = image.imports();
    imports.any(|symbol| matches!(symbol.name, b"dlopen" | b"dlmopen"))
}

fn holds(image: &Image, name: &[u8]) -> bool {
    let string = [name, b"\0"].concat();
    let mut constants = lookups::constants(image).map(|range| image.slice(range));
    let is_held = constants.any(|bytes| memchr::memmem::find(bytes, &string).is_some());
    image.file.release();
    is_held
}
