//! The libraries that an edit makes a package's file need, and how the file finds them once it is installed.
//!
//! The proof cannot tell: it finds them through `--library-path`, which no user of the package has. conda's libLLVM
//! finds zstd at `$ORIGIN/.`, and its copy in `bin/` must look in `$ORIGIN/../lib`.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::naming::{Source, Tree, absorbed_by, sources};
use super::{Arrangement, Distributions, Form, Inputs, Package, manifest, platform};
use crate::edit::{FileId, PathKind};
use crate::loader::{self, Found, Loader, ObjectId, Process, Via};
use crate::paths;
use crate::plan::{FilePlan, Plan, Position, Request, Route, Way};
use crate::text::{file_name, path_of};
use crate::world::Set;

#[derive(Clone, Copy)]
pub(super) struct Need<'a> {
    pub name: &'a [u8],
    /// The copy that needs it, or else the file itself.
    pub source: Source<'a>,
    /// `set-needed` names it.
    pub is_asked_for: bool,
}

pub(super) fn brought<'a>(file: &'a FilePlan, request: &Request) -> Vec<Need<'a>> {
    let sources = sources(file);
    let copies = absorbed_by(file);
    let mut needs = Vec::new();
    for name in file.edits.linkage.libraries() {
        let has_it = |source: &&Source| source.image.linkage.libraries().any(|it| it == name);
        let need = |&source, is_asked_for| Need {
            name,
            source,
            is_asked_for,
        };
        needs.extend(
            copies
                .iter()
                .filter(has_it)
                .map(|source| need(source, false)),
        );
        if request.adds_needed(name) && !sources.iter().any(|source| has_it(&source)) {
            needs.extend(sources.first().map(|source| need(source, true)));
        }
    }
    needs
}

impl Need<'_> {
    /// Whether it comes with a library from outside the package.
    pub fn is_foreign(&self, package: &Package) -> bool {
        !self.source.image.file.path.starts_with(&package.root)
    }

    fn found(&self, loader: &Loader) -> Option<Found> {
        let image = self.source.image;
        let process = Process::of(loader, &image.file.path, image).ok()?;
        process.search(ObjectId::FIRST, self.name)
    }

    /// The files that may answer it today. The RPATH of a source's user may lead to the one beside it.
    pub fn providers(&self, loader: &Loader) -> Vec<PathBuf> {
        let found = self.found(loader).map(|found| found.path);
        let beside = (self.source.image.file.path).with_file_name(path_of(self.name));
        let paths = found.into_iter().chain(beside.exists().then_some(beside));
        paths.map(|path| paths::resolve_folder(&path)).collect()
    }

    /// The folder in which another package will have it, from the root that both are installed in, if it takes a search
    /// path to get there.
    fn folder(&self, form: Form, loader: &Loader, owners: &Distributions) -> Option<PathBuf> {
        let within_owner = |path: &Path| {
            let root = match owners.owner(path) {
                Some(owner) if owner.form == form => owner.root.clone(),
                None if form == Form::Deb => manifest::dpkg_root(path)?,
                _ => return None,
            };
            Some(paths::folder(path).strip_prefix(root).ok()?.to_owned())
        };
        if form == Form::Conda {
            let providers = self.providers(loader);
            let known = providers.iter().find_map(|path| within_owner(path));
            return known.or(Some("lib".into()));
        }
        let found = self.found(loader)?;
        let is_relative =
            matches!(&found.via, Via::SearchPath { entry, .. } if loader::mentions_origin(entry));
        let folder = is_relative.then(|| within_owner(&paths::resolve_folder(&found.path)))??;
        (form != Form::Deb || !is_searched_on_debian(&folder)).then_some(folder)
    }
}

/// Whether ld.so looks in this folder of a package by itself, as in `usr/lib/x86_64-linux-gnu`.
fn is_searched_on_debian(inner: &Path) -> bool {
    let is_triplet = memchr::memmem::find(file_name(inner), b"-linux-").is_some();
    let folder = inner.parent().filter(|_| is_triplet).unwrap_or(inner);
    let is_in = |top| ["lib", "lib32", "lib64"].map(|lib| Path::new(top).join(lib) == folder);
    ["", "usr", "usr/local"]
        .map(is_in)
        .as_flattened()
        .contains(&true)
}

impl Inputs {
    /// The entries by which a package's files find what other packages install. `home` is where it is planned to be.
    pub fn routes_out_of(
        &self,
        (package, home): (&Package, &Path),
        plan: &Plan,
        request: &Request,
        set: &Set,
        loader: &Loader,
    ) -> Vec<Route> {
        let mut routes = Vec::new();
        let Some(form) = package.shipped_as() else {
            return routes;
        };
        let root = match &package.installation {
            Some(installation) if form == Form::Wheel => &installation.site,
            _ => home,
        };
        for (owner, file) in plan.files.iter_enumerated() {
            let from = &file.member.folders[0];
            if file.is_linked_in || !from.starts_with(home) {
                continue;
            }
            for need in brought(file, request) {
                let is_outside = match need.is_asked_for {
                    true => self.files.iter().all(|it| it.image.name() != need.name),
                    false => need.is_foreign(package),
                };
                if !is_outside || platform::is_libc(need.name) || need.name.contains(&b'/') {
                    continue;
                }
                let Some(folder) = need.folder(form, loader, &self.distributions) else {
                    continue;
                };
                let to = paths::normalize(&root.join(folder));
                let mut entries = file.edits.linkage.search_entries();
                if entries.any(|entry| paths::normalize(&loader::expand(entry, from)) == to)
                    || !set.can_lead(from, &to)
                {
                    continue;
                }
                let way = Way::Entry {
                    entry: paths::from_origin(&paths::relative(from, &to)),
                    position: Position::Last,
                    // A RUNPATH would cut it off from the RPATH of its user.
                    kind: PathKind::Rpath,
                    musl: false,
                    departure: None,
                };
                let library = need.name.to_vec();
                routes.push(Route {
                    owner,
                    library,
                    way,
                });
            }
        }
        routes
    }
}

/// The libraries that a package will hold, and who can find them.
pub(super) struct Holdings<'a> {
    plan: &'a Plan,
    package: &'a Package,
    /// For each name, the folders that have it, as the loader sees them.
    folders: HashMap<Vec<u8>, Vec<PathBuf>>,
    origins: HashMap<FileId, PathBuf>,
}

impl<'a> Holdings<'a> {
    pub fn new(tree: &Tree<'a>, package: &'a Package, arrangement: &Arrangement) -> Self {
        let mut folders: HashMap<Vec<u8>, Vec<PathBuf>> = HashMap::default();
        let mut origins = HashMap::default();
        let folder_of = |path: &Path| paths::folder(&package.seen(path)).to_owned();
        let mut add = |name: &[u8], path: &Path| {
            (folders.entry(name.to_vec()).or_default()).push(folder_of(path));
        };
        for path in arrangement.paths(tree.entries) {
            add(file_name(&path), &path);
        }
        for (file, path) in arrangement.files(tree.entries) {
            let library = &tree.plan.files[file];
            add(file_name(&path), &path);
            add(library.name(), &path);
            origins.insert(file, folder_of(&path));
        }
        // A name that a library loses was the package's own, and leads nowhere now.
        for &id in arrangement.names.keys() {
            let name = file_name(&tree.entries[id].path);
            folders.entry(name.to_vec()).or_default();
        }
        Self {
            plan: tree.plan,
            package,
            folders,
            origins,
        }
    }

    pub fn has(&self, name: &[u8]) -> bool {
        self.folders.contains_key(file_name(path_of(name)))
    }

    /// Whether the package itself answers a need. The libz in `x.libs/` is of no use to a copy in `x/` that has no path
    /// there, unless each file that loads the copy has loaded it already, or passes on an RPATH.
    pub fn answers(&self, file: FileId, need: &Need) -> bool {
        let form = self.package.shipped_as();
        let is_in_doubt = form.is_some() && need.is_foreign(self.package);
        let Some(folders) = self.folders.get(need.name).filter(|_| is_in_doubt) else {
            return self.has(need.name);
        };
        let is_searched = |folder: &PathBuf| is_searched_on_debian(self.package.inner(folder));
        let FilePlan { member, edits, .. } = &self.plan.files[file];
        let was_needed = !self.plan.files[file].is_added()
            && member.image.linkage.libraries().any(|it| it == need.name);
        if form == Some(Form::Deb) && folders.iter().any(is_searched)
            || was_needed
            || self.leads(file, folders)
        {
            return true;
        }
        let mut seen = HashSet::default();
        let mut pending = vec![file];
        while let Some(library) = pending.pop() {
            let users = self.users_of(self.plan.files[library].name());
            if users.is_empty() {
                return false;
            }
            for user in users {
                let linkage = &self.plan.files[user].edits.linkage;
                let is_inherited = edits.linkage.runpath.is_none() && linkage.runpath.is_none();
                let provides = linkage.libraries().any(|it| it == need.name)
                    || is_inherited && self.leads(user, folders);
                if !provides && seen.insert(user) {
                    pending.push(user);
                }
            }
        }
        true
    }

    fn users_of(&self, name: &[u8]) -> Vec<FileId> {
        let needs = |file: &FileId| {
            let mut needed = self.plan.files[*file].edits.linkage.libraries();
            needed.any(|it| file_name(path_of(it)) == name)
        };
        self.origins.keys().copied().filter(needs).collect()
    }

    /// Whether a file's own search path leads to one of these folders.
    fn leads(&self, file: FileId, folders: &[PathBuf]) -> bool {
        let mut entries = self.plan.files[file].edits.linkage.search_entries();
        entries.any(|entry| {
            let folder = match path_of(entry).strip_prefix("/") {
                Ok(inner) => self.package.root.join(inner),
                Err(_) => loader::expand(entry, &self.origins[&file]),
            };
            folders.contains(&paths::resolve(&folder))
        })
    }
}
