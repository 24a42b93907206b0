//! The files that are edited together, and where they will be.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use oxc_index::IndexVec;

use crate::edit::{DistributionId, FileId};
use crate::elf::Image;
use crate::loader::{Binary, Loader, Members};
use crate::paths;
use crate::text::file_name;

#[derive(Clone, Default)]
pub struct Set {
    pub members: IndexVec<FileId, Member>,
    /// The further paths by which members can be opened: hard and symbolic links in other folders.
    pub side_entrances: Vec<Entrance>,
    /// The labels of all the links and hard links to members.
    pub aliases: Vec<(FileId, PathBuf)>,
    pub trees: Vec<Tree>,
    /// Folders that are installed apart from what is around them, so that no relative path leads
    /// in or out: an archive, or the site-packages of a wheel.
    pub islands: Vec<PathBuf>,
    /// Folders that a relative path may leave but not enter: nobody knows which `python3.N` will
    /// hold site-packages.
    pub exits: Vec<PathBuf>,
    /// The Debian and conda packages that are not installed yet. Their libraries will lie in the same folders.
    pub together: HashSet<DistributionId>,
    /// Files that stay as they are among the edited ones, and so must not depend on what changes.
    pub bystanders: Vec<Member>,
    /// Programs near the inputs that may be their hosts. Only what they look up counts.
    pub onlookers: Vec<Member>,
}

/// A folder that moves whole. An archive's is where it was unpacked, and does not move.
#[derive(Clone)]
pub struct Tree {
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_archive: bool,
}

#[derive(Clone)]
pub struct Member {
    pub image: Arc<Image>,
    /// Where it is read. Its folder is `$ORIGIN`.
    pub path: PathBuf,
    /// What to call it in messages.
    pub label: PathBuf,
    /// The folders that will hold it: several if it has hard links.
    pub folders: Vec<PathBuf>,
    pub setting: Setting,
    pub distribution: Option<DistributionId>,
    /// It was not named, but uses a file that was. It follows that file's edits, and gets no others.
    pub is_brought_in: bool,
}

/// A path by which a member is opened. It matters as a library's `$ORIGIN` is the link's folder.
#[derive(Clone)]
pub struct Entrance {
    pub file: FileId,
    pub path: PathBuf,
    /// Its `$ORIGIN` once the plan is written.
    pub planned_folder: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// Named on the command line.
    Loose,
    Folder,
    /// No path can lead out of an archive: nobody knows where it will be unpacked.
    Archive,
}

impl Member {
    /// What others may ask for it by: its SONAME and its file's name.
    pub fn names(&self) -> [&[u8]; 2] {
        [self.image.name(), file_name(&self.path)]
    }
}

impl Set {
    /// The set of these members, which are in order. The others become bystanders.
    pub fn subset(&self, files: &[FileId]) -> Self {
        let mut subset = Self {
            trees: self.trees.clone(),
            islands: self.islands.clone(),
            exits: self.exits.clone(),
            together: self.together.clone(),
            bystanders: self.bystanders.clone(),
            onlookers: self.onlookers.clone(),
            ..Self::default()
        };
        for (file, member) in self.members.iter_enumerated() {
            if files.binary_search(&file).is_ok() {
                subset.members.push(member.clone());
            } else {
                subset.bystanders.push(member.clone());
            }
        }
        for mut entrance in self.side_entrances.iter().cloned() {
            if let Ok(position) = files.binary_search(&entrance.file) {
                entrance.file = FileId::new(position);
                subset.side_entrances.push(entrance);
            }
        }
        subset
    }

    /// A loader to which the members answer by their names, as do the files that a package keeps
    /// out of the edit.
    pub fn loader(&self, base: &Loader) -> Loader {
        let mut members = self.no_members();
        for member in self.members.iter().chain(self.excluded()) {
            let binary = Binary::as_it_is(&member.image);
            members.add(member.path.clone(), binary, member.distribution);
        }
        base.with_members(members)
    }

    /// Ready for the members' places of today, or for their planned ones.
    pub fn no_members(&self) -> Members {
        let mut members = Members::default();
        members.together.clone_from(&self.together);
        for member in self.members.iter().chain(self.excluded()) {
            if member.setting != Setting::Loose {
                members.mark_packaged(member.image.file.inode());
            }
        }
        members
    }

    pub fn excluded(&self) -> impl Iterator<Item = &Member> + Clone {
        let bystanders = self.bystanders.iter();
        bystanders.filter(|member| member.setting != Setting::Loose)
    }

    /// The folders such as `lib/gstreamer-1.0`: below one with libraries, and with a library that no file names.
    /// Its host opens that by a name that it works out, and may derive a function's name from that.
    pub fn plugin_folders(&self) -> HashSet<&Path> {
        let files = self.members.iter().chain(self.excluded());
        let packaged = files.clone().filter(|file| file.setting != Setting::Loose);
        let libraries = packaged.filter(|file| !file.image.is_program());
        let needed: HashSet<&[u8]> = files
            .flat_map(|file| file.image.linkage.libraries())
            .map(Vec::as_slice)
            .collect();
        let (named, unnamed): (Vec<&Member>, Vec<&Member>) =
            libraries.partition(|file| file.names().iter().any(|name| needed.contains(name)));
        let homes: HashSet<&Path> = named.iter().map(|file| paths::folder(&file.path)).collect();
        let is_prefixes_own = |folder: &Path| {
            let name = file_name(folder);
            matches!(name, b"lib" | b"lib32" | b"lib64")
                || memchr::memmem::find(name, b"-linux-").is_some()
        };
        let is_in_tree =
            |folder: &Path| self.trees.iter().any(|tree| folder.starts_with(&tree.from));
        let plugins = unnamed.into_iter().filter(|file| {
            let folder = paths::folder(&file.path);
            let is_site =
                |it: &Path| it.ends_with("site-packages") || it.ends_with("dist-packages");
            // A package may hold plugins alone, which have no version.
            let is_unversioned = file_name(&file.path).ends_with(b".so");
            let is_below_libraries = |it: &Path| {
                homes.contains(it) || is_unversioned && is_prefixes_own(it) && is_in_tree(it)
            };
            !is_prefixes_own(folder)
                && folder.ancestors().skip(1).any(is_below_libraries)
                && !folder.ancestors().any(is_site)
        });
        plugins.map(|file| paths::folder(&file.path)).collect()
    }

    /// What to call a file that is loaded. An archive's library is read from a temporary file,
    /// whose path means nothing.
    pub fn label_of<'a>(&'a self, path: &'a Path, image: &Image) -> &'a Path {
        let mut files = self.bystanders.iter().chain(&self.members);
        let known = files.find(|other| other.image.file.inode() == image.file.inode());
        known.map_or(path, |other| &other.label)
    }

    /// The path at which a member was found.
    pub fn main_entrance(&self, file: FileId) -> Entrance {
        let member = &self.members[file];
        // Of a link that was typed and its file, the link's folder comes last.
        let is_typed = member.setting == Setting::Loose;
        let folder = if is_typed {
            member.folders.len() - 1
        } else {
            0
        };
        Entrance {
            file,
            path: member.path.clone(),
            planned_folder: member.folders[folder].clone(),
        }
    }

    /// Where a folder will be, if it lies in a tree.
    pub fn moved(&self, folder: &Path) -> Option<PathBuf> {
        self.trees.iter().find_map(|tree| {
            let inner = folder.strip_prefix(&tree.from).ok()?;
            Some(tree.to.iter().chain(inner).collect())
        })
    }

    /// The tree that will hold a folder.
    pub fn tree_of(&self, planned_folder: &Path) -> Option<&Tree> {
        self.trees
            .iter()
            .find(|tree| planned_folder.starts_with(&tree.to))
    }

    /// Whether a relative path from one planned folder to another holds wherever they are installed.
    pub fn can_lead(&self, from: &Path, to: &Path) -> bool {
        let is_entered = |exit: &PathBuf| to.starts_with(exit) && !from.starts_with(exit);
        self.island_of(from) == self.island_of(to) && !self.exits.iter().any(is_entered)
    }

    /// The innermost island that will hold a folder.
    pub fn island_of(&self, planned_folder: &Path) -> Option<&PathBuf> {
        let islands = self.islands.iter();
        islands
            .filter(|island| planned_folder.starts_with(island))
            .max()
    }
}
