//! Version nodes: putting definitions under them, and giving their users the matching needs.

mod script;
mod tables;
mod users;

pub(super) use script::apply as apply_script;
pub(super) use tables::mark_relr;
pub(super) use users::carry;

use foldhash::{HashMap, HashSet};

use super::draft::Draft;
use super::isolate::Choices;
use super::model::Aspect;
use super::remarks::{Problem, Warning};
use super::{kept, twins};
use crate::edit::{Fate, FileId};
use crate::error::Result;
use crate::name::readable;
use crate::remark::Remark;
use crate::select::{Choice, Select, Selector};
use crate::world::{Namesakes, Place};

pub(super) fn add_version(draft: &mut Draft, node: &str, select: &Select) -> Result<()> {
    let selector = Selector::new(select, draft.catalogue)?;
    draft.plan.notes.extend(selector.notes.iter().cloned());
    twins::find(draft);
    let choices = Choices::new(draft, &selector);
    let targets = draft.take_up(draft.targets(), Aspect::Versions).into_iter();
    let mut places: Vec<Place> = targets
        .flat_map(|file| choices.with(file, Choice::Yes))
        .collect();
    places.retain(|&place| !draft.is_import(place));
    let images = draft.images();
    if !put_under(draft, &places, node.as_bytes(), &Namesakes::of(&images))? {
        let why = selector.explain_nothing(&images.raw);
        return draft.nothing_selected(Problem::NoExportForNode {
            node: node.to_owned(),
            why,
        });
    }
    if !draft.is_repeated() {
        draft
            .plan
            .warnings
            .extend(selector.idle_arguments(&images.raw));
    }
    draft.plan.warnings.push(Remark::of(Warning::NodeIsNoCure));
    carry(draft, &[])
}

/// Makes `node` the default version of these exports. Returns whether any of them can have one.
///
/// The loader unites UNIQUE symbols by name alone, so one must become WEAK for its node to count.
/// But as WEAK it would be two variables in two members that are opened with RTLD_LOCAL.
pub(super) fn put_under(
    draft: &mut Draft,
    places: &[Place],
    node: &[u8],
    namesakes: &Namesakes,
) -> Result<bool> {
    let shared = shared_unique(draft, namesakes);
    let mut unnamed = places.to_vec();
    unnamed.retain(|&place| !draft.plan.is_spelled_out(draft.symbol(place).name));
    let held: HashSet<Place> = HashSet::from_iter(kept::shared(draft, unnamed.into_iter()));
    let mut indices: HashMap<FileId, u16> = HashMap::default();
    let mut warned = HashSet::default();
    for &place in places.iter().filter(|place| !held.contains(place)) {
        let image = draft.image(place.file);
        let symbol = image.unnamed_symbol(place.symbol);
        // A program's definitions come first in every scope, and need no version.
        if symbol.is_compat() || image.is_program() {
            continue;
        }
        let index = match indices.get(&place.file) {
            Some(&index) => index,
            None => tables::define(draft, place.file, node)?,
        };
        indices.insert(place.file, index);
        let edit = draft.edits(place.file).symbol_mut(place.symbol);
        edit.versym = (index != symbol.versym).then_some(index);
        if !symbol.is_unique() || edit.fate != Fate::Keep {
            continue;
        }
        edit.weaken = !shared.contains(&place);
        if !edit.weaken && warned.insert(place.file) {
            draft.warn(
                place.file,
                Warning::StaysUnique(readable(draft.symbol(place).name)),
            );
        }
    }
    Ok(!indices.is_empty() || !held.is_empty())
}

/// The UNIQUE symbols that another member has too, as UNIQUE.
fn shared_unique(draft: &Draft, namesakes: &Namesakes) -> HashSet<Place> {
    let mut shared = HashSet::default();
    for places in &namesakes.lists {
        let is_unique = |place: &&Place| {
            draft
                .image(place.file)
                .unnamed_symbol(place.symbol)
                .is_unique()
        };
        let unique = places.iter().filter(is_unique);
        let mut libraries = unique.clone().map(|place| draft.plan.library(place.file));
        if let Some(first) = libraries.next()
            && libraries.any(|library| library != first)
        {
            shared.extend(unique);
        }
    }
    shared
}
