//! What was proven of an edit, for its report.

use indexmap::IndexSet;
use serde::Serialize;

use crate::code::Code;
use crate::compare::{Difference, Proof, Weight};
use crate::plan::{Cause, Keeper, Kept, Plan, Separation};
use crate::text::{Text, show};
use crate::world::Evidence;

#[derive(Debug, Default, Serialize)]
pub struct ProofReport {
    /// The programs and libraries whose loading was compared, before and after.
    pub loads: usize,
    /// The changed names that several files have.
    pub names: usize,
    pub separations: Vec<SeparationReport>,
    pub differences: Vec<DifferenceReport>,
}

#[derive(Debug, Serialize)]
pub struct SeparationReport {
    /// "copies" or "distributions".
    pub cause: &'static str,
    #[serde(skip)]
    pub is_of_copies: bool,
    /// The library of which the sides have copies, if it has a name.
    pub library: Option<Text>,
    pub names: usize,
    /// The input files of each side.
    pub sides: Vec<Vec<Text>>,
}

#[derive(Debug, Serialize)]
pub struct DifferenceReport {
    pub file: Text,
    pub kind: Code,
    pub severity: Weight,
    pub message: String,
    /// As they are mangled.
    pub symbols: Vec<Text>,
}

impl ProofReport {
    pub(super) fn new(proof: &Proof, plan: &Plan) -> Self {
        Self {
            loads: proof.loads,
            names: proof.names,
            separations: plan
                .separations
                .iter()
                .map(|separation| SeparationReport::new(separation, plan))
                .collect(),
            differences: proof
                .differences
                .iter()
                .map(DifferenceReport::new)
                .collect(),
        }
    }
}

impl SeparationReport {
    fn new(separation: &Separation, plan: &Plan) -> Self {
        let mut names = foldhash::HashSet::default();
        let mut sides = Vec::new();
        for places in &separation.sides {
            let symbols = places
                .iter()
                .map(|place| plan.files[place.file].member.image.symbol(place.symbol));
            names.extend(symbols.map(|symbol| symbol.name));
            let mut files: IndexSet<_> = places.iter().map(|place| place.file).collect();
            files.sort_unstable();
            sides.push(
                files
                    .iter()
                    .map(|&file| show(&plan.files[file].member.label))
                    .collect(),
            );
        }
        let (cause, library) = match &separation.cause {
            Cause::Copies(library) => ("copies", library.clone()),
            Cause::Distributions => ("distributions", None),
        };
        Self {
            cause,
            is_of_copies: separation.cause != Cause::Distributions,
            library,
            names: names.len(),
            sides,
        }
    }
}

impl DifferenceReport {
    fn new(difference: &Difference) -> Self {
        Self {
            file: difference.file.clone(),
            kind: difference.code(),
            severity: difference.weight,
            message: difference.to_string(),
            symbols: difference.names.iter().map(show).collect(),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct KeptReport {
    pub file: Text,
    /// The file that looks them up, or shares them.
    pub by: Text,
    /// What says that it looks them up. `None` if it shares them.
    pub evidence: Option<Evidence>,
    pub symbols: Vec<Text>,
}

impl KeptReport {
    pub(super) fn new(kept: &Kept) -> Self {
        let (by, evidence) = match &kept.keeper {
            Keeper::Lookup { from, evidence } => (from, Some(*evidence)),
            Keeper::Sharer(other) => (other, None),
        };
        Self {
            file: kept.file.clone(),
            by: by.clone(),
            evidence,
            symbols: kept.names.iter().map(show).collect(),
        }
    }
}
