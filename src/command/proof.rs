//! What was proven of an edit, for its report.

use indexmap::IndexSet;
use serde::Serialize;

use crate::compare::{Change, Difference, Proof, Sharing, Weight};
use crate::plan::{Cause, Plan, Separation};
use crate::text::{Text, show};

#[derive(Debug, Serialize)]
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
    pub kind: &'static str,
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
        let kind = match &difference.change {
            Change::LosesLibrary { .. } | Change::MissingLibrary { .. } => "library-not-found",
            Change::OtherLibrary { .. } => "other-library",
            Change::NeedsOriginal { .. } => "needs-original",
            Change::LosesFile { .. } => "file-not-found",
            Change::TwoCopies { .. } | Change::LeavesPlugin { .. } => "two-copies",
            Change::Fault(_) => "refused-by-loader",
            Change::LosesImports { .. } => "import-lost",
            Change::Rebinds { .. } => "other-definition",
            Change::Splits {
                sharing: Sharing::State,
                ..
            } => "state-no-longer-shared",
            Change::Splits {
                sharing: Sharing::Override,
                ..
            } => "override-ends",
            Change::Splits {
                sharing: Sharing::Code,
                ..
            } => "code-no-longer-shared",
            Change::StillCrosses { .. } => "still-crosses",
        };
        Self {
            file: difference.file.clone(),
            kind,
            severity: difference.weight,
            message: difference.to_string(),
            symbols: difference.names.iter().map(show).collect(),
        }
    }
}
