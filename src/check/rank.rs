//! From the findings of several load orders to a report: each once, ranked, and grouped by cause.

use std::cmp::Reverse;
use std::path::PathBuf;

use foldhash::HashMap;
use indexmap::IndexMap;
use indexmap::map::Entry;

use super::finding::{Detail, Finding, Kind, Severity};
use super::gravity::Confidence;
use crate::record::Ending;
use crate::text::{file_name, path_of};

/// `ending` is that of the command, if one has failed.
pub(super) fn rank(found: Vec<Finding>, ending: Option<Ending>) -> Vec<Finding> {
    let has_failed = ending.is_some();
    let is_crash = ending.is_none_or(Ending::is_violent);
    let mut findings = merge(found);
    findings.retain(|finding| !finding.is_reversed || matters_in_reverse(finding));
    findings.sort_by_key(|finding| {
        (
            finding.confidence == Confidence::Harmless,
            finding.is_load_failure() && finding.confidence > Confidence::Likely && !has_failed,
            finding.is_reversed,
            finding.confidence,
            match finding.confidence {
                // The command has failed over the load, whatever else is wrong.
                Confidence::Certain => has_failed && !finding.is_about_loading(),
                // After a crash, a load that failed is the lesser suspect, and otherwise the greater.
                _ => finding.is_load_failure() == is_crash,
            },
            !finding.is_between_distributions(),
            !finding.is_implicated,
            Reverse(if has_failed { finding.latest_load } else { 0 }),
            finding.is_load_failure(),
            finding.data == 0,
            finding.kind(),
            Reverse(finding.symbols.len()),
        )
    });
    number_causes(&mut findings);
    for finding in &mut findings {
        finding.severity = match finding.confidence {
            Confidence::Harmless => Severity::Note,
            _ if finding.is_reversed => Severity::Warning,
            Confidence::Certain => Severity::Fault,
            Confidence::Likely if finding.cause == 0 && could_explain(finding, ending) => {
                Severity::Fault
            }
            Confidence::Likely | Confidence::Possible | Confidence::Remote => Severity::Warning,
        };
    }
    findings
}

/// A command that exits with an error has most often a fault of its own, such as a typing mistake.
/// But a load that fails is such an error, and half of a runtime's class makes the other half throw.
fn could_explain(finding: &Finding, ending: Option<Ending>) -> bool {
    let is_thrown = finding.is_load_failure()
        || matches!(
            finding.detail,
            Detail::RuntimeCaptured(_)
                | Detail::ForeignPlugin(_)
                | Detail::Overwritten(_)
                | Detail::TwoCopies(_)
                | Detail::OtherRelease
                | Detail::EnteredTwice(_)
                | Detail::PassedOn(_)
        );
    ending.is_some_and(|ending| ending.is_violent() || is_thrown)
}

/// In the opposite order a plugin comes before its host, which no real import would allow. And a
/// package meets the system's libraries in any order, with no other import to blame.
fn matters_in_reverse(finding: &Finding) -> bool {
    let is_loose = finding.files().all(|file| file.distribution.is_none());
    !finding.is_load_failure()
        && finding.confidence <= Confidence::Likely
        && (is_loose || finding.is_between_distributions() || finding.kind() == Kind::SameSoname)
}

fn merge(found: Vec<Finding>) -> Vec<Finding> {
    let mut merged = IndexMap::new();
    for mut finding in found {
        let known: &mut Finding = match merged.entry(finding.identity()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(finding);
                continue;
            }
        };
        if weight(&finding) < weight(known) {
            std::mem::swap(known, &mut finding);
        }
        if finding.is_reversed == known.is_reversed && finding.confidence == known.confidence {
            known.when.extend(finding.when);
            known.data = known.data.max(finding.data);
        }
        known.symbols.extend(finding.symbols);
        known.sides.extend(finding.sides);
    }
    merged.into_values().collect()
}

/// Of two reports of one thing, the lesser of this speaks for both. Of the users of a library
/// that another file stands in for, that is one which lacks a symbol.
fn weight(finding: &Finding) -> impl Ord + use<> {
    (
        finding.is_reversed,
        finding.confidence,
        finding.symbols.is_empty(),
    )
}

/// Findings that have a topic in common have one cause.
#[derive(PartialEq, Eq, Hash)]
enum Topic {
    Clash([PathBuf; 2]),
    /// One file captures this origin, from whomever.
    Captor(PathBuf, Option<String>),
    /// comgr and its libLLVM both clash with triton, and that is one clash.
    Roots([PathBuf; 2], String),
    /// One file is the wrong one for its users.
    Provider(PathBuf),
    Importer(PathBuf),
    Missing(Vec<u8>),
    /// A package has parts that cannot load, and works without them.
    Optional(PathBuf),
    Family(String),
}

fn topics(finding: &Finding) -> Vec<Topic> {
    let other = finding.other.as_ref().map(|other| other.path.clone());
    let mut topics = Vec::new();
    match &finding.detail {
        Detail::MissingLibrary(name) | Detail::BadLibrary { name, .. } => {
            topics.push(Topic::Missing(file_name(path_of(name)).to_vec()));
            // PyQt5's plugins lack thirty libraries, and that is one fact about PyQt5.
            if finding.confidence > Confidence::Likely {
                topics.push(Topic::Optional(finding.library.unit()));
            }
            return topics;
        }
        Detail::Refused(_)
        | Detail::StaticTls(_)
        | Detail::LoaderSaid(_)
        | Detail::MissingFile(_)
        | Detail::NotFoundByPython { .. }
        | Detail::ForeignPlugin(_)
        | Detail::Imposed(_)
        | Detail::Misled(..)
        | Detail::PassedOn(_)
        | Detail::Overwritten(_)
        | Detail::PlatformTag { .. }
        | Detail::ForbiddenExport => return topics,
        Detail::SecondRuntime(family) if finding.sides.is_empty() => {
            return vec![Topic::Family(family.clone())];
        }
        Detail::Unresolved(_) => {
            topics.push(Topic::Importer(finding.library.path.clone()));
            topics.push(Topic::Importer(finding.library.unit()));
            topics.extend(other.map(Topic::Provider));
        }
        Detail::MixedBuild { .. } => {
            topics.push(Topic::Importer(finding.library.path.clone()));
            topics.extend(other.map(Topic::Provider));
        }
        Detail::SameSoname { user, .. } => {
            topics.push(Topic::Importer(user.path.clone()));
            topics.extend(other.map(Topic::Provider));
        }
        Detail::MissingVersion { .. } | Detail::PythonVersion { .. } | Detail::SecondRuntime(_) => {
            topics.extend(other.map(Topic::Provider))
        }
        Detail::SharedRegistry(registry) => topics.push(Topic::Provider(registry.path.clone())),
        Detail::RuntimeCaptured(_) if finding.confidence >= Confidence::Possible => {
            topics.extend(other.map(|other| Topic::Captor(other, None)));
        }
        _ if finding.is_between_distributions() => {}
        _ => {
            let origin = finding.origin_name().map(str::to_owned);
            if let (Some(roots), Some(origin)) = (&finding.roots, &origin) {
                topics.push(Topic::Roots(roots.clone(), origin.clone()));
            }
            topics.extend(other.map(|other| Topic::Captor(other, origin)));
        }
    }
    topics.extend(finding.parties().map(Topic::Clash));
    topics
}

fn number_causes(findings: &mut [Finding]) {
    let mut causes: HashMap<Topic, usize> = HashMap::default();
    let mut count = 0;
    for finding in findings {
        let topics = topics(finding);
        let known = topics.iter().filter_map(|topic| causes.get(topic)).min();
        finding.cause = known.copied().unwrap_or(count);
        count = count.max(finding.cause + 1);
        for topic in topics {
            causes.entry(topic).or_insert(finding.cause);
        }
    }
}
