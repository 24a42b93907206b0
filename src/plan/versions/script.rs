//! `apply-script`: what a relink with the version script would have exported.

use foldhash::HashSet;
use oxc_index::index_vec;

use super::{carry, tables};
use crate::edit::{Fate, FileId};
use crate::elf::{Image, SymbolId};
use crate::error::Result;
use crate::plan::draft::Draft;
use crate::plan::model::Aspect;
use crate::plan::remarks::{Note, Problem, Warning};
use crate::plan::{kept, twins};
use crate::remark::Remark;
use crate::script::{Fit, Script, Verdict};
use crate::text::show;
use crate::world::{Place, Setting};

pub(in crate::plan) fn apply(draft: &mut Draft, script: &Script) -> Result<()> {
    twins::find(draft);
    let mut libraries = draft.targets();
    libraries.retain(|&file| !draft.image(file).is_program());
    let count = libraries.len();
    let libraries = draft.take_up(libraries, Aspect::Versions);
    let verdicts: Vec<_> = libraries
        .iter()
        .map(|&file| script.verdicts(draft.image(file)))
        .collect();
    if verdicts.iter().all(Vec::is_empty) {
        return draft.nothing_selected(Problem::NoExportForScript);
    }
    // A script is written for one library. Its `local: *` must not empty the users that came along.
    let is_applied = libraries.len() < count && script.has_names();
    let names_any = is_applied || verdicts.iter().any(|verdicts| names_an_export(verdicts));
    let mut chosen = Vec::new();
    for (&file, verdicts) in libraries.iter().zip(verdicts) {
        let is_runtime = draft.catalogue.is_runtime_library(draft.image(file));
        if names_an_export(&verdicts) || !names_any && !is_runtime {
            chosen.push((file, verdicts));
        } else if draft.file(file).member.setting == Setting::Loose {
            let note = Remark::about(draft.label(file), Note::ScriptPassesOver);
            draft.plan.notes.push(note);
        }
    }
    let kept = what_is_needed(draft, &chosen);
    for (file, mut verdicts) in chosen {
        verdicts.retain(|&(symbol, _)| !kept.contains(&Place { file, symbol }));
        apply_to(draft, file, script, &verdicts)?;
    }
    let exports = draft.images().into_iter().flat_map(Image::exports);
    let absent = script.absent_cxx_names(exports.map(|symbol| symbol.name));
    if !absent.is_empty() && !is_applied {
        let warning = Warning::AbsentCxxNames(absent.into_iter().map(show).collect());
        draft.plan.warnings.push(Remark::of(warning));
    }
    let nodes: Vec<&[u8]> = script
        .nodes
        .iter()
        .filter_map(|node| node.name.as_deref())
        .collect();
    carry(draft, &nodes)
}

/// What only a `local:` wildcard would hide stays, if it may be looked up or a file outside the set
/// shares it.
fn what_is_needed(
    draft: &mut Draft,
    chosen: &[(FileId, Vec<(SymbolId, Verdict)>)],
) -> HashSet<Place> {
    let mut at_stake = index_vec![Vec::new(); draft.plan.files.len()];
    let mut unnamed = Vec::new();
    for &(file, ref verdicts) in chosen {
        for &(symbol, verdict) in verdicts {
            let place = Place { file, symbol };
            if verdict.fit == Fit::Exact {
                draft.plan.spell_out(draft.symbol(place).name);
            } else {
                unnamed.push(place);
                at_stake[file].extend(verdict.node.is_none().then_some(symbol));
            }
        }
    }
    let mut needed = HashSet::from_iter(kept::looked_up(draft, at_stake));
    needed.extend(kept::shared(draft, unnamed.into_iter()));
    needed
}

fn names_an_export(verdicts: &[(SymbolId, Verdict)]) -> bool {
    verdicts.iter().any(|(_, verdict)| verdict.fit != Fit::Star)
}

fn apply_to(
    draft: &mut Draft,
    file: FileId,
    script: &Script,
    verdicts: &[(SymbolId, Verdict)],
) -> Result<()> {
    let mut indices = Vec::new();
    for node in &script.nodes {
        let index = node
            .name
            .as_ref()
            .map(|name| tables::define(draft, file, name))
            .transpose()?;
        let definitions = &mut draft.edits(file).linkage.definitions;
        if let Some(definition) = definitions
            .iter_mut()
            .find(|definition| Some(definition.index) == index)
        {
            // ld records the parents last to first.
            definition.parents = node.parents.iter().rev().cloned().collect();
        }
        indices.push(index);
    }
    let image = draft.image(file);
    let mut unique = 0;
    for &(index, verdict) in verdicts {
        let symbol = image.unnamed_symbol(index);
        let edit = draft.edits(file).symbol_mut(index);
        match verdict.node.map(|node| indices[node]) {
            Some(Some(versym)) => edit.versym = (versym != symbol.versym).then_some(versym),
            // The anonymous node leaves the version, be it from an earlier edit of a recipe.
            Some(None) => {}
            None => edit.fate = Fate::Hide,
        }
        unique += usize::from(edit.versym.is_some() && symbol.is_unique());
    }
    if unique > 0 {
        draft.warn(file, Warning::ScriptLeavesUnique(unique));
    }
    Ok(())
}
