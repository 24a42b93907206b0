//! What the user's own variables put into every process.
//!
//! With a conda prefix's lib/ in LD_LIBRARY_PATH, the system's ssh gets a libcrypto that has all its
//! symbols, and refuses it for its release number. No file shows that, but a run without the folder does.

use std::sync::Arc;

use super::checker::Checker;
use super::cure::{Cure, Setting};
use super::files::File;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::symptoms::Symptoms;
use crate::paths;
use crate::text::{file_name, path_of};

pub(super) fn find(checker: &Checker, symptoms: &Symptoms) -> Vec<Finding> {
    let loaded = Vec::from_iter(symptoms.loaded.iter().map(|root| checker.file(root)));
    let mut findings = Vec::new();
    for item in Setting::own_items("LD_PRELOAD") {
        let name = file_name(path_of(&item));
        let library = loaded.iter().find(|file| file_name(&file.path) == name);
        findings.extend(library.map(|library| finding("LD_PRELOAD", &item, library)));
    }
    for item in Setting::own_items("LD_LIBRARY_PATH") {
        let folder = paths::resolve(path_of(&item));
        let mut brought = loaded
            .iter()
            .filter(|file| paths::folder(&file.path) == folder);
        let library = brought.find(|file| has_namesake(checker, file, &loaded));
        findings.extend(library.map(|library| finding("LD_LIBRARY_PATH", &item, library)));
    }
    findings
}

fn has_namesake(checker: &Checker, file: &File, loaded: &[Arc<File>]) -> bool {
    let name = file_name(&file.path);
    let system = checker.loader.system(name, file.image.machine, false);
    let mut others = checker.stock.around(file, loaded);
    others.extend(system.map(|found| found.path));
    let own = paths::resolve(&file.path);
    let is_namesake =
        |path: &std::path::PathBuf| file_name(path) == name && paths::resolve(path) != own;
    !file.image.is_program() && others.iter().any(is_namesake)
}

fn finding(variable: &'static str, item: &[u8], library: &Arc<File>) -> Finding {
    Finding {
        cures: vec![Cure::unset(variable, item)],
        ..Finding::new(Detail::Imposed(variable), Confidence::Remote, library)
    }
}
