//! The edits that end a finding. `check` prints them as commands, and `fix` applies them.
//!
//! All the findings between two parties share their cures, one for each party, so that a single
//! edit ends the captures of every origin, in both directions.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::relatives::Relatives;
use super::replay::Replay;
use super::sides::Side;
use super::{Checker, File, Finding, Selection};
use crate::edit::Attributes;
use crate::elf::Image;
use crate::loader::{ObjectId, live_entries};
use crate::plan::{Edit, Isolation, PathChange, PathKind};

pub enum Cure {
    Isolate(Isolate),
    /// Gives a file this RPATH, which leads to the libraries that it came with.
    LookBeside {
        file: Arc<File>,
        list: Vec<u8>,
    },
    /// Makes a library stop asking for an executable stack.
    ClearStack {
        file: Arc<File>,
    },
}

#[derive(Clone)]
pub struct Isolate {
    pub verb: Verb,
    pub files: Vec<Arc<File>>,
    pub selection: Selection,
    pub rivals: Vec<Arc<File>>,
    /// Where the library is that becomes private, if the files' search does not lead to it.
    pub library_path: Option<PathBuf>,
    /// Whether it selects names of no known origin, some of which may be meant for export.
    pub may_take_api: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Hide,
    /// For an origin's own library with no user in sight: hiding would leave nothing of it.
    Rename,
}

impl Cure {
    pub fn files(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(isolate) => &isolate.files,
            Self::LookBeside { file, .. } | Self::ClearStack { file } => std::slice::from_ref(file),
        }
    }

    pub fn edits(&self, file: &File) -> bool {
        self.files().iter().any(|own| own.path == file.path)
    }

    pub fn rivals(&self) -> &[Arc<File>] {
        match self {
            Self::Isolate(isolate) => &isolate.rivals,
            Self::LookBeside { .. } | Self::ClearStack { .. } => &[],
        }
    }

    pub fn library_path(&self) -> Option<&PathBuf> {
        match self {
            Self::Isolate(isolate) => isolate.library_path.as_ref(),
            Self::LookBeside { .. } | Self::ClearStack { .. } => None,
        }
    }

    pub fn edit(&self) -> Edit {
        match self {
            Self::Isolate(isolate) => isolate.edit(),
            Self::LookBeside { list, .. } => Edit::SearchPath {
                change: PathChange::Set(list.clone()),
                kind: Some(PathKind::Rpath),
            },
            Self::ClearStack { .. } => Edit::Attributes(Attributes {
                has_executable_stack: Some(false),
                ..Attributes::default()
            }),
        }
    }
}

impl Isolate {
    pub fn edit(&self) -> Edit {
        let mut options = Isolation {
            bind_self: self.selection.binds_self,
            ..Isolation::default()
        };
        self.selection.add_to(&mut options.select);
        match self.verb {
            Verb::Hide => Edit::Hide(options),
            Verb::Rename => Edit::Rename(options),
        }
    }
}

/// Makes the requester look in its own folder first.
pub(super) fn look_beside(replay: &Replay, requester: ObjectId) -> Arc<Cure> {
    let mut entries = IndexSet::from([&b"$ORIGIN"[..]]);
    entries.extend(live_entries(
        &replay.image(requester).linkage,
        replay.process.musl,
    ));
    Arc::new(Cure::LookBeside {
        file: Arc::clone(replay.file(requester)),
        list: Vec::from_iter(entries).join(&b':'),
    })
}

/// Makes an RPATH of the requester's RUNPATH, which LD_LIBRARY_PATH then no longer overrides.
pub(super) fn look_along_own_path(replay: &Replay, requester: ObjectId) -> Arc<Cure> {
    let path = replay.image(requester).linkage.search_path();
    Arc::new(Cure::LookBeside {
        file: Arc::clone(replay.file(requester)),
        list: path.unwrap_or_default().to_vec(),
    })
}

pub(super) fn prescribe(checker: &Checker, findings: &mut [Finding]) {
    let mut clashes: IndexMap<[PathBuf; 2], Vec<usize>> = IndexMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(parties) = finding.parties().filter(|_| !finding.sides.is_empty()) {
            clashes.entry(parties).or_default().push(index);
        }
    }
    let mut prescriber = Prescriber {
        checker,
        distributions: HashMap::default(),
    };
    for indices in clashes.values() {
        // What is merely remote must not swell the cure of a real fault. It has a cure of its own.
        let (remote, near): (Vec<usize>, Vec<usize>) =
            (indices.iter()).partition(|&&index| findings[index].is_remote());
        for indices in [near, remote] {
            let clash: Vec<&Finding> = indices.iter().map(|&index| &findings[index]).collect();
            let options = prescriber.options(&clash);
            for index in indices {
                findings[index].cures = cures_for(&findings[index], &options);
            }
        }
    }
}

/// A cure on one party's side.
struct Candidate {
    cure: Arc<Cure>,
    cost: Cost,
}

/// Lesser is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    is_systems: bool,
    /// How many findings of the clash cannot be cured on this side.
    findings_left: usize,
    /// Whether names must stay exported for ctypes, and so can still capture the other side's.
    leaves_exports: bool,
    /// Whether it edits what hosts a package, such as Python itself, and not the package.
    edits_host: bool,
    distributions: usize,
    /// Whether it copies a library of the system's, which would then miss its updates.
    copies_system: bool,
    /// The files to edit. Between loose files this is 0, and the one that loses is edited.
    files: usize,
    bytes: usize,
}

fn cures_for(finding: &Finding, options: &IndexMap<PathBuf, Candidate>) -> Vec<Arc<Cure>> {
    let parties: IndexSet<&PathBuf> = finding.sides.iter().map(|side| &side.party).collect();
    let mut own: Vec<&Candidate> = parties.iter().map(|&party| &options[party]).collect();
    own.sort_by_key(|option| option.cost);
    own.iter().map(|option| Arc::clone(&option.cure)).collect()
}

struct Prescriber<'a> {
    checker: &'a Checker<'a>,
    distributions: HashMap<PathBuf, Relatives>,
}

impl Prescriber<'_> {
    fn options(&mut self, clash: &[&Finding]) -> IndexMap<PathBuf, Candidate> {
        let mut options = IndexMap::new();
        for side in clash.iter().flat_map(|finding| &finding.sides) {
            if !options.contains_key(&side.party) {
                options.insert(side.party.clone(), self.option(clash, &side.party));
            }
        }
        options
    }

    fn option(&mut self, clash: &[&Finding], party: &PathBuf) -> Candidate {
        let mut curable = Vec::new();
        let mut sides: Vec<&Side> = Vec::new();
        for &finding in clash {
            let known = sides.len();
            sides.extend(finding.sides.iter().filter(|side| side.party == *party));
            curable.extend((sides.len() > known).then_some(finding));
        }
        let findings_left = clash.len() - curable.len();
        let mut isolate = self.isolate(&curable, &sides);
        if isolate.files.iter().all(|file| file.distribution.is_some()) {
            isolate.files = self.with_relatives(&isolate, &curable);
        }
        let leaves_exports = (isolate.selection).spare_ctypes_names(self.checker, &isolate.files);
        let loader = self.checker.loader;
        let packaged = isolate
            .files
            .iter()
            .filter(|file| file.distribution.is_some());
        let mut libraries = clash.iter().map(|finding| &finding.library);
        let cost = Cost {
            is_systems: isolate.files.iter().any(|file| file.is_systems(loader)),
            findings_left,
            leaves_exports,
            edits_host: isolate.rivals.iter().any(|rival| rival.is_installed())
                && isolate
                    .files
                    .iter()
                    .any(|file| file.distribution.is_none() || file.image.is_program()),
            distributions: HashSet::from_iter(packaged.clone().map(|file| file.unit()))
                .len()
                .max(1),
            copies_system: packaged.clone().next().is_some()
                && libraries.any(|library| library.path == *party && library.is_systems(loader)),
            files: packaged.clone().count(),
            bytes: packaged.map(|file| file.image.bytes().len()).sum(),
        };
        let cure = Arc::new(Cure::Isolate(isolate));
        Candidate { cure, cost }
    }

    fn isolate(&self, findings: &[&Finding], sides: &[&Side]) -> Isolate {
        let files = distinct(sides.iter().flat_map(|side| &side.files));
        let rivals = distinct(sides.iter().map(|side| &side.rival));
        let private: HashSet<&[u8]> = sides
            .iter()
            .filter_map(|side| side.private.as_deref())
            .collect();
        // All that a private library defines goes private with it.
        let mut rest = findings.to_vec();
        rest.retain(|finding| {
            let mut pair = finding.other.iter().chain([&finding.library]);
            finding.known_origin().is_some()
                || !pair.any(|file| private.contains(file.image.name()))
        });
        let parties = findings
            .iter()
            .flat_map(|finding| finding.other.iter().chain([&finding.library]));
        let mut theirs = distinct(parties);
        theirs.retain(|file| files.iter().all(|own| own.path != file.path));
        let mut selection = Selection::of(self.checker, &rest, &images(&files), &images(&theirs));
        selection
            .private
            .extend(private.iter().map(|name| name.to_vec()));
        let catalogue = self.checker.catalogue;
        let has_user = files
            .iter()
            .any(|file| catalogue.origin_of_library(&file.image).is_none());
        Isolate {
            verb: if has_user || !private.is_empty() {
                Verb::Hide
            } else {
                Verb::Rename
            },
            library_path: sides.iter().find_map(|side| side.library_path.clone()),
            may_take_api: rest
                .iter()
                .any(|finding| finding.known_origin().is_none() && !finding.is_about_runtime())
                && !(selection.names.is_empty() && selection.prefixes.is_empty()),
            files,
            selection,
            rivals,
        }
    }

    fn with_relatives(&mut self, isolate: &Isolate, findings: &[&Finding]) -> Vec<Arc<File>> {
        let checker = self.checker;
        let mut files = isolate.files.clone();
        let mut units = HashSet::default();
        for file in isolate
            .files
            .iter()
            .filter(|file| units.insert(file.unit()))
        {
            let relatives = self.distributions.entry(file.unit());
            let relatives = relatives.or_insert_with(|| {
                Relatives::of(&checker.files.distributed_with(file, checker.loader))
            });
            files.extend(relatives.following(checker, isolate, findings));
        }
        distinct(&files)
    }
}

fn distinct<'a>(files: impl IntoIterator<Item = &'a Arc<File>>) -> Vec<Arc<File>> {
    let mut seen = HashSet::default();
    let files = files.into_iter();
    files
        .filter(|file| seen.insert(file.image.file.inode()))
        .cloned()
        .collect()
}

fn images(files: &[Arc<File>]) -> Vec<&Image> {
    files.iter().map(|file| &*file.image).collect()
}
