//! `apply-script`: what a relink with the version script would have exported.

use super::draft::Draft;
use super::versions;
use crate::edit::Fate;
use crate::elf::{Image, Key, SymbolId};
use crate::error::Result;
use crate::name::readable;
use crate::script::{Fit, Script, Verdict};
use crate::text::{count, list, show};

pub(super) fn apply(draft: &mut Draft, script: &Script) -> Result<()> {
    let libraries: Vec<usize> = (0..draft.files.len())
        .filter(|&file| !draft.image(file).is_program())
        .collect();
    let verdicts: Vec<_> = libraries
        .iter()
        .map(|&file| script.verdicts(draft.image(file)))
        .collect();
    // A script is written for one library. Its `local: *` must not empty the users that came along.
    let is_named = |verdicts: &Vec<(SymbolId, Verdict)>| {
        verdicts.iter().any(|(_, verdict)| verdict.fit != Fit::Star)
    };
    let names_any = verdicts.iter().any(is_named);
    if verdicts.iter().all(Vec::is_empty) {
        return draft.nothing_selected(
            "the script matches no export".into(),
            "compare it with `elfisolate inspect --list`".into(),
        );
    }
    for (&file, verdicts) in libraries.iter().zip(&verdicts) {
        if is_named(verdicts)
            || !names_any && !draft.catalogue.is_runtime_library(draft.image(file))
        {
            apply_to(draft, file, script, verdicts)?;
        } else if draft.files[file].member.setting == super::Setting::Loose {
            draft.notes.push(format!(
                "{}: the script names none of its exports, so they stay as they are",
                draft.label(file)
            ));
        }
    }
    let absent = script.absent_cxx_names(
        draft
            .images()
            .flat_map(Image::exports)
            .map(|symbol| symbol.name),
    );
    if let Some(&first) = absent.first() {
        let (number, first) = (count(absent.len(), "C++ name"), show(first));
        let next = "if ld spells an export so, list its mangled name instead";
        draft.warnings.push(format!(
            "the script has {number} that no export has, such as `{first}`; {next}"
        ));
    }
    refuse_hidden_imports(draft)?;
    versions::carry(
        draft,
        &script
            .nodes
            .iter()
            .filter_map(|node| node.name.as_deref())
            .collect::<Vec<_>>(),
    )
}

fn apply_to(
    draft: &mut Draft,
    file: usize,
    script: &Script,
    verdicts: &[(SymbolId, Verdict)],
) -> Result<()> {
    let mut indices = Vec::new();
    for node in &script.nodes {
        let index = node
            .name
            .as_ref()
            .map(|name| versions::define(draft, file, name))
            .transpose()?;
        let definitions = &mut draft.files[file].edits.linkage.definitions;
        if let Some(definition) = definitions
            .iter_mut()
            .find(|definition| Some(definition.index) == index)
        {
            // ld records the parents last to first.
            definition.parents = node.parents.iter().rev().cloned().collect();
        }
        indices.push(index);
    }
    let (image, mut unique) = (draft.files[file].member.image.clone(), 0);
    for &(index, verdict) in verdicts {
        let (symbol, edit) = (
            image.unnamed_symbol(index),
            draft.files[file].edits.symbol_mut(index),
        );
        match verdict.node {
            Some(node) => edit.versym = indices[node].filter(|&versym| versym != symbol.versym),
            None => edit.fate = Fate::Hide,
        }
        unique += usize::from(edit.versym.is_some() && symbol.is_unique());
    }
    if unique > 0 {
        let unique = count(unique, "STB_GNU_UNIQUE symbol");
        draft.warn(
            file,
            format!(
                "as after a relink, {unique} will ignore their nodes; `add-version` makes them WEAK"
            ),
        );
    }
    Ok(())
}

fn refuse_hidden_imports(draft: &mut Draft) -> Result<()> {
    for file in 0..draft.files.len() {
        let hides = |(provider, symbol): (usize, SymbolId)| {
            draft.files[provider].edits.symbol(symbol).fate == Fate::Hide
        };
        let lost = draft.views[file].imports().iter().filter_map(|import| {
            let name = draft.image(file).symbol(import.symbol).name;
            // A plugin's import has no provider until something loads it.
            let definition = |other| {
                Some((
                    other,
                    draft
                        .image(other)
                        .find(&Key::new(name), |s| s.is_defined())?
                        .index,
                ))
            };
            let any_member = || {
                (0..draft.files.len())
                    .find_map(definition)
                    .filter(|_| import.provider.is_none())
            };
            draft
                .provider(file, import)
                .or_else(any_member)
                .filter(|&found| hides(found))
                .map(|found| (found.0, name))
        });
        let lost: Vec<_> = lost.collect();
        if let Some(&(provider, _)) = lost.first() {
            let (number, names) = (
                count(lost.len(), "symbol"),
                list(lost.iter().take(20).map(|(_, name)| readable(name))),
            );
            let cause = format!(
                "imports {number} that the script makes local in {}: {names}",
                draft.label(provider)
            );
            draft.refuse(
                draft.label(file),
                cause,
                "list them under global:, or use `elfisolate hide`".into(),
            )?;
        }
    }
    Ok(())
}
