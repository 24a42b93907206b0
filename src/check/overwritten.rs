//! A library that two wheels both install.
//!
//! cadquery-ocp brings most of vtk's modules, under the same names. pip writes one over the other without
//! a word, and the rest of vtk then refuses them. The two RECORDs are all that shows it.

use foldhash::HashSet;

use super::checker::Checker;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::symptoms::Symptoms;
use crate::package::Form;
use crate::text::file_name;

pub(super) fn find(checker: &Checker, symptoms: &Symptoms) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &symptoms.loaded {
        let mut wheels = checker.files.installed.listing(&file.path);
        wheels.retain(|wheel| wheel.form == Form::Wheel);
        // A wheel may hold the RECORD of one that it vendors, but further down.
        if let [first, second, ..] = wheels.as_slice()
            && first.root == second.root
            && first.name != second.name
        {
            // opencv-python and its headless twin work together, so a mistake in a script is not theirs.
            let confidence = match is_refused(symptoms, file_name(&file.path)) {
                true => Confidence::Likely,
                false => Confidence::Remote,
            };
            let detail = Detail::Overwritten([first.name.clone(), second.name.clone()]);
            findings.push((
                [first.id, second.id],
                Finding::new(detail, confidence, file),
            ));
        }
    }
    findings.sort_by_key(|(_, finding)| finding.confidence);
    let mut seen = HashSet::default();
    findings.retain(|(pair, _)| seen.insert(*pair));
    findings.into_iter().map(|(_, finding)| finding).collect()
}

fn is_refused(symptoms: &Symptoms, name: &[u8]) -> bool {
    let module = name.split(|&byte| byte == b'.').next().unwrap_or_default();
    symptoms.complains_of(b"ImportError") && symptoms.complains_of(module)
}
