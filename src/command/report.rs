//! What an edit did, or would do. Its JSON is a promise: fields may be added, never changed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::destination::Target;
use super::make::Made;
use super::placing::Placing;
use super::proof::{KeptReport, ProofReport};
use super::stub_report::StubReport;
use crate::code::Code;
use crate::edit::{Bind, Edits, Fate, Stub};
use crate::elf::Image;
use crate::package::{Gain, Inputs};
use crate::paths;
use crate::plan::{FilePlan, Plan};
use crate::remark::Remark;
use crate::text::{Text, show};
use crate::world::Setting;
use crate::write::verify::CrossCheck;

pub const SCHEMA: u32 = 1;

#[derive(Debug, Serialize)]
pub struct EditReport {
    schema: u32,
    command: &'static str,
    pub dry_run: bool,
    pub tags: Vec<String>,
    /// The patchelf front has none.
    pub proof: ProofReport,
    pub files: Vec<FileReport>,
    pub packages: Vec<PackageReport>,
    pub passed_through: Vec<Passed>,
    pub notes: Vec<Remark>,
    pub warnings: Vec<Remark>,
    /// One for each warning.
    pub warning_codes: Vec<Code>,
    /// The selected names that stay exported.
    pub kept: Vec<KeptReport>,
    /// Where the originals are kept, if they are.
    #[serde(skip)]
    pub undo_layers: Vec<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub input: Text,
    pub output: Text,
    pub changed: bool,
    pub private: bool,
    pub hidden: usize,
    pub renamed: usize,
    /// Symbols that got another version.
    pub versioned: usize,
    /// Exports that the file now reaches without a lookup.
    pub bound: usize,
    /// The libraries that `fuse` made part of it.
    pub linked_in: Vec<Text>,
    /// Where each library lies within a fused file, the user first.
    pub parts: Vec<PartReport>,
    /// What it opens, if it becomes a stub.
    pub stub: Option<StubReport>,
    pub before: Facts,
    pub after: Facts,
    pub reasons: Vec<String>,
    /// What the second parser said: "passed", or "skipped: " and why. Nothing if no file was patched.
    pub cross_check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digests>,
    #[serde(skip)]
    pub is_loose: bool,
    /// They go among the edit's.
    #[serde(skip)]
    notes: Vec<Remark>,
}

#[derive(Debug, Serialize)]
pub struct PartReport {
    pub name: Text,
    pub build_id: Option<String>,
    /// What was added to its addresses.
    pub shift: u64,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Facts {
    pub size: u64,
    pub soname: Option<Text>,
    pub needed: Vec<Text>,
    pub rpath: Option<Text>,
    pub runpath: Option<Text>,
    pub version_nodes: Vec<Text>,
    pub interpreter: Option<Text>,
    /// `None` if it does not say.
    pub executable_stack: Option<bool>,
}

#[derive(Debug, Serialize)]
pub struct PackageReport {
    pub input: Text,
    pub output: Text,
    pub form: &'static str,
    /// The libraries that it needs only because its private copies do.
    pub gains: Vec<Gain>,
    /// A folder has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digests>,
}

/// In hexadecimal, as `sha256sum` prints them.
#[derive(Debug, Serialize)]
pub struct Digests {
    pub before: String,
    /// `None` if only a real run would tell.
    pub after: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Passed {
    pub file: Text,
    pub why: String,
}

impl Facts {
    pub(super) fn of(image: &Image) -> Self {
        Self::after(image, &Edits::none(image), image.bytes().len() as u64)
    }

    fn after(image: &Image, edits: &Edits, size: u64) -> Self {
        let Edits {
            linkage,
            attributes,
            ..
        } = edits;
        Self {
            size,
            soname: linkage.soname.as_ref().map(show),
            needed: linkage.needed.iter().map(show).collect(),
            rpath: linkage.rpath.as_ref().map(show),
            runpath: linkage.runpath.as_ref().map(show),
            version_nodes: linkage.nodes().map(|node| show(&node.name)).collect(),
            interpreter: attributes
                .interpreter
                .as_deref()
                .or(image.interpreter())
                .map(show),
            executable_stack: attributes
                .has_executable_stack
                .or(image.has_executable_stack()),
        }
    }
}

impl FileReport {
    pub(super) fn new(file: &FilePlan, output: &Path, made: Option<&Made>) -> Self {
        let FilePlan { member, edits, .. } = file;
        let size = member.image.bytes().len() as u64;
        let cross_check = made.and_then(|made| made.cross_check.as_ref());
        let mut report = Self {
            input: show(&file.member.label),
            output: show(&paths::for_display(output)),
            changed: !file.is_unchanged(),
            private: file.private,
            hidden: edits.count(|edit| edit.fate == Fate::Hide),
            renamed: edits.count(|edit| edit.fate.tag().is_some()),
            versioned: edits.count(|edit| edit.versym.is_some()),
            bound: edits.count(|edit| edit.bind != Bind::None),
            stub: edits.stub.as_deref().map(StubReport::new),
            linked_in: Vec::new(),
            parts: Vec::new(),
            notes: Vec::new(),
            before: Facts::of(&member.image),
            after: Facts::after(&member.image, edits, made.map_or(size, |made| made.len)),
            reasons: file.reasons.iter().map(Remark::to_string).collect(),
            cross_check: cross_check.map(CrossCheck::to_string),
            sha256: None,
            is_loose: file.member.setting == Setting::Loose,
        };
        if let Some(made) = made {
            report
                .parts
                .extend(made.residents.iter().map(|part| PartReport {
                    name: show(&part.name),
                    build_id: part.build_id.clone(),
                    shift: part.shift,
                }));
            let left_out = made.left_out.iter().cloned();
            report
                .notes
                .extend(left_out.map(|index| Remark::about(&member.label, index)));
        }
        if let Some(stub) = &edits.stub {
            report.after.needed = Stub::linkage(&edits.linkage)
                .needed
                .iter()
                .map(show)
                .collect();
            report.reasons.push(stub.to_string());
        }
        if let Some(fusion) = &edits.fusion {
            report.hidden = fusion.count_hidden();
            report.renamed = fusion.count_renamed();
            report.linked_in = fusion
                .linked_in()
                .iter()
                .map(|part| show(&part.label))
                .collect();
        }
        report
    }
}

impl EditReport {
    pub(super) fn new(
        command: &'static str,
        dry_run: bool,
        plan: &Plan,
        files: Vec<FileReport>,
        inputs: &Inputs,
        placing: &Placing,
        target: &Target,
    ) -> Self {
        let mut packages = Vec::new();
        for (package, arrangement) in inputs.packages.iter().zip(&placing.arrangements) {
            packages.push(PackageReport {
                input: show(&package.path),
                output: show(&paths::for_display(&target.path_for(&package.path))),
                form: package.form.name(),
                gains: arrangement.gains.clone(),
                sha256: None,
            });
        }
        let mut notes: Vec<Remark> = plan.notes.clone();
        notes.extend(files.iter().flat_map(|file| file.notes.clone()));
        let mut warnings = inputs.warnings.clone();
        warnings.extend(plan.warnings.iter().cloned());
        for arrangement in placing.all_arrangements() {
            notes.extend(arrangement.notes.iter().cloned());
            warnings.extend(arrangement.warnings.iter().cloned());
        }
        let passed = inputs.passed.iter().map(|(file, why)| Passed {
            file: show(file),
            why: why.to_string(),
        });
        let excluded = inputs.excluded.iter().map(|file| Passed {
            file: show(&file.label),
            why: "it is excluded".into(),
        });
        Self {
            schema: SCHEMA,
            command,
            dry_run,
            tags: plan.tags.clone(),
            proof: ProofReport::default(),
            files,
            packages,
            passed_through: passed.chain(excluded).collect(),
            notes,
            warnings,
            warning_codes: Vec::new(),
            kept: plan.kept.iter().map(KeptReport::new).collect(),
            undo_layers: Vec::new(),
        }
    }
}
