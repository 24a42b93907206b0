//! What an unresolved import most likely meant, and how that differs.

use super::Run;
use crate::elf::Symbol;
use crate::loader::{ObjectId, When};
use crate::name::{self, readable};
use crate::text::{Text, show};

pub(super) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The lengths of the longest common start, and of the longest common end of the rest.
fn common_ends(a: &[u8], b: &[u8]) -> (usize, usize) {
    let start = common_prefix(a, b);
    (
        start,
        a[start..]
            .iter()
            .rev()
            .zip(b[start..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count(),
    )
}

/// The file with the definition that is most like an import, and how the two differ.
pub(super) fn definition(run: &Run, id: ObjectId, import: &Symbol) -> Option<(ObjectId, String)> {
    let wanted = name::owner(import.name);
    let candidates = run
        .closures
        .indices()
        .filter(|&other| other != id)
        .flat_map(|other| run.image(other).exports().map(move |s| (other, s)));
    let scored = candidates.filter_map(|(other, symbol)| {
        let (start, end) = common_ends(import.name, symbol.name);
        let is_namesake =
            (start > 2 || !import.name.starts_with(b"_Z") || !symbol.name.starts_with(b"_Z")) && {
                let owner = name::owner(symbol.name);
                !wanted.parts().is_empty() && owner.parts() == wanted.parts()
            };
        let is_alike = 10 * (start + end) >= 8 * import.name.len().max(symbol.name.len())
            || start == import.name.len() && symbol.name.get(start) == Some(&b'.');
        (is_namesake || is_alike).then_some((
            (symbol.name == import.name, is_namesake, start + end),
            other,
            symbol,
        ))
    });
    let (_, other, symbol) = scored.max_by_key(|candidate| candidate.0)?;
    let version = |id, symbol: &Symbol| {
        run.image(id)
            .version(symbol.versym)
            .node()
            .map_or("no version".into(), |node| {
                format!("version {}", show(node))
            })
    };
    let difference = if symbol.name != import.name {
        let (theirs, ours) = match (name::demangle(symbol.name), name::demangle(import.name)) {
            (Some(theirs), Some(ours)) if theirs != ours => {
                difference(theirs.as_bytes(), ours.as_bytes())
            }
            _ => difference(symbol.name, import.name),
        };
        format!("it has `{theirs}` where the import has `{ours}`")
    } else if run.process.scope(id, When::AtLoad).contains(&other) {
        format!(
            "it has {} where the import wants {}",
            version(other, &symbol),
            version(id, import)
        )
    } else {
        "it is the same, but that file is not in the importer's scope".into()
    };
    Some((
        other,
        format!(
            "the nearest definition is {} in {}: {difference}",
            abridged(&readable(symbol.name).0),
            run.name(other)
        ),
    ))
}

/// The parts of two names that differ, widened to whole words.
fn difference(a: &[u8], b: &[u8]) -> (Text, Text) {
    const CONTEXT: usize = 24;
    let (start, end) = common_ends(a, b);
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    // Step back over one word even from a boundary, so that an insertion is shown with its neighbour.
    let boundary = a[..start]
        .iter()
        .rev()
        .take(CONTEXT)
        .take_while(|byte| !in_word(byte))
        .count();
    let start = start
        - boundary
        - a[..start - boundary]
            .iter()
            .rev()
            .take(CONTEXT)
            .take_while(in_word)
            .count();
    let end = end
        - a[a.len() - end..]
            .iter()
            .take(CONTEXT)
            .take_while(in_word)
            .count()
            .max(end.min(1));
    (
        abridged(&a[start..a.len() - end]),
        abridged(&b[start..b.len() - end]),
    )
}

fn abridged(text: &[u8]) -> Text {
    const MOST: usize = 160;
    Text(if text.len() > MOST {
        [&text[..MOST], b"..."].concat()
    } else {
        text.to_vec()
    })
}
