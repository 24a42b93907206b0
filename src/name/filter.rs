//! Which of a package's files are meant.

use std::path::Path;

use super::glob::Glob;
use crate::text::{bytes_of, file_name};

/// `--include` and `--exclude`: each is tried on the path within the package, and on the file's name.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
}

impl Filter {
    pub fn admits(&self, path: &Path) -> bool {
        let is_included = self.include.is_empty() || any_matches(&self.include, path);
        is_included && !self.excludes(path)
    }

    pub fn excludes(&self, path: &Path) -> bool {
        any_matches(&self.exclude, path)
    }
}

/// A glob that names a folder takes all that is in it.
fn any_matches(globs: &[Glob], path: &Path) -> bool {
    globs.iter().any(|glob| {
        glob.matches(file_name(path)) || path.ancestors().any(|part| glob.matches(bytes_of(part)))
    })
}
