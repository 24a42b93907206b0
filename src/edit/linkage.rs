//! Changes to a file's names, each made wherever the name is repeated.

use crate::elf::Linkage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PathKind {
    Rpath,
    Runpath,
}

impl Linkage {
    pub fn set_soname(&mut self, name: Vec<u8>) {
        if self.soname.as_ref() == Some(&name) {
            return;
        }
        // RPM's Provides reads the base version.
        for base in self.definitions.iter_mut().filter(|node| node.is_base()) {
            base.name.clone_from(&name);
        }
        self.soname = Some(name);
    }

    /// Renames dependencies, all at once.
    pub fn replace_needed(&mut self, renames: &[(Vec<u8>, Vec<u8>)]) {
        let lists = [&mut self.needed, &mut self.filtees, &mut self.auxiliaries];
        let in_needs = self.needs.iter_mut().map(|need| &mut need.file);
        for name in lists.into_iter().flatten().chain(in_needs) {
            if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
                name.clone_from(new);
            }
        }
    }

    /// Of the search path in force.
    pub fn path_kind(&self) -> Option<PathKind> {
        match (&self.runpath, &self.rpath) {
            (Some(_), _) => Some(PathKind::Runpath),
            (None, Some(_)) => Some(PathKind::Rpath),
            (None, None) => None,
        }
    }

    /// A file that has both kinds keeps both, unless the one in force changes.
    pub fn set_search_path(&mut self, list: Option<Vec<u8>>, kind: PathKind) {
        let keeps_kind = self.path_kind().is_none_or(|old| old == kind);
        if keeps_kind && self.search_path() == list.as_deref() {
            return;
        }
        (self.rpath, self.runpath) = match kind {
            PathKind::Rpath => (list, None),
            PathKind::Runpath => (None, list),
        };
    }
}
