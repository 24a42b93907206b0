//! Which of a package's files are meant.

use std::path::Path;

use super::glob::Glob;
use crate::text::{bytes_of, file_name};

/// `--include` and `--exclude`: each is tried on the path within the package, and on the file's name.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    /// Those of a recipe's steps. A file that all of them leave out is left out.
    pub steps: Vec<Self>,
}

impl Filter {
    pub fn admits(&self, path: &Path) -> bool {
        self.admits_renamed(path, path)
    }

    /// A file that an earlier step has renamed answers to both names.
    pub fn admits_renamed(&self, old: &Path, new: &Path) -> bool {
        let names =
            |globs: &[Glob]| any_matches(globs, old) || old != new && any_matches(globs, new);
        let mut steps = self.steps.iter();
        (self.include.is_empty() || names(&self.include))
            && !names(&self.exclude)
            && (self.steps.is_empty() || steps.any(|step| step.admits_renamed(old, new)))
    }

    pub fn is_empty(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty() && self.steps.is_empty()
    }

    pub fn has_include(&self) -> bool {
        !self.include.is_empty() || self.steps.iter().any(Self::has_include)
    }

    /// Whether it is left out by name, and not merely not included.
    pub fn excludes(&self, path: &Path) -> bool {
        any_matches(&self.exclude, path)
            || !self.steps.is_empty() && self.steps.iter().all(|step| step.excludes(path))
    }
}

/// A glob that names a folder takes all that is in it. Only a folder's whole name counts at any depth, or
/// `lib*` would take all of `usr/lib`.
fn any_matches(globs: &[Glob], path: &Path) -> bool {
    globs.iter().any(|glob| {
        glob.matches(file_name(path))
            || path
                .iter()
                .any(|part| bytes_of(part.as_ref()) == &glob.pattern()[..])
            || path.ancestors().any(|part| glob.matches(bytes_of(part)))
    })
}
