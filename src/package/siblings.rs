//! Packages that are named together, and so count as installed together.
//!
//! Debian splits a library in two: `libfoo1` has `libfoo.so.1`, and `libfoo-dev` the link `libfoo.so` and the `.pc`
//! file. When the library gets a new name those follow, and whatever follows needs the edited package from then on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::naming::Tree;
use super::{Arrangement, Distributions, Kind, Package};
use crate::edit::{DistributionId, FileId};
use crate::paths;
use crate::plan::FilePlan;

/// What all the shipped packages of an edit hold.
#[derive(Default)]
pub(super) struct Siblings<'a> {
    pub packages: Vec<&'a Package>,
    /// The entries that get new names, by their paths within their packages.
    renamed: BTreeMap<&'a Path, Vec<Renamed>>,
    /// By the names that they will be needed by.
    libraries: HashMap<&'a [u8], Vec<FileId>>,
    homes: HashMap<FileId, &'a Package>,
}

pub(super) struct Renamed {
    pub name: PathBuf,
    pub file: FileId,
}

/// The other builds of a package that are among the inputs.
pub(super) fn alternatives(package: &Package, owners: &Distributions) -> Vec<DistributionId> {
    owners.alternatives_to(owners.owner(&package.root).map(|own| own.id))
}

impl<'a> Siblings<'a> {
    pub fn add(&mut self, tree: &Tree<'a>, arrangement: &Arrangement) {
        let Some(package) = tree.package.filter(|package| package.is_shipped()) else {
            return;
        };
        self.packages.push(package);
        for (&id, name) in &arrangement.names {
            if let Some(file) = tree.links.file_behind(id) {
                let inner = package.inner(&tree.entries[id].path);
                let name = name.clone();
                (self.renamed.entry(inner).or_default()).push(Renamed { name, file });
            }
        }
        for (file, _) in arrangement.files(tree.entries) {
            if self.homes.insert(file, package).is_none() {
                let name = tree.plan.files[file].name();
                self.libraries.entry(name).or_default().push(file);
            }
        }
    }

    /// The package that holds a file, if that is another one and is installed with this tree.
    pub fn home(&self, tree: &Tree, file: FileId) -> Option<&'a Package> {
        let (own, other) = (tree.package?, *self.homes.get(&file)?);
        let distribution = tree.plan.files[file].member.distribution;
        let is_sibling = own.root != other.root
            && own.is_shipped()
            && own.shipped_as() == other.shipped_as()
            && distribution.is_none_or(|it| !alternatives(own, tree.distributions).contains(&it));
        is_sibling.then_some(other)
    }

    /// What the others rename, each with the path that it has among this tree's entries.
    pub fn renamed(&self, tree: &Tree) -> BTreeMap<PathBuf, &Renamed> {
        let mut renamed = BTreeMap::new();
        for (inner, all) in &self.renamed {
            let first = all.iter().find(|it| self.home(tree, it.file).is_some());
            renamed.extend(tree.package.map(|own| own.root.join(inner)).zip(first));
        }
        renamed
    }

    /// The library of another package that answers to a name, unless the tree has its own.
    pub fn library(&self, tree: &Tree, user: &FilePlan, name: &[u8]) -> Option<FileId> {
        let mut files = self.libraries.get(name)?.clone();
        files.retain(|&it| tree.plan.files[it].member.image.machine == user.member.image.machine);
        let own = &tree.package?.root;
        if files.iter().any(|file| self.homes[file].root == *own) {
            return None;
        }
        files.into_iter().find(|&it| self.home(tree, it).is_some())
    }

    /// Makes the links into other packages follow, and notes which of their edits this one's files follow.
    pub fn follow(&self, tree: &Tree, arrangement: &mut Arrangement) {
        let Some(package) = tree.package.filter(|_| self.packages.len() > 1) else {
            return;
        };
        let renamed = self.renamed(tree);
        for (id, entry) in tree.entries.iter_enumerated() {
            let (Kind::Link(target), None) = (&entry.kind, tree.links.next(id)) else {
                continue;
            };
            let place = match target.strip_prefix("/") {
                Ok(inner) => package.root.join(inner),
                Err(_) => paths::folder(&entry.path).join(target),
            };
            if let Some(Renamed { name, file }) = renamed.get(&paths::normalize(&place)) {
                arrangement.targets.insert(id, target.with_file_name(name));
                // The loader asks for it by the library's name.
                if entry.path.file_name() == target.file_name() {
                    arrangement.names.insert(id, name.clone());
                }
                arrangement.leads_out.insert(id, *file);
                arrangement.followed.insert(*file);
            }
        }
        for (id, entry) in tree.entries.iter_enumerated() {
            if let (Kind::Link(target), Some(hop)) = (&entry.kind, tree.links.next(id))
                && arrangement.leads_out.contains_key(&hop.to)
                && let Some(name) = arrangement.names.get(&hop.to)
            {
                arrangement.targets.insert(id, target.with_file_name(name));
            }
        }
        for (file, _) in arrangement.files(tree.entries) {
            let user = &tree.plan.files[file];
            let has_new_imports =
                user.edits.renames() || user.edits.linkage.needs != user.member.image.linkage.needs;
            for name in user.edits.linkage.libraries() {
                let library = self.library(tree, user, name).filter(|&library| {
                    let library = &tree.plan.files[library];
                    library.new_soname().is_some()
                        || has_new_imports && library.edits.touches_symbols()
                });
                arrangement.followed.extend(library);
            }
        }
    }
}
