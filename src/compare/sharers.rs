//! Who would go on using the original of a private library, and so another copy of its state?
//!
//! `libraries` sees the files that one load has. These meet in a process without any load's showing it.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use rayon::prelude::*;

use super::claim::Claim;
use super::differences::{Change, Difference, Party, Weight};
use crate::elf::{Image, Inode, strings};
use crate::loader::{ObjectId, Process};
use crate::paths;
use crate::plan::{FilePlan, Keeper};
use crate::text::{bytes_of, file_name, path_of, show};
use crate::world::{Evidence, Lookup, Member, Root, World};

pub(super) fn compare(claim: Claim) -> Vec<Difference> {
    let mut copies = Vec::from_iter(&claim.plan.files);
    // Mesa's drivers each use LLVM for themselves, and pass none of it on.
    copies.retain(|file| {
        file.private
            && (file.beside.is_some() || file.is_linked_in)
            && !claim.world.lookups.is_described(&file.member.image)
    });
    let fused = Vec::from_iter(
        claim
            .plan
            .files
            .iter()
            .filter(|file| file.edits.fusion.is_some()),
    );
    let differences = copies.into_iter().filter_map(|copy| {
        opener(claim, copy)
            .or_else(|| opener_by_path(claim, copy))
            .or_else(|| sibling(claim, copy, &fused))
    });
    differences.chain(searchers(claim)).collect()
}

/// A file that goes through the loaded ones in search of a library's old name. No link helps it, since
/// the loader lists a file under the name by which it was first asked for. Where the user has asked for the new
/// name, it takes more than a string to refuse.
fn searchers(claim: Claim) -> Vec<Difference> {
    let lookups = claim.world.lookups;
    let mut renamed = Vec::from_iter(&claim.plan.files);
    renamed.retain(|file| {
        (file.private && !file.keeps_name || file.new_name().is_some())
            && !lookups.is_described(&file.member.image)
    });
    let files = claim
        .plan
        .files
        .raw
        .par_iter()
        .filter(|file| !renamed.is_empty() && !lookups.is_described(&file.member.image));
    let found = files.filter_map(|FilePlan { member, .. }| {
        let loser_of = |name: &[u8]| {
            renamed.iter().find(|library| {
                let new = library.new_name().filter(|_| !library.is_linked_in);
                library.member.image.name().starts_with(name)
                    && new.is_none_or(|new| !new.starts_with(name))
            })
        };
        let sought = lookups.sought_among_loaded(&member.image, |name| loser_of(name).is_some());
        let library = sought.iter().find_map(|(name, is_compared)| {
            loser_of(name).filter(|it| *is_compared || it.private)
        })?;
        let change = Change::SeeksOldName {
            library: show(library.member.image.name()),
        };
        Some(Difference::new(
            show(&member.label),
            Party::Member,
            Weight::Refusal,
            change,
        ))
    });
    found.collect()
}

/// A file that opens the library by name, and calls it or has it start a second time. Under `hide`, one of the
/// plan's is led to the copy, but a script cannot be.
fn opener(claim: Claim, copy: &FilePlan) -> Option<Difference> {
    let library = &copy.member;
    let label = show(&library.label);
    let kept = claim.plan.kept.iter().filter(|kept| kept.file == label);
    let callers = Vec::from_iter(kept.filter_map(|kept| match &kept.keeper {
        Keeper::Lookup { from, evidence } => Some((from, *evidence)),
        Keeper::Sharer(_) => None,
    }));
    let starts_twice = copy.is_linked_in && library.image.has_constructor();
    if callers.is_empty() && !starts_twice {
        return None;
    }
    let names = BTreeSet::from(library.names());
    let openers = match copy.is_linked_in && !callers.is_empty() {
        true => claim.world.openers(std::iter::empty(), &names),
        false => claim.world.lookups.of_libraries(&[], &names),
    };
    let uses_it = |opener: &Lookup| match opener.evidence {
        // One module of a package opens a library, and others call it.
        Evidence::Script => starts_twice || callers.iter().any(|it| it.1 == Evidence::Script),
        _ => copy.is_linked_in && callers.iter().any(|it| *it.0 == show(&opener.from)),
    };
    let opener = openers.into_iter().find(uses_it)?;
    Some(opens_original(&opener.from, Party::NotFused, library))
}

/// A user that needs the copy and opens the original too, in a way that no load has: by "/opt/x/libdep.so.1", or by a
/// name that its code puts together and that its search path leads there.
fn opener_by_path(claim: Claim, copy: &FilePlan) -> Option<Difference> {
    let library = &copy.member;
    let original = library.image.file.inode();
    let folder = paths::normalize(&std::path::absolute(paths::folder(&library.path)).ok()?);
    let by_path = |user: &Member| {
        claim
            .world
            .lookups
            .library_names(&user.image)
            .iter()
            .any(|name| {
                let path = folder.join(path_of(name));
                Inode::at(&path) == Some(original)
                    && strings::holds(&user.image, &[bytes_of(&path), b"\0"].concat())
            })
    };
    let by_pieces = |user: &Member| {
        let whole = claim.world.lookups.library_names(&user.image);
        let mut names = copy
            .opened_as
            .iter()
            .filter(|it| it.holder == user.label && !whole.contains(&it.name));
        names.any(|opened| {
            let root = Root {
                planned_folder: Some(user.folders[0].clone()),
                ..Root::new(&user.path, &user.image)
            };
            let (path, binary) = claim.successor(&root);
            let found = Process::of_binary(claim.planned, &path, binary)
                .ok()
                .and_then(|it| it.search(ObjectId::FIRST, &opened.name));
            found
                .is_some_and(|it| it.binary().edited.is_none() && it.image.file.inode() == original)
        })
    };
    let mut users = claim.plan.files.iter().map(|file| &file.member);
    let user = users.find(|user| {
        user.image.needs(&library.image)
            && user.image.opens_libraries()
            && (by_path(user) || by_pieces(user))
    })?;
    Some(opens_original(&user.label, Party::Member, library))
}

fn opens_original(opener: &Path, party: Party, library: &Member) -> Difference {
    let change = Change::OpensOriginal {
        library: show(library.image.name()),
    };
    Difference::new(show(opener), party, Weight::Refusal, change)
}

/// A file of the package that keeps the original or gets a copy of its own, and may meet one that has this copy.
fn sibling(claim: Claim, copy: &FilePlan, fused: &[&FilePlan]) -> Option<Difference> {
    let library = &*copy.member.image;
    let mut others = Vec::from_iter(claim.world.set.excluded());
    others.retain(|other| other.image.needs(library) && other.image.takes_from(library));
    let users: Vec<&Member> = if copy.is_linked_in {
        let holders = fused.iter().filter(|file| file.holds(library));
        holders.map(|file| &file.member).collect()
    } else {
        let files = claim.plan.files.iter().filter(|_| !others.is_empty());
        files
            .map(|file| &file.member)
            .filter(|user| user.image.needs(library))
            .collect()
    };
    others.extend(
        users
            .iter()
            .filter(|_| copy.is_linked_in && users.len() > 1),
    );
    // The parts need each other.
    others.retain(|other| {
        claim
            .plan
            .file_of(&other.image, other.distribution)
            .is_none_or(|file| !claim.plan.files[file].private)
    });
    if others.is_empty() {
        return None;
    }

    let package = Package::new(claim, users.iter().chain(&others).copied());
    let [user_kinds, other_kinds] = [&users, &others]
        .map(|files| Vec::from_iter(files.iter().map(|file| package.kind_of(file, library))));
    for (user, ours) in users.iter().zip(user_kinds) {
        for (other, theirs) in others.iter().zip(&other_kinds) {
            // `_m.cpython-311.so` and `_m.cpython-312.so` are for two Pythons.
            let [one, another] =
                [user, other].map(|file| file_name(&file.path).split(|&byte| byte == b'.').next());
            // One host opens all that lies in a folder of plugins.
            let are_beside = ours.is_plugin
                && theirs.is_plugin
                && package.is_in_plugin_folder(user)
                && paths::folder(&user.path) == paths::folder(&other.path);
            if user.distribution == other.distribution
                && one != another
                && (are_beside || ours.may_meet(theirs))
            {
                let change = Change::TwoCopies {
                    library: show(library.name()),
                    linked_into: copy.is_linked_in.then(|| show(&user.label)),
                };
                return Some(Difference::new(
                    show(&other.label),
                    Party::Excluded,
                    Weight::Refusal,
                    change,
                ));
            }
        }
    }
    None
}

/// How a file may come into a process.
struct Kind {
    is_for_python: bool,
    is_plugin: bool,
    /// It, a file that needs it, or the shared library calls `dlopen`.
    has_host: bool,
}

impl Kind {
    fn may_meet(&self, other: &Self) -> bool {
        self.is_for_python && other.is_for_python
            || self.is_plugin && other.has_host
            || other.is_plugin && self.has_host
    }
}

struct Package<'a> {
    world: &'a World<'a>,
    plugin_folders: HashSet<&'a Path>,
    files: Vec<&'a Image>,
    /// The names of libraries that its scripts hold.
    opened: Vec<Lookup>,
}

impl<'a> Package<'a> {
    fn new<'m>(claim: Claim<'a>, wanted: impl Iterator<Item = &'m Member>) -> Self {
        let set = claim.world.set;
        let mut opened = claim
            .world
            .lookups
            .of_libraries(&[], &wanted.flat_map(Member::names).collect());
        opened.retain(|lookup| lookup.evidence == Evidence::Script);
        let files = set.members.iter().chain(set.excluded());
        Self {
            world: claim.world,
            plugin_folders: set.plugin_folders(),
            files: files.map(|file| &*file.image).collect(),
            opened,
        }
    }

    fn is_in_plugin_folder(&self, file: &Member) -> bool {
        let folder = paths::folder(&file.path);
        let says = |word: &&[u8]| memchr::memmem::find(file_name(folder), word).is_some();
        self.plugin_folders.contains(folder) || [&b"plug"[..], b"mod", b"backend"].iter().any(says)
    }

    fn kind_of(&self, file: &Member, shared: &Image) -> Kind {
        let image = &*file.image;
        let users = Vec::from_iter(self.files.iter().copied().filter(|user| user.needs(image)));
        let is_named = self
            .opened
            .iter()
            .any(|lookup| file.names().contains(&&lookup.name[..]));
        // `lib/libacme.so` is there to be linked to, and `plugins/libpng.so` and `png.so` to be opened.
        let looks_like_plugin =
            self.is_in_plugin_folder(file) || !file_name(&file.path).starts_with(b"lib");
        Kind {
            is_for_python: is_named || users.iter().chain([&image]).any(|it| it.is_python_module()),
            is_plugin: users.is_empty()
                && looks_like_plugin
                && !image.is_program()
                && !image.is_python_module(),
            has_host: users
                .iter()
                .chain([&image, &shared])
                .any(|it| self.world.may_open_libraries(it)),
        }
    }
}
