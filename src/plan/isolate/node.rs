//! `--version-node`, as part of `hide` or `rename`.

use foldhash::HashSet;

use super::{Choices, Verb};
use crate::edit::Fate;
use crate::error::Result;
use crate::plan::draft::Draft;
use crate::plan::versions;
use crate::select::Choice;
use crate::world::{Namesakes, Place};

/// The node takes what is still exported of the selection and, after `hide`, the inputs' API that
/// has no version.
pub(super) fn put_under(
    draft: &mut Draft,
    node: &str,
    namesakes: &Namesakes,
    choices: &Choices,
    verb: Verb,
) -> Result<()> {
    let catalogue = draft.catalogue;
    let mut places = HashSet::default();
    for file in draft.ids() {
        let image = draft.image(file);
        let plan = draft.file(file);
        let takes_api = verb == Verb::Hide
            && !plan.private
            && !plan.member.is_brought_in
            && !catalogue.is_runtime_library(image)
            && plan.edits.touches_symbols();
        for symbol in image.exports() {
            let place = Place::of(file, &symbol);
            let is_api = || match choices.of(place) {
                Choice::Spared => true,
                Choice::Held => false,
                _ => {
                    image.version(symbol.versym).node().is_none()
                        && !catalogue.is_left_alone(symbol.name)
                        && !catalogue.is_plain_runtime(&symbol)
                }
            };
            match plan.edits.symbol(symbol.index).fate {
                Fate::Hide => {}
                Fate::Rename(_) | Fate::RenameWithAlias(_) => _ = places.insert(place),
                Fate::Keep => places.extend((takes_api && is_api()).then_some(place)),
            }
        }
    }
    // An override with no version fits the references of a library that keeps a node of its own.
    // Under our node it would not.
    for list in &namesakes.lists {
        let keeps_its_node = |place: &Place| {
            let image = draft.image(place.file);
            let symbol = image.unnamed_symbol(place.symbol);
            !places.contains(place)
                && !draft.is_import(*place)
                && !symbol.is_compat()
                && image.version(symbol.versym).node().is_some()
                && draft.file(place.file).edits.symbol(place.symbol).fate == Fate::Keep
        };
        if list.iter().any(keeps_its_node) {
            for place in list
                .iter()
                .filter(|&&place| choices.of(place) != Choice::Yes)
            {
                places.remove(place);
            }
        }
    }
    let mut places: Vec<Place> = places.into_iter().collect();
    places.sort_unstable();
    versions::put_under(draft, &places, node.as_bytes(), namesakes)?;
    versions::carry(draft, &[])
}
