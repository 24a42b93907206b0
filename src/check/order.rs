//! A load order: a program's start-up, and calls of dlopen. It is typed, supposed or traced.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::{Files, python};
use crate::elf::Image;
use crate::loader::Mode;
use crate::package::Inputs;
use crate::text::file_name;

#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub image: Arc<Image>,
    /// A Python module of a package, which Python opens with RTLD_LOCAL.
    is_module: bool,
}

/// Why a library is taken to be opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The command line or the trace says so.
    Given,
    /// It could be, in this order and scope.
    Supposed,
    /// The trace has it, in the opposite order.
    Reversed,
    /// A loaded file holds its name.
    Named,
}

#[derive(Clone)]
pub struct Open {
    pub root: Root,
    pub mode: Mode,
    pub basis: Basis,
    /// It is known to be opened with RTLD_NOW.
    pub binds_now: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum LastCall {
    #[default]
    Succeeded,
    /// It failed, and the process went on to load more: numba looks for TBB in this way.
    Tolerated,
    /// It failed, and nothing was loaded after it.
    Failed,
}

#[derive(Clone, Default)]
pub struct LoadOrder {
    pub program: Option<Root>,
    pub preloads: Vec<Vec<u8>>,
    pub opens: Vec<Open>,
    /// If it comes from a trace: every file that was loaded.
    pub traced: Vec<Root>,
    pub last_call: LastCall,
}

/// The files of some inputs that a process would start from.
#[derive(Default)]
pub struct Roots {
    pub programs: Vec<Root>,
    pub libraries: Vec<Root>,
}

impl Root {
    pub fn new(path: &Path, image: &Arc<Image>) -> Self {
        Self {
            path: path.to_owned(),
            image: Arc::clone(image),
            is_module: false,
        }
    }

    pub fn opened(&self, mode: Mode, basis: Basis) -> Open {
        Open {
            root: self.clone(),
            mode: if self.is_module { Mode::Local } else { mode },
            basis,
            binds_now: false,
        }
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
        let mut roots = Self::default();
        for file in &inputs.files {
            let root = Root {
                is_module: file.package.is_some() && python::is_module(&file.image),
                ..Root::new(&file.path, &file.image)
            };
            let is_needed = needed.contains(&(file.package, file.image.name()))
                || needed.contains(&(file.package, file_name(&file.path)));
            if file.image.is_program() {
                roots.programs.push(root);
            } else if file.package.is_none() || root.is_module || !is_needed {
                roots.libraries.push(root);
            }
        }
        roots
    }
}

impl LoadOrder {
    pub fn supposing<'r>(
        program: Option<&Root>,
        libraries: impl IntoIterator<Item = &'r Root>,
        mode: Mode,
    ) -> Self {
        let libraries = libraries.into_iter();
        let opens = libraries.map(|root| root.opened(mode, Basis::Supposed));
        Self {
            program: program.cloned(),
            opens: opens.collect(),
            ..Self::default()
        }
    }

    /// Orders that between them put each library before each other one, under RTLD_GLOBAL and
    /// RTLD_LOCAL. RTLD_DEEPBIND shows nothing that RTLD_LOCAL does not.
    pub fn all(program: Option<&Root>, libraries: &[Root]) -> Vec<Self> {
        if libraries.len() < 2 {
            return vec![Self::supposing(program, libraries, Mode::Local)];
        }
        let mut orders = Vec::new();
        for mode in [Mode::Global, Mode::Local] {
            if mode == Mode::Local || libraries.iter().any(|root| !root.is_module) {
                orders.push(Self::supposing(program, libraries, mode));
                orders.push(Self::supposing(program, libraries.iter().rev(), mode));
            }
        }
        orders
    }

    /// `import b, a` for `import a, b`: the distributions swap places, and each keeps its own
    /// order. What belongs to none, such as Python's own `_ssl`, then stays ahead of them all.
    pub fn reversed(&self, files: &Files) -> Option<Self> {
        let mut opens = Vec::new();
        for open in &self.opens {
            let file = files.get(&open.root.path, &open.root.image);
            let basis = Basis::Reversed;
            opens.push((
                file,
                Open {
                    basis,
                    ..open.clone()
                },
            ));
        }
        let has_packages = opens.iter().any(|(file, _)| file.distribution.is_some());
        let mut ahead = Vec::new();
        let mut groups: IndexMap<PathBuf, Vec<Open>> = IndexMap::new();
        for (file, open) in opens {
            if has_packages && file.distribution.is_none() {
                ahead.push(open);
            } else {
                groups.entry(file.unit()).or_default().push(open);
            }
        }
        if groups.len() < 2 || self.last_call == LastCall::Tolerated {
            return None;
        }
        ahead.extend(groups.into_values().rev().flatten());
        Some(Self {
            opens: ahead,
            last_call: LastCall::Succeeded,
            ..self.clone()
        })
    }

    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        let opened = self.opens.iter().map(|open| &open.root);
        self.program.iter().chain(opened)
    }

    pub(super) fn is_traced(&self) -> bool {
        !self.traced.is_empty()
    }

    pub(super) fn is_reversed(&self) -> bool {
        let first = self.opens.first();
        first.is_some_and(|open| open.basis == Basis::Reversed)
    }
}
