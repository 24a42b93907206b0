//! What variables put into every process: the user's own, and those that a program passes on.
//!
//! With a conda prefix's lib/ in LD_LIBRARY_PATH, the system's ssh gets a libcrypto that has all its
//! symbols, and refuses it for its release number. No file shows that, but a run without the folder does.

use std::path::Path;
use std::sync::Arc;

use super::checker::Checker;
use super::cure::{Cure, Setting};
use super::files::File;
use super::finding::{Detail, Finding};
use super::gravity::Confidence;
use super::symptoms::Symptoms;
use crate::paths;
use crate::record::{FileId, Record};
use crate::text::{bytes_of, file_name, path_of};

pub(super) fn find(checker: &Checker, symptoms: &Symptoms) -> Vec<Finding> {
    let loaded = &symptoms.loaded;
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
        let library = brought.find(|file| has_namesake(checker, file));
        findings.extend(library.map(|library| finding("LD_LIBRARY_PATH", &item, library)));
    }
    findings.extend(misled(checker, symptoms));
    for (setter, program, library) in &symptoms.passed_on {
        let machine = program.image.machine;
        let own = checker.loader.system(file_name(library), machine, false);
        if program.is_systems(checker.loader)
            && own.is_some_and(|own| paths::resolve(&own.path) != paths::resolve(library))
        {
            let detail = Detail::PassedOn(checker.files.label(library));
            findings.push(Finding {
                other: Some(Arc::clone(setter)),
                ..Finding::new(detail, Confidence::Likely, program)
            });
        }
    }
    findings
}

/// A variable that a package's library reads, and that leads to a file which the command complains of.
/// conda's PROJ_LIB so gives a wheel's PROJ the database of another release.
fn misled(checker: &Checker, symptoms: &Symptoms) -> Vec<Finding> {
    let printed = symptoms.printed_paths();
    let finding = |name: &str, value: &Path| {
        let path = printed
            .iter()
            .find(|path| *path == value || paths::folder(path) == value)?;
        let word = [name.as_bytes(), b"\0"].concat();
        let mut packaged = symptoms
            .loaded
            .iter()
            .filter(|file| file.distribution.is_some());
        let reader = packaged.find(|file| !file.is_python() && file.holds(&word))?;
        let detail = Detail::Misled(name.into(), checker.files.label(path));
        Some(Finding {
            cures: vec![Cure::unset(name, bytes_of(value))],
            ..Finding::new(detail, Confidence::Remote, reader)
        })
    };
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        // Without HOME, TMPDIR or XDG_DATA_HOME, the command would write elsewhere.
        let is_own = |name: &&str| {
            name.contains('_') && !name.starts_with("XDG_") && !name.starts_with("LD_")
        };
        finding(name.to_str().filter(is_own)?, Path::new(&value))
    });
    variables.collect()
}

/// For `Symptoms::passed_on`. PyInstaller sets the variable for its application, and so for its ssh.
pub(super) fn passed_on(record: &Record) -> impl Iterator<Item = (FileId, FileId, FileId)> {
    let failed = record.processes.iter().filter(|it| !it.has_ended_well);
    failed.flat_map(move |process| {
        process.libraries.iter().filter_map(move |&library| {
            let folder = paths::folder(record.path(library));
            let mut line = std::iter::successors(Some(process), |child| {
                Some(&record.processes[child.parent?.process])
            });
            let setter = line.find(|it| {
                let mut items = it
                    .library_path
                    .iter()
                    .flat_map(|list| list.split(|&byte| byte == b':'));
                !items.any(|item| record.path(it.folder).join(path_of(item)) == folder)
            })?;
            (setter.program != process.program).then_some((
                setter.program,
                process.program,
                library,
            ))
        })
    })
}

fn has_namesake(checker: &Checker, file: &File) -> bool {
    let name = file_name(&file.path);
    let system = checker.loader.system(name, file.image.machine, false);
    let mut others = checker.stock(file);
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
