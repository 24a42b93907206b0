//! A library of a package that `fuse` has linked into all its users there.
//!
//! A wheel would ship its libLLVM twice, so the original goes unless something needs or names it. The libraries of other
//! packages are there for others to link against, and stay.

use std::collections::BTreeSet;

use memchr::memmem;

use super::naming::{Tree, sources};
use super::problem::PackageNote;
use super::siblings::{self, Siblings};
use super::{Arrangement, EntryId, Form, Kind, Package, code, texts};
use crate::edit::FileId;
use crate::elf::Mapped;
use crate::plan::{FilePlan, Keeper, Plan};
use crate::remark::Remark;
use crate::text::{file_name, path_of, show};
use crate::world::{Evidence, Member};

pub(super) fn drop_unused(tree: &Tree, siblings: &Siblings, arrangement: &mut Arrangement) {
    let Some(package) = tree.package else { return };
    let files = &tree.plan.files;
    let mut unused: BTreeSet<FileId> = tree.entries.iter().filter_map(|it| it.file).collect();
    // A wheel whose library only another wheel takes in is there to provide it, also to wheels that were not named.
    let parts = unused
        .iter()
        .flat_map(|&id| sources(&files[id]).split_off(1));
    let parts: Vec<_> = parts.map(|part| part.image.file.inode()).collect();
    unused.retain(|&id| {
        let image = &files[id].member.image;
        parts.contains(&image.file.inode()) && !image.is_python_module()
    });
    if unused.is_empty() {
        return;
    }
    let linked_in = unused.clone();
    let alternatives = siblings::alternatives(package, tree.distributions);
    let mut installed: Vec<(FileId, &FilePlan)> = files.iter_enumerated().collect();
    installed
        .retain(|(_, it)| (it.member.distribution).is_none_or(|id| !alternatives.contains(&id)));
    let holders: Vec<&Member> = installed.iter().map(|(_, file)| &file.member).collect();
    let names = unused.iter().flat_map(|&id| names_of(tree, id));
    let lookups = tree.lookups.of_libraries(&holders, &names.collect());
    unused.retain(|&id| {
        let (member, names) = (&files[id].member, names_of(tree, id));
        let mut others = lookups.iter().filter(|lookup| lookup.from != member.label);
        let mut packages = siblings.packages.iter().chain([&package]);
        !others.any(|lookup| names.contains(&&lookup.name[..]))
            && !is_looked_into(tree.plan, member)
            && !is_mentioned(package, member)
            && !packages.any(|package| is_offered(package, member))
    });
    // One that stays keeps those that it needs.
    while let Some(&needed) = unused
        .iter()
        .find(|&&id| is_needed(tree, id, &installed, &unused))
    {
        unused.remove(&needed);
    }
    let is_wheel = package.shipped_as() == Some(Form::Wheel);
    for file in linked_in {
        let note = match (unused.contains(&file), is_wheel) {
            (true, true) => {
                arrangement.removed.extend(holders_of(tree, file));
                PackageNote::Dropped
            }
            (true, false) => PackageNote::NoLongerNeeded,
            (false, true) => PackageNote::StaysToo,
            (false, false) => continue,
        };
        (arrangement.notes).push(Remark::about(&files[file].member.label, note));
    }
}

fn holders_of<'a>(tree: &'a Tree, file: FileId) -> impl Iterator<Item = EntryId> + 'a {
    (tree.entries.indices()).filter(move |&id| tree.links.file_behind(id) == Some(file))
}

fn names_of<'a>(tree: &'a Tree, file: FileId) -> Vec<&'a [u8]> {
    let names = holders_of(tree, file).map(|id| file_name(&tree.entries[id].path));
    names
        .chain([tree.plan.files[file].member.image.name()])
        .chain(tree.plan.files[file].new_soname())
        .collect()
}

fn is_needed(
    tree: &Tree,
    file: FileId,
    installed: &[(FileId, &FilePlan)],
    unused: &BTreeSet<FileId>,
) -> bool {
    let names = names_of(tree, file);
    let others = installed.iter();
    let others = others.filter(|(id, other)| !other.is_linked_in && !unused.contains(id));
    let mut needed = others.flat_map(|(_, other)| other.edits.linkage.libraries());
    needed.any(|name| names.contains(&file_name(path_of(name))))
}

/// Whoever looks up its symbols may open it by a name that no file shows, as with `glob("lib*.so*")`. The parts of the
/// fused file have them at hand.
fn is_looked_into(plan: &Plan, library: &Member) -> bool {
    let label = show(&library.label);
    let holders = plan.files.iter().filter(|file| file.holds(&library.image));
    let parts = Vec::from_iter(holders.flat_map(sources).map(|part| show(part.label)));
    let mut kept = plan.kept.iter().filter(|kept| kept.file == label);
    kept.any(|kept| match &kept.keeper {
        Keeper::Lookup { from, evidence } => {
            *evidence != Evidence::Catalogue && !parts.contains(from)
        }
        Keeper::Sharer(_) => false,
    })
}

/// Whether a development file leads builds to it, by its file or as `-lfoo`.
fn is_offered(package: &Package, library: &Member) -> bool {
    let stem = library.image.stem();
    let flag = [b"-l", stem.strip_prefix(b"lib").unwrap_or(stem)].concat();
    let mut entries = package.entries.iter();
    entries.any(|entry| {
        let is_text = entry.kind == Kind::File && texts::is_development_file(&entry.path);
        let names_it = |text: &[u8]| {
            [stem, &flag]
                .iter()
                .any(|it| memmem::find(text, it).is_some())
        };
        is_text && Mapped::open(&entry.path).is_ok_and(|file| names_it(file.bytes()))
    })
}

/// Python may put the name together, as in `f"libfoo.so.{major}"`. An excluded ELF file is known only by its bytes.
fn is_mentioned(package: &Package, library: &Member) -> bool {
    let stem = memmem::Finder::new(library.image.stem());
    package.entries.iter_enumerated().any(|(id, entry)| {
        let is_excluded = entry.kind == Kind::Elf && entry.file.is_none();
        if !is_excluded && !code::is_script(&entry.path) {
            return false;
        }
        match entry.kind {
            Kind::Packed => package
                .read_packed(id)
                .is_some_and(|code| stem.find(&code).is_some()),
            _ => Mapped::open(&entry.path).is_ok_and(|file| stem.find(file.bytes()).is_some()),
        }
    })
}

impl Arrangement {
    pub fn dropped<'a>(&'a self, package: &'a Package) -> impl Iterator<Item = FileId> + 'a {
        self.removed
            .iter()
            .filter_map(|&id| package.entries[id].file)
    }
}
