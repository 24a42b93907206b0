//! Where a package's files will be once it is installed.
//!
//! pip puts `x.data/data/lib/libLLVM.so` in `PREFIX/lib`, and conda a noarch package's `site-packages/` in
//! `PREFIX/lib/python3.12/`. `$ORIGIN/../../..` means nothing in the packed tree. So such a package is installed in a
//! scratch folder, and the loader is shown that. It is written from the packed tree as any other.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use foldhash::HashMap;

use super::installation::{Installation, Place, Scheme};
use super::{Form, Kind, Package, manifest};
use crate::paths;

impl Scheme {
    pub fn of(package: &Package) -> Option<Self> {
        match package.shipped_as()? {
            Form::Wheel => Some(Self::Wheel),
            Form::Conda if manifest::is_noarch_python(&package.root) => Some(Self::CondaNoarch),
            _ => None,
        }
    }

    /// Whether the installer moves any ELF file away from the rest.
    pub fn moves_files(self, package: &Package) -> bool {
        let mut files = package.entries.iter().filter(|it| it.kind == Kind::Elf);
        files.any(|entry| {
            let inner = package.inner(&entry.path);
            match (self, self.place(inner)) {
                (Self::Wheel, Place::Site(rest)) => rest != inner,
                (Self::CondaNoarch, Place::Prefix(_)) => false,
                _ => true,
            }
        })
    }
}

impl Installation {
    /// `python` is the name of the folder that holds site-packages.
    pub(super) fn create(
        package: &Package,
        scheme: Scheme,
        prefix: PathBuf,
        python: &str,
    ) -> io::Result<Self> {
        let mut installation = Self {
            site: prefix.join("lib").join(python).join("site-packages"),
            prefix,
            scheme,
            packed: HashMap::default(),
        };
        fs::create_dir_all(&installation.site)?;
        let mut links = Vec::new();
        for entry in &package.entries {
            let place = installation.place(package.inner(&entry.path));
            let is_new = entry.kind != Kind::Folder
                && (installation
                    .packed
                    .insert(place.clone(), entry.path.clone()))
                .is_none();
            if !is_new {
                continue;
            }
            fs::create_dir_all(paths::folder(&place))?;
            match &entry.kind {
                Kind::Link(target) => links.push((target.clone(), place)),
                Kind::Packed | Kind::Special => {}
                _ if package.is_archive() && !entry.path.is_file() => {}
                _ if package.is_archive() => fs::hard_link(&entry.path, place)?,
                // Another hard link would change the file of a folder, and a symbolic one a program's `$ORIGIN`.
                _ if entry.kind == Kind::Elf || entry.file.is_some() => {
                    fs::copy(&entry.path, place)?;
                }
                _ => links.push((entry.path.clone(), place)),
            }
        }
        // Last, so that nothing is written through one. A name that is taken belongs to a folder.
        links.retain(|(_, place)| place.symlink_metadata().is_err());
        for (target, place) in links {
            symlink(target, place)?;
        }
        Ok(installation)
    }
}
