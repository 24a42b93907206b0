//! What a package's entries are called once libraries have new SONAMEs, and where links then point.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::exports::Exports;
use super::links::Links;
use super::placeholders::Placeholders;
use super::problem::{Gain, PackageNote, PackageProblem};
use super::{Distributions, Entries, EntryId, Form, Kind, Package, label};
use crate::edit::{FileId, Part};
use crate::elf::Image;
use crate::error::{Error, Result};
use crate::loader::Loader;
use crate::paths;
use crate::plan::{FilePlan, OpenedAs, Plan, Request};
use crate::remark::Remark;
use crate::text::{bytes_of, file_name, path_of};
use crate::world::{Lookups, Member};
use crate::write::forwarder;

/// The planned tree, as it differs from the entries.
#[derive(Default)]
pub struct Arrangement {
    /// New file names.
    pub names: HashMap<EntryId, PathBuf>,
    /// New targets of symbolic links.
    pub targets: HashMap<EntryId, PathBuf>,
    pub added: Vec<Addition>,
    pub links: Vec<NewLink>,
    pub gains: Vec<Gain>,
    pub notes: Vec<Remark>,
    pub warnings: Vec<Remark>,
    pub(super) new_files: Vec<NewFile>,
    pub(super) removed: HashSet<EntryId>,
    /// New contents of development files and of metadata.
    pub(super) texts: HashMap<EntryId, Vec<u8>>,
    /// For each link, where its chain ends.
    pub(super) leads_to: HashMap<EntryId, EntryId>,
    /// For each link into another package, the renamed library there.
    pub(super) leads_out: HashMap<EntryId, FileId>,
    /// The libraries whose edits its files, links and texts follow.
    pub(super) followed: BTreeSet<FileId>,
    /// The members that keep their bytes. A finished file of one is only a copy that was made early.
    pub(super) unchanged: HashSet<FileId>,
    /// The conda placeholders that files take on with their private copies.
    pub placeholders: BTreeMap<FileId, Placeholders>,
    /// From old to new.
    pub(super) sonames: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Of a Debian package's libraries, by their old SONAMEs.
    pub(super) exports: BTreeMap<Vec<u8>, Exports>,
}

/// A private copy from outside.
pub struct Addition {
    /// The entry beside which it lands.
    pub beside: EntryId,
    pub name: PathBuf,
    pub file: FileId,
    pub(super) mode: u32,
}

/// A link that keeps a library's old name working.
pub struct NewLink {
    /// The library, or the entry beside which that lands.
    pub beside: EntryId,
    pub name: PathBuf,
    pub target: PathBuf,
    /// The library, if it is a copy from outside.
    pub(super) copy: Option<FileId>,
    /// In a wheel, the library that takes the place of the link. It leads the loader to the same file.
    pub(super) forwarder: Option<Vec<u8>>,
}

/// A licence or an SBOM, or a folder for one.
pub(super) struct NewFile {
    pub beside: EntryId,
    /// From the folder of that entry.
    pub name: PathBuf,
    /// A folder has none.
    pub text: Option<Vec<u8>>,
}

/// What is being arranged.
pub(super) struct Tree<'a> {
    pub entries: &'a Entries,
    /// `None` for files that were named alone.
    pub package: Option<&'a Package>,
    pub links: Links<'a>,
    pub plan: &'a Plan,
    pub distributions: &'a Distributions,
    pub request: &'a Request,
    pub lookups: &'a Lookups<'a>,
    pub loader: &'a Loader,
}

/// A library whose bytes are in an output.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub image: &'a Arc<Image>,
    pub label: &'a Path,
}

/// The file itself, and the libraries that are linked into it.
pub(super) fn sources(file: &FilePlan) -> Vec<Source<'_>> {
    let Some(fusion) = &file.edits.fusion else {
        let Member { image, label, .. } = &file.member;
        return vec![Source { image, label }];
    };
    let parts = fusion.parts.iter();
    parts
        .map(|Part { image, label, .. }| Source { image, label })
        .collect()
}

/// The libraries of which a file holds a copy: itself if it comes from outside, and those that are linked in.
pub(super) fn absorbed_by(file: &FilePlan) -> Vec<Source<'_>> {
    let own = usize::from(!file.is_added());
    sources(file).into_iter().skip(own).collect()
}

impl Tree<'_> {
    pub fn label(&self, path: &Path) -> PathBuf {
        label(self.package, path)
    }
}

/// For each library that gets a new name, the entries that hold it or lead to it.
fn holders_of_renamed(tree: &Tree) -> BTreeMap<FileId, Vec<EntryId>> {
    let mut holders: BTreeMap<FileId, Vec<EntryId>> = BTreeMap::new();
    for id in tree.entries.indices() {
        if let Some(file) = tree.links.file_behind(id)
            && tree.plan.files[file].new_name().is_some()
        {
            holders.entry(file).or_default().push(id);
        }
    }
    holders
}

impl Arrangement {
    /// All that the loader sees.
    pub(super) fn of_names(tree: &Tree) -> Result<Self> {
        let Tree { entries, plan, .. } = *tree;
        let mut arrangement = Self::default();
        for file in entries.iter().filter_map(|entry| entry.file) {
            if plan.files[file].is_unchanged() || plan.files[file].is_linked_in {
                arrangement.unchanged.insert(file);
            }
        }
        for (file, holders) in holders_of_renamed(tree) {
            arrangement.rename(tree, &plan.files[file], &holders);
            for opened in &plan.files[file].opened_as {
                arrangement.keep_name(tree, file, &holders, opened);
            }
        }
        arrangement.retarget(tree);
        arrangement.add_copies(tree);
        if let Some(path) = arrangement.collision(entries) {
            return Err(Error::refused(
                &tree.label(&path),
                PackageProblem::NameTaken,
            ));
        }
        arrangement.keep_names_of_copies(tree);
        Ok(arrangement)
    }

    pub fn path(&self, entries: &Entries, id: EntryId) -> PathBuf {
        match self.names.get(&id) {
            Some(name) => entries[id].path.with_file_name(name),
            None => entries[id].path.clone(),
        }
    }

    /// Where each file of the plan will be among these entries. Of several places, the first comes last.
    pub fn files(&self, entries: &Entries) -> Vec<(FileId, PathBuf)> {
        let mut files = Vec::new();
        for id in entries.indices().rev() {
            files.extend(entries[id].file.map(|file| (file, self.path(entries, id))));
        }
        for added in &self.added {
            let path = entries[added.beside].path.with_file_name(&added.name);
            files.push((added.file, path));
        }
        files
    }

    /// The paths of all that the package will hold, as if it stayed in its place.
    pub fn paths(&self, entries: &Entries) -> HashSet<PathBuf> {
        let beside = |id: EntryId, name| paths::normalize(&entries[id].path.with_file_name(name));
        let kept = entries.indices().filter(|id| !self.removed.contains(id));
        let mut all: HashSet<PathBuf> = kept.map(|id| self.path(entries, id)).collect();
        all.extend(self.added.iter().map(|it| beside(it.beside, &it.name)));
        all.extend(self.links.iter().map(|it| beside(it.beside, &it.name)));
        all.extend(self.new_files.iter().map(|it| beside(it.beside, &it.name)));
        all
    }

    /// The private copies from outside, and the members that have libraries linked into them.
    pub(super) fn files_with_copies(&self, tree: &Tree) -> BTreeSet<FileId> {
        let members = tree.entries.iter().filter_map(|entry| entry.file);
        let fused = members.filter(|&file| tree.plan.files[file].edits.fusion.is_some());
        fused
            .chain(self.added.iter().map(|added| added.file))
            .collect()
    }

    /// With `libfoo.so.1` renamed, so is `libfoo.so.1.2`. Other names stay, such as the linker's `libfoo.so`.
    fn rename(&mut self, tree: &Tree, file: &FilePlan, holders: &[EntryId]) {
        let entries = tree.entries;
        let old = file.member.image.name();
        let new = file.new_name().unwrap_or_default();
        self.sonames.insert(old.to_vec(), new.to_vec());
        for &id in holders {
            if let Some(rest) = file_name(&entries[id].path).strip_prefix(old)
                && (rest.is_empty() || rest.starts_with(b"."))
            {
                self.set_name(entries, id, &[new, rest].concat());
            }
        }
        // The loader looks for the SONAME, so something beside the file must bear it.
        let Some(&real) = holders.iter().find(|&&id| entries[id].file.is_some()) else {
            return;
        };
        let wanted = entries[real].path.with_file_name(path_of(new));
        // conda's libsqlite3.so.0.8.6 has the SONAME of the libsqlite3.so.3.54.1 beside it, to which the link leads.
        let old_path = entries[real].path.with_file_name(path_of(old));
        let is_passed_by =
            || holders.iter().all(|&id| entries[id].path != old_path) && old_path.is_file();
        if !holders.iter().any(|&id| self.path(entries, id) == wanted) && !is_passed_by() {
            self.set_name(entries, real, new);
        }
    }

    /// Keeps a name working that a member passes to `dlopen`: `libamd_comgr.so.2` becomes a link to the new one.
    fn keep_name(&mut self, tree: &Tree, file: FileId, holders: &[EntryId], opened: &OpenedAs) {
        let entries = tree.entries;
        let name = path_of(&opened.name);
        let mut bearers = holders.to_vec();
        bearers.retain(|&id| entries[id].path.ends_with(name));
        if bearers.is_empty() {
            // It is only the SONAME, for which ldconfig would have made the link.
            bearers.extend(holders.iter().find(|&&id| entries[id].file.is_some()));
        } else {
            bearers.retain(|id| self.names.contains_key(id));
        }
        for beside in bearers {
            let mut links = self.links.iter();
            if links
                .any(|link| entries[link.beside].path == entries[beside].path && link.name == name)
            {
                continue;
            }
            self.add_link(tree, beside, file, &self.path(entries, beside), opened);
        }
    }

    /// The same for the copies from outside, where nothing has the name.
    fn keep_names_of_copies(&mut self, tree: &Tree) {
        for index in 0..self.added.len() {
            let Addition { beside, file, .. } = self.added[index];
            let library = tree.entries[beside]
                .path
                .with_file_name(&self.added[index].name);
            // In a `lib/` that packages share, the name belongs to the original's.
            let form = tree.package.and_then(Package::shipped_as);
            let is_shared = matches!(form, Some(Form::Conda | Form::Deb))
                && paths::is_library_folder(paths::folder(&library));
            for opened in tree.plan.files[file]
                .opened_as
                .iter()
                .filter(|_| !is_shared)
            {
                self.add_link(tree, beside, file, &library, opened);
                let path = library.with_file_name(path_of(&opened.name));
                if path.symlink_metadata().is_ok() || self.collision(tree.entries).is_some() {
                    self.links.pop();
                    self.notes.pop();
                }
            }
        }
    }

    /// `library` is where `file` will be.
    fn add_link(
        &mut self,
        tree: &Tree,
        beside: EntryId,
        file: FileId,
        library: &Path,
        opened: &OpenedAs,
    ) {
        let plan = &tree.plan.files[file];
        let (image, target) = (&plan.member.image, file_name(library));
        let name = path_of(&opened.name);
        let has_links = tree.package.is_none_or(Package::has_links);
        let note = match has_links {
            true => PackageNote::NameKept(opened.clone()),
            false => PackageNote::NameForwarded(opened.clone()),
        };
        self.notes.push(Remark::about(
            &tree.label(&library.with_file_name(name)),
            note,
        ));
        self.links.push(NewLink {
            beside,
            name: name.to_owned(),
            target: path_of(target).to_owned(),
            copy: plan.is_added().then_some(file),
            // By the SONAME, since a wheel may hold the library under several names.
            forwarder: (!has_links).then(|| forwarder(image, plan.new_name().unwrap_or(target))),
        });
    }

    pub(super) fn note_exports(&mut self, tree: &Tree) {
        for file in tree.entries.iter().filter_map(|entry| entry.file) {
            let FilePlan { member, edits, .. } = &tree.plan.files[file];
            let owner = || tree.distributions.owner(&member.path);
            if !self.unchanged.contains(&file) && owner().is_some_and(|it| it.form == Form::Deb) {
                let exports = Exports::new(&member.image, edits);
                self.exports.insert(member.image.name().to_vec(), exports);
            }
        }
    }

    /// It is a warning if the packager accepts it.
    pub(super) fn refuse(
        &mut self,
        tree: &Tree,
        label: &Path,
        problem: PackageProblem,
    ) -> Result<()> {
        self.warnings
            .push(tree.request.risks.judge(label, problem)?);
        Ok(())
    }

    fn set_name(&mut self, entries: &Entries, id: EntryId, name: &[u8]) {
        if file_name(&entries[id].path) == name {
            self.names.remove(&id);
        } else {
            self.names.insert(id, path_of(name).to_owned());
        }
    }

    fn retarget(&mut self, tree: &Tree) {
        let edited = edited_paths(tree);
        for (id, entry) in tree.entries.iter_enumerated() {
            let Kind::Link(target) = &entry.kind else {
                continue;
            };
            let Some(hop) = tree.links.next(id) else {
                // It leads to the link that ldconfig will make for a SONAME.
                let new = self.sonames.get(bytes_of(target));
                self.targets
                    .extend(new.map(|new| (id, path_of(new).to_owned())));
                continue;
            };
            let end = tree.links.end(id);
            self.leads_to.insert(id, end);
            // In a copy of the tree, an absolute link would still lead to the original.
            if hop.is_absolute
                && tree.package.is_some()
                && edited.contains(&*tree.entries[end].path)
            {
                let to = self.path(tree.entries, hop.to);
                let mut way = paths::relative(paths::folder(&entry.path), &to);
                if way.as_os_str().is_empty() {
                    way.push(".");
                }
                self.targets.insert(id, way);
            } else if let Some(name) = self.names.get(&hop.to) {
                self.targets.insert(id, target.with_file_name(name));
            }
        }
    }

    fn add_copies(&mut self, tree: &Tree) {
        let mut first_entries = HashMap::default();
        for (id, entry) in tree.entries.iter_enumerated().rev() {
            first_entries.extend(entry.file.map(|file| (file, id)));
        }
        for (file, copy) in tree.plan.files.iter_enumerated() {
            let user = copy.beside.filter(|_| copy.is_added());
            let Some(&beside) = user.and_then(|user| first_entries.get(&user)) else {
                continue;
            };
            let name = copy.new_name().unwrap_or(file_name(&copy.member.path));
            // Root will own it, and a build under umask 077 has made it for its owner alone.
            let readers = if tree.package.is_some_and(Package::is_shipped) {
                0o044
            } else {
                0
            };
            self.added.push(Addition {
                beside,
                name: path_of(name).to_owned(),
                file,
                mode: copy.member.image.file.metadata.mode() & 0o777 | readers,
            });
        }
    }

    /// A new path that something else has too.
    fn collision(&self, entries: &Entries) -> Option<PathBuf> {
        let mut taken = HashSet::default();
        let mut new = Vec::new();
        let mut seen = HashSet::default();
        for (id, entry) in entries.iter_enumerated() {
            // `tar cf x.tar lib/libfoo.so lib` stores the library twice.
            if !seen.insert(&entry.path) {
                continue;
            }
            if self.names.contains_key(&id) {
                new.push(self.path(entries, id));
            } else {
                taken.insert(entry.path.clone());
            }
        }
        for added in &self.added {
            new.push(entries[added.beside].path.with_file_name(&added.name));
        }
        for link in &self.links {
            new.push(entries[link.beside].path.with_file_name(&link.name));
        }
        new.into_iter().find(|path| !taken.insert(path.clone()))
    }
}

/// The edited files, and the folders that hold one.
fn edited_paths<'a>(tree: &Tree<'a>) -> HashSet<&'a Path> {
    let mut paths = HashSet::default();
    for entry in tree.entries {
        if entry
            .file
            .is_some_and(|file| !tree.plan.files[file].is_unchanged())
        {
            paths.extend(entry.path.ancestors());
        }
    }
    paths
}
