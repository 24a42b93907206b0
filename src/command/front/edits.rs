//! What patchelf's flags make of one file's tables. No other file is thought of.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use object::elf;

use super::file::FrontFile;
use super::shrink;
use crate::edit::{Attributes, Edits, PathKind};
use crate::elf::{Image, Table, VERSYM_GLOBAL};
use crate::error::Result;
use crate::loader::{Loader, ObjectId, Process, SearchOptions};
use crate::plan;

#[derive(Debug, Default)]
pub struct Changes {
    pub soname: Option<Vec<u8>>,
    pub search_path: Option<SearchPathEdit>,
    pub forces_rpath: bool,
    pub removed: BTreeSet<Vec<u8>>,
    pub replaced: BTreeMap<Vec<u8>, Vec<u8>>,
    pub added: BTreeSet<Vec<u8>>,
    /// The symbols that lose their version, by their old names.
    pub unversioned: HashSet<Vec<u8>>,
    pub new_names: HashMap<Vec<u8>, Vec<u8>>,
    pub attributes: Attributes,
    pub keeps_old_tables: bool,
    pub page_size: u64,
}

#[derive(Debug)]
pub enum SearchPathEdit {
    Set(Vec<u8>),
    Add(Vec<u8>),
    Remove,
    /// Keeps the folders that hold a needed library, and that start with one of these, if there are any.
    Shrink {
        allowed: Vec<Vec<u8>>,
    },
}

impl Changes {
    pub(super) fn are_none(&self) -> bool {
        self.soname.is_none()
            && self.search_path.is_none()
            && !self.edits_needs()
            && !self.edits_symbols()
            && self.attributes == Attributes::default()
    }

    fn edits_needs(&self) -> bool {
        !self.removed.is_empty() || !self.replaced.is_empty() || !self.added.is_empty()
    }

    fn edits_symbols(&self) -> bool {
        !self.unversioned.is_empty() || !self.new_names.is_empty()
    }

    /// `None` for a file that no loader links, of which only bits of the headers can change.
    pub(super) fn edits<'f>(&self, file: &'f FrontFile) -> Result<Option<(&'f Image, Edits)>> {
        let soname = self
            .soname
            .as_ref()
            .filter(|_| file.headers.is_shared_object);
        let search_path = self.search_path.as_ref().filter(|_| !file.is_debug_file());
        let attributes = &self.attributes;
        if attributes.interpreter.is_some() {
            file.interpreter()?;
        }
        let edits_dynamic = soname.is_some()
            || search_path.is_some()
            || self.edits_needs()
            || attributes.interpreter.is_some()
            || attributes.skips_default_folders
            || attributes.has_debug_entry;
        // The section that patchelf would miss first.
        let section = if edits_dynamic {
            ".dynamic"
        } else if !self.unversioned.is_empty() {
            ".dynstr"
        } else if self.edits_symbols() || file.has_editable_tables() {
            ".dynsym"
        } else {
            return Ok(None);
        };
        let image = file.image(section)?;
        image
            .validate_symbols()
            .map_err(|why| why.about(file.path))?;
        if !self.unversioned.is_empty() && image.table(Table::Versym).is_none() {
            return Err(file.lacks(".gnu.version"));
        }

        let mut edits = Edits::none(image);
        edits.attributes = attributes.new_to(image);
        edits.keeps_old_tables = self.keeps_old_tables;
        edits.page_size = self.page_size;
        if let Some(name) = soname {
            edits.linkage.set_soname(name.clone());
        }
        if let Some(edit) = search_path {
            self.edit_search_path(edit, image, &mut edits)?;
        }
        self.edit_needs(file, image, &mut edits)?;
        if self.edits_symbols() {
            self.edit_symbols(image, &mut edits);
        }
        Ok(Some((image, edits)))
    }

    fn edit_search_path(
        &self,
        edit: &SearchPathEdit,
        image: &Image,
        edits: &mut Edits,
    ) -> Result<()> {
        let old = image.linkage.search_path();
        let mut list = match edit {
            SearchPathEdit::Set(list) => Some(list.clone()),
            SearchPathEdit::Add(list) => {
                let entries = image.linkage.search_entries().chain([&list[..]]);
                Some(Vec::from_iter(entries).join(&b':'))
            }
            SearchPathEdit::Remove => None,
            SearchPathEdit::Shrink { allowed } => Some(shrink::search_path(image, allowed)?),
        };
        // An entry that becomes empty stays, but none is added empty.
        list.take_if(|list| list.is_empty() && old.is_none());
        let kind = if self.forces_rpath {
            PathKind::Rpath
        } else {
            PathKind::Runpath
        };
        edits.linkage.set_search_path(list, kind);
        Ok(())
    }

    fn edit_needs(&self, file: &FrontFile, image: &Arc<Image>, edits: &mut Edits) -> Result<()> {
        for name in self.added.iter().chain(self.replaced.values()) {
            plan::check_library_name(name)?;
        }
        let linkage = &mut edits.linkage;
        linkage.needed.retain(|name| !self.removed.contains(name));
        linkage.replace_needed(&Vec::from_iter(self.replaced.clone()));
        // They come first, sorted by name.
        linkage.needed.splice(..0, self.added.iter().cloned());

        let mut removed = Vec::from_iter(linkage.needs.iter().map(|need| need.file.clone()));
        removed
            .retain(|name| image.linkage.needed.contains(name) && !linkage.needed.contains(name));
        if removed.is_empty() {
            return Ok(());
        }
        let loader = Loader::new(&SearchOptions::default())?.for_any_processor();
        let process = Process::of(&loader, file.path, image)?;
        for library in removed {
            // Whoever calls patchelf may add the library again in their next call.
            plan::settle_removed_need(&process, ObjectId::FIRST, edits, &library, |_| true);
        }
        Ok(())
    }

    /// Imports and exports alike.
    fn edit_symbols(&self, image: &Image, edits: &mut Edits) {
        for symbol in image.symbols_by_name() {
            if symbol.bind() == elf::STB_LOCAL {
                continue;
            }
            if symbol.versym > VERSYM_GLOBAL && self.unversioned.contains(symbol.name) {
                edits.symbol_mut(symbol.index).versym = Some(VERSYM_GLOBAL);
            }
            let new = self.new_names.get(symbol.name);
            if let Some(name) = new.filter(|name| *name != symbol.name) {
                edits.new_names.insert(symbol.index, name.clone());
            }
        }
    }
}
