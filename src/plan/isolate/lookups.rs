//! Names that are looked up with `dlsym`, which no edit of the symbol table can follow.

use foldhash::HashSet;
use indexmap::IndexSet;
use rayon::prelude::*;

use super::Choices;
use crate::edit::{Fate, FileId};
use crate::elf::Image;
use crate::origin::Origin;
use crate::plan::draft::Draft;
use crate::plan::remarks::Warning;
use crate::plan::{Place, constants};
use crate::select::Choice;
use crate::text::show;

/// Larger constants are mostly tables or GPU code, and reading them would cost more than the edit.
const MOST_READ: usize = 16 << 20;
/// A shorter name is the tail of some string in any file.
const SHORTEST_NAME: usize = 3;

/// Spares the names that an origin looks up in itself: llvm-jitlink has libLLVM find its own
/// `llvm_orc_*`. comgr never runs that code, so its private LLVM need not export them.
pub(super) fn spare_own_lookups(draft: &Draft, choices: &mut Choices) {
    for (id, origin) in draft
        .catalogue
        .iter()
        .filter(|(_, origin)| !origin.looked_up.is_empty())
    {
        let mut has_a_user = None;
        for file in draft.ids() {
            let image = draft.image(file);
            let is_own_library = draft.catalogue.origin_of_library(image) == Some(id);
            let is_needed = image.is_program()
                || is_own_library && draft.file(file).beside.is_none()
                || is_own_library && *has_a_user.get_or_insert_with(|| runs_lookups(draft, origin));
            if !is_needed {
                continue;
            }
            let mut places: Vec<Place> = choices.with(file, Choice::Yes).collect();
            places.retain(|&place| {
                let symbol = draft.symbol(place);
                symbol.is_defined()
                    && origin
                        .looked_up
                        .iter()
                        .any(|glob| glob.matches(symbol.name))
            });
            for place in places {
                choices.set(place, Choice::Spared);
            }
        }
    }
}

fn runs_lookups(draft: &Draft, origin: &Origin) -> bool {
    let mut imports = draft
        .set
        .members
        .iter()
        .flat_map(|member| member.image.imports());
    imports.any(|symbol| {
        origin
            .looked_up_for
            .iter()
            .any(|glob| glob.matches(symbol.name))
    })
}

/// Warns of each file that imports `dlsym` and holds, as a string, a name that the set will lose.
pub(super) fn warn(draft: &mut Draft) {
    let mut seekers: Vec<FileId> = draft.ids().collect();
    seekers.retain(|&file| may_look_up(draft, draft.image(file)));
    if seekers.is_empty() {
        return;
    }
    let lost = LostNames::of(draft);
    let images = draft.images();
    let held: Vec<_> = seekers
        .par_iter()
        .map(|&file| lost.held_by(images[file]))
        .collect();
    for (file, names) in seekers.into_iter().zip(held) {
        if !names.is_empty() {
            draft.warn(
                file,
                Warning::LooksUp(names.into_iter().map(show).collect()),
            );
        }
    }
}

/// Of a library as large as libLLVM, the catalogue says what it looks up.
fn may_look_up(draft: &Draft, image: &Image) -> bool {
    let size: usize = constants::of(image).iter().map(|bytes| bytes.len()).sum();
    let is_catalogued = size > MOST_READ && draft.catalogue.origin_of_library(image).is_some();
    !is_catalogued && !draft.catalogue.is_runtime_library(image) && image.looks_up_symbols()
}

#[derive(Default)]
struct LostNames<'a> {
    names: HashSet<&'a [u8]>,
    /// Their last bytes, which rule out nearly every string at once.
    tails: HashSet<[u8; SHORTEST_NAME]>,
    longest: usize,
}

impl<'a> LostNames<'a> {
    fn of(draft: &Draft<'a>) -> Self {
        let mut lost = Self::default();
        for file in draft
            .ids()
            .filter(|&file| draft.file(file).edits.reorders())
        {
            let edits = &draft.file(file).edits;
            for symbol in draft.image(file).symbols_by_name() {
                if symbol.is_defined()
                    && edits.symbol(symbol.index).fate != Fate::Keep
                    && let Some(&tail) = symbol.name.last_chunk()
                {
                    lost.names.insert(symbol.name);
                    lost.tails.insert(tail);
                    lost.longest = lost.longest.max(symbol.name.len());
                }
            }
        }
        lost
    }

    fn held_by(&self, image: &Image) -> IndexSet<&'a [u8]> {
        let mut held = IndexSet::new();
        for bytes in constants::of(image) {
            let bytes = &bytes[..bytes.len().min(MOST_READ)];
            for (start, window) in bytes.windows(SHORTEST_NAME + 1).enumerate() {
                if let [.., last, 0] = *window
                    && is_word(last)
                {
                    held.extend(self.name_at_end(&bytes[..start + SHORTEST_NAME]));
                }
            }
        }
        image.file.release();
        held
    }

    /// The linker stores "dep_init" as the tail of "cannot find dep_init".
    fn name_at_end(&self, text: &[u8]) -> Option<&'a [u8]> {
        if !self.tails.contains(text.last_chunk::<SHORTEST_NAME>()?) {
            return None;
        }
        let length = text
            .iter()
            .rev()
            .take(self.longest + 1)
            .take_while(|&&byte| is_word(byte))
            .count();
        let word = &text[text.len() - length..];
        // Within a word, only a part such as `init` of `re_init` is more likely meant than chance.
        let mut starts = (0..length).filter(|&start| start == 0 || word[start - 1] == b'_');
        starts.find_map(|start| self.names.get(&word[start..]).copied())
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
