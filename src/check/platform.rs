//! Wheels that need more than their platform tags allow.

use foldhash::HashSet;

use super::{Checker, Confidence, Detail, Finding};
use crate::package::{Breach, Inputs, Platform};
use crate::text::file_name;

/// A version that is too new is a fault. A library may be left to the user on purpose, as libcuda is.
pub fn untrue_tags(checker: &Checker, inputs: &Inputs) -> Vec<Finding> {
    let platforms: Vec<_> = inputs.packages.iter().map(Platform::of).collect();
    if platforms.iter().all(Option::is_none) {
        return Vec::new();
    }
    let entries = inputs.packages.iter().flat_map(|package| &package.entries);
    let mut held: HashSet<&[u8]> = entries.map(|entry| file_name(&entry.path)).collect();
    held.extend(inputs.files.iter().map(|file| file.image.name()));
    let mut findings = Vec::new();
    for input in &inputs.files {
        let Some(platform) = input
            .package
            .and_then(|package| platforms[package].as_ref())
        else {
            continue;
        };
        let breaches = Vec::from_iter(platform.breaches(&input.image.linkage, &held));
        let confidence = match breaches.first() {
            Some(Breach::Version { .. }) => Confidence::Certain,
            Some(Breach::Library(_)) => Confidence::Possible,
            None => continue,
        };
        let tag = platform.tag.clone();
        let file = checker.files.get(&input.path, &input.image);
        findings.push(Finding::new(
            Detail::PlatformTag { tag, breaches },
            confidence,
            &file,
        ));
    }
    findings
}
