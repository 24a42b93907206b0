//! What a cure takes in: the names that cross, widened to whole origins.
//!
//! Half of a library hidden is as bad as none, so a name stands for its origin. For one that the
//! catalogue lacks, its namespace or C prefix does, provided that this is something bundled and
//! not the file's own API: the rival must define most of it too.

use std::collections::BTreeSet;

use foldhash::HashMap;
use rayon::prelude::*;

use super::checker::Checker;
use super::cure::Selection;
use super::finding::{Detail, Finding};
use super::runtime::is_null;
use crate::elf::{Image, Key, Symbol};
use crate::origin::{self, Inferred, RUNTIME_ORIGIN, is_strong_function};

/// Fewer names than this are simply listed.
const LEAST_FOR_PREFIX: usize = 4;

impl Selection {
    /// What `ours` must give up so that none of these findings is left between them and `theirs`.
    pub fn of(
        checker: &Checker,
        findings: &[&Finding],
        ours: &[&Image],
        theirs: &[&Image],
    ) -> Self {
        let mut selection = Self::default();
        let twins = twins(ours, theirs);
        for finding in findings {
            if let Detail::RuntimeCaptured(runtime) = &finding.detail
                && !checker.catalogue.is_c_library(&runtime.image)
            {
                selection
                    .names
                    .extend(parts_of(checker, &runtime.image, ours));
            }
            let is_whole_origin = match finding.detail {
                Detail::SameSoname { .. } | Detail::MixedBuild { .. } => {
                    selection
                        .origins
                        .extend(finding.known_origin().map(str::to_owned));
                    continue;
                }
                Detail::StaticRuntime => true,
                _ => finding.known_origin() != Some(RUNTIME_ORIGIN),
            };
            let origin = finding.known_origin().filter(|_| is_whole_origin);
            selection.origins.extend(origin.map(str::to_owned));
            if checker.symptoms.is_some() {
                let words = finding
                    .symbols
                    .iter()
                    .filter(|name| is_plain_word(name) || checker.catalogue.is_left_alone(name));
                selection.words.extend(words.cloned());
            }
            let names = Vec::from_iter(&finding.symbols).into_par_iter();
            let left = names.filter(|name| {
                !origin.is_some_and(|origin| is_taken_by(checker, origin, name, ours))
            });
            for name in left.collect::<Vec<_>>() {
                if finding.known_origin().is_none() && is_api(&twins, name) {
                    selection.binds_self = true;
                } else {
                    selection.names.insert(name.clone());
                }
            }
        }
        selection
            .words
            .retain(|word| !selection.binds_self || !is_api(&twins, word));
        selection.widen(ours, theirs);
        selection
    }

    fn widen(&mut self, ours: &[&Image], theirs: &[&Image]) {
        let mut tallies: HashMap<Inferred, Tally> = HashMap::default();
        for inferred in self.names.iter().filter_map(|name| origin::infer(name)) {
            tallies.entry(inferred).or_default().crossing += 1;
        }
        tallies.retain(|_, tally| tally.crossing >= LEAST_FOR_PREFIX);
        if tallies.is_empty() {
            return;
        }
        for image in ours {
            let symbols = image.par_symbols_at(image.name_order());
            let found = symbols
                .filter(|symbol| image.is_linkable(symbol))
                .filter_map(|symbol| {
                    let inferred =
                        origin::infer(symbol.name).filter(|it| tallies.contains_key(it))?;
                    let asked = if symbol.is_defined() { theirs } else { ours };
                    let key = Key::new(symbol.name);
                    Some((
                        inferred,
                        symbol.is_defined(),
                        asked.iter().any(|it| it.defines(&key)),
                    ))
                });
            for (inferred, is_defined, is_found) in found.collect::<Vec<_>>() {
                let tally = tallies.entry(inferred).or_default();
                if is_defined {
                    tally.defined += 1;
                    tally.common += usize::from(is_found);
                } else {
                    tally.is_imported |= !is_found;
                }
            }
        }
        tallies.retain(|_, tally| tally.is_bundled());
        let prefixes: BTreeSet<String> = tallies.keys().map(Inferred::to_string).collect();
        self.names.retain(|name| {
            origin::infer(name).is_none_or(|inferred| !prefixes.contains(&inferred.to_string()))
        });
        self.prefixes = prefixes;
    }

    pub(super) fn takes(&self, checker: &Checker, image: &Image, symbol: &Symbol) -> bool {
        let has_prefix = |inferred: Inferred| self.prefixes.contains(&inferred.to_string());
        let is_selected = |id| self.origins.contains(checker.catalogue.name(id));
        self.names.contains(symbol.name)
            || origin::infer(symbol.name).is_some_and(has_prefix)
            || !self.origins.is_empty()
                && checker.origin(image, symbol.index).is_some_and(is_selected)
    }
}

/// The symbols of one inferred origin in the files that are edited.
#[derive(Default)]
struct Tally {
    crossing: usize,
    defined: usize,
    common: usize,
    /// Some come from a file that is not edited, whose names must stay.
    is_imported: bool,
}

impl Tally {
    fn is_bundled(&self) -> bool {
        !self.is_imported && 2 * self.common > self.defined
    }
}

/// All that our files have of a runtime, other than inline code. Without its two variables,
/// `__once_proxy` would be the runtime's and they would still be ours.
fn parts_of(checker: &Checker, runtime: &Image, ours: &[&Image]) -> Vec<Vec<u8>> {
    let mut exports = Vec::from_iter(ours.iter().flat_map(|image| image.exports()));
    exports.retain(|symbol| {
        let is_part =
            !origin::has_vague_linkage(symbol) && (symbol.is_function() || symbol.is_variable());
        (is_part || is_null(symbol))
            && runtime.defines(&Key::new(symbol.name))
            && !checker.catalogue.is_left_alone(symbol.name)
    });
    exports.iter().map(|symbol| symbol.name.to_vec()).collect()
}

fn is_plain_word(name: &[u8]) -> bool {
    name.iter()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

/// Whether `--origin` alone takes this name. Placement may find `FSEC` in one file and not in another.
fn is_taken_by(checker: &Checker, origin: &str, name: &[u8], ours: &[&Image]) -> bool {
    let owner = checker.catalogue.marks().owner_of(name);
    if owner.is_some_and(|id| checker.catalogue.name(id) == origin && origin != RUNTIME_ORIGIN) {
        return true;
    }
    let key = Key::new(name);
    ours.iter().all(|image| {
        let Some(symbol) = image.find(&key, |symbol| symbol.is_defined()) else {
            return true;
        };
        let own = checker.origin(image, symbol.index);
        own.is_some_and(|id| checker.catalogue.name(id) == origin)
    })
}

/// Those of our libraries of which the rival is another build.
fn twins<'a>(ours: &[&'a Image], theirs: &[&Image]) -> Vec<&'a Image> {
    let stems: foldhash::HashSet<&[u8]> = theirs.iter().map(|image| image.stem()).collect();
    let libraries = ours.iter().filter(|image| image.linkage.soname.is_some());
    libraries
        .filter(|image| stems.contains(image.stem()))
        .copied()
        .collect()
}

/// What two builds of one library have in common is their API. It must stay, and be bound to itself.
fn is_api(twins: &[&Image], name: &[u8]) -> bool {
    let key = Key::new(name);
    twins.iter().any(|twin| {
        twin.find(&key, |symbol| is_strong_function(symbol))
            .is_some()
    })
}
