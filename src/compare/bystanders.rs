//! Which of the files that stay as they are must be loaded, before and after?

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::claim::Claim;
use crate::edit::SymbolEdit;
use crate::elf::Symbol;
use crate::text::{file_name, path_of};
use crate::world::{Member, World};

/// Those that need a changed member, or have a name that one loses. This spares a folder
/// of thousands the search for everyone's dependencies.
pub(super) fn at_risk<'a>(claim: Claim<'a>) -> Vec<&'a Member> {
    if claim.world.set.bystanders.is_empty() {
        return Vec::new();
    }
    let mut libraries = HashSet::default();
    let mut symbols = HashSet::default();
    for file in claim
        .plan
        .files
        .iter()
        .filter(|file| !file.is_added() && !file.is_unchanged())
    {
        let image = &file.member.image;
        libraries.extend(file.member.names());
        let edited = image
            .exports()
            .filter(|symbol| file.edits.symbol(symbol.index) != SymbolEdit::default());
        symbols.extend(edited.map(|symbol| symbol.name));
    }
    let is_edited = |symbol: Symbol| symbols.contains(symbol.name);
    let is_at_risk = |member: &&Member| {
        let mut needed = member.image.linkage.libraries();
        needed.any(|name| libraries.contains(file_name(path_of(name))))
            || !symbols.is_empty() && member.image.imports().any(is_edited)
            || claim.request.fuses() && member.image.exports().any(is_edited)
    };
    let mut at_risk = Vec::from_iter(&claim.world.set.bystanders);
    let above = match claim.request.fuses() {
        true => loading(claim.world, libraries.iter().copied()),
        false => HashSet::default(),
    };
    at_risk.retain(|member| above.contains(&*member.label) || is_at_risk(member));
    at_risk
}

/// The labels of those that load one of these libraries in any way. What a fusion changes shows only in the
/// whole process: the order of lookup, the RPATH that serves a part, and the part's other users.
fn loading<'a>(world: &World<'a>, libraries: impl Iterator<Item = &'a [u8]>) -> HashSet<PathBuf> {
    let mut users: HashMap<&[u8], Vec<&Member>> = HashMap::default();
    for member in world.set.excluded() {
        for name in member.image.linkage.libraries() {
            users
                .entry(file_name(path_of(name)))
                .or_default()
                .push(member);
        }
    }
    let mut labels = HashSet::default();
    let mut names = IndexSet::<&[u8]>::from_iter(libraries);
    let mut next = 0;
    while let Some(name) = names.get_index(next) {
        next += 1;
        for user in users.remove(name).unwrap_or_default() {
            labels.insert(user.label.clone());
            names.extend(user.names());
        }
    }
    let openers = world.openers(std::iter::empty(), &BTreeSet::from_iter(names));
    labels.extend(openers.into_iter().map(|lookup| lookup.from));
    labels
}
