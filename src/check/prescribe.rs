//! Which cures a clash gets, and in which order.
//!
//! All the findings between two parties share their cures, one for each party, so that a single
//! edit ends the captures of every origin, in both directions.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::checker::Checker;
use super::cure::{Cure, Isolate, Selection, Verb};
use super::files::File;
use super::finding::{Finding, Side};
use super::sought::Sought;
use crate::elf::{Image, Key};

pub(super) fn prescribe(checker: &Checker, findings: &mut [Finding]) {
    let mut clashes: IndexMap<[PathBuf; 2], Vec<usize>> = IndexMap::new();
    for (index, finding) in findings.iter().enumerate() {
        if let Some(parties) = finding.parties().filter(|_| !finding.sides.is_empty()) {
            clashes.entry(parties).or_default().push(index);
        }
    }
    let mut prescriber = Prescriber {
        checker,
        sought: Sought::new(checker),
        distributions: HashMap::default(),
    };
    let mut cures = Vec::new();
    for indices in clashes.values() {
        // What is merely remote must not swell the cure of a real fault. It has a cure of its own.
        let (remote, near): (Vec<usize>, Vec<usize>) =
            (indices.iter()).partition(|&&index| findings[index].is_remote());
        for indices in [near, remote] {
            let clash: Vec<&Finding> = indices.iter().map(|&index| &findings[index]).collect();
            let options = prescriber.options(&clash);
            for index in indices {
                cures.push((index, cures_for(&findings[index], &options)));
            }
        }
    }
    drop(prescriber);
    for (index, cures) in cures {
        findings[index].cures.splice(0..0, cures);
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
    /// Whether names must stay exported for a lookup, and so can still capture the other side's.
    leaves_exports: bool,
    /// Whether it edits what hosts a package, such as Python itself, and not the package.
    edits_host: bool,
    distributions: usize,
    /// Whether it copies a library of the system's, which would then miss its updates.
    copies_system: bool,
    /// The size of the packages' ELF files. Between loose files it is 0, and the loser is edited.
    bytes: usize,
}

fn cures_for(finding: &Finding, options: &IndexMap<PathBuf, Candidate>) -> Vec<Arc<Cure>> {
    let parties: IndexSet<&PathBuf> = finding.sides.iter().map(|side| &side.party).collect();
    let mut own: Vec<&Candidate> = parties.iter().map(|&party| &options[party]).collect();
    // A private libpython would export nothing to the modules that are imported later.
    own.retain(|option| match &*option.cure {
        Cure::Isolate(isolate) if isolate.files.iter().any(|file| file.is_python()) => !isolate
            .selection
            .private
            .iter()
            .any(|name| name.starts_with(b"libpython")),
        _ => true,
    });
    own.sort_by_key(|option| option.cost);
    own.iter().map(|option| Arc::clone(&option.cure)).collect()
}

struct Prescriber<'a> {
    checker: &'a Checker<'a>,
    sought: Sought<'a>,
    /// The ELF files of each.
    distributions: HashMap<PathBuf, Vec<Arc<File>>>,
}

impl<'a> Prescriber<'a> {
    fn options(&mut self, clash: &[&'a Finding]) -> IndexMap<PathBuf, Candidate> {
        let mut options = IndexMap::new();
        for side in clash.iter().flat_map(|finding| &finding.sides) {
            if !options.contains_key(&side.party) {
                options.insert(side.party.clone(), self.option(clash, &side.party));
            }
        }
        options
    }

    fn option(&mut self, clash: &[&'a Finding], party: &PathBuf) -> Candidate {
        let mut curable = Vec::new();
        let mut sides: Vec<&'a Side> = Vec::new();
        for &finding in clash {
            let known = sides.len();
            sides.extend(finding.sides.iter().filter(|side| side.party == *party));
            curable.extend((sides.len() > known).then_some(finding));
        }
        let findings_left = clash.len() - curable.len();
        let mut isolate = self.isolate(&curable, &sides);
        if isolate.files.iter().all(|file| file.distribution.is_some()) {
            isolate.files = self.with_fellows(&isolate, &curable);
        }
        let own = sides.iter().flat_map(|side| &side.files).map(Arc::as_ref);
        let leaves_exports = self.sought.spare(&mut isolate.selection, own);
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
            bytes: self.size_of(packaged, &isolate.rivals),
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
            finding.known_origin().is_some()
                || !finding
                    .files()
                    .any(|file| private.contains(file.image.name()))
        });
        let mut theirs = distinct(findings.iter().flat_map(|finding| finding.files()));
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

    fn distributed_with(&mut self, file: &File) -> &[Arc<File>] {
        let Checker { files, loader, .. } = self.checker;
        let known = self.distributions.entry(file.unit());
        known.or_insert_with(|| files.distributed_with(file, loader))
    }

    /// Within one package, only the files themselves tell the two sides apart.
    fn size_of<'f>(
        &mut self,
        files: impl Iterator<Item = &'f Arc<File>>,
        rivals: &[Arc<File>],
    ) -> usize {
        let mut all = Vec::new();
        for file in files {
            match rivals.iter().any(|rival| rival.is_in_distribution_of(file)) {
                true => all.push(Arc::clone(file)),
                false => all.extend_from_slice(self.distributed_with(file)),
            }
        }
        let all = distinct(&all);
        all.iter().map(|file| file.image.bytes().len()).sum()
    }

    /// Adds the package's libraries that become private, and those that the files need and that
    /// define the crossing names too. An edit in place finds their users by itself, but in a folder
    /// or an archive a file is either included or left as it is.
    fn with_fellows(&mut self, cure: &Isolate, findings: &[&Finding]) -> Vec<Arc<File>> {
        let catalogue = self.checker.catalogue;
        let mut others = Vec::new();
        let mut units = HashSet::default();
        for file in cure.files.iter().filter(|file| units.insert(file.unit())) {
            others.extend_from_slice(self.distributed_with(file));
        }
        others.retain(|file| cure.rivals.iter().all(|rival| rival.path != file.path));
        // The runtime's names can be had from the runtime.
        let crossing = findings.iter().filter(|it| !it.is_about_runtime());
        let names: HashSet<&[u8]> = crossing
            .flat_map(|it| &it.symbols)
            .map(Vec::as_slice)
            .collect();
        let mut files = cure.files.clone();
        files.extend(others.extract_if(.., |other| {
            let image = &other.image;
            cure.selection.private.contains(image.name())
                || cure.files.iter().any(|file| file.image.needs(image))
                    && !catalogue.is_runtime_library(image)
                    && names.iter().any(|name| image.defines(&Key::new(name)))
                || other.bundle.is_some()
                    && image.imports().any(|import| {
                        names.contains(import.name) && image.version(import.versym).node().is_none()
                    })
        }));
        others.retain(|other| other.bundle.is_some());
        let mut next = 0;
        while let Some(library) = files.get(next).cloned() {
            files.extend(others.extract_if(.., |other| other.image.needs(&library.image)));
            next += 1;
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
