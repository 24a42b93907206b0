//! What is known of a lookup, and what the layers above can tell of them.

use std::path::{Path, PathBuf};

use crate::edit::DistributionId;
use crate::elf::{Image, Inode};

#[derive(Debug, Clone)]
pub struct Lookup {
    pub name: Vec<u8>,
    /// What to call the file that makes it.
    pub from: PathBuf,
    pub evidence: Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// A recorded run made it.
    Run,
    /// The catalogue says that the origin finds this name in itself, as LLVM's JIT does.
    Catalogue,
    /// A file that can reach `dlsym` or `dlopen` holds the name as a string.
    Constant,
    /// Python code, or a text such as OpenCL's `.icd`, holds the name.
    Script,
}

impl Lookup {
    pub fn new(name: &[u8], from: &Path, evidence: Evidence) -> Self {
        Self {
            name: name.to_vec(),
            from: from.to_owned(),
            evidence,
        }
    }
}

/// The files around a set that are not ELF.
pub trait Texts: Sync {
    /// Calls `visit` with each script, in any order and from any thread.
    fn each_script(&self, visit: &(dyn Fn(Script) + Sync));

    /// The file names of libraries that they hold, as far as a program may read them.
    fn library_names(&self) -> Vec<Lookup>;
}

/// For files that come with none.
pub struct NoTexts;

impl Texts for NoTexts {
    fn each_script(&self, _: &(dyn Fn(Script) + Sync)) {}

    fn library_names(&self) -> Vec<Lookup> {
        Vec::new()
    }
}

pub struct Script<'a> {
    pub label: &'a Path,
    pub distribution: Option<DistributionId>,
    pub code: &'a [u8],
    /// The libraries that it links to, if it is compiled.
    pub needed: &'a [Vec<u8>],
}

impl Script<'_> {
    /// Its names count only if a script reads it.
    pub fn is_header(path: &Path) -> bool {
        path.extension().is_some_and(|it| it == "h" || it == "cdef")
    }
}

/// What a recorded run looked up.
#[derive(Debug, Default)]
pub struct Seen {
    pub symbols: Vec<Call>,
    pub opens: Vec<Call>,
}

/// A call of `dlsym` or `dlopen`.
#[derive(Debug)]
pub struct Call {
    pub caller: PathBuf,
    pub name: Vec<u8>,
    /// The file that answered.
    pub file: PathBuf,
}

impl Call {
    pub(super) fn is_from(&self, image: &Image) -> bool {
        Inode::at(&self.caller) == Some(image.file.inode())
    }
}
