//! What the loader would newly refuse in a file: a version that is gone, or an added library that is not found.

use foldhash::HashSet;

use super::comparison::{Comparison, Pair};
use super::differences::{Change, Fault, Weight};
use super::libraries::Findings;
use crate::loader::{LoadFault, Via};
use crate::text::{file_name, show};

impl Comparison<'_> {
    pub(super) fn compare_faults(&self, pair: Pair, findings: &mut Findings) {
        let faults = self.after.faults_of(pair.after);
        if faults.is_empty() || self.is_hosted() {
            return;
        }
        let known: HashSet<_> = self
            .before()
            .faults_of(pair.before)
            .iter()
            .map(kind_of)
            .collect();
        for fault in faults
            .iter()
            .filter(|fault| !known.contains(&kind_of(fault)))
        {
            let fault = match fault {
                LoadFault::MissingVersion { provider, node } => Fault::MissingVersion {
                    node: show(node),
                    library: show(file_name(&self.after.objects[*provider].path)),
                },
                LoadFault::VersionsOfUnloaded { library } => Fault::VersionsOfUnloaded {
                    library: show(library),
                },
                _ => Fault::Refused,
            };
            findings.differences.push(self.difference(
                pair.after,
                self.weight_of_breakage(),
                Change::Fault(fault),
            ));
        }
    }

    /// Whoever changes DT_NEEDED or the search path may be one step from making it right again. That
    /// excuses nothing in a recipe that changes names too, since either step may be the cause.
    pub fn weight_of_breakage(&self) -> Weight {
        let request = self.claim.request;
        let is_asked_for =
            (request.sets_needed() || request.sets_search_path()) && !request.changes_names();
        if is_asked_for || self.claim.plan.is_plain_copy() {
            Weight::Warning
        } else {
            Weight::Refusal
        }
    }

    pub(super) fn find_added(&self, pair: Pair, findings: &mut Findings) {
        let old = &self.before().view(pair.before).linkage().needed;
        for dependency in &self.after.objects[pair.after].dependencies {
            // A member answers to its name, but only in the model.
            let is_by_name_alone = dependency
                .found
                .as_ref()
                .is_some_and(|found| found.via == Via::Input);
            let is_first_to_ask = dependency
                .object
                .is_none_or(|object| self.after.objects[object].loaded_by == Some(pair.after));
            let is_missing = dependency.object.is_none() || is_by_name_alone && is_first_to_ask;
            if is_missing && !old.contains(&dependency.name) {
                let change = Change::MissingLibrary {
                    library: show(&dependency.name),
                };
                findings
                    .differences
                    .push(self.difference(pair.after, Weight::Warning, change));
            }
        }
    }
}

/// A fault, less what differs between two processes.
fn kind_of(fault: &LoadFault) -> (std::mem::Discriminant<LoadFault>, Option<Vec<u8>>) {
    let node = match fault {
        LoadFault::MissingVersion { node, .. } => Some(node.clone()),
        _ => None,
    };
    (std::mem::discriminant(fault), node)
}
