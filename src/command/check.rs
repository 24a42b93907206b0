//! `check`: from the command line's files to scenes, and from those to a report.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use serde::Serialize;

use super::{Common, SCHEMA};
use crate::check::{Bundle, Checker, Finding, Root, Scene, Severity, is_module};
use crate::error::{Error, Result};
use crate::loader::{Loader, Mode, ObjectId, Process};
use crate::origin::Catalogue;
use crate::package::Inputs;
use crate::progress::Progress;
use crate::text::{Text, bytes_of, file_name, show};

#[derive(Debug, Clone, Default)]
pub struct CheckJob {
    pub common: Common,
    pub opens: Vec<(PathBuf, Mode)>,
    pub strict: bool,
    pub with_bindings: bool,
}

#[derive(Debug, Serialize)]
pub struct CheckReport {
    schema: u32,
    command: &'static str,
    /// Whether the exit status is 0.
    pub ok: bool,
    pub faults: usize,
    pub warnings: usize,
    pub scenes: usize,
    pub findings: Vec<Finding>,
    /// Each is (requester, provider, symbol).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bindings: Option<Vec<[Text; 3]>>,
}

impl CheckJob {
    pub fn run(&self, progress: &dyn Progress) -> Result<CheckReport> {
        let (catalogue, loader) = (
            Catalogue::load(&self.common.origins)?,
            Loader::new(&self.common.search)?,
        );
        let inputs = Inputs::open(&self.common.inputs, &self.common.filter, &[], progress)?;
        inputs.introduce_to(&loader);
        let mut checker = Checker::new(&loader, &catalogue);
        (checker.bundles, checker.flags) = (bundles(&inputs), self.common.repeated_flags());
        checker.preloads = if loader.is_native() {
            preloads()
        } else {
            Vec::new()
        };
        checker.shipped = inputs
            .files
            .iter()
            .filter(|file| file.package.is_some())
            .map(|file| Arc::clone(&file.image))
            .collect();
        let (programs, libraries) = roots(&inputs);
        let (mut opens, mut opened) = (Vec::new(), Vec::new());
        for (path, mode) in &self.opens {
            let path = as_dlopen_finds(&loader, programs.first(), path)?;
            let inputs = Inputs::open(&[path], &self.common.filter, &[], progress)?;
            inputs.introduce_to(&loader);
            checker.bundles.extend(bundles(&inputs));
            let (programs, libraries) = roots(&inputs);
            if let Some(program) = programs.first().filter(|_| inputs.packages.is_empty()) {
                return Err(Error::input(
                    &program.path,
                    "is a program, which dlopen refuses",
                    "name it before the libraries, with no flag",
                ));
            }
            opens.extend(libraries.into_iter().map(|root| (root, *mode)));
            opened.push(inputs);
        }

        let is_named = |program: &Root| inputs.loose.iter().any(|(path, _)| *path == program.path);
        let (hosts, shipped): (Vec<_>, Vec<_>) = programs.into_iter().partition(is_named);
        let scenes = scenes(&hosts, &shipped, &libraries, &opens);
        if scenes.is_empty() {
            let mut typed = self
                .common
                .inputs
                .iter()
                .chain(self.opens.iter().map(|(path, _)| path));
            let (cause, next) = (
                "has no dynamically linked ELF file to check",
                "check the path, --include and --exclude",
            );
            return Err(Error::input(
                &typed.next().cloned().unwrap_or_default(),
                cause,
                next,
            ));
        }
        refuse_mixed_machines(&scenes)?;

        let findings = checker.findings(&scenes)?;
        let number = |severity| {
            findings
                .iter()
                .filter(|finding| finding.severity == severity)
                .count()
        };
        let (faults, warnings) = (number(Severity::Fault), number(Severity::Warning));
        let bindings = self
            .with_bindings
            .then(|| {
                scenes
                    .first()
                    .map_or(Ok(Vec::new()), |scene| checker.bindings(scene))
            })
            .transpose()?;
        let ok = faults == 0 && (warnings == 0 || !self.strict);
        Ok(CheckReport {
            schema: SCHEMA,
            command: "check",
            ok,
            faults,
            warnings,
            scenes: scenes.len(),
            findings,
            bindings,
        })
    }
}

fn preloads() -> Vec<Vec<u8>> {
    let list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    list.as_bytes()
        .split(|byte| b": ".contains(byte))
        .filter(|name| !name.is_empty())
        .map(<[u8]>::to_vec)
        .collect()
}

/// The programs that were named host the libraries. Those of a package merely ship with them.
fn scenes(
    hosts: &[Root],
    shipped: &[Root],
    libraries: &[Root],
    opens: &[(Root, Mode)],
) -> Vec<Scene> {
    let mut scenes: Vec<Scene> = hosts
        .iter()
        .flat_map(|host| Scene::in_any_order(Some(host), libraries))
        .collect();
    if hosts.is_empty() {
        scenes = Scene::in_any_order(None, libraries);
    }
    scenes
        .iter_mut()
        .for_each(|scene| scene.opens.extend_from_slice(opens));
    scenes.extend(shipped.iter().map(|program| Scene {
        program: Some(program.clone()),
        ..Scene::default()
    }));
    scenes.retain(|scene| scene.program.is_some() || !scene.opens.is_empty());
    scenes
}

/// A bare name that is no file here is searched for, on behalf of the program.
fn as_dlopen_finds(loader: &Loader, program: Option<&Root>, path: &Path) -> Result<PathBuf> {
    let Some(program) = program.filter(|_| !path.exists() && !bytes_of(path).contains(&b'/'))
    else {
        return Ok(path.to_owned());
    };
    let process = Process::of(loader, &program.path, &program.image)?;
    Ok(process
        .search(ObjectId::FIRST, bytes_of(path))
        .map_or(path.to_owned(), |found| found.path))
}

fn refuse_mixed_machines(scenes: &[Scene]) -> Result<()> {
    for scene in scenes {
        let mut roots = scene
            .program
            .iter()
            .chain(scene.opens.iter().map(|(root, _)| root));
        let Some(first) = roots.next() else { continue };
        if let Some(other) = roots.find(|other| other.image.machine != first.image.machine) {
            let cause = format!(
                "is for {}, and {} is for {}",
                other.image.machine.name,
                show(&first.path),
                first.image.machine.name
            );
            return Err(Error::input(
                &other.path,
                cause,
                "check the files of one machine at a time; --exclude leaves out part of a tree",
            ));
        }
    }
    Ok(())
}

pub(super) fn bundles(inputs: &Inputs) -> Vec<Bundle> {
    inputs
        .packages
        .iter()
        .map(|package| Bundle {
            root: package.root.clone(),
            path: package.path.clone(),
        })
        .collect()
}

/// The programs, and the libraries that someone would open: those that were named, and those of a package that
/// no other library in it needs.
pub(super) fn roots(inputs: &Inputs) -> (Vec<Root>, Vec<Root>) {
    let needed: HashSet<_> = inputs
        .files
        .iter()
        .filter(|file| !file.image.is_program())
        .flat_map(|file| {
            file.image
                .linkage
                .needed
                .iter()
                .map(|name| (file.package, &name[..]))
        })
        .collect();
    let is_root = |file: &&crate::package::InputFile| {
        file.package.is_none()
            || ![file.image.name(), file_name(&file.path)]
                .iter()
                .any(|&name| needed.contains(&(file.package, name)))
    };
    let roots = inputs.files.iter().filter(is_root).map(|file| Root {
        path: file.path.clone(),
        image: Arc::clone(&file.image),
        is_local: file.package.is_some() && is_module(&file.image),
    });
    roots.partition(|root| root.image.is_program())
}
