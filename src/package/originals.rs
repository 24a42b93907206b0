//! A library of a package that `fuse` has linked into all its users there.
//!
//! A wheel would ship its libLLVM twice, so the original goes unless something needs or names it. The libraries of other
//! packages are there for others to link against, and stay.

use std::collections::BTreeSet;

use super::naming::Tree;
use super::problem::PackageNote;
use super::{Arrangement, EntryId, Form, Kind, Package, code};
use crate::edit::FileId;
use crate::elf::Mapped;
use crate::remark::Remark;
use crate::text::{file_name, path_of};
use crate::world::Member;

pub(super) fn drop_unused(tree: &Tree, arrangement: &mut Arrangement) {
    let Some(package) = tree.package else { return };
    let files = &tree.plan.files;
    let parts = files.iter().filter(|file| file.is_linked_in);
    let parts: Vec<_> = parts.map(|part| part.member.image.file.inode()).collect();
    let mut unused: BTreeSet<FileId> = tree.entries.iter().filter_map(|it| it.file).collect();
    unused.retain(|&id| {
        let image = &files[id].member.image;
        parts.contains(&image.file.inode()) && !image.is_python_module()
    });
    if unused.is_empty() {
        return;
    }
    let holders: Vec<&Member> = files.iter().map(|file| &file.member).collect();
    let names = unused.iter().flat_map(|&id| names_of(tree, id));
    let lookups = tree.lookups.of_libraries(&holders, &names.collect());
    unused.retain(|&id| {
        let (member, names) = (&files[id].member, names_of(tree, id));
        let mut others = lookups.iter().filter(|lookup| lookup.from != member.label);
        !others.any(|lookup| names.contains(&&lookup.name[..])) && !is_mentioned(package, member)
    });
    // One that stays keeps those that it needs.
    while let Some(&needed) = unused.iter().find(|&&id| is_needed(tree, id, &unused)) {
        unused.remove(&needed);
    }
    for file in unused {
        let mut note = PackageNote::NoLongerNeeded;
        if package.shipped_as() == Some(Form::Wheel) {
            note = PackageNote::Dropped;
            arrangement.removed.extend(holders_of(tree, file));
        }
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
        .collect()
}

fn is_needed(tree: &Tree, file: FileId, unused: &BTreeSet<FileId>) -> bool {
    let names = names_of(tree, file);
    let others = tree.plan.files.iter_enumerated();
    let others = others.filter(|(id, other)| !other.is_linked_in && !unused.contains(id));
    let mut needed = others.flat_map(|(_, other)| other.edits.linkage.libraries());
    needed.any(|name| names.contains(&file_name(path_of(name))))
}

/// Python may put the name together, as in `f"libfoo.so.{major}"`. An excluded ELF file is known only by its bytes.
fn is_mentioned(package: &Package, library: &Member) -> bool {
    let stem = memchr::memmem::Finder::new(library.image.stem());
    package.entries.iter_enumerated().any(|(id, entry)| {
        let is_excluded = entry.kind == Kind::Elf && entry.file.is_none();
        if !is_excluded && !code::is_python(&entry.path) {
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
