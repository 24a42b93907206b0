//! The patchelf front: one file at a time, exactly as asked.
//!
//! patchelf takes its flags in a fixed order, whatever their order on the command line, and every `--print-` flag
//! comes before the edits that would change its answer. So the answers are read from the input, and all the edits
//! become one plan.

mod file;
mod header_bytes;
mod name_map;
mod problem;
mod shrink;

pub use file::FrontFile;
pub use name_map::read_name_map;
pub use problem::{FrontProblem, MapFlaw};

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Common, Destination, EditJob};
use crate::edit::Attributes;
use crate::elf::{Image, Table};
use crate::error::Result;
use crate::paths;
use crate::plan::{Edit, NeededChange, PathChange, PathKind, Request, SonameChange, SymbolChanges};
use crate::progress::Silent;

#[derive(Debug, Default)]
pub struct FrontJob {
    pub soname: Option<Vec<u8>>,
    pub search_path: Option<SearchPathEdit>,
    pub forces_rpath: bool,
    pub removed: BTreeSet<Vec<u8>>,
    pub replaced: BTreeMap<Vec<u8>, Vec<u8>>,
    pub added: BTreeSet<Vec<u8>>,
    pub symbols: SymbolChanges,
    pub attributes: Attributes,
    pub keeps_old_tables: bool,
    pub page_size: u64,
    pub output: Option<PathBuf>,
}

#[derive(Debug)]
pub enum SearchPathEdit {
    Change(PathChange),
    /// Keeps the folders that hold a needed library, and that start with one of these, if there are any.
    Shrink {
        allowed: Vec<Vec<u8>>,
    },
}

impl FrontJob {
    pub fn run(&self, file: &FrontFile) -> Result<()> {
        let mut edits = self.table_edits(file)?;
        let input = paths::resolve(file.path);
        let output = self
            .output
            .as_deref()
            .map(paths::resolve)
            .filter(|output| *output != input);
        if edits.is_empty() && !file.has_editable_tables() {
            return header_bytes::edit(file, &self.attributes, output.as_deref());
        }
        if self.attributes != Attributes::default() {
            edits.push(Edit::Attributes(self.attributes.clone()));
        }
        if edits.is_empty() && output.is_none() {
            return Ok(());
        }
        let job = EditJob {
            command: "patchelf",
            common: Common {
                inputs: vec![file.path.to_owned()],
                ..Common::default()
            },
            request: Request {
                edits,
                verbatim: true,
                page_size: self.page_size,
                keeps_old_tables: self.keeps_old_tables,
                ..Request::default()
            },
            destination: output.map_or(Destination::InPlace, Destination::Path),
            ..EditJob::default()
        };
        job.run(&Silent).map(drop)
    }

    /// Fails if the file lacks what an edit is to change.
    fn table_edits(&self, file: &FrontFile) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        if let Some(name) = self
            .soname
            .clone()
            .filter(|_| file.headers.is_shared_object)
        {
            file.image(".dynamic")?;
            edits.push(Edit::Soname {
                change: SonameChange::Name(name),
                only: Vec::new(),
            });
        }
        if self.attributes.interpreter.is_some() {
            file.interpreter()?;
            file.image(".dynamic")?;
        }
        if let Some(edit) = self.search_path.as_ref().filter(|_| !file.is_debug_file()) {
            edits.extend(self.search_path_edit(edit, file.image(".dynamic")?)?);
        }
        for change in self.needed_changes() {
            file.image(".dynamic")?;
            edits.push(Edit::Needed(change));
        }
        if !self.symbols.unversioned.is_empty()
            && file.image(".dynstr")?.table(Table::Versym).is_none()
        {
            return Err(file.lacks(".gnu.version"));
        }
        if self.attributes.skips_default_folders || self.attributes.has_debug_entry {
            file.image(".dynamic")?;
            edits.push(Edit::Attributes(self.attributes.clone()));
        }
        if !self.symbols.unversioned.is_empty() || !self.symbols.new_names.is_empty() {
            file.image(".dynsym")?;
            edits.push(Edit::Symbols(self.symbols.clone()));
        }
        Ok(edits)
    }

    fn search_path_edit(&self, edit: &SearchPathEdit, image: &Image) -> Result<Option<Edit>> {
        let change = match edit {
            SearchPathEdit::Change(change) => change.clone(),
            SearchPathEdit::Shrink { .. } if image.linkage.search_path().is_none() => {
                return Ok(None);
            }
            SearchPathEdit::Shrink { allowed } => {
                PathChange::Set(shrink::search_path(image, allowed)?)
            }
        };
        let kind = if self.forces_rpath {
            PathKind::Rpath
        } else {
            PathKind::Runpath
        };
        Ok(Some(Edit::SearchPath {
            change,
            kind: Some(kind),
        }))
    }

    fn needed_changes(&self) -> Vec<NeededChange> {
        let mut changes = Vec::from_iter(self.removed.iter().cloned().map(NeededChange::Remove));
        if !self.replaced.is_empty() {
            changes.push(NeededChange::Replace(
                self.replaced.clone().into_iter().collect(),
            ));
        }
        // They come first, sorted by name.
        changes.extend(self.added.iter().rev().cloned().map(NeededChange::Prepend));
        changes
    }
}
