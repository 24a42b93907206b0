//! Who installed a file: a wheel by its RECORD, a conda package by conda-meta, or the package that still holds it.
//!
//! Distributions are installed, upgraded and removed apart from each other. So each is isolated by itself, and no
//! edit may make one depend on another's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::manifest;
use super::manifest::{Listing, Manifest};
use super::supplier::Supplier;
use super::{Form, Kind, Package, links};
use crate::edit::DistributionId;
use crate::paths;
use crate::text::{Text, file_name, show};

#[derive(Debug)]
pub struct Distribution {
    /// Unique among the answers of one `Distributions`.
    pub id: DistributionId,
    /// As its installer calls it: `tensorflow_cpu`, `libllvm19`.
    pub name: Text,
    /// The folder that it is installed in: site-packages, a conda prefix, or the top of a package.
    pub root: PathBuf,
    /// `Wheel`, `Conda` or `Deb`, whether it is packed or not.
    pub form: Form,
    /// Absolute, with no link but perhaps in the last component.
    pub files: Vec<PathBuf>,
    pub(super) manifests: Vec<Manifest>,
}

/// Reads each folder's manifests once, when a file below it is first asked about.
#[derive(Default)]
pub struct Distributions(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// For each folder, the files that its manifests list.
    sites: HashMap<PathBuf, Owners>,
    /// For each folder, its `lib/python3*/site-packages`.
    environments: HashMap<PathBuf, Vec<PathBuf>>,
    /// By the folder that each is unpacked in.
    archives: HashMap<PathBuf, Arc<Distribution>>,
    /// Links that no manifest lists, and that an edit replaces all the same.
    stops: HashSet<PathBuf>,
    count: usize,
}

type Owners = HashMap<PathBuf, Vec<Arc<Distribution>>>;

impl Distributions {
    /// The distribution of the file that `path` leads to. Where several list it the outermost wins, since that one
    /// installed it: a conda package holds a RECORD of its Python part, and a wheel those of what it vendors.
    pub fn owner(&self, path: &Path) -> Option<Arc<Distribution>> {
        let real = self.home(path);
        let mut known = self.0.lock();
        if let Some(archive) = real.ancestors().find_map(|root| known.archives.get(root)) {
            return Some(Arc::clone(archive));
        }
        known.listing(&real).into_iter().next()
    }

    /// The other archives of one name, such as a project's wheels for each Python. No two are installed together.
    pub fn alternatives_to(&self, id: Option<DistributionId>) -> Vec<DistributionId> {
        let known = self.0.lock();
        let Some(own) = known.archives.values().find(|it| Some(it.id) == id) else {
            return Vec::new();
        };
        let others = known.archives.values().filter(|it| it.id != own.id);
        let namesakes = others.filter(|it| it.form == own.form && it.name == own.name);
        namesakes.map(|it| it.id).collect()
    }

    /// What is known of the package of a library from outside.
    pub(super) fn supplier(&self, path: &Path) -> Option<Supplier> {
        let supplier = match self.owner(path) {
            Some(owner) => match owner.form {
                Form::Conda => manifest::conda_supplier(&owner.root, &owner.manifests),
                Form::Deb => manifest::deb_supplier(&owner.root),
                _ => manifest::wheel_supplier(&owner.manifests),
            },
            None => manifest::dpkg_supplier(path),
        };
        // The name becomes that of a folder.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
        supplier.filter(|Supplier { name, .. }| {
            name.chars().all(is_plain) && !name.trim_matches('.').is_empty()
        })
    }

    /// The file that `path` leads to, short of leaving an installation. With `uv --link-mode symlink`, each file in
    /// site-packages is a link into a cache that other environments share, and that link stands for the file.
    pub fn home(&self, path: &Path) -> PathBuf {
        let mut hops = links::hops(path).into_iter();
        let mut here = hops.next().unwrap_or_default();
        for next in hops {
            if self.0.lock().stops.contains(&here) {
                break;
            }
            if let Some(installed) = self.listing(&here).first()
                && paths::folder(&next) != paths::folder(&here)
                && !self
                    .listing(&next)
                    .iter()
                    .any(|other| other.root == installed.root)
                && !manifest::is_unpacked_package(&installed.root)
            {
                break;
            }
            here = next;
        }
        here
    }

    /// Makes a link stand for its file, which then no longer belongs to the distribution that the link leads into.
    pub fn stop_at(&self, link: &Path) {
        self.0.lock().stops.insert(link.to_owned());
    }

    /// Whether `path` is a link that stands for its file.
    pub fn is_linked_file(&self, path: &Path) -> bool {
        path.is_symlink() && path.is_file() && self.home(path) == path
    }

    /// Every distribution whose manifests list this very name, outermost first.
    pub fn listing(&self, path: &Path) -> Vec<Arc<Distribution>> {
        self.0.lock().listing(path)
    }

    /// Makes a packed distribution the owner of all its members, even of those that its manifest forgets.
    pub(super) fn add_archive(&self, package: &Package) {
        let own = manifest::listings(&package.root).into_iter().next();
        let mut listing = own.unwrap_or_default();
        if listing.name.0.is_empty() {
            listing.name = show(file_name(&package.path));
        }
        listing.form = package.form;
        listing.root.clone_from(&package.root);
        listing.files = (package.entries.iter())
            .filter(|entry| entry.kind != Kind::Folder)
            .map(|entry| entry.path.clone())
            .collect();
        let mut known = self.0.lock();
        let distribution = known.number(listing);
        known.archives.insert(package.root.clone(), distribution);
    }

    /// Makes a package the owner of its files where the loader sees them.
    pub(super) fn add_installation(&self, package: &Package) {
        let mut entries = package.entries.iter().filter(|it| it.kind == Kind::Elf);
        if let Some(owner) = entries.find_map(|entry| self.owner(&entry.path)) {
            let root = package.seen_root().to_owned();
            self.0.lock().archives.insert(root, owner);
        }
    }
}

impl Known {
    fn listing(&mut self, path: &Path) -> Vec<Arc<Distribution>> {
        let folders: Vec<&Path> = path.ancestors().skip(1).collect();
        let mut found = Vec::new();
        for folder in folders.iter().rev() {
            found.extend(self.site(folder).get(path).into_iter().flatten().cloned());
        }
        if !found.is_empty() {
            return found;
        }
        // pip also installs beside site-packages: mkl's RECORD lists ../../libmkl_rt.so.2.
        for folder in folders {
            let sites = self.environments.entry(folder.to_owned());
            for site in sites.or_insert_with(|| site_packages(folder)).clone() {
                found.extend(self.site(&site).get(path).into_iter().flatten().cloned());
            }
        }
        found
    }

    fn site(&mut self, folder: &Path) -> &Owners {
        if !self.sites.contains_key(folder) {
            let mut owners = Owners::default();
            for listing in manifest::listings(folder) {
                let distribution = self.number(listing);
                owners.reserve(distribution.files.len());
                for file in &distribution.files {
                    let of_file = owners.entry(file.clone()).or_default();
                    of_file.push(Arc::clone(&distribution));
                }
            }
            self.sites.insert(folder.to_owned(), owners);
        }
        &self.sites[folder]
    }

    fn number(&mut self, listing: Listing) -> Arc<Distribution> {
        let id = DistributionId::new(self.count);
        self.count += 1;
        Arc::new(Distribution {
            id,
            name: listing.name,
            root: listing.root,
            form: listing.form,
            files: listing.files,
            manifests: listing.manifests,
        })
    }
}

/// The folders, from this one up, in which distributions are installed, or environments with such a folder.
/// No manifest is read.
pub fn sites_above(path: &Path) -> Vec<PathBuf> {
    let path = paths::resolve(path);
    let mut sites = Vec::new();
    for folder in path.ancestors() {
        let mut inner = site_packages(folder);
        inner.retain(|site| manifest::is_site(site));
        if !inner.is_empty() || manifest::is_site(folder) {
            sites.push(folder.to_owned());
        }
        sites.extend(inner);
    }
    sites
}

/// The folder that has a site's `bin/`, or else the site itself.
pub(super) fn environment_of(site: &Path) -> &Path {
    let environment = site.ancestors().nth(3);
    environment
        .filter(|it| site_packages(it).iter().any(|own| own == site))
        .unwrap_or(site)
}

/// A venv in a tarball has no Python, and nor has the folder of `pip --prefix`. The system's own are dpkg's.
fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let mut sites = Vec::new();
    if ["/", "/usr"].map(Path::new).contains(&environment) {
        return sites;
    }
    for python in paths::children(&environment.join("lib")) {
        if file_name(&python).starts_with(b"python3") {
            sites.push(paths::resolve(&python.join("site-packages")));
            sites.push(paths::resolve(&python.join("dist-packages")));
        }
    }
    sites.sort_unstable();
    sites.dedup();
    sites
}
