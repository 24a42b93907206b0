//! Once definitions have new nodes: their users' needs, and the nodes that are left empty.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::tables;
use crate::edit::{Fate, FileId};
use crate::elf::{Key, Symbol, VERSYM_GLOBAL, VERSYM_HIDDEN, Version};
use crate::error::Result;
use crate::name::readable;
use crate::plan::draft::{Draft, Provider};
use crate::plan::kept;
use crate::plan::remarks::{Note, Warning};
use crate::remark::Remark;
use crate::text::show;
use crate::world::Place;

/// Gives each import the need that matches its provider's new node, then drops the nodes that were
/// emptied. Those in `wanted` stay regardless.
pub(in crate::plan) fn carry(draft: &mut Draft, wanted: &[&[u8]]) -> Result<()> {
    keep_looked_up_versions(draft);
    for file in draft.ids() {
        keep_out_of_taken_nodes(draft, file);
    }
    let moved = moved_names(draft);
    for file in draft.ids() {
        keep_overrides(draft, file, &moved);
        let mut imports: Vec<Place> = draft.imports(file).collect();
        imports.retain(|&import| moved.contains_key(draft.symbol(import).name));
        for import in imports {
            follow_provider(draft, import)?;
        }
    }
    let mut dropped = HashMap::default();
    for file in draft.ids() {
        dropped.insert(file, drop_emptied_nodes(draft, file, wanted));
    }
    for user in draft.ids() {
        for dependency in draft.dependencies(user) {
            if let Some(provider) = dependency
                .object
                .and_then(|object| draft.file_at(user, object))
                && !dropped[&provider].is_empty()
            {
                let nodes = &dropped[&provider];
                let image = draft.image(user);
                draft.edits(user).drop_needs(image, |library, node| {
                    library == dependency.name && nodes.contains(&node)
                });
            }
        }
    }
    Ok(())
}

/// For each name that this edit gives another node in some file, whether it had none there. A user that an
/// earlier edit of a recipe left out does not follow that one now.
fn moved_names<'a>(draft: &mut Draft<'a>) -> HashMap<&'a [u8], bool> {
    let mut moved = HashMap::default();
    let earlier = std::mem::take(&mut draft.carried_versions);
    for file in draft.ids() {
        let image = draft.image(file);
        for symbol in image.symbol_ids() {
            let place = Place { file, symbol };
            let versym = draft.file(file).edits.symbol(symbol).versym;
            draft
                .carried_versions
                .extend(versym.map(|versym| (place, versym)));
            if versym == earlier.get(&place).copied() || draft.is_import(place) {
                continue;
            }
            let symbol = image.symbol(symbol);
            *moved.entry(symbol.name).or_default() |= image.version(symbol.versym).node().is_none();
        }
    }
    moved
}

/// An earlier edit of a recipe has moved it to a node, and this one may move it back.
fn has_followed(draft: &Draft, import: Place) -> bool {
    draft
        .file(import.file)
        .edits
        .symbol(import.symbol)
        .versym
        .is_some()
}

fn follow_provider(draft: &mut Draft, import: Place) -> Result<()> {
    let Provider::Member(definition) = draft.provider(import) else {
        return Ok(());
    };
    let edits = &draft.file(definition.file).edits;
    if edits.symbol(definition.symbol).versym.is_none() && !has_followed(draft, import) {
        return Ok(());
    }
    let versym = edits.versym(&draft.symbol(definition));
    let node = edits.linkage.nodes().find(|node| node.index == versym);
    let node = node.map(|node| node.name.clone());
    // A need can name only a direct dependency. With none, the import takes the default version.
    let mut dependencies = draft.dependencies(import.file).iter();
    let direct = dependencies.find(|dependency| {
        dependency
            .object
            .and_then(|object| draft.file_at(import.file, object))
            == Some(definition.file)
    });
    let index = match (direct, node) {
        (Some(dependency), Some(node)) => {
            tables::need(draft, import.file, &dependency.name, &node)?
        }
        _ => VERSYM_GLOBAL,
    };
    let old = draft.symbol(import).versym;
    draft.edits(import.file).symbol_mut(import.symbol).versym = (index != old).then_some(index);
    Ok(())
}

/// `dlvsym(handle, "f", "V1")` finds `f` only in V1.
fn keep_looked_up_versions(draft: &mut Draft) {
    let leaving = draft.ids().map(|file| {
        let (image, edits) = (draft.image(file), &draft.file(file).edits);
        let leaves = |symbol: &Symbol| {
            let edit = edits.symbol(symbol.index);
            edit.versym.is_some_and(|new| new != symbol.versym)
                && edit.fate != Fate::Hide
                && matches!(image.version(symbol.versym), Version::Defined(_))
        };
        let symbols = image.unnamed_symbols().filter(leaves);
        symbols.map(|symbol| symbol.index).collect()
    });
    let (world, stakes) = (draft.world, kept::stakes(draft, leaving.collect()));
    let mut stay: IndexMap<_, Vec<_>> = IndexMap::new();
    for (place, lookup) in world.lookups.of_versions(&stakes, world.seekers()) {
        draft.edits(place.file).symbol_mut(place.symbol).versym = None;
        let names = stay.entry((place.file, lookup.from)).or_default();
        names.push(readable(&lookup.name));
    }
    for ((file, from), names) in stay {
        let from = show(&from);
        let note = Remark::about(draft.label(file), Note::VersionIsLookedUp { from, names });
        draft.plan.notes.push(note);
    }
}

/// A node has one definition of a name. With `f@V1` there, `f@@V2` cannot move to V1: its users would
/// get the older one.
fn keep_out_of_taken_nodes(draft: &mut Draft, file: FileId) {
    let image = draft.image(file);
    let edits = draft.edits(file);
    let mut blocked = Vec::new();
    for older in image.unnamed_symbols().filter(Symbol::is_compat) {
        if edits.symbol(older.index).fate == Fate::Hide {
            continue;
        }
        let node = Some(older.versym & !VERSYM_HIDDEN);
        let key = Key::new(image.symbol(older.index).name);
        let newcomer = image.find(&key, |symbol| {
            symbol.is_defined() && edits.symbol(symbol.index).versym == node
        });
        if let Some(newcomer) = newcomer {
            edits.symbol_mut(newcomer.index).versym = None;
            blocked.push(readable(newcomer.name));
        }
    }
    if !blocked.is_empty() {
        draft.warn(file, Warning::NodeIsTaken(blocked));
    }
}

/// A program's definition under a node of its own overrides one with no version. Once that has a
/// node too, only a definition with none does.
fn keep_overrides(draft: &mut Draft, file: FileId, moved: &HashMap<&[u8], bool>) {
    let image = draft.image(file);
    if !image.is_program() || image.linkage.definitions.is_empty() {
        return;
    }
    for symbol in image.exports() {
        if matches!(image.version(symbol.versym), Version::Defined(_))
            && moved.get(symbol.name) == Some(&true)
        {
            draft.edits(file).symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
        }
    }
}

/// An emptied node would let an old user start, and then die at its first lazy call. Without it, the
/// user fails at once and says why. Returns the names of the nodes that go.
fn drop_emptied_nodes<'a>(draft: &mut Draft<'a>, file: FileId, wanted: &[&[u8]]) -> Vec<&'a [u8]> {
    let image = draft.image(file);
    let edits = draft.edits(file);
    let mut left = HashSet::default();
    let mut used = HashSet::default();
    for symbol in image
        .unnamed_symbols()
        .filter(|symbol| image.is_export(symbol))
    {
        let edit = edits.symbol(symbol.index);
        if edit.versym.is_some() {
            left.insert(symbol.versym & !VERSYM_HIDDEN);
        }
        if edit.fate != Fate::Hide {
            used.insert(edits.versym(&symbol) & !VERSYM_HIDDEN);
        }
    }
    let old: Vec<_> = image
        .linkage
        .nodes()
        // An earlier edit of a recipe may have dropped it, and this one have made another of its name.
        .filter(|node| {
            left.contains(&node.index) && edits.linkage.nodes().any(|it| it.index == node.index)
        })
        .collect();
    if old.is_empty() {
        return Vec::new();
    }
    // An import with no version takes the first node's `g@V2` before any `g@@V3`. So V2 must not become the first.
    let first = edits.linkage.nodes().next().map(|node| node.index);
    let next = edits
        .linkage
        .nodes()
        .find(|node| used.contains(&node.index));
    if next.is_some_and(|next| {
        image
            .unnamed_symbols()
            .any(|it| it.versym == next.index | VERSYM_HIDDEN)
    }) {
        used.extend(first);
    }
    let emptied = old.iter().filter(|node| !used.contains(&node.index));
    let dropped: Vec<&[u8]> = emptied
        .map(|node| &node.name[..])
        .filter(|name| !wanted.contains(name))
        .collect();
    let definitions = &mut edits.linkage.definitions;
    definitions.retain(|node| node.is_base() || !dropped.contains(&&node.name[..]));
    for node in definitions {
        node.parents
            .retain(|parent| !dropped.contains(&&parent[..]));
    }
    for marker in image
        .unnamed_symbols()
        .filter(|symbol| image.is_version_marker(symbol))
    {
        if dropped.contains(&image.symbol(marker.index).name) {
            edits.symbol_mut(marker.index).fate = Fate::Hide;
        }
    }
    draft.warn(
        file,
        Warning::LeavesNodes(old.iter().map(|node| show(&node.name)).collect()),
    );
    dropped
}
