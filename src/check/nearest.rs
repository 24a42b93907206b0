//! What an unresolved import most likely meant, and how that differs.

use super::finding::{Difference, Nearest};
use super::replay::Replay;
use crate::elf::strings::is_word;
use crate::elf::{Image, Key, Symbol};
use crate::loader::{ObjectId, When};
use crate::name;
use crate::text::{Text, show};

/// Greater is nearer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    is_same: bool,
    /// The same function, with other parameters or template arguments.
    is_namesake: bool,
    common_bytes: usize,
}

/// The file with the definition that is most like an import, and how the two differ.
pub(super) fn definition(
    replay: &Replay,
    id: ObjectId,
    import: &Symbol,
) -> Option<(ObjectId, Nearest)> {
    let scope = replay.process.scope(id, When::AtLoad);
    let key = Key::new(import.name);
    let exact = replay
        .ids()
        .filter(|&other| replay.image(other).defines(&key));
    let mut best: Option<(Likeness, ObjectId, Symbol)> = None;
    let near = replay
        .process
        .closure(id)
        .iter()
        .copied()
        .chain(replay.process.program);
    for other in near.chain(exact.take(1)).filter(|&other| other != id) {
        for symbol in replay.image(other).exports() {
            if let Some(likeness) = likeness(import.name, symbol.name)
                && best.as_ref().is_none_or(|(known, ..)| likeness > *known)
            {
                best = Some((likeness, other, symbol));
            }
        }
    }
    let (_, other, symbol) = best?;
    let difference = if symbol.name != import.name {
        spelling(symbol.name, import.name)
    } else if scope.contains(&other) {
        Difference::Version {
            found: node_of(replay.image(other), &symbol),
            wanted: node_of(replay.image(id), import),
        }
    } else {
        Difference::Scope
    };
    let name = symbol.name.to_vec();
    Some((other, Nearest { name, difference }))
}

fn node_of(image: &Image, symbol: &Symbol) -> Option<Text> {
    image.version(symbol.versym).node().map(show)
}

fn likeness(wanted: &[u8], found: &[u8]) -> Option<Likeness> {
    let start = common_prefix(wanted, found);
    let common_bytes = start + common_suffix(&wanted[start..], &found[start..]);
    // Two mangled names that part right after `_Z` have different owners.
    let may_be_namesake = start > 2 || !wanted.starts_with(b"_Z") || !found.starts_with(b"_Z");
    let is_namesake = may_be_namesake && have_one_owner(wanted, found);
    let is_alike = 10 * common_bytes >= 8 * wanted.len().max(found.len());
    let is_renamed = start == wanted.len() && found.get(start) == Some(&b'.');
    (is_namesake || is_alike || is_renamed).then_some(Likeness {
        is_same: wanted == found,
        is_namesake,
        common_bytes,
    })
}

fn have_one_owner(a: &[u8], b: &[u8]) -> bool {
    let owner = name::owner(a);
    !owner.parts().is_empty() && owner.parts() == name::owner(b).parts()
}

pub(super) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let pairs = a.iter().rev().zip(b.iter().rev());
    pairs.take_while(|(a, b)| a == b).count()
}

fn spelling(found: &[u8], wanted: &[u8]) -> Difference {
    match (name::demangle(found), name::demangle(wanted)) {
        (Some(found), Some(wanted)) if found != wanted => {
            differing_words(found.as_bytes(), wanted.as_bytes())
        }
        _ => differing_words(found, wanted),
    }
}

/// The parts of two names that differ, widened to whole words.
fn differing_words(found: &[u8], wanted: &[u8]) -> Difference {
    let mut start = common_prefix(found, wanted);
    let mut end = common_suffix(&found[start..], &wanted[start..]);
    // Step back over one word even from a boundary, so that an insertion shows with its neighbour.
    start -= run_length(found[..start].iter().rev(), |byte| !is_word(byte));
    start -= run_length(found[..start].iter().rev(), is_word);
    end -= run_length(found[found.len() - end..].iter(), is_word).max(end.min(1));
    Difference::Spelling {
        found: show(&found[start..found.len() - end]),
        wanted: show(&wanted[start..wanted.len() - end]),
    }
}

fn run_length<'a>(bytes: impl Iterator<Item = &'a u8>, test: impl Fn(u8) -> bool) -> usize {
    const MOST: usize = 24;
    bytes.take(MOST).take_while(|&&byte| test(byte)).count()
}
