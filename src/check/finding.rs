//! One thing that `check` reports. `report/check/` puts it into words.

use std::mem::Discriminant;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cure::Cure;
use super::files::File;
use super::gravity::Confidence;
use crate::compare::{Precedence, SymbolNames};
use crate::loader::{LoadFault, Mode, Rejection};
use crate::origin::RUNTIME_ORIGIN;
use crate::package::Breach;
use crate::text::{Text, file_name, path_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    ForbiddenExport,
    Captured,
    Unique,
    SameSoname,
    RuntimeCaptured,
    MissingLibrary,
    MissingVersion,
    Unresolved,
    Unloadable,
    MissingFile,
    PythonVersion,
    SecondRuntime,
    MixedBuild,
    SharedRegistry,
    PlatformTag,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Fault,
    Warning,
    /// It never affects the exit status.
    Note,
}

/// What happened, beyond who did it to whom.
#[derive(Clone)]
pub enum Detail {
    /// `other` provides what `library` would.
    Captured(Precedence),
    /// The same for `std::` code over types of no known origin, which may well be one type.
    OwnTemplates(Precedence),
    /// The same for plain `std::` code, which the two compiled differently.
    StdCode {
        precedence: Precedence,
        is_other_abi: bool,
    },
    /// `other` provides what `library` would take from this runtime library.
    RuntimeCaptured(Arc<File>),
    /// `library` has a C++ runtime linked in, and shares some of it with `other`.
    StaticRuntime,
    /// `library` has its own operator new and delete, and shares their callers with `other`.
    OwnAllocator,
    /// `library` is opened with RTLD_DEEPBIND, and passes by the definitions of `other`.
    DeepBound,
    /// Both have a copy of this library, and the command complains of its release.
    TwoCopies(Vec<u8>),
    /// The command says that `library` was built for another release of `other`'s package.
    OtherRelease,
    /// Both hold this name, which the command complains is registered already.
    EnteredTwice(Vec<u8>),
    /// Both find one table of C++ objects under this key, and were built for two ABIs.
    SharedTable(Vec<u8>),
    /// Both are runtimes of this family.
    SecondRuntime(String),
    /// `user` was built for `library`, and gets `other`.
    SameSoname {
        user: Arc<File>,
        name: Vec<u8>,
        /// If the two are one build: what `user` and `library` both need, and `other` does not.
        split: Option<Vec<u8>>,
    },
    /// `library` gets `other` for this name, though another lies beside it.
    MixedBuild {
        name: Vec<u8>,
        why: Misdirection,
    },
    /// `other` opens `library`, which needs this other copy of `other`.
    ForeignPlugin(Vec<u8>),
    /// This variable of the user's brings `library` in.
    Imposed(&'static str),
    /// This variable of the user's leads `library` to a file that the command complains of.
    Misled(String, PathBuf),
    /// `other` starts the program `library` with an LD_LIBRARY_PATH that brings this file in.
    PassedOn(PathBuf),
    /// Both of these wheels install `library`.
    Overwritten([Text; 2]),
    /// Both enter their options in this library.
    SharedRegistry(Arc<File>),
    MissingLibrary(Vec<u8>),
    NotFoundByPython {
        name: Vec<u8>,
        /// What called `find_library`.
        source: PathBuf,
    },
    MissingVersion {
        nodes: Vec<Vec<u8>>,
        nearest: Option<Vec<u8>>,
    },
    /// The search for this name ends at a file that cannot be loaded.
    BadLibrary {
        name: Vec<u8>,
        path: PathBuf,
        why: Rejection,
    },
    Refused(LoadFault),
    /// It wants so many bytes of it, and they are not left.
    StaticTls(u64),
    /// A load failed with these words, for a reason that no file shows.
    LoaderSaid(Vec<u8>),
    /// `library` is of the package in which this data file should be.
    MissingFile(PathBuf),
    Unresolved(Option<Nearest>),
    /// Python's minor versions.
    PythonVersion {
        built_for: u32,
        actual: u32,
    },
    ForbiddenExport,
    /// `library` needs what the systems of its wheel's tag lack.
    PlatformTag {
        tag: String,
        breaches: Vec<Breach>,
    },
}

/// What an unresolved import most likely meant.
#[derive(Debug, Clone)]
pub struct Nearest {
    pub name: Vec<u8>,
    pub difference: Difference,
}

#[derive(Debug, Clone)]
pub enum Difference {
    /// The parts of the two names that differ.
    Spelling { found: Text, wanted: Text },
    Version {
        found: Option<Text>,
        wanted: Option<Text>,
    },
    /// It is the very symbol, in a file that the importer cannot see.
    Scope,
    /// It is the very symbol, in another build of a library that the importer gets.
    Build,
}

/// Where a clash could be cured.
#[derive(Clone)]
pub(super) struct Side {
    /// The party to the clash that is edited.
    pub party: PathBuf,
    /// In a distribution, their users there come along later.
    pub files: Vec<Arc<File>>,
    /// What they are isolated from.
    pub rival: Arc<File>,
    /// A library that is to become their private copy.
    pub private: Option<Vec<u8>>,
    /// Where that library is, if their search does not lead to it.
    pub library_path: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Misdirection {
    AlreadyLoaded,
    LibraryPath,
    SearchPath,
    /// LD_LIBRARY_PATH overrides its RUNPATH, with a file that lacks something.
    Overridden,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Attribution {
    /// An origin of the catalogue.
    Known(String),
    /// A namespace or C prefix that most of the symbols share, such as `xla::`.
    Inferred(String),
}

#[derive(Clone)]
pub enum When {
    OpenedFirst(Arc<File>, Mode),
    OpenedLater(Arc<File>, Mode),
    /// A loaded file holds this one's name, and may open it.
    OpenedByName(Arc<File>),
    /// The traced imports come in the opposite order.
    Reversed,
}

#[derive(Clone)]
pub struct Finding {
    pub detail: Detail,
    pub confidence: Confidence,
    pub severity: Severity,
    pub origin: Option<Attribution>,
    /// The file that does not get what it was built for.
    pub library: Arc<File>,
    /// What it gets instead.
    pub other: Option<Arc<File>>,
    /// The best examples come first.
    pub symbols: SymbolNames,
    /// How many of them are variables.
    pub data: usize,
    pub when: Vec<When>,
    /// Files that are there, with a name like the one that is missing.
    pub alike: Vec<PathBuf>,
    /// Whether the command crashed in one of its files, or named one as it failed.
    pub is_implicated: bool,
    /// Findings with one number have one cause. The first speaks for the rest.
    pub cause: usize,
    /// Whether it shows only with the traced imports in the opposite order.
    pub is_reversed: bool,
    /// Alternatives, the best first.
    pub cures: Vec<Arc<Cure>>,
    /// The load at which it first shows. A crash has most likely to do with the last.
    pub(super) latest_load: usize,
    /// The files whose opening brought its two in, if that was two openings.
    pub(super) roots: Option<[PathBuf; 2]>,
    /// Where it could be cured.
    pub(super) sides: Vec<Side>,
}

/// What makes the findings of two load orders one.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    kind: Kind,
    detail: Discriminant<Detail>,
    origin: Option<String>,
    files: [Option<PathBuf>; 2],
    missing: Option<Vec<u8>>,
}

impl Finding {
    pub(super) fn new(detail: Detail, confidence: Confidence, library: &Arc<File>) -> Self {
        Self {
            detail,
            confidence,
            severity: Severity::Fault,
            origin: None,
            library: Arc::clone(library),
            other: None,
            symbols: SymbolNames::default(),
            data: 0,
            when: Vec::new(),
            alike: Vec::new(),
            is_implicated: false,
            cause: 0,
            is_reversed: false,
            cures: Vec::new(),
            latest_load: 0,
            roots: None,
            sides: Vec::new(),
        }
    }

    pub fn kind(&self) -> Kind {
        match self.detail {
            Detail::Captured(precedence)
            | Detail::OwnTemplates(precedence)
            | Detail::StdCode { precedence, .. } => match precedence {
                Precedence::UniqueTable => Kind::Unique,
                _ => Kind::Captured,
            },
            Detail::RuntimeCaptured(_) => Kind::RuntimeCaptured,
            Detail::OwnAllocator | Detail::DeepBound => Kind::Captured,
            Detail::StaticRuntime | Detail::SecondRuntime(_) => Kind::SecondRuntime,
            Detail::SameSoname { .. } => Kind::SameSoname,
            Detail::MixedBuild { .. }
            | Detail::ForeignPlugin(_)
            | Detail::Imposed(_)
            | Detail::Misled(..)
            | Detail::PassedOn(_)
            | Detail::TwoCopies(_)
            | Detail::OtherRelease
            | Detail::Overwritten(_) => Kind::MixedBuild,
            Detail::SharedRegistry(_) | Detail::EnteredTwice(_) | Detail::SharedTable(_) => {
                Kind::SharedRegistry
            }
            Detail::MissingLibrary(_) | Detail::NotFoundByPython { .. } => Kind::MissingLibrary,
            Detail::MissingVersion { .. } => Kind::MissingVersion,
            Detail::BadLibrary { .. }
            | Detail::Refused(_)
            | Detail::StaticTls(_)
            | Detail::LoaderSaid(_) => Kind::Unloadable,
            Detail::MissingFile(_) => Kind::MissingFile,
            Detail::Unresolved(_) => Kind::Unresolved,
            Detail::PythonVersion { .. } => Kind::PythonVersion,
            Detail::ForbiddenExport => Kind::ForbiddenExport,
            Detail::PlatformTag { .. } => Kind::PlatformTag,
        }
    }

    /// `other` if there is one, and `library`.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.other.iter().chain([&self.library])
    }

    pub fn origin_name(&self) -> Option<&str> {
        let (Attribution::Known(name) | Attribution::Inferred(name)) = self.origin.as_ref()?;
        Some(name)
    }

    pub fn known_origin(&self) -> Option<&str> {
        match &self.origin {
            Some(Attribution::Known(name)) => Some(name),
            _ => None,
        }
    }

    pub fn is_remote(&self) -> bool {
        self.confidence == Confidence::Remote
    }

    /// Whether its symbols are the C or C++ runtime's own.
    pub fn is_about_runtime(&self) -> bool {
        self.known_origin() == Some(RUNTIME_ORIGIN) || self.kind() == Kind::RuntimeCaptured
    }

    /// Whether a file is not there or would not load, as against two that load and clash.
    pub fn is_load_failure(&self) -> bool {
        matches!(
            self.kind(),
            Kind::MissingLibrary
                | Kind::MissingVersion
                | Kind::Unresolved
                | Kind::Unloadable
                | Kind::MissingFile
        )
    }

    /// The same, or whether the wrong file is loaded, which is why most loads fail.
    pub fn is_about_loading(&self) -> bool {
        self.is_load_failure() || matches!(self.kind(), Kind::SameSoname | Kind::MixedBuild)
    }

    /// A complaint about a load failure, the loader's or the program's, would have one of these.
    pub(super) fn words_of_complaint(&self) -> Vec<Vec<u8>> {
        match &self.detail {
            Detail::MissingLibrary(name) | Detail::BadLibrary { name, .. } => {
                vec![file_name(path_of(name)).to_vec()]
            }
            Detail::MissingVersion { nodes, .. } => nodes.clone(),
            Detail::MissingFile(path) => vec![file_name(path).to_vec()],
            Detail::LoaderSaid(message) if !message.is_empty() => vec![message.clone()],
            Detail::Unresolved(_) => {
                let names = self.symbols.iter().map(Vec::as_slice);
                let words = |name: &[u8]| {
                    [
                        [&b"symbol: "[..], name].concat(),
                        [name, b": symbol not"].concat(),
                    ]
                };
                names.flat_map(words).collect()
            }
            _ => vec![[file_name(&self.library.path), b": "].concat()],
        }
    }

    pub fn is_between_distributions(&self) -> bool {
        let Some(other) = self.other.as_ref().filter(|_| !self.is_load_failure()) else {
            return false;
        };
        self.library.distribution.is_some()
            && other.distribution.is_some()
            && !self.library.is_in_distribution_of(other)
    }

    /// The two parties of a clash, in no order.
    pub fn parties(&self) -> Option<[PathBuf; 2]> {
        let other = self.other.as_ref().filter(|_| !self.is_load_failure())?;
        let mut parties = [self.library.party(other), other.party(&self.library)];
        parties.sort_unstable();
        Some(parties)
    }

    /// Whether it makes no difference which of its files is `library`.
    pub(super) fn is_mutual(&self) -> bool {
        matches!(
            self.detail,
            Detail::SharedRegistry(_) | Detail::SecondRuntime(_)
        )
    }

    pub fn identity(&self) -> Identity {
        let other = self
            .other
            .as_ref()
            .filter(|_| self.kind() != Kind::Unresolved);
        let mut files = [Some(&self.library), other].map(|file| Some(file?.path.clone()));
        if self.is_mutual() {
            files.sort_unstable();
        }
        let origin = match &self.detail {
            Detail::ForbiddenExport => self.origin_name(),
            _ => self.known_origin(),
        };
        Identity {
            kind: self.kind(),
            detail: std::mem::discriminant(&self.detail),
            origin: origin.map(str::to_owned),
            files,
            missing: match &self.detail {
                Detail::MissingLibrary(name) | Detail::BadLibrary { name, .. } => {
                    Some(name.clone())
                }
                _ => None,
            },
        }
    }
}
