//! Version nodes: putting definitions under them, and giving their users the matching needs.

use foldhash::HashSet;
use object::elf::{self, VersionFlags};

use super::draft::Draft;
use super::follow;
use crate::edit::Fate;
use crate::elf::{
    Key, Linkage, NeededVersion, Symbol, SymbolId, VERSYM_GLOBAL, VERSYM_HIDDEN, Version,
    VersionDef, VersionNeed,
};
use crate::error::{Error, Result};
use crate::name::readable;
use crate::select::Select;
use crate::select::{Choice, Selector};
use crate::text::{count, list, show};

pub(super) fn add_version(draft: &mut Draft, node: &str, select: &Select) -> Result<()> {
    let selector = Selector::new(select, draft.catalogue)?;
    draft.notes.extend(selector.notes.iter().cloned());
    let mut any = false;
    for file in 0..draft.files.len() {
        let choices = follow::choose(draft, &selector, file);
        let exports = draft.image(file).exports().map(|symbol| symbol.index);
        let symbols: Vec<SymbolId> = exports
            .filter(|&index| choices[index] == Choice::Yes)
            .collect();
        any |= put_under(draft, file, &symbols, node.as_bytes())?;
    }
    if !any {
        let (cause, next) = selector.explain_nothing(draft.images());
        return draft.nothing_selected(format!("no export can go under {node}: {cause}"), next);
    }
    draft
        .warnings
        .extend(selector.idle_arguments(draft.images()));
    draft.warnings.push(
        "a version node does not stop an unversioned copy (such as an LLVM built without nodes) from capturing these \
         symbols, and musl ignores nodes; `elfisolate hide` is the full cure"
            .into(),
    );
    carry(draft, &[])
}

/// Makes `node` the default version of these exports. Returns whether any of them can have one.
pub(super) fn put_under(
    draft: &mut Draft,
    file: usize,
    symbols: &[SymbolId],
    node: &[u8],
) -> Result<bool> {
    let image = draft.files[file].member.image.clone();
    // A program's definitions come first in every scope, and need no version.
    let symbols = symbols
        .iter()
        .map(|&index| image.unnamed_symbol(index))
        .filter(|s| !s.is_compat() && !image.is_program());
    let mut versym = None;
    for symbol in symbols {
        let index = match versym {
            Some(index) => index,
            None => *versym.insert(define(draft, file, node)?),
        };
        let edit = draft.files[file].edits.symbol_mut(symbol.index);
        edit.versym = Some(index).filter(|&index| index != symbol.versym);
        edit.weaken |= symbol.is_unique();
    }
    Ok(versym.is_some())
}

/// The index of a node of `file`, which is added if it is new.
pub(super) fn define(draft: &mut Draft, file: usize, node: &[u8]) -> Result<u16> {
    if let Some(known) = draft.files[file]
        .edits
        .linkage
        .nodes()
        .find(|definition| definition.name == node)
    {
        return Ok(known.index);
    }
    let (index, file_name) = (free_index(draft, file)?, draft.image(file).name().to_vec());
    let linkage = &mut draft.files[file].edits.linkage;
    if !linkage.definitions.iter().any(VersionDef::is_base) {
        let name = linkage.soname.clone().unwrap_or(file_name);
        linkage.definitions.insert(
            0,
            VersionDef {
                index: 1,
                flags: elf::VER_FLG_BASE,
                name,
                parents: Vec::new(),
            },
        );
    }
    linkage.definitions.push(VersionDef {
        index,
        flags: VersionFlags(0),
        name: node.to_vec(),
        parents: Vec::new(),
    });
    Ok(index)
}

fn free_index(draft: &Draft, file: usize) -> Result<u16> {
    let highest = |linkage: &Linkage| {
        let needed = linkage
            .needs
            .iter()
            .flat_map(|need| &need.versions)
            .map(|version| version.index);
        needed
            .chain(
                linkage
                    .definitions
                    .iter()
                    .map(|definition| definition.index),
            )
            .map(|i| i & !VERSYM_HIDDEN)
            .max()
    };
    let index = highest(&draft.files[file].edits.linkage)
        .max(highest(&draft.image(file).linkage))
        .unwrap_or(1)
        .max(1)
        + 1;
    let full = || {
        Error::input(
            draft.label(file),
            "would have more than ELF's 32,767 versions",
            "use fewer nodes",
        )
    };
    if index < VERSYM_HIDDEN {
        Ok(index)
    } else {
        Err(full())
    }
}

/// Gives each import the need that matches its provider's new node, then drops the nodes that were emptied.
/// Those in `wanted` stay regardless.
pub(super) fn carry(draft: &mut Draft, wanted: &[&[u8]]) -> Result<()> {
    (0..draft.files.len()).for_each(|file| keep_out_of_taken_nodes(draft, file));
    (0..draft.files.len()).for_each(|file| keep_overrides(draft, file));
    for file in 0..draft.files.len() {
        let image = draft.files[file].member.image.clone();
        for import in draft.views[file].imports().to_vec() {
            let Some((provider, symbol)) = draft.provider(file, &import) else {
                continue;
            };
            let edits = &draft.files[provider].edits;
            let Some(versym) = edits.symbol(symbol).versym else {
                continue;
            };
            let node = edits
                .linkage
                .nodes()
                .find(|node| node.index == versym)
                .map(|node| node.name.clone());
            // A need can name only a direct dependency. With none, the import takes the default version.
            let dependencies =
                &draft.views[file].process.objects[draft.views[file].id].dependencies;
            let direct = dependencies
                .iter()
                .find(|d| d.object == import.provider.map(|found| found.object));
            let index = match (direct.map(|dependency| dependency.name.clone()), node) {
                (Some(library), Some(node)) => need(draft, file, library, node)?,
                _ => VERSYM_GLOBAL,
            };
            let old = image.unnamed_symbol(import.symbol).versym;
            draft.files[file].edits.symbol_mut(import.symbol).versym =
                Some(index).filter(|&index| index != old);
        }
    }
    (0..draft.files.len()).for_each(|file| drop_emptied_nodes(draft, file, wanted));
    Ok(())
}

/// A node has one definition of a name, and its users would go on getting an older one that is there.
fn keep_out_of_taken_nodes(draft: &mut Draft, file: usize) {
    let (image, edits) = (
        draft.files[file].member.image.clone(),
        &draft.files[file].edits,
    );
    let compats = image
        .symbol_ids()
        .filter(|&index| image.unnamed_symbol(index).is_compat());
    let newcomer = |older: Symbol| {
        let node = Some(older.versym & !VERSYM_HIDDEN);
        image.find(&Key::new(older.name), |symbol| {
            symbol.is_defined() && edits.symbol(symbol.index).versym == node
        })
    };
    let older = compats
        .filter(|&index| edits.symbol(index).fate != Fate::Hide)
        .map(|index| image.symbol(index));
    let blocked: Vec<Symbol> = older.filter_map(newcomer).collect();
    blocked
        .iter()
        .for_each(|symbol| draft.files[file].edits.symbol_mut(symbol.index).versym = None);
    if !blocked.is_empty() {
        let some = list(blocked.iter().take(3).map(|symbol| readable(symbol.name)));
        let number = count(blocked.len(), "symbol");
        draft.warn(
            file,
            format!(
                "{number} will not move, since the node holds an older version already: {some}"
            ),
        );
    }
}

/// A program's definition under a node of its own overrides an unversioned one. Once that has a node too, only a
/// definition with none does.
fn keep_overrides(draft: &mut Draft, file: usize) {
    let image = draft.files[file].member.image.clone();
    if !image.is_program() || image.linkage.definitions.is_empty() {
        return;
    }
    let libraries: Vec<usize> = draft.views[file]
        .scope
        .iter()
        .filter_map(|&id| draft.file_at(file, id))
        .filter(|&other| other != file)
        .collect();
    for symbol in image
        .exports()
        .filter(|symbol| matches!(image.version(symbol.versym), Version::Defined(_)))
    {
        let gains_node = |&library: &usize| {
            let (other, edits) = (draft.image(library), &draft.files[library].edits);
            let gains = |theirs: &Symbol| {
                theirs.is_defined()
                    && other.version(theirs.versym).node().is_none()
                    && edits.symbol(theirs.index).versym.is_some()
            };
            other.find(&Key::new(symbol.name), gains).is_some()
        };
        if libraries.iter().any(gains_node) {
            draft.files[file].edits.symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
        }
    }
}

fn need(draft: &mut Draft, file: usize, library: Vec<u8>, node: Vec<u8>) -> Result<u16> {
    let needs = &draft.files[file].edits.linkage.needs;
    let position = needs.iter().position(|need| need.file == library);
    if let Some(known) = position.and_then(|at| {
        needs[at]
            .versions
            .iter()
            .find(|version| version.name == node)
    }) {
        return Ok(known.index & !VERSYM_HIDDEN);
    }
    let version = NeededVersion {
        index: free_index(draft, file)?,
        flags: VersionFlags(0),
        name: node,
    };
    let (index, needs) = (version.index, &mut draft.files[file].edits.linkage.needs);
    match position {
        Some(at) => needs[at].versions.push(version),
        None => needs.push(VersionNeed {
            file: library,
            versions: vec![version],
        }),
    }
    Ok(index)
}

/// An emptied node would let an old user start, and then die at its first lazy call. Without it, the user fails
/// at once and says why.
fn drop_emptied_nodes(draft: &mut Draft, file: usize, wanted: &[&[u8]]) {
    let (image, edits) = (
        draft.files[file].member.image.clone(),
        &draft.files[file].edits,
    );
    let (mut left, mut used) = (HashSet::default(), HashSet::default());
    for symbol in image.exports() {
        let edit = edits.symbol(symbol.index);
        left.extend(
            edit.versym
                .filter(|_| !edit.defer)
                .map(|_| symbol.versym & !VERSYM_HIDDEN),
        );
        used.extend((edit.fate != Fate::Hide).then(|| edits.versym(&symbol) & !VERSYM_HIDDEN));
    }
    let old: Vec<_> = image
        .linkage
        .nodes()
        .filter(|node| left.contains(&node.index))
        .map(|node| show(&node.name))
        .collect();
    let is_emptied = |node: &&VersionDef| {
        left.contains(&node.index)
            && !used.contains(&node.index)
            && !wanted.contains(&&node.name[..])
    };
    let dropped: Vec<Vec<u8>> = image
        .linkage
        .nodes()
        .filter(is_emptied)
        .map(|node| node.name.clone())
        .collect();
    if !old.is_empty() {
        let cause = format!(
            "symbols leave {}: users outside the set that need the old node will no longer load",
            list(old)
        );
        draft.warn(file, cause);
    }
    if dropped.is_empty() {
        return;
    }
    let edits = &mut draft.files[file].edits;
    edits
        .linkage
        .definitions
        .retain(|node| node.is_base() || !dropped.contains(&node.name));
    edits
        .linkage
        .definitions
        .iter_mut()
        .for_each(|node| node.parents.retain(|parent| !dropped.contains(parent)));
    for marker in image.symbols().filter(|symbol| {
        image.is_version_marker(symbol) && dropped.iter().any(|n| n == symbol.name)
    }) {
        edits.symbol_mut(marker.index).fate = Fate::Hide;
    }
    for user in 0..draft.files.len() {
        let view = &draft.views[user];
        let is_provider = |need: &&VersionNeed| {
            view.process
                .named(view.id, &need.file)
                .and_then(|id| draft.file_at(user, id))
                == Some(file)
        };
        let libraries: Vec<_> = draft
            .image(user)
            .linkage
            .needs
            .iter()
            .filter(is_provider)
            .map(|need| need.file.clone())
            .collect();
        drop_needs(draft, user, |library, node| {
            libraries.iter().any(|l| l == library) && dropped.iter().any(|n| n == node)
        });
    }
}

/// Removes version needs. Symbols that still have one of them become unversioned.
pub(super) fn drop_needs(draft: &mut Draft, file: usize, goes: impl Fn(&[u8], &[u8]) -> bool) {
    let image = draft.files[file].member.image.clone();
    let edits = &mut draft.files[file].edits;
    let is_gone =
        |version: &Version| matches!(version, Version::Needed { file, node } if goes(file, node));
    let gone: Vec<bool> = edits.linkage.versions().iter().map(is_gone).collect();
    if !gone.contains(&true) {
        return;
    }
    for symbol in image.unnamed_symbols() {
        if gone.get(usize::from(edits.versym(&symbol) & !VERSYM_HIDDEN)) == Some(&true) {
            edits.symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
        }
    }
    for VersionNeed { file, versions } in &mut edits.linkage.needs {
        versions.retain(|version| !goes(file, &version.name));
    }
    edits.linkage.needs.retain(|need| !need.versions.is_empty());
}
