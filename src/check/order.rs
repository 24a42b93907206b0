//! The scenarios that `check` supposes, where no run has shown which there are.

use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::files::Files;
use crate::edit::Stub;
use crate::loader::Mode;
use crate::package::Inputs;
use crate::text::file_name;
use crate::world::{Basis, LastCall, Open, Root, Scenario};

/// The files of some inputs that a process would start from.
#[derive(Default)]
pub struct Roots {
    pub programs: Vec<Root>,
    pub libraries: Vec<Openable>,
}

pub struct Openable {
    root: Root,
    /// A Python module of a package, which Python opens with RTLD_LOCAL.
    is_module: bool,
}

impl Openable {
    pub fn opened(&self, mode: Mode, basis: Basis) -> Open {
        let mode = if self.is_module { Mode::Local } else { mode };
        self.root.opened(mode, basis)
    }
}

impl Roots {
    /// The programs, the libraries that were named, and of a package its Python modules and the
    /// libraries that no other library in it needs.
    pub fn of(inputs: &Inputs) -> Self {
        let mut needed = HashSet::default();
        for file in inputs.files.iter().filter(|file| !file.image.is_program()) {
            let names = file.image.linkage.needed.iter();
            needed.extend(names.map(|name| (file.package, &name[..])));
        }
        // A stub's library is opened by the stub alone.
        let files = inputs.files.iter();
        let behind_stubs: HashSet<_> = files
            .filter_map(|file| Stub::library_of(&file.path, &file.image))
            .collect();
        let mut roots = Self::default();
        for file in &inputs.files {
            let root = Root::new(&file.path, &file.image);
            let is_module = file.package.is_some() && file.image.is_python_module();
            let is_needed = needed.contains(&(file.package, file.image.name()))
                || needed.contains(&(file.package, file_name(&file.path)));
            if behind_stubs.contains(&file.image.file.inode()) {
                continue;
            }
            if file.image.is_program() {
                roots.programs.push(root);
            } else if file.package.is_none() || is_module || !is_needed {
                roots.libraries.push(Openable { root, is_module });
            }
        }
        roots
    }

    /// Orders that between them put each library before each other one, under RTLD_GLOBAL and
    /// RTLD_LOCAL. RTLD_DEEPBIND shows nothing that RTLD_LOCAL does not.
    pub fn in_every_order(&self, program: Option<&Root>) -> Vec<Scenario> {
        let libraries = &self.libraries;
        if libraries.len() < 2 {
            return vec![supposing(program, libraries, Mode::Local)];
        }
        let mut scenarios = Vec::new();
        for mode in [Mode::Global, Mode::Local] {
            if mode == Mode::Local || libraries.iter().any(|library| !library.is_module) {
                scenarios.push(supposing(program, libraries, mode));
                scenarios.push(supposing(program, libraries.iter().rev(), mode));
            }
        }
        scenarios
    }
}

pub fn supposing<'r>(
    program: Option<&Root>,
    libraries: impl IntoIterator<Item = &'r Openable>,
    mode: Mode,
) -> Scenario {
    let libraries = libraries.into_iter();
    let opens = libraries.map(|library| library.opened(mode, Basis::Supposed));
    Scenario {
        program: program.cloned(),
        opens: opens.collect(),
        ..Scenario::default()
    }
}

/// `import b, a` for `import a, b`: the distributions swap places, and each keeps its own order.
/// What belongs to none, such as Python's own `_ssl`, then stays ahead of them all.
pub fn reversed(scenario: &Scenario, files: &Files) -> Option<Scenario> {
    let file_of = |open: &Open| files.get(&open.root.path, &open.root.image);
    let mut opens = scenario.opens.iter();
    let has_packages = opens.any(|open| file_of(open).distribution.is_some());
    let mut ahead = Vec::new();
    let mut groups: IndexMap<PathBuf, Vec<Open>> = IndexMap::new();
    for mut open in scenario.opens.iter().cloned() {
        open.basis = Basis::Reversed;
        let file = file_of(&open);
        if has_packages && file.distribution.is_none() {
            ahead.push(open);
        } else {
            groups.entry(file.unit()).or_default().push(open);
        }
    }
    if groups.len() < 2 || scenario.last_call == LastCall::Tolerated {
        return None;
    }
    ahead.extend(groups.into_values().rev().flatten());
    Some(Scenario {
        opens: ahead,
        last_call: LastCall::Succeeded,
        ..scenario.clone()
    })
}
