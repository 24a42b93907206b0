//! Tags: the suffixes of renamed symbols and of private libraries.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use sha2::{Digest, Sha256};

use super::classes::Side;
use super::fates::Sides;
use super::{Choices, Verb};
use crate::edit::{Fate, Tags};
use crate::elf::Table;
use crate::origin::{has_vague_linkage, is_tagged};
use crate::plan::distributions::Owner;
use crate::plan::draft::Draft;
use crate::plan::{FilePlan, Isolation, repeats};
use crate::select::Choice;
use crate::world::Place;

const LETTERS: usize = 8;

/// No name gets a second tag from one edit: not when it is run again, and not from `rename --tag
/// rocm` on a folder whose libLLVM has that tag already.
pub(super) fn pass_over_tagged(
    draft: &Draft,
    options: &Isolation,
    verb: Verb,
    choices: &mut Choices,
) {
    let own = options.tag.as_ref().filter(|_| verb == Verb::Rename);
    let suffix = own.map(|tag| format!(".{tag}").into_bytes());
    for file in draft.ids() {
        let is_output = draft.is_output(file);
        if !is_output && suffix.is_none() {
            continue;
        }
        let mut tagged: Vec<Place> = choices.with(file, Choice::Yes).collect();
        tagged.retain(|&place| {
            let name = draft.symbol(place).name;
            is_output && is_tagged(name) || suffix.as_ref().is_some_and(|own| name.ends_with(own))
        });
        for place in tagged {
            choices.set(place, Choice::No);
        }
    }
}

/// Spells each side's tag: its distribution's word, and a number if that is taken. Returns each
/// distribution's word, for the SONAMEs of its private libraries.
pub(super) fn apply(
    draft: &mut Draft,
    options: &Isolation,
    sides: &Sides,
) -> BTreeMap<Owner, String> {
    let mut files: BTreeMap<Owner, Vec<&FilePlan>> = BTreeMap::new();
    files.extend(sides.all.iter().map(|side| (side.owner, Vec::new())));
    for file in draft
        .plan
        .files
        .iter()
        .filter(|file| file.private || file.edits.renames())
    {
        files
            .entry(file.member.distribution)
            .or_default()
            .push(file);
    }
    let word = |files: &[&FilePlan]| options.tag.clone().unwrap_or_else(|| default_tag(files));
    let words: BTreeMap<Owner, String> = files
        .iter()
        .map(|(&owner, files)| (owner, word(files)))
        .collect();

    let mut in_order: Vec<Side> = sides.all.iter().copied().collect();
    in_order.sort_unstable();
    let mut uses: HashMap<&str, usize> = HashMap::default();
    let mut spellings = HashMap::default();
    let mut all = IndexSet::<String>::from_iter(draft.plan.tags.iter().cloned());
    for side in in_order {
        let word = &words[&side.owner];
        let earlier = uses.entry(word).or_default();
        let spelling = if *earlier == 0 {
            word.clone()
        } else {
            format!("{word}.{earlier}")
        };
        *earlier += 1;
        all.insert(spelling.clone());
        spellings.insert(side, spelling);
    }
    all.extend(words.values().cloned());

    let new = sides.all.iter().map(|side| &spellings[side]);
    let tags: Arc<Tags> = Arc::new(sides.earlier.iter().chain(new).cloned().collect());
    for file in &mut draft.plan.files {
        file.edits.tags = Arc::clone(&tags);
    }
    draft.plan.tags = all.into_iter().collect();
    words
}

/// A hash of who shares which names. Two packagers who isolate one libLLVM keep different names of
/// it, so their copies must not answer to one SONAME. It is made of letters, which every demangler
/// takes as a suffix.
fn default_tag(files: &[&FilePlan]) -> String {
    let mut identities: Vec<_> = files.iter().map(|file| identity(file)).collect();
    identities.sort_unstable();
    let digest = identities
        .iter()
        .fold(Sha256::new(), Digest::chain_update)
        .finalize();
    repeats::letters(&digest[..LETTERS])
}

/// Which build a file is, and which names it keeps.
fn identity(file: &FilePlan) -> [u8; 32] {
    let image = &file.member.image;
    let mut hash = Sha256::new();
    hash.update((image.bytes().len() as u64).to_le_bytes());
    match image.build_id() {
        Some(id) => hash.update(id),
        // Reading a whole file is slow, and only a provider's code decides what the tagged names mean.
        None if is_provider(file) => hash.update(image.file.checksum().to_le_bytes()),
        None => {
            hash.update(image.table_bytes(Table::Symbols));
            hash.update(image.table_bytes(Table::Strings));
        }
    }
    let mut staying = Vec::from_iter(image.symbol_ids());
    staying.retain(|&index| file.edits.symbol(index).fate != Fate::Hide);
    for symbol in image.symbols_at(&staying) {
        let fate = file.edits.symbol(symbol.index).fate;
        hash.update([0, u8::from(fate.keeps_name()) + u8::from(fate.has_alias())]);
        hash.update(symbol.name);
    }
    hash.finalize().into()
}

fn is_provider(file: &FilePlan) -> bool {
    let image = &file.member.image;
    let renamed = image
        .symbol_ids()
        .filter(|&index| file.edits.symbol(index).fate.tag().is_some());
    let mut symbols = renamed.map(|index| image.symbol(index));
    file.private || symbols.any(|symbol| symbol.is_defined() && !has_vague_linkage(&symbol))
}
