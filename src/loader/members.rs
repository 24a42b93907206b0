//! The files of a set answer to their names.
//!
//! Whoever names `libcomgr.so` and `build/libLLVM.so` together means the one to use the other,
//! though no search path says so yet. So where the search finds no member, one of that name is
//! taken instead. It is not taken from another distribution while the search finds anything: numpy
//! has the system's libstdc++, whatever the wheel beside it ships. But curl.deb has libcurl4.deb's library.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::found::{Found, Via};
use super::view::Binary;
use crate::edit::DistributionId;
use crate::elf::{Inode, Machine};
use crate::paths;
use crate::text::file_name;

#[derive(Default)]
pub struct Members {
    by_name: HashMap<Vec<u8>, Vec<Found>>,
    by_inode: HashMap<Inode, Standing>,
    packaged: HashSet<Inode>,
    /// Those that hold a libpython.
    python_folders: HashSet<PathBuf>,
    /// The distributions that are yet to be installed into one tree.
    pub together: HashSet<DistributionId>,
}

#[derive(Clone, Copy)]
struct Standing {
    distribution: Option<DistributionId>,
    is_edited: bool,
}

impl Members {
    pub fn add(&mut self, path: PathBuf, binary: Binary, distribution: Option<DistributionId>) {
        let standing = Standing {
            distribution,
            is_edited: binary.edited.is_some(),
        };
        self.by_inode.insert(binary.image.file.inode(), standing);
        self.add_copy(path, binary);
    }

    /// Says that a member came with a folder or an archive, and was not named itself.
    pub fn mark_packaged(&mut self, inode: Inode) {
        self.packaged.insert(inode);
    }

    /// A private copy answers to its name too, but its original is no member.
    pub fn add_copy(&mut self, path: PathBuf, binary: Binary) {
        let mut names = vec![file_name(&path).to_vec()];
        names.extend(binary.view().linkage().soname.clone());
        names.dedup();
        if names[0].starts_with(b"libpython") {
            self.python_folders.insert(paths::folder(&path).to_owned());
        }
        let found = Found::new(path, binary, Via::Input);
        for name in names {
            self.by_name.entry(name).or_default().push(found.clone());
        }
    }

    fn standing(&self, binary: &Binary) -> Option<Standing> {
        self.by_inode.get(&binary.image.file.inode()).copied()
    }

    /// Whether this is the unedited file of a member, which the edited one is to replace.
    pub(super) fn is_superseded(&self, binary: &Binary) -> bool {
        binary.edited.is_none()
            && self
                .standing(binary)
                .is_some_and(|standing| standing.is_edited)
    }

    /// What answers to `name`, given what the search found.
    pub(super) fn answer(&self, name: &[u8], asker: &Asker, found: Option<Found>) -> Option<Found> {
        let Some(namesakes) = self.by_name.get(name) else {
            return found;
        };
        if let Some(binary) = found.as_ref().map(Found::binary) {
            let is_member = binary.edited.is_some() || self.standing(&binary).is_some();
            if is_member && !self.is_superseded(&binary) {
                return found;
            }
        }
        let mut nearest = None;
        for member in namesakes
            .iter()
            .filter(|member| member.image.machine == asker.machine)
        {
            let owners = [member.image.file.inode(), asker.inode].map(|it| self.distribution(it));
            let is_foreign = owners[0] != owners[1];
            let is_together = owners
                .iter()
                .all(|owner| owner.is_some_and(|it| self.together.contains(&it)));
            if found.is_some() && (is_foreign && !is_together || !self.may_displace(member, asker))
            {
                continue;
            }
            let rank = (
                is_foreign,
                paths::relative(
                    asker.origin,
                    &std::path::absolute(&member.path).unwrap_or_default(),
                )
                .components()
                .count(),
            );
            if nearest.is_none_or(|(best, _)| rank < best) {
                nearest = Some((rank, member));
            }
        }
        nearest.map(|(_, member)| member.clone()).or(found)
    }

    /// A package's lib/ will be installed where the loader looks, and the launcher of a frozen Python program adds the
    /// folder that has its libpython, such as PyInstaller's `_internal/`. Nothing leads to lib/stubs/.
    fn may_displace(&self, member: &Found, asker: &Asker) -> bool {
        let folder = paths::folder(&member.path);
        paths::is_library_folder(folder)
            || folder == asker.origin
            || asker.origin.starts_with(folder) && self.python_folders.contains(folder)
            || !self.packaged.contains(&member.image.file.inode())
    }

    fn distribution(&self, inode: Inode) -> Option<DistributionId> {
        self.by_inode.get(&inode)?.distribution
    }
}

/// The file that needs a library.
pub(super) struct Asker<'a> {
    pub inode: Inode,
    pub machine: &'static Machine,
    pub origin: &'a Path,
}
