//! The file system as it will be once a plan is written: what is there now, under an overlay.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::disk::{Content, Disk};
use super::view::Binary;
use crate::paths::MAX_LINKS;

/// All paths are absolute, and have no link but perhaps in their last component.
#[derive(Default)]
pub struct PlannedTree {
    /// Folders that are copied whole.
    copies: Vec<FolderCopy>,
    /// Where archives were unpacked. They are taken to be installed into one folder.
    archives: Vec<PathBuf>,
    nodes: HashMap<PathBuf, Node>,
    /// The folders on the way to each new path, which writing will create.
    folders: HashSet<PathBuf>,
    seen_on_disk: Mutex<HashMap<PathBuf, Node>>,
}

struct FolderCopy {
    from: PathBuf,
    to: PathBuf,
}

#[derive(Clone)]
enum Node {
    Absent,
    Folder,
    Link(PathBuf),
    Binary(Binary),
    /// A file that has the content of this one on the disk.
    Like(PathBuf),
}

impl PlannedTree {
    pub fn copy_folder(&mut self, from: &Path, to: &Path) {
        self.create_folder(to);
        self.copies.push(FolderCopy {
            from: from.to_owned(),
            to: to.to_owned(),
        });
    }

    pub fn add_archive(&mut self, root: &Path) {
        self.archives.push(root.to_owned());
    }

    pub fn put_file(&mut self, path: PathBuf, binary: Binary) {
        self.put(path, Node::Binary(binary));
    }

    pub fn put_link(&mut self, path: PathBuf, target: PathBuf) {
        self.put(path, Node::Link(target));
    }

    /// A name that goes, unless something else is put there.
    pub fn remove(&mut self, path: PathBuf) {
        self.nodes.entry(path).or_insert(Node::Absent);
    }

    fn put(&mut self, path: PathBuf, node: Node) {
        self.create_folder(crate::paths::folder(&path));
        self.nodes.insert(path, node);
    }

    fn create_folder(&mut self, folder: &Path) {
        for ancestor in folder.ancestors() {
            if !self.folders.insert(ancestor.to_owned()) {
                break;
            }
        }
    }

    /// Where a path of today will be: elsewhere if it lies in a folder that is copied.
    pub fn moved(&self, path: &Path) -> PathBuf {
        for FolderCopy { from, to } in &self.copies {
            if let Ok(inner) = path.strip_prefix(from) {
                return to.iter().chain(inner).collect();
            }
        }
        path.to_owned()
    }

    /// What will lie at an absolute path. An absolute link leads on from `root`.
    pub(super) fn content(&self, disk: &Disk, path: &Path, root: &Path) -> Content {
        match self.walk(path, root).1 {
            Node::Folder => Content::Folder,
            Node::Binary(binary) => Content::Binary(binary),
            Node::Like(source) => disk.content(&source),
            Node::Absent | Node::Link(_) => Content::Absent,
        }
    }

    /// The path with no link, of a folder that will be there.
    pub(super) fn real_folder(&self, path: &Path, root: &Path) -> Option<PathBuf> {
        let (real, node) = self.walk(path, root);
        matches!(node, Node::Folder).then_some(real)
    }

    fn walk(&self, path: &Path, root: &Path) -> (PathBuf, Node) {
        let mut pending: Vec<OsString> = path.iter().rev().map(OsString::from).collect();
        let mut here = PathBuf::from("/");
        let mut links = 0;
        while let Some(part) = pending.pop() {
            if part == ".." {
                here.pop();
                continue;
            } else if part == "." || part == "/" {
                continue;
            }
            here.push(part);
            match self.node(&here) {
                Node::Folder => {}
                Node::Link(target) if links < MAX_LINKS => {
                    links += 1;
                    here.pop();
                    if target.is_absolute() {
                        here = root.to_owned();
                    }
                    pending.extend(target.iter().rev().map(OsString::from));
                }
                node if pending.is_empty() => return (here, node),
                _ => return (here, Node::Absent),
            }
        }
        (here, Node::Folder)
    }

    /// What one archive lacks, another one that is installed with it may have.
    fn node(&self, path: &Path) -> Node {
        let own = self.own_node(path);
        if matches!(own, Node::Absent)
            && let Some(inner) = self
                .archives
                .iter()
                .find_map(|root| path.strip_prefix(root).ok())
        {
            let mut others = self
                .archives
                .iter()
                .map(|root| self.own_node(&root.join(inner)));
            return others
                .find(|node| !matches!(node, Node::Absent))
                .unwrap_or(own);
        }
        own
    }

    fn own_node(&self, path: &Path) -> Node {
        if let Some(node) = self.nodes.get(path) {
            return node.clone();
        }
        if self.folders.contains(path) {
            return Node::Folder;
        }
        let mut seen = self.seen_on_disk.lock();
        seen.entry(path.to_owned())
            .or_insert_with(|| self.node_on_disk(path))
            .clone()
    }

    /// A copied folder is merged into what is at its destination already.
    fn node_on_disk(&self, path: &Path) -> Node {
        let sources = self
            .copies
            .iter()
            .filter_map(|copy| Some(copy.from.join(path.strip_prefix(&copy.to).ok()?)));
        for source in sources.chain([path.to_owned()]) {
            let Ok(metadata) = source.symlink_metadata() else {
                continue;
            };
            if metadata.is_dir() {
                return Node::Folder;
            }
            return source.read_link().map_or(Node::Like(source), Node::Link);
        }
        Node::Absent
    }
}
