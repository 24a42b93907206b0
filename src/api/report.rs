//! What an edit did.

use std::ffi::OsString;
use std::path::PathBuf;

use super::{os_string, path, strings, to_json};
use crate::command::{EditReport, Facts, FileReport};

/// What [`Edit::run`](super::Edit::run) did, or would do.
#[derive(Debug)]
pub struct Report {
    edit: EditReport,
    files: Vec<EditedFile>,
    warnings: Vec<String>,
    notes: Vec<String>,
}

/// One ELF file of the set, or a private copy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct EditedFile {
    /// For a member of an archive, the archive's path and then the member's.
    pub input: PathBuf,
    /// Spelled likewise.
    pub output: PathBuf,
    /// Whether the output differs from the input.
    pub changed: bool,
    /// Whether it is a private copy.
    pub private: bool,
    /// The number of symbols that were hidden.
    pub hidden: usize,
    /// The number of symbols that got a tag.
    pub renamed: usize,
    /// The number of symbols that got another version.
    pub versioned: usize,
    /// The libraries that were fused into it.
    pub linked_in: Vec<PathBuf>,
    /// Of the input.
    pub before: Linkage,
    /// Of the output.
    pub after: Linkage,
}

/// What a file tells the loader about itself and its dependencies.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linkage {
    /// DT_SONAME.
    pub soname: Option<OsString>,
    /// DT_NEEDED, in order.
    pub needed: Vec<OsString>,
    /// DT_RPATH.
    pub rpath: Option<OsString>,
    /// DT_RUNPATH.
    pub runpath: Option<OsString>,
    /// The version nodes that it defines.
    pub version_nodes: Vec<OsString>,
    /// Whether it asks for an executable stack; `None` if it does not say.
    pub executable_stack: Option<bool>,
}

impl Report {
    pub(super) fn new(edit: EditReport) -> Self {
        Self {
            files: edit.files.iter().map(EditedFile::new).collect(),
            warnings: strings(&edit.warnings),
            notes: strings(&edit.notes),
            edit,
        }
    }

    /// The inputs' ELF files in their order, and then the private copies.
    pub fn files(&self) -> &[EditedFile] {
        &self.files
    }

    /// The number of symbols that were hidden, in all files.
    pub fn hidden(&self) -> usize {
        self.files.iter().map(|file| file.hidden).sum()
    }

    /// The tags that are in use: usually one, or none if nothing was renamed.
    pub fn tags(&self) -> &[String] {
        &self.edit.tags
    }

    /// What the user should know, a sentence each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What the user may like to know, a sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The whole report, as `--json` prints it.
    pub fn to_json(&self) -> String {
        to_json(&self.edit)
    }
}

impl EditedFile {
    fn new(file: &FileReport) -> Self {
        Self {
            input: path(&file.input),
            output: path(&file.output),
            changed: file.changed,
            private: file.private,
            hidden: file.hidden,
            renamed: file.renamed,
            versioned: file.versioned,
            linked_in: file.linked_in.iter().map(path).collect(),
            before: Linkage::new(&file.before),
            after: Linkage::new(&file.after),
        }
    }
}

impl Linkage {
    pub(super) fn new(facts: &Facts) -> Self {
        Self {
            soname: facts.soname.as_ref().map(os_string),
            needed: facts.needed.iter().map(os_string).collect(),
            rpath: facts.rpath.as_ref().map(os_string),
            runpath: facts.runpath.as_ref().map(os_string),
            version_nodes: facts.version_nodes.iter().map(os_string).collect(),
            executable_stack: facts.executable_stack,
        }
    }
}
