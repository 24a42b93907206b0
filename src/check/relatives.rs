//! The files of a distribution that must be edited along with some of its others.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Checker, File, Finding, Isolate};
use crate::elf::Key;
use crate::text::file_name;

/// A distribution's ELF files, indexed once for all the cures in it.
#[derive(Default)]
pub(super) struct Relatives {
    by_name: HashMap<Vec<u8>, Vec<Arc<File>>>,
    /// By the name of a library that they need.
    users: HashMap<Vec<u8>, Vec<Arc<File>>>,
    /// By the hash of a name that they import with no version, and so from whoever has it.
    importers: HashMap<u32, Vec<Arc<File>>>,
}

impl Relatives {
    pub fn of(files: &[Arc<File>]) -> Self {
        let mut relatives = Self::default();
        for file in files {
            let image = &file.image;
            let namesakes = relatives.by_name.entry(image.name().to_vec());
            namesakes.or_default().push(Arc::clone(file));
            for name in &image.linkage.needed {
                let users = relatives.users.entry(name.clone()).or_default();
                users.push(Arc::clone(file));
            }
            for import in image.imports() {
                if image.version(import.versym).node().is_none() {
                    let importers = relatives.importers.entry(Key::gnu_hash(import.name));
                    importers.or_default().push(Arc::clone(file));
                }
            }
        }
        relatives
    }

    /// Those that share a crossing name with a cure's files or are its private libraries, and all
    /// that need any of these, directly or not. The rivals stay as they are.
    pub fn following(
        &self,
        checker: &Checker,
        cure: &Isolate,
        findings: &[&Finding],
    ) -> Vec<Arc<File>> {
        let mut pending: Vec<&Arc<File>> = cure.files.iter().collect();
        for name in &cure.selection.private {
            pending.extend(self.users.get(name).into_iter().flatten());
            pending.extend(self.by_name.get(name).into_iter().flatten());
        }
        // The runtime's names can be had from the runtime.
        let crossing = findings
            .iter()
            .filter(|finding| !finding.is_about_runtime());
        for name in crossing.flat_map(|finding| &finding.symbols) {
            pending.extend(self.sharing(checker, cure, name));
        }
        let mut seen: HashSet<_> = cure.rivals.iter().map(|rival| &rival.path).collect();
        let mut all = Vec::new();
        let mut next = 0;
        while let Some(&file) = pending.get(next) {
            next += 1;
            if seen.insert(&file.path) {
                all.push(Arc::clone(file));
                for name in [file.image.name(), file_name(&file.path)] {
                    pending.extend(self.users.get(name).into_iter().flatten());
                }
            }
        }
        all
    }

    /// Those that import a name which the cure's files define, and the libraries that these need
    /// and that define it too.
    fn sharing(&self, checker: &Checker, cure: &Isolate, name: &[u8]) -> Vec<&Arc<File>> {
        let key = Key::new(name);
        let mut sharers = Vec::new();
        for definer in cure.files.iter().filter(|file| file.image.defines(&key)) {
            let importers = self.importers.get(&Key::gnu_hash(name));
            sharers.extend(importers.into_iter().flatten());
            let needed = definer.image.linkage.needed.iter();
            let needed = needed.filter_map(|name| self.by_name.get(name)).flatten();
            sharers.extend(needed.filter(|library| {
                library.image.defines(&key) && !checker.catalogue.is_runtime_library(&library.image)
            }));
        }
        sharers
    }
}
