//! An edit that is run again on its own output changes nothing, and succeeds.
//!
//! Most of that comes by itself: a hidden name is gone, and a search path is as it was asked to be.
//! But a tagged name would be tagged again, a private copy would get a private copy, and "nothing is
//! selected" would fail the retry of a pipeline. So each file that changes records a word for the
//! edit. The word stands for what is selected, not for how that was spelled: `--prefix llvm::` and
//! `--origin llvm` give the same bytes.

use sha2::{Digest, Sha256};

use super::request::{Edit, NeededChange, Request, SonameChange};
use crate::error::Result;
use crate::origin::Catalogue;
use crate::select::{Select, Selector};

const WORD_LETTERS: usize = 6;

/// `None` for a request that needs no record, and so need not grow a file for one.
pub(super) fn word(
    request: &Request,
    fuses: bool,
    catalogue: &Catalogue,
) -> Result<Option<String>> {
    let selected = |select: &Select| Selector::new(select, catalogue).map(|it| it.terms());
    let mut terms: Vec<Vec<u8>> = Vec::new();
    for edit in &request.edits {
        match edit {
            Edit::Hide(options) | Edit::Rename(options) => {
                terms.push(match edit {
                    Edit::Rename(_) => "rename".into(),
                    _ if fuses => "fuse".into(),
                    _ => "hide".into(),
                });
                terms.extend(selected(&options.select)?);
                terms.extend([&options.tag, &options.node].map(|word| {
                    let word = word.clone().unwrap_or_default();
                    word.into_bytes()
                }));
            }
            Edit::Script(script) => {
                terms.push("script".into());
                terms.extend(script.nodes.iter().filter_map(|node| node.name.clone()));
            }
            Edit::Soname { change, only } if !only.is_empty() => {
                terms.push(match change {
                    SonameChange::Suffix(suffix) => suffix.clone().into(),
                    SonameChange::Name(name) => name.clone(),
                });
                terms.extend(only.iter().cloned());
            }
            _ => {}
        }
    }
    Ok((!terms.is_empty()).then(|| spell(&terms)))
}

/// `--replace a=b --replace b=a` would swap them back, so its word also stands for the list that it
/// left. Once something else has changed that list, the edit is a new one.
pub(super) fn word_of_replacement(change: &NeededChange, needed: &[Vec<u8>]) -> Option<String> {
    let NeededChange::Replace(pairs) = change else {
        return None;
    };
    let is_chain = |(_, new): &(_, Vec<u8>)| pairs.iter().any(|(old, _)| old == new);
    let names = pairs.iter().flat_map(|(old, new)| [old, new]);
    let terms: Vec<Vec<u8>> = names.chain(needed).cloned().collect();
    pairs.iter().any(is_chain).then(|| spell(&terms))
}

fn spell(terms: &[Vec<u8>]) -> String {
    letters(&Sha256::digest(terms.join(&0))[..WORD_LETTERS])
}

pub(super) fn letters(digest: &[u8]) -> String {
    let letter = |byte: &u8| char::from(b'a' + byte % 26);
    digest.iter().map(letter).collect()
}
