//! A plugin that was built for another copy of the library that opens it.
//!
//! opencv-python points Qt to the plugins that it came with, so PyQt5's Qt opens one that loads
//! OpenCV's Qt. No symbol crosses, since the two are in separate scopes, but their objects do.

use std::sync::Arc;

use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::relink::stem;
use super::symptoms::Symptoms;

pub(super) fn find(symptoms: &Symptoms) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (host, plugin) in &symptoms.opens {
        let name = host.image.name();
        let needed = &plugin.image.linkage.needed;
        if needed.iter().all(|own| own != name)
            && let Some(copy) = needed.iter().find(|own| stem(own) == stem(name))
        {
            let detail = Detail::ForeignPlugin(copy.clone());
            findings.push(Finding {
                other: Some(Arc::clone(host)),
                ..Finding::new(detail, Confidence::Likely, plugin)
            });
        }
    }
    findings
}
