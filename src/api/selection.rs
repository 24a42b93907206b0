//! Which symbols a job is about.

use std::path::PathBuf;

use crate::select::Select;

/// The union of its selectors, less what it keeps.
///
/// Each method stands for the flag of its name, and may repeat.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Selection(pub(super) Select);

impl Selection {
    /// Selects nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An origin of the catalogue, such as `llvm`.
    pub fn origin(mut self, name: &str) -> Self {
        self.0.origins.push(name.into());
        self
    }

    /// A C++ scope (`foo::`) or a C prefix (`ZSTD_`). An origin's root namespace means the whole origin.
    pub fn prefix(mut self, prefix: &str) -> Self {
        self.0.prefixes.push(prefix.into());
        self
    }

    /// Takes a root namespace in [`prefix`](Self::prefix) as that scope alone.
    pub fn exact(mut self) -> Self {
        self.0.exact = true;
        self
    }

    /// The raw or demangled names that match, as `--match` does.
    pub fn matching(mut self, glob: &str) -> Self {
        self.0.globs.push(glob.into());
        self
    }

    /// Every name that a `.a`, `.o` or `.so` defines.
    pub fn like(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.like.push(file.into());
        self
    }

    /// Whatever would bind across with this library.
    pub fn against(mut self, library: impl Into<PathBuf>) -> Self {
        self.0.against.push(library.into());
        self
    }

    /// Every export.
    pub fn all(mut self) -> Self {
        self.0.all = true;
        self
    }

    /// The needed libraries whose names match, each whole. Only hiding and fusing make them private.
    pub fn private(mut self, glob: &str) -> Self {
        self.0.private.push(glob.into());
        self
    }

    /// Spares the raw or demangled names that match.
    pub fn keep(mut self, glob: &str) -> Self {
        self.0.keep.push(glob.into());
        self
    }

    /// Spares the names or globs in a file, one on each line.
    pub fn keep_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.0.keep_files.push(file.into());
        self
    }
}
