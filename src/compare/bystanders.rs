//! Which of the files that stay as they are must be loaded, before and after?

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::claim::Claim;
use super::differences::Party;
use crate::edit::SymbolEdit;
use crate::elf::{Inode, Symbol};
use crate::origin::has_vague_linkage;
use crate::paths;
use crate::plan::FilePlan;
use crate::text::{file_name, path_of};
use crate::world::{Member, Setting};

/// Those that load a changed member, or have a name that one loses. This spares a folder
/// of thousands the search for everyone's dependencies.
pub(super) fn at_risk<'a>(claim: Claim<'a>) -> Vec<&'a Member> {
    if claim.world.set.bystanders.is_empty() {
        return Vec::new();
    }
    let mut libraries = HashSet::default();
    let mut symbols = HashSet::default();
    let mut changed = Vec::from_iter(&claim.plan.files);
    changed.retain(|file| !file.is_added() && !file.is_unchanged());
    let links = names_of_links(&changed);
    libraries.extend(links.iter().map(|link| file_name(link)));
    for file in changed {
        let image = &file.member.image;
        libraries.extend(file.member.names());
        let edited = image
            .exports()
            .filter(|symbol| file.edits.symbol(symbol.index) != SymbolEdit::default());
        symbols.extend(edited.map(|symbol| symbol.name));
    }
    let is_edited = |symbol: Symbol| symbols.contains(symbol.name);
    let is_at_risk = |member: &&Member| {
        !symbols.is_empty() && member.image.imports().any(is_edited)
            || claim.request.fuses() && member.image.exports().any(is_edited)
            || member.image.is_program()
                && member
                    .image
                    .exports()
                    .any(|it| is_edited(it.clone()) && is_hosts_too(claim, &it))
                && is_host(claim, member)
    };
    let mut at_risk = Vec::from_iter(&claim.world.set.bystanders);
    let above = loading(claim, libraries.into_iter());
    at_risk.retain(|member| above.contains(&*member.label) || is_at_risk(member));
    at_risk
}

pub(super) fn party_of(claim: Claim, bystander: &Member) -> Party {
    match bystander.setting {
        Setting::Loose => Party::Neighbour,
        _ if claim.request.fuses() => Party::NotFused,
        _ => Party::Excluded,
    }
}

/// A program that opens libraries: one of the package's, or a neighbour that names a member.
pub(super) fn is_host(claim: Claim, Member { image, setting, .. }: &Member) -> bool {
    let names_member = || {
        let held = claim.world.lookups.library_names(image);
        claim
            .world
            .set
            .members
            .iter()
            .flat_map(Member::names)
            .any(|name| held.contains(name))
    };
    image.is_program() && image.opens_libraries() && (*setting != Setting::Loose || names_member())
}

/// Whether a host and its plugins may share it: a header's variable, or a name for which `dlsym` finds the host's. A host's own
/// msgpack is what an edit is to part from.
pub(super) fn is_hosts_too(claim: Claim, symbol: &Symbol) -> bool {
    (symbol.is_variable() && has_vague_linkage(symbol) || claim.plan.is_looked_up(symbol.name))
        && claim.world.catalogue().marks().classify(symbol).is_none()
}

/// A library with no SONAME is needed by whichever name the linker was given.
fn names_of_links(files: &[&FilePlan]) -> Vec<PathBuf> {
    let members = files.iter().map(|file| &file.member);
    let nameless = members.filter(|member| member.image.linkage.soname.is_none());
    let (inodes, folders): (HashSet<Inode>, HashSet<&Path>) = nameless
        .map(|it| (it.image.file.inode(), paths::folder(&it.path)))
        .unzip();
    let mut links = Vec::from_iter(folders.into_iter().flat_map(paths::children));
    links
        .retain(|path| path.is_symlink() && Inode::at(path).is_some_and(|it| inodes.contains(&it)));
    links
}

/// The labels of those that load one of these libraries, directly or not: a program may override a function of a
/// library that it never names. What a fusion changes shows in an opener's process too: the order of lookup, the
/// RPATH that serves a part, and the part's other users.
fn loading<'a>(claim: Claim<'a>, libraries: impl Iterator<Item = &'a [u8]>) -> HashSet<PathBuf> {
    let world = claim.world;
    let mut users: HashMap<&[u8], Vec<&Member>> = HashMap::default();
    for member in &world.set.bystanders {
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
    if claim.request.fuses() {
        let openers = world.openers(std::iter::empty(), &BTreeSet::from_iter(names));
        labels.extend(openers.into_iter().map(|lookup| lookup.from));
    }
    labels
}
