//! The selectors, as they were typed.

use std::path::PathBuf;

use crate::elf;
use crate::error::Result;
use crate::remark::Remark;

/// The union of its selectors, less what it keeps.
#[derive(Debug, Clone, Default)]
pub struct Select {
    pub origins: Vec<String>,
    pub prefixes: Vec<String>,
    /// An origin's root namespace means that scope alone.
    pub exact: bool,
    pub globs: Vec<Vec<u8>>,
    pub like: Vec<PathBuf>,
    /// Libraries to isolate from. The job resolves them into `origins`, `names` and `private`.
    pub against: Vec<PathBuf>,
    pub names: Vec<Vec<u8>>,
    /// What the user should know of that.
    pub notes: Vec<Remark>,
    pub all: bool,
    pub private: Vec<Vec<u8>>,
    pub keep: Vec<Vec<u8>>,
    pub keep_files: Vec<PathBuf>,
    /// Their contents.
    pub keep_lists: Vec<Vec<u8>>,
}

impl Select {
    /// Reads the files of `--like` and `--keep-file`, so that planning need not.
    pub fn read_files(&mut self) -> Result<()> {
        for path in &self.like {
            self.names.extend(elf::defined_names(path)?);
        }
        let lists = self
            .keep_files
            .iter()
            .map(|path| crate::typed::read_typed(path));
        self.keep_lists = lists.collect::<Result<_>>()?;
        Ok(())
    }

    /// Whether anything is asked for by name. `against` does not count: it stands for what it resolves to.
    pub fn has_selector(&self) -> bool {
        let lists = [
            self.origins.len(),
            self.prefixes.len(),
            self.globs.len(),
            self.like.len(),
            self.names.len(),
        ];
        self.all || !self.private.is_empty() || lists.iter().any(|&len| len > 0)
    }
}
