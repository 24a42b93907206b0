//! An edit that is run again on its own output changes nothing, and succeeds.
//!
//! Most of that comes by itself: a hidden name is gone, and a search path is as it was asked to be.
//! But a tagged name would be tagged again, a private copy would get a private copy, and "nothing is
//! selected" would fail the retry of a pipeline. So each file that changes records a word for the
//! edit. The word stands for what is selected, not for how that was spelled: `--prefix llvm::` and
//! `--origin llvm` give the same bytes.
//!
//! Edits that are each harmless twice may not be so together: the suffixes `a` and `b` would make
//! libx-a-b-a-b.so. Such a request has a word for the whole of it. For each aspect that it edits, a file
//! also records a word for the request and the state that it left. Those edits pass over the file until
//! something else changes that state.

use foldhash::HashMap;
use sha2::{Digest, Sha256};
use twox_hash::XxHash3_128;

use super::model::{Aspect, Mark, Plan};
use super::request::{Edit, NeededChange, PathChange, Request, SonameChange};
use crate::edit::Edits;
use crate::elf::{Image, VERSYM_HIDDEN, with_word};
use crate::error::Result;
use crate::name::Filter;
use crate::origin::Catalogue;
use crate::select::{Select, Selector};
use crate::text::bytes_of;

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

/// The word for a whole request, if a second run needs one. `filter` is that of the inputs.
pub fn word_of_request(
    request: &Request,
    filter: &Filter,
    catalogue: &Catalogue,
) -> Result<Option<String>> {
    let has_steps = request.steps().count() > 1;
    let needs_word = |edit: &Edit| match edit {
        // That nobody needs the library any more would be a warning.
        Edit::Needed(change) => is_chain(change) || request.risks.strict && change.names_an_entry(),
        // Under its new name, the file is no longer included.
        Edit::Soname { .. } => filter.has_include(),
        Edit::Hide(options) | Edit::Rename(options) => {
            options.soname_suffix.is_some() && filter.has_include()
        }
        _ => false,
    };
    if !has_steps && !request.edits.iter().any(needs_word) {
        return Ok(None);
    }
    let mut terms = Vec::from_iter(request.fuses().then(|| b"fuse".to_vec()));
    for edit in &request.edits {
        if has_steps || !matches!(edit, Edit::Step(_)) {
            terms.push(terms_of(edit, catalogue)?.join(&1));
        }
    }
    Ok(Some(spell(&terms)))
}

fn terms_of(edit: &Edit, catalogue: &Catalogue) -> Result<Vec<Vec<u8>>> {
    let line = |words: &[&[u8]]| Vec::from_iter(words.iter().map(|word| word.to_vec()));
    let selected = |select: &Select| -> Result<Vec<u8>> {
        // What `--against` has selected no longer crosses in the second run.
        let mut terms = Vec::from_iter(select.against.iter().map(|path| bytes_of(path).to_vec()));
        if terms.is_empty() {
            terms = Selector::new(select, catalogue)?.terms();
        }
        terms.extend(select.keep.iter().chain(&select.keep_lists).cloned());
        Ok(terms.join(&2))
    };
    Ok(match edit {
        Edit::Step(step) => terms_of_filter(&step.filter),
        Edit::Hide(options) | Edit::Rename(options) => {
            let words = [&options.tag, &options.node, &options.soname_suffix];
            let [tag, node, suffix] = words.map(|word| word.as_deref().unwrap_or("").as_bytes());
            let verb: &[u8] = if matches!(edit, Edit::Hide(_)) {
                b"hide"
            } else {
                b"rename"
            };
            line(&[
                verb,
                &selected(&options.select)?,
                tag,
                node,
                suffix,
                &options.only.join(&2),
            ])
        }
        Edit::AddVersion { node, select } => line(&[b"node", node.as_bytes(), &selected(select)?]),
        Edit::Script(script) => line(&[b"script", &script.source]),
        Edit::Soname { change, only } => match change {
            SonameChange::Suffix(suffix) => line(&[b"suffix", suffix.as_bytes(), &only.join(&2)]),
            SonameChange::Name(name) => line(&[b"name", name, &only.join(&2)]),
        },
        Edit::SearchPath { change, kind } => {
            let kind = &[kind.map_or(b'-', |kind| b'0' + kind as u8)];
            match change {
                PathChange::Set(list) => line(&[b"set-path", kind, list]),
                PathChange::Add(list) => line(&[b"add-path", kind, list]),
                PathChange::Remove(glob) => line(&[b"remove-path", kind, glob]),
                PathChange::Clear => line(&[b"clear-path"]),
                PathChange::Keep => line(&[b"keep-path", kind]),
            }
        }
        Edit::Needed(NeededChange::Append(name)) => line(&[b"append", name]),
        Edit::Needed(NeededChange::Prepend(name)) => line(&[b"prepend", name]),
        Edit::Needed(NeededChange::Remove(name)) => line(&[b"remove", name]),
        Edit::Needed(NeededChange::Replace(pairs)) => names_of(pairs),
        // These never pass over a file for its record.
        Edit::Attributes(_) | Edit::Stub(_) => Vec::new(),
    })
}

fn terms_of_filter(filter: &Filter) -> Vec<Vec<u8>> {
    let include = filter
        .include
        .iter()
        .map(|glob| [b"+", &glob.pattern()[..]].concat());
    let exclude = filter
        .exclude
        .iter()
        .map(|glob| [b"-", &glob.pattern()[..]].concat());
    include.chain(exclude).collect()
}

fn names_of(pairs: &[(Vec<u8>, Vec<u8>)]) -> Vec<Vec<u8>> {
    pairs
        .iter()
        .flat_map(|(old, new)| [old, new])
        .cloned()
        .collect()
}

/// `--replace a=b --replace b=a` would swap them back.
fn is_chain(change: &NeededChange) -> bool {
    let NeededChange::Replace(pairs) = change else {
        return false;
    };
    pairs
        .iter()
        .any(|(_, new)| pairs.iter().any(|(old, _)| old == new))
}

/// For a file that a step leaves out. Once another step has renamed libx.so, `exclude` no longer names it.
pub(super) fn word_of_omission(request: &Request, filter: &Filter) -> Option<String> {
    let mut terms = terms_of_filter(filter);
    terms.push(request.word.clone()?.into_bytes());
    Some(spell(&terms))
}

/// Whether an aspect of a file is as the request has left it.
pub(super) fn is_done(request: &Request, aspect: Aspect, image: &Image) -> bool {
    let word = request.word.as_ref().filter(|_| request.has_made(image));
    word.is_some_and(|word| {
        image.has_had_edit(word_of_state(word, aspect, image, &Edits::none(image)).as_bytes())
    })
}

fn word_of_state(request: &str, aspect: Aspect, image: &Image, edits: &Edits) -> String {
    let linkage = &edits.linkage;
    let mut terms = vec![request.into(), vec![b'0' + aspect as u8]];
    match aspect {
        Aspect::Soname => terms.extend(linkage.soname.clone()),
        Aspect::Needed => terms.extend_from_slice(&linkage.needed),
        Aspect::SearchPath => terms
            .extend([&linkage.rpath, &linkage.runpath].map(|it| it.clone().unwrap_or_default())),
        Aspect::Versions => {
            let nodes: HashMap<u16, &[u8]> = linkage
                .nodes()
                .map(|node| (node.index, &node.name[..]))
                .collect();
            // A sum, since the output has its symbols in another order.
            let mut sum = 0u128;
            for symbol in image.exports() {
                if let Some(node) = nodes.get(&(edits.versym(&symbol) & !VERSYM_HIDDEN)) {
                    for name in edits.names(&symbol) {
                        sum = sum.wrapping_add(XxHash3_128::oneshot(&[&name[..], node].join(&0)));
                    }
                }
            }
            terms.push(sum.to_le_bytes().into());
        }
    }
    spell(&terms)
}

/// Has the files that change record the whole request. It comes last, since a correction changes a state too.
pub fn record_request(request: &Request, plan: &mut Plan) {
    let Some(whole) = &request.word else { return };
    for file in plan.files.iter_mut().filter(|file| !file.is_unchanged()) {
        let image = &file.member.image;
        let mut words = vec![whole.clone()];
        for (at, mark) in file.marks.iter().enumerate() {
            match mark {
                _ if file.marks[..at].contains(mark) => {}
                Mark::Done(aspect) => words.push(word_of_state(whole, *aspect, image, &file.edits)),
                Mark::LeftOut(word) => words.extend(file.new_name().map(|_| word.clone())),
            }
        }
        for word in words {
            file.edits.new_record = Some(with_word(file.edits.record(image), word.as_bytes()));
        }
    }
}

fn spell(terms: &[Vec<u8>]) -> String {
    letters(&Sha256::digest(terms.join(&0))[..WORD_LETTERS])
}

pub(super) fn letters(digest: &[u8]) -> String {
    let letter = |byte: &u8| char::from(b'a' + byte % 26);
    digest.iter().map(letter).collect()
}
